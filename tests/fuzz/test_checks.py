"""Each check finds a planted fault, names its cause, and shrinks it."""

from pathlib import Path
from random import Random

import pytest

from ruleproof.adapters.halide import TOOLCHAIN as HALIDE
from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.compiler import simplifier
from ruleproof.compiler.backend.emitters import opcodes
from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.terms import folded
from ruleproof.fuzz.checks.simplifier import SimplifierCheck
from ruleproof.fuzz.checks.suspects import Suspects
from ruleproof.fuzz.checks.target import TargetCheck
from ruleproof.fuzz.checks.upstream import UpstreamCheck, promised_rows
from ruleproof.fuzz.editing import edited
from ruleproof.fuzz.probe import Probe, defined_rows, sample_rows
from ruleproof.fuzz.shrinking import Shrinker
from ruleproof.ir.printer import show
from ruleproof.replay.trials.compiler import Compiler, open_compiler


def probe(text, *declarations, rows=None):
    program = parse_program(text, declarations)
    program = program._replace(expr=edited(program.expr, {}, folded))
    return Probe(program, rows or sample_rows(program, Random(0)))


def forced(text):
    Path("a.rules").write_text(text)
    return load([Path("a.rules")], unproved=True)


def shrunk(check, given):
    (outcome,) = check.examine([given])
    shrinker = Shrinker(check, outcome.fault, lambda: False)
    shrinker.localize()
    return shrinker.shrink()


def test_the_first_bad_step_is_blamed_and_not_the_last():
    rules = forced("""
    rule sound
      var x: int
      -(-x) => x
    rule first
      var x: int
      truncdiv(x, 4) => floordiv(x, 4)
    rule second
      var x, y: int
      floordiv(x, 4) - y => x
    """)
    given = probe("truncdiv(-(-a) * 3 + b, 4) - a", "a: int in [-9, 9]", "b: int", rows=[{"a": -7, "b": 0}])
    fault = shrunk(SimplifierCheck(rules), given)
    assert (fault.rule, fault.detail) == ("first", "truncdiv(x, 4) => floordiv(x, 4)")
    assert (show(fault.program.expr), fault.program.ranges) == ("truncdiv(x, 4)", {})
    assert (fault.inputs, fault.right, fault.wrong) == ({"x": -1}, 0, -1)


def test_z3_finds_the_one_input_that_sampling_misses():
    check = SimplifierCheck(forced("rule rare\nvar x: u32\nx * 3 == 370370367 => false"))
    wrong, right = check.examine([probe("x * 3 == 370370367", "x: u32"), probe("x + 0", "x: u32")])
    assert wrong.fault.inputs == {"x": 123456789}
    assert right.solved
    assert not right.fault


def test_a_result_that_is_undefined_is_a_fault():
    check = SimplifierCheck(
        forced("rule divides\nvar x: int\nmin(x, 7) => floordiv(select(x < 7, x * x, 7 * x), x)")
    )
    fault = shrunk(check, probe("min(x, 7) + 1", "x: int"))
    assert (fault.rule, fault.inputs, fault.wrong, fault.error) == ("divides", {"x": 0}, None, None)


def test_a_loop_of_sound_rules_is_named():
    check = SimplifierCheck(forced("rule swap\nvar x, y: u8\nx ^ y => y ^ x"))
    assert check.examine([probe("x ^ y", "x: u8", "y: u8")])[0].fault.cause == "a loop of swap"


def test_wrong_folding_and_a_crash_have_causes_of_their_own(monkeypatch):
    def fold(e):
        return e.args[0] if e.op == "bitxor" else {}[0] if e.op == "clz" else e

    check, given = SimplifierCheck(load()), [probe("x ^ y", "x: u8", "y: u8"), probe("clz(x)", "x: u8")]
    monkeypatch.setattr(simplifier, "folded", fold)
    causes = [outcome.fault.cause for outcome in check.examine(given)]
    assert causes == ["constant folding", "KeyError in fold of test_checks.py"]


