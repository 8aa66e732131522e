"""Launches and copies that are recorded once, and run as one CUDA graph."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from typing import NoReturn

import numpy as np

from gantry import _core
from gantry._arguments import Directed, Signature, readers
from gantry._arrays import Array, copy_signature, copy_size, describe
from gantry._core import Launcher
from gantry._devices import Device, DeviceLike, choose, seconds
from gantry._errors import ArgumentError
from gantry._streams import StreamLike, handle_of
from gantry._variables import Function, leaves
from gantry._views import DeviceView, view_of


class _Recording:
    """What a sequence shares with its steps."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.handle = _core.sequence_new(device._core)
        self.signature = Signature(device, "a sequence", [copy_signature(device).parameters[1]])
        self.length = 0  # of the sequence in the C library
        self.values: list[list[object]] = []  # each step's arguments, which this keeps alive
        self.witnesses: tuple[object, ...] | None = None  # arrays that tell all the streams to order a run with

    def find_witnesses(self) -> tuple[object, ...]:
        found: dict[object, object] = {}
        for array in leaves(self.values):
            if isinstance(array, Array):
                found[array._storage.ordering] = array
            elif not isinstance(array, Function | np.ndarray) and isinstance(view_of(array), DeviceView):
                # A library with a reader has one current stream for all its arrays.
                found[type(array) if readers[type(array)] else id(array)] = array
        self.witnesses = tuple(found.values())
        return self.witnesses


def _copy_size(target: object, source: object | None) -> int:
    views = [describe(array) for array in (target, source) if array is not None]
    if any(isinstance(view, np.ndarray) and not view.flags.c_contiguous for view in views):
        raise ArgumentError("a host array in a sequence must be C-contiguous, as each run uses its own memory")
    return copy_size(views[0], views[-1])


def _pin(place: object) -> object:
    """A view of a host array. While it lasts, a bytearray or an mmap cannot move the memory that a step names."""
    view = describe(place)
    return view if isinstance(view, np.ndarray) else None


class Step:
    """One step of a Sequence. `step["n"] = 5` or `step[3] = 5` changes an argument for later runs."""

    def __init__(
        self, recording: _Recording, handle: _core.Handle, signature: Signature, values: list[object], size: int | None
    ) -> None:
        self._recording = recording
        self._signature = signature
        self._size = size
        self._index = len(recording.values)
        self._handle = handle
        self._number = 0
        self._kept: list[object] = []  # what its runs need besides the arguments
        if handle is recording.handle:
            self._number = recording.length
            recording.length += 1
        recording.values.append(values)
        recording.witnesses = None

    def _position(self, key: int | str) -> int:
        count = len(self._recording.values[self._index])
        position = self._signature.keywords.get(key, count) if isinstance(key, str) else operator.index(key)
        if not -count <= position < count:
            raise ArgumentError(f"{self._signature.declaration} has no argument {key!r}")
        return position % count

    def __getitem__(self, key: int | str) -> object:
        return self._recording.values[self._index][self._position(key)]

    def __setitem__(self, key: int | str, value: object) -> None:
        recording, position = self._recording, self._position(key)
        values = recording.values[self._index]
        if self._size is not None:
            _copy_size(values[position], value)
        opaque = self._signature.parameters[position].type.kind == "opaque"
        _core.sequence_set(self._handle, self._signature, self._number, position, value, opaque)
        if not isinstance(value, int | float) or not isinstance(values[position], int | float):
            recording.witnesses = None
        values[position] = value
        if self._size is not None:
            self._kept[position] = _pin(value)

    def __iter__(self) -> Iterator[object]:
        return iter(self._recording.values[self._index])

    def __repr__(self) -> str:
        return f"<gantry.Step {self._index}: {self._signature.declaration}>"


