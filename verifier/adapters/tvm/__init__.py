"""Reads the rules of TVM's simplifier, and of any other table in a checkout."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...ir.rule import Reading, ReadOptions
from ...readers.sources import Listing
from ...readers.unit import Unit
from ...support.registry import Adapter
from ...support.toolchains import python_compiler

SIMPLIFIER_FILE = "rewrite_simplify.cc"
_HAS_RULES = re.compile(
    rb"TVM_TRY_|template\s*<>[^;{}]*\bTryConstFold\s*<|Expr\s+RewriteSimplifier::Impl::VisitExpr_"
    rb"|#[ \t]*define(?:[^\n]*\\\r?\n)*[^\n]*\.\s*Match\s*\("
)
_HAS_INTERVALS = re.compile(rb"IntervalSet\s+Combine\s*<")
_HAS_ANALYSIS = re.compile(rb"(?:class|struct)\s+(?:ConstIntBound|ModularSet)Analyzer::Impl\b[^;]*\{")
_HAS_CANONICAL_FORMS = re.compile(
    rb"(?:class|struct)\s+(?:CanonicalSimplifier::Impl|IterMapRewriter)\b[^;]*\{"
)


def units(files: Listing) -> list[Unit]:
    paths = files.holding(
        _HAS_RULES,
        (b"TVM_TRY_", b"RewriteSimplifier", b"Match", b"TryConstFold"),
        lambda name: name == SIMPLIFIER_FILE,
    )
    analyses = files.holding(_HAS_ANALYSIS, (b"ConstIntBoundAnalyzer::Impl", b"ModularSetAnalyzer::Impl"))
    analyses += files.holding(_HAS_INTERVALS, (b"IntervalSet",))
    canonical = files.holding(_HAS_CANONICAL_FORMS, (b"CanonicalSimplifier::Impl", b"IterMapRewriter"))
    others = [path for path in files.asked if path not in (*analyses, *canonical)]
    if not (paths or analyses or canonical):
        return []
    read = partial(_read, files.checkout(), paths, analyses, canonical, others)
    return [Unit(read, tuple(files.checkout()), files.key([*paths, *analyses, *canonical]))]


def _read(
    checkout: Sequence[Path],
    paths: Sequence[Path],
    analyses: Sequence[Path],
    canonical: Sequence[Path],
    asked: Sequence[Path],
    options: ReadOptions,
) -> Reading:
    from .analyses.interval_reader import read_intervals
    from .analyses.reader import read_analysis
    from .canonical.reader import read_canonical
    from .reader import TvmReader

    reader = TvmReader(checkout)
    found = reader.read(paths, (), asked, options)
    for path in analyses:
        read = read_analysis if _HAS_ANALYSIS.search(path.read_bytes()) else read_intervals
        read(reader.checkout, path, options, found)
    for path in canonical:
        read_canonical(reader.checkout, path, options, found)
    return found


TOOLCHAIN = python_compiler("TVM", "tvm", "apache-tvm")
ADAPTER = Adapter(
    "tvm",
    units,
    parts={
        "spelling": f"{__name__}.spelling:TvmSpelling",
        "patcher": f"{__name__}.patcher:guard_place",
        "driver": f"{__name__}.driver:TvmDriver",
        "test writer": f"{__name__}.regression_test:write_tests",
        "vocabulary": f"{__name__}.vocabulary:vocabulary",
        "kernel reader": f"{__name__}.kernels.reading:read_kernels",
    },
    toolchains=(TOOLCHAIN,),
    reproducer=("reproducer.py", "python reproducer.py"),
    is_greedy=True,
)
