"""Writes comparisons of polynomials as linear facts, with one variable for each product."""

import math
from functools import reduce

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation, variable
from ...ir.types import INT
from .polynomial import Monomial, Polynomial


class LinearForms:
    def __init__(self) -> None:
        self.atoms: dict[Expr, int] = {}
        self.monomials: dict[Monomial, Expr] = {}
        # Each polynomial whose sign some fact asks about.
        self.compared: dict[Polynomial, None] = {}
        self._splits: dict[tuple[tuple[Monomial, int], ...], tuple[Polynomial, Expr, int]] = {}
        self._lower: dict[Expr, int] = {}
        self._upper: dict[Expr, int] = {}
        self._known_false: set[Expr] = set()

    def atom(self, e: Expr) -> Polynomial:
        number = self.atoms.setdefault(e, len(self.atoms))
        self.monomials[(number,)] = e
        return Polynomial([((number,), 1)])

    def fresh(self, purpose: str) -> Polynomial:
        return self.atom(variable(f"{purpose} {len(self.atoms)}", INT))

    def learn(self, fact: Expr) -> None:
        """Notes a fact of the query, which then settles later comparisons that it implies."""
        test = negation(fact) if fact.op == "not" else fact
        if test.op == "ge" and test is fact:
            self._lower[test.args[0]] = test.args[1].value
        elif test.op == "ge":
            self._upper[test.args[0]] = test.args[1].value - 1
        elif test is not fact:
            self._known_false.add(test)

    def _sum(self, p: Polynomial) -> Expr:
        terms = []
        for monomial, coefficient in p.terms:
            if monomial not in self.monomials:
                self.monomials[monomial] = variable(f"product {len(self.monomials)}", INT)
            term = self.monomials[monomial]
            terms.append(term if coefficient == 1 else apply("mul", literal(coefficient), term))
        return reduce(lambda a, b: apply("add", a, b), terms)

    def _split(self, p: Polynomial) -> tuple[Polynomial, Expr, int]:
        """The non-constant part of `p` over its content, its sum, and that content, signed as `p` leads."""
        terms = p.varying
        if terms not in self._splits:
            content = math.gcd(*[c for _, c in terms]) * (1 if p.leading > 0 else -1)
            part = Polynomial.of_sorted(tuple([(m, c // content) for m, c in terms]))
            self._splits[terms] = part, self._sum(part), content
        return self._splits[terms]

    def _bounds(self, part: Polynomial, form: Expr) -> tuple[float, float]:
        low = self._lower.get(form, -math.inf)
        if len(part.terms) == 1 and part.degree > 1:
            lows = [self._lower.get(self.monomials[(atom,)], -1) for atom in part.terms[0][0]]
            if min(lows) >= 0:
                low = max(low, math.prod(lows))
        return low, self._upper.get(form, math.inf)

    def non_negative(self, p: Polynomial) -> Expr:
        if not p.degree:
            return TRUE if p.constant >= 0 else FALSE
        if p.leading < 0:
            return negation(self.non_negative((-p).plus(-1)))
        part, form, content = self._split(p)
        least = -(p.constant // content)
        self.compared[part.plus(-least)] = None
        low, high = self._bounds(part, form)
        return TRUE if low >= least else FALSE if high < least else apply("ge", form, literal(least))

    def positive(self, p: Polynomial) -> Expr:
        return self.non_negative(p.plus(-1))

    def zero(self, p: Polynomial) -> Expr:
        if not p.degree:
            return FALSE if p.constant else TRUE
        part, form, content = self._split(p)
        if p.constant % content:
            return FALSE
        value = -p.constant // content
        self.compared[part.plus(-value)] = None
        low, high = self._bounds(part, form)
        test = apply("eq", form, literal(value))
        return test if low <= value <= high and test not in self._known_false else FALSE

    def products(self) -> list[Expr]:
        """What each product's variable stands for."""
        return [
            apply(
                "eq",
                e,
                reduce(lambda a, b: apply("mul", a, b), [self.monomials[(atom,)] for atom in monomial]),
            )
            for monomial, e in self.monomials.items()
            if len(monomial) > 1
        ]
