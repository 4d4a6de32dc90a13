"""Kernels give the evaluator's value on every target.

RULEPROOF_SAMPLES sets the number of random integer expressions. A tenth as many have any width.
"""

import os
import random

import pytest

from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.backend.kernel import TargetLacks, module_source
from ruleproof.ir.types import BOOL, INT, Type
from ruleproof.support.toolchains import PTXAS
from tests.compiler.backend.random_programs import (
    COMPARISONS,
    EVERY_WIDTH,
    FLOATS,
    MACHINE,
    ODD,
    OPERATORS,
    disagreements,
    random_samples,
    sample_of,
)
from tests.support.command_line import run_program

pytestmark = pytest.mark.slow

COUNT = int(os.environ.get("RULEPROOF_SAMPLES", "30"))
NARROW = [*MACHINE, *(type for type in ODD if type.bits < 64)]


def each_operator(types):
    """Every operator on each of the types."""
    rng = random.Random(0)
    for type in types:
        forms = OPERATORS[type.kind] + [f"{{}} {symbol} {{}}" for symbol in COMPARISONS if type != BOOL]
        declarations = [f"{name}: {type}{' in [-99, 99]' * (type == INT)}" for name in "xyz"]
        yield from filter(None, (sample_of(rng, form.format(*"xyz"), declarations) for form in forms))


def samples(*cases):
    return [sample_of(random.Random(0), text, declarations, row_count=20) for text, *declarations in cases]


def test_every_operator(rules, target):
    types = [BOOL, INT, Type("i", 8), Type("u", 16), Type("i", 32), Type("u", 64), Type("i", 24)]
    assert disagreements(list(each_operator(types)), rules, target, simplified=True) == []


def test_random_integer_expressions(rules, target):
    assert disagreements(random_samples(1, COUNT, NARROW), rules, target) == []


def test_random_expressions_at_any_width(rules, target):
    cases = random_samples(1, COUNT // 10, EVERY_WIDTH, depth=2, lane_counts=(1, 2))
    assert disagreements(cases, rules, target) == []


def test_128_bits(rules, target):
    cases = samples(
        ("select(x < y, x * y - (x >> (y & 127)), clz(x) ^ popcount(y) << (x & 127))", "x: i128", "y: i128"),
        ("satcast(i65, max(x, 7) + ctz(x))", "x: u128"),
        ("floordiv(x, y) + eucmod(x, y)", "x: i67", "y: i67"),
    )
    assert disagreements(cases, rules, target) == []


def test_floats(rules, target):
    cases = [*each_operator(FLOATS), *random_samples(2, COUNT // 3, [*FLOATS, MACHINE[2]], depth=2)]
    if target != "xtensa":
        assert disagreements(cases, rules, target) == []
        return
    with pytest.raises(TargetLacks, match="xtensa has no f32"):
        disagreements(cases, rules, target)


def test_what_is_not_needed_does_not_trap_or_spoil_the_result(rules, target):
    cases = samples(
        ("y != 0 && floordiv(x, y) > 0", "x: i32", "y: i32 in [-1, 1]"),
        ("select(y == 0, 7, truncmod(x, y))", "x: u64", "y: u64 in [0, 1]"),
        ("y == -1 || y == 0 || ceildiv(x, y) < 5", "x: i64", "y: i64 in [-1, 1]"),
        ("select(n < 32, truncdiv(x, 1 << n), 0)", "x: u32", "n: u32 in [30, 70]"),
        ("select(c, reduce_add(floormod(x, y)), 1)", "c: bool", "x: i16[4]", "y: i16[4] in [0, 3]"),
        ("select(c, floordiv(1, 0), x)", "c: bool", "x: int in [0, 3]"),
        ("select(k < 3, lane(v, k), 0)", "v: u8[3]", "k: int in [0, 9]"),
    )
    assert disagreements(cases, rules, target, simplified=True) == []


def test_fused_instructions(rules, target):
    cases = samples(
        ("s + reduce_add(cast(i32[4], a) * cast(i32[4], b))", "s: i32", "a: u8[4]", "b: i8[4]"),
        ("select(a > b, shuffle(a, 3, 3, 0, 1), b)", "a: i8[4]", "b: i8[4]"),
        ("cast(i64, cast(i128, x) * cast(i128, y) >> 64) + x * 1000003", "x: i64", "y: i64"),
        ("(x << 7 | x >> 25) + (x >> 4 & 0xfff)", "x: u32"),
        ("satcast(i16[4], s + cast(i48[4], a) * cast(i48[4], b))", "s: i48[4]", "a: i16[4]", "b: i16[4]"),
        (
            "satcast(u8[5], cast(i32[5], s + cast(i24[5], a) * cast(i24[5], a)) + 8 >> 4)",
            "s: i24[5]",
            "a: u8[5]",
        ),
    )
    assert disagreements(cases, rules, target, simplified=True) == []


def test_ptxas_accepts_the_ptx(rules, toolchain, tmp_path):
    cases = [*each_operator([BOOL, *MACHINE[::3], *FLOATS]), *random_samples(1, COUNT, NARROW)]
    kernels = {f"k{n}": compile_program(case.program, rules, "ptx") for n, case in enumerate(cases)}
    (tmp_path / "all.ptx").write_text(module_source(kernels))
    command = [toolchain(PTXAS.find(), PTXAS.package), "-arch=sm_75", "-O0", "all.ptx"]
    assert run_program(*command, cwd=tmp_path).stderr == ""