def test_the_bits_of_a_nan_are_never_compared():
    given = probe("bitcast(u32, x)", "x: f32", rows=[{"x": float("nan")}, {"x": 1.0}])
    assert defined_rows(given.program.expr, given.rows) == [({"x": 1.0}, 0x3F800000)]


def test_a_wrong_selection_rule_is_blamed_through_the_lowered_inputs():
    rules = forced("use ptx\nrule wide\ntarget ptx\nvar a, b: u32\nmin(a, b) => ptx_max(a, b)")
    fault = shrunk(TargetCheck(rules, "ptx"), probe("min(v, w) + v", "v: u32[2]", "w: u32[2]"))
    assert (fault.where, fault.rule) == ("ptx", "wide")
    assert show(fault.program.expr).startswith("min(")


def test_a_wrong_emitter_is_blamed_on_the_smallest_part_that_shows_it(monkeypatch):
    spell = opcodes._opcode
    monkeypatch.setattr(opcodes, "_opcode", lambda *given: spell(*given).replace("popc", "clz"))
    fault = shrunk(TargetCheck(load(), "ptx"), probe("(popcount(x + y) ^ y) * 3", "x: u32", "y: u32"))
    assert (fault.cause, fault.rule) == ("the code for `popcount`", None)
    assert show(fault.program.expr) == "popcount(x)"


def test_what_a_target_may_refuse_is_not_compared():
    refused = [probe("x + 1", "x: int"), probe("add_rz(x, x)", "x: f16")]
    assert [tuple(o[:2]) for o in TargetCheck(load(), "ptx").examine(refused)] == [(False, None)] * 2


@pytest.mark.parametrize(
    ("text", "declaration", "x", "wraps"),
    [
        ("x + 1", "x: i32", 2**31 - 1, []),
        ("cast(i32, x)", "x: i64", 2**31, []),
        ("x << 2", "x: i32", 2**30, []),
        ("select(x == 0, 0, floordiv(1, x))", "x: u8", 0, []),
        ("x + 1", "x: u32", 2**32 - 1, [True]),
        ("x + 1", "x: i8", 127, [True]),
        ("x + 1", "x: i32", 5, [False]),
    ],
)
def test_other_compilers_are_judged_only_where_they_promise_a_value(text, declaration, x, wraps):
    compiler = Compiler()
    compiler.wide_overflow_undefined = True
    assert [row.wraps for row in promised_rows(compiler, probe(text, declaration, rows=[{"x": x}]))] == wraps


@pytest.mark.slow
def test_tvm_faults_are_blamed_on_a_pass_or_an_analysis_and_a_crash_spoils_nothing(toolchain):
    toolchain(TVM.find(), TVM.package)
    compiler = open_compiler("tvm")
    check = UpstreamCheck("tvm", compiler, compiler.passes, Suspects())
    try:
        outcomes = check.examine(
            [
                probe("floormod(cast(i32, cast(u8, x * 3)), 3)", "x: i32", rows=[{"x": 100}]),
                probe("select(floordiv(x, 2) < 0, floordiv(x, 2), 0)", "x: u32"),
                probe("x < 0 && floormod(x, -2) < 0", "x: i32", rows=[{"x": 1}]),
                probe("floordiv(x * 4 + 1, 2)", "x: i32"),
            ]
        )
    finally:
        compiler.close()
    assert [outcome.fault and outcome.fault.cause for outcome in outcomes] == [
        "modular_set of a cast that wraps",
        "it crashed with status N",
        "rewrite_simplify of `and`",
        None,
    ]


@pytest.mark.slow
def test_halide_agrees_where_it_is_right(toolchain):
    toolchain(HALIDE.find(), HALIDE.package)
    compiler = open_compiler("halide")
    check = UpstreamCheck("halide", compiler, compiler.passes, Suspects())
    try:
        outcomes = check.examine([probe("eucdiv(x * 4 + 1, 2)", "x: u8"), probe("min(v, 3) - v", "v: i8[4]")])
    finally:
        compiler.close()
    assert [tuple(outcome[:2]) for outcome in outcomes] == [(True, None)] * 2
