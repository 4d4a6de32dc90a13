"""Examples run as part of `verify`, with the rules of the tree that it is given."""

import json
import shutil

import pytest

from ruleproof.compiler import admission
from ruleproof.support import shipped
from tests.support.command_line import ruleproof
from tests.support.files import rule_file

CANCEL = "rule cancel; var x, y: int; floordiv(x * y, y) => x; example {} where i: int, n: int in [1, 9]"
ADD_ZERO = "rule add_zero; var x: int; x + 0 => x"


def failures(*arguments):
    result = ruleproof("verify", *arguments, "--format", "json", "--jobs", "1")
    report = json.loads(result.stdout)
    assert result.exit_code == (not report["summary"]["passed"])
    return [example["failure"] for example in report["examples"]]


@pytest.mark.parametrize(
    ("example", "failure"),
    [
        ("floordiv(i * n, n) => i", None),
        ("floordiv(i * 4, 2 + 2) => i", None),
        ("floordiv(i * n, n) => n", "the output differs: it is i (by cancel)"),
        (
            "floordiv(n * i, n) => i",
            "the rule did not fire: the output is floordiv(n * i, n) (no rule fired)",
        ),
        ("i + 0 => i", "the rule did not fire: the output is i (by add_zero)"),
    ],
)
def test_the_message_says_what_went_wrong(tmp_path, example, failure):
    assert failures(rule_file(tmp_path, f"{CANCEL.format(example)};{ADD_ZERO}")) == [failure]


def test_a_missing_rule_is_not_made_up_for_by_the_shipped_ones(tmp_path):
    path = rule_file(tmp_path, CANCEL.format("floordiv(i * n + 0, n) => i"))
    helper = rule_file(tmp_path, ADD_ZERO, "other.rules")
    assert failures(tmp_path) == failures(tmp_path, "--only", "cancel") == [None]
    helper.unlink()
    result = ruleproof("verify", tmp_path)
    assert result.exit_code == 1
    assert f"{path}:4" in result.stdout
    assert "the rule did not fire" in result.stdout


@pytest.mark.parametrize("waiver", ["", '; waive "it is near enough"'])
def test_an_example_cannot_lean_on_a_wrong_rule(tmp_path, waiver):
    wrong = f"rule drop_one; var x: int; x + 1 => x{waiver}"
    path = rule_file(tmp_path, f"{CANCEL.format('floordiv(i * n + 1, n) => i')};{wrong}")
    (failure,) = failures(path, "--only", "cancel")
    assert failure.startswith("the rule did not fire")


def test_a_namesake_in_another_file_does_not_count_as_firing(tmp_path):
    rule_file(tmp_path, CANCEL.format("i + 0 => i"))
    rule_file(tmp_path, ADD_ZERO.replace("add_zero", "cancel"), "other.rules")
    assert failures(tmp_path)[0].startswith("the rule did not fire")


def test_a_loop_fails_the_example(tmp_path):
    path = rule_file(
        tmp_path, "rule swap; var x, y: int; x + y => y + x; example i + 1 => 1 + i where i: int"
    )
    assert failures(path) == ["the rules do not settle: swap"]


def test_a_selection_rule_has_examples_too(tmp_path):
    rule = "rule add; target ptx; var x, y: u32; x + y => ptx_add(x, y)"
    assert failures(rule_file(tmp_path, f"use ptx; {rule}; example a + 1 => ptx_add(a, 1) where a: u32")) == [
        None
    ]


def test_one_shipped_file_is_run_with_its_neighbours(shared_cache):
    assert set(failures(shipped.RULES / "vectors.rules")) == {None}


@pytest.mark.slow
def test_a_branch_that_lacks_a_rule_fails_and_names_the_example(tmp_path, shared_cache):
    for path in shipped.RULES.glob("*.rules"):
        shutil.copy(path, tmp_path)
    (rule,) = [
        r for r in admission.read([tmp_path / "floor_division.rules"]) if r.id == "floormod_cancel_scale"
    ]
    path = tmp_path / "floor_division.rules"
    path.write_text(path.read_text().replace(rule.text, ""))
    result = ruleproof("verify", tmp_path, "--only", "floormod_aligned_ramp")
    assert result.exit_code == 1
    assert "floormod(ramp(tx * 4, 1, 4), broadcast(64, 4))" in result.stdout
    assert "the output differs: it is ramp(floormod(tx * 4, 64), 1, 4)" in result.stdout
