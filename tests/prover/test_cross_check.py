"""`--cross-check` catches a solver that lies, and says how much it confirmed."""

import json
import sys

import pytest

from ruleproof.ir.expr import apply, literal, variable
from ruleproof.ir.types import INT
from ruleproof.prover import bitwuzla, cross_check, cvc5, ledger, strategies
from ruleproof.prover.solver import UNKNOWN, UNSAT, Budget, Session
from ruleproof.support.toolchains import BITWUZLA, CVC5
from ruleproof.verification import results
from tests.support.command_line import ruleproof

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="workers must be forks")]

RIGHT = """
rule on_integers
  var x, y: int
  when x < y
  min(x + 1, y) => x + 1
rule on_integers_again
  var a, b: int
  when a < b
  min(a + 1, b) => a + 1
rule on_bits
  var x, y: u8
  (x & y) + (x | y) => x + y
rule same
  var x: int
  x => x
"""
NEEDLE = "rule needle\n  var x: {}\n  {} == 24690 => false\n"


@pytest.fixture(autouse=True)
def installed(toolchain):
    for solver in (CVC5, BITWUZLA):
        toolchain(solver.find(), solver.package)


@pytest.fixture
def verify(tmp_path, monkeypatch):
    monkeypatch.setenv("RULEPROOF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(strategies, "_refuted", {})
    monkeypatch.setattr(cross_check, "_confirmed", set())

    def run(text, *options):
        (tmp_path / "a.rules").write_text(text)
        return ruleproof("verify", tmp_path / "a.rules", "--jobs", 1, *options)

    return run


def test_the_share_is_given_and_neither_comes_from_the_cache_nor_stays_there(verify, tmp_path):
    text = RIGHT + NEEDLE.format("int", "x")
    assert verify(text).exit_code == 1
    run = verify(text, "--cross-check", "--report", f"json={tmp_path / 'report.json'}")
    line = "confirmed 3 of 3 `unsat` answers (100%), and so 3 of 3 rules (100%); 1 more needed no solver"
    assert line in run.stdout
    assert line in ruleproof("merge", tmp_path / "report.json").stdout
    report = json.loads((tmp_path / "report.json").read_text())
    assert [rule["cross_check"]["queries"] for rule in report["rules"]] == [1, 1, 1, 0, 0]
    assert report["summary"]["cross_check"]["confirmed_rules"] == 3
    assert "cross-check" not in verify(text).stdout


@pytest.mark.parametrize(("type", "term", "second"), [("int", "x", "cvc5"), ("u16", "(x ^ 5)", "Bitwuzla")])
def test_a_lie_of_z3_is_caught_although_the_cache_has_it(verify, monkeypatch, type, term, second):
    monkeypatch.setattr(strategies, "quick_check", lambda *_: UNSAT)
    assert "1 proved" in verify(NEEDLE.format(type, term)).stdout
    run = verify(NEEDLE.format(type, term), "--cross-check")
    assert run.exit_code == 3
    assert f"in rule needle: Z3 says unsat, and {second} says sat" in run.stderr
    assert "24690" in run.stderr and "(declare-const v0" in run.stderr


def test_a_lie_of_bitwuzla_is_caught_by_z3(verify, monkeypatch):
    for name in ("quick_check", "full_check"):
        monkeypatch.setattr(strategies, name, lambda *_: UNKNOWN)
    monkeypatch.setattr(bitwuzla, "check", lambda *_: UNSAT)
    run = verify(NEEDLE.format("u16", "(x ^ 5)"), "--cross-check")
    assert run.exit_code == 3
    assert "Bitwuzla says unsat, and Z3 says sat" in run.stderr


def test_a_time_out_is_not_confirmed_and_no_failure(verify, monkeypatch):
    monkeypatch.setattr(cvc5, "check", lambda *_: UNKNOWN)
    run = verify(RIGHT, "--cross-check")
    assert run.exit_code == 0
    assert "1 of 3 `unsat` answers (33.3%), and so 1 of 3 rules" in run.stdout


def test_cvc5_stands_in_for_bitwuzla(verify, monkeypatch):
    monkeypatch.setattr(bitwuzla, "_library", lambda: None)
    assert "3 of 3 `unsat`" in verify(RIGHT, "--cross-check").stdout


def test_without_cvc5_it_is_an_error(verify, monkeypatch):
    monkeypatch.setattr(results, "CVC5", CVC5._replace(find=lambda: None))
    run = verify(RIGHT, "--cross-check")
    assert run.exit_code == 2
    assert "--cross-check needs cvc5" in run.stderr and "`cross-check` extra" in run.stderr


def test_a_session_notes_all_the_facts_that_its_answer_rests_on():
    above, below = (apply(op, variable("x", INT), literal(3)) for op in ("gt", "lt"))
    session = Session(Budget(5))
    with ledger.keeping() as claims:
        session.start([below])
        session.start([above])
        assert session.check(10_000).status == "sat"
        session.add([below])
        assert session.check(10_000) == UNSAT
    assert claims == {(above, below): "Z3"}
