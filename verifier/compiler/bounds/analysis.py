"""Finds the bounds of expressions, and whether they are sure to be defined."""

from collections.abc import Iterable, Mapping
from functools import reduce
from math import inf, isnan

from ...ir.expr import Expr
from ...ir.types import INT
from ...semantics.table import OPERATORS
from ..terms import is_lazy
from .domain import UNKNOWN, Bounds, both, exactly, join, wrapped
from .intervals import Interval
from .transfer import transfer

_ORDERS = ("lt", "le", "gt", "ge")


class Analysis:
    """What follows from the ranges of some variables. Lane counts must be numbers."""

    def __init__(self, ranges: Mapping[Expr, tuple[float, float]]) -> None:
        self._ranges = ranges
        self._bounds: dict[Expr, Bounds] = {}
        self._defined: dict[Expr, bool] = {}

    def bounds(self, e: Expr) -> Bounds:
        """They hold in every lane, wherever `e` is defined. Those of a float say nothing."""
        if e not in self._bounds:
            self._bounds[e] = UNKNOWN if e.type.is_float else self._find(e)
        return self._bounds[e]

    def establishes(self, condition: Expr, defined: Iterable[Expr] = ()) -> bool:
        """Whether `condition` is sure to be defined and true in every lane, where all of `defined` are."""
        return self.bounds(condition).low == 1 and self._is_defined(condition, dict.fromkeys(defined, True))

    def is_defined(self, e: Expr) -> bool:
        """Whether `e` is sure to be defined."""
        return self._is_defined(e, self._defined)

    def facts(self, e: Expr) -> list[float]:
        """The numbers that it knows of `e`: its ends, its modulus and its residue."""
        known = (self._float_range(e) or ()) if e.type.is_float else self.bounds(e)
        return [number for number in known if abs(number) != inf]

    def _find(self, e: Expr) -> Bounds:
        if e.op == "lit":
            return exactly(int(e.value))
        if e.op == "var":
            return both(Interval(*self._ranges[e])) if e in self._ranges else wrapped(UNKNOWN, e.type)
        if e.op in ("call", "broadcast", "lane", "slice", "transpose"):
            return self.bounds(e.args[0])
        if any(arg.type.is_float for arg in e.args):
            return self._float_order(e) if e.op in _ORDERS else wrapped(UNKNOWN, e.type)
        operands = [self.bounds(arg) for arg in e.args]
        if e.op == "concat":
            return reduce(join, operands)
        sizes = e.type.lane_count.factor, e.args[0].type.lane_count.factor
        if e.op == "ramp":
            steps = transfer("mul", INT, both(Interval(0, sizes[0] // sizes[1] - 1)), operands[1])
            return transfer("add", e.type, operands[0], steps)
        if e.op == "reduce":
            return reduce(lambda a, b: transfer(e.value, e.type, a, b), operands * (sizes[1] // sizes[0]))
        return transfer(e.op, e.type, *operands)

    def _float_range(self, e: Expr) -> tuple[float, float] | None:
        """None if `e` may be a NaN."""
        if e.op == "broadcast":
            return self._float_range(e.args[0])
        return (e.value, e.value) if e.op == "lit" and not isnan(e.value) else self._ranges.get(e)

    def _float_order(self, e: Expr) -> Bounds:
        a, b = map(self._float_range, e.args)
        if not a or not b:
            return Bounds(0, 1)
        outcomes = [int(OPERATORS[e.op].concrete(e, x, y)) for x in a for y in b]
        return both(Interval(min(outcomes), max(outcomes)))

    def _is_defined(self, e: Expr, known: dict[Expr, bool]) -> bool:
        if e not in known:
            known[e] = all(self._is_defined(arg, known) for arg in self._needed(e)) and self._in_domain(e)
        return known[e]

    def _needed(self, e: Expr) -> tuple[Expr, ...]:
        if e.op == "call":
            return e.args[:1]
        if not is_lazy(e) or (first := self.bounds(e.args[0])).low != first.high:
            return e.args
        if e.op == "select":
            return e.args[0], e.args[1 if first.low else 2]
        return e.args[:1] if first.low == (e.op == "or") else e.args

    def _in_domain(self, e: Expr) -> bool:
        """Whether `e` is sure to be defined where its operands are."""
        if e.op in ("lane", "slice"):
            positions = self.bounds(e.args[1])
            if e.op == "slice":
                steps = both(Interval(0, e.type.lane_count.factor - 1))
                positions = transfer(
                    "add", INT, positions, transfer("mul", INT, steps, self.bounds(e.args[2]))
                )
            return bool(positions.low >= 0 and positions.high < e.args[0].type.lane_count.factor)
        domain = OPERATORS[e.op].domain if e.op in OPERATORS else None
        return domain is None or self.bounds(domain(e)).low == 1
