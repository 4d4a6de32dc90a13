"""Instantiates a rule's left side, with constants and ranges at which the rule fires."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from hypothesis import reject

from ...compiler.bounds import Analysis
from ...compiler.matching import Rewrite, Shape, instantiate, match, substitute
from ...compiler.program import Range
from ...compiler.terms import constant, is_nan_choice, without_definitions
from ...ir.expr import Expr, apply, conjuncts, variables
from ...ir.printer import shown_nodes
from ...ir.types import BOOL
from ...prover.problem import Problem
from ...prover.sampling import guided_samples
from ...prover.shapes import small_shapes
from ...semantics.evaluate import Evaluator, lanes_of
from ...semantics.table import OPERATORS
from ..editing import edited
from ..numbers import number
from ..solving import solve
from .builder import RandomBuilder
from .translation import translated

Values = dict[str, Any]
_NUDGES = 40


def instance(builder: RandomBuilder, rewrite: Rewrite) -> Expr:
    values = _solution(builder, rewrite)
    shape = {name: values[name] for name in rewrite.lane_symbols}
    guarded = {v.value for v in variables(*rewrite.when)}
    plain = not builder.one_in(4)
    bound: dict[str, Expr] = {}
    for v in variables(substitute(rewrite.lhs, {}, shape)):
        value = values[v.value]
        if is_nan_choice(v):
            continue
        if v.value in rewrite.constants:
            bound[v.value] = constant(value, v.type)
        elif v.value in guarded:
            bound[v.value] = builder.variable(v.type, _hull(v, value))
            builder.hints[bound[v.value].value] = value
        elif plain or v.type.element not in builder.vocabulary.types:
            bound[v.value] = _unguarded(builder, v, value)
        else:
            bound[v.value] = builder.expression(v.type, 1)
    e = instantiate(rewrite.lhs, bound, shape)
    for name, v in bound.items():
        if name in guarded and v in builder.ranges:
            _widen(builder, rewrite, e, v)
    e = translated(builder, without_definitions(e))
    if (inner := [part for part in shown_nodes(e)[:-1] if part.args]) and builder.one_in(8):
        victim = builder.pick(inner)
        e = edited(e, {victim: builder.through_another_type(victim)})
    if e.op in OPERATORS and OPERATORS[e.op].domain and not e.type.lanes and builder.one_in(3):
        # In an arm that is not always chosen, it may be undefined while the whole is not.
        return apply("select", builder.variable(BOOL, None), e, builder.leaf(e.type))
    return builder.around(e) if builder.one_in(5) else e


def _unguarded(builder: RandomBuilder, v: Expr, value: Any) -> Expr:
    """A narrow range would let other rules take the input first, so most have none."""
    ends = builder.any_range(v.type) if builder.needs_range(v.type) or builder.one_in(4) else None
    if ends and v.type.is_integer:
        ends = min(*ends, *lanes_of(value)), max(*ends, *lanes_of(value))
        if not v.type.wraps and builder.one_in(2):
            ends = min(ends[0], -1000), max(ends[1], 1000)
    made = builder.variable(v.type, ends)
    if not ends or v.type.is_integer:
        builder.hints[made.value] = value
    return made


def _hull(v: Expr, value: Any) -> Range | None:
    lanes = lanes_of(value)
    return None if v.type.kind == "bool" or any(map(math.isnan, lanes)) else (min(lanes), max(lanes))


def _widen(builder: RandomBuilder, rewrite: Rewrite, e: Expr, v: Expr) -> None:
    """Moves each end of the range outwards while the rule fires. Now and then it goes too far."""
    careless = builder.one_in(12)
    for side in (0, 1):
        ends = builder.ranges[v]
        for end in _ends(builder, v, ends[side], 2 * side - 1):
            wider = {**builder.ranges, v: (ends[0], end) if side else (end, ends[1])}
            if careless or match(rewrite, e, Analysis(wider)):
                builder.ranges = wider
                break


def _ends(builder: RandomBuilder, v: Expr, start: Any, direction: int) -> Iterator[Any]:
    """Those beyond `start`, the farthest first."""
    ends = [builder.number(v.type) for _ in range(2)]
    if v.type.is_integer:
        ends += [0, start + direction, start + direction * (1 + builder.below(8))]
        if v.type.wraps:
            ends = [end for end in (*ends, v.type.lowest, v.type.highest) if v.type.wrap(end) == end]
    yield from sorted((end for end in ends if (end - start) * direction > 0), reverse=direction > 0)


def _solution(builder: RandomBuilder, rewrite: Rewrite) -> Values:
    """Random values at which the conditions hold and the left side is defined."""
    problem = Problem(rewrite.when, rewrite.lhs, None, rewrite.lane_symbols)
    unknowns, random = problem.unknowns(), builder.random()
    tame = {v: builder.is_tame(v.type) for v in unknowns}

    def fresh(v: Expr, values: Values) -> Any:
        if not v.type.lanes:
            return number(random.randrange, v.type, tame[v])
        # A constant vector is more often a broadcast than a list.
        distinct = 1 if v.value in rewrite.constants and random.random() < 0.7 else v.type.lanes.at(values)
        lanes = tuple(number(random.randrange, v.type.element, tame[v]) for _ in range(distinct))
        return lanes * (v.type.lanes.at(values) // distinct)

    values: Values = _shape(builder, rewrite)
    values |= {v.value: fresh(v, values) for v in unknowns}
    tests = [part for condition in rewrite.when for part in conjuncts(condition)]
    for _ in range(_NUDGES):
        evaluator = Evaluator(values)
        failed = next((test for test in tests if not evaluator.holds(test)), None)
        if failed is None and evaluator.value(rewrite.lhs) is not None:
            return values
        movable = [v for v in variables(failed or rewrite.lhs) if v in tame]
        if not movable:
            break
        v = random.choice(movable)
        values[v.value] = fresh(v, values)
    # Chance seldom meets an equation. Start from a known solution, and walk away from it.
    values = dict(builder.pick(_known_solutions(rewrite) or reject()))
    for v in random.choices(unknowns, k=_NUDGES // 4) if unknowns else ():
        if problem.solved_by(moved := values | {v.value: fresh(v, values)}):
            values = moved
    return values


def _shape(builder: RandomBuilder, rewrite: Rewrite) -> Shape:
    if rewrite.shapes:
        return dict(builder.pick(rewrite.shapes))
    return {name: builder.lanes().factor for name in rewrite.lane_symbols}


@cache
def _known_solutions(rewrite: Rewrite) -> list[Values]:
    problem = Problem(rewrite.when, rewrite.lhs, None, rewrite.lane_symbols)
    shapes = rewrite.shapes or list(small_shapes(problem))
    found = list(islice(filter(problem.solved_by, guided_samples(problem, shapes, 60)), 16))
    if not found and (values := solve(problem).values):
        found.append(values)
    return found
