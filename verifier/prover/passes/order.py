"""Restates over the integers a query that only compares and chooses, so that one check serves all types."""

from ...ir.expr import COMPARISONS, Expr, apply, nodes, rebuilder
from ...ir.types import BOOL, INT
from . import Query

_ORDERING = COMPARISONS | {"var", "lit", "min", "max", "select", "same", "and", "or", "not"}


def as_order(query: Query) -> Query:
    """The query itself if it does more than that. Any few reals are ordered as some integers are."""
    for e in nodes(*query):
        if e.op not in _ORDERING or e.type.is_float or (e.op == "lit" and e.type.kind == "real"):
            return query
    retyped = rebuilder(lambda e: e if e.type == BOOL else Expr(e.op, INT, e.args, e.value), {})
    return tuple(map(retyped, query))


def plain_test(e: Expr) -> tuple[Expr, bool]:
    """One spelling for a condition and its opposite, and which of the two `e` is."""
    if e.op == "not":
        test, sense = plain_test(e.args[0])
        return test, not sense
    if e.op == "ne":
        return apply("eq", *e.args), False
    if e.op not in ("le", "gt", "ge"):
        return e, True
    a, b = e.args
    if e.op == "gt":
        return apply("lt", b, a), True
    if e.op == "ge":
        a, b = b, a
    # A NaN is neither below nor above.
    return (apply("le", a, b), True) if a.type.is_float else (apply("lt", b, a), False)
