"""Arithmetic on the sets `modulus * k + residue`. Each result holds wherever its operator is defined.

The tests run these functions on symbolic numbers and prove every path, so they use plain arithmetic only.
"""

from math import gcd
from typing import NamedTuple


class Congruence(NamedTuple):
    """A modulus of 0 leaves one value, and a modulus of 1 all. It is never negative."""

    modulus: int
    residue: int


EVERYTHING = Congruence(1, 0)


def join(a: Congruence, b: Congruence) -> Congruence:
    return Congruence(gcd(a.modulus, b.modulus, a.residue - b.residue), a.residue)


def add(a: Congruence, b: Congruence) -> Congruence:
    return Congruence(gcd(a.modulus, b.modulus), a.residue + b.residue)


def neg(a: Congruence) -> Congruence:
    return Congruence(a.modulus, -a.residue)


def sub(a: Congruence, b: Congruence) -> Congruence:
    return add(a, neg(b))


def mul(a: Congruence, b: Congruence) -> Congruence:
    modulus = gcd(a.modulus * b.modulus, a.modulus * b.residue, b.modulus * a.residue)
    return Congruence(modulus, a.residue * b.residue)


def absolute(a: Congruence) -> Congruence:
    return join(a, neg(a))


def _divides_modulus(a: Congruence, b: Congruence) -> bool:
    return b.modulus == 0 and b.residue != 0 and a.modulus % b.residue == 0


def floordiv(a: Congruence, b: Congruence) -> Congruence:
    if _divides_modulus(a, b):
        return Congruence(abs(a.modulus // b.residue), a.residue // b.residue)
    return EVERYTHING


def exact_quotient(a: Congruence, b: Congruence) -> Congruence:
    """For any rounding: they all agree where nothing remains."""
    return floordiv(a, b) if _divides_modulus(a, b) and a.residue % b.residue == 0 else EVERYTHING


def remainder(a: Congruence, b: Congruence) -> Congruence:
    """For any rounding: a remainder is `a` less a multiple of `b`."""
    return Congruence(gcd(a.modulus, b.modulus, b.residue), a.residue)


def bitand(a: Congruence, b: Congruence) -> Congruence:
    """The result ends in as many zeros as either operand does."""
    first, second = gcd(a.modulus, a.residue), gcd(b.modulus, b.residue)
    return Congruence(0 if first == 0 or second == 0 else max(first & -first, second & -second), 0)


def wrap(a: Congruence, size: int) -> Congruence:
    return remainder(a, Congruence(0, size))
