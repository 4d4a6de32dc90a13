"""Normal forms of quotients lose no solution, and see through the identities of splits."""

import random

import pytest

from ruleproof.ir.expr import FALSE, apply, literal, negation, variable, variables
from ruleproof.ir.types import INT
from ruleproof.prover.passes.quotients import open_cases, solved
from ruleproof.semantics.evaluate import Evaluator

X, M, K = NAMES = [variable(name, INT) for name in "xmk"]
ZERO = literal(0)
OPERATORS = ("floordiv", "truncdiv", "floormod", "truncmod") * 2 + ("mul", "add", "sub")
OTHER_ROUNDINGS = ("eucdiv", "eucmod", "totaldiv", "totalmod", "ceildiv", "floordiv", "mul", "add")


def term(rng, depth, operators):
    if not depth:
        return rng.choice([X, X, M, K, literal(rng.randint(-3, 3))])
    right = rng.choice([M, K, apply("mul", M, K), term(rng, depth - 1, operators)])
    return apply(rng.choice(operators), term(rng, depth - 1, operators), right)


def true_facts(rng, evaluator, operators):
    for depth in (0, 0, 1, 1, 2, 3):
        a, b = term(rng, depth, operators), rng.choice([ZERO, term(rng, rng.randint(0, depth), operators)])
        fact = apply(rng.choice(("eq", "lt", "le", "ne")), a, b)
        if (truth := evaluator.value(fact)) is not None:
            yield fact if truth else negation(fact)


@pytest.mark.slow
@pytest.mark.parametrize(("operators", "count"), [(OPERATORS, 400), (OTHER_ROUNDINGS, 120)])
def test_no_solution_is_lost(operators, count):
    rng = random.Random(0)
    for _ in range(count):
        evaluator = Evaluator({v.value: rng.randint(-7, 7) for v in NAMES})
        query = tuple(true_facts(rng, evaluator, operators))
        assert any(all(map(evaluator.holds, case)) for case in open_cases(query)), query
        simpler, _ = solved(query)
        assert FALSE not in simpler, query
        assert next(open_cases(simpler), None) is not None, query


@pytest.mark.parametrize(
    ("op", "sign", "holds"), [("floordiv", "gt", True), ("truncdiv", "ne", True), ("floordiv", "ne", False)]
)
def test_a_quotient_of_a_quotient(op, sign, holds):
    differ = negation(apply("same", apply(op, apply(op, X, M), K), apply(op, X, apply("mul", M, K))))
    left = list(open_cases((apply("ne", M, ZERO), apply(sign, K, ZERO), differ)))
    assert all(X in variables(*case) for case in left)
    assert (not left) == holds