class Sequence:
    """Steps that are checked when they are added or changed, and run in order. It keeps their arrays alive."""

    def __init__(self, device: DeviceLike = None) -> None:
        self._recording = _Recording(choose(device))
        self._steps: list[Step] = []

    @property
    def device(self) -> Device:
        return self._recording.device

    def _add(self, handle: _core.Handle, signature: Signature, values: list[object], size: int | None = None) -> Step:
        self._steps.append(Step(self._recording, handle, signature, values, size))
        return self._steps[-1]

    def launch(self, launcher: Launcher, /, *arguments: object, **keywords: object) -> Step:
        """Adds `launcher(*arguments, **keywords)`. Its arrays must be on the device."""
        if not isinstance(launcher, Launcher):
            raise ArgumentError(f"{launcher!r} is no launcher", "pass kernel[grid, block], and then its arguments")
        # A launch of no elements is checked like any other, in a sequence that never runs.
        handle = self._recording.handle if launcher.grid[0] else _core.sequence_new(self.device._core)
        _core.sequence_add_launch(handle, launcher, *arguments, **keywords)
        signature = launcher.kernel._load()[2]
        named = (keywords[each.name or ""] for each in signature.parameters[len(arguments) :])
        step = self._add(handle, signature, [*arguments, *named])
        step._kept = [launcher]  # and through it the arrays that its program's variables point to
        return step

    def _add_copy(self, target: object, source: object | None) -> Step:
        signature, size = copy_signature(self.device), _copy_size(target, source)
        _core.sequence_add_copy(self._recording.handle, signature, target, source, size)
        step = self._add(self._recording.handle, signature, [target] if source is None else [target, source], size)
        step._kept = [_pin(place) for place in step]
        return step

    def copy(self, target: object, source: object) -> Step:
        """Adds a copy. A host array is read or written at each run, which then waits."""
        describe(source)
        return self._add_copy(target, source)

    def clear(self, target: object) -> Step:
        """Adds the zeroing of a device array."""
        return self._add_copy(target, None)

    def replace(self, old: Array, new: Array) -> None:
        """Puts `new` wherever a step has `old`, and its views in place of views of `old`."""
        if not isinstance(old, Array) or not isinstance(new, Array):
            raise ArgumentError("replace() takes gantry's arrays", "record and pass gantry.asarray(array)")
        if not old._is_whole() or not new._is_whole():
            raise ArgumentError("replace() takes whole arrays, not views of a part", "assign to the steps instead")
        if (old.shape, *old._describe()) != (new.shape, *new._describe()):
            raise ArgumentError(f"{new!r} cannot stand for {old!r}: their shapes, dtypes and access must be the same")
        recording = self._recording
        _core.sequence_replace(recording.handle, old._storage.handle, new._storage.handle)

        def swap(value: object) -> object:
            if isinstance(value, Array):
                return new if value is old else value._within(new) if value._storage is old._storage else value
            if isinstance(value, Directed):
                return type(value)(swap(value.array))
            if isinstance(value, Mapping):
                return {name: swap(member) for name, member in value.items()}
            return tuple(map(swap, value)) if isinstance(value, list | tuple) else value

        for values in recording.values:
            for position, value in enumerate(values):
                if not isinstance(value, int | float):
                    values[position] = swap(value)
        recording.witnesses = None

    def run(self, *, stream: StreamLike = None, wait: bool = False, timeout: float | None = None) -> None:
        """Queues all steps. The options are those of a launch."""
        recording = self._recording
        arrays = recording.find_witnesses() if recording.witnesses is None else recording.witnesses
        handle = handle_of(stream, recording.device)
        waits = wait or (recording.device.check and stream is None)
        _core.sequence_run(recording.handle, recording.signature, arrays, handle, waits, seconds(timeout))

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: int) -> Step:
        return self._steps[index]

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    def __repr__(self) -> str:
        return f"<gantry.Sequence of {len(self)} steps on {self.device.name}>"

    def __reduce__(self) -> NoReturn:
        raise ArgumentError("a sequence cannot be pickled: it refers to this process's memory")
