"""The shipped simplifier rules are proved, reachable, free of loops, and do what their examples say."""

import random
from collections import Counter

import pytest

from ruleproof.compiler import admission
from ruleproof.compiler.examples import check_examples
from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.simplifier import simplify
from ruleproof.replay.cases.edges import instance_cases
from ruleproof.semantics.arithmetic import same_value
from ruleproof.support import shipped
from tests.support.random_text import Expressions

pytestmark = pytest.mark.usefixtures("shared_cache")

RULES = admission.read(sorted(shipped.RULES.glob("*.rules")))
LIBRARY = load()
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)


def test_each_rule_is_proved_at_every_lane_count():
    assert {record.result.verdict for record in admission.prove(RULES)} == {"proved"}


def test_names_are_unique_across_files():
    assert [name for name, count in Counter(rule.id for rule in RULES).items() if count > 1] == []


@pytest.mark.slow
@each_rule
def test_rule_is_reached_and_its_result_settles(rule):
    instances = rule.meaning.instances()
    for instance in (instances[0], instances[-1]):
        case = next(instance_cases(rule, instance, LIBRARY), None)
        assert case, f"other rules take every input at {instance.bindings}"
        assert same_value(simplify(case.program, LIBRARY).program.value(case.inputs), case.right)


def test_each_example_goes_through_its_rule():
    results = check_examples(RULES, RULES)
    assert len(results) == sum(len(rule.examples) for rule in RULES)
    assert [result for result in results if result.failure] == []


@pytest.mark.parametrize("type", ["int", "i8", "u8"])
def test_random_expressions_settle_and_keep_their_value(type):
    generator, changed = random.Random(type), 0
    for _ in range(100):
        text = Expressions(generator, {"x": (type, ""), "y": (type, "")}).of(type, "", 3)
        given = parse_program(text, [f"x: {type}, y: {type}"])
        result, fired = simplify(given, LIBRARY)
        for values in ({"x": 0, "y": 1}, {"x": 7, "y": 3}, {"x": 100, "y": 127}):
            assert given.value(values) in (None, result.value(values)), text
        changed += bool(fired)
    assert changed > 30
