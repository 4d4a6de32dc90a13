"""Expands an integer query to polynomials, and replaces each division by a variable for its quotient.

Multiples of the divisor are pulled out of each quotient, common factors are cancelled, and equal
quotients share one variable. Most identities about division then hold term by term.
"""

import operator
from collections.abc import Callable, Iterable

from ...ir.expr import COMPARISONS, FALSE, TRUE, Expr, all_of, any_of, conjuncts, implies, negation
from ...ir.types import INT
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.division import REMAINDERS
from ...semantics.evaluate import fold
from . import Query, query_of
from .linear import LinearForms
from .polynomial import ONE, ZERO, Polynomial, floor_parts

Guard = tuple[Expr, ...]
# A value by cases. The guards exclude each other, and one of them holds.
Cases = list[tuple[Guard, Polynomial]]

_MAX_CASES = 12
_RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def _just(p: Polynomial) -> Cases:
    return [((), p)]


def _under(guard: Iterable[Expr], cases: Cases) -> Cases:
    tests = tuple([test for test in guard if test is not TRUE])
    if not tests:
        return cases
    opposites = {FALSE, *map(negation, tests)}
    if FALSE in tests:
        return []
    return [(tuple(dict.fromkeys(tests + inner)), p) for inner, p in cases if opposites.isdisjoint(inner)]


def _choose(test: Expr, a: Cases, b: Cases) -> Cases:
    return _under([test], a) + _under([negation(test)], b)


