"""Chooses the ranges of a case's variables: wide, while the analysis still finds what the case needs."""

from collections.abc import Callable, Mapping, Sequence
from math import inf, isnan
from typing import Any

from ...compiler.bounds import Analysis
from ...compiler.program import Program, Range
from ...compiler.terms import is_nan_choice
from ...ir.expr import Expr, conjuncts, nodes, variables
from ...ir.types import Type
from ...semantics.evaluate import lanes_of

_WIDEST_INT = Type("i", 64)
# How far the range of an `int` goes past its value.
_INT_REACH = 64


def program_around(expr: Expr, inputs: Mapping[str, Any], guards: Sequence[Expr] = ()) -> Program:
    free = tuple(v for v in variables(expr) if not is_nan_choice(v))
    return Program(
        expr, free, wide_ranges(free, inputs, guards, [e for e in nodes(expr) if e.type.kind == "int"])
    )


def wide_ranges(
    free: Sequence[Expr], inputs: Mapping[str, Any], guards: Sequence[Expr], integers: Sequence[Expr] = ()
) -> dict[Expr, Range]:
    """They hold `inputs` and show, as far as any can, that `guards` hold and `integers` fit 64 bits."""
    ranges = {v: ends for v in free if (ends := _narrowest(v, inputs[v.value]))}
    narrow = Analysis(ranges)
    needed = [part for guard in guards for part in conjuncts(guard) if narrow.establishes(part)]
    integers = [e for e in integers if narrow.bounds(e).fits(_WIDEST_INT)]

    def suffice(tried: dict[Expr, Range]) -> bool:
        analysis = Analysis(tried)
        return all(map(analysis.establishes, needed)) and all(
            analysis.bounds(e).fits(_WIDEST_INT) for e in integers
        )

    for v in list(ranges):
        others = {other: ends for other, ends in ranges.items() if other is not v}
        if v not in integers and suffice(others):
            ranges = others
            continue
        for side in (0, 1):
            ranges[v] = _widened(ranges, v, side, suffice)
    return ranges


def _narrowest(v: Expr, value: Any) -> Range | None:
    lanes = lanes_of(value)
    if v.type.kind == "bool" or (v.type.is_float and any(map(isnan, lanes))):
        return None
    return min(lanes), max(lanes)


def _widened(
    ranges: dict[Expr, Range], v: Expr, side: int, suffice: Callable[[dict[Expr, Range]], bool]
) -> Range:
    """The range of `v`, with its low or its high end moved out as far as it may go."""
    low, high = ranges[v]

    def moved(reach: float) -> Range:
        return (low, high + reach) if side else (low - reach, high)

    if v.type.is_float:
        opened = (low, inf) if side else (-inf, high)
        return opened if suffice({**ranges, v: opened}) else (low, high)
    room = (v.type.highest - high if side else low - v.type.lowest) if v.type.wraps else _INT_REACH
    good, bad, reach = 0, room + 1, room
    while good + 1 < bad:
        good, bad = (reach, bad) if suffice({**ranges, v: moved(reach)}) else (good, reach)
        reach = (good + bad) // 2
    return moved(good)
