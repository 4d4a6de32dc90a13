import json
from pathlib import Path

import pytest

from ruleproof.compiler.errors import StepLimit
from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.simplifier import simplify
from tests.support.command_line import ruleproof

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder")]


def findings(*arguments):
    result = ruleproof("lint", *arguments, "--format", "json", "--jobs", 1)
    found = json.loads(result.stdout)["findings"]
    assert result.exit_code == bool(found)
    return found


def brief(found):
    return [(each["kind"], each["id"], *(other["id"] for other in each["others"])) for each in found]


LOOPS = {
    "a rule that undoes itself": ("rule a; var x, y: u8; x * y => y * x", ["a"]),
    "two rules": ("rule a; var x: i8; x * 2 => x + x\nrule b; var x: i8; x + x => x * 2", ["a", "b"]),
    "growth": ("rule a; var x: i16; abs(x) => abs(x + 0)", ["a"]),
    "only at one constant": (
        "rule a; var x: int; const c: int; x - c => x + -c\nrule b; var x: int; x + 77 => x - -77",
        ["a", "b"],
    ),
    "only with bounds": (
        """
        rule a; var x: int; when x >= 0; floordiv(x, 4) => truncdiv(x, 4)
        rule b; var x: int; when x >= 0; truncdiv(x, 4) => floordiv(x, 4)
        """,
        ["a", "b"],
    ),
    "only where the left sides overlap": (
        """
        rule a; var x, y: u8; min(x, ~y) => x + ~y - max(x, ~y)
        rule b; var x, y: u8; -x + y - max(-x, y) => min(-x, y)
        """,
        ["a", "b"],
    ),
    "vectors": ("rule a; lanes L; var v, w: u8[L]; min(v, w) => min(w, v)", ["a"]),
}


@pytest.mark.parametrize(("text", "circle"), LOOPS.values(), ids=LOOPS)
def test_a_loop_comes_with_an_input_that_does_not_settle(rules, text, circle):
    name = rules(text)
    [found] = findings(name)
    assert brief([found]) == [("loop", *circle)]
    with pytest.raises(StepLimit):
        simplify(parse_program(found["input"], found["variables"]), load([Path(name)], shipped=False), 300)


PLUS = "var x: int; const c: int; when {}; min(x + c, x) => x"
TAKEN = {
    "a special case": (
        "rule a; var x, y: u8; x + y - y => x\nrule b; var x: u8; x * 3 + 1 - 1 => x * 3",
        [("dead", "b", "a")],
    ),
    "a stronger condition": (
        f"rule a; {PLUS.format('c >= 0')}\nrule b; {PLUS.format('c > 4')}",
        [("dead", "b", "a")],
    ),
    "two rules between them": (
        f"rule a; {PLUS.format('c > 0')}\nrule b; var x: int; min(x + 0, x) => x\n"
        f"rule c; {PLUS.format('c >= 0')}",
        [("dead", "c", "a", "b")],
    ),
    "stronger bounds": (
        "rule a; var x: int; when x >= 0; abs(x) => x\nrule b; var x: int; when x > 9; abs(x) => x",
        [("dead", "b", "a")],
    ),
    "every lane count": (
        "rule a; lanes L; var v: i8[L]; v - v => 0\nrule b; var v: i8[4]; ~v - ~v => 0",
        [("dead", "b", "a")],
    ),
    "a copy with other names": (
        "rule a; for T in u8, i8; var x, y: T; x + y - y => x\nrule b; var p, q: i8; p + q - q => p",
        [("duplicate", "b", "a")],
    ),
    "a condition that cannot hold": ("rule a; var x: u8; when x < 0; -x => x", [("dead", "a")]),
}


@pytest.mark.parametrize(("text", "expected"), TAKEN.values(), ids=TAKEN)
def test_a_rule_that_never_fires_is_named(rules, text, expected):
    assert brief(findings(rules(text))) == expected


