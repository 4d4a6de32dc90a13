"""What the back end needs to know of each target."""

from typing import NamedTuple

from ...ir.types import Type
from ..index import Index
from ..loader import RuleSet
from .emitters import cuda, opencl, ptx, xtensa
from .program import Emitter

_FLOATS = (Type("f", 32), Type("f", 64))


class Target(NamedTuple):
    name: str
    emitter: Emitter
    # The shipped files of the folder `select`, in the order in which their rules are tried.
    files: tuple[str, ...]
    floats: tuple[Type, ...]
    # The file whose rules go over the selected instructions.
    tidying: str | None = None
    # Whether a short vector in memory can be loaded as one integer.
    loads_rows: bool = False

    def added_indexes(self, rules: RuleSet) -> list[Index]:
        """Rules for PTX serve CUDA C too, which prints PTX instructions."""
        return [rules.index(name) for name in dict.fromkeys((self.name, self.emitter.LIBRARY))]

    def indexes(self, rules: RuleSet) -> list[Index]:
        """The added selection rules, then the shipped ones."""
        shipped = rules.index(self.emitter.LIBRARY, [f"select/{name}" for name in self.files])
        return [*self.added_indexes(rules), shipped]

    def tidying_index(self, rules: RuleSet) -> Index:
        """It holds no added rules, since no rule can name the target `tidying`."""
        return rules.index("tidying", [f"select/{self.tidying}"]) if self.tidying else Index()


_PTX_FILES = ("ptx_fusions", "ptx", "ptx_floats")
_OPENCL_FILES = ("opencl_fusions", "opencl_conversions", "opencl_vectors", "opencl", "opencl_floats")
_XTENSA_FILES = ("xtensa_vision", "xtensa_fusions", "xtensa_pairs", "xtensa")

BY_NAME = {
    target.name: target
    for target in (
        Target("cuda", cuda, _PTX_FILES, _FLOATS, loads_rows=True),
        Target("ptx", ptx, _PTX_FILES, _FLOATS, loads_rows=True),
        Target("opencl", opencl, _OPENCL_FILES, _FLOATS, "opencl_tidying"),
        Target("xtensa", xtensa, _XTENSA_FILES, (), "xtensa_tidying"),
    )
}
