"""Finds tinygrad's package among some files, and imports nothing."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...readers.sources import raw_text

# Where each has been, the latest first.
_OPS_FILES = ("uop/ops.py", "ops.py")
_VALUE_RULES = (
    "uop/symbolic.py",
    "codegen/symbolic.py",
    "uop/divandmod.py",
    "codegen/decomp/op.py",
    "codegen/decomp/transcendental.py",
    "uop/decompositions.py",
    "renderer/ptx.py",
)
# Bindings to drivers, which are large and hold no rewriting.
_GENERATED = "autogen"


class Checkout(NamedTuple):
    package: Path
    # The file that defines `UOp`.
    ops: Path
    asked: tuple[Path, ...]
    # Those of them whose rules are read. The matchers of the others are unread.
    rule_files: tuple[Path, ...]

    def inputs(self) -> tuple[Path, ...]:
        files = sorted(self.package.rglob("*.py"))
        own = (file for file in files if _GENERATED not in file.relative_to(self.package).parts)
        return tuple(dict.fromkeys([*self.rule_files, *filter(os.path.isfile, own)]))

    def module(self, file: Path) -> str:
        parts = Path(os.path.relpath(file, self.package)).with_suffix("").parts
        return ".".join(["tinygrad", *parts]).removesuffix(".__init__")

    @property
    def has_bounds(self) -> bool:
        return any(self.module(file) == self.module(self.ops) for file in self.asked)


def checkouts(files: Sequence[Path], is_one_file: bool) -> list[Checkout]:
    """A file that is named by itself is read, whichever it is."""
    homes: dict[Path, tuple[Path, Path] | None] = {}
    members: dict[tuple[Path, Path], list[Path]] = {}
    for file in files:
        if file.suffix == ".py" and (home := _home(Path(os.path.abspath(file.parent)), homes)):
            members.setdefault(home, []).append(file)
    found = []
    for (package, ops), asked in members.items():
        spelled = Path(os.path.normpath(asked[0].parent / os.path.relpath(package, asked[0].parent)))
        usual = {package / name for name in _VALUE_RULES}
        chosen = [
            file
            for file in asked
            if (whole := Path(os.path.abspath(file))) in usual or (is_one_file and whole != ops)
        ]
        found.append(Checkout(spelled, spelled / ops.relative_to(package), tuple(asked), tuple(chosen)))
    return found


def _home(folder: Path, known: dict[Path, tuple[Path, Path] | None]) -> tuple[Path, Path] | None:
    """The outermost package around the folder, and its file that defines `UOp`."""
    if folder not in known:
        above = None if folder == folder.parent else _home(folder.parent, known)
        candidates = (folder / name for name in _OPS_FILES if os.path.isfile(folder / name))
        known[folder] = above or next(((folder, ops) for ops in candidates if _defines_patterns(ops)), None)
    return known[folder]


def _defines_patterns(file: Path) -> bool:
    return b"class UPat" in (text := raw_text(file)) and b"tinygrad" in text
