"""Finds a fact about multiples that a model of a query's linear form breaks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from ..ir.expr import COMPARISONS, Expr, all_of, any_of, apply, implies, literal, negation, nodes
from ..ir.types import BOOL, INT
from ..semantics.division import OPERATORS as DIVISIONS
from ..semantics.division import REMAINDERS
from .passes import Query
from .passes.ideals import is_combination
from .passes.monotone import is_hard
from .passes.polynomial import Polynomial, TooLarge

_ZERO, _ONE = literal(0), literal(1)
_MAX_TRIES, _MAX_SCALED_TRIES = 40, 12
_QUOTIENTS = DIVISIONS.keys() - REMAINDERS


class _Term(NamedTuple):
    """What an expression equals, where the conditions hold."""

    value: Polynomial
    conditions: tuple[Expr, ...] = ()


class Divisibility:
    """`value` gives that of an expression in the model."""

    def __init__(self, query: Query, value: Callable[[Expr], Any]) -> None:
        self._value = value
        self._nodes = nodes(*query, operands=self._followed)
        self._atoms: dict[object, int] = {}
        self._terms: dict[Expr, _Term] = {}
        # That each greatest common divisor divides its operands.
        self._definitions: dict[Polynomial, None] = {}

    def _followed(self, e: Expr) -> tuple[Expr, ...]:
        if e.op == "select":
            return e.args[0], e.args[1 if self._value(e.args[0]) else 2]
        if e.op in ("and", "or") and (truth := bool(self._value(e))) == (e.op == "or"):
            return (next(arg for arg in e.args if bool(self._value(arg)) == truth),)
        return () if e.op == "cast" or any(x.type not in (INT, BOOL) for x in e.args) else e.args

    def _atom(self, key: object) -> Polynomial:
        return Polynomial([((self._atoms.setdefault(key, len(self._atoms)),), 1)])

    def _term(self, e: Expr) -> _Term:
        if e not in self._terms:
            self._terms[e] = self._expanded(e)
        return self._terms[e]

    def _expanded(self, e: Expr) -> _Term:
        op = e.op
        if op == "lit":
            return _Term(Polynomial.number(e.value))
        if op == "select":
            test, arm = self._followed(e)
            value, conditions = self._term(arm)
            return _Term(value, (test if self._value(test) else negation(test), *conditions))
        if op == "neg":
            return self._term(apply("sub", _ZERO, *e.args))
        if op not in ("add", "sub", "mul", "gcd", *DIVISIONS) or (
            op in DIVISIONS and not self._value(e.args[1])
        ):
            return _Term(self._atom(e))
        (a, first), (b, second) = map(self._term, e.args)
        if op == "gcd":
            value = self._atom(frozenset([a, b]))
            self._definitions |= dict.fromkeys(each - value * self._atom((value, each)) for each in (a, b))
        elif op in DIVISIONS:
            quotient = self._atom((op[:-3].replace("total", "euc"), a, b))
            value = a - b * quotient if op in REMAINDERS else quotient
            second += (apply("ne", e.args[1], _ZERO),)
        else:
            value = a + b if op == "add" else a - b if op == "sub" else a * b
        return _Term(value, first + second)

    @cached_property
    def _remainders(self) -> list[Expr]:
        """That of each hard division."""
        divisions = [e for e in self._nodes if e.op in DIVISIONS and e.type == INT and e.op != "ceildiv"]
        hard = [e for e in divisions if is_hard(e) and self._value(e.args[1])]
        return list(dict.fromkeys(apply(e.op[:-3] + "mod", *e.args) for e in hard))

    def _alike(self) -> Iterator[tuple[Expr, Expr]]:
        """Remainders by divisors of one size."""
        for a, b in combinations(self._remainders, 2):
            if abs(self._value(a.args[1])) == abs(self._value(b.args[1])):
                yield a, b

    def _candidates(self) -> Iterator[tuple[Expr, Expr]]:
        """Terms that may be multiples of a divisor, or of zero."""
        yield from ((e, e.args[1]) for e in self._remainders)
        yield from ((apply(op, a, b), a.args[1]) for a, b in self._alike() for op in ("sub", "add"))
        divisors = dict.fromkeys(e.args[1] for e in self._remainders)
        for e in self._nodes:
            if e.op in COMPARISONS and e.args[0].type == INT and any(map(is_hard, nodes(e))):
                wanted = (_ZERO,) if e.op in ("eq", "ne") else (*divisors, _ZERO)
                yield from ((apply("sub", *e.args), divisor) for divisor in wanted)

    def _equations(self, pairs: Iterable[tuple[Expr, ...]]) -> list[Expr]:
        return [apply("eq", a, b) for a, b in pairs if self._value(a) == self._value(b)]

    def broken_fact(self) -> Expr | None:
        """It holds at all values. The model's own equations are its premises."""
        value = self._value
        own = self._equations(e.args for e in self._nodes if e.op in ("eq", "ne") and e.args[0].type == INT)
        broken = [
            (term, divisor)
            for term, divisor in dict.fromkeys(self._candidates())
            if value(term) and (divisor is _ZERO or abs(value(term)) < abs(value(divisor)))
        ]
        tries = [(term, divisor, _ONE, own) for term, divisor in broken[:_MAX_TRIES]]
        # What is known of a quotient is known of it times its divisor.
        more = [*own, *self._equations([*self._alike(), *((e, _ZERO) for e in self._remainders)])]
        factors = dict.fromkeys(
            e.args[1] for e in self._nodes if e.op in _QUOTIENTS and e.type == INT and is_hard(e)
        )
        scaled = [(*each, factor, more) for each in broken for factor in factors if value(factor)]
        for term, divisor, factor, equations in (*tries, *scaled[:_MAX_SCALED_TRIES]):
            with suppress(TooLarge):
                premises = self._premises(
                    apply("mul", term, factor), apply("mul", divisor, factor), equations
                )
                if premises is not None:
                    premises += [apply("ne", factor, _ZERO)] * (factor is not _ONE)
                    return implies(all_of(premises), _as_a_multiple(term, divisor))
        return None

    def _premises(self, term: Expr, divisor: Expr, equations: list[Expr]) -> list[Expr] | None:
        """As few as make the term a multiple of the divisor."""
        own, by = self._term(term), self._term(divisor)
        zeros = {e: self._term(apply("sub", *e.args)) for e in equations}

        def suffice(some: list[Expr]) -> bool:
            return is_combination(own.value, [by.value, *(zeros[e].value for e in some), *self._definitions])

        needed = list(zeros)
        if not suffice(needed):
            return None
        for each in sorted(zeros, key=lambda e: -e.depth):
            needed = fewer if suffice(fewer := [e for e in needed if e is not each]) else needed
        return [*own.conditions, *by.conditions, *(c for e in needed for c in (e, *zeros[e].conditions))]


def _as_a_multiple(term: Expr, divisor: Expr) -> Expr:
    """What is linear about being one."""
    is_large = all_of([apply("ne", divisor, _ZERO), apply("ge", apply("abs", term), apply("abs", divisor))])
    return any_of([apply("eq", term, _ZERO), *[is_large] * (divisor is not _ZERO)])
