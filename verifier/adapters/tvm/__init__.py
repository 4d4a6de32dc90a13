"""Reads the rules of TVM's simplifier, and of any other table in a checkout."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...ir.rule import Reading, ReadOptions
from ...readers.sources import CppFiles
from ...readers.unit import Unit

SIMPLIFIER_FILE = "rewrite_simplify.cc"
_HAS_RULES = re.compile(
    rb"TVM_TRY_|Expr\s+RewriteSimplifier::Impl::VisitExpr_"
    rb"|#[ \t]*define(?:[^\n]*\\\r?\n)*[^\n]*\.\s*Match\s*\("
)


def units(files: CppFiles) -> list[Unit]:
    paths = files.holding(
        _HAS_RULES, (b"TVM_TRY_", b"RewriteSimplifier", b"Match"), lambda name: name == SIMPLIFIER_FILE
    )
    if not paths:
        return []
    read = partial(_read, files.checkout(), paths, files.asked)
    return [Unit(read, tuple(files.checkout()), f"tvm {files.key(paths)}")]


def _read(
    checkout: Sequence[Path], paths: Sequence[Path], asked: Sequence[Path], options: ReadOptions
) -> Reading:
    from .reader import TvmReader

    return TvmReader(checkout).read(paths, (), asked, options)
