"""A program's variables, and the addresses of its functions."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gantry import _core
from gantry._arguments import Directed, Kind, Resident
from gantry._dtypes import as_dtype, element_of
from gantry._errors import ArgumentError, whole_number
from gantry._modules import Module
from gantry._pickles import Reduction, reduction, restores
from gantry._symbols import Symbol, Type, read_symbol
from gantry._views import Ordering


def leaves(value: object) -> Iterator[object]:
    """What an argument is made of, but for its numbers."""
    if isinstance(value, list | tuple | Mapping):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(member)
    elif isinstance(value, Directed):
        yield from leaves(value.array)
    elif not isinstance(value, int | float | np.generic | numbers.Number | None):
        yield value


class _Part(Resident):
    _kind: Kind

    def __init__(self, module: Module, name: str) -> None:
        self._module = module
        self._name = name
        self._found: _core.Handle | None = None

    @property
    def _handle(self) -> _core.Handle:
        if self._found is None:
            find = _core.find_function if self._kind == Kind.FUNCTION else _core.find_variable
            handle = find(self._module.handle, self._name)
            self._fill(self._kind, handle, 0, 0, 0, 0, Ordering.UNORDERED, 0, None)
            self._found = handle
        return self._found

    def _describe(self) -> None:
        _ = self._handle

    @property
    def name(self) -> str:
        return self._name

    @property
    def address(self) -> int:
        """What a pointer to it holds on the device."""
        return self._handle.address

    def __repr__(self) -> str:
        return f"<gantry.{type(self).__name__} {self._name}>"

    def __reduce__(self) -> Reduction:
        return reduction(self._kind.name.lower(), self._module, self._name)


@restores("function")
class Function(_Part):
    """A __device__ function, as an argument for a function pointer of the same program."""

    _kind = Kind.FUNCTION


@restores("variable")
class Variable(_Part):
    """A __device__, __constant__ or __managed__ variable. As an argument it stands for its value."""

    _kind = Kind.VARIABLE

    @property
    def symbol(self) -> Symbol:
        return read_symbol(_core.symbol_of(self._handle))

    @property
    def type(self) -> Type:
        held = self.symbol.type
        assert held
        return held

    def get(self, dtype: DTypeLike | None = None) -> Any:
        """The value, once earlier work is done, as a NumPy scalar or array.

        With a `dtype` its bytes are read as a flat array of that. Where its type is not known, they come as uint8.
        """
        held = self.type
        own = held.dtype if dtype is None else None
        element = own if own is not None else as_dtype(np.uint8 if dtype is None else dtype)
        element_of(element.base)
        if not element.itemsize or held.size % element.itemsize:
            raise ArgumentError(f"the {held.size} bytes of {self._name} are no whole number of {element}")
        data = np.empty(held.size, np.uint8)
        self._module.device.wait()
        _core.variable_read(self._handle, 0, data)
        values = data.view(element.base).reshape(-1, *element.shape)
        return values if own is None else values[0]

    def set(self, value: object) -> None:
        """Sets the whole variable, after earlier work. The value is converted and checked as a launch's argument is."""
        symbol = self.symbol
        self._module.device.wait()
        if self.type.kind in ("opaque", "word") and isinstance(value, np.ndarray) and value.nbytes == self.type.size:
            return self.write(value)
        self._module.assign(self._handle, symbol, value)
        has_address = not self.type._is_plain and any(
            not isinstance(each, np.ndarray | bytes) for each in leaves(value)
        )
        self._module.assigned[symbol.mangled] = value if has_address else None

    def write(self, values: np.ndarray[Any, Any], offset: int = 0) -> None:
        """Copies a NumPy array into part of the variable, starting `offset` of the array's elements in."""
        symbol, held = self.symbol, self.type.dtype
        if not isinstance(values, np.ndarray):
            raise ArgumentError(f"write() takes a NumPy array, not a {type(values).__name__}")
        start = whole_number(whole_number(offset, "an offset", 0, 63) * values.itemsize, "an offset in bytes", 0, 63)
        given, wanted = element_of(values.dtype), None if held is None else element_of(held.base)
        if wanted and given.layout != wanted.layout and not (given.code and given.code == wanted.code):
            raise ArgumentError(f"an array of {values.dtype} cannot be written to {symbol.declaration}")
        self._module.device.wait()
        _core.variable_write(self._handle, start, values.tobytes())
        self._module.assigned.setdefault(symbol.mangled, None)
