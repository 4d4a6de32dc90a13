from pathlib import Path

import pytest

from tests.support.command_line import report, ruleproof, settled_fields
from tests.support.files import CASES
from tests.support.solving import run

pytestmark = pytest.mark.usefixtures("in_empty_folder")


HALVE = """
rule halve_signed
  for T in u8, i8
  lanes L
  var x: T[L]
  truncdiv(x, 2) => x >> 1
"""
DOUBLE = "rule double\n  var x: i32\n  x + x => x * 2\n"


def written(text, name="a.rules"):
    Path(name).write_text(text)
    return name


def test_the_json_of_a_refutation():
    found = report(written(HALVE))
    [record] = found["rules"]
    example = record["counterexample"]
    assert (found["version"], record["id"], record["file"], record["line"]) == (
        1,
        "halve_signed",
        "a.rules",
        2,
    )
    assert (record["verdict"], record["assumes"], record["hazards"]) == ("refuted", [], [])
    assert example["with"] == {"T": "i8", "L": 2}
    assert sorted(example["values"]["x"]) == [-1, 0]
    assert (example["lhs"], example["rhs"]) == ([0, 0], example["values"]["x"])
    assert example["values"]["x"][example["lane"]] == -1


def test_the_text_shows_the_source_the_values_and_the_lane():
    result = ruleproof("verify", written(HALVE))
    assert result.exit_code == 1
    for part in ("a.rules:2", "truncdiv(x, 2) => x >> 1", "T = i8", "x = [", "lane", "1 refuted"):
        assert part in result.stdout


def test_exit_status():
    assert ruleproof("verify", written(DOUBLE)).exit_code == 0
    assert ruleproof("verify", written(HALVE), "--types", "u8").exit_code == 0
    assert ruleproof("verify", written(HALVE + DOUBLE), "--only", "dou*").exit_code == 0
    assert ruleproof("verify", written(HALVE + DOUBLE)).exit_code == 1


def test_a_waiver_changes_the_status_and_not_the_verdict():
    path = written(HALVE.replace("  lanes L", '  waive "known"\n  lanes L'))
    assert ruleproof("verify", path).exit_code == 0
    assert report(path)["rules"][0]["verdict"] == "refuted"


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (DOUBLE, ["missing.rules"], "missing.rules"),
        ("", ["a.rules"], "no rules found"),
        ("# only a comment\n", ["."], "no rules found"),
        ("rule r\n  var x: int\n  x / 2 => x\n", ["a.rules"], "a.rules:3:5"),
        ('use "a.rules"\n' + DOUBLE, ["a.rules"], "a.rules:1"),
        (DOUBLE, ["a.rules", "--only", "nothing"], "no rule matches"),
        (HALVE, ["a.rules", "--types", "u16"], "no rule admits"),
        (DOUBLE, ["a.rules", "--types", "i0"], "not a type"),
        (DOUBLE, ["a.rules", "--shard", "3/2"], "I/N"),
        (DOUBLE, ["a.rules", "--timeout", "nan"], "positive"),
    ],
)
def test_bad_input_is_never_a_pass(text, words, message):
    written(text)
    result = ruleproof("verify", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_spent_budget_is_unknown_and_fails():
    hard = "rule cubes\n  var x, y, z: int\n  x*x*x + y*y*y + z*z*z == 33 => false\n"
    result = ruleproof("verify", written(hard), "--timeout", "0.05")
    assert (result.exit_code, "1 unknown" in result.stdout) == (1, True)


@pytest.mark.slow
def test_verdicts_depend_neither_on_jobs_nor_on_shards():
    paths = CASES / "right.rules", CASES / "wrong.rules", CASES / "assumptions"

    def records(*words):
        return sorted(settled_fields(*paths, "--no-cache", *words), key=lambda record: record["id"])

    whole = records("--jobs", "1")
    shards = [record for number in (1, 2, 3) for record in records("--jobs", "2", "--shard", f"{number}/3")]
    assert sorted(shards, key=lambda record: record["id"]) == whole


def test_explain_shows_each_intermediate_value():
    text = "rule r\n  var x: u8\n  when x == 200\n  (x + x) >> 1 => x\n"
    result = ruleproof("explain", f"{written(text)}:4")
    assert result.exit_code == 0
    assert any("x + x" in line and "144" in line for line in result.stdout.splitlines())


@pytest.mark.parametrize(("right", "answer"), [("x * 2", "unsat"), ("x * 3", "sat")])
def test_explain_prints_a_script_that_z3_decides(right, answer):
    result = ruleproof("explain", f"{written(DOUBLE.replace('x * 2', right))}:1", "--smt")
    assert run(result.stdout) == answer


def test_the_extension_may_be_in_capitals():
    assert ruleproof("verify", written(DOUBLE, "A.RULES")).exit_code == 0
