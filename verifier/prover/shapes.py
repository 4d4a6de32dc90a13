"""The lane counts to try where a rule cannot be decided for all of them at once."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice, product

from ..ir.expr import Expr, nodes, variables
from ..ir.types import MAX_LANES
from ..semantics.evaluate import Evaluator
from .problem import Problem, Shape

_MAX_SHAPES = 8
_USUAL = (1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128, 256)
_WIDE = (9, 12, 16, 17, 24, 32, 33, 48, 64, 65, 128, 129, 256, 257, 512, MAX_LANES - 1, MAX_LANES)
_MAX_CANDIDATES = 5000


def small_shapes(problem: Problem) -> tuple[Shape, ...]:
    """The smallest choices of lane counts that the conditions on lane counts allow."""
    if not problem.lane_symbols:
        return ({},)
    allowed = _allowed(problem.lane_symbols, _on_lane_counts(problem))
    return tuple(shape for shape in allowed if within_limit(problem, shape))


def wide_shapes(problem: Problem) -> Iterator[Shape]:
    """Choices in which one lane count is large, in rising order, up to the longest vector."""
    conditions, small = _on_lane_counts(problem), small_shapes(problem)
    for count, name in product(_WIDE, problem.lane_symbols):
        for start in small or [dict.fromkeys(problem.lane_symbols, 1)]:
            shape = {**start, name: count}
            if all(map(Evaluator(shape).holds, conditions)) and within_limit(problem, shape):
                yield shape
                break


def _on_lane_counts(problem: Problem) -> tuple[Expr, ...]:
    symbols = problem.lane_symbols
    return tuple(
        c for c in problem.conditions if not c.has_vectors and all(v.value in symbols for v in variables(c))
    )


@cache
def _allowed(symbols: tuple[str, ...], conditions: tuple[Expr, ...]) -> tuple[Shape, ...]:
    depth = max(2, int(_MAX_CANDIDATES ** (1 / len(symbols))))
    counts = list(islice(product(_USUAL[:depth], repeat=len(symbols)), _MAX_CANDIDATES))
    shapes = (dict(zip(symbols, choice, strict=True)) for choice in sorted(counts, key=math.prod))
    return tuple(islice((s for s in shapes if all(map(Evaluator(s).holds, conditions))), _MAX_SHAPES))


def within_limit(problem: Problem, shape: Shape) -> bool:
    counts = {e.type.lanes for e in nodes(*problem.roots()) if e.type.lanes}
    return all(count.at(shape) <= MAX_LANES for count in counts)
