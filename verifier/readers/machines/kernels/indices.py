"""Restates comparisons of indices over the integers, as sums of variables and of quotients by constants.

Compilers divide by multiplying and shifting, which stalls a solver. Here that becomes a division again, and
most pairs of indices become one sum. Every step is exact.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from ....ir.expr import COMPARISONS, Expr, apply, cast, literal, rebuilder
from ....ir.types import BOOL, INT
from ....semantics.evaluate import fold
from ..words import possible_bits


class _NoIndex(Exception):
    """The expression has an operator that no sum stands for."""


class _Sum(NamedTuple):
    # Each atom's number with its coefficient, in order.
    terms: tuple[tuple[int, int], ...] = ()
    constant: int = 0

    def plus(self, other: _Sum, times: int = 1) -> _Sum:
        total = dict(self.terms)
        for atom, scale in other.terms:
            total[atom] = total.get(atom, 0) + scale * times
        return _Sum(tuple(sorted(t for t in total.items() if t[1])), self.constant + other.constant * times)

    def times(self, factor: int) -> _Sum:
        return _Sum().plus(self, factor)

    def over(self, factor: int) -> _Sum:
        """`factor` divides every coefficient. The constant is rounded down."""
        return _Sum(tuple((atom, scale // factor) for atom, scale in self.terms), self.constant // factor)


class _Atom(NamedTuple):
    expr: Expr
    low: int
    high: int
    # A dividend and a divisor, if it is their quotient.
    quotient: tuple[_Sum, int] | None = None


class Indices:
    def __init__(self) -> None:
        self._atoms: list[_Atom] = []
        self._numbers: dict[Expr, int] = {}
        self._sums: dict[Expr, _Sum] = {}
        # For the last atom of a quotient: the quotient, its dividend and its divisor.
        self._divisions: dict[int, list[tuple[_Sum, _Sum, int]]] = defaultdict(list)
        self.restated = rebuilder(self._step, {})

    def _step(self, e: Expr) -> Expr:
        if e.op in COMPARISONS and e.args[0].type.wraps:
            with suppress(_NoIndex):
                difference = self._difference(e.op, *e.args)
                low, high = self._range(difference)
                signs = [sign for sign in (low, high, 0) if low <= sign <= high]
                outcomes = {fold(apply(e.op, literal(sign), literal(0))) for sign in signs}
                return (
                    outcomes.pop() if len(outcomes) == 1 else apply(e.op, self._expr(difference), literal(0))
                )
        if e.op in ("bitand", "bitor") and e.type == BOOL:
            # Unlike these, `and` and `or` may be defined where an operand is not, as a machine's are.
            return fold(apply(e.op.removeprefix("bit"), *e.args))
        return fold(e) if e.op in ("and", "or", "not") else e

    def _difference(self, op: str, a: Expr, b: Expr) -> _Sum:
        if op in ("eq", "ne"):
            return self._value(cast(a.type._replace(kind="i"), apply("sub", a, b)))
        return self._value(a).plus(self._value(b), -1)

    def _atom(self, atom: _Atom) -> _Sum:
        if atom.expr not in self._numbers:
            self._numbers[atom.expr] = len(self._atoms)
            self._atoms.append(atom)
        return _Sum(((self._numbers[atom.expr], 1),))

    def _expr(self, total: _Sum) -> Expr:
        terms = [apply("mul", self._atoms[atom].expr, literal(scale)) for atom, scale in total.terms]
        return reduce(partial(apply, "add"), terms, literal(total.constant))

    def _ends(self, total: _Sum) -> tuple[int, int]:
        ends = [sorted((self._atoms[k].low * scale, self._atoms[k].high * scale)) for k, scale in total.terms]
        return total.constant + sum(low for low, _ in ends), total.constant + sum(high for _, high in ends)

    def _range(self, total: _Sum) -> tuple[int, int]:
        low, high = self._ends(total)
        if flat := self._as_quotient(total):
            least, most = self._ends(flat[0])
            low, high = max(low, least // flat[1]), min(high, most // flat[1])
        # A remainder is far smaller than its dividend and its quotient tell.
        remainders = [
            (
                total.plus(dividend.plus(quotient, -divisor), scale // divisor),
                -scale // divisor * (divisor - 1),
            )
            for atom, scale in total.terms
            for quotient, dividend, divisor in self._divisions[atom]
            if scale % divisor == 0
        ]
        rest, span = min(remainders, key=lambda pair: len(pair[0].terms), default=(total, 0))
        if len(rest.terms) >= len(total.terms):
            return low, high
        least, most = self._range(rest)
        return max(low, least + min(span, 0)), min(high, most + max(span, 0))

    def _value(self, e: Expr) -> _Sum:
        total = self._congruent(e)
        above_lowest, modulus = total.plus(_Sum((), e.type.lowest), -1), 1 << e.type.bits
        return total.plus(self._floor(above_lowest, modulus), -modulus)

    def _congruent(self, e: Expr) -> _Sum:
        """Equal to `e` modulo 2 to its width."""
        if e not in self._sums:
            self._sums[e] = self._translate(e)
        return self._sums[e]

    def _translate(self, e: Expr) -> _Sum:
        if e.op == "var":
            return self._atom(_Atom(cast(INT, e), e.type.lowest, e.type.highest))
        if e.op == "lit":
            return _Sum((), e.type._replace(kind="i").wrap(e.value))
        a, b = e.args[0], e.args[-1]
        match e.op:
            case "cast" if a.type.wraps:
                return self._congruent(a) if e.type.bits <= a.type.bits else self._value(a)
            case "cast" if a.type == BOOL:
                return self._choice(a, _Sum((), 1), _Sum())
            case "select":
                return self._choice(a, self._value(e.args[1]), self._value(b))
            case "min" | "max":
                return self._choice(
                    self._step(apply("lt" if e.op == "min" else "gt", a, b)), *map(self._value, e.args)
                )
            case "add" | "sub":
                return self._congruent(a).plus(self._congruent(b), 1 if e.op == "add" else -1)
            case "neg" | "bitnot":
                return _Sum((), -(e.op == "bitnot")).plus(self._congruent(a), -1)
            case "bitor" | "bitxor" if not possible_bits(a) & possible_bits(b):
                return self._congruent(a).plus(self._congruent(b))
            case _ if len(e.args) == 2 and b.op == "lit" and a.type == e.type:
                return self._with_constant(e.op, a, b)
        raise _NoIndex

    def _with_constant(self, op: str, x: Expr, constant: Expr) -> _Sum:
        number, total = constant.value, self._congruent(x)
        match op:
            case "mul":
                return total.times(self._congruent(constant).constant)
            case "shl" | "shr" if 0 <= number < x.type.bits:
                return total.times(1 << number) if op == "shl" else self._floor(self._value(x), 1 << number)
            case "bitand" | "bitor":
                masked = _Sum()
                for low, high in _runs(number % (1 << x.type.bits)):
                    masked = masked.plus(self._floor(total, 1 << low), 1 << low)
                    masked = masked.plus(self._floor(total, 1 << high), -(1 << high))
                return masked if op == "bitand" else total.plus(_Sum((), number)).plus(masked, -1)
            case "floordiv" | "floormod" | "truncdiv" | "truncmod" if number > 0:
                value = self._value(x)
                if op.startswith("floor") or self._range(value)[0] >= 0:
                    quotient = self._floor(value, number)
                    return quotient if op.endswith("div") else value.plus(quotient, -number)
        raise _NoIndex

    def _choice(self, condition: Expr, a: _Sum, b: _Sum) -> _Sum:
        if condition.op == "lit":
            return a if condition.value else b
        ends = *self._range(a), *self._range(b)
        return self._atom(
            _Atom(apply("select", condition, self._expr(a), self._expr(b)), min(ends), max(ends))
        )

    def _as_quotient(self, total: _Sum) -> tuple[_Sum, int] | None:
        """A dividend and a divisor, if it has a quotient among its terms that can take in the others."""
        for atom, scale in reversed(total.terms):
            if scale == 1 and (inner := self._atoms[atom].quotient):
                return inner[0].plus(total.plus(_Sum(((atom, 1),)), -1), inner[1]), inner[1]
        return None

    def _sign(self, total: _Sum) -> _Sum:
        """-1 where it is negative, and otherwise 0."""
        if flat := self._as_quotient(total):
            return self._sign(flat[0])
        reduced = total.over(math.gcd(*(scale for _, scale in total.terms)) or 1)
        return self._choice(apply("lt", self._expr(reduced), literal(0)), _Sum((), 1), _Sum()).times(-1)

    def _floor(self, dividend: _Sum, divisor: int) -> _Sum:
        low, high = self._range(dividend)
        if low // divisor == high // divisor:
            return _Sum((), low // divisor)
        if (low // divisor, high // divisor) == (-1, 0):
            return self._sign(dividend)
        quotient = self._quotient(dividend, divisor, low, high)
        if quotient.terms and (quotient, dividend, divisor) not in self._divisions[quotient.terms[-1][0]]:
            self._divisions[quotient.terms[-1][0]].append((quotient, dividend, divisor))
        return quotient

    def _quotient(self, dividend: _Sum, divisor: int, low: int, high: int) -> _Sum:
        scales = [scale for _, scale in dividend.terms]
        factor = math.gcd(dividend.constant, *scales)
        if factor > 1 and (ratio := _simpler_ratio(factor, divisor, max(high, -low) // factor)):
            # The multiplier is a little too large, so a negative multiple of the divisor comes out one lower.
            scaled = dividend.over(factor).times(ratio.numerator)
            return self._floor(scaled.plus(self._sign(dividend)) if low < 0 else scaled, ratio.denominator)
        if (shared := math.gcd(divisor, *scales)) > 1:
            return self._floor(dividend.over(shared), divisor // shared)
        if divisor == 1:
            return dividend
        if flat := self._as_quotient(dividend):
            return self._floor(flat[0], flat[1] * divisor)
        if whole := tuple(term for term in dividend.terms if term[1] % divisor == 0):
            return _Sum(whole).over(divisor).plus(self._floor(dividend.plus(_Sum(whole), -1), divisor))
        expr = apply("floordiv", self._expr(dividend), literal(divisor))
        return self._atom(_Atom(expr, low // divisor, high // divisor, (dividend, divisor)))


def _simpler_ratio(multiplier: int, divisor: int, largest: int) -> Fraction | None:
    """One whose multiples up to `largest` round down to the same. Most that do so by chance are left out."""
    ratio = Fraction(multiplier, divisor)
    rest, before, convergent = ratio, (0, 1), (1, 0)
    while rest.denominator > 1:
        whole = math.floor(rest)
        before, convergent = (
            convergent,
            (whole * convergent[0] + before[0], whole * convergent[1] + before[1]),
        )
        simpler, rest = Fraction(*convergent), 1 / (rest - whole)
        is_meant = 0 < simpler < ratio and multiplier % simpler.numerator == 0
        if is_meant and (ratio - simpler) * largest * simpler.denominator < 1:
            return simpler
    return None


def _runs(mask: int) -> Iterator[tuple[int, int]]:
    """Where each run of set bits starts, and where it has ended."""
    edges = [k for k in range(mask.bit_length() + 1) if (mask ^ mask << 1) >> k & 1]
    return zip(edges[::2], edges[1::2], strict=True)
