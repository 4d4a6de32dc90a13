"""Reads the rules of TVM's rewrite_simplify.cc."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from verifier.frontends.unit import Unit
from verifier.ir.rule import Reading, ReadOptions
from verifier.ir.source import Source


def units(files: Sequence[Path]) -> list[Unit]:
    return [_unit(path) for path in files if path.name == "rewrite_simplify.cc"]


def units_by_content(source: Source) -> list[Unit]:
    known = "TVM_TRY_" in source.text or "RewriteSimplifier::Impl::" in source.text
    return [_unit(Path(source.path))] if known else []


def _unit(path: Path) -> Unit:
    return Unit(partial(_read, path), (path,), "tvm")


def _read(path: Path, options: ReadOptions) -> Reading:
    from verifier.frontends.tvm.reader import read

    return read(path, options)
