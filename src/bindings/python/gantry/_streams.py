"""Streams and events."""

from __future__ import annotations

import ctypes
from types import TracebackType
from typing import Any, NoReturn, SupportsInt, TypeAlias, final

from gantry import _core
from gantry._devices import Device, DeviceLike, choose, seconds
from gantry._errors import ArgumentError

# A Stream; PyTorch's, CuPy's, or any other with __cuda_stream__; or None for the default one.
StreamLike: TypeAlias = object


@final
class Stream:
    """A queue of work, which runs in order. The default stream waits for all that are made this way.

    As a context manager it waits for its work at the end of the block.
    """

    device: Device
    _handle: _core.Handle

    def __init__(self, device: DeviceLike = None) -> None:
        self.device = choose(device)
        self._handle = _core.stream_new(self.device._core)

    @classmethod
    def adopt(cls, stream: object, device: DeviceLike = None) -> Stream:
        """Takes another library's stream, or a CUstream as an integer, of any context on the device."""
        adopted = object.__new__(cls)
        adopted.device = choose(device)
        address = _address_of(stream)
        if address is None:
            bare = (stream.value or 0) if isinstance(stream, ctypes.c_void_p) else stream
            if isinstance(bare, float) or not isinstance(bare, SupportsInt) or not 0 <= int(bare) < 2**64:
                raise ArgumentError(f"{stream!r} is no stream")
            address = int(bare)
        adopted._handle = _core.stream_adopt(adopted.device._core, address, stream)
        return adopted

    @property
    def handle(self) -> int:
        """The CUstream, for other libraries."""
        return self._handle.address

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def wait(self, timeout: float | None = None) -> None:
        """As Device.wait(), for this stream. A timeout cancels the whole device."""
        _core.wait_for(self._handle, seconds(timeout))

    def after(self, earlier: StreamLike) -> None:
        """Makes later work on this stream wait for what is now queued on `earlier`. The host does not wait."""
        _core.stream_after(self.device._core, self._handle, handle_of(earlier, self.device))

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None) -> None:
        if kind is None:
            self.wait()

    def __repr__(self) -> str:
        return f"<gantry.Stream {self.handle:#x} on {self.device.name}>"

    def __reduce__(self) -> NoReturn:
        raise ArgumentError("a stream cannot be pickled: it belongs to this process")


def _address_of(stream: Any) -> int | None:
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        return int((protocol() if callable(protocol) else protocol)[1])
    if hasattr(stream, "cuda_stream"):
        return int(stream.cuda_stream)
    return int(stream.ptr) if hasattr(stream, "ptr") and hasattr(stream, "wait_event") else None


def handle_of(stream: StreamLike, device: Device) -> _core.Handle | None:
    if isinstance(stream, Stream):
        return stream._handle
    if stream is None or (type(stream) is int and stream == 0):
        return None
    address = _address_of(stream)
    if address is None:
        # NVIDIA's driver crashes on a number that is no stream, so a bare one is taken only on request.
        raise ArgumentError(f"{stream!r} is no stream", "pass a CUstream as gantry.Stream.adopt(handle)")
    return _core.stream_adopt(device._core, address, stream)


class Event:
    """The point that a stream reaches when the work now queued on it is done."""

    def __init__(self, stream: StreamLike = None, *, device: DeviceLike = None) -> None:
        self.device = stream.device if isinstance(stream, Stream) else choose(device)
        self._handle = _core.event_record(self.device._core, handle_of(stream, self.device))

    @property
    def reached(self) -> bool:
        return _core.event_reached(self._handle)

    def wait(self, timeout: float | None = None) -> None:
        """As Device.wait(), up to this event."""
        _core.wait_for(self._handle, seconds(timeout))

    def seconds_since(self, start: Event) -> float:
        """Waits for both events, and gives the time between them on the device's clock."""
        if not isinstance(start, Event):
            raise ArgumentError(f"{start!r} is no event")
        return _core.event_elapsed(start._handle, self._handle)
