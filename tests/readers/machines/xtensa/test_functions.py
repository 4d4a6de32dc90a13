"""Whole Xtensa functions, against what they should return."""

import pickle

import pytest

from ruleproof.ir.expr import apply, variable
from ruleproof.ir.rule import Instance, Instances, Unsupported
from ruleproof.ir.types import Type
from ruleproof.prover.result import decide
from ruleproof.readers.definitions import assumptions
from ruleproof.readers.machines.xtensa import read_functions, returned, stored
from tests.support.reading import expression

NAMES = "abcdefgh"
ARGUMENTS = [variable(name, Type("u", 32)) for name in NAMES]
PUSH, POP = "addi a8, a1, -16; or a1, a8, a8", "addi a1, a1, 16"
TABLE = '.section .rodata,"a",@progbits; .p2align 2'


def function(code):
    return read_functions(f".text; .global f; f: {code}")["f"]


def verdict(code, wanted, run=returned):
    lhs = expression(wanted, **dict.fromkeys(NAMES, "u32"))
    rhs = run(function(code), ARGUMENTS, lhs.type.bits)
    return decide(Instances((Instance(lhs, rhs),)), 20).verdict


def calling(routine, before="", after=""):
    call = f".literal .L0, {routine}; l32r a8, .L0; callx0 a8"
    return f"{PUSH}; s32i a0, a1, 0; {before}; {call}; {after}; l32i a0, a1, 0; {POP}; ret"


PAIRS = "(cast(u64, b) << 32 | cast(u64, a))", "(cast(u64, d) << 32 | cast(u64, c))"
RIGHT = {
    "add.n a2, a2, a3; addi.n a2, a2, -1; ret.n": "a + b - 1",
    "movi a3, 70000; _ADDMI a2, a3, 256; ret # a comment; ill": "cast(u32, 70256)",
    "l32i a2, a1, 4; l16si a3, sp, 2; sub a2, a2, a3; ret": "h - cast(u32, cast(i16, g >> 16))",
    "mov a8, a2; mov.n a2, a3; mov a3, a8; ret": "cast(u64, a) << 32 | cast(u64, b)",
    "ssl a3; sll a2, a2; ret": "a << b",
    "ssai 8; src a2, a2, a2; ret": "a >> 8 | a << 24",
    "ssr a3; sll a2, a2; ret": "select(b & 31 == 0, 0, a << (-b & 31))",
    "ssa8l a3; srl a2, a2; ret": "a >> 8 * (b & 3)",
    "ssr a3; beqz a4, .L1; ssr a5; .L1: srl a2, a2; ret": "a >> select(c == 0, b, d)",
    "bltu a2, a3, .L1; mov a2, a3; .L1: ret": "min(a, b)",
    "j .L2; .L1: addi a2, a2, 1; ret; .L2: bbsi a3, 4, .L1; ret": "a + (b >> 4 & 1)",
    "movnez a2, a3, a4; ret": "select(c == 0, a, b)",
    "beqz a3, .L1; quou a2, a2, a3; .L1: ret": "select(b == 0, a, truncdiv(a, b))",
    f"{PUSH}; s32i a12, a1, 4; addi a12, a2, 1; mov a2, a12; l32i a12, a1, 4; {POP}; ret": "a + 1",
    f"{PUSH}; s32i a2, a1, 4; extui a3, a3, 0, 2; add a3, a3, a1; l8ui a2, a3, 4; {POP}; ret": (
        "a >> 8 * (b & 3) & 255"
    ),
    f"""{PUSH}; s32i a2, a1, 0; movi a8, 3; minu a3, a3, a8; or a3, a1, a3; s8i a4, a3, 0
        l32i a2, a1, 0; {POP}; ret""": "a & ~(255 << 8 * min(b, 3)) | (c & 255) << 8 * min(b, 3)",
    ".literal .L0, 0x12345678; l32r a3, .L0; xor a2, a2, a3; ret": "a ^ 0x12345678",
    f""".literal .L0, .L1; l32r a3, .L0; extui a2, a2, 0, 1; add a2, a3, a2; l8ui a2, a2, 1; ret
        {TABLE}; .L1: .ascii "#\\011;" """: "select(a & 1 == 0, cast(u32, 9), 59)",
    f"""bgeui a2, 2, .L3; .literal .L0, .L1; l32r a8, .L0; addx4 a8, a2, a8; l32i a8, a8, 0; jx a8
        .L2: mov a2, a3; .L3: ret; .L4: mov a2, a4; ret; {TABLE}; .L1: .long .L4, .L2""": (
        "select(a == 0, c, select(a == 1, b, a))"
    ),
    calling("__mulsi3"): "a * b",
    calling("__udivdi3"): "truncdiv({}, {})".format(*PAIRS),
    f"""{PUSH}; s32i a0, a1, 8; s32i a7, a1, 0; movi a7, 0; s32i a7, a1, 4; movi a6, 0
        call0 __multi3; l32i a0, a1, 8; mov a2, a4; {POP}; ret""": "cast(u8, a * f)",
    calling("__ashldi3"): f"{PAIRS[0]} << cast(u64, c)",
    calling("__ltsf2", after="extui a2, a2, 31, 1"): "cast(u32, bitcast(f32, a) < bitcast(f32, b))",
    "entry a1, 32; l32i a12, a1, 32; add a2, a2, a12; retw.n": "a + g",
    "entry a1, 32; mov a10, a2; mov a11, a3; call8 __mulsi3; add a2, a10, a4; retw": "a * b + c",
    "wfr f0, a2; wfr f1, a3; olt.s b1, f0, f1; movt a4, a5, b1; mov a2, a4; ret": (
        "select(bitcast(f32, a) < bitcast(f32, b), d, c)"
    ),
    "wfr f0, a2; neg.s f1, f0; rfr a2, f1; ret": "a ^ 0x80000000",
}
# Each would return `a`, but for one thing.
WRONG = {
    "an unwritten register": "mov a2, a9; ret",
    "an unwritten slot": f"{PUSH}; l32i a2, a1, 0; {POP}; ret",
    "the stack pointer": f"{PUSH}; ret",
    "the stack pointer on one path": f"beqi a3, 7, .L1; ret; .L1: {PUSH}; ret",
    "a misaligned stack pointer": "addi a1, a1, -4; addi a1, a1, 4; ret",
    "a slot that was given up": f"{PUSH}; s32i a2, a1, 0; {POP}; {PUSH}; l32i a2, a1, 0; {POP}; ret",
    "the return address": "movi a0, 0; ret",
    "a saved register": "mov a15, a3; ret",
    "saved registers exchanged": "mov a8, a12; mov a12, a13; mov a13, a8; ret",
    "the caller's frame": "s32i a2, a1, 8; ret",
    "a misaligned slot": f"{PUSH}; addi a8, a1, 2; s32i a2, a8, 0; {POP}; ret",
    "a slot below the frame": f"{PUSH}; extui a3, a3, 0, 1; sub a3, a1, a3; s8i a2, a3, 0; {POP}; ret",
    "an unused division": "quou a8, a2, a3; ret",
    "a trap": "bnei a3, 7, .L1; ill; .L1: ret",
    "an unset shift": "srl a2, a2; ret",
    "a register that a call spoils": calling("__mulsi3", "mov a7, a2", "mov a2, a7"),
    "a shift that a call spoils": calling("__mulsi3", "s32i a2, a1, 4; ssai 0", "l32i a2, a1, 4; srl a2, a2"),
    "a call that keeps no return address": "s32i a2, a1, 0; call0 __mulsi3; l32i a2, a1, 0; ret",
    "a window that a call spoils": "entry a1, 32; mov a8, a2; call8 __mulsi3; mov a2, a8; retw",
    "the spilled window": "entry a1, 32; s32i a2, a1, 16; retw",
    "the spilled window of a caller": "entry a1, 32; s32i a2, a1, 0; call8 __mulsi3; retw",
}
REFUSED = {
    ".L1: addi a2, a2, -1; bnez a2, .L1; ret": "a loop",
    "loop a3, .L1; nop; .L1: ret": "`loop`",
    calling("puts"): "a call of `puts`",
    calling("__mulsi3") + "; .global __mulsi3; __mulsi3: ret": "a call of `__mulsi3`",
    "callx0 a2; ret": "computed address",
    "j elsewhere": "not a label",
    f"{POP}; {PUSH}; ret": "below the first",
    "nop": "past the end",
    "beqz a2, .L1; ret; .L1:": "past the end",
    "": "without instructions",
    "l32i a2, a2, 0; ret": "known piece of memory",
    "addi a8, a1, -4; s32i a2, a8, 0; ret": "below the stack pointer",
    ".literal .L0, x; l32r a2, .L0; l32i a2, a2, 0; ret; .data; x: .long 1": "not a read of a constant",
    ".literal .L0, x+4; l32r a2, .L0; ret": "`.L0`",
    "addi a2, a2, 128; ret": "no encoding",
    "l32i a2, a1, 2; ret": "no encoding",
    "add a2, a2; ret": "it takes 3",
    "add a2, a2, a16; ret": "`a16`",
    ".byte 0x30, 0x22, 0x43; ret": "`.byte`",
    "ret; .macro ret; .endm": "`.macro`",
    ".L1: ret; .L1: ret": "defined twice",
    "entry a1, 32; ret": "other calling convention",
    "entry a1, 32; addi a1, a1, -16; retw": "moves its stack pointer",
}


