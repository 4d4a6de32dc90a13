"""The lane counts to try where a rule cannot be decided for all of them at once."""

import math
from functools import cache
from itertools import islice, product

from verifier.ir.expr import Expr, nodes, variables
from verifier.ir.types import MAX_LANES
from verifier.prover.problem import Problem, Shape
from verifier.semantics.evaluate import Evaluator

_MAX_SHAPES = 8
_USUAL = (1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128, 256)
_MAX_CANDIDATES = 5000


def small_shapes(problem: Problem) -> tuple[Shape, ...]:
    """The smallest choices of lane counts that the conditions on lane counts allow."""
    symbols = problem.lane_symbols
    if not symbols:
        return ({},)
    conditions = [
        c for c in problem.conditions if not c.has_vectors and all(v.value in symbols for v in variables(c))
    ]
    return tuple(shape for shape in _allowed(symbols, tuple(conditions)) if within_limit(problem, shape))


@cache
def _allowed(symbols: tuple[str, ...], conditions: tuple[Expr, ...]) -> tuple[Shape, ...]:
    depth = max(2, int(_MAX_CANDIDATES ** (1 / len(symbols))))
    counts = list(islice(product(_USUAL[:depth], repeat=len(symbols)), _MAX_CANDIDATES))
    shapes = (dict(zip(symbols, choice, strict=True)) for choice in sorted(counts, key=math.prod))
    return tuple(islice((s for s in shapes if all(map(Evaluator(s).holds, conditions))), _MAX_SHAPES))


def within_limit(problem: Problem, shape: Shape) -> bool:
    counts = {e.type.lanes for e in nodes(*problem.roots()) if e.type.lanes}
    return all(count.at(shape) <= MAX_LANES for count in counts)
