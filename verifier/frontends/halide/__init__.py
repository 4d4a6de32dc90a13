"""Reads Halide's simplifier, its intrinsic rules, and plain files of `rewrite(...)` lines."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from verifier.frontends.unit import Unit
from verifier.ir.rule import Reading, ReadOptions
from verifier.ir.source import Source

INTRINSICS_FILE = "FindIntrinsics.cpp"
_HEADER = "Simplify_Internal.h"


def units(files: Sequence[Path]) -> list[Unit]:
    folders: dict[Path, list[Path]] = {}
    for path in files:
        if path.name.startswith("Simplify_") and path.suffix == ".cpp":
            folders.setdefault(path.parent, []).append(path)
    intrinsics = [_unit([path], []) for path in files if path.name == INTRINSICS_FILE]
    return [_unit(paths, _neighbours(folder)) for folder, paths in folders.items()] + intrinsics


def units_by_content(source: Source) -> list[Unit]:
    path = Path(source.path)
    if re.search(r"\brewriter\s*\(", source.text):
        return [_unit([path], _neighbours(path.parent))]
    if re.search(r"^\s*rewrite\s*\(", source.text, re.MULTILINE):
        return [Unit(partial(_read_plain, path), (path,), "plain")]
    return []


def _neighbours(folder: Path) -> list[Path]:
    """They define the guards, and say which operands never arrive."""
    return [path for path in (*sorted(folder.glob("Simplify_*.cpp")), folder / _HEADER) if path.is_file()]


def _unit(paths: list[Path], neighbours: list[Path]) -> Unit:
    others = [path for path in neighbours if path not in paths]
    return Unit(partial(_read, paths, others), (*paths, *others), f"halide {len(paths)}")


def _read(paths: list[Path], others: list[Path], options: ReadOptions) -> Reading:
    from verifier.frontends.halide.reader import read

    return read(paths, others, options)


def _read_plain(path: Path, options: ReadOptions) -> Reading:
    from verifier.frontends.halide.plain import read

    return read(path, options)
