"""Normal forms for quotients of quotients, where the factors are variables that divide one another.

Equations are solved, `a % b == 0` among them. All division becomes that which rounds down, by cases on the
signs that matter, and a quotient of a quotient becomes one. Most identities then hold term by term.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from math import gcd, prod

from ...ir.expr import (
    COMPARISONS,
    FALSE,
    TRUE,
    Expr,
    apply,
    conjuncts,
    literal,
    negation,
    nodes,
    variable,
    variables,
)
from ...ir.types import BOOL, INT
from ...semantics.evaluate import fold
from . import Query, query_of, substituted
from .polynomial import ONE, Polynomial, cancel, floor_parts

# Each variable with what took its place, in the order in which they were solved.
Solved = tuple[tuple[Expr, Expr], ...]

_REMAINDERS = ("floormod", "truncmod")
_DIVISIONS = ("floordiv", "truncdiv", *_REMAINDERS)
_ZERO = literal(0)
_RING: dict[str, Callable[..., Polynomial]] = {
    op: getattr(operator, op) for op in ("add", "sub", "mul", "neg")
}
_MAX_STEPS = 24
_MAX_SPLITS, _FEW_SPLITS = 14, 5


class _Undecided(Exception):
    """The normal form depends on this test."""

    def __init__(self, test: Expr) -> None:
        self.test = test


class _Solution(Exception):
    def __init__(self, v: Expr, value: Expr) -> None:
        self.pair = v, value


def solved(query: Query) -> tuple[Query, Solved]:
    """A query whose solutions give those of this one, and the way back."""
    done: list[tuple[Expr, Expr]] = []
    while len(done) < _MAX_STEPS and FALSE not in query:
        spare = variable(f"multiple {len(done)}", INT)
        pair = next(filter(None, (_plain_solution(fact, spare) for fact in query)), None)
        if not pair:
            try:
                _Forms(spare).read(query)
                break
            except _Solution as solution:
                pair = solution.pair
            except _Undecided:
                break
        done.append(pair)
        query = substituted(query, dict([pair]))
    return query, tuple(done)


def _plain_solution(fact: Expr, spare: Expr) -> tuple[Expr, Expr] | None:
    if fact.op != "eq" or fact.args[0].type != INT:
        return None
    for left, right in (fact.args, fact.args[::-1]):
        if left.op in _REMAINDERS and right is _ZERO:
            left, right = left.args[0], apply("mul", left.args[1], spare)
        if left.op == "var" and left not in variables(right):
            return left, right
    return None


def open_cases(query: Query, splits: int = 0) -> Iterator[Query]:
    """The cases that normal forms do not rule out. If the query has a solution, one of them has."""
    if FALSE in query:
        return
    forms = _Forms()
    try:
        normal = forms.read(query)
        if FALSE in normal:
            return
        test = next((e.args[0] for e in nodes(*normal) if e.op == "select"), None)
    except _Undecided as undecided:
        normal, test = query, undecided.test
    if test is None or splits == _MAX_SPLITS:
        yield normal
    elif test.op == "var":
        for truth in (TRUE, FALSE):
            yield from open_cases(_solved_apart(substituted(query, {test: truth}), splits), splits + 1)
    else:
        for fact, truth in ((test, TRUE), (negation(test), FALSE)):
            yield from open_cases((fact, *substituted(query, {test: truth})), splits + 1)


def few_open_cases(query: Query) -> list[Query]:
    """As `open_cases`, for a query of any origin, which may have far too many."""
    return list(open_cases(solved(query)[0], _MAX_SPLITS - _FEW_SPLITS))


def _solved_apart(query: Query, splits: int) -> Query:
    """With other names for the multiples that there are already."""
    spares = [v for v in variables(*query) if v.value.startswith("multiple ")]
    return solved(substituted(query, {v: variable(f"{splits} {v.value}", INT) for v in spares}))[0]


def _atom(number: int) -> Polynomial:
    return Polynomial.of_sorted((((number,), 1),))


def _times(sign: int, p: Polynomial) -> Polynomial:
    return p if sign > 0 else -p


@lru_cache(maxsize=4096)
def _factors(p: Polynomial) -> tuple[int, list[Polynomial]]:
    """The sign of its leading term, and the atoms that all its terms share, with what is left."""
    shared = list(p.terms[0][0])
    for monomial, _ in p.terms[1:]:
        shared = sorted((Counter(shared) & Counter(monomial)).elements())
    sign = 1 if p.leading > 0 else -1
    found = list(map(_atom, shared))
    if p.terms[1:]:
        size = gcd(*(c for _, c in p.terms)) * sign
        found.append(p.divide(Polynomial([(tuple(shared), 1)]))[0] if shared else p)
        found[-1] = Polynomial.of_sorted(tuple((m, c // size) for m, c in found[-1].terms))
    return sign, found


class _Forms:
    """A sign of 1 says that a value is at least 0, and one of -1 that it is at most 0.

    With a `spare` variable, it raises _Solution at the first equation that it can solve.
    """

    def __init__(self, spare: Expr | None = None) -> None:
        self._spare = spare
        self._atoms: list[Expr] = []
        self._numbers: dict[Expr, int] = {}
        self._quotients: dict[int, tuple[Polynomial, Polynomial]] = {}
        self._values: dict[Expr, Polynomial] = {}
        self._signs: dict[Polynomial, int] = {}
        self._nonzero: set[Polynomial] = set()
        self._zeros: list[Polynomial] = []
        self._true: set[Expr] = set()
        # Each is at least 0.
        self._facts: list[Polynomial] = []

    def read(self, query: Query) -> Query:
        """Raises _Undecided."""
        found, postponed = [], []
        # Simple facts first: they give the signs that the others need.
        ordered = sorted(
            query, key=lambda fact: (fact.op == "not" and fact.args[0].op in ("and", "same"), fact.depth)
        )
        for fact in ordered:
            try:
                found += self._learnt(fact)
                self._true.add(fact)
            except _Undecided:
                postponed.append(fact)
            if FALSE in found:
                return (FALSE,)
        found += [part for fact in postponed for part in self._learnt(fact)]
        return (FALSE,) if self._is_contradictory() else query_of(found)

    def _learnt(self, fact: Expr) -> list[Expr]:
        is_true = fact.op != "not"
        test = fact if is_true else fact.args[0]
        if test.op not in COMPARISONS or test.args[0].type != INT:
            return conjuncts(self._truth(fact))
        a, b = test.args
        normal, difference = self._truth(fact), self._value(a) - self._value(b)
        if not difference.degree:
            return [normal]
        if test.op not in ("eq", "ne"):
            is_above = (test.op in ("gt", "ge")) == is_true
            self._at_least(_times(1 if is_above else -1, difference), (test.op in ("gt", "lt")) == is_true)
        elif (test.op == "ne") == is_true:
            self._nonzero.update(_factors(difference)[1])
        else:
            self._solve(a, b, difference)
            self._zeros.append(difference)
        return [normal]

    def _solve(self, a: Expr, b: Expr, difference: Polynomial) -> None:
        if not self._spare:
            return
        if a.op in _REMAINDERS and b is _ZERO and (divisor := self._value(a.args[1])).terms:
            dividend, divisor = cancel(self._value(a.args[0]), divisor)
            for unit in _factors(divisor)[1] if dividend in (ONE, -ONE) and divisor.degree else ():
                if (v := self._expr(unit)).op == "var" and (sign := self._known_sign(unit)):
                    raise _Solution(v, literal(sign))
            rests = [dividend - divisor * self._value(self._spare)]
        else:
            rests = [factor for factor in _factors(difference)[1] if factor not in self._nonzero]
        for rest in rests if len(rests) == 1 else ():
            for monomial, coefficient in rest.terms:
                v = self._atoms[monomial[0]] if len(monomial) == 1 else _ZERO
                if v.op == "var" and v is not self._spare and abs(coefficient) == 1:
                    value = self._expr(_atom(monomial[0]) - _times(coefficient, rest))
                    if v not in variables(value):
                        raise _Solution(v, value)

    def _at_least(self, p: Polynomial, is_strict: bool) -> None:
        least = p.plus(-is_strict)
        self._facts += [p, least]
        positives = [p] * is_strict + [least.plus(-least.constant)] * (least.constant < 0)
        for positive in positives:
            self._nonzero.update(_factors(positive)[1])
            self._facts.append(positive)

    def _is_contradictory(self) -> bool:
        return any(p.terms and self._known_sign(p) == -1 and self._is_nonzero(p) for p in self._facts)

    def _is_nonzero(self, p: Polynomial) -> bool:
        return bool(p.terms) and self._nonzero.issuperset(_factors(p)[1])

    def _spread(self) -> None:
        """The sign of a product, and of all its factors but one, gives that of the last."""
        size = -1
        while size < len(self._signs):
            size = len(self._signs)
            for p in filter(lambda p: p.degree, self._facts):
                sign, factors = _factors(p)
                unknown = [factor for factor in factors if factor not in self._signs]
                others = [factor for factor in factors if factor in self._signs]
                if len(unknown) == 1 and self._nonzero.issuperset(others):
                    self._signs[unknown[0]] = sign * prod(self._signs[factor] for factor in others)

    def _known_sign(self, p: Polynomial) -> int | None:
        if not p.terms:
            return 1
        self._spread()
        sign, factors = _factors(p)
        return sign * prod(self._signs.get(factor, 0) for factor in factors) or None

    def _sign(self, p: Polynomial) -> int:
        if sign := self._known_sign(p):
            return sign
        if p in self._facts or -p in self._facts:
            return 1 if p in self._facts else -1
        factor = next(factor for factor in _factors(p)[1] if factor not in self._signs)
        raise _Undecided(apply("ge", self._expr(factor), _ZERO))

    def _sign_of(self, e: Expr) -> int:
        if e.op in ("mul", "floordiv", "truncdiv"):
            return self._sign_of(e.args[0]) * self._sign_of(e.args[1])
        if e.op in _REMAINDERS:
            return self._sign_of(e.args[e.op == "floormod"])
        return self._sign(self._value(e))

    def _truth(self, e: Expr) -> Expr:
        if e in self._true:
            return TRUE
        if (e.op in COMPARISONS or e.op == "same") and e.args[0].type == INT:
            difference = self._value(e.args[0]) - self._value(e.args[1])
            op = "eq" if e.op == "same" else e.op
            if e.op == "same" and any(not difference.divide(zero)[1].terms for zero in self._zeros):
                return TRUE
            if op in ("eq", "ne") and e.op != "same" and self._is_nonzero(difference) and difference.degree:
                # Only a fact that came earlier says so, and that one stays.
                return literal(op == "ne", BOOL)
            return fold(apply(op, self._expr(difference), _ZERO))
        if e.op == "not":
            return negation(self._truth(e.args[0]))
        if e.type != BOOL or any(arg.type != BOOL for arg in e.args):
            return e
        return fold(e.with_args(tuple(map(self._truth, e.args))))

    def _value(self, e: Expr) -> Polynomial:
        if e not in self._values:
            self._values[e] = self._expand(e)
        return self._values[e]

    def _expand(self, e: Expr) -> Polynomial:
        op, args = e.op, e.args
        if op == "lit":
            return Polynomial.number(e.value)
        if op in _RING:
            return _RING[op](*map(self._value, args))
        if op == "abs":
            return _times(self._sign(self._value(args[0])), self._value(args[0]))
        if op in _DIVISIONS:
            a, b = map(self._value, args)
            quotient = self._floor(a, b) if op.startswith("floor") else self._truncated(*args)
            return a - b * quotient if op in _REMAINDERS else quotient
        if op == "ceildiv":
            return -self._floor(-self._value(args[0]), self._value(args[1]))
        if op in ("eucdiv", "eucmod") or (op.startswith("total") and self._is_nonzero(self._value(args[1]))):
            a, b = map(self._value, args)
            quotient = self._floor(a, b) if self._sign(b) > 0 else -self._floor(a, -b)
            return a - b * quotient if op.endswith("mod") else quotient
        if (
            op == "cast"
            and args[0].op == "cast"
            and (type := args[0].type).wraps
            and args[0].args[0].type == INT
        ):
            whole, size = self._value(args[0].args[0]), Polynomial.number(1 << type.bits)
            return whole - size * self._floor(whole.plus(-type.lowest), size)
        return self._named(e)

    def _named(self, e: Expr) -> Polynomial:
        if e not in self._numbers:
            self._numbers[e] = len(self._atoms)
            self._atoms.append(e)
        return _atom(self._numbers[e])

    def _expr(self, p: Polynomial) -> Expr:
        terms = [
            reduce(
                lambda a, b: apply("mul", a, b),
                [*[literal(c)] * (c != 1 or not m), *(self._atoms[k] for k in m)],
            )
            for m, c in p.terms
        ]
        return reduce(lambda a, b: apply("add", a, b), terms) if terms else _ZERO

    def _truncated(self, dividend: Expr, divisor: Expr) -> Polynomial:
        a, b = self._value(dividend), self._value(divisor)
        if not b.terms or not a.divide(b)[1].terms:
            return self._floor(a, b)
        above, below = self._sign_of(dividend), self._sign_of(divisor)
        return _times(above * below, self._floor(_times(above, a), _times(below, b)))

    def _floor(self, a: Polynomial, b: Polynomial) -> Polynomial:
        whole, rest, b = floor_parts(a, b)
        if not rest.terms:
            return whole
        if simpler := self._flattened(rest, b) or self._without_remainder(rest, b):
            return whole + self._floor(*simpler)
        made = self._named(apply("floordiv", self._expr(rest), self._expr(b)))
        self._quotients[made.terms[0][0][0]] = rest, b
        return whole + made

    def _flattened(self, a: Polynomial, b: Polynomial) -> tuple[Polynomial, Polynomial] | None:
        """floor((floor(y / m) + q) / k) is floor((y + q * m) / (m * k)) for positive k."""
        for monomial, coefficient in reversed(a.terms):
            is_quotient = len(monomial) == 1 and monomial[0] in self._quotients and abs(coefficient) == 1
            if is_quotient and self._sign(b) == coefficient:
                y, m = self._quotients[monomial[0]]
                q = _times(coefficient, a) - _atom(monomial[0])
                return y + q * m, m * _times(coefficient, b)
        return None

    def _without_remainder(self, a: Polynomial, b: Polynomial) -> tuple[Polynomial, Polynomial] | None:
        """floor((q * c + r) / (c * k)) is floor(q / k) for positive k, if 0 <= r < c."""
        for c in _factors(b)[1]:
            (q, r), (k, left) = a.divide(c), b.divide(c)
            if not left.terms and r in self._facts and (c - r - ONE) in self._facts and self._sign(k) == 1:
                return q, k
        return None
