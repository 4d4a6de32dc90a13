"""The bounds of each lane-wise operator on integers and bools, from those of its operands."""

from collections.abc import Callable
from math import inf

from ...ir.types import MAX_BITS, Type
from . import congruences, intervals
from .congruences import Congruence
from .domain import UNKNOWN, Bounds, both, exactly, join, wrapped
from .intervals import Interval

Transfer = Callable[..., Bounds]


def _nothing(*operands: Congruence) -> Congruence:
    return congruences.EVERYTHING


# The operators whose interval and congruence are found apart.
PAIRS: dict[str, tuple[Callable[..., Interval], Callable[..., Congruence]]] = {
    "add": (intervals.add, congruences.add),
    "sub": (intervals.sub, congruences.sub),
    "mul": (intervals.mul, congruences.mul),
    "neg": (intervals.neg, congruences.neg),
    "abs": (intervals.absolute, congruences.absolute),
    "min": (intervals.minimum, congruences.join),
    "max": (intervals.maximum, congruences.join),
    "floordiv": (intervals.floordiv, congruences.floordiv),
    "ceildiv": (intervals.ceildiv, congruences.exact_quotient),
    "truncdiv": (intervals.truncdiv, congruences.exact_quotient),
    "eucdiv": (intervals.eucdiv, congruences.exact_quotient),
    "floormod": (intervals.floormod, congruences.remainder),
    "truncmod": (intervals.truncmod, congruences.remainder),
    "eucmod": (intervals.eucmod, congruences.remainder),
    "bitand": (intervals.bitand, congruences.bitand),
    "bitor": (intervals.bitor, _nothing),
    "bitxor": (intervals.bitxor, _nothing),
    "lt": (intervals.less, _nothing),
}


def _paired(op: str, *operands: Bounds) -> Bounds:
    interval, congruence = PAIRS[op]
    return both(interval(*(a.interval for a in operands)), congruence(*(a.congruence for a in operands)))


def _not(a: Bounds) -> Bounds:
    return _paired("sub", exactly(1), a)


def _nonzero(a: Bounds) -> Bounds:
    return both(Interval(int(not a.contains(0)), int(a != exactly(0))))


def _select(condition: Bounds, a: Bounds, b: Bounds) -> Bounds:
    return a if condition.low == 1 else b if condition.high == 0 else join(a, b)


def _power_of_two(count: Bounds, type: Type) -> Bounds:
    if not type.wraps and count.high > MAX_BITS:
        return both(Interval(1, inf))
    low, high = max(count.low, 0), min(count.high, type.bits - 1) if type.wraps else count.high
    return both(Interval(1 << low, 1 << high), Congruence(1 << low, 0)) if low <= high else UNKNOWN


def _unbounded_bits(op: str, a: Bounds, b: Bounds) -> Bounds:
    """The result fits any signed type that holds both operands."""
    size = max(-a.low, -b.low, a.high + 1, b.high + 1)
    if size == inf:
        return _paired(op, a, b) if op == "bitand" else UNKNOWN
    known, limit = _paired(op, a, b), 1 << (size - 1).bit_length()
    return both(Interval(max(known.low, -limit), min(known.high, limit - 1)), known.congruence)


_OTHERS: dict[str, Transfer] = {
    "gt": lambda a, b: _paired("lt", b, a),
    "le": lambda a, b: _not(_paired("lt", b, a)),
    "ge": lambda a, b: _not(_paired("lt", a, b)),
    "ne": lambda a, b: _nonzero(_paired("sub", a, b)),
    "eq": lambda a, b: _not(_nonzero(_paired("sub", a, b))),
    "not": _not,
    "and": lambda a, b: _paired("min", a, b),
    "or": lambda a, b: _paired("max", a, b),
    "select": _select,
    "require": lambda condition, a: a,
    "bitnot": lambda a: _paired("sub", exactly(-1), a),
}


def _exact(op: str, type: Type, operands: tuple[Bounds, ...]) -> Bounds:
    if op in ("bitand", "bitor") and type.kind == "bool":
        op = op.removeprefix("bit")
    if op in ("bitand", "bitor", "bitxor") and type.kind == "int":
        return _unbounded_bits(op, *operands)
    if op == "gcd":
        return both(Interval(0, max(intervals.absolute(a.interval).high for a in operands)))
    if op in PAIRS:
        return _paired(op, *operands)
    if op in _OTHERS:
        return _OTHERS[op](*operands)
    if op in ("shl", "shr"):
        return _paired("mul" if op == "shl" else "floordiv", operands[0], _power_of_two(operands[1], type))
    if op in ("popcount", "clz", "ctz"):
        return Bounds(0, type.bits)
    if op == "cast":
        return _nonzero(operands[0]) if type.kind == "bool" else operands[0]
    return UNKNOWN


def transfer(op: str, type: Type, *operands: Bounds) -> Bounds:
    """`type` is that of the result. The bounds hold wherever the operator is defined."""
    return wrapped(_exact(op, type, operands), type)