class Algebra:
    """`linear` leaves out what products mean. With `forms.products()` it is equivalent to the query."""

    def __init__(self, query: Query, nested: bool = False) -> None:
        """`nested` also says what a division by a product is, when it is done one factor at a time."""
        self._nested = nested
        self.forms = LinearForms()
        # (dividend, divisor) to quotient, rounded down.
        self.quotients: dict[tuple[Polynomial, Polynomial], Polynomial] = {}
        self._definitions: list[Expr] = []
        self._cases: dict[Expr, Cases] = {}
        self._truths: dict[Expr, Expr] = {}
        facts = []
        # Shallow facts first: they give the signs that spare the deeper ones a case split.
        for fact in sorted(query, key=lambda fact: fact.depth):
            for part in conjuncts(self._truth(fact)):
                facts.append(part)
                self.forms.learn(part)
        self.linear = query_of([*facts, *self._definitions])

    def _truth(self, e: Expr) -> Expr:
        if e not in self._truths:
            if (e.op in COMPARISONS or e.op == "same") and e.args[0].type == INT:
                pairs = self._pairs(*e.args)
                tests = [self._compare(e.op, a - b) for _, a, b in pairs]
                alike = len(set(tests)) == 1
                cases = (all_of([*guard, test]) for (guard, _, _), test in zip(pairs, tests, strict=True))
                self._truths[e] = tests[0] if alike else any_of(cases)
            elif e.op == "not":
                self._truths[e] = negation(self._truth(e.args[0]))
            else:
                self._truths[e] = fold(e.with_args(tuple([self._truth(arg) for arg in e.args])))
        return self._truths[e]

    def _compare(self, op: str, difference: Polynomial) -> Expr:
        if op in ("eq", "same", "ne"):
            test = self.forms.zero(difference)
        else:
            test = self.forms.non_negative(difference if op in ("ge", "lt") else -difference)
        return negation(test) if op in ("ne", "lt", "gt") else test

    def _pairs(self, left: Expr, right: Expr) -> list[tuple[Guard, Polynomial, Polynomial]]:
        others = self._value(right)
        return [(both, a, b) for guard, a in self._value(left) for both, b in _under(guard, others)]

    def _combine(self, e: Expr, function: Callable[[Polynomial, Polynomial], Cases]) -> Cases:
        return [case for guard, a, b in self._pairs(*e.args) for case in _under(guard, function(a, b))]

    def _value(self, e: Expr) -> Cases:
        if e not in self._cases:
            cases = self._expand(e)
            if len({p for _, p in cases}) == 1:
                cases = _just(cases[0][1])
            elif len(cases) > _MAX_CASES:
                name = self.forms.fresh("choice")
                self._definitions += [implies(all_of(guard), self.forms.zero(name - p)) for guard, p in cases]
                cases = _just(name)
            self._cases[e] = cases
        return self._cases[e]

    def _expand(self, e: Expr) -> Cases:
        op, forms = e.op, self.forms
        if op == "lit":
            return _just(Polynomial.number(e.value))
        if op in _RING:
            return [(guard, _RING[op](a, b)) for guard, a, b in self._pairs(*e.args)]
        if op in DIVISIONS:
            return self._combine(e, lambda a, b: self._divide(op, a, b))
        if op in ("min", "max"):
            order = "lt" if op == "min" else "gt"
            return self._combine(e, lambda a, b: _choose(self._compare(order, a - b), _just(a), _just(b)))
        if op == "neg":
            return [(guard, -p) for guard, p in self._value(e.args[0])]
        if op == "abs":
            signed = [
                (g, _choose(forms.non_negative(p), _just(p), _just(-p))) for g, p in self._value(e.args[0])
            ]
            return [case for guard, cases in signed for case in _under(guard, cases)]
        if op == "select":
            return _choose(self._truth(e.args[0]), self._value(e.args[1]), self._value(e.args[2]))
        if op == "require":
            return self._value(e.args[1])
        return _just(forms.atom(e))

    def _divide(self, op: str, a: Polynomial, b: Polynomial) -> Cases:
        forms = self.forms
        if op == "ceildiv":
            return _just(-self._floor(-a, b))
        floor = self._floor(a, b)
        # The other roundings are one above the floor when they round up and the division is inexact.
        rounds_up = FALSE
        if op.startswith(("euc", "total")):
            rounds_up = negation(forms.non_negative(b))
        elif op.startswith("trunc"):
            a_up, b_up = forms.non_negative(a), forms.non_negative(b)
            rounds_up = any_of([all_of([a_up, negation(b_up)]), all_of([negation(a_up), b_up])])
        if rounds_up is not FALSE:
            rounds_up = all_of([rounds_up, negation(forms.zero(a - b * floor))])
        cases = _choose(rounds_up, _just(floor + ONE), _just(floor))
        if op in REMAINDERS:
            cases = [(guard, a - b * quotient) for guard, quotient in cases]
        return _choose(forms.zero(b), _just(ZERO), cases) if op.startswith("total") else cases

    def _floor(self, a: Polynomial, b: Polynomial) -> Polynomial:
        whole, rest, b = floor_parts(a, b)
        if not rest.terms:
            return whole
        if (rest, b) not in self.quotients:
            forms = self.forms
            quotient = self.quotients[rest, b] = forms.fresh("quotient")
            remainder = rest - b * quotient
            for divisor, left in ((b, remainder), (-b, -remainder)):
                if (sign := forms.positive(divisor)) is not FALSE:
                    inside = all_of([forms.non_negative(left), forms.positive(divisor - left)])
                    self._definitions.append(implies(sign, inside))
            if self._nested and len(b.terms) == 1 and (b.degree > 1 or (b.degree and b.leading > 1)):
                self._in_two_steps(rest, b, quotient)
        return whole + self.quotients[rest, b]

    def _in_two_steps(self, a: Polynomial, b: Polynomial, quotient: Polynomial) -> None:
        """floor(a / (m * k)) is floor(floor(a / m) / k) for positive k."""
        for atom in dict.fromkeys(b.terms[0][0]):
            if any(atom in monomial for monomial, _ in a.terms):
                m = Polynomial([((atom,), 1)])
                k, _ = b.divide(m)
                applies = all_of([self.forms.positive(k), negation(self.forms.zero(m))])
                self._definitions.append(
                    implies(applies, self.forms.zero(quotient - self._floor(self._floor(a, m), k)))
                )
