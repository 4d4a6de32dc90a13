"""Finds the rule sources under a path, and hands each to its front end."""

import os
from collections.abc import Sequence
from pathlib import Path

from verifier.frontends import halide, llvm, tvm, xtensa
from verifier.frontends.language import files as language
from verifier.frontends.unit import Unit
from verifier.ir.source import InputError, read_source

_FRONT_ENDS = (language, tvm, halide, xtensa, llvm)
_KINDS = "a .rules file, a folder of them, or a TVM, Halide or LLVM checkout"


def discover(path: Path) -> list[Unit]:
    """Raises InputError if there is nothing to read."""
    if os.path.isdir(path):
        found = _units(_files_under(path))
    else:
        source = read_source(path, errors="replace")
        # A file that the user names is known by its contents, if not by its name.
        found = _units([path]) or tvm.units_by_content(source) or halide.units_by_content(source)
    if not found:
        raise no_rules(path)
    return found


def no_rules(path: Path) -> InputError:
    return InputError(f"{path}: no rules found", hint=f"give {_KINDS}")


def _units(files: Sequence[Path]) -> list[Unit]:
    return [unit for front_end in _FRONT_ENDS for unit in front_end.units(files)]


def _files_under(root: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    files = []
    seen: set[str] = set()
    for folder, children, names in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        # A Python environment may hold the shipped rules, which are not the user's.
        if real in seen or ("pyvenv.cfg" in names and seen):
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(child for child in children if not child.startswith("."))
        base = Path(folder)
        files += [base / name for name in sorted(names) if not name.startswith(".")]
    return files
