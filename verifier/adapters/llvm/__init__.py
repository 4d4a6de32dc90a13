"""Reads the selection patterns of LLVM's NVPTX target."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...ir.rule import Reading, ReadOptions
from ...readers.unit import Unit
from .checkout import ROOT_FILE, Target, find_target


def units(files: Sequence[Path]) -> list[Unit]:
    chosen: dict[Path, list[str]] = {}
    for path in files:
        if path.suffix == ".td" and (path.name.startswith("NVPTX") or (path.parent / ROOT_FILE).is_file()):
            chosen.setdefault(path.parent, []).append(path.name)
    targets = [(find_target(folder), names) for folder, names in chosen.items()]
    return [
        Unit(partial(_read, target, names), tuple(target.files.values()), " ".join(names))
        for target, names in targets
    ]


def _read(target: Target, names: list[str], options: ReadOptions) -> Reading:
    from .reading import read_target

    return read_target(target, names, options)
