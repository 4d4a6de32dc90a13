"""The numbers of C++ in a guard or a result. Each is an unbounded integer that may have to be wrapped."""

import math
from collections.abc import Mapping

from ...ir.expr import Expr, apply, between, cast, literal, nodes
from ...ir.rule import MachineValue, Unsupported
from ...ir.types import INT, Type
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.division import REMAINDERS
from ...semantics.evaluate import fold

Range = tuple[float, float]
_ANY: Range = (-math.inf, math.inf)
_SIGN_BIT = literal(-(1 << 63))
MAX_LANES_IN_A_TYPE = 2**16 - 1


class Numbers:
    """Unless it `wraps`, it leaves each value as it is, and lists those that may not fit their type."""

    def __init__(self, wraps: bool) -> None:
        self.wraps = wraps
        self.ranges: dict[Expr, Range] = {}
        self.at_risk: dict[MachineValue, None] = {}

    def as_type(self, e: Expr, type: Type) -> Expr:
        if e.op == "lit":
            return literal(type.wrap(e.value))
        low, high = value_range(e, self.ranges)
        if type.lowest <= low and high <= type.highest:
            return e
        if e.type.lanes:
            raise Unsupported("cannot follow a number of C++ that differs by lane")
        self.at_risk[MachineValue(e, type)] = None
        if not self.wraps:
            self.ranges.setdefault(e, (max(low, type.lowest), min(high, type.highest)))
            return e
        lowest, modulus = literal(type.lowest), literal(1 << type.bits)
        if not type.lowest:
            return apply("floormod", e, modulus)
        wrapped = apply("add", apply("floormod", apply("sub", e, lowest), modulus), lowest)
        self.ranges[wrapped] = (type.lowest, type.highest)
        return wrapped

    def some_wrap(self) -> Expr | None:
        """Where a value does not fit. None if that cannot be asked, since a divisor may be zero."""
        values = [value for value in self.at_risk if not value.expr.has_vectors]
        parts = nodes(*(value.expr for value in values))
        if len(values) < len(self.at_risk) or any(e.op in DIVISIONS and e.args[1].op != "lit" for e in parts):
            return None
        fits = [between(type.lowest, e, type.highest) for e, type in values]
        whole = fits[0]
        for fit in fits[1:]:
            whole = apply("and", whole, fit)
        return apply("not", whole)


def value_range(e: Expr, known: Mapping[Expr, Range]) -> Range:
    if e in known:
        return known[e]
    if e.op == "lit":
        return e.value, e.value
    if e.type.bits:
        return (e.type.lowest, e.type.highest) if e.type.kind != "bool" else (0, 1)
    ranges = [value_range(arg, known) for arg in e.args[e.op == "select" :]]
    if e.op in ("cast", "broadcast", "neg", "abs"):
        low, high = ranges[0]
        return (-high, -low) if e.op == "neg" else (0, max(-low, high)) if e.op == "abs" else (low, high)
    if len(ranges) != 2:
        return _ANY
    (a, b), (c, d) = ranges
    match e.op:
        case "add":
            return a + c, b + d
        case "sub":
            return a - d, b - c
        case "mul":
            corners = [x * y if x and y else 0 for x in (a, b) for y in (c, d)]
            return min(corners), max(corners)
        case "min" | "max" | "select":
            return min(a, c), max(b, d)
    return _of_division(e.op, ranges[0], ranges[1]) if e.op in DIVISIONS else _ANY


def _of_division(op: str, dividend: Range, divisor: Range) -> Range:
    (a, b), (c, d) = dividend, divisor
    if op not in REMAINDERS:
        return (min(a, 0), max(b, 0)) if c >= 0 else (-max(-a, b), max(-a, b))
    size, is_natural = max(-c, d) - 1, (a if op == "truncmod" else c) >= 0
    return 0 if is_natural else -size, size


def on_bits(op: str, a: Expr, b: Expr) -> Expr:
    """A mask of the low bits, and a flip of one bit, need no bit-vectors."""
    a, b = (b, a) if a.op == "lit" else (a, b)
    if op == "bitxor" and b is literal(0):
        return a
    if op == "bitxor" and b is _SIGN_BIT and a.op != "lit":
        return apply("select", apply("lt", a, literal(0)), apply("sub", a, b), apply("add", a, b))
    if b.op == "lit" and a.op != "lit" and b.value > 0:
        if op == "bitand" and not b.value & (b.value + 1):
            return apply("floormod", a, literal(b.value + 1))
        if op == "bitxor" and not b.value & (b.value - 1):
            is_set = apply("ge", apply("floormod", a, literal(2 * b.value)), b)
            return apply("select", is_set, apply("sub", a, b), apply("add", a, b))
    bits = [fold(cast(Type("i", 64), e)) if not e.has_vectors else cast(Type("i", 64), e) for e in (a, b)]
    result = apply(op, *bits)
    return fold(cast(INT, fold(result))) if not result.has_vectors else cast(INT, result)
