"""Splits a query on the booleans that choose between values.

Z3 would compare two circuits that round or divide, bit by bit. In each case they are mostly one expression.
"""

import math
from collections.abc import Sequence
from itertools import product

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation, rebuilder
from ...semantics.evaluate import fold
from . import Query, query_of

_MAX_CHOICES = 3


def choices(parts: Sequence[Expr]) -> list[Expr]:
    """The variables that decide a `select` among the nodes of a query."""
    tests = (e.args[0] for e in parts if e.op == "select" and e.args[0].op == "var")
    return list(dict.fromkeys(tests))[:_MAX_CHOICES]


def chosen_cases(query: Query, flags: Sequence[Expr]) -> list[Query]:
    """Cases that together have just the solutions of `query`."""
    cases = []
    for truths in product((TRUE, FALSE), repeat=len(flags)):
        chosen = dict(zip(flags, truths, strict=True))
        kept = [flag if truth is TRUE else negation(flag) for flag, truth in chosen.items()]
        cases.append(query_of([*kept, *map(rebuilder(_simplified, chosen), query)]))
    return cases


def cancels(e: Expr) -> bool:
    """Whether it takes a float from itself, which needs no circuit either."""
    return e.op == "sub" and e.type.is_float and e.args[0] is e.args[1]


def _simplified(e: Expr) -> Expr:
    if e.op == "same" and e.args[0] is e.args[1]:
        return TRUE
    if cancels(e):
        finite = apply("lt", apply("abs", e.args[0]), literal(math.inf, e.type))
        return apply("select", finite, literal(0, e.type), literal(math.nan, e.type))
    return fold(e)
