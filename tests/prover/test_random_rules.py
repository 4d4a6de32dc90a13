"""The whole prover, against exhaustive evaluation."""

import random
from collections import Counter

import pytest

from ruleproof.prover.prove import prove
from tests.prover.oracle import breaks, counterexample_of
from tests.prover.random_rules import FAMILIES, random_rule
from tests.support.reading import instances_of

RULES = 50


def disagreement(rule):
    instances = instances_of(rule.text)
    outcome = prove(instances)
    if outcome.verdict == "refuted" and not breaks(*counterexample_of(outcome, instances)):
        return f"a false counterexample: {rule.text}"
    allowed = {rule.verdict}
    if rule.text.startswith("lanes"):
        # What reads across lanes is decided at some lane counts only.
        allowed.add({"proved": "bounded", "vacuous": "unknown"}.get(rule.verdict))
    return None if outcome.verdict in allowed else f"{outcome.verdict}, not {rule.verdict}: {rule.text}"


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_the_verdict_is_that_of_exhaustive_evaluation(family):
    generator = random.Random(family)
    rules = [random_rule(generator, FAMILIES[family]) for _ in range(RULES)]
    assert list(filter(None, map(disagreement, rules))) == []
    failures = Counter(rule.wrong for rule in rules if rule.fires)
    assert failures[0] >= RULES // 4
    assert failures[1] >= RULES // 20
