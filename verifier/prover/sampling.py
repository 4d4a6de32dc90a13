"""Small and boundary values, on which most wrong rules fail before any solver is asked."""

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from verifier.ir.expr import Expr, conjuncts, variables
from verifier.ir.types import Type
from verifier.prover.problem import Problem, Shape
from verifier.semantics.division import REMAINDERS
from verifier.semantics.evaluate import Evaluator
from verifier.semantics.floats import format_of

_MAX_NUDGES = 24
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
    generator = random.Random(0)
    unknowns = problem.unknowns()
    tests = [part for condition in problem.conditions for part in conjuncts(condition)]
    moves: dict[Expr, list[Expr]] = {}
    for number, values in enumerate(samples(unknowns, shapes, count)):
        for _ in range(_MAX_NUDGES):
            evaluator = Evaluator(values)
            failed = next((test for test in tests if not evaluator.holds(test)), None)
            if failed is None:
                yield values
                break
            if failed not in moves:
                moves[failed] = [v for v in variables(failed) if v in unknowns and not v.type.lanes]
            if not moves[failed]:
                break
            solved = _solved(failed, evaluator, generator)
            if solved is None or solved[0] not in moves[failed]:
                chosen = generator.choice(moves[failed])
                solved = (
                    chosen,
                    generator.choice(pool(chosen.type, generator.choice((1, 1 + (2 * number > count))))),
                )
            values[solved[0].value] = solved[1]


def _solved(test: Expr, evaluator: Evaluator, generator: random.Random) -> tuple[Expr, int] | None:
    """A value for a variable that is a term of `a == b`, or of the dividend of `a % d == b`."""
    if test.op != "eq" or not test.args[0].type.is_integer or test.type.lanes:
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
            side, value = side.with_args(side.args[::-1]), value // factor
        elif side.op != "cast" or not side.args[0].type.is_integer:
            return None
        side = side.args[0]
    if value is None or abs(value) > _LARGEST_SOLVED:
        return None
    return side, side.type.wrap(value) if side.type.wraps else value
