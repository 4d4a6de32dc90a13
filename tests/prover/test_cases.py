"""Rules that real compilers got wrong, and the same rules mended."""

import pytest

from ruleproof.prover.prove import prove
from tests.prover.oracle import breaks, counterexample_of
from tests.support.files import CASES
from tests.support.reading import rules_in


@pytest.mark.parametrize("rule", rules_in(CASES / "wrong.rules"), ids=lambda rule: rule.id)
def test_wrong_rule_is_refuted(rule):
    instances = rule.meaning.instances()
    outcome = prove(instances)
    assert outcome.verdict == "refuted"
    assert breaks(*counterexample_of(outcome, instances))


@pytest.mark.slow
@pytest.mark.parametrize("rule", rules_in(CASES / "right.rules"), ids=lambda rule: rule.id)
def test_mended_rule_is_proved(rule):
    assert prove(rule.meaning.instances()).verdict == "proved"
