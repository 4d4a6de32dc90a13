"""Instances that over-approximate their code, or that stand for a misbehaving compiler."""

import pytest

from ruleproof.ir.rule import Assumption, Basis, Instances
from ruleproof.prover.result import decide
from tests.support.reading import instances_of

RIGHT, WRONG = "var x: int; x + 0 => x", "var x: int; x + 1 => x"
AT_SEVEN, NEVER = "var x: int; when x == 7; x => x", "var x: int; when x < x; x => x"


def instance(text, **fields):
    return instances_of(text)[0]._replace(**fields)


@pytest.mark.parametrize(
    ("instances", "verdict", "reason"),
    [
        ([instance(RIGHT, doubt="a call")], "proved", ""),
        ([instance(RIGHT), instance(WRONG, doubt="a call")], "unsupported", "a call"),
        ([instance(WRONG, doubt="a call"), instance(WRONG)], "refuted", ""),
        ([instance(RIGHT), instance(AT_SEVEN, fault="ill-typed")], "refuted", "ill-typed"),
        ([instance(RIGHT), instance(NEVER, fault="ill-typed")], "proved", ""),
        ([instance(RIGHT), instance(AT_SEVEN, fault="ill-typed", doubt="a call")], "unsupported", "a call"),
    ],
)
def test_verdict(instances, verdict, reason):
    result = decide(Instances(tuple(instances)), 10)
    assert (result.verdict, result.reason) == (verdict, reason)


def test_a_fault_has_a_witness_and_no_right_value():
    found = decide(Instances((instance(AT_SEVEN, fault="ill-typed"),)), 10).counterexample
    assert (found["values"], found["rhs"]) == ({"x": 7}, None)


def test_a_fault_that_cannot_happen_is_no_sign_of_life():
    assert decide(Instances((instance(NEVER), instance(NEVER, fault="ill-typed"))), 10).verdict == "vacuous"


def test_a_fault_that_the_context_rules_out_names_that_context():
    fact = Assumption(Basis.EARLIER_RULE, "earlier", instance("var x: int; x != 7 => true").lhs)
    result = decide(Instances((instance(RIGHT), instance(AT_SEVEN, fault="ill-typed", context=(fact,)))), 10)
    assert (result.verdict, result.assumes, result.shadowed) == ("proved", ("earlier",), False)
