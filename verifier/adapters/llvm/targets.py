"""The targets of LLVM whose patterns are read."""

from typing import NamedTuple


class Target(NamedTuple):
    # As LLVM has it, in the names of its folder and its files.
    name: str
    # As we have it, for the instruction set and for the executor.
    code: str
    # Whether the true of a comparison has every bit set, and not just the lowest.
    has_wide_truth: bool

    @property
    def root_file(self) -> str:
        return f"{self.name}.td"


NVPTX = Target("NVPTX", "ptx", has_wide_truth=True)
XTENSA = Target("Xtensa", "xtensa", has_wide_truth=False)
TARGETS = {target.name: target for target in (NVPTX, XTENSA)}
