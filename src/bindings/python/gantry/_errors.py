"""The exceptions."""

from __future__ import annotations

import json
import operator
from typing import Any


class Error(Exception):
    """Any failure. Its text has the place, the cause and the remedy, which are also attributes."""

    code: str = "internal"
    message: str
    fix: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __init__(self, message: str = "", fix: str | None = None) -> None:
        super().__init__(f"{message}\n  fix: {fix}" if fix else message)
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return str(self.args[0])


class ArgumentError(Error, TypeError, ValueError):
    """A wrong argument, option or launch shape. Nothing has run."""

    code = "argument"


class CompileError(Error):
    """A source does not compile, or PTX is malformed."""

    code = "compile"


class LinkError(Error):
    """A symbol is undefined, defined twice, or declared differently."""

    code = "link"


class NotFoundError(Error, KeyError):
    """No kernel, function or variable has that name."""

    code = "not-found"


class UnsupportedError(Error):
    """Valid, but beyond this device, driver or release."""

    code = "unsupported"


class DeviceError(Error):
    """A device, driver or compiler is missing or broken."""

    code = "device"


class FaultError(Error):
    """A kernel failed while it ran. All that is on its device is lost."""

    code = "fault"


class CancelledError(Error):
    """A kernel was stopped, on request or by a timeout. All that is on its device is lost."""

    code = "cancelled"


class OutOfMemoryError(Error, MemoryError):
    """The host or the device is out of memory."""

    code = "memory"


class CheckError(Error):
    """The checker found bugs in a kernel. The device stays usable."""

    code = "check"
    findings: list[dict[str, Any]]


# In the order of gantry_error_code.
_KINDS: dict[int, tuple[type[Error], str]] = {
    1: (ArgumentError, "argument"),
    2: (Error, "io"),
    3: (CompileError, "compile"),
    4: (CompileError, "invalid-ptx"),
    5: (Error, "bad-image"),
    6: (UnsupportedError, "version"),
    7: (LinkError, "link"),
    8: (NotFoundError, "not-found"),
    9: (UnsupportedError, "unsupported"),
    10: (DeviceError, "device"),
    11: (FaultError, "fault"),
    12: (CancelledError, "cancelled"),
    13: (OutOfMemoryError, "memory"),
    15: (CheckError, "check"),
}

_RESET = "all that is on the device is lost. The CPU goes on with the next load or new array, or after device.reset()"
_NOTES = {
    "fault": f"\n  note: {_RESET}; a GPU needs a new process",
    "cancelled": f"\n  note: {_RESET}; a GPU needs device.reset(), once the kernel has ended",
}


def whole_number(value: Any, what: str, least: int, bits: int) -> int:
    """The value as an int, from `least` up to what so many bits hold."""
    try:
        if least <= (number := operator.index(value)) < 2**bits:
            return number
    except TypeError:
        pass
    raise ArgumentError(f"{what} is a whole number from {least} to 2**{bits} - 1, not {value!r}")


def decode(text: bytes | str) -> str:
    """The library's text quotes paths and source lines, which need not be UTF-8."""
    return text if isinstance(text, str) else text.decode(errors="backslashreplace")


def decode_optional(text: bytes | None) -> str | None:
    return None if text is None else decode(text)


def make_error(
    code: int,
    text: bytes | str,
    message: bytes | None = None,
    fix: bytes | None = None,
    file: bytes | None = None,
    line: int = 0,
    column: int = 0,
    findings: bytes | None = None,
) -> Error:
    kind, name = _KINDS.get(code, (Error, "internal"))
    error = kind(decode(text).removeprefix("error: ") + _NOTES.get(name, ""))
    error.code = name
    error.message = decode(message or text)
    error.fix = decode_optional(fix)
    error.file = decode_optional(file)
    error.line = line or None
    error.column = column or None
    if isinstance(error, CheckError):
        error.findings = json.loads(decode(findings or "[]"))
    return error
