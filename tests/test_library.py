"""The shipped simplifier rules are proved, reachable, free of loops, and do what their examples say."""

import random
from collections import Counter

import pytest

from tests.language.random_text import Expressions
from tests.language.reading import expression
from tests.rewriting import Rewriter, instantiate
from verifier.frontends.language.files import shipped_rules
from verifier.ir.expr import FALSE, apply, literal, variable, variables
from verifier.ir.printer import show, shown_operands
from verifier.ir.types import Lanes
from verifier.prover.prove import prove
from verifier.semantics.evaluate import evaluate

LIBRARY = Rewriter(sorted(shipped_rules().glob("*.rules")))
each_rule = pytest.mark.parametrize("rule", LIBRARY.rules, ids=lambda rule: rule.id)


@each_rule
def test_rule_is_proved(rule):
    assert prove(rule.meaning.instances()).verdict == "proved"


def test_names_are_unique_across_files():
    assert [name for name, count in Counter(rule.id for rule in LIBRARY.rules).items() if count > 1] == []


def inputs_of(rule, instance):
    """The left side with random constants, and the conditions on its variables."""
    generator = random.Random(0)
    for _ in range(3000):
        bound = {symbol: literal(4) for symbol in instance.lane_symbols}
        for v in variables(instance.lhs):
            type = v.type.with_lanes(v.type.lanes and Lanes(4))
            number = generator.choice((2, 3, 4, 5, 7, 8, 16, 24, 64, -1))
            if v.value in rule.constants:
                bound[v.value] = literal(type.wrap(number) if type.wraps else number, type)
            else:
                bound.setdefault(v.value, variable(v.value, type))
        facts = [instantiate(condition, bound) for condition in instance.when]
        if FALSE not in facts:
            yield instantiate(instance.lhs, bound), facts


@each_rule
def test_rule_is_reached_and_its_result_settles(rule):
    instances = rule.meaning.instances()
    for instance in (instances[0], instances[-1]):
        for given, facts in inputs_of(rule, instance):
            operands_are_simple = all(LIBRARY.simplify(arg, facts)[0] is arg for arg in shown_operands(given))
            if operands_are_simple and LIBRARY.first_match(given, facts)[0] is rule:
                assert LIBRARY.simplify(given, facts)[0] is not given
                break
        else:
            pytest.fail(f"other rules take every input at {instance.bindings}")


@pytest.mark.parametrize(
    ("rule", "example"),
    [pytest.param(rule, example, id=rule.id) for rule in LIBRARY.rules for example in rule.examples],
)
def test_example_goes_through_its_rule(rule, example):
    facts = [apply("le", *pair) for v, low, high in example.ranges for pair in ((low, v), (v, high))]
    result, fired = LIBRARY.simplify(example.given, facts)
    assert show(result) == show(example.expected)
    assert rule.id in fired


@pytest.mark.parametrize("type", ["int", "i8", "u8"])
def test_random_expressions_settle_and_keep_their_value(type):
    generator, changed = random.Random(type), 0
    for _ in range(100):
        text = Expressions(generator, {"x": (type, ""), "y": (type, "")}).of(type, "", 3)
        given = expression(text, x=type, y=type)
        result, fired = LIBRARY.simplify(given)
        for values in ({"x": 0, "y": 1}, {"x": 7, "y": 3}, {"x": 100, "y": 127}):
            assert evaluate(given, values) in (None, evaluate(result, values)), text
        changed += bool(fired)
    assert changed > 30
