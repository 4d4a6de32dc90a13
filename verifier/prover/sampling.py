"""Small and boundary values, on which most wrong rules fail before any solver is asked."""

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from verifier.ir.expr import Expr
from verifier.ir.types import Type
from verifier.prover.problem import Shape
from verifier.semantics.floats import format_of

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
