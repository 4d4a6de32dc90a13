"""Helpers on numbers that are written with bit tricks or loops, which would stall the solver.

One is replaced by the operator that it seems to compute on some numbers, and is then proved to compute it.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from ....ir.expr import (
    FALSE,
    Expr,
    all_of,
    any_of,
    apply,
    implies,
    literal,
    negation,
    nodes,
    variable,
)
from ....readers.analyses.domains import whole
from ....readers.analyses.integers import EXACT, AsIntegers
from ....readers.analyses.loops import Lemma
from ....readers.cpp.scalars import I64
from ....semantics.evaluate import Evaluator, fold

OPERANDS = variable("first operand", I64), variable("second operand", I64)
_NUMBERS = (0, 1, -1, 2, -2, 3, 6, -9, 12, 2**40, I64.highest, I64.lowest + 1)


class Summary(NamedTuple):
    compute: Callable[[Expr, Expr], Expr]
    # Numbers for the operands, or None for any, at which the helper itself is run.
    corners: tuple[tuple[int | None, int | None], ...]


def _gcd(a: Expr, b: Expr) -> Expr:
    """It wraps at 2**63."""
    divisor = apply("gcd", a, b)
    fits = apply("le", whole(divisor), literal(I64.highest))
    return apply("select", fits, divisor, Expr(EXACT, I64, (apply("neg", divisor),)))


_LOWEST_BY_MINUS_ONE = (I64.lowest, -1)
SUMMARIES = {
    "div_imp": Summary(lambda a, b: apply("eucdiv", a, b), ((None, 0), _LOWEST_BY_MINUS_ONE)),
    "mod_imp": Summary(lambda a, b: apply("eucmod", a, b), ((None, 0), _LOWEST_BY_MINUS_ONE)),
    "gcd": Summary(_gcd, ()),
}


def is_at(corner: tuple[int | None, ...], operands: list[Expr] | tuple[Expr, ...]) -> Expr:
    pairs = [(x, literal(n, x.type)) for x, n in zip(operands, corner, strict=True) if n is not None]
    return all_of(fold(apply("eq", x, n)) for x, n in pairs)


def _at_signs(claim: Expr, signs: tuple[int, ...], divides: bool) -> Expr:
    """The masks that the helpers make from the signs are then numbers."""
    zero, known, tests = literal(0, I64), {}, []
    for x, sign in zip(OPERANDS, signs, strict=True):
        known[apply("shr", x, literal(I64.bits - 1, I64))] = literal(sign, I64)
        tests.append(apply("lt" if sign else "ge", x, zero))
    if divides:
        known[apply("eq", OPERANDS[1], zero)] = FALSE
        tests.append(apply("ne", OPERANDS[1], zero))
    return implies(AsIntegers({})(all_of(tests)), AsIntegers(known)(claim))


def lemma_for(name: str, result: Expr, faults: list[Expr]) -> Lemma | None:
    """That the helper, which gives the result for `OPERANDS`, keeps its summary. None if it does not."""
    summary = SUMMARIES[name]
    is_usual = negation(any_of(is_at(corner, OPERANDS) for corner in summary.corners))
    keeps = all_of([*map(negation, faults), apply("eq", result, summary.compute(*OPERANDS))])
    claim = implies(is_usual, keeps)
    if any(e.op in ("unknown", "circumstance") for e in nodes(claim)):
        return None
    test = all_of(_at_signs(claim, signs, bool(summary.corners)) for signs in product((0, -1), repeat=2))
    names = [each.value for each in OPERANDS]
    trials = (Evaluator(dict(zip(names, pair, strict=True))) for pair in product(_NUMBERS, repeat=2))
    if not all(trial.holds(test) for trial in trials):
        return None
    return Lemma(test, f"`{name}` is not proved to compute what it does on small numbers")
