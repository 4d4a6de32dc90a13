"""Trusted rewrites of a query into forms that Z3 decides more easily.

A query is a tuple of scalar facts. If some values satisfy it, each pass must give a query that can be
satisfied too: a pass that loses a solution gives a false proof. The truth of a query never depends on
the value of an undefined operation, so a pass may give those any value.
"""

from collections.abc import Iterable, Mapping

from ...ir.expr import FALSE, Expr, conjuncts, rebuilder
from ...semantics.evaluate import fold

Query = tuple[Expr, ...]


def query_of(facts: Iterable[Expr]) -> Query:
    seen: set[Expr] = set()
    parts = dict.fromkeys(part for fact in facts for part in conjuncts(fact, seen))
    return (FALSE,) if FALSE in parts else tuple(parts)


def substituted(query: Query, values: Mapping[Expr, Expr]) -> Query:
    rebuild = rebuilder(fold, values)
    return query_of([rebuild(fact) for fact in query])
