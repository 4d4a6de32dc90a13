"""Finds LLVM's programs."""

import os
import re
from functools import partial
from pathlib import Path

from ...support.toolchains import Toolchain, output_of

# Older releases do not say in their JSON where a record is defined.
OLDEST_TBLGEN = 19


def llvm_release(program: str) -> int | None:
    match = re.search(r"LLVM version (\d+)", output_of(program, "--version"))
    return int(match[1]) if match else None


def llvm_program(name: str, oldest: int) -> str | None:
    """The newest `name` or `name-NN` on PATH."""
    paths = [path for folder in os.get_exec_path() for path in sorted(Path(folder).glob(f"{name}*"))]
    named = [str(path) for path in paths if re.fullmatch(rf"{re.escape(name)}(-\d+|\.exe)?", path.name)]
    releases = {path: llvm_release(path) or 0 for path in named}
    return max((path for path in named if releases[path] >= oldest), key=releases.__getitem__, default=None)


TBLGEN = Toolchain(
    f"llvm-tblgen {OLDEST_TBLGEN} or later",
    "reading LLVM's patterns",
    f"Debian's llvm-{OLDEST_TBLGEN} or a later one, or conda-forge's llvmdev",
    partial(llvm_program, "llvm-tblgen", OLDEST_TBLGEN),
)
LLC = Toolchain(
    "llc",
    "testing LLVM",
    "Debian's llvm-19 or conda-forge's llvm-tools",
    partial(llvm_program, "llc", 14),
)
