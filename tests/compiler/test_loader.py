"""The loader is the gate."""

import pickle

import pytest

from ruleproof.compiler import admission
from ruleproof.compiler.errors import RulesRefused
from ruleproof.compiler.index import RuleIndex
from ruleproof.compiler.matching import Rewrite
from ruleproof.compiler.packing import PackedShelf, pack
from ruleproof.compiler.terms import is_nan_choice
from ruleproof.ir.expr import NanBits, apply, variable
from ruleproof.ir.types import INT
from ruleproof.prover.outcome import Verdict
from ruleproof.prover.result import Result
from tests.support.command_line import ruleproof
from tests.support.files import rule_file
from tests.support.simplifying import alone, simplified

HALVE = "rule halve; var x: {}; truncdiv(x, 2) => x >> 1"


def test_a_proved_rule_is_loaded_at_its_types_only(tmp_path):
    rules = alone(tmp_path, HALVE.format("u8"))
    assert simplified("truncdiv(x, 2)", "x: u8", rules) == "x >> 1"
    assert simplified("truncdiv(x, 2)", "x: i8", rules) == "truncdiv(x, 2)"
    assert simplified("truncdiv(x, 2)", "x: u8[4]", rules) == "truncdiv(x, broadcast(2, 4))"


def test_one_refuted_rule_refuses_the_set_and_shows_its_counterexample(tmp_path):
    path = rule_file(tmp_path, f"rule fine; var x: u8; x + 0 => x; {HALVE.format('i8')}")
    result = ruleproof("simplify", "1", "--rules", path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"{path}:4: refuted halve" in result.stderr
    assert "x = -1" in result.stderr
    assert result.stderr.endswith("the rules were not loaded: 1 rule has no proof\n")


def test_a_vacuous_rule_is_refused(tmp_path):
    with pytest.raises(RulesRefused, match="vacuous never"):
        alone(tmp_path, "rule never; var x: u8; when x < 0; abs(x) => -x")


def test_an_undecided_rule_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "results_of", lambda *_: ([Result(Verdict.UNKNOWN)], 1))
    with pytest.raises(RulesRefused, match="unknown halve"):
        alone(tmp_path, HALVE.format("u8"))


def test_a_cached_proof_does_not_outlive_an_edit_to_a_definition(tmp_path):
    rule_file(tmp_path, "def half(x: u8) -> u8 = x >> 1", "half.defs")
    text = 'use "half.defs"; rule halve; var x: u8; truncdiv(x, 2) => half(x)'
    assert simplified("truncdiv(x, 2)", "x: u8", alone(tmp_path, text)) == "half(x)"
    rule_file(tmp_path, "def half(x: u8) -> u8 = x >> 2", "half.defs")
    with pytest.raises(RulesRefused):
        alone(tmp_path, text)


@pytest.mark.parametrize("force", [(), ("--load-unproved",)])
def test_a_waived_rule_is_left_out(tmp_path, shared_cache, force):
    path = rule_file(tmp_path, HALVE.format("i8") + '; waive "x is never negative"')
    result = ruleproof("simplify", "truncdiv(x, 2)", "--var", "x: i8", "--rules", path, *force)
    assert (result.exit_code, result.stdout) == (0, "truncdiv(x, 2)\n")
    assert "waived, and so not loaded: halve" in result.stderr


def test_a_rule_can_be_forced_in_with_a_warning(tmp_path, shared_cache):
    path = rule_file(tmp_path, HALVE.format("i8"))
    result = ruleproof("simplify", "truncdiv(x, 2)", "--var", "x: i8", "--rules", path, "--load-unproved")
    assert (result.exit_code, result.stdout) == (0, "x >> 1\n")
    assert "without a proof" in result.stderr


def test_a_bounded_rule_fires_only_at_the_lane_counts_of_its_proof(tmp_path):
    rules = alone(
        tmp_path, "rule sum; lanes L; var v: int[L]; reduce_add(slice(v, L - 1, -1, L)) => reduce_add(v)"
    )
    assert simplified("reduce_add(slice(v, 3, -1, 4))", "v: int[4]", rules) == "reduce_add(v)"
    assert "slice" in simplified("reduce_add(slice(v, 99, -1, 100))", "v: int[100]", rules)


def test_a_selection_rule_is_not_the_simplifiers(tmp_path):
    rules = alone(tmp_path, HALVE.format("u8") + "; target ptx")
    assert simplified("truncdiv(x, 2)", "x: u8", rules) == "truncdiv(x, 2)"


@pytest.mark.parametrize(("text", "message"), [(None, "no such file"), ("# nothing", "no rules found")])
def test_no_rules_is_bad_input(tmp_path, text, message):
    path = rule_file(tmp_path, text) if text else tmp_path / "missing.rules"
    result = ruleproof("simplify", "1", "--rules", path)
    assert result.exit_code == 2
    assert message in result.stderr


def test_rules_survive_the_cache_and_another_process(tmp_path):
    rules = alone(
        tmp_path,
        "rule odd; lanes L; var a, b: f32[L]; slice(interleave(a, b), 1, 2, L) => b;"
        "rule zero; var x: f32; x + -0.0 => x;"
        "rule sum; lanes L; const c: int; reduce_add(broadcast(c, L)) => c * L",
    )
    fields = [
        (r.rule, r.lhs, r.rhs, r.when, r.constants, r.lane_symbols, r.shapes) for r in rules.added[None]
    ]
    for copy in (
        RuleIndex(PackedShelf(pack(rules.added[None]))),
        pickle.loads(pickle.dumps(rules)).index(None),
    ):
        assert [
            (r.rule, r.lhs, r.rhs, r.when, r.constants, r.lane_symbols, r.shapes) for r in copy.rewrites()
        ] == fields


def test_packing_keeps_the_variable_that_picks_the_bits_of_a_nan():
    def packed():
        bits = variable(NanBits("picked"), INT)
        return pack([Rewrite("r", apply("neg", bits), bits, (), frozenset(), (), None)])

    ((_, rewrite),) = next(iter(PackedShelf(packed()).values()))
    assert is_nan_choice(rewrite.rhs)
