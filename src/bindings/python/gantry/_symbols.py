"""What device code holds: its kernels, functions and variables, and their types."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from gantry._dtypes import DType, dtype_of_code
from gantry._errors import decode, decode_optional

_Row: TypeAlias = tuple[Any, ...]

# In the order of the C API's enums, which count from 1.
_TYPE_KINDS = dict(
    enumerate(("void", "scalar", "vector", "array", "struct", "pointer", "function", "opaque", "word"), 1)
)
_SYMBOL_KINDS = dict(enumerate(("kernel", "function", "variable"), 1))
_CODE_KINDS = dict(enumerate(("ptx", "cubin", "lto-ir"), 1))


@dataclass(eq=False)
class Type:
    """A C++ or PTX type. An "opaque" one has only a size, and a "word" is an integer or a pointer in bare PTX."""

    kind: str
    name: str
    size: int = 0
    alignment: int = 0
    is_const: bool = False
    count: int = field(default=0, repr=False)
    target: Type | None = field(default=None, repr=False)
    fields: tuple[Field, ...] = field(default=(), repr=False)
    _code: int = field(default=0, repr=False)

    @functools.cached_property
    def dtype(self) -> DType | None:
        """The NumPy dtype with this layout, padding included, or None where that is not known."""
        if self.kind == "scalar":
            return dtype_of_code(self._code)
        if self.kind == "pointer":
            return np.dtype(np.uint64)
        if self.kind in ("vector", "array") and self.target and self.target.dtype is not None:
            element = self.target.dtype
            return np.dtype((element.base, (self.count, *element.shape)))
        formats = [dtype for member in self.fields if (dtype := member.type.dtype) is not None]
        if self.kind != "struct" or len(formats) < len(self.fields):
            return None
        return np.dtype(
            {
                "names": [member.name or f"f{index}" for index, member in enumerate(self.fields)],
                "formats": formats,
                "offsets": [member.offset for member in self.fields],
                "itemsize": self.size,
            }
        )

    @functools.cached_property
    def _is_plain(self) -> bool:
        """Whether it is known to hold no address."""
        if self.kind == "struct":
            return all(member.type._is_plain for member in self.fields)
        return self.target._is_plain if self.target and self.kind != "pointer" else self.kind == "scalar"


@dataclass(frozen=True)
class Field:
    """A kernel's parameter, or a struct's member."""

    name: str | None
    type: Type
    offset: int


@dataclass(frozen=True)
class Symbol:
    """A kernel, with its `parameters`; a device function; or a variable, with its `type` and `space`."""

    kind: str
    name: str = field(repr=False)
    mangled: str = field(repr=False)
    declaration: str
    file: str | None
    parameters: tuple[Field, ...] = field(repr=False)
    type: Type | None = field(repr=False)
    space: str | None = field(repr=False)


@dataclass(frozen=True)
class Code:
    """One piece of PTX, machine code or LTO-IR in an input."""

    kind: str
    file: str | None
    architecture: str | None
    ptx_version: int | None
    size: int


@dataclass(frozen=True)
class Contents:
    """What inputs hold. `needs` are used, but defined neither by them nor by the driver."""

    codes: tuple[Code, ...]
    kernels: tuple[Symbol, ...]
    functions: tuple[Symbol, ...]
    variables: tuple[Symbol, ...]
    needs: tuple[Symbol, ...]


def _read_fields(rows: list[_Row], types: dict[int, Type]) -> tuple[Field, ...]:
    return tuple(Field(decode_optional(name), types[key], offset) for name, key, offset in rows)


def _read_types(table: dict[int, _Row]) -> dict[int, Type]:
    types = {
        key: Type(_TYPE_KINDS[kind], decode(name or ""), size, alignment, bool(is_const), count, _code=code)
        for key, (kind, code, name, size, alignment, is_const, _, count, _) in table.items()
    }
    for key, (*_, target, _, fields) in table.items():
        types[key].target = types.get(target)
        types[key].fields = _read_fields(fields, types)
    return types


def _read_symbol(row: _Row, types: dict[int, Type]) -> Symbol:
    kind, name, mangled, declaration, file, parameters, key, space = row
    return Symbol(
        _SYMBOL_KINDS[kind],
        decode(name),
        decode(mangled),
        decode(declaration or name),
        decode_optional(file),
        _read_fields(parameters, types),
        types.get(key),
        decode_optional(space),
    )


def read_symbol(description: tuple[dict[int, _Row], _Row]) -> Symbol:
    return _read_symbol(description[1], _read_types(description[0]))


def read_contents(description: tuple[dict[int, _Row], _Row]) -> Contents:
    table, (codes, *lists) = description
    types = _read_types(table)
    return Contents(
        tuple(
            Code(_CODE_KINDS[kind], decode_optional(file), decode_optional(architecture), version or None, size)
            for kind, file, architecture, version, size in codes
        ),
        *(tuple(_read_symbol(row, types) for row in rows) for rows in lists),
    )
