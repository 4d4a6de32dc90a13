"""`ruleproof replay`."""

import json

import pytest

from ruleproof.ir.source import InputError
from ruleproof.replay.cases import run
from ruleproof.replay.cases.corpus import read_corpus
from ruleproof.support import shipped
from tests.support.command_line import ruleproof
from tests.support.files import rule_file

pytestmark = [pytest.mark.usefixtures("shared_cache"), pytest.mark.usefixtures("in_empty_folder")]

SUM = "version 1;var x: u8;expr x + 200;input x = 100"


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (f"{SUM};right 44", "passed", None),
        (f"{SUM};right 44;fires no_such_rule on xtensa", "passed", None),
        (f"{SUM};right 45", "failed", "it gives 44, and the right value is 45"),
        (
            f"{SUM};right 45;wrong 44",
            "failed",
            "it gives 44, the known wrong value, and the right value is 45",
        ),
        (f"{SUM};right 44;fires no_such_rule", "failed", "rule no_such_rule did not fire"),
        (f"{SUM};right 44;simplified x", "failed", "it simplifies to x + 200, not to x"),
        ("version 1;expr floordiv(1, 0);right 0", "failed", "the expression is undefined at its inputs"),
    ],
)
def test_outcome(tmp_path, text, status, message):
    rule_file(tmp_path, text, "sub/a.case")
    result = ruleproof("replay", tmp_path, "--target", "ptx", "--format", "json")
    report = json.loads(result.stdout)
    (record,) = report["cases"]
    assert (report["version"], record["id"], record["target"]) == (1, "sub/a", "ptx")
    assert record["executor"] in ("interpreter", "gpu")
    assert (record["status"], record["message"], result.exit_code) == (status, message, status == "failed")


def test_a_case_that_cannot_be_compiled_fails_and_spoils_no_other(tmp_path):
    rule_file(tmp_path, "version 1;var x: int;expr x * 2;input x = 1;right 2", "unbounded.case")
    rule_file(tmp_path, f"{SUM};right 44", "sum.case")
    result = ruleproof("replay", tmp_path)
    assert result.exit_code == 1
    assert result.stdout.startswith("failed unbounded on ptx: ")
    assert result.stdout.endswith(": 1 failed, 1 passed\n")


def test_skipping_every_case_is_no_pass(tmp_path):
    rule_file(tmp_path, "version 1;var x: bf16;expr add_rz(x, x);input x = 1.0;right 2.0", "half.case")
    result = ruleproof("replay", tmp_path)
    assert (result.exit_code, result.stdout.split(":")[0]) == (2, "skipped half on ptx")
    rule_file(tmp_path, f"{SUM};right 44", "sum.case")
    assert ruleproof("replay", tmp_path).exit_code == 0


@pytest.mark.parametrize(("name", "message"), [(".", "no cases found"), ("missing", "no such file")])
def test_no_cases_is_bad_input(tmp_path, name, message):
    result = ruleproof("replay", tmp_path / name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_target_that_cannot_run_is_bad_input(monkeypatch):
    def missing(target):
        raise InputError("install qemu-user")

    monkeypatch.setattr(run, "executor_for", missing)
    result = ruleproof("replay", "--target", "xtensa")
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.slow
def test_the_default_is_the_shipped_corpus():
    result = ruleproof("replay")
    assert result.exit_code == 0
    assert result.stdout.endswith(f": {len(read_corpus(shipped.CORPUS))} passed\n")


def test_a_project_gives_its_own_corpus_and_rules(tmp_path):
    rule_file(tmp_path, 'sources = ["my.rules"];corpus = "cases"', "ruleproof.toml")
    rule_file(tmp_path, "rule mine; var x: u8; x + 200 => x - 56")
    rule_file(tmp_path, f"{SUM};right 44;fires mine", "cases/sum.case")
    result = ruleproof("replay", "--verbose")
    assert (result.exit_code, result.stdout.split("\n")[0]) == (0, "passed sum on ptx")
