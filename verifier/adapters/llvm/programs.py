"""Finds LLVM's programs."""

import os
import re
import shutil
from functools import cache, partial
from pathlib import Path

from ...ir.rule import Unsupported
from ...ir.source import InputError
from ...support.toolchains import Toolchain, output_of

# Older releases do not say in their JSON where a record is defined.
OLDEST_TBLGEN = 19
TRIPLE = "-mtriple=nvptx64-nvidia-cuda"
# Some patterns are only for processors that lack an instruction, or only for those that have it.
PROCESSORS = (("-mcpu=sm_80", "-mattr=+ptx70"), ("-mcpu=sm_20",), ("-mcpu=sm_90", "-mattr=+ptx78"))
_XTENSA_FEATURES = ("-mattr=+mul32,+mul32high,+div32,+minmax,+sext,+nsa,+density",)
# A case may come from anyone, and llc has options that write files and load code.
_SAFE_OPTION = re.compile(r"--?m(cpu|attr)=[-+\w,]+|-O[0-3]")


@cache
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


def find_llc(program: str | None) -> tuple[str, int]:
    """The one that was chosen, else the newest, and its release. Raises InputError."""
    found = shutil.which(program) if program else LLC.require()
    release = found and llvm_release(found)
    if not found or not release:
        raise InputError(f"--llc {program}: not an llc that runs", hint=f"install {LLC.package}")
    return found, release


def llc_options(stage: tuple[str, ...]) -> list[str]:
    """For a target and its options, with the usual processor unless they name one. Raises Unsupported."""
    target, *options = stage
    if not all(map(_SAFE_OPTION.fullmatch, options)):
        raise Unsupported(f"the options {' '.join(options)}")
    triple, usual = (TRIPLE, PROCESSORS[0]) if target == "ptx" else ("-mtriple=xtensa", _XTENSA_FEATURES)
    return [triple, *(() if any("=" in option for option in options) else usual), *options]
