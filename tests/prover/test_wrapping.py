"""Introduced overflow, against exhaustive evaluation with three-bit integers."""

import random
from collections import Counter
from itertools import product

import pytest

from ruleproof.ir.expr import apply, nodes, variable, variables
from ruleproof.ir.rule import Instance, Instances, MachineValue
from ruleproof.ir.types import INT, Type
from ruleproof.prover.result import decide
from ruleproof.semantics.evaluate import Evaluator
from tests.support.reading import instances_of

I3 = Type("i", 3)
_OVERFLOWING = ("add", "sub", "mul", "neg", "floordiv")
_OPERANDS = ("x", "y", "z", "x", "y", "z", "1", "(x + y)", "(y - z)", "min(x, z)", "(z * 2)")
# All hold over the integers.
_IDENTITIES = [
    "{a} < {b} => {a} - {b} < 0",
    "{a} - {b} < 0 => {a} < {b}",
    "{a} + {c} == {b} => {a} == {b} - {c}",
    "({a} - {b}) + {c} => ({a} + {c}) - {b}",
    "min({a} - {b}, {c}) + {b} => min({a}, {c} + {b})",
    "min({a} + {c}, {b} + {c}) => min({a}, {b}) + {c}",
    "min({a}, {b}) + {c} => min({a} + {c}, {b} + {c})",
    "max({a}, {b}) => {a} + {b} - min({a}, {b})",
    "{a} * {c} + {b} * {c} => ({a} + {b}) * {c}",
    "floordiv({a} * 2 + {b}, 2) => {a} + floordiv({b}, 2)",
    "{a} + floordiv({b}, 2) => floordiv({a} * 2 + {b}, 2)",
    "{a} - floordiv({b}, 3) * 3 + {b} => {a} + floormod({b}, 3)",
    "select({a} < {b}, {b} - {a}, {a} - {b}) => max({a} - {b}, {b} - {a})",
    "select({a} < 0, {b}, {c}) + {a} => select({a} < 0, {b} + {a}, {c} + {a})",
    "min(select({a} < 0, {b}, {c}) + {a}, 1) => select({a} < 0, min({b} + {a}, 1), min({c} + {a}, 1))",
    "min(select({a} < 0, {b}, {c}), 1) => select({a} < 0, min({b} + {a}, 1 + {a}) - {a}, min({c}, 1))",
]


def _instance(rewrite, type):
    names = [name for name in "xyz" if name in rewrite.replace("max", "").partition("=>")[0]]
    return instances_of(f"var {', '.join(names)}: {type}; {rewrite}")[0]


def _on_three_bits(instance):
    def values(side, ops):
        return [MachineValue(e, I3) for e in nodes(side) if e.op in ops]

    left = values(instance.lhs, (*_OVERFLOWING, "var"))
    right = [value for value in values(instance.rhs, _OVERFLOWING) if value not in left]
    return instance._replace(machine_values=tuple(left), computed=tuple(right))


def _faults(exact, wrapping):
    names = [v.value for v in variables(exact.lhs)]
    for row in product(range(-4, 4), repeat=len(names)):
        values = dict(zip(names, row, strict=True))
        at = Evaluator(values)
        fits = all(-4 <= at.value(e) < 4 for e in nodes(exact.lhs) if e.type == INT)
        if fits and at.value(exact.lhs) != (right := at.value(wrapping.rhs)):
            yield values, right


@pytest.mark.slow
def test_the_verdict_is_that_of_exhaustive_evaluation():
    generator, seen = random.Random(0), Counter()
    for identity in _IDENTITIES * 8:
        operands = {"a": generator.choice("xyz"), **{n: generator.choice(_OPERANDS) for n in "bc"}}
        rewrite = identity.format(**operands)
        exact = _instance(rewrite, "int")
        faults = list(_faults(exact, _instance(rewrite, "i3")))
        result = decide(Instances((_on_three_bits(exact),)), 10)
        assert result.verdict == ("conditional" if faults else "proved"), rewrite
        if found := result.counterexample:
            assert (found["values"], found["rhs"]) in faults, rewrite
        seen[result.verdict] += 1
    assert min(seen["proved"], seen["conditional"]) >= 20


@pytest.mark.parametrize(("bits", "verdict"), [(3, "conditional"), (6, "proved")])
def test_a_sum_wraps_before_it_is_widened(bits, verdict):
    x, y, z = (variable(name, INT) for name in "xyz")
    wide, left = Type("i", 6), apply("add", x, apply("add", y, z))
    right = apply("add", apply("add", x, y), z)
    machine = (
        *(MachineValue(v, I3) for v in (x, y, z)),
        *(MachineValue(e, wide) for e in (left, left.args[1])),
    )
    computed = (MachineValue(right.args[0], Type("i", bits)), MachineValue(right, wide))
    instance = Instance(left, right, machine_values=machine, computed=computed)
    assert decide(Instances((instance,)), 10).verdict == verdict


def test_an_overflow_in_code_that_was_not_understood_is_unsupported():
    instance = _on_three_bits(_instance("x < y => x - y < 0", "int"))._replace(doubt="a call")
    assert decide(Instances((instance,)), 10)[:3] == ("unsupported", "", "a call")
