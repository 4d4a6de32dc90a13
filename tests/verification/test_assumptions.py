"""A rule that needs what its compiler does not state fails the gate, until the project accepts that."""

import csv
import json
from pathlib import Path

import pytest

import ruleproof as api
from tests.support.command_line import report, ruleproof
from tests.support.files import tvm_visitor

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder")]


CASES = Path(__file__).parents[1] / "cases" / "assumptions"
EXPECTED = list(csv.DictReader((CASES / "expected.tsv").read_text().splitlines(), delimiter="\t"))
BOUNDED = "rule back\n lanes L\n var v: u8[L]\n reduce_add(slice(v, L - 1, -1, L)) => reduce_add(v)\n"
OVERFLOWS, WRONG = "min(x - y, z) + y, min(x, z + y)", "x + y, x"


def tvm(node, *rules, index=True):
    body = "\n".join(f"TVM_TRY_REWRITE{'_IF' * ('Can' in r or 'value' in r)}({r});" for r in rules)
    guard = "if (IsIndexType(op->dtype))" * index
    return tvm_visitor(Path(), node, f"{guard} {{\n{body}\n}}").name


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_case(row):
    [rule] = (each for each in report(CASES / row["file"])["rules"] if each["line"] == int(row["line"]))
    wanted = "conditional" if row["wanted"] == "wrong" else row["wanted"]
    assert (rule["line"], rule["verdict"], rule["status"]) == (int(row["line"]), wanted, "failed")


@pytest.mark.parametrize(
    ("node", "rule", "index", "needs"),
    [
        ("Add", OVERFLOWS, True, ["overflow"]),
        ("Add", "x + y, floordiv((x + y) * 1073741824, 1073741824)", True, ["overflow"]),
        # An overflow that cancels out is no fault, in a fold either.
        ("Add", "(x - y) + z, (x + z) - y", True, []),
        ("Add", "(x + c1) + c2, x + (c1 + c2)", True, []),
        # The guard folds its constants too.
        ("Max", "max(c1, c2), c1, CanProveGreaterEqual((c1 - c2).Eval(), 0)", True, ["overflow"]),
        ("Sub", "(x + y) - y, x", False, ["float"]),
        ("Sub", "x - x, ZeroWithTypeLike(x)", False, []),
        ("Sub", "select(x, y, z) - z, select(x, y - z, ZeroWithTypeLike(z))", False, []),
        ("Min", "min(min(x, y), z), min(x, min(y, z))", False, []),
        # They differ at zeros of opposite signs.
        ("Min", "min(x, y), select(x < y, x, y)", False, ["float"]),
    ],
)
def test_what_a_tvm_rule_needs(node, rule, index, needs):
    [found] = report(tvm(node, rule, index=index))["rules"]
    assert (found["verdict"], found["needs"]) == ("conditional" if needs else "proved", needs)
    assert found["cause"] == (needs[0] if needs else None)


def test_the_counterexample_has_the_value_that_the_machine_computes():
    [rule] = report(tvm("Add", OVERFLOWS))["rules"]
    found, tree = rule["counterexample"], rule["tree"]
    x, y, z = (found["values"][name] for name in "xyz")
    assert found["lhs"] == min(x - y, z) + y
    assert found["rhs"] == min(x, (z + y + 2**31) % 2**32 - 2**31) == tree["nodes"][tree["rhs"]]["value"]
    assert "wrap(z + y) = " in ruleproof("explain", f"{rule['file']}:{rule['line']}").stdout


def test_halide_states_fast_maths():
    Path("rules.txt").write_text("rewrite((x + y) - y, x)")
    assert report("rules.txt", "--types", "f32")["rules"][0]["verdict"] == "proved"


@pytest.mark.parametrize(
    ("accept", "status"), [("overflow", 1), ("float", 1), ("overflow,float", 0), ("nan", 2)]
)
def test_a_rule_with_two_causes_needs_both_accepted(accept, status):
    source = tvm("Sub", "min(x + y, z) - x, min(y, z - x)", index=False)
    assert ruleproof("verify", source, "--types", "i32,f32", "--accept", accept).exit_code == status


def test_accepting_keeps_the_verdict_and_excuses_no_refutation():
    source = tvm("Add", OVERFLOWS, WRONG)
    rules = report(source, "--accept", "overflow,float,bounded")["rules"]
    assert [(r["verdict"], r["status"]) for r in rules] == [("conditional", "passed"), ("refuted", "failed")]
    first = ruleproof("verify", source, "--accept", "overflow", "--report", "json=all.json")
    assert "1 conditional, 1 refuted (1 accepted)" in first.stdout
    assert ruleproof("merge", "all.json").stdout == first.stdout


def test_bounded_fails_until_it_is_accepted():
    Path("a.rules").write_text(BOUNDED)
    assert ruleproof("verify", "a.rules").exit_code == 1
    assert [api.verify("a.rules", accept=accept).passed for accept in ((), ["bounded"])] == [False, True]
    Path("ruleproof.toml").write_text('accept = ["bounded"]')
    assert [ruleproof("verify", *words).exit_code for words in ((), ("--accept", "none"))] == [0, 1]
    Path("ruleproof.toml").write_text('accept = ["bounds"]')
    refused = ruleproof("verify")
    assert (refused.exit_code, "ruleproof.toml:1:" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("words", "recorded"), [((), ["bounded", "conditional"]), (("--accept", "overflow"), ["bounded"])]
)
def test_adopting_the_gate_is_one_step(words, recorded):
    Path("a.rules").write_text(BOUNDED)
    tvm("Add", OVERFLOWS)
    ruleproof("init", *words)
    assert [e["verdict"] for e in json.loads(Path("ruleproof.baseline").read_text())["findings"]] == recorded
    assert ruleproof("verify").exit_code == 0
    tvm("Add", OVERFLOWS, WRONG)
    assert ruleproof("verify").exit_code == 1


def test_an_older_baseline_is_met_with_the_step_to_take():
    tvm("Add", OVERFLOWS)
    Path("ruleproof.toml").write_text('baseline = "ruleproof.baseline"')
    Path("ruleproof.baseline").write_text('{"version": 1, "findings": []}')
    before = ruleproof("verify")
    assert (before.exit_code, "0.1.0" in before.stdout, "`ruleproof baseline`" in before.stdout) == (
        1,
        True,
        True,
    )
    ruleproof("baseline")
    after = ruleproof("verify")
    assert (after.exit_code, "0.1.0" in after.stdout) == (0, False)


def test_many_conditional_rules_do_not_bury_a_refuted_one():
    many = [f"min(x - {n}, z) + {n}, min(x, z + {n})" for n in range(1, 13)]
    source = tvm("Add", "(x - y) + y, y", *many)
    text = ruleproof("verify", source, "--types", "i32").stdout
    assert text.index(": refuted") < text.index(": conditional (overflow)")
    assert (text.count("values "), "conditional: 12 rules" in text) == (2, True)
    assert (
        "title=refuted"
        in ruleproof("verify", source, "--types", "i32", "--format", "github").stdout.split("\n")[0]
    )
