"""Kernels. Subscripts and launches are in core/launch.c."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn, SupportsIndex, TypeAlias

from gantry import _core
from gantry._arguments import Signature
from gantry._core import Launcher
from gantry._devices import Device, seconds
from gantry._errors import ArgumentError, whole_number
from gantry._modules import Module
from gantry._pickles import Reduction, reduction, restores
from gantry._streams import Stream, StreamLike, handle_of
from gantry._symbols import Field, Symbol, read_symbol

Extent: TypeAlias = "SupportsIndex | Sequence[SupportsIndex]"


class Kernel(_core.Kernel):
    """A __global__ function. `kernel[grid, block]`, or `kernel[grid, block, shared, stream]`, gives its Launcher."""

    def __init__(self, module: Module, name: str | None) -> None:
        if not isinstance(module, Module):
            raise ArgumentError("a Kernel comes from a program, as in gantry.load(path)[name]")
        self._module = module
        self._name = name
        self._loaded: tuple[_core.Handle, Symbol, Signature] | None = None

    def _load(self) -> tuple[_core.Handle, Symbol, Signature]:
        if self._loaded is None:
            handle = _core.find_kernel(self._module.handle, self._name)
            symbol = read_symbol(_core.symbol_of(handle))
            signature = Signature(self.device, symbol.declaration, symbol.parameters)
            self._bind(handle, signature, signature.keywords, signature.approved)
            self._loaded = handle, symbol, signature
        return self._loaded

    def _stream(self, stream: StreamLike) -> _core.Handle | None:
        return stream._handle if isinstance(stream, Stream) else handle_of(stream, self.device)

    @property
    def device(self) -> Device:
        return self._module.device

    @property
    def symbol(self) -> Symbol:
        return self._load()[1]

    @property
    def name(self) -> str:
        return self.symbol.name

    @property
    def parameters(self) -> tuple[Field, ...]:
        return self.symbol.parameters

    @property
    def max_threads(self) -> int:
        """The most threads that a block of this kernel can have."""
        return _core.kernel_max_threads(self._load()[0])

    def resident_blocks(self, threads: int, shared: int = 0) -> int:
        """How many such blocks the device runs at once, which is the most that a cooperative launch may have."""
        threads, shared = whole_number(threads, "threads", 1, 31), whole_number(shared, "shared", 0, 31)
        return _core.kernel_resident_blocks(self._load()[0], threads, shared)

    def configure(
        self,
        grid: Extent = 1,
        block: Extent = 1,
        *,
        shared: SupportsIndex = 0,
        stream: StreamLike = None,
        cluster: Extent | None = None,
        cooperative: bool = False,
        wait: bool = False,
        timeout: float | None = None,
    ) -> Launcher:
        """As a subscript, with every option. With `wait` or a `timeout`, a launch returns when its kernel has ended."""
        return self._configure(grid, block, shared, stream, None, cluster, cooperative, wait, seconds(timeout))

    def forall(
        self,
        elements: SupportsIndex,
        block: SupportsIndex | None = None,
        *,
        shared: SupportsIndex = 0,
        stream: StreamLike = None,
        wait: bool = False,
        timeout: float | None = None,
    ) -> Launcher:
        """At least `elements` threads along x, by default in the blocks of best occupancy. For 0, nothing runs."""
        if elements is None:
            raise ArgumentError("forall takes a number of elements")
        return self._configure(None, block, shared, stream, elements, None, False, wait, seconds(timeout))

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise ArgumentError(
            "a kernel needs a grid and a block", "write kernel[grid, block](...) or kernel.forall(n)(...)"
        )

    def __repr__(self) -> str:
        if self._loaded is None:
            return f"<gantry.Kernel {self._name}>"
        return f"<gantry.Kernel {self.symbol.declaration} on {self.device.name}>"

    def _is_late(self) -> bool:
        """Whether it is a template that was instantiated after the load, as a module of its own."""
        return self._loaded is not None and all(
            each.mangled != self.symbol.mangled for each in self._module.contents.kernels
        )

    def _alone(self, device: Device) -> Kernel:
        return Kernel(Module(device, saved=_core.save(self._load()[0])), self.symbol.mangled)

    def __reduce__(self) -> Reduction:
        kernel = self._alone(self.device) if self._is_late() else self
        return reduction("kernel", kernel._module, kernel.symbol.mangled if kernel._loaded else kernel._name)

    def _reduce_launcher(self, launcher: Launcher) -> Reduction:
        grid, block, shared, has_stream, *rest = launcher._settings
        if has_stream:
            raise ArgumentError("a launcher with a stream cannot be pickled: the stream belongs to this process")
        return reduction("launcher", self, grid, block, shared, None, *rest)


restores("kernel")(Kernel)


@restores("launcher")
def _restore_launcher(kernel: Kernel, *settings: Any) -> Launcher:
    return kernel._configure(*settings)
