"""A variable that only the conditions have stands for what an analysis says."""

import json

import pytest

from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.simplifier import simplify
from ruleproof.ir.printer import show
from tests.support.command_line import ruleproof

BOUNDS = """
rule smaller
  var x, y, x_high, y_end: int
  when x <= x_high && y_end {} y && x_high <= y_end
  min(x, y) => x
"""
ALIGNED = """
rule aligned
  var x, m: i32
  const c: i32
  when floormod(x, m) == 0 && floormod(m, c) == 0
  floormod(x, c) => 0
  example floormod(a * 8, 4) => 0 where a: i32 in [0, 100]
"""


def verify(folder, text, *options):
    (folder / "a.rules").write_text(text)
    return ruleproof("verify", folder / "a.rules", "--jobs", 1, *options)


@pytest.mark.slow
def test_the_compiler_finds_its_value(tmp_path):
    fires = "  example min(a, b) => a where a: int in [0, 7], b: int in [7, 15]\n"
    run = verify(tmp_path, BOUNDS.format("<=") + fires + ALIGNED)
    assert run.exit_code == 0, run.output
    assert "2 examples: 2 passed" in run.output
    overlapping = "--var", "a: int in [0, 8]", "--var", "b: int in [7, 15]"
    assert ruleproof("simplify", "min(a, b)", *overlapping, "--rules", tmp_path).stdout == "min(a, b)\n"


def test_a_counterexample_gives_it_a_value(tmp_path):
    (record,) = json.loads(verify(tmp_path, BOUNDS.format(">="), "--format", "json").stdout)["rules"]
    assert record["verdict"] == "refuted"
    assert set(record["counterexample"]["values"]) == {"x", "y", "x_high", "y_end"}


@pytest.mark.slow
def test_its_case_fails_when_the_rule_is_forced_in(tmp_path):
    verify(tmp_path, BOUNDS.format(">="), "--save-cases", tmp_path / "cases")
    forced = "--rules", tmp_path / "a.rules", "--load-unproved"
    assert ruleproof("replay", tmp_path / "cases").exit_code == 0
    assert "the known wrong value" in ruleproof("replay", tmp_path / "cases", *forced).output


def test_the_right_side_cannot_use_it(tmp_path):
    run = verify(tmp_path, BOUNDS.format("<=").replace("=> x", "=> min(x, x_high)"))
    assert run.exit_code == 2
    assert "the left side does not bind `x_high`" in run.stderr


@pytest.mark.slow
def test_the_right_side_gets_the_number_that_was_found_for_a_constant(tmp_path):
    text = """
rule within_one_period
  var a: int
  const b, low: int
  when b > 0 && floormod(low, b) == 0 && low <= a && a < low + b
  floormod(a, b) => a - low
"""
    (tmp_path / "a.rules").write_text(text)
    rules = load([tmp_path / "a.rules"], shipped=False)
    for span, wanted in (("[6, 8]", "a - 6"), ("[6, 9]", "floormod(a, 3)")):
        assert (
            show(simplify(parse_program("floormod(a, 3)", [f"a: int in {span}"]), rules).program.expr)
            == wanted
        )
