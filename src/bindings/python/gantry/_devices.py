"""Devices, their recovery, and the end of the process."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import os
import signal
import sys
import threading
import weakref
from dataclasses import dataclass
from typing import TypeAlias, final

from gantry import _core
from gantry._errors import ArgumentError, DeviceError, Error, decode, decode_optional, whole_number
from gantry._pickles import Reduction, reduction, restores

DeviceLike: TypeAlias = "Device | str | None"

_opened: dict[int, Device] = {}
_default: Device | None = None
_process = os.getpid()


@final
class Device:
    """A GPU, or the CPU: "auto", "cpu", "gpu" or "gpu:N". Opening the same one again gives the same object.

    With no name it is the default device. `check` runs kernels under the checker, and `seed` runs their threads in an
    order that follows from that number. Both need the CPU, and make a device of its own there.
    """

    name: str
    kind: str
    model: str
    ordinal: int
    architecture: int
    driver_version: int
    multiprocessors: int
    max_threads: int
    max_block: tuple[int, int, int]
    max_grid: tuple[int, int, int]
    max_shared_bytes: int
    memory_bytes: int
    can_cancel: bool
    is_adopted: bool
    check: bool
    seed: int | None

    _core: _core.Device
    _resets: int
    _exports: weakref.WeakSet[object]  # other libraries' views of its memory

    def __new__(cls, name: str | None = None, *, check: bool = False, seed: int | None = None) -> Device:
        if not (name is None or (isinstance(name, str) and name.isprintable())):
            raise ArgumentError(f"{name!r} is no device", "say 'auto', 'cpu', 'gpu' or 'gpu:N'")
        seed = None if seed is None else whole_number(seed, "a seed", 1, 64)
        if name is None and _default is not None:
            if not check and seed is None:
                return _default
            name = _default.name
        return wrap(_core.device_open(name, check, seed or 0))

    def wait(self, timeout: float | None = None) -> None:
        """Waits for all work on the device, and raises a kernel's fault. After `timeout` seconds it cancels."""
        self._core.wait(seconds(timeout))

    def find_leaks(self) -> None:
        """Waits. Under the checker, raises CheckError for memory that kernels allocated and have not freed."""
        self._core.find_leaks()

    def cancel(self) -> None:
        """Stops the device's kernels, from any thread. Calls that wait for them raise CancelledError."""
        self._core.cancel()

    def reset(self) -> None:
        """Makes the device usable after a fault or a cancel. All that is on it is lost, also other libraries' data."""
        if self._exports:
            raise DeviceError(
                f"{self.name} cannot be reset while another library has a view of its memory",
                "delete the arrays that were made with from_dlpack",
            )
        with contextlib.suppress(Error):
            self.wait()
        if not self._core.reset():
            raise DeviceError(f"{self.name} cannot be reset while another thread is using it")
        self._resets += 1

    def __repr__(self) -> str:
        options = (", check=True" if self.check else "") + (f", seed={self.seed}" if self.seed else "")
        return f"gantry.Device({self.name!r}{options})"

    def __reduce__(self) -> Reduction:
        return reduction("device", self.name, self.check, self.seed)


def wrap(handle: _core.Device) -> Device:
    if device := _opened.get(handle.identity):
        return device
    device = object.__new__(Device)
    vars(device).update(handle.info(), _core=handle, _resets=0, _exports=weakref.WeakSet())
    device.seed = device.seed or None
    handle.collect_output()
    return _opened.setdefault(handle.identity, device)


def seconds(timeout: float | None) -> float:
    if timeout is None:
        return 0.0
    with contextlib.suppress(TypeError):
        if timeout > 0:
            return timeout
    raise ArgumentError(f"a timeout is more than 0 seconds, or None for no limit, not {timeout!r}")


@restores("device")
def choose(device: DeviceLike, check: bool = False, seed: int | None = None) -> Device:
    """The device for something new. One that has failed holds nothing usable any more, so it is reset first."""
    if not isinstance(device, Device):
        device = Device(device, check=check, seed=seed)
    elif (check and not device.check) or seed not in (None, device.seed):
        device = Device(device.name, check=check or device.check, seed=seed or device.seed)
    if device._core.failed and device.can_cancel and not device.is_adopted:
        device.reset()
    return device


def choose_for_copy(check: bool, seed: int | None) -> Device:
    """Where something that was unpickled goes."""
    return choose("cpu" if check or seed else None, check, seed)


def set_default_device(device: DeviceLike) -> None:
    """Sets this process's default device. None restores $GANTRY_DEVICE, or else "auto"."""
    global _default
    _default = None if device is None else choose(device)


def gpu_count() -> int:
    """The number of GPUs: 0 where there is none. A driver that is broken raises."""
    return _core.gpu_count()


def devices() -> list[str]:
    """The names of the GPUs, and then "cpu". None of them is opened."""
    return [*(f"gpu:{ordinal}" for ordinal in range(gpu_count())), "cpu"]


@dataclass(frozen=True)
class Diagnosis:
    """One line of the doctor's report. `health` is "ok", "missing" or "broken"."""

    topic: str
    health: str
    detail: str
    path: str | None
    fix: str | None


def doctor() -> list[Diagnosis]:
    """Looks for drivers, devices and compilers."""
    healths = {1: "ok", 2: "missing", 3: "broken"}
    return [
        Diagnosis(decode(topic), healths[health], decode(detail), decode_optional(path), decode_optional(fix))
        for topic, health, detail, path, fix in _core.doctor()
    ]


@atexit.register
def _finish() -> None:
    """Lets queued kernels end, so that their text is printed and their faults are seen."""
    interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not hasattr(sys, "ps1")
    try:
        for device in list(_opened.values()) if os.getpid() == _process else []:
            if interrupted:
                device.cancel()
            elif not device._core.failed and not device.is_adopted:
                try:
                    device.wait()
                except Error as error:
                    print(f"gantry: at exit: {error}", file=sys.stderr)
    finally:
        _core.stop_freeing()


def _watch_interrupts() -> None:
    global _process
    _process = _process if _opened else os.getpid()
    get_handler = importlib.import_module("_signal").getsignal
    _core.watch_interrupts(threading.main_thread().ident or 0, get_handler, signal.default_int_handler)


_watch_interrupts()
os.register_at_fork(after_in_child=_watch_interrupts)
