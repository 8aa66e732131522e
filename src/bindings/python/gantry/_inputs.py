"""Inputs and compilers' options, and what takes them without a device."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from gantry import _core
from gantry._errors import ArgumentError
from gantry._symbols import Contents, read_contents

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Source:
    """CUDA source, PTX or compiled code in memory. Messages use `name`, and `#include "..."` starts there."""

    text: str | bytes
    name: str = "<source>"


Path: TypeAlias = "str | os.PathLike[str]"
Input: TypeAlias = "Path | bytes | bytearray | memoryview | Source"
Names: TypeAlias = "str | Iterable[str]"


class Options(TypedDict, total=False):
    include_dirs: Path | Iterable[Path]
    defines: Mapping[str, object] | Names
    compiler_options: Names
    kernels: Names
    functions: Names
    variables: Names
    prototypes: Names
    cache: bool
    line_info: bool
    lto: bool


# In the order in which the extension takes them.
_LISTS = ("include_dirs", "defines", "compiler_options", "kernels", "functions", "variables", "prototypes")
# Each switch's default, and the gantry_program_flag that departs from it.
_SWITCHES = {"cache": (True, 1), "line_info": (False, 2), "lto": (True, 4)}


def _encode(what: str, text: Any) -> bytes:
    if not isinstance(text, str | os.PathLike) or b"\0" in (encoded := os.fsencode(text)):
        raise ArgumentError(f"{what} takes text without NUL characters, not {text!r}")
    return encoded


def _strings(what: str, given: Any) -> tuple[bytes, ...]:
    if isinstance(given, Mapping) and what == "defines":
        values = {name: int(value) if isinstance(value, bool) else value for name, value in given.items()}
        given = [name if value is None else f"{name}={value}" for name, value in values.items()]
    elif isinstance(given, str) or not isinstance(given, Iterable):
        given = () if given is None else (given,)
    return tuple(_encode(what, each) for each in given)


def _contents(text: Any) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    try:
        return text if isinstance(text, bytes) else bytes(memoryview(text))
    except TypeError:
        raise ArgumentError(
            f"a Source holds text or bytes, not a {type(text).__name__}", "pass a path as it is"
        ) from None


def _input(given: Input) -> tuple[bytes, bytes | None]:
    if isinstance(given, bytes | bytearray | memoryview):
        given = Source(bytes(given), "<bytes>")
    if isinstance(given, Source):
        return _encode("a name", given.name), _contents(given.text)
    if isinstance(given, str) and ("\n" in given or "__global__" in given) and not os.path.exists(given):
        raise ArgumentError("a string names a file, and this one looks like code", "pass gantry.Source(text)")
    if not isinstance(given, str | os.PathLike):
        raise ArgumentError(f"an input is a path, bytes or a gantry.Source, not a {type(given).__name__}")
    return _encode("a path", given), None


def request(inputs: Iterable[Input], options: Options, architectures: Names = ()) -> tuple[object, ...]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise ArgumentError(f"there is no option {min(unknown)!r}", f"use {', '.join(Options.__annotations__)}")
    flags = sum(flag for name, (usual, flag) in _SWITCHES.items() if bool(options.get(name, usual)) != usual)
    lists = [_strings(name, options.get(name)) for name in _LISTS]
    return tuple(map(_input, inputs)), flags, (*lists, _strings("architectures", architectures))


def inspect(*inputs: Input, **options: Unpack[Options]) -> Contents:
    """What the inputs hold, and what they still need. It takes no device. The options are those of load()."""
    return read_contents(_core.inspect(request(inputs, options)))


def link(*inputs: Input, output: Path, architectures: Names = (), **options: Unpack[Options]) -> None:
    """Writes one fatbin, with a cubin for each architecture ("sm_90"), and merged PTX where the inputs allow."""
    _core.link(_encode("output", output), request(inputs, options, architectures))
