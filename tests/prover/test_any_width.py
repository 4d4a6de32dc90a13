"""One proof for all widths, against exhaustive evaluation with three bits."""

import random
from itertools import product

import pytest

from ruleproof.ir.expr import apply, literal, variable
from ruleproof.ir.types import BOOL, Type
from ruleproof.prover.any_width import at_any_width
from ruleproof.prover.problem import Problem
from ruleproof.prover.search import search
from ruleproof.prover.solver import Budget
from ruleproof.prover.strategies import QUICK, Decider
from tests.support.reading import instances_of


def _number(generator, type, depth):
    op = generator.choice(["add", "sub", "mul", "min", "max", "select", "floordiv"]) if depth else None
    if op is None or generator.random() < 0.25:
        return generator.choice(
            [variable("x", type), variable("y", type), literal(generator.randrange(3), type)]
        )
    arms = [_number(generator, type, depth - 1) for _ in range(2)]
    return apply(op, *[_truth(generator, type, depth - 1)] * (op == "select"), *arms)


def _truth(generator, type, depth):
    return apply(generator.choice(["lt", "le", "eq"]), *(_number(generator, type, depth) for _ in range(2)))


def _is_impossible(problem):
    general = at_any_width(problem)
    return bool(general) and search(general, Decider(Budget(10)), QUICK).impossible


@pytest.mark.slow
@pytest.mark.parametrize("type", [Type("i", 3), Type("u", 3)], ids=str)
def test_it_loses_no_counterexample(type):
    generator, proved = random.Random(type.kind), 0
    rows = [{"x": x, "y": y} for x, y in product(range(type.lowest, type.highest + 1), repeat=2)]
    for _ in range(500):
        lhs = generator.choice([_number, _truth])(generator, type, 2)
        rhs = literal(generator.random() < 0.5, BOOL) if lhs.type == BOOL else _number(generator, type, 1)
        problem = Problem((_truth(generator, type, 1),) * generator.randrange(2), lhs, rhs, ())
        if _is_impossible(problem):
            proved += 1
            assert not any(map(problem.solved_by, rows))
    assert proved > 8


@pytest.mark.parametrize(
    ("rewrite", "is_shared"),
    [
        ("(x + y) * x - x * y => x * x", True),
        ("min(x, y) + max(x, y) => x + y", True),
        ("min(x + y, max(x + y, y)) <= y + 0 * x || x <= x => true", True),
        ("x + y < x + y + 1 => true", False),
        ("x * 2 == y * 2 => x == y", False),
        ("min(x + 1, y + 1) => min(x, y) + 1", False),
        ("x + y => x + y + truncdiv(x, y) * 0", False),
    ],
)
def test_only_what_wrapping_cannot_change_is_shared(rewrite, is_shared):
    (instance,) = instances_of(f"var x, y: i8; {rewrite}")
    assert _is_impossible(Problem(instance.when, instance.lhs, instance.rhs, ())) == is_shared


def test_all_widths_ask_one_question():
    instances = instances_of("for T in i8, u16, i64; var x, y: T; (x + y) - y => x")
    assert len({at_any_width(Problem(each.when, each.lhs, each.rhs, ())) for each in instances}) == 1
