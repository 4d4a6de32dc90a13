"""Rules that real compilers got wrong, and the same rules mended."""

import pytest

from ruleproof.prover import bitwuzla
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


@pytest.mark.slow
@pytest.mark.parametrize("rule", rules_in(CASES / "hard.rules"), ids=lambda rule: rule.id)
def test_hard_rule_is_decided_even_without_bitwuzla(rule, monkeypatch):
    monkeypatch.setattr(bitwuzla, "_library", lambda: None)
    instances = rule.meaning.instances()
    outcome = prove(instances)
    assert outcome.verdict == ("refuted" if rule.id.startswith("wrong") else "proved")
    assert outcome.verdict == "proved" or breaks(*counterexample_of(outcome, instances))
