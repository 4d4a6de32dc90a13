"""Which instructions are chosen, by shipped rules and by added ones."""

import re

import pytest

from ruleproof.compiler.errors import RulesRefused, StepLimit
from tests.support.kernels import kernel_of, value_of

DOT = "s + reduce_add(cast(i32[4], a) * cast(i32[4], b))"


@pytest.mark.parametrize(
    ("target", "text", "variables", "chosen"),
    [
        ("ptx", "x * y + x", "x: i32, y: i32", "mad.lo.s32 %r"),
        ("ptx", "x * 4 + y", "x: int in [0, 9], y: int in [0, 9]", "mad.lo.s32 %r"),
        ("ptx", "x * y + x", "x: u16[3], y: u16[3]", "mad.lo.u16"),
        ("ptx", "cast(u64, x) * cast(u64, y)", "x: u32, y: u32", "mul.wide.u32"),
        ("ptx", "cast(u64, cast(u128, x) * cast(u128, y) >> 64)", "x: u64, y: u64", "mul.hi.u64"),
        ("ptx", "x >> 4 & 0xfff", "x: u32", "bfe.u32"),
        ("ptx", "x << 7 | x >> 25", "x: u32", "shf.l.wrap.b32"),
        ("ptx", DOT, "s: i32, a: u8[4], b: i8[4]", "dp4a.u32.s32"),
        ("ptx", "shuffle(x, 3, 3, 0, 1)", "x: u8[4]", "prmt.b32"),
        ("ptx", "x < y", "x: i8[4], y: i8[4]", "bfe.s32"),
        ("ptx", "floordiv(x, 16)", "x: int in [-99, 99]", "shr.s32"),
        ("ptx", "floormod(x, 16)", "x: i64", "and.b64"),
        ("cuda", DOT, "s: i32, a: i8[4], b: i8[4]", 'asm("dp4a.s32.s32'),
        ("xtensa", "x * 4 + y", "x: i32, y: i32", "= ADDX4("),
        ("xtensa", "x << 20 >> 20", "x: i32", "= SEXT("),
        ("xtensa", "min(max(x, -2048), 2047)", "x: i32", "= CLAMPS("),
        ("xtensa", "cast(i32, x) * cast(i32, y)", "x: i16, y: i16", "= MUL16S("),
        ("xtensa", "s + cast(i48[32], a) * cast(i48[32], a)", "s: i48[32], a: i16[32]", "IVP_MULANX16_x32("),
        ("opencl", "cast(u8, cast(u16, x) + cast(u16, y) + 1 >> 1)", "x: u8, y: u8", "= rhadd("),
        ("opencl", "satcast(u8, cast(i16, x) - cast(i16, y))", "x: u8, y: u8", "= sub_sat("),
        ("opencl", "cast(i32[4], x < y && y < x + 9)", "x: u16[4], y: u16[4]", "= convert_int4("),
    ],
)
def test_instruction_is_chosen(rules, target, text, variables, chosen):
    assert chosen in kernel_of(rules, text, variables, target, simplified=True).source


@pytest.mark.parametrize(("lanes", "whole"), [(1, False), (3, True), (5, False), (16, True), (32, False)])
def test_opencl_uses_only_the_vector_sizes_that_it_has(rules, lanes, whole):
    source = kernel_of(rules, "x + y", f"x: i32[{lanes}], y: i32[{lanes}]", "opencl").source
    assert bool(re.search(r"int\d", source)) == whole


@pytest.mark.slow
@pytest.mark.parametrize(
    "rule",
    [
        "use ptx\nrule r\nvar x, y: u8\nx + y => ptx_add(x, y)",
        "use ptx\nrule r\nvar x: u32\n-x => ptx_neg(x)",
        "use ptx\nrule r\nvar x: i16\ncast(i32, x) => ptx_cvt_sat_s32(x)",
        "use ptx\nrule r\nvar x, y: i32\ncast(i8, x) > cast(i8, y) => ptx_setp_gt(x, y)",
        "use xtensa\nrule r\nvar x, y: u8\nx + y => xt_u8(ADD(xt_register(x), xt_register(y)))",
        "use opencl\nrule r\nvar c: bool[4]\nvar x, y: i32[4]\n"
        "select(c, x, y) => cl_vselect(y, x, cast(i32[4], c))",
    ],
)
def test_a_rule_that_misuses_an_instruction_is_refused(added, rule):
    with pytest.raises(RulesRefused, match="refuted"):
        added(rule)


@pytest.mark.slow
def test_added_rules_go_first_and_those_for_ptx_serve_cuda(added):
    rules = added("use ptx\nrule mine\ntarget ptx\nvar x, y: u32\nmax(x, y) => ptx_selp(x, y, x > y)")
    fired = {
        t: "mine" in kernel_of(rules, "max(x, y)", "x: u32, y: u32", t).rules
        for t in ("ptx", "cuda", "xtensa")
    }
    assert fired == {"ptx": True, "cuda": True, "xtensa": False}


def test_an_added_rule_sees_int_and_odd_widths_before_they_are_lowered(added):
    rules = added("rule mine\ntarget ptx\nfor T in int, i24\nvar x: T\nabs(x) => max(x, -x)")
    for type in ("int", "i24"):
        kernel = kernel_of(rules, "abs(x)", f"x: {type} in [-9, 9]")
        assert "mine" in kernel.rules
        assert value_of(kernel, x=-7) == 7


def test_a_wrong_rule_that_is_forced_in_reaches_the_code(added):
    text = "use ptx\nrule whole\ntarget ptx\nvar x, y: i32\ncast(i8, x) > cast(i8, y) => ptx_setp_gt(x, y)"
    # The simplifier would turn this comparison around, but it spares what an added rule matches.
    kernel = kernel_of(added(text, unproved=True), "cast(i8, x) > cast(i8, y)", "x: i32, y: i32")
    assert value_of(kernel, x=0x80, y=0) is True


def test_a_definition_that_borrows_an_instruction_name_keeps_its_meaning(added):
    rules = added("def ptx_add(a: u32, b: u32) -> u32 = a - b\nrule r\nvar x: u8\nx + 0 => x")
    assert value_of(kernel_of(rules, "ptx_add(x, y) + y * x", "x: u32, y: u32"), x=5, y=3) == 17


def test_an_instruction_of_another_target_stands_for_its_meaning(added):
    rules = added("use xtensa\nrule r\ntarget ptx\nvar x, y: u32\nx - y => SUB(x, y)")
    assert value_of(kernel_of(rules, "ADDX4(x, y) - x", "x: u32, y: u32"), x=5, y=3) == 18


def test_a_division_that_an_added_rule_leaves_unneeded_is_guarded(added):
    text = (
        "rule r\ntarget ptx\nvar x, y: u8\nmin(x, y) => select(y == 0, 0, select(truncdiv(x, y) == 0, x, y))"
    )
    kernel = kernel_of(added(text), "min(x, y)", "x: u8, y: u8")
    assert {"r", "guard_truncdiv"} <= set(kernel.rules)


@pytest.mark.slow
@pytest.mark.parametrize("type", ["u32", "u32[2]"])
@pytest.mark.parametrize("result", ["ptx_not(ptx_not(x * y))", "(x + 1) * y - y"])
def test_selection_rules_that_never_settle_are_named(added, type, result):
    rules = added(f"use ptx\nrule again\ntarget ptx\nvar x, y: {type}\nx * y => {result}")
    with pytest.raises(StepLimit, match="again"):
        kernel_of(rules, "x * y", f"x: {type}, y: {type}")
