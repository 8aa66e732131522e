"""Programs."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gantry import _core
from gantry._arrays import Array, to_device
from gantry._devices import Device, DeviceLike, choose
from gantry._errors import ArgumentError, NotFoundError, decode
from gantry._inputs import Input, Options, request
from gantry._kernels import Kernel
from gantry._modules import Module
from gantry._pickles import Reduction, reduction, restores
from gantry._symbols import Contents
from gantry._variables import Function, Variable, leaves

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _check_name(name: object) -> None:
    if not isinstance(name, str) or "\0" in name:
        raise ArgumentError(f"a name is a string without NUL characters, not {name!r}")


@restores("program")
class Program(_core.Program):
    """Linked code on a device, from load(). `program[name]` is a Kernel, and iterating gives the kernels' names."""

    def __init__(self, module: Module, templates: dict[str, Kernel] | None = None) -> None:
        if not isinstance(module, Module):
            raise ArgumentError("a Program comes from gantry.load()")
        self._module = module
        self._kernels.update(templates or {})

    def _find(self, name: str) -> Kernel:
        _check_name(name)
        kernel = Kernel(self._module, name)
        kernel._load()
        return self._kernels.setdefault(name, kernel)

    @property
    def device(self) -> Device:
        return self._module.device

    @property
    def contents(self) -> Contents:
        return self._module.contents

    @property
    def log(self) -> str:
        """The compilers' warnings."""
        return decode(_core.program_log(self._module.handle))

    def kernel(self, name: str | None = None) -> Kernel:
        """As a subscript. With no name, the only kernel."""
        if name is not None:
            return self[name]
        kernel = Kernel(self._module, None)
        kernel._load()
        return kernel

    def function(self, name: str) -> Function:
        """A device function that load() was given in `functions`."""
        _check_name(name)
        function = Function(self._module, name)
        function._describe()
        return function

    def variable(self, name: str) -> Variable:
        _check_name(name)
        variable = Variable(self._module, name)
        variable._describe()
        return variable

    def to(self, device: DeviceLike) -> Program:
        """This program if it is on that device; else a copy there, with its variables' present values."""
        home = choose(device)
        if home is self.device:
            return self
        module = Module(home, saved=self._module.saved())
        values = self._module.values()
        moved: dict[int, object] = {id(self._module): module}
        for each in leaves(list(values.values())):
            if isinstance(each, Array):
                moved[id(each)] = to_device(each, device=home)
        module.__setstate__({"values": copy.deepcopy(values, moved)})
        _ = module.handle
        templates = self._templates().items()
        return Program(module, {name: kernel._alone(home) for name, kernel in templates})

    def _templates(self) -> dict[str, Kernel]:
        kernels = sorted(self._kernels.items())
        return {name: kernel for name, kernel in kernels if kernel._module is not self._module or kernel._is_late()}

    def __iter__(self) -> Iterator[str]:
        return (kernel.name for kernel in self.contents.kernels)

    def __contains__(self, name: object) -> bool:
        try:
            return isinstance(name, str) and self[name] is not None
        except NotFoundError:
            return False

    def __repr__(self) -> str:
        if self._module._handle is None:
            return "<gantry.Program that is not loaded yet>"
        return f"<gantry.Program on {self.device.name}: {', '.join(self)}>"

    def __reduce__(self) -> Reduction:
        return reduction("program", self._module, self._templates())


def load(
    *inputs: Input, device: DeviceLike = None, check: bool = False, seed: int | None = None, **options: Unpack[Options]
) -> Program:
    """Compiles, links and loads sources, PTX, cubins, fatbins, objects and libraries, which may come in any order.

    An input is a path, bytes, or a Source. `check` and `seed` are as for Device. The options:

    include_dirs, defines, compiler_options: for the compiler; `defines` may be a dict
    kernels, variables: names to instantiate from templates, or to take from archives
    functions: the device functions that Program.function() will give
    prototypes: C declarations, for code that has no types or names
    cache, line_info, lto: whether to use the disk cache, add line information, and optimise across sources
    """
    asked = request(inputs, options)
    home = choose(device, check, seed)
    return Program(Module(home, _core.load(home._core, asked)))
