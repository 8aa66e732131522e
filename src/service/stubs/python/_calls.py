"""A call's arguments as a request, and its reply as results."""

from __future__ import annotations

import json
import math
import operator
import os
import struct
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

from ._transport import Reply, Transport
from ._types import STRING, Struct, Type, flatten

if TYPE_CHECKING:
    from typing import Self

SENT, RECEIVED = 1, 2


class Parameter(NamedTuple):
    name: str  # the return value is last, and is named "return"
    type: Type
    travels: int
    is_pointer: bool
    dimensions: str  # in postfix form, with ',' after each, and $N for parameter N's value: "$2,$3 1 +,"


def _divide(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
    "<": lambda left, right: left << min(right, 64),
    ">": operator.rshift,
}


def _evaluate(steps: str, value_of: Callable[[int], int]) -> int:
    stack: list[int] = []
    for step in steps.split():
        if step in _OPERATIONS:
            right = stack.pop()
            stack.append(_OPERATIONS[step](stack.pop(), right))
        else:
            stack.append(value_of(int(step[1:])) if step[0] == "$" else int(step))
        if not -(2**63) <= stack[-1] < 2**63:
            raise ValueError("a dimension overflows")
    if stack[0] < 0:
        raise ValueError("a dimension is negative")
    return stack[0]


def _refill(target: list[Any], values: Iterator[Any]) -> None:
    for index, item in enumerate(target):
        if isinstance(item, list):
            _refill(item, values)
        else:
            target[index] = next(values)


def _is_all_lists(value: Any) -> bool:
    return isinstance(value, list) and all(_is_all_lists(item) for item in value if isinstance(item, (list, tuple)))


class _Argument:
    """Checks a value against its parameter. `data` is what is sent, and store() puts an output in its place."""

    def __init__(self, parameter: Parameter, value: Any, extents: list[int]) -> None:
        self.parameter = parameter
        self.value = value
        self.shape = [*(extents or [1]), *([parameter.type.lanes] if parameter.type.lanes else [])]
        self.size = math.prod(extents) * parameter.type.size
        self.data: bytes | memoryview = b""
        self._view: memoryview | None = None
        if parameter.name == "return":
            return
        if parameter.type is STRING:
            self._take_string(value)
        elif not parameter.is_pointer:
            self.data = parameter.type.pack([value])
        elif isinstance(value, (list, tuple)):
            self._take_list(value, extents)
        else:
            self._take_buffer(value, extents)

    def _take_string(self, value: str | bytes | None) -> None:
        if value is None:
            self.shape = [0]
            return
        text = value.encode(errors="surrogateescape") if isinstance(value, str) else memoryview(value).tobytes()
        if b"\0" in text:
            raise ValueError("a C string cannot hold a NUL")
        self.data = struct.pack("<I", len(text)) + text

    def _take_list(self, value: Sequence[Any], extents: list[int]) -> None:
        items = list(flatten(value))
        if len(items) != math.prod(extents):
            raise ValueError(
                f"it has {len(items)} elements, but its dimensions {extents or [1]} ask for {math.prod(extents)}"
            )
        if len(extents) > 1 and items and isinstance(value[0], (list, tuple)) and len(value) != extents[0]:
            raise ValueError(f"it has {len(value)} rows, but its dimensions are {extents}")
        if self.parameter.travels & RECEIVED and not _is_all_lists(value):
            raise TypeError("it is an output, and a tuple cannot be changed")
        if self.parameter.travels & SENT:
            self.data = self.parameter.type.pack(items)

    def _take_buffer(self, value: Any, extents: list[int]) -> None:
        element, is_output = self.parameter.type, self.parameter.travels & RECEIVED
        try:
            view = memoryview(b"" if value is None else value)
        except TypeError:
            is_struct = isinstance(element, Struct) and isinstance(value, element.cls)
            if self.size != element.size or (is_output and not is_struct):
                raise TypeError(f"expected an array or a list, not {type(value).__name__}") from None
            self.data = element.pack([value])
            return
        if view.nbytes and not element.fits(view):
            raise TypeError(f"expected elements of {element.datatype}, not of the format {view.format!r}")
        shape = list(view.shape or ())
        if view.nbytes != self.size or (1 < len(extents) <= len(shape) and shape[: len(extents)] != extents):
            raise ValueError(f"it has the shape {shape}, but its dimensions are {extents or [1]}")
        if not self.size:
            return
        if is_output and (view.readonly or not view.c_contiguous):
            raise ValueError("it is an output, so it must be writable and C-contiguous")
        self.data = self._view = view.cast("B") if view.c_contiguous else memoryview(view.tobytes())

    def accepts(self, data: memoryview) -> bool:
        if self.parameter.type is STRING:
            return not data or len(data) == 4 + int.from_bytes(data[:4], "little")
        return len(data) == self.size

    def store(self, data: memoryview) -> Any:
        """Returns the return value."""
        element = self.parameter.type
        if element is STRING:
            return bytes(data[4:]).decode(errors="surrogateescape") if data else None
        if self._view is not None:
            self._view[:] = data
        elif self.parameter.name == "return":
            return element.unpack(data)[0]
        elif isinstance(self.value, list):
            _refill(self.value, iter(element.unpack(data)))
        elif data:
            vars(self.value).update(vars(element.unpack(data)[0]))
        return None


