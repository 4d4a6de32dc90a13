"""What the analysis knows of an integer: an interval and a congruence, each sharpened by the other."""

from math import inf
from typing import NamedTuple

from ...ir.types import Type
from . import congruences, intervals
from .congruences import Congruence
from .intervals import End, Interval

# Past this the analysis lets go, so that repeated squaring stays cheap and an end can meet an infinity.
LARGEST = 2**500


class Bounds(NamedTuple):
    """Every lane is from `low` to `high`, and is `residue` plus a multiple of `modulus`.

    An end is an integer or an infinity. A bool counts as 0 or 1.
    """

    low: End
    high: End
    modulus: int = 1
    residue: int = 0

    @property
    def interval(self) -> Interval:
        return Interval(self.low, self.high)

    @property
    def congruence(self) -> Congruence:
        return Congruence(self.modulus, self.residue)

    def fits(self, type: Type) -> bool:
        return bool(type.lowest <= self.low and self.high <= type.highest)

    def contains(self, value: int) -> bool:
        offset = value - self.residue
        return bool(
            self.low <= value <= self.high and (offset % self.modulus if self.modulus else offset) == 0
        )


UNKNOWN = Bounds(-inf, inf)


def tightened(interval: Interval, congruence: Congruence) -> Interval:
    """The ends, moved inwards to the nearest members of the congruence."""
    (low, high), (modulus, residue) = interval, congruence
    if modulus == 0:
        return Interval(residue, residue)
    return Interval(
        low if isinstance(low, float) else low + (residue - low) % modulus,
        high if isinstance(high, float) else high - (high - residue) % modulus,
    )


def both(interval: Interval, congruence: Congruence = congruences.EVERYTHING) -> Bounds:
    modulus, residue = congruence
    residue = residue % modulus if modulus else residue
    if max(modulus, abs(residue)) > LARGEST:
        modulus, residue = congruences.EVERYTHING
    low, high = tightened(interval, Congruence(modulus, residue))
    if low > high:
        # No value is left, so the expression is never defined.
        return UNKNOWN
    low, high = -inf if low < -LARGEST else min(low, LARGEST), inf if high > LARGEST else max(high, -LARGEST)
    return Bounds(low, high, 0, int(low)) if low == high else Bounds(low, high, modulus, residue)


def exactly(value: int) -> Bounds:
    return both(Interval(value, value))


def join(a: Bounds, b: Bounds) -> Bounds:
    return both(intervals.join(a.interval, b.interval), congruences.join(a.congruence, b.congruence))


def wrapped(exact: Bounds, type: Type) -> Bounds:
    """The bounds of a value of `type`, given those of the same result over the integers."""
    if not type.bits or exact.fits(type):
        return exact
    size = 1 << type.bits
    result = both(intervals.wrap(exact.interval, type.lowest, size), congruences.wrap(exact.congruence, size))
    return result if result.fits(type) else Bounds(type.lowest, type.highest)
