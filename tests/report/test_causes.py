"""Causes are found from what a rule says, and many findings are shown by cause."""

import json

import pytest

from ruleproof.ir.rule import ReadOptions
from ruleproof.prover import diagnosis
from ruleproof.verification.results import ProofOptions
from ruleproof.verification.run import Run
from tests.support.command_line import report, ruleproof
from tests.support.files import rule_file, tvm_visitor

pytestmark = pytest.mark.usefixtures("in_empty_folder")

NESTED = "var x: int; const c, d: int; floordiv(floordiv(x, c), d) => floordiv(x, c * d)"
CAUSES = {
    NESTED: ["negative-divisor"],
    "var x: i8; truncdiv(x, 2) => x >> 1": ["negative-operand"],
    "var x: u8; x < x + 1 => true": ["wrapping"],
    "for T in int, u8; var x: T; x < x + 1 => true": ["narrow-types"],
    "var x, y: int; const c: int; when c != 0; x * c < y * c => x < y": ["negative-constant"],
    "var x, y: int; const c: int; when c >= 0; x * c < y * c => x < y": ["zero-constant"],
    "var x, y: int; const c: int; x * c < y * c => x < y": ["negative-constant", "zero-constant"],
    "var x: f16; x == x => true": ["nan-or-infinity"],
    "var x: f16; x + 0.0 => x": ["sign-of-zero"],
    "var x: f16; when abs(x) < 8.0 && x != 0.0; x + 1.0 - 1.0 => x": ["rounding"],
    "var x: int; x * 0 => floordiv(0, x)": ["undefined-result"],
    "lanes L; var x: int; ramp(x, 1, L) < broadcast(x + 2, L) => broadcast(true, L)": ["lanes"],
    "var x, y: int; x + y + 1 => x + y": [],
    # Nothing would be left of it without negative constants.
    "var x: int; const c: int; when c < 0; x + c => x": [],
}


def many(tmp_path, copies=6):
    bodies = [NESTED] * copies + ["var x: u8; x < x + 1 => true"] * copies + ["var x: u8; x & 1 => x"]
    return rule_file(tmp_path, "".join(f"rule r{k}; {body};" for k, body in enumerate(bodies))).name


@pytest.mark.slow
def test_a_cause_is_what_must_be_taken_away_for_the_rule_to_hold(tmp_path):
    path = rule_file(tmp_path, "".join(f"rule r{k}; {body};" for k, body in enumerate(CAUSES)))
    found = [rule["diagnosis"] for rule in report(path, "--jobs", 1, status=1)["rules"]]
    assert dict(zip(CAUSES, (sorted(each["causes"]) for each in found), strict=True)) == CAUSES
    assert [each["proved"] for each in found[:9]] == [True] * 9
    assert [each["proved"] for each in found[-2:]] == [False, False]
    assert (found[3]["types"], found[3]["at_index_types"], found[0]["at_index_types"]) == (
        ["u8"],
        False,
        True,
    )


def test_a_cause_is_not_proved_on_a_spread_of_the_instances(tmp_path, monkeypatch):
    path = rule_file(tmp_path, "rule r; for T in u8, u16, u32, u64; var x: T; x < x + 1 => true;")
    run = Run([path], ReadOptions(use_cache=False), ProofOptions(jobs=1))
    [record] = run.report(list(run.sites)).records
    inquiry = diagnosis.Inquiry(record.rule.meaning, record.rule.constants, record.result)
    assert inquiry.run()["proved"]
    monkeypatch.setattr(diagnosis, "_MOST_INSTANCES", 2)
    found = inquiry.run()
    assert (found["causes"], found["proved"], found["types"]) == (["wrapping"], False, ["u8", "u32"])


@pytest.mark.slow
def test_a_compilers_own_arithmetic_and_narrow_types_are_causes(tmp_path):
    rules = [
        "TVM_TRY_REWRITE(floormod(x * 3, 3), ZeroWithTypeLike(x));",
        "if (IsIndexTypedExpr(ret)) { TVM_TRY_REWRITE_IF(floormod(x * c1, c2), ZeroWithTypeLike(x),",
        "  c2.Eval()->value != 0 && c1.Eval()->value % c2.Eval()->value == 0); }",
    ]
    path = tvm_visitor(tmp_path, "FloorMod", "\n".join(rules))
    narrow, fault = (r["diagnosis"] for r in report(path, "--types", "i64,u8", "--kind", "table")["rules"])
    assert (narrow["causes"], narrow["types"]) == (["narrow-types"], ["u8"])
    assert (fault["causes"], fault["types"]) == (["compiler-fault"], ["i64"])


@pytest.mark.slow
def test_many_findings_are_shown_by_cause_and_all_on_request(tmp_path):
    name = many(tmp_path)
    text = ruleproof("verify", name, "--report", "json=r.json", "--report", "markdown=r.md", status=1).stdout
    assert [line for line in text.splitlines() if line.startswith("==")] == [
        "== a negative divisor (6 refuted, 6 at index types)",
        "== arithmetic or a cast that wraps (6 refuted)",
        "== no cause was found (1 refuted)",
    ]
    assert text.count(": refuted") == 3
    assert "  also     my.rules: 5 (r1), 9 (r2), 13 (r3), 17 (r4), 21 (r5)\n" in text
    assert "13 findings: 2 causes, and 1 with none found." in text
    summary = (tmp_path / "r.md").read_text()
    assert "### A negative divisor (6 refuted" in summary and "21 (r5)" in summary
    assert ruleproof("merge", "r.json").stdout == text
    assert ruleproof("merge", "r.json", "--all").stdout.count(": refuted") == 13
    assert ruleproof("merge", "r.json", "--all", "--format", "markdown").stdout.count("refuted: r") == 13

    saved = json.loads((tmp_path / "r.json").read_text())
    saved["rules"][9]["reproduction"] = {"status": "reproduced", "text": "reproduced on some compiler"}
    del saved["rules"][0]["diagnosis"]
    (tmp_path / "r.json").write_text(json.dumps(saved))
    text = ruleproof("merge", "r.json").stdout
    assert text.startswith(
        "\n== arithmetic or a cast that wraps (6 refuted, 1 reproduced)\nmy.rules:34: refuted r9"
    )
    assert "== no cause was found (2 refuted" in text


def test_a_few_findings_are_each_shown(tmp_path):
    text = ruleproof("verify", name := many(tmp_path, 1), status=1).stdout
    assert (text.count(": refuted"), "==" in text, "cause" in text) == (3, False, False)
    assert "  cause    a negative divisor\n  wrong at int\n" in ruleproof("verify", name, "--all").stdout