class _Call:
    def __init__(self, function: str, parameters: Sequence[Parameter], values: Sequence[Any]) -> None:
        self.function = function
        self._parameters = parameters
        self._values = [*values, None]
        # Those without dimensions come first, since only they can be named in one.
        self._arguments: dict[int, _Argument] = {}
        for index in sorted(range(len(parameters)), key=lambda index: bool(parameters[index].dimensions)):
            self._arguments[index] = self._bind(index)
        sent = [argument for argument in self._arguments.values() if argument.parameter.travels & SENT]
        inputs = [
            {
                "name": argument.parameter.name,
                "datatype": argument.parameter.type.datatype,
                "shape": argument.shape,
                "parameters": {"binary_data_size": len(argument.data)},
            }
            for argument in sent
        ]
        header = json.dumps({"parameters": {"binary_data_output": True}, "inputs": inputs}).encode()
        self.parts = [header, *(argument.data for argument in sent)]

    def _integer(self, index: int) -> int:
        return int(self._parameters[index].type.unpack(memoryview(self._arguments[index].data))[0])

    def _bind(self, index: int) -> _Argument:
        parameter = self._parameters[index]
        try:
            extents = [_evaluate(steps, self._integer) for steps in parameter.dimensions.split(",")[:-1]]
            return _Argument(parameter, self._values[index], extents)
        except (TypeError, ValueError, ArithmeticError, struct.error) as problem:
            kind = TypeError if isinstance(problem, TypeError) else ValueError
            raise kind(f"{self.function}: argument {parameter.name}: {problem}") from None

    def _split(self, reply: Reply) -> list[tuple[_Argument, memoryview]]:
        waiting = {each.parameter.name: each for each in self._arguments.values() if each.parameter.travels & RECEIVED}
        rest = memoryview(reply.body)[reply.json_length :]
        outputs = []
        for output in json.loads(reply.body[: reply.json_length])["outputs"]:
            argument, size = waiting.pop(output["name"]), output["parameters"]["binary_data_size"]
            if output["datatype"] != argument.parameter.type.datatype or not argument.accepts(rest[:size]):
                raise ValueError(output["name"])
            outputs.append((argument, rest[:size]))
            rest = rest[size:]
        if waiting or rest:
            raise ValueError(*waiting)
        return outputs

    def make(self, transport: Transport) -> Any:
        reply = transport.post(self.function, self.parts)
        try:
            outputs = self._split(reply)
        except (ValueError, KeyError, TypeError, RecursionError) as problem:
            why = "the reply does not fit these stubs; write them again from the header that the server has"
            raise transport.failure(self.function, why, reply) from problem
        results = {argument.parameter.name: argument.store(data) for argument, data in outputs}
        return results.get("return")


class Client:
    """Threads may share a client."""

    _service: str
    _default_endpoints: str

    def __init__(
        self,
        endpoints: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        """What is left out comes from GANTRY_ENDPOINTS, GANTRY_TOKEN, GANTRY_CA_FILE and GANTRY_CALL_TIMEOUT."""
        self._transport = Transport(self._service, endpoints, self._default_endpoints, token, ca_file, timeout)
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by process: a forked child has none of its parent's threads

    def close(self) -> None:
        """Waits for asynchronous calls, and closes the connections."""
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown()
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, function: str, parameters: Sequence[Parameter], *values: Any) -> Any:
        return _Call(function, parameters, values).make(self._transport)

    def _begin(self, function: str, parameters: Sequence[Parameter], *values: Any) -> Future[Any]:
        call = _Call(function, parameters, values)
        call.parts = [bytes(part) for part in call.parts]
        pool = self._pools.setdefault(os.getpid(), ThreadPoolExecutor(16, "gantry"))
        return pool.submit(call.make, self._transport)
