"""What the back end needs to know of each target."""

from typing import NamedTuple

from verifier.compiler.backend.emitters import cuda, opencl, ptx, xtensa
from verifier.compiler.backend.program import Emitter
from verifier.compiler.index import Index
from verifier.compiler.loader import RuleSet
from verifier.ir.types import Type

_FLOATS = (Type("f", 32), Type("f", 64))


class Target(NamedTuple):
    name: str
    emitter: Emitter
    # The shipped files of the folder `select`, in the order in which their rules are tried.
    files: tuple[str, ...]
    floats: tuple[Type, ...]

    def indexes(self, rules: RuleSet) -> list[Index]:
        """The added selection rules, then the shipped ones. Those for PTX serve CUDA C, which prints PTX."""
        library = self.emitter.LIBRARY
        added = [rules.index(name) for name in dict.fromkeys((self.name, library))]
        return [*added, rules.index(library, [f"select/{name}" for name in self.files])]


_PTX_FILES = ("ptx_fusions", "ptx", "ptx_floats")
_OPENCL_FILES = ("opencl_fusions", "opencl_conversions", "opencl_vectors", "opencl", "opencl_floats")
_XTENSA_FILES = ("xtensa_vision", "xtensa_fusions", "xtensa_pairs", "xtensa")

BY_NAME = {
    target.name: target
    for target in (
        Target("cuda", cuda, _PTX_FILES, _FLOATS),
        Target("ptx", ptx, _PTX_FILES, _FLOATS),
        Target("opencl", opencl, _OPENCL_FILES, _FLOATS),
        Target("xtensa", xtensa, _XTENSA_FILES, ()),
    )
}
