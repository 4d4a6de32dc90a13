"""Interval arithmetic over the integers. Each result holds wherever its operator is defined.

The tests run these functions on symbolic ends and prove every path, so they use plain arithmetic only.
"""

from collections.abc import Callable
from functools import reduce
from math import inf
from typing import Any, NamedTuple

# An integer, or an infinity.
End = Any


class Interval(NamedTuple):
    low: End
    high: End


EVERYTHING = Interval(-inf, inf)
_ByDivisor = Callable[[Interval], Interval]


def join(a: Interval, b: Interval) -> Interval:
    return Interval(min(a.low, b.low), max(a.high, b.high))


def add(a: Interval, b: Interval) -> Interval:
    return Interval(a.low + b.low, a.high + b.high)


def neg(a: Interval) -> Interval:
    return Interval(-a.high, -a.low)


def sub(a: Interval, b: Interval) -> Interval:
    return add(a, neg(b))


def _times(a: End, b: End) -> End:
    if isinstance(a, float) or isinstance(b, float):
        return 0 if a == 0 or b == 0 else inf if (a > 0) == (b > 0) else -inf
    return a * b


def mul(a: Interval, b: Interval) -> Interval:
    corners = [_times(x, y) for x in a for y in b]
    return Interval(reduce(min, corners), reduce(max, corners))


def minimum(a: Interval, b: Interval) -> Interval:
    return Interval(min(a.low, b.low), min(a.high, b.high))


def maximum(a: Interval, b: Interval) -> Interval:
    return Interval(max(a.low, b.low), max(a.high, b.high))


def absolute(a: Interval) -> Interval:
    return Interval(max(max(a.low, -a.high), 0), max(-a.low, a.high))


def _floor(a: End, b: End) -> End:
    """`b` is positive, and they are not both infinite."""
    if isinstance(a, float):
        return a
    return (-1 if a < 0 else 0) if isinstance(b, float) else a // b


def _floordiv_by_positive(a: Interval, b: Interval) -> Interval:
    return Interval(
        _floor(a.low, b.low if a.low < 0 else b.high), _floor(a.high, b.high if a.high < 0 else b.low)
    )


def _positive(b: Interval) -> Interval:
    return Interval(max(b.low, 1), b.high)


def _by_sign(b: Interval, of_positive: _ByDivisor, of_negative: _ByDivisor) -> Interval:
    """Joins the results for the positive divisors and for the negative ones, each given as sizes."""
    parts = [f(_positive(side)) for f, side in ((of_positive, b), (of_negative, neg(b))) if side.high > 0]
    return reduce(join, parts) if parts else EVERYTHING


def floordiv(a: Interval, b: Interval) -> Interval:
    return _by_sign(b, lambda d: _floordiv_by_positive(a, d), lambda d: _floordiv_by_positive(neg(a), d))


def ceildiv(a: Interval, b: Interval) -> Interval:
    return neg(floordiv(neg(a), b))


def eucdiv(a: Interval, b: Interval) -> Interval:
    return _by_sign(b, lambda d: _floordiv_by_positive(a, d), lambda d: neg(_floordiv_by_positive(a, d)))


def _truncdiv_by_positive(a: Interval, b: Interval) -> Interval:
    down, up = _floordiv_by_positive(a, b), neg(_floordiv_by_positive(neg(a), b))
    return Interval(up.low if a.low < 0 else down.low, up.high if a.high < 0 else down.high)


def truncdiv(a: Interval, b: Interval) -> Interval:
    return _by_sign(b, lambda d: _truncdiv_by_positive(a, d), lambda d: neg(_truncdiv_by_positive(a, d)))


def _floormod_by_positive(a: Interval, b: Interval) -> Interval:
    if b.low == b.high:
        return wrap(a, 0, b.low)
    return Interval(0, b.high - 1 if a.low < 0 else min(a.high, b.high - 1))


def floormod(a: Interval, b: Interval) -> Interval:
    return _by_sign(b, lambda d: _floormod_by_positive(a, d), lambda d: neg(_floormod_by_positive(neg(a), d)))


def eucmod(a: Interval, b: Interval) -> Interval:
    sizes = absolute(b)
    return _floormod_by_positive(a, _positive(sizes)) if sizes.high > 0 else EVERYTHING


def truncmod(a: Interval, b: Interval) -> Interval:
    if a.low >= 0:
        return eucmod(a, b)
    if a.high <= 0:
        return neg(eucmod(neg(a), b))
    largest = max(absolute(b).high - 1, 0)
    return Interval(max(a.low, -largest), min(a.high, largest))


def wrap(a: Interval, lowest: int, size: int) -> Interval:
    """The values of `a`, moved by multiples of `size` into the `size` numbers from `lowest` up."""
    if not isinstance(a.low, float) and not isinstance(a.high, float):
        shift = (a.low - lowest) // size * size
        if a.high - shift < lowest + size:
            return Interval(a.low - shift, a.high - shift)
    return Interval(lowest, lowest + size - 1)


def less(a: Interval, b: Interval) -> Interval:
    """`a < b`, with 0 for false and 1 for true."""
    return Interval(1 if a.high < b.low else 0, 1 if a.low < b.high else 0)


def bitand(a: Interval, b: Interval) -> Interval:
    ceilings = [side.high for side in (a, b) if side.low >= 0]
    return Interval(0, reduce(min, ceilings)) if ceilings else EVERYTHING


def bitor(a: Interval, b: Interval) -> Interval:
    """The ends must be finite."""
    if a.low < 0 or b.low < 0:
        return EVERYTHING
    # No bit is set above the highest of the operands.
    ones = (1 << max(a.high, b.high).bit_length()) - 1
    return Interval(max(a.low, b.low), min(a.high + b.high, ones))


def bitxor(a: Interval, b: Interval) -> Interval:
    return Interval(0, bitor(a, b).high) if a.low >= 0 and b.low >= 0 else EVERYTHING
