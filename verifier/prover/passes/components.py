"""Splits a query into parts that share no variable. It can be satisfied just if each of them can."""

from ...ir.expr import Expr, variables
from . import Query


def components(query: Query) -> list[Query]:
    """The part with the last fact comes first, since that fact is the goal."""
    groups: list[tuple[set[Expr], set[int]]] = []
    for position, fact in enumerate(query):
        names, members = set(variables(fact)), {position}
        apart = []
        for group in groups:
            if names.isdisjoint(group[0]):
                apart.append(group)
            else:
                names, members = names | group[0], members | group[1]
        groups = [(names, members), *apart]
    return [tuple([query[position] for position in sorted(members)]) for _, members in groups]
