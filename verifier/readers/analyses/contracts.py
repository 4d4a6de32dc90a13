"""What a loop may compute, as a function of the state in which any of its rounds starts."""

import random
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from ...ir.expr import Expr, all_of, apply, literal

_MAX_STATE = 5
_TRIALS = 80
_NUMBERS = (0, 0, 1, 1, 2, 3, 4, 6, 9, 10, 12, 15, 35, -1, -2, 1000, 2**31 + 6, 2**40)


class Contract(NamedTuple):
    name: str
    invariant: Expr
    # What some variables hold when the loop ends. The others are then unknown.
    results: dict[Expr, Expr]
    # Each round makes it smaller, and the invariant keeps it from being negative.
    measure: Expr


def contracts(state: Sequence[Expr]) -> Iterator[Contract]:
    for a, b in permutations(state if len(state) <= _MAX_STATE else (), 2):
        if a.type == b.type:
            zero = literal(0, a.type)
            # One form goes on until the divisor is zero, and one until it divides.
            for result, op in ((a, "ge"), (b, "gt")):
                invariant = all_of([apply("ge", a, zero), apply(op, b, zero)])
                yield Contract("a greatest common divisor", invariant, {result: apply("gcd", a, b)}, b)


def trials(state: Sequence[Expr]) -> Iterator[dict[str, int]]:
    choose = random.Random(0).choice
    for _ in range(_TRIALS):
        yield {v.value: v.type.wrap(choose(_NUMBERS)) for v in state}
