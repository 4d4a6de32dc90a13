"""Polynomials with integer coefficients over numbered atoms."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache

Monomial = tuple[int, ...]
_MAX_TERMS = 2000


class TooLarge(Exception):
    """Expanding is not worth it."""


def _without(monomial: Monomial, factor: Monomial) -> Monomial | None:
    rest = list(monomial)
    for atom in factor:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


@lru_cache(maxsize=1 << 14)
def _rank(monomial: Monomial) -> tuple[int, Monomial]:
    return len(monomial), monomial[::-1]


class Polynomial:
    """`terms` is sorted by degree and then by atoms, so the last one leads."""

    __slots__ = ("terms",)

    def __init__(self, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        sums: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        self.terms = tuple([(m, sums[m]) for m in sorted(sums, key=_rank) if sums[m]])

    @staticmethod
    def of_sorted(terms: tuple[tuple[Monomial, int], ...]) -> Polynomial:
        """For terms that are already distinct, non-zero and in order."""
        result = object.__new__(Polynomial)
        result.terms = terms
        return result

    @staticmethod
    def number(value: int) -> Polynomial:
        return Polynomial.of_sorted((((), value),) if value else ())

    @property
    def varying(self) -> tuple[tuple[Monomial, int], ...]:
        return self.terms[1:] if self.terms and not self.terms[0][0] else self.terms

    def plus(self, number: int) -> Polynomial:
        constant = self.constant + number
        return Polynomial.of_sorted((((), constant), *self.varying) if constant else self.varying)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial(self.terms + other.terms)

    def __neg__(self) -> Polynomial:
        return Polynomial.of_sorted(tuple([(m, -c) for m, c in self.terms]))

    def __sub__(self, other: Polynomial) -> Polynomial:
        return Polynomial([*self.terms, *[(m, -c) for m, c in other.terms]])

    def __mul__(self, other: Polynomial) -> Polynomial:
        if len(self.terms) * len(other.terms) > _MAX_TERMS or self.degree + other.degree > 32:
            raise TooLarge
        return Polynomial([(tuple(sorted(m + n)), c * d) for m, c in self.terms for n, d in other.terms])

    @property
    def degree(self) -> int:
        return len(self.terms[-1][0]) if self.terms else 0

    @property
    def constant(self) -> int:
        return self.terms[0][1] if self.terms and not self.terms[0][0] else 0

    @property
    def leading(self) -> int:
        return self.terms[-1][1]

    def divide(self, divisor: Polynomial) -> tuple[Polynomial, Polynomial]:
        """A quotient q and the rest, self - divisor * q, with what multiples there are taken out."""
        lead, size = divisor.terms[-1]
        quotient, rest = ZERO, self
        while True:
            for monomial, coefficient in reversed(rest.terms):
                others = _without(monomial, lead)
                # Rounding to nearest keeps what is left of the coefficient small.
                times = (2 * coefficient + size - 1) // (2 * size)
                if others is not None and times and (not lead or coefficient % size == 0):
                    step = Polynomial([(others, times)])
                    quotient, rest = quotient + step, rest - divisor * step
                    break
            else:
                return quotient, rest


ZERO = Polynomial()
ONE = Polynomial.number(1)


def cancel(a: Polynomial, b: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Both divided by the number and the atoms that all their terms share."""
    terms = a.terms + b.terms
    size = math.gcd(*(c for _, c in terms))
    shared: Monomial = ()
    for atom in terms[0][0]:
        if all(_without(m, (*shared, atom)) is not None for m, _ in terms):
            shared = (*shared, atom)
    a, b = (Polynomial([(_without(m, shared) or (), c // size) for m, c in p.terms]) for p in (a, b))
    return a, b


def floor_parts(a: Polynomial, b: Polynomial) -> tuple[Polynomial, Polynomial, Polynomial]:
    """`whole`, `rest` and `divisor`, with floor(a / b) equal to whole + floor(rest / divisor)."""
    if not b.terms:
        return ZERO, ZERO, b
    if b.leading < 0:
        a, b = -a, -b
    whole, rest = a.divide(b)
    if not rest.terms:
        return whole, ZERO, b
    if not rest.degree and not b.degree:
        return whole + Polynomial.number(rest.constant // b.constant), ZERO, b
    if (smaller := cancel(rest, b)) != (rest, b):
        more, rest, b = floor_parts(*smaller)
        whole += more
    return whole, rest, b
