"""Finds the rule sources under a path, and hands each to its front end."""

import os
from collections.abc import Sequence
from pathlib import Path

from verifier.files import files_under
from verifier.frontends import halide, llvm, tvm, xtensa
from verifier.frontends.language import files as language
from verifier.frontends.unit import Unit
from verifier.ir.source import InputError, read_source

_FRONT_ENDS = (language, tvm, halide, xtensa, llvm)
_KINDS = "a .rules file, a folder of them, or a TVM, Halide or LLVM checkout"


class NoRules(InputError):
    """A path holds nothing to read."""


def discover(path: Path, exclude: Sequence[str] = ()) -> list[Unit]:
    """Raises InputError if there is nothing to read."""
    if os.path.isdir(path):
        found = _units(files_under(path, exclude))
    else:
        source = read_source(path, errors="replace")
        # A file that the user names is known by its contents, if not by its name.
        found = _units([path]) or tvm.units_by_content(source) or halide.units_by_content(source)
    if not found:
        raise no_rules(path)
    return found


def no_rules(path: Path) -> InputError:
    return NoRules(f"{path}: no rules found", hint=f"give {_KINDS}")


def _units(files: Sequence[Path]) -> list[Unit]:
    return [unit for front_end in _FRONT_ENDS for unit in front_end.units(files)]
