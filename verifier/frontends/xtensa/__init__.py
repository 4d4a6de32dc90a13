"""Reads the instruction selection of Halide's Xtensa back end."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from verifier.frontends.unit import Unit
from verifier.ir.rule import Reading, ReadOptions


def units(files: Sequence[Path]) -> list[Unit]:
    found = []
    for path in files:
        if path.name == "XtensaOptimize.cpp":
            beside = sorted(path.parent.glob("CodeGen_Xtensa*.cpp"))
            found.append(Unit(partial(_read, path, beside), (path, *beside), "xtensa"))
    return found


def _read(path: Path, beside: Sequence[Path], options: ReadOptions) -> Reading:
    # A run that finds everything in the cache never needs the reader.
    from verifier.frontends.xtensa.reader import read

    return read(path, beside, options)
