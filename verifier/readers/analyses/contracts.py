"""What a loop may compute, as a function of the state in which any of its rounds starts."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from ...ir.expr import TRUE, Expr, all_of, any_of, apply, between, literal, negation
from .domains import whole

_MAX_STATE = 5
_TRIALS = 200
_NUMBERS = (0, 0, 1, 1, 2, 3, 4, 6, 9, 10, 12, 15, 35, -1, -2, 1000, 2**31 + 6, 2**40)


class Contract(NamedTuple):
    name: str
    invariant: Expr
    # What some variables hold when the loop ends. The others are then unknown.
    results: dict[Expr, Expr]
    # Each round makes it smaller, and the invariant keeps it from being negative.
    measure: Expr
    # If the results are defined by a recurrence: its first state, its last, and each one's successor.
    first: Expr = TRUE
    last: Expr = TRUE
    following: Mapping[Expr, Expr] = {}
    # Where this fails, each result may have the other sign. Every round keeps it.
    is_positive: Expr = TRUE


def contracts(state: Sequence[Expr], of_any_sign: bool) -> Iterator[Contract]:
    """The one that says most comes first."""
    if len(state) > _MAX_STATE or len({v.type for v in state}) != 1:
        return
    zero = literal(0, state[0].type)
    yield from (_extended_euclid(*each) for each in permutations(state, 4) if zero.type.kind == "i")
    for a, b in permutations(state, 2):
        if of_any_sign and zero.type.kind == "i":
            yield _signed_euclid(a, b)
        # One form goes on until the divisor is zero, and one until it divides.
        for result, op in ((a, "ge"), (b, "gt")):
            invariant = all_of([apply("ge", a, zero), apply(op, b, zero)])
            yield Contract("a greatest common divisor", invariant, {result: apply("gcd", a, b)}, b)


def _signed_euclid(a: Expr, b: Expr) -> Contract:
    zero, lowest, minus_one = (literal(number, a.type) for number in (0, a.type.lowest, -1))
    traps = (all_of([apply("eq", x, lowest), apply("eq", y, minus_one)]) for x, y in ((a, b), (b, a)))
    return Contract(
        "a greatest common divisor",
        negation(any_of(traps)),
        {a: apply("gcd", a, b)},
        apply("abs", whole(b)),
        is_positive=all_of([apply("ge", a, zero), apply("ge", b, zero)]),
    )


def _extended_euclid(a: Expr, b: Expr, u: Expr, v: Expr) -> Contract:
    type, zero = a.type, literal(0, a.type)
    x, y, s, t = map(whole, (a, b, u, v))
    # The cofactors alternate in sign, and this stays the same in size. So they do not overflow.
    size = between(-type.highest, apply("sub", apply("mul", s, y), apply("mul", t, x)), type.highest)
    signs = (all_of([apply("ge", p, zero), apply("le", q, zero)]) for p, q in ((u, v), (v, u)))
    return Contract(
        "Euclid's extended algorithm",
        all_of([apply("ge", a, zero), apply("ge", b, zero), any_of(signs), size]),
        {a: apply("gcd", a, b), u: apply("bezout", a, b)},
        b,
        first=all_of([apply("eq", u, literal(1, type)), apply("eq", v, zero)]),
        last=apply("eq", b, zero),
        following={
            a: y,
            b: apply("truncmod", x, y),
            u: t,
            v: apply("sub", s, apply("mul", apply("truncdiv", x, y), t)),
        },
    )


def trials(state: Sequence[Expr]) -> Iterator[dict[str, int]]:
    choose = random.Random(0).choice
    for _ in range(_TRIALS):
        yield {v.value: v.type.wrap(choose(_NUMBERS)) for v in state}