CLEAN = {
    "the special case first": "rule b; var x: u8; x + 1 - 1 => x\nrule a; var x, y: u8; x + y - y => x",
    "a weaker condition": f"rule a; {PLUS.format('c > 4')}\nrule b; {PLUS.format('c >= 0')}",
    "a type is left": "rule a; var x: u8; x - x => 0\nrule b; for T in u8, i8; var x: T; x - x => 0",
    "a constant is no variable": "rule a; var x: u8; const c: u8; x + c - c => x\n"
    "rule b; var x, y: u8; x + y - y => x",
    "lane counts are left": "rule a; var v: i8[4]; v - v => 0\nrule b; lanes L; var v: i8[L]; v - v => 0",
    "bounds may show neither sign": "rule a; var x: int; when x >= 0; abs(x) => x\n"
    "rule b; var x: int; when x < 0; abs(x) => -x\nrule c; var x: int; abs(x) => max(x, -x)",
    "another target": "rule a; var x: u8; x - x => 0\nrule b; target ptx; var x: u8; x - x => 0",
    "a waived rule is not loaded": 'rule a; waive "no"; var x: u8; x - x => 0\nrule b; var x: u8; x - x => 0',
    "constants move one way": "rule a; var x: u8; const c: u8; c + x => x + c",
    "a long way down": "rule a; var x: u8; const c: u8; when c > 1  # keep: it ends; x + c => -~x + (c - 1)",
    "signs break the circle": "rule a; var x: int; const c: int; when c < 0  # keep: a; x + c => x - -c\n"
    "rule b; var x: int; const c: int; when c < 0  # keep: b; x - c => x + -c",
}


@pytest.mark.parametrize("text", CLEAN.values(), ids=CLEAN)
def test_no_false_alarm(rules, text):
    assert findings(rules(text)) == []


def test_rules_meet_across_files_in_the_order_given(rules):
    general = rules("rule general; var x, y: u8; x + y - y => x", "general.rules")
    special = rules("rule special; var x: u8; x + 1 - 1 => x", "special.rules")
    assert findings(special, general) == []
    assert brief(findings(general, special, "--only", "special")) == [("dead", "special", "general")]


def test_needless_conditions_can_all_go_together(rules):
    name = rules(
        """
        rule a
          var x: int
          const c, d: int
          when (c != 9 &&
                d > 0 && (c < 0 || c > 5))
          when d >= 1
          floordiv(floordiv(x, c), d) => floordiv(x, c * d)
        """
    )
    found = findings(name)
    assert {(each["line"], each["condition"]) for each in found} == {
        (4, "c != 9"),
        (5, "(c < 0 || c > 5)"),
        (6, "d >= 1"),
    }
    assert findings(name, "--check", "loop") == []


def test_tvm(tvm):
    name = tvm(
        "Add",
        "if (IsIndexType(op->dtype)) {",
        "TVM_TRY_REWRITE_IF(x * c1 + x * c2, x * (c1 + c2), c1.Eval()->value > 0);",
        "TVM_TRY_REWRITE((x - y) + y, x);",
        "TVM_TRY_REWRITE((z - x) + x, z);",
        "TVM_TRY_REWRITE((x - y * z) + y * z, x);",
        "TVM_TRY_RECURSIVE_REWRITE(x + floormod(y, z), floormod(y, z) + x);",
        "}",
    )
    found = findings(name)
    assert [(each["kind"], each["line"], [o["line"] for o in each["others"]]) for each in found] == [
        ("condition", 7, []),
        ("duplicate", 9, [8]),
        ("dead", 10, [8]),
        ("loop", 11, []),
    ]
    assert found[0]["condition"] == "c1 > 0"


def test_halide(halide):
    name = halide(
        "Max",
        "rewrite(max(min(x, c0), c1), c1, c0 <= c1 && c1 != 3)",
        "rewrite(max(min(x, c0), c1), c1, c0 < c1 && c1 < 0)",
        "rewrite(max(max(x, y), z), max(max(x, z), y))",
        "rewrite(max(x, y), mystery(x))",
    )
    found = [(each["kind"], each["line"]) for each in findings(name, "--types", "i32")]
    assert found == [("condition", 5), ("dead", 6), ("loop", 7), ("unread", 8)]


def test_an_empty_file_is_no_pass(rules):
    assert ruleproof("lint", rules("# nothing\n")).exit_code == 2
