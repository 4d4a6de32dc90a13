"""Makes a counterexample small and readable."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations, cycle, islice
from typing import Any

from ..ir.expr import Expr, apply, literal
from ..ir.types import Type
from ..semantics.arithmetic import same_value
from ..semantics.evaluate import lanes_of
from ..semantics.floats import format_of
from .problem import Problem
from .sampling import guided_samples
from .search import search
from .shapes import small_shapes
from .strategies import Decider

Assignment = dict[str, Any]
_MAX_EVALUATIONS = 3000
_USUAL_LANES = 17
_SAMPLES = 120
_BOUNDS = (4, 32, 300)
_SMALL = (0, 1, -1, 2, -2, 3, -3, 4, -4)


def _size(value: Any) -> tuple[float, ...]:
    if isinstance(value, float) and not math.isfinite(value):
        return (math.inf, math.isnan(value), value < 0)
    fraction = Fraction(value)
    negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
    return (abs(fraction.numerator) + 4 * (fraction.denominator - 1), 0, negative)


def simpler_values(value: Any, type: Type) -> Iterator[Any]:
    if type.kind == "bool":
        yield from [False] if value else []
        return
    candidates: list[Any] = [*_SMALL, -value]
    if not isinstance(value, float) or math.isfinite(value):
        whole, sign = int(value), 1 if value > 0 else -1
        bits = abs(whole).bit_length()
        candidates += [sign << k for k in range(3, bits)]
        candidates += [whole, *(whole - sign * (abs(whole) >> k) for k in range(1, bits + 1))]
    for candidate in candidates:
        if type.is_float:
            candidate = format_of(type).round(candidate)
        elif type.kind == "real":
            candidate = Fraction(candidate)
        if _size(candidate) < _size(value) and (not type.wraps or type.wrap(candidate) == candidate):
            yield candidate


def _steps(values: Assignment, unknowns: list[Expr]) -> Iterator[Assignment]:
    for v in unknowns:
        value, element = values[v.value], v.type.element
        if v.type.lanes:
            for k, lane in enumerate(value):
                yield from (
                    {v.value: (*value[:k], new, *value[k + 1 :])} for new in simpler_values(lane, element)
                )
        else:
            yield from ({v.value: new} for new in simpler_values(value, element))
    # Values that a condition ties together can only move together.
    for a, b in combinations([v for v in unknowns if v.type.is_integer and not v.type.lanes], 2):
        x, y = values[a.value], values[b.value]
        if x and y:
            yield {a.value: x // 2 + (x % 2 and x < 0), b.value: y // 2 + (y % 2 and y < 0)}
            yield {a.value: x - (1 if x > 0 else -1), b.value: y - (1 if y > 0 else -1)}


def shrink(
    values: Assignment, unknowns: list[Expr], is_counterexample: Callable[[Assignment], bool]
) -> Assignment:
    evaluations = 0
    # An evaluation of long vectors costs more, so there are fewer.
    cost = 1 + max((len(lanes_of(value)) for value in values.values()), default=0) // _USUAL_LANES
    if cost > 1:
        values = tidy(values, unknowns, is_counterexample)
    # One variable at a time, and then all of them again, so that no failing step is retried for each lane.
    for group in [*([v] for v in unknowns), unknowns]:
        improved = True
        while improved:
            improved = False
            for step in _steps(values, group):
                evaluations += cost
                if evaluations > _MAX_EVALUATIONS:
                    return values
                if is_counterexample(values | step):
                    values, improved = values | step, True
                    break
    return values


def tidy(
    values: Assignment, unknowns: list[Expr], is_counterexample: Callable[[Assignment], bool]
) -> Assignment:
    """Only makes whole variables 0 or 1, for a counterexample whose large values are the point."""
    for v in unknowns:
        for number in (0, 1):
            lane = literal(number, v.type.element).value
            simple = (lane,) * v.type.lanes.at(values) if v.type.lanes else lane
            if same_value(simple, values[v.value]) or is_counterexample(values | {v.value: simple}):
                values = values | {v.value: simple}
                break
    return values


def with_fewer_lanes(problem: Problem, values: Assignment) -> Iterator[Assignment]:
    """Guesses at each smaller lane count: the lanes of `values` from each one on, and then samples."""
    size = math.prod(values[name] for name in problem.lane_symbols)
    vectors = {v.value: v.type.lanes for v in problem.unknowns() if v.type.lanes}
    for shape in small_shapes(problem):
        if math.prod(shape.values()) >= size:
            return
        for start in range(min(size, _USUAL_LANES)):
            yield {
                **values,
                **shape,
                **{n: tuple(islice(cycle(values[n]), start, start + vectors[n].at(shape))) for n in vectors},
            }
        yield from guided_samples(problem, [shape], _SAMPLES)


def smaller_solutions(problem: Problem, values: Assignment, decider: Decider) -> Iterator[Assignment]:
    """Asks the solver for solutions with small integers, which single steps often cannot reach."""
    integers = [v for v in problem.unknowns() if v.type.is_integer]
    largest = max((abs(lane) for v in integers for lane in lanes_of(values[v.value])), default=0)
    for bound in _BOUNDS:
        if bound >= largest:
            return
        limits = []
        for v in integers:
            for op, limit in (("le", bound), ("ge", -bound)):
                if not v.type.wraps or v.type.wrap(limit) == limit:
                    limits.append(apply(op, v, literal(limit, v.type)))
        if (found := search(problem.given(*limits), decider, decider.EFFORT_TO_SHRINK).values) is not None:
            yield found
