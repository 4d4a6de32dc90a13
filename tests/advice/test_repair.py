import json
import shutil
from pathlib import Path

import pytest

from ruleproof.advice.repair import Repair, editing
from ruleproof.ir.source import InputError, read_source
from tests.support.command_line import ruleproof

pytestmark = pytest.mark.usefixtures("in_empty_folder")


WRONG = Path(__file__).parents[1] / "cases" / "wrong.rules"
HALVE = "rule halve; for T in u8, i8; var x: T; truncdiv(x, 2) => x >> 1\n"


def repairs(*arguments):
    return json.loads(ruleproof("repair", *arguments, "--format", "json", "--jobs", 1).stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "when"),
    [
        (HALVE, "x >= 0"),
        ("rule r; var x: int; const c, d: int; floordiv(floordiv(x, c), d) => floordiv(x, c * d)", "d > 0"),
        ("rule r; var x: int; const c, d: int; floormod(x * c, d) => 0", "floormod(c, d) == 0"),
        ("rule r; var x: i8; abs(x) >= 0 => true", "x != minval(i8)"),
        ("rule r; for T in u8, u16; var x, y: T; x + y >= x => true", "x <= maxval(T) - y"),
        ("rule r; var x: int; const c: int; min(x, c) < 10 => true", "c < 10"),
        ("rule r; for N in 3, 5; var x: int; const c: int; min(x, c) <= N => true", "c <= N"),
        ("rule r; lanes L; var v: i8[L]; abs(v) => v", "v >= 0"),
        ("rule r; var x: u8; const a, b: u8; x << a << b => x << a + b", "a + b < width(u8)"),
        ("rule r; var x: u8; const c: u8; x * c => x << 1", "c == 2"),
        ("rule r; var x: f16; x - x => 0.0", "abs(x) <= maxval(f16)"),
        ("rule r; var x: u8; const c: u8; when c > 0; floormod(x, c) => x & c - 1", "c & c - 1 == 0"),
    ],
)
def test_the_usual_condition_is_found_and_proved(rules, rule, when):
    name = rules(rule)
    [found] = repairs(name, "--write")["repairs"]
    assert (found["when"], found["verdict"], "types" in found) == (when, "proved", False)
    assert ruleproof("verify", name).exit_code == 0


def test_types_go_where_no_condition_helps(rules):
    name = rules("types all = u8, f16, i8\nrule r; for T in all  # why; var x, y: T; x + y - y => x\n")
    [found] = repairs(name, "--write")["repairs"]
    assert (found["when"], found["types"]) == ("true", ["u8", "i8"])
    assert "  for T in u8, i8  # why\n" in Path(name).read_text()
    assert ruleproof("verify", name).exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "rewrite", ["x + y + 1 => x + y", "x * y => x", "min(x, y) => max(x, y)", "x + y => x - y"]
)
def test_a_rule_that_holds_only_trivially_gets_no_repair(rules, rewrite):
    name = rules(f"rule r; var x, y: int; when x != 0; {rewrite}")
    before = Path(name).read_text()
    result = ruleproof("repair", name, "--write")
    assert (result.exit_code, Path(name).read_text()) == (1, before)
    assert "no repair found for r" in result.stdout


@pytest.mark.slow
def test_the_rules_that_compilers_got_wrong_are_mended(tmp_path):
    shutil.copy(WRONG, tmp_path)
    found = repairs(WRONG.name, "--write")
    assert [rule["id"] for rule in found["unrepaired"]] == ["vector_truth_to_int"]
    verdicts = json.loads(ruleproof("verify", WRONG.name, "--format", "json", "--jobs", 1).stdout)["rules"]
    assert [rule["id"] for rule in verdicts if rule["verdict"] != "proved"] == ["vector_truth_to_int"]


def test_write_changes_nothing_but_the_new_line(tmp_path):
    path = tmp_path / "é rules.rules"
    head = "\ufeff# é\r\nrule halve\r\n\tvar x: i8\r\n\t# why\r\n\t"
    tail = "(\r\n\t\ttruncdiv(x, 2))\r\n\t=> x >> 1"
    path.write_bytes((head + tail).encode())
    path.chmod(0o640)
    assert ruleproof("repair", path, "--write").exit_code == 0
    assert path.read_bytes() == f"{head}when x >= 0\r\n\t{tail}".encode()
    assert path.stat().st_mode & 0o777 == 0o640
    assert ruleproof("repair", path).stdout == "1 rule: none needs a repair\n"


def test_an_edit_during_the_search_is_not_overwritten(rules, tmp_path):
    path = tmp_path / rules(HALVE)
    proved = read_source(path)
    path.write_text(proved.text + "# later\n")
    with pytest.raises(InputError, match="changed during the run"):
        editing.repaired_file(proved, {"halve": Repair("x >= 0")})


def test_a_waived_rule_is_left_as_it_is(rules):
    name = rules(HALVE + '  waive "never negative"\n')
    result = ruleproof("repair", name, "--write")
    assert (result.exit_code, "when" in Path(name).read_text()) == (0, False)
    assert "when x >= 0" in result.stdout


def test_a_vacuous_rule_is_no_pass(rules):
    result = ruleproof("repair", rules("rule r; var x: u8; when x < 0; -x => x"))
    assert result.exit_code == 1
    assert "it is vacuous, not refuted" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "guard"),
    [
        ("floordiv(x * c1, c1), x", "IsIndexTypedExpr(x.Eval())"),
        (
            "floordiv(floordiv(x, c1), c2), floordiv(x, c1 * c2)",
            "IsIndexTypedExpr(x.Eval()) && c2.Eval()->value > 0",
        ),
        ("floordiv(x, c1), truncdiv(x, c1)", "c1.Eval()->value > 0 && CanProveGreaterEqual(x.Eval(), 0)"),
    ],
)
def test_a_tvm_guard_is_proved_where_it_is_pasted(tvm, rule, guard):
    [found] = repairs(tvm("FloorDiv", f"TVM_TRY_REWRITE({rule});"))["repairs"]
    assert found["guard"] == guard
    mended = tvm("FloorDiv", f"TVM_TRY_REWRITE_IF({rule}, {guard});")
    assert ruleproof("verify", mended).stdout.endswith(f"1 rule: 1 {found['verdict']}\n")
    assert ruleproof("verify", mended, "--accept", "overflow").exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "guard"),
    [
        ("max(x + 1, x), x + 1", "is_int(x, 32) || is_int(x, 64) || is_float(x)"),
        ("max(min(x, c0), c1), c1", "c0 <= c1"),
    ],
)
def test_a_halide_guard_is_proved_where_it_is_pasted(halide, rule, guard):
    [found] = repairs(halide("Max", f"rewrite({rule})"))["repairs"]
    assert found["guard"] == guard
    assert ruleproof("verify", halide("Max", f"rewrite({rule}, {guard})")).exit_code == 0


def test_bad_usage(halide, rules):
    assert ruleproof("repair").exit_code == 2
    assert ruleproof("repair", "missing.rules").exit_code == 2
    assert ruleproof("repair", rules(HALVE), "--only", "other").exit_code == 2
    result = ruleproof("repair", halide("Max", "rewrite(max(x, y), x)"), "--write")
    assert (result.exit_code, "use --patch FILE" in result.stderr) == (2, True)