@pytest.mark.parametrize("code", RIGHT, ids=RIGHT.values())
def test_right_code_is_proved(code):
    assert verdict(code, RIGHT[code]) == "proved"


@pytest.mark.parametrize("fault", WRONG)
def test_a_broken_convention_is_refuted(fault):
    assert verdict(WRONG[fault], "a") == "refuted"


@pytest.mark.parametrize("code", REFUSED, ids=REFUSED.values())
def test_what_is_not_understood_is_named(code):
    with pytest.raises(Unsupported) as caught:
        returned(function(code), ARGUMENTS, 32)
    assert REFUSED[code] in str(caught.value)


def test_a_result_in_memory():
    assert verdict("s32i a3, a2, 0; s16i a4, a2, 4; ret", f"cast(u48, {PAIRS[0]})", stored) == "proved"
    assert verdict("s32i a3, a2, 0; s8i a4, a2, 4; ret", f"cast(u48, {PAIRS[0]})", stored) == "refuted"
    stores = "".join(f"s32i a3, a2, {4 * k}; " for k in range(3))
    wanted = "cast(u96, a) << 64 | cast(u96, a) << 32 | cast(u96, a)"
    assert verdict(f"{stores} ret", wanted, stored) == "proved"
    assert verdict(f"{stores} s32i a3, a2, 12; ret", wanted, stored) == "refuted"


def test_a_routine_is_assumed():
    (text,) = assumptions("xtensa", returned(function(calling("__muldi3")), ARGUMENTS, 64))
    assert "C runtime" in text


def test_functions_stand_apart():
    functions = pickle.loads(
        pickle.dumps(read_functions('first: what a2\n"se cond":\n\tneg a2, a2\n\tret\n'))
    )
    assert list(functions) == ["first", "se cond"]
    assert returned(functions["se cond"], ARGUMENTS, 32) is apply("neg", ARGUMENTS[0])
