"""Reads the instruction selection of Halide's Xtensa back end."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...ir.rule import Reading, ReadOptions
from ...readers.sources import Listing, is_cpp, raw_text
from ...readers.unit import Unit
from ...support.registry import Adapter

_TABLE = re.compile(rb"\bPattern\s*>|\bPattern\s+\w+\s*\[|\bapply_(?:commutative_)?patterns\s*\(")
_INCLUDE = re.compile(rb'#\s*include\s*[<"]([^>"\n]+)')


def units(listing: Listing) -> list[Unit]:
    found = {path: _with_includes([path]) for path in listing.files if _has_patterns(path)}
    return [_unit(path) for path in found if not _is_spliced(path, found)]


def _has_patterns(path: Path) -> bool:
    """The usual name counts too, so that a file that has lost its patterns is still read."""
    if path.name == "XtensaOptimize.cpp":
        return True
    text = raw_text(path) if is_cpp(path) and path.is_file() else b""
    return b'"halide_xtensa_' in text and bool(_TABLE.search(text))


def _is_spliced(path: Path, includes: dict[Path, list[Path]]) -> bool:
    """Whether it is read as a part of another file, as one with no include guard is."""
    is_included = any(path in included[1:] for included in includes.values())
    return is_included and not re.search(rb"#\s*(pragma\s+once|ifndef)", raw_text(path))


def _unit(path: Path) -> Unit:
    beside = sorted(each for each in path.parent.glob("CodeGen_Xtensa*.cpp") if each.is_file())
    return Unit(partial(_read, path, beside), tuple(_with_includes([path, *beside])))


def _with_includes(paths: list[Path]) -> list[Path]:
    found = list(dict.fromkeys(paths))
    seen = set(found)
    for path in found:
        for name in _INCLUDE.findall(raw_text(path)):
            included = Path(os.path.normpath(path.parent / os.fsdecode(name)))
            if included not in seen and os.path.isfile(included):
                seen.add(included)
                found.append(included)
    return found


def _read(path: Path, beside: Sequence[Path], options: ReadOptions) -> Reading:
    # A run that finds everything in the cache never needs the reader.
    from .reader import read

    return read(path, beside, options)


ADAPTER = Adapter("xtensa", units, why_no_driver="no public simulator runs Vision code")
