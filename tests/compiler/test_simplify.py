"""The simplifier, and `ruleproof simplify`."""

import json
import random

import pytest

from ruleproof.compiler.errors import StepLimit
from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.simplifier import simplify
from ruleproof.compiler.text import full_text
from ruleproof.semantics.arithmetic import same_value
from tests.support.command_line import ruleproof
from tests.support.files import rule_file
from tests.support.random_text import Expressions
from tests.support.simplifying import alone, simplified

pytestmark = pytest.mark.usefixtures("shared_cache")

THREAD = "tx: int in [0, 64]"
ROW = "ramp(tx*4, 1, 4), broadcast(64, 4)"


@pytest.mark.parametrize(
    ("text", "variables", "result"),
    [
        (f"floormod({ROW})", THREAD, "ramp(floormod(tx, 16) * 4, 1, 4)"),
        (f"floordiv({ROW})", THREAD, "broadcast(floordiv(tx, 16), 4)"),
        (
            f"broadcast(floordiv(bx, 4)*32768 + outer*2048, 4) + floordiv({ROW}) * broadcast(512, 4)"
            f" + broadcast(k*64, 4) + floormod({ROW})",
            f"bx: int, outer: int, k: int, {THREAD}",
            "ramp(floordiv(bx, 4) * 32768 + outer * 2048 + floordiv(tx, 16) * 512 + k * 64"
            " + floormod(tx, 16) * 4, 1, 4)",
        ),
        ("floormod(x*32*x, x)", "x: int", "0"),
        # These wrap, or cross a row.
        ("floormod(x*32*x, x)", "x: i8", "floormod(x * x * 32, x)"),
        ("floormod(ramp(tx, 1, 4), broadcast(64, 4))", THREAD, "floormod(ramp(tx, 1, 4), broadcast(64, 4))"),
        ("floordiv(7, 2) + 1", "", "4"),
        ("floordiv(7, 0)", "", "floordiv(7, 0)"),
        ("cast(u8, 200) + cast(u8, 100)", "", "44"),
    ],
)
def test_shipped_rules(text, variables, result):
    assert simplified(text, variables) == result


def test_json_holds_the_result_and_the_trace():
    result = ruleproof("simplify", f"floormod({ROW})", "--var", THREAD, "--format", "json")
    report = json.loads(result.stdout)
    assert (report["version"], report["result"]) == (1, "ramp(floormod(tx, 16) * 4, 1, 4)")
    assert [step["rule"] for step in report["steps"]] == ["floormod_aligned_ramp", "floormod_cancel_scale"]


def test_trace_and_an_expression_that_starts_with_a_minus(tmp_path):
    path = rule_file(tmp_path, "rule twice; var x: int; -(-x) => x")
    result = ruleproof("simplify", "-(-x)", "--var", "x: int", "--rules", path, "--trace")
    assert result.stdout == "twice: --x => x\nx\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x + 1"], "declare it, as in --var 'x: int'"),
        (["x / 2", "--var", "x: int"], "choose a rounding"),
        (["x", "--var", "x: int in [3, 2]"], "the range of `x` is empty"),
        (["x", "--var", "x: u8 in [0, 256]"], "256 does not fit u8"),
        (["x", "--var", "x: int", "--var", "x: u8"], "declared twice"),
        ([""], "expected an expression"),
    ],
)
def test_bad_input(arguments, message):
    result = ruleproof("simplify", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("variables", "result"),
    [("i: int in [0, 7]", "i"), ("i: int in [0, 8]", "floormod(i, 8)"), ("i: int", "floormod(i, 8)")],
)
def test_a_condition_on_a_variable_needs_the_analysis(tmp_path, variables, result):
    rules = alone(tmp_path, "rule small; var x: int; const d: int; when 0 <= x && x < d; floormod(x, d) => x")
    assert simplified("floormod(i, 8)", variables, rules) == result


def test_a_congruence_discharges_a_condition(tmp_path):
    rules = alone(
        tmp_path, "rule exact; var x: int; when floormod(x, 4) == 0; truncdiv(x, 4) => floordiv(x, 4)"
    )
    assert simplified("truncdiv(i * 12 + 8, 4)", "i: int", rules) == "floordiv(i * 12 + 8, 4)"
    assert simplified("truncdiv(i * 12 + 6, 4)", "i: int", rules) == "truncdiv(i * 12 + 6, 4)"


