"""Splits a query on the conditions that choose between values, and pushes equalities through each case.

A solver would compare two circuits that round or divide, bit by bit. In each case they are mostly one.
"""

from collections.abc import Sequence
from itertools import product

from ...ir.expr import FALSE, Expr, apply, literal, negation, nodes, variables
from ...ir.types import BOOL
from . import Query, query_of
from .abstraction import is_costly
from .identities import simplifier
from .order import plain_test

_MAX_FLAGS, _MAX_CONDITIONS = 3, 4
_MAX_EQUATIONS = 3


def choices(parts: Sequence[Expr]) -> list[Expr]:
    """The variables that decide a `select` among the nodes of a query."""
    tests = (e.args[0] for e in parts if e.op == "select" and e.args[0].op == "var")
    return list(dict.fromkeys(tests))[:_MAX_FLAGS]


def conditions(parts: Sequence[Expr]) -> list[Expr]:
    """What chooses the operand of a costly operation, and then what chooses among the results of some."""
    below = nodes(*filter(is_costly, parts))
    above: dict[Expr, None] = {}
    for e in parts:
        if is_costly(e) or any(arg in above for arg in e.args):
            above[e] = None
    tests = (plain_test(e.args[0])[0] for e in (*below, *above) if e.op == "select")
    return list(dict.fromkeys(tests))[:_MAX_CONDITIONS]


def chosen_cases(query: Query, tests: Sequence[Expr]) -> list[Query]:
    """Cases that together have just the solutions of `query`."""
    spellings = [(e, *plain_test(e)) for e in nodes(*query) if e.type == BOOL] if tests else []
    cases = []
    for truths in product((True, False), repeat=len(tests)):
        chosen = dict(zip(tests, truths, strict=True))
        simplify = simplifier(
            {e: literal(chosen[test] == sense, BOOL) for e, test, sense in spellings if test in chosen}
        )
        kept = [test.with_args(tuple(map(simplify, test.args))) for test in tests]
        facts = [test if truth else negation(test) for test, truth in zip(kept, truths, strict=True)]
        cases.append(query_of([*facts, *map(simplify, query)]))
    return cases


def with_equal_operands(query: Query, steps: int = _MAX_EQUATIONS) -> list[Query]:
    """Cases that together have just the solutions of `query`, with a variable put for what it equals."""
    if FALSE in query:
        return []
    operands = variables(*filter(is_costly, nodes(*query)))
    for fact in query if steps else ():
        for v, other in (fact.args, fact.args[::-1]) if fact.op in ("eq", "same") else ():
            if v in operands and v not in variables(other):
                cases = (_given(query, values) for values in _ways_to_be_equal(fact, v, other))
                return [each for case in cases for each in with_equal_operands(case, steps - 1)]
    return [query]


def _ways_to_be_equal(fact: Expr, v: Expr, other: Expr) -> list[dict[Expr, Expr]]:
    if fact.op == "same" or not v.type.is_float:
        return [{v: other}]
    zeros = literal(0.0, v.type), literal(-0.0, v.type)
    return [{v: other}, *({v: a, other: b} for a, b in (zeros, zeros[::-1]))]


def _given(query: Query, values: dict[Expr, Expr]) -> Query:
    """The equations stay, so that a model gives the variable its value."""
    tidy = simplifier({})
    equations = [tidy(apply("same", e, value)) for e, value in values.items()]
    simplify = simplifier({e: tidy(value) for e, value in values.items()})
    return query_of([*map(simplify, query), *equations])
