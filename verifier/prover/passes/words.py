"""Restates a query over bit-vectors, if its facts bound each `int`. They are wide enough that none wraps."""

import math

from ...ir.expr import Expr, between, cast, nodes, rebuilder, variable, variables
from ...ir.types import INT, Type
from ...semantics.bits import LOGIC
from ...semantics.division import OPERATORS as DIVISIONS
from . import Query, query_of

_WIDEST = 200
_UNBOUNDED = (-math.inf, math.inf)
_NO_LARGER = frozenset({"neg", "abs", "min", "max", "select", "require", *DIVISIONS})
_ROUNDS = 4


def as_words(query: Query) -> Query | None:
    """It has just the solutions of `query`."""
    ranges = _ranges(query)
    sizes: dict[Expr, float] = {}
    for e in nodes(*query):
        if e.type == INT:
            sizes[e] = _size(e, [sizes[arg] for arg in e.args if arg.type == INT], ranges)
            if sizes[e] >= 1 << _WIDEST:
                return None
        elif e.type.kind not in ("bool", "i", "u"):
            return None
    largest = int(max(sizes.values(), default=0))
    counts = [sizes[e.args[1]] for e in sizes if e.op in ("shl", "shr")]
    # Each count must be below the width.
    bits = max([largest.bit_length() + 2, *(int(count) + 1 for count in counts)])
    if bits > _WIDEST:
        return None
    word = Type("i", bits)

    def retyped(e: Expr) -> Expr:
        if e.op == "cast":
            return cast(word if e.type == INT else e.type, e.args[0])
        return Expr(e.op, word, e.args, e.value) if e.type == INT else e

    limits = [between(ranges[v][0], variable(v.value, word), ranges[v][1]) for v in sizes if v.op == "var"]
    return query_of([*limits, *map(rebuilder(retyped, {}), query)])


def _ranges(query: Query) -> dict[Expr, tuple[float, float]]:
    """What comparisons among variables and numbers say."""
    ranges = {v: _UNBOUNDED for v in variables(*query) if v.type == INT}
    orders = []
    for fact in query:
        if fact.op in ("lt", "le", "eq"):
            orders.append(fact.args)
        if fact.op in ("gt", "ge", "eq"):
            orders.append(fact.args[::-1])
    for low, high in orders * _ROUNDS:
        (a, b), (c, d) = ((x.value,) * 2 if x.op == "lit" else ranges.get(x, _UNBOUNDED) for x in (low, high))
        if low in ranges:
            ranges[low] = a, min(b, d)
        if high in ranges:
            ranges[high] = max(a, c), d
    return ranges


def _size(e: Expr, operands: list[float], ranges: dict[Expr, tuple[float, float]]) -> float:
    """A bound on the absolute value, wherever `e` is defined."""
    if e.op == "lit":
        return int(abs(e.value))
    if e.op == "var":
        return max(map(abs, ranges[e]))
    if e.op == "cast":
        return 1 << e.args[0].type.bits
    if e.op in ("add", "sub"):
        return sum(operands)
    if e.op == "mul":
        return math.prod(operands)
    if e.op in LOGIC:
        return 1 << int(max(operands)).bit_length()
    if e.op == "shl" and operands[1] < _WIDEST:
        return int(operands[0]) << int(operands[1])
    return max(operands) if e.op in _NO_LARGER or e.op == "shr" else math.inf
