"""Algebra for one path through code that takes remainders and greatest common divisors."""

from collections.abc import Iterator
from itertools import combinations

from ...ir.expr import Expr, any_of, apply, implies, literal, rebuilder, variable
from ...ir.types import INT
from ...semantics.division import REMAINDERS
from ...semantics.evaluate import fold
from . import Query, query_of
from .algebra import Algebra
from .equalities import isolate
from .lemmas import product_lemmas
from .monotone import EUCLIDEAN
from .polynomial import Polynomial

_ZERO = literal(0)
# A comparison with a number this large is about overflow, and seldom matters to the algebra.
LARGE = 127
_MAX_STEPS = 40
_MAX_MULTIPLES = 14


def without_gcds(query: Query) -> Query:
    """Each greatest common divisor becomes some common divisor. A cofactor says that it is the greatest."""
    facts: list[Expr] = []

    # For the operands of each: the divisor, and what it is multiplied by to give each of them.
    factored: dict[frozenset[Expr], tuple[Expr, dict[Expr, Expr]]] = {}

    def factor(operands: tuple[Expr, ...]) -> tuple[Expr, dict[Expr, Expr]]:
        divisor, times = variable(f"divisor {len(facts)}", INT), {}
        facts.append(apply("ge", divisor, _ZERO))
        for operand in dict.fromkeys(operands):
            times[operand] = variable(f"times {len(facts)}", INT)
            facts.append(apply("eq", operand, apply("mul", divisor, times[operand])))
            facts.append(any_of([apply("eq", operand, _ZERO), apply("gt", divisor, _ZERO)]))
        return divisor, times

    def step(e: Expr) -> Expr:
        if e.op not in EUCLIDEAN:
            return e
        if (key := frozenset(e.args)) not in factored:
            factored[key] = factor(e.args)
        divisor, times = factored[key]
        if e.op == "gcd":
            return divisor
        u, v = (variable(f"cofactor {len(facts)} {name}", INT) for name in "uv")
        p, q = (times[operand] for operand in e.args)
        facts.append(apply("eq", apply("mul", u, p), apply("sub", literal(1), apply("mul", v, q))))
        return u

    rebuild = rebuilder(step, {})
    rebuilt = [rebuild(fact) for fact in query]
    return query_of([*facts, *rebuilt])


def solved(query: Query) -> Query:
    """Substitutes each equation that gives a variable. Unlike `solve_equalities`, it keeps no way back."""
    facts, used = query, Query()
    for step in range(_MAX_STEPS):
        # An equation between plain terms comes first, since it costs nothing.
        equations = sorted(
            (f for f in facts if f.op == "eq" and f.args[0].type == INT), key=lambda f: f.depth
        )
        found = next(((fact, each) for fact in equations for each in _solutions(fact, step)), None)
        if found is None:
            break
        fact, solution = found
        rebuild = rebuilder(fold, dict([solution]))
        # A remainder is known by the other side, wherever else it stands.
        known = [(a, b) for a, b in (fact.args, fact.args[::-1]) if a.op in REMAINDERS][:1]
        name = rebuilder(fold, dict(known))
        facts = query_of([rebuild(name(each)) for each in facts if each is not fact])
        used = query_of([rebuild(each) for each in (*used, fact)])
    return query_of([*facts, *used])


def _solutions(fact: Expr, step: int) -> Iterator[tuple[Expr, Expr]]:
    if any(side.op == "lit" and abs(side.value) >= LARGE for side in fact.args):
        return
    sides = (fact.args, fact.args[::-1])
    yield from filter(None, (isolate(left, right) for left, right in sides))
    for left, right in sides:
        if left.op in REMAINDERS and left.op != "totalmod":
            multiple = apply("mul", variable(f"multiple {step}", INT), left.args[1])
            yield from filter(None, [isolate(left.args[0], apply("add", multiple, right))])


class Multiples(Algebra):
    """A product that equals a multiple of a divisor is written as that multiple before it is divided."""

    def __init__(self, query: Query) -> None:
        self._equations = [fact.args for fact in query if fact.op == "eq" and fact.args[0].op == "mul"]
        super().__init__(query)

    def _floor(self, a: Polynomial, b: Polynomial) -> Polynomial:
        equations, self._equations = self._equations, []
        for sides in equations if b.degree else ():
            left, right = map(self._value, sides)
            if len(left) == len(right) == 1 and left[0][1].degree:
                times, rest = a.divide(left[0][1])
                a = rest + times * right[0][1]
        self._equations = equations
        return super()._floor(a, b)

    def with_lemmas(self) -> Query:
        """Two multiples of a number are equal, or at least that number apart."""
        forms, lemmas = self.forms, []
        compared = dict(forms.compared)
        atoms = [
            Polynomial([((k,), 1)]) for e, k in forms.atoms.items() if str(e.value).startswith("divisor")
        ]
        for d in dict.fromkeys([*atoms, *(divisor for _, divisor in self.quotients if divisor.degree)]):
            parts = [(p - p.divide(d)[1]) for p in compared]
            multiples = [p for p in dict.fromkeys(parts) if p.degree > d.degree][:_MAX_MULTIPLES]
            pairs = [m for p, q in combinations(multiples, 2) for m in (p - q, p + q) if m.degree > d.degree]
            for m in dict.fromkeys([*multiples, *pairs]):
                for near in (m, m - d, m + d) if m in multiples else (m,):
                    apart = [forms.zero(near), forms.non_negative(near - d), forms.non_negative(-near - d)]
                    lemmas.append(implies(forms.positive(d), any_of(apart)))
        forms.compared = compared
        return query_of([*self.linear, *lemmas, *product_lemmas(self, new_products=0)])
