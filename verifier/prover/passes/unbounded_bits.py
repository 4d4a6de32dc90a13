"""Restates bitwise operators, shifts and `gcd` on `int` as arithmetic, with lemmas for what is left.

Any function of bits is a sum of multiples of the `&`s of its operands, as `a | b` is `a + b - (a & b)`. So
identities hold term by term, and only the `&`s, the powers of two and the divisors become variables.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import combinations, permutations

from ...ir.expr import Expr, all_of, any_of, apply, cast, implies, literal, nodes, variable
from ...ir.types import INT
from ...semantics.bits import LOGIC, LONGEST_SHIFT, is_on_unbounded_bits
from ...semantics.division import REMAINDERS
from ...semantics.evaluate import fold
from . import Query, query_of
from .integers import IntegerQuery
from .monotone import bit_lemmas, gcd_lemmas
from .polynomial import TooLarge

# The `&` of some operands and a number, to how often it is added.
Sum = dict[tuple[frozenset[Expr], int], int]

_OF_BOTH = {"bitor": -1, "bitxor": -2}
_MAX_TERMS = 64
_MAX_POWERS = 8
_LARGEST_FACTORED = 1 << 32
_ZERO, _ONE, _TWO = literal(0), literal(1), literal(2)


def as_arithmetic(query: Query) -> IntegerQuery:
    """Raises TooLarge."""
    translation = _Translation(query)
    facts = [translation.value(fact) for fact in query]
    lemmas = list(translation.lemmas())
    return IntegerQuery(query_of([*facts, *lemmas]), exact=not translation.has_variables)


def _apply(op: str, *args: Expr) -> Expr:
    return fold(apply(op, *args))


def _if(premises: list[Expr], *conclusions: Expr) -> Expr:
    return implies(all_of(premises), all_of(conclusions))


def _below(low: Expr, x: Expr, limit: Expr) -> Expr:
    return all_of([_apply("le", low, x), _apply("lt", x, limit)])


def _divides(d: Expr, x: Expr) -> Expr:
    return all_of([_apply("ne", d, _ZERO), _apply("eq", _apply("floormod", x, d), _ZERO)])


def _masked(x: Expr, mask: int) -> Expr:
    """Each run of ones is the difference of two remainders."""
    result = x if mask < 0 else _ZERO
    for k in range(1, mask.bit_length() + 1):
        if (is_end := mask >> k - 1 & 1) != mask >> k & 1:
            result = _apply("add" if is_end else "sub", result, _apply("floormod", x, literal(1 << k)))
    return result


def _exponent(e: Expr) -> Expr | None:
    """The k of `1 << k`."""
    return e.args[1] if e.op == "shl" and e.args[0] is _ONE else None


def _is_low_mask(e: Expr) -> bool:
    return e.op == "sub" and e.args[1] is _ONE and _exponent(e.args[0]) is not None


class _Translation:
    def __init__(self, query: Query) -> None:
        parts = nodes(*query)
        self._order = {e: k for k, e in enumerate(parts)}
        numbers = {abs(e.value) for e in parts if e.op == "lit" and e.type == INT}
        # The powers of two that the query seems to be about.
        sizes = {(n - 1).bit_length() for n in numbers if n and 1 in (n.bit_count(), (n + 1).bit_count())}
        counts = {e.args[1].value for e in parts if e.op in ("shl", "shr") and e.args[1].op == "lit"}
        self._exponents = sorted(k for k in {1, *sizes, *counts} if 0 < k <= LONGEST_SHIFT)[-_MAX_POWERS:]
        self._moduli = [e.args[1] for e in parts if e.op in REMAINDERS and e.type == INT]
        self._done: dict[Expr, Expr] = {}
        self._sums: dict[Expr, Sum] = {}
        self._facts: list[Expr] = []
        self._ands: dict[frozenset[Expr], Expr] = {}
        self._pairs: list[tuple[Expr, Expr, Expr]] = []
        # Each count, with two to the power of it, or 1 if it is negative.
        self._powers: dict[Expr, Expr] = {}
        self._gcds: dict[frozenset[Expr], tuple[Expr, Expr, Expr]] = {}

    @property
    def has_variables(self) -> bool:
        return bool(self._ands or self._powers or self._gcds)

    def value(self, e: Expr) -> Expr:
        if e not in self._done:
            self._done[e] = self._translate(e)
        return self._done[e]

    def _translate(self, e: Expr) -> Expr:
        if e.op == "cast" and e.type.wraps and (inner := e.args[0]).op in LOGIC and inner.type == INT:
            return _apply(inner.op, *[self.value(cast(e.type, arg)) for arg in inner.args])
        if e.type != INT or not (e.op == "gcd" or is_on_unbounded_bits(e)):
            return fold(e.with_args(tuple([self.value(arg) for arg in e.args])))
        if e.op in LOGIC:
            terms = [_apply("mul", self._and(*term), literal(n)) for term, n in self._sum(e).items()]
            return reduce(lambda a, b: _apply("add", a, b), terms, _ZERO)
        a, b = map(self.value, e.args)
        if e.op == "gcd":
            return self._gcd(a, b)
        result = _apply("mul" if e.op == "shl" else "floordiv", a, self._power(b))
        if (inner := e.args[0]).op in LOGIC and inner.op != "bitnot":
            spread = inner.with_args(tuple([_apply(e.op, arg, e.args[1]) for arg in inner.args]))
            self._facts.append(_if([_apply("le", _ZERO, b)], _apply("eq", result, self.value(spread))))
        return result

    def _sum(self, e: Expr) -> Sum:
        if e not in self._sums:
            self._sums[e] = {term: n for term, n in self._expand(e).items() if n and term[1]}
            if len(self._sums[e]) > _MAX_TERMS:
                raise TooLarge
        return self._sums[e]

    def _expand(self, e: Expr) -> Sum:
        if e.op == "lit":
            return {(frozenset(), e.value): 1}
        if e.op == "neg" and _exponent(e.args[0]):
            return self._sum(apply("bitnot", apply("sub", e.args[0], _ONE)))
        if e.op not in LOGIC:
            known = self.value(e)
            self._order.setdefault(e, len(self._order))
            return self._sum(known) if known.op == "lit" else {(frozenset({e}), -1): 1}
        a, b = self._sum(e.args[0]), self._sum(e.args[-1])
        total: Counter[tuple[frozenset[Expr], int]] = Counter()
        if e.op == "bitnot":
            total[frozenset(), -1] = 1
            total.subtract(a)
            return total
        if e.op != "bitand":
            total.update(a)
            total.update(b)
        for (xs, mask), m in a.items():
            for (ys, other), n in b.items():
                total[xs | ys, mask & other] += m * n * _OF_BOTH.get(e.op, 1)
        return total

    def _and(self, operands: frozenset[Expr], mask: int = -1) -> Expr:
        ordered = sorted(operands, key=self._order.__getitem__)
        if not ordered:
            return literal(mask)
        if mask != -1:
            return _masked(self._and(operands), mask)
        if len(ordered) == 1:
            return self.value(ordered[0])
        for x in ordered:
            if _is_low_mask(x):
                return _apply("floormod", self._and(operands - {x}), self.value(x.args[0]))
        for x in ordered:
            if _exponent(x):
                rest, power = self._and(operands - {x}), self.value(x)
                return _apply("mul", _apply("floormod", _apply("floordiv", rest, power), _TWO), power)
        if operands not in self._ands:
            result = self._ands[operands] = variable(f"and {len(self._ands)}", INT)
            for x in ordered if len(ordered) == 3 else ordered[:1]:
                self._pairs.append((self.value(x), self._and(operands - {x}), result))
        return self._ands[operands]

    def _power(self, count: Expr) -> Expr:
        if count.op == "lit" and count.value <= LONGEST_SHIFT:
            return literal(1 << max(count.value, 0))
        power = self._powers.setdefault(count, variable(f"power {len(self._powers)}", INT))
        if count.op not in ("add", "sub"):
            return power
        a, b = count.args
        if count.op == "sub":
            whole = _apply("eq", self._power(a), _apply("mul", power, self._power(b)))
            self._facts.append(_if([_apply("le", _ZERO, b), _apply("le", _ZERO, count)], whole))
            return power
        natural = all_of([_apply("le", _ZERO, a), _apply("le", _ZERO, b)])
        product = _apply("mul", self._power(a), self._power(b))
        self._facts.append(implies(natural, _apply("eq", power, product)))
        return _apply("select", natural, product, power)

    def _gcd(self, a: Expr, b: Expr) -> Expr:
        if a is b:
            return _apply("abs", a)
        for x, c in ((a, b), (b, a)):
            if c.op == "lit" and (size := abs(c.value)) <= _LARGEST_FACTORED:
                small = [d for d in range(1, math.isqrt(size) + 1) if size % d == 0]
                result = _ONE if size else _apply("abs", x)
                for d in map(literal, sorted({*small, *(size // d for d in small)})[1:]):
                    result = _apply("select", _divides(d, x), d, result)
                return result
        fresh = variable(f"divisor {len(self._gcds)}", INT)
        return self._gcds.setdefault(frozenset({a, b}), (a, b, fresh))[2]

    def lemmas(self) -> Iterator[Expr]:
        moduli = [self.value(modulus) for modulus in self._moduli]
        yield from self._facts
        yield from self._of_powers()
        yield from self._of_ands()
        yield from self._of_gcds(moduli)

    def _of_gcds(self, moduli: list[Expr]) -> Iterator[Expr]:
        def alike(x: Expr, y: Expr) -> Expr:
            return _apply("eq", _apply("abs", x), _apply("abs", y))

        for (a, b, g), (c, d, h) in combinations(self._gcds.values(), 2):
            for x, y in ((c, d), (d, c)):
                yield _if([alike(a, x), alike(b, y)], _apply("eq", g, h))
        divisors = [g for _, _, g in self._gcds.values()]
        for a, b, g in self._gcds.values():
            yield from gcd_lemmas(a, b, g)
            yield _if([alike(a, b)], alike(g, a))
            for name, x in (("first", a), ("second", b)):
                yield _apply("eq", x, _apply("mul", g, variable(f"{name} cofactor of {g.value}", INT)))
            for d in dict.fromkeys([*divisors, *moduli]):
                if d is not g:
                    is_greatest = any_of([_apply("le", d, g), _apply("eq", g, _ZERO)])
                    yield _if([_divides(d, a), _divides(d, b)], _divides(d, g), is_greatest)

    def _of_powers(self) -> Iterator[Expr]:
        known = {literal(k): literal(1 << k) for k in (0, *self._exponents)}
        for count, power in self._powers.items():
            yield all_of([_apply("le", _ONE, power), _apply("lt", count, power)])
            yield _if([_apply("le", count, _ZERO)], _apply("eq", power, _ONE))
        for (j, p), (k, q) in permutations((self._powers | known).items(), 2):
            if j not in known or k not in known:
                yield _if([_apply("le", j, k)], _apply("le", p, q))
                yield _if([_below(_ZERO, j, k)], _apply("le", _apply("mul", p, _TWO), q))

    def _of_ands(self) -> Iterator[Expr]:
        powers = [*self._powers.values(), *(literal(1 << k) for k in self._exponents)]
        for a, b, both in self._pairs:
            yield from bit_lemmas("bitand", a, b, both)
            either = _apply("sub", _apply("add", a, b), both)
            results = (both, either, _apply("sub", either, both))
            yield _apply("eq", _apply("eq", a, b), _apply("eq", both, either))
            for x, y in ((a, b), (b, a)):
                yield _if([_apply("eq", x, literal(-1))], _apply("eq", both, y))
                for power in powers:
                    yield _if([_below(_ZERO, y, power), _divides(power, x)], _apply("eq", both, _ZERO))
                    is_mask = _apply("eq", y, _apply("sub", power, _ONE))
                    yield _if([is_mask], _apply("eq", both, _apply("floormod", x, power)))
            for power in powers:
                low = _apply("neg", power)
                yield _if([_below(low, x, power) for x in (a, b)], *(_below(low, r, power) for r in results))
        for (a, b, r), (c, d, s) in combinations(self._pairs, 2):
            for x, y in ((c, d), (d, c)):
                yield _if([_apply("eq", a, x), _apply("eq", b, y)], _apply("eq", r, s))
