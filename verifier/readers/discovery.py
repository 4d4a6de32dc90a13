"""Finds the rule sources under a path, and hands each to its front end."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..adapters import halide, llvm, tvm
from ..adapters import halide_xtensa as xtensa
from ..ir.source import InputError, read_source
from ..support.files import files_under
from .language import files as language
from .sources import CppFiles
from .unit import Unit

_FRONT_ENDS = (language, xtensa, llvm)
_KINDS = "a .rules file, a folder of them, or a TVM, Halide or LLVM checkout"


class NoRules(InputError):
    """A path holds nothing to read."""


def discover(path: Path, exclude: Sequence[str] = ()) -> list[Unit]:
    """Raises InputError if there is nothing to read."""
    if os.path.isdir(path):
        files = files_under(path, exclude)
    else:
        # This refuses what is missing or too large.
        read_source(path, errors="replace")
        files = [path]
    found = [unit for front_end in _FRONT_ENDS for unit in front_end.units(files)]
    if os.path.isdir(path) or not found:
        sources = CppFiles(path, files)
        taken = {file for unit in found for file in (unit.inputs or ())[:1]}
        found += [*tvm.units(sources), *halide.units(sources, taken)]
    if not found:
        raise no_rules(path)
    return found


def no_rules(path: Path) -> InputError:
    return NoRules(f"{path}: no rules found", hint=f"give {_KINDS}")
