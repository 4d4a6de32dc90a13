"""Small and boundary values, on which most wrong rules fail before any solver is asked."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain, filterfalse, product
from typing import Any

from ..ir.expr import Expr, conjuncts, nodes, variables
from ..ir.rule import MachineValue
from ..ir.types import INT, REAL, Type
from ..semantics.division import REMAINDERS
from ..semantics.evaluate import Evaluator
from ..semantics.floats import format_of
from .problem import Problem, Shape
from .shapes import wide_shapes

_MAX_NUDGES = 24
# A sample of a vector this long is dear and tries many values, and one scalar seldom mends all its lanes.
_LONG_VECTOR, _NUDGES_WHEN_LONG, _FEWER_WHEN_LONG = 16, 2, 8
_WIDE_SAMPLES = 8
_LARGEST_SOLVED = 1 << 130
_NUMBERS = ((0, 1, 2, -1), (0, 1, 1, 2, 2, 3, 4, 5, 6, 8, -1, -2, -3, -4), (0, 1, 2, 3, -1, -2))


@cache
def pool(type: Type, level: int) -> tuple[Any, ...]:
    """Level 0 has the smallest values, and each level adds wilder ones."""
    if type.kind == "bool":
        return (False, True)
    numbers = _NUMBERS[level]
    if type.kind == "real":
        halves = [Fraction(k, 2) for k in (1, -1, 3, -3)] if level else []
        return (*map(Fraction, numbers), *halves)
    if type.is_float:
        format = format_of(type)
        special = [-0.0, 0.5, format.round(0.1), math.inf, -math.inf, math.nan]
        extreme = [format.largest, -format.largest, format.from_bits(1), float(1 << format.precision)]
        return (*map(float, numbers), *(special if level else ()), *(extreme if level > 1 else ()))
    if not type.wraps:
        return (*numbers, *((7, 12, 16, 100, -8, -100) if level > 1 else ()))
    edges = (
        type.lowest,
        type.lowest + 1,
        type.highest,
        type.highest - 1,
        type.highest // 2 + 1,
        type.bits - 1,
    )
    return tuple(type.wrap(n) for n in (*numbers, *(edges if level > 1 else ())))


def samples(unknowns: Sequence[Expr], shapes: Sequence[Shape], count: int) -> Iterator[dict[str, Any]]:
    """The same assignments every time, the tamest first."""
    generator = random.Random(0)
    choose = generator.choice
    for level in range(len(_NUMBERS) if shapes else 0):
        pools = [(v.value, v.type.lanes, pool(v.type.element, level)) for v in unknowns]
        for _ in range(count // 6 if level == 0 else count // 2):
            values: dict[str, Any] = dict(choose(shapes[: 3 + 3 * level]))
            for name, lanes, choices in pools:
                values[name] = (
                    tuple([choose(choices) for _ in range(lanes.at(values))]) if lanes else choose(choices)
                )
            yield values


def guided_samples(problem: Problem, shapes: Sequence[Shape], count: int) -> Iterator[dict[str, Any]]:
    """Samples, each nudged until it meets the conditions. Chance alone seldom meets an equation."""
    if any(map(_is_long, problem.unknowns())):
        count = max(count // _FEWER_WHEN_LONG, min(count, 12))
    starts = chain(samples(problem.unknowns(), shapes, count), _rounded_integers(problem, shapes, count))
    return _nudged(problem, starts, count)


def _is_long(e: Expr) -> bool:
    return e.type.lane_count.factor >= _LONG_VECTOR


def _rounded_integers(problem: Problem, shapes: Sequence[Shape], count: int) -> Iterator[dict[str, Any]]:
    """If an `int` becomes a float: small numbers, among some that are just too large for it to hold."""
    casts = [e for e in nodes(*problem.roots()) if e.op == "cast" and e.args[0].type.kind == "int"]
    if not (digits := [format_of(e.type).precision for e in casts if e.type.is_float]):
        return
    choose, unknowns = random.Random(0).choice, problem.unknowns()
    integers = [v.value for v in unknowns if v.type == INT]
    for values in samples(unknowns, shapes, 4 * count):
        large, factor = choose((1, -1)) << choose(digits), choose((1, 2, 3))
        for name in integers:
            values[name] = choose((factor, large + choose((-1, 0, 1)), large * factor + choose((-1, 0, 1))))
        yield values


@cache
def _extremes(type: Type) -> tuple[Any, ...]:
    if type.is_float:
        format = format_of(type)
        large = 1 << format.precision
        return tuple(map(format.round, (0.1, 0.3, -0.7, large, -large, large - 1, format.largest)))
    ends = (type.highest, type.lowest)
    near = (type.highest - 1, type.lowest + 1, type.highest // 2 + 1, type.lowest // 2, 1 << type.bits // 2)
    return (*ends, *ends, *ends, *near)


def extreme_samples(
    problem: Problem, shapes: Sequence[Shape], machine: Sequence[MachineValue], count: int
) -> Iterator[dict[str, Any]]:
    """Small values among some at which a machine type overflows or rounds."""
    generator = random.Random(count)
    choose, chance = generator.choice, generator.random
    types = {value.expr: value.type for value in machine if value.type.wraps}
    pools = []
    for v in problem.unknowns():
        element = v.type.element
        small = pool(element, 1)
        if element.is_float:
            small = tuple(map(float, _NUMBERS[1]))
        large = _extremes(types.get(v, element)) if v in types or element.is_float else small
        pools.append((v.value, v.type.lanes, small, large))

    def drawn() -> Iterator[dict[str, Any]]:
        for _ in range(count if shapes else 0):
            values: dict[str, Any] = dict(choose(shapes[:4]))
            share = choose((0.3, 0.5, 0.8))
            for name, lanes, small, large in pools:
                choices = large if chance() < share else small
                values[name] = (
                    tuple([choose(choices) for _ in range(lanes.at(values))]) if lanes else choose(choices)
                )
            yield values

    return _nudged(problem, drawn(), count, most=_MAX_NUDGES // 4)


def wide_samples(problem: Problem) -> Iterator[dict[str, Any]]:
    """Long vectors. Most have one value throughout, which drives a sum furthest."""
    generator = random.Random(0)
    unknowns = problem.unknowns()
    written = [e.value for e in nodes(*problem.conditions) if e.op == "lit" and e.type.is_integer]

    def draw(type: Type, number: int) -> Any:
        if number == 0:
            return pool(type, 0)[1]
        if number == 1 and type.wraps:
            return type.highest
        if number == 2 and written and type.is_integer:
            near = generator.choice(written) - generator.choice((0, 1))
            return type.wrap(near) if type.wraps else near
        return generator.choice(pool(type, 1 + number % 2))

    def drawn() -> Iterator[dict[str, Any]]:
        for shape, number in product(wide_shapes(problem), range(_WIDE_SAMPLES)):
            values: dict[str, Any] = dict(shape)
            for v in unknowns:
                count, element = v.type.lane_count.at(shape), v.type.element
                if number < _WIDE_SAMPLES - 2:
                    lanes = [draw(element, number)] * count
                else:
                    lanes = [draw(element, number) for _ in range(count)]
                values[v.value] = tuple(lanes) if v.type.lanes else lanes[0]
            yield values

    return _nudged(problem, drawn(), _WIDE_SAMPLES, most=_MAX_NUDGES // 4)


def _nudged(
    problem: Problem, starts: Iterable[dict[str, Any]], count: int, most: int = _MAX_NUDGES
) -> Iterator[dict[str, Any]]:
    generator = random.Random(0)
    unknowns = problem.unknowns()
    tests = [part for condition in problem.conditions for part in conjuncts(condition)]
    moves = {test: [v for v in variables(test) if v in unknowns and not v.type.lanes] for test in tests}
    touched = {v: {test for test in tests if v in moves[test]} for v in unknowns}
    for number, values in enumerate(starts):
        passed: set[Expr] = set()
        for nudges in range(most):
            evaluator = Evaluator(values)
            for failed in filterfalse(passed.__contains__, tests):
                if not evaluator.holds(failed):
                    break
                passed.add(failed)
            else:
                yield values
                break
            if not moves[failed] or (_is_long(failed) and nudges >= _NUDGES_WHEN_LONG):
                break
            solved = _solved(failed, evaluator, generator) or _at_bound(failed)
            if solved is None or solved[0] not in moves[failed]:
                chosen = generator.choice(moves[failed])
                solved = (
                    chosen,
                    generator.choice(pool(chosen.type, generator.choice((1, 1 + (2 * number > count))))),
                )
            values[solved[0].value] = solved[1]
            passed -= touched[solved[0]]


def _at_bound(test: Expr) -> tuple[Expr, float] | None:
    """The bound of `x >= c` or `x <= c` on a float: a fault is likeliest there, and no pool holds it."""
    if test.op in ("ge", "le"):
        for v, bound in (test.args, test.args[::-1]):
            if v.op == "var" and bound.op == "lit" and v.type.is_float:
                return v, bound.value
    return None


def _solved(test: Expr, evaluator: Evaluator, generator: random.Random) -> tuple[Expr, int] | None:
    """A value for a variable that is a term of `a == b`, or of the dividend of `a % d == b`."""
    if test.op != "eq" or not (test.args[0].type.is_integer or test.args[0].type == REAL) or test.type.lanes:
        return None
    side, other = test.args if generator.random() < 0.6 else test.args[::-1]
    value = evaluator.value(other)
    while side.op != "var" and value is not None:
        if side.op in REMAINDERS:
            value += (evaluator.value(side.args[1]) or 0) * generator.choice(_NUMBERS[2])
        elif side.op == "add":
            side = side.with_args(side.args[::-1]) if generator.random() < 0.6 else side
            value -= evaluator.value(side.args[1]) or 0
        elif side.op == "mul" and (factor := evaluator.value(side.args[0])):
            side, value = side.with_args(side.args[::-1]), type(value)(value // factor)
        elif side.op != "cast" or not side.args[0].type.is_integer:
            return None
        side = side.args[0]
    if value is None or abs(value) > _LARGEST_SOLVED:
        return None
    return side, side.type.wrap(value) if side.type.wraps else value
