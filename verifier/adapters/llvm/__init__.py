"""Reads the selection patterns of LLVM's NVPTX and Xtensa targets."""

from functools import partial
from pathlib import Path

from ...ir.rule import Reading, ReadOptions
from ...readers.sources import Listing, is_cpp
from ...readers.unit import Unit
from ...support.registry import Adapter, ProgramOption
from .checkout import TargetFolder, find_target
from .programs import LLC, TBLGEN
from .targets import TARGETS, Target

_IR = ".ll"


def units(listing: Listing) -> list[Unit]:
    chosen: dict[tuple[Path, Target], list[str]] = {}
    for path in listing.files:
        for target in TARGETS.values() if path.suffix == ".td" else ():
            if path.name.startswith(target.name) or (path.parent / target.root_file).is_file():
                chosen.setdefault((path.parent, target), []).append(path.name)
    targets = [(find_target(*place), names) for place, names in chosen.items()]
    patterns = [
        Unit(partial(_read, target, names), tuple(target.files.values()), " ".join(names))
        for target, names in targets
    ]
    # Beside a compiler's sources, IR is its runtime or its tests. It is read only if it is named.
    modules = [] if patterns or any(map(is_cpp, listing.files)) else listing.files
    return [*patterns, *(Unit(partial(_validate, path), None) for path in modules if path.suffix == _IR)]


def _validate(path: Path, options: ReadOptions) -> Reading:
    from .validation.reading import read_functions

    return read_functions(path, options)


def _read(target: TargetFolder, names: list[str], options: ReadOptions) -> Reading:
    from .reading import read_target

    return read_target(target, names, options)


ADAPTER = Adapter(
    "llvm",
    units,
    suffixes=(".td",),
    parts={
        "driver": f"{__name__}.driver:Llc",
        "test writer": f"{__name__}.regression_test:write_tests",
        "vocabulary": f"{__name__}.vocabulary:vocabulary",
        "functions": f"{__name__}.fuzzing.functions:LlcFunctions",
    },
    reproducer=("reproducer.ll", "lit reproducer.ll"),
    toolchains=(LLC, TBLGEN),
    reads_with=ProgramOption("--tblgen", "The llvm-tblgen to read LLVM's patterns with."),
    runs_with=ProgramOption("--llc", "The llc to test."),
    compiler="llc",
    function_suffix=_IR,
    validated_targets=("ptx", "xtensa"),
)
