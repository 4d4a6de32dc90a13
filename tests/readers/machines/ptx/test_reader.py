"""The PTX reader. What each instruction computes is checked in tests/conformance."""

import pytest

from ruleproof.ir.expr import variable, variables
from ruleproof.ir.rule import Unsupported
from ruleproof.ir.types import Type
from ruleproof.readers.machines.ptx.machine import Machine
from ruleproof.semantics.evaluate import evaluate

U32 = Type("u", 32)


def run(text, a=0):
    machine = Machine()
    machine.bind("%a", variable("a", U32))
    machine.declare("%d", 32)
    machine.run(text)
    result = machine.read("%d", U32)
    return evaluate(result, {v.value: 0 for v in variables(result)} | {"a": a})


@pytest.mark.parametrize(
    ("text", "a", "expected"),
    [
        ("add.s32 %d, %a, -1; // one less", 0, 2**32 - 1),
        ("add.u32 /* ; */ %d,%a,0x10U;\r\nadd.u32 %d, %d, 010; add.u32 %d, %d, 0b1;", 0, 25),
        (".reg .b32 %r<2>; mov.u32 %r1, %a; { .reg .b32 %r1; mov.u32 %r1, 9; } mov.u32 %d, %r1;", 4, 4),
        (".reg .pred p; setp.lt.s32 p, %a, 0; mov.u32 %d, 1; @p mov.u32 %d, 2;", 2**31, 2),
        (".reg .pred p; setp.lt.s32 p, %a, 0; @p mov.u32 %d, 1; @!p mov.u32 %d, 2;", 5, 2),
        (".reg .pred p; setp.lt.s32 p, %a, 0; @p mov.u32 %d, 1;", 5, None),
        (".reg .pred p, q; setp.eq.b32 p|q, %a, 0; setp.eq.and.b32 p, 1, 1, !q; selp.u32 %d, 7, 8, p;", 0, 7),
        (".reg .b16 l, h; mov.b32 {l, h}, %a; mov.b32 %d, {h, l};", 0x11112222, 0x22221111),
        (".reg .b16 h; mov.b32 {_, h}, %a; cvt.s32.s16 %d, h;", 0x80000000, 0xFFFF8000),
        ("cvt.s8.s32 %d, %a;", 0x180, 0xFFFFFF80),
        ("cvt.u32.u8 %d, %a;", 0x180, 0x80),
        ("add.cc.u32 %d, %a, %a; addc.u32 %d, 0, 0;", 2**31, 1),
        ("addc.u32 %d, 0, 0;", 0, None),
        ("mov.f32 %d, %a;", 0x7FC12345, 0x7FC12345),
        ("add.ftz.rn.f32 %d, %a, 0f3F800000;", 0x3F800000, 0x40000000),
        ("div.u32 %d, 1, %a;", 0, None),
        ("", 0, None),
    ],
)
def test_program(text, a, expected):
    assert run(text, a) == expected


@pytest.mark.parametrize("table", [0x00, 0x1A, 0x80, 0xE4, 0xFF])
def test_lop3_gives_its_table_on_the_manuals_three_constants(table):
    assert run(f"lop3.b32 %d, 0xF0, 0xCC, 0xAA, {table}; and.b32 %d, %d, 255;") == table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bmsk.clamp.b32 %d, 4, 8;", 0xFF0),
        ("bmsk.clamp.b32 %d, 28, 40;", 0xF0000000),
        ("bmsk.clamp.b32 %d, 32, 1;", 0),
        ("bmsk.wrap.b32 %d, 33, 34;", 0b110),
        ("mad.hi.u32 %d, 0x80000000, 6, 1;", 4),
        ("mad.hi.sat.s32 %d, 0x40000000, 8, 0x7fffffff;", 0x7FFFFFFF),
    ],
)
def test_instructions_that_no_tool_folds(text, expected):
    assert run(text) == expected


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("ld.global.u32 %d, [%a];", "ld.global.u32"),
        ("L1: bra L1;", "bra"),
        ("add.u8 %d, %a, %a;", "add.u8"),
        ("add.u32 %d, %a;", "2 operands"),
        ("add.u32 %d, %a, %b;", "%b"),
        ("add.u32 %d, %a, 1", "statement"),
        ("add.u16 %d, %a, %a;", "32-bit value"),
        ("mul.wide.u32 %d, %a, %a;", "32-bit register"),
        ("add.f32 %d, %a, 1;", "integer `1`"),
        ("mov.u32 %d, %tid.x;", "%tid.x"),
        ("mov.b32 %d, {%a, %a, %a};", "vector"),
        (".reg .e4m3 x;", "e4m3"),
        (".reg .b32 %x<;", "%x<"),
        ("{ .reg .b32 t; } mov.u32 %d, t;", "`t`"),
        ("{ mov.u32 %d, 1;", "never closed"),
        ("}", "closes nothing"),
    ],
)
def test_what_is_not_understood_is_named(text, named):
    with pytest.raises(Unsupported) as caught:
        run(text)
    assert named in str(caught.value)
