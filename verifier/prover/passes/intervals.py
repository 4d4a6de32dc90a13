"""Bounds on integer expressions."""

import math

from ...ir.expr import Expr
from ...ir.types import INT
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.division import REMAINDERS

Interval = tuple[float, float]
ANY: Interval = (-math.inf, math.inf)
# Beyond this a bound is of no use, and would overflow a float when it meets infinity.
_HUGE = 1 << 400


class Intervals:
    def __init__(self) -> None:
        self.known: dict[Expr, Interval] = {}

    def of(self, e: Expr) -> Interval:
        """Bounds on `e` wherever it is defined."""
        if e not in self.known:
            low, high = self._bound(e)
            self.known[e] = (low, high) if low > -_HUGE and high < _HUGE else ANY
        return self.known[e]

    def _bound(self, e: Expr) -> Interval:
        if e.op == "lit":
            return e.value, e.value
        spans = [self.of(arg) for arg in e.args if arg.type == INT]
        if not spans or ANY in spans:
            return ANY
        (a, b), (c, d) = spans[0], spans[-1]
        if e.op in REMAINDERS:
            largest = max(-c, d, 1) - 1
            never_negative = {"floormod": c >= 0, "truncmod": a >= 0}.get(e.op, True)
            return 0 if never_negative else -largest, largest
        if e.op == "floordiv" and c == d > 0:
            return a // c, b // c
        if e.op in DIVISIONS:
            return (0, b) if a >= 0 and c >= 0 else (-max(-a, b), max(-a, b))
        products = (a * c, a * d, b * c, b * d)
        return {
            "add": (a + c, b + d),
            "sub": (a - d, b - c),
            "neg": (-b, -a),
            "mul": (min(products), max(products)),
            "abs": (0, max(-a, b)),
            "min": (min(a, c), min(b, d)),
            "max": (max(a, c), max(b, d)),
            "select": (min(a, c), max(b, d)),
            "require": (a, b),
        }.get(e.op, ANY)
