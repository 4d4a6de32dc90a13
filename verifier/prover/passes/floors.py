"""Polynomials over integers with ranges, and over floors of such polynomials by constants.

Floors are kept in a form in which the carries and high halves of long arithmetic cancel term by term.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from .polynomial import Polynomial, TooLarge

Span = tuple[int, int]


class _Division(NamedTuple):
    dividend: Polynomial
    span: Span
    # It is odd. Its multiples by powers of two are looked for too.
    divisor: int


def times(p: Polynomial, factor: int) -> Polynomial:
    return Polynomial([(monomial, c * factor) for monomial, c in p.terms])


def _over(p: Polynomial, divisor: int) -> Polynomial:
    """Rounds each term down."""
    return Polynomial([(monomial, c // divisor) for monomial, c in p.terms])


def is_multiple(p: Polynomial, modulus: int) -> bool:
    return all(c % modulus == 0 for _, c in p.terms)


class Floors:
    """Raises TooLarge when it has used up `allowance`."""

    def __init__(self, allowance: Iterator[object]) -> None:
        self._allowance = allowance
        self._spans: list[Span] = []
        self._floors: dict[int, tuple[Polynomial, int]] = {}
        self._known: dict[tuple[Polynomial, int], Polynomial] = {}
        self._divisions: list[_Division] = []

    def atom(self, low: int, high: int) -> Polynomial:
        """A new unknown."""
        if low == high:
            return Polynomial.number(low)
        self._spans.append((low, high))
        return Polynomial([((len(self._spans) - 1,), 1)])

    def span(self, p: Polynomial) -> Span:
        if next(self._allowance, None) is None:
            raise TooLarge
        low = high = 0
        for monomial, coefficient in p.terms:
            ends = [coefficient]
            for atom in monomial:
                products = [end * factor for end in ends for factor in self._spans[atom]]
                ends = [min(products), max(products)]
            low, high = low + ends[0], high + ends[-1]
        for atoms, c in reversed(p.varying):
            inner, m = self._floors.get(atoms[0], (p, 0)) if len(atoms) == 1 else (p, 0)
            if m and c % m == 0:
                # A multiple of a floor is its dividend less a remainder, and the dividend may cancel.
                below, above = self.span(p - Polynomial([(atoms, c)]) + times(inner, c // m))
                lost = sorted((0, c // m * (1 - m)))
                return max(low, below + lost[0]), min(high, above + lost[1])
        return low, high

    def expect_division(self, dividend: Polynomial, span: Span, divisor: int) -> None:
        """From now on, a product with its reciprocal is seen for what it is, even after a shift."""
        power = divisor & -divisor
        for shift in {1, power} if divisor > power else ():
            shifted = span[0] // shift, span[1] // shift
            self._divisions.append(_Division(self.floor(dividend, shift), shifted, divisor // power))

    def floor(self, p: Polynomial, m: int) -> Polynomial:
        """`p` over the positive `m`, rounded down."""
        if (p, m) not in self._known:
            self._known[p, m] = p if m == 1 else self._simplified(p, m)
        return self._known[p, m]

    def _simplified(self, p: Polynomial, m: int) -> Polynomial:
        if (shared := math.gcd(m, *(c for _, c in p.varying))) > 1:
            return self.floor(_over(p, shared), m // shared)
        # What is left when whole multiples are taken out may be small, in either of two ways.
        for whole in Polynomial(), _over(p, m):
            low, high = self.span(p - times(whole, m))
            if low // m == high // m:
                return whole.plus(low // m)
        # At 2, -1 is as near as 1. It stays, so that a negated floor stays one.
        far = [(atoms, (c + (m - 1) // 2) // m) for atoms, c in p.varying if c != -1]
        if (nearest := Polynomial(far).plus(p.constant // m)).terms:
            return nearest + self.floor(p - times(nearest, m), m)
        for atoms, c in reversed(p.varying):
            if abs(c) == 1 and len(atoms) == 1 and atoms[0] in self._floors:
                inner, n = self._floors[atoms[0]]
                inner = inner if c == 1 else (-inner).plus(n - 1)
                return self.floor(inner + times(p - Polynomial([(atoms, c)]), n), m * n)
        for step in sorted({math.gcd(c, m) for _, c in p.varying} - {1}, reverse=True):
            large = Polynomial([(atoms, c) for atoms, c in p.varying if c % step == 0])
            low, high = self.span(p - large)
            if low // step == high // step:
                return self.floor(_over(large, step).plus(low // step), m // step)
        if next((c for _, c in p.varying if 2 * abs(c) != m), 1) < 0:
            return -self.floor((-p).plus(m - 1), m)
        for division in self._divisions if m.bit_count() == 1 else ():
            if (quotient := self._as_quotient(p, m, division)) is not None:
                return quotient
        low, high = self.span(p)
        if m % 2 == 0 and -m // 2 <= low and high < m // 2:
            # It is only a sign, which any large divisor gives.
            return self.floor(p, m // 2)
        self._floors[len(self._spans)] = p, m
        return self.atom(low // m, high // m)

    def _as_quotient(self, p: Polynomial, m: int, division: _Division) -> Polynomial | None:
        """If `p` is a multiple of the dividend, and the floor equals a quotient throughout its span."""
        y, (low, high), odd = division
        atoms = next((atoms for atoms, c in y.varying if c == 1), None)
        slope = dict(p.varying).get(atoms or (), 0)
        rest = p - times(y, slope)
        if not slope or not is_multiple(rest.plus(-rest.constant), m):
            return None
        divisor = odd << max((m * 3 // (2 * abs(slope) * odd)).bit_length() - 1, 0)
        # A quotient rounds towards zero.
        bias, sign = -(low < 0), 1 if slope > 0 else -1
        # The error is linear in the quotient and the remainder, so it is greatest at one of their corners.
        firsts = [low + (remainder - low - bias) % divisor for remainder in (0, -1)]
        lasts = [high - (high + bias - remainder) % divisor for remainder in (0, -1)]
        corners = [x for x in (low, high, *firsts, *lasts) if low <= x <= high]
        offsets = {(slope * x + rest.constant) // m - sign * ((x + bias) // divisor) for x in corners}
        if len(offsets) > 1:
            return None
        # The quotient must not be taken for a product again.
        divisions, self._divisions = self._divisions, []
        quotient, self._divisions = self.floor(y.plus(bias), divisor), divisions
        return _over(rest.plus(-rest.constant), m) + times(quotient, sign).plus(*offsets)
