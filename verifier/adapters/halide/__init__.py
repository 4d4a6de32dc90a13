"""Reads Halide's `rewrite(...)` rules and its simplifier's visitors, and plain files of rules."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...ir.rule import Reading, ReadOptions
from ...readers.sources import Listing
from ...readers.unit import Unit
from ...support.registry import Adapter
from ...support.toolchains import Toolchain, python_compiler

_SIMPLIFIER = re.compile(rb"\bSimplify::visit\s*\(|\bclass\s+Simplify\s*:")
# A call, and not a variable or a member of that name.
_MAKES_REWRITER = re.compile(rb"(?:[=(,{;]|::|\breturn)\s*rewriter\s*\(")
_USES_MATCHER = re.compile(rb"(?s)IRMatcher.*\brewriter\s*\(|\bSimplify::visit\s*\(")
_HAS_RULES = re.compile(rb"\brewriter?\s*\(|" + _SIMPLIFIER.pattern)
_PLAIN_RULE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?\s*rewrite\s*\(")
_HAS_ANALYSIS = re.compile(
    rb"(?m)^\w[^\n(=]*\b(?:(?:ConstantInterval|ModulusRemainder|ExprInfo)::"
    rb"|(?:ConstantInterval|ModulusRemainder) operator)"
    rb"|\bstruct\s+(?:ConstantInterval|ModulusRemainder|ExprInfo)\s*\{|\bSimplify::visit\s*\([^()]*ExprInfo"
)
_ANALYSIS_WORDS = (b"ConstantInterval", b"ModulusRemainder", b"ExprInfo")
_WORDS = (b"rewrite", b"Simplify")


def is_simplifier_file(name: str) -> bool:
    return name.startswith("Simplify_") and name.endswith(".cpp")


def units(files: Listing) -> list[Unit]:
    is_halide = files.holding(
        _MAKES_REWRITER if files.is_one_file else _USES_MATCHER, _WORDS, is_simplifier_file
    )
    analyses = files.holding(_HAS_ANALYSIS, _ANALYSIS_WORDS)
    if files.is_one_file and not (is_halide or analyses or files.holding(_SIMPLIFIER, _WORDS)):
        return [
            Unit(partial(_read_plain, path), (path,), "plain") for path in files.holding(_PLAIN_RULE, _WORDS)
        ]
    if not (is_halide or analyses or files.is_one_file):
        return []
    paths = files.holding(_HAS_RULES, _WORDS, is_simplifier_file)
    # The other visitors say which operands never arrive.
    others = [path for path in files.checkout() if path not in paths]
    context = files.holding(_SIMPLIFIER, _WORDS, among=others) if paths else []
    left_out = [path for path in files.asked if path not in files.taken and path not in analyses]
    read = partial(_read, files.checkout(), paths, context, analyses, left_out)
    return [Unit(read, tuple(files.checkout()), files.key([*paths, *analyses]))]


def _read(
    checkout: Sequence[Path],
    paths: Sequence[Path],
    context: Sequence[Path],
    analyses: Sequence[Path],
    left_out: Sequence[Path],
    options: ReadOptions,
) -> Reading:
    from .analyses.reader import AnalysisReader
    from .reader import HalideReader

    reader = HalideReader(checkout)
    told = AnalysisReader(reader.checkout, options).read(analyses)
    reader.analysed = {(rule.file, rule.line) for rule in told.rules}
    found = reader.read(paths, context, left_out, options)
    named = {(each.file, each.function) for each in found.unread}
    found.rules += told.rules
    found.unread += [each for each in told.unread if (each.file, each.function) not in named]
    return found


def _read_plain(path: Path, options: ReadOptions) -> Reading:
    from .plain import read

    return read(path, options)


TOOLCHAIN = python_compiler("Halide", "halide", "halide")
CXX = Toolchain(
    "a C++ compiler",
    "building exported Halide tests",
    "Debian's g++",
    lambda: shutil.which("g++") or shutil.which("c++"),
)
ADAPTER = Adapter(
    "halide",
    units,
    parts={
        "spelling": f"{__name__}.spelling:HalideSpelling",
        "patcher": f"{__name__}.patcher:guard_place",
        "driver": f"{__name__}.driver:HalideDriver",
        "test writer": f"{__name__}.regression_test:write_tests",
        "vocabulary": f"{__name__}.vocabulary:vocabulary",
    },
    toolchains=(TOOLCHAIN, CXX),
    reproducer=(
        "reproducer.cpp",
        "c++ -std=c++17 reproducer.cpp -I$HALIDE/include -L$HALIDE/lib -lHalide && ./a.out",
    ),
    is_greedy=True,
)