@pytest.mark.parametrize(
    ("text", "variables", "fires"),
    [
        ("y != 0 && floordiv(x, y) > 0", "x: int, y: int", False),
        ("y != 0 && floordiv(x, y) > 0", "x: int, y: int in [1, 9]", True),
        # The left side always needs its first operand.
        ("floordiv(x, y) > 0 && y != 5", "x: int, y: int", True),
        ("y < 8 && (x << y) > 0", "x: u8, y: u8", False),
    ],
)
def test_a_variable_that_may_be_skipped_binds_only_what_is_defined(tmp_path, text, variables, fires):
    rules = alone(tmp_path, "rule swap; var a, b: bool; a && b => select(b, a, false)")
    assert simplified(text, variables, rules).startswith("select") == fires


def test_a_const_matches_only_a_literal_and_may_be_computed(tmp_path):
    rules = alone(tmp_path, "rule shift; var x: u8; const k: u8; floordiv(x, 1 << k) => x >> k")
    assert simplified("floordiv(x, 2 * 8)", "x: u8", rules) == "x >> 4"
    assert simplified("floordiv(x, 12)", "x: u8", rules) == "floordiv(x, 12)"
    assert simplified("floordiv(x, 1 << n)", "x: u8, n: u8", rules) == "floordiv(x, 1 << n)"


def test_a_rule_over_constants_alone_goes_before_folding(tmp_path):
    path = rule_file(tmp_path, "rule fold; const a, b: int; floordiv(a, b) => truncdiv(a, b)")
    assert simplified("floordiv(-1, 2)", "", load([path], unproved=True, shipped=False)) == "0"


def test_added_rules_go_ahead_of_the_shipped_ones(tmp_path):
    rules = load([rule_file(tmp_path, "rule mine; var x, y: int; x + y - x => max(y, y)")])
    steps = simplify(parse_program("i + j - i", ["i: int, j: int"]), rules).steps
    assert steps[0].rule == "mine"


@pytest.mark.parametrize("rewrite", ["x + y => y + x", "x + y => x + y + 0"])
def test_a_loop_stops_and_is_named(tmp_path, rewrite):
    rules = alone(tmp_path, f"rule restless; var x, y: int; {rewrite}")
    with pytest.raises(StepLimit, match="may form a loop: restless"):
        simplify(parse_program("i + j", ["i: int, j: int"]), rules, max_steps=2000)


def test_a_loop_exits_with_1(tmp_path):
    path = rule_file(tmp_path, "rule restless; var x: int; abs(x) => abs(-x)")
    result = ruleproof("simplify", "abs(i)", "--var", "i: int", "--rules", path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "restless" in result.stderr


def test_a_long_result_is_printed_whole():
    names = [f"variable_{n}" for n in range(300)]
    text = " + ".join(names)
    assert simplified(text, ", ".join(f"{name}: f32" for name in names)) == text


@pytest.mark.slow
@pytest.mark.parametrize("type", ["int", "i8", "u16", "i48", "f32"])
def test_random_results_keep_their_value_and_can_be_read_back(type):
    generator, rules = random.Random(type), load()
    names = {"x": (type, ""), "y": (type, ""), "i": ("int", ""), "v": (type, "2"), "w": ("u8", "2")}
    declared = [f"x: {type} in [0, 9], y: {type}, i: int in [0, 1], v: {type}[2], w: u8[2]"]
    number = float if type == "f32" else int
    for _ in range(80):
        text = Expressions(generator, names).of(type, generator.choice(("", "2")), 3)
        given = parse_program(text, declared)
        result = simplify(given, rules).program
        again = parse_program(full_text(result.expr, typed=True), declared)
        assert simplify(again, rules).program.expr is result.expr, text
        for _ in range(3):
            x, y, a, b = (number(generator.randrange(10)) for _ in range(4))
            inputs = {"x": x, "y": y, "i": generator.randrange(2), "v": (a, b), "w": (0, 255)}
            assert given.value(inputs) is None or same_value(given.value(inputs), result.value(inputs)), text
