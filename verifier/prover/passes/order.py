"""Restates over the integers a query that only compares and chooses, so that one check serves all types."""

from ...ir.expr import COMPARISONS, Expr, nodes, rebuilder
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
