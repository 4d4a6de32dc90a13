"""The targets that we compile for. A new one is an entry here, its modules and its rules."""

from importlib import import_module
from typing import Any, NamedTuple

from ..ir.types import Type

_IEEE_FLOATS = (Type("f", 16), Type("f", 32), Type("f", 64))


class Target(NamedTuple):
    name: str
    # The instruction set, as `use` names it.
    library: str
    # The shipped files of the folder `select`, in the order in which their rules are tried.
    files: tuple[str, ...]
    floats: tuple[Type, ...] = (*_IEEE_FLOATS, Type("bf", 16))
    # The file whose rules go over the selected instructions.
    tidying: str | None = None
    # The file of further rules for f16 and bf16, which is proved only when a kernel needs it.
    halves: str | None = None
    # Whether a short vector in memory can be loaded as one integer.
    loads_rows: bool = False

    def module_in(self, package: str) -> Any:
        """Its emitter and its executor are named after it, and are imported on first use."""
        return import_module(f"{package}.{self.name}")


_PTX_FILES = ("ptx_fusions", "ptx", "ptx_floats")
_OPENCL_FILES = ("opencl_fusions", "opencl_conversions", "opencl_vectors", "opencl", "opencl_floats")
_XTENSA_FILES = ("xtensa_vision", "xtensa_fusions", "xtensa_pairs", "xtensa")

TARGETS = {
    target.name: target
    for target in (
        Target("cuda", "ptx", _PTX_FILES, halves="ptx_halves", loads_rows=True),
        Target("ptx", "ptx", _PTX_FILES, halves="ptx_halves", loads_rows=True),
        Target("opencl", "opencl", _OPENCL_FILES, floats=_IEEE_FLOATS, tidying="opencl_tidying"),
        Target("xtensa", "xtensa", _XTENSA_FILES, floats=(), tidying="xtensa_tidying"),
    )
}
