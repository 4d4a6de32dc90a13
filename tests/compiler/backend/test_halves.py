"""Kernels on f16 and bf16 give the evaluator's value, bit for bit."""

import itertools
import math
import random

import pytest

from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.backend.emitters.architectures import stated_in
from ruleproof.compiler.backend.kernel import TargetLacks, module_source
from ruleproof.compiler.program import parse_program
from ruleproof.ir.types import BOOL, Type
from ruleproof.semantics.floats import format_of
from ruleproof.support.toolchains import PTXAS
from tests.compiler.backend.random_programs import (
    COMPARISONS,
    FLOATS,
    MACHINE,
    OPERATORS,
    Sample,
    disagreements,
    random_lane,
    sample_of,
)
from tests.support.command_line import run_program

pytestmark = pytest.mark.slow

F16, BF16 = Type("f", 16), Type("bf", 16)
SUPPORTED = [("ptx", F16), ("ptx", BF16), ("cuda", F16), ("cuda", BF16), ("opencl", F16)]
# Rounding any of these to f32 first gives a tie, which then goes the wrong way.
NEAR_TIES = {
    "f64": [sign * (1 + 2.0**-bits + 2.0**-40) for bits in (8, 11) for sign in (1, -1)]
    + [2.0**-25 + 2.0**-70],
    **{str(type): [2**30 + 2**22 + 1] for type in MACHINE if type.bits >= 32},
}


def values_of(rng, type):
    if type not in (F16, BF16):
        return [*NEAR_TIES.get(str(type), ()), *(random_lane(rng, type) for _ in range(12))]
    format = format_of(type)
    edges = [1, format.fraction_mask, format.fraction_mask + 1, format.exponent_mask - 1]
    bits = [*edges, *(rng.getrandbits(16) for _ in range(6))]
    return [0.0, -0.0, 1.0, -1.5, 100.5, math.inf, -math.inf, math.nan, *map(format.from_bits, bits)]


def sample(rng, text, type, count=1):
    names, values = "xyz"[:count], values_of(rng, type)
    declarations = [f"{name}: {type}" for name in names]
    choices = list(itertools.product(values, repeat=count))
    rows = [dict(zip(names, row, strict=True)) for row in rng.sample(choices, min(24, len(choices)))]
    program = parse_program(text, declarations)
    return Sample(text, declarations, [row for row in rows if program.value(row) is not None])


def samples_of(half, target):
    rng = random.Random(0)
    forms = list(OPERATORS["f"])
    forms += [f"{{}} {symbol} {{}}" for symbol in COMPARISONS]
    forms += ["select({} < 1, {}, -2.5)", "fma({}, 3, -inf)", "satcast(i8, {})", "satcast(u64, {})"]
    found = [sample(rng, form.format(*"xyz"), half, form.count("{}")) for form in forms]
    other_halves = [other for other in (F16, BF16) if other != half and (target, other) in SUPPORTED]
    for other in [BOOL, *MACHINE, Type("i", 24), *FLOATS, *other_halves]:
        found += [sample(rng, f"cast({to}, x)", of) for of, to in ((half, other), (other, half))]
    others = [
        ("select(x != x, 0, bitcast(u16, x))", f"x: {half}"),
        (f"bitcast({half}[2], x)", "x: u32"),
        (f"cast({half}, x)", "x: int in [-70000, 70000]"),
        ("select(x < y, x * y, x - y)", f"x: {half}[3]", f"y: {half}[3]"),
        ("reduce_add(x) + reduce_max(x)", f"x: {half}[4]"),
        (f"cast({half}[4], cast(f32[4], x) / cast(f32[4], y))", f"x: {half}[4]", "y: i8[4]"),
    ]
    return found + [sample_of(rng, text, declarations) for text, *declarations in others]


@pytest.mark.parametrize("half", [F16, BF16], ids=str)
def test_every_operator_and_cast(rules, target, half):
    cases = samples_of(half, target)
    if (target, half) in SUPPORTED:
        assert disagreements(cases, rules, target, simplified=True) == []
        return
    with pytest.raises(TargetLacks, match=f"{target} has no {half}"):
        disagreements(cases, rules, target)


def test_a_fused_multiply_add_is_rounded_once(rules, target):
    if (target, F16) not in SUPPORTED:
        pytest.skip("it has no floats")
    # The product is a tie, and what is added is too small for an f32 to keep.
    rows = [{"x": 683.0, "y": sign * 3.0, "z": z} for sign in (1, -1) for z in (2.0**-24, -(2.0**-24))]
    assert disagreements([Sample("fma(x, y, z)", ["x: f16", "y: f16", "z: f16"], rows)], rules, target) == []


@pytest.mark.parametrize("target", ["ptx", "cuda"])
@pytest.mark.parametrize(
    ("text", "variable", "architecture"),
    [
        ("x * x", "x: f32", 75),
        ("max(x * x, x)", "x: f16", 75),
        ("max(fma(x, x, x), x)", "x: bf16", 80),
        ("x * x", "x: bf16", 90),
        ("cast(bf16, x)", "x: i32", 90),
    ],
)
def test_a_kernel_asks_for_no_newer_gpu_than_it_needs(rules, target, text, variable, architecture):
    assert stated_in(compile_program(parse_program(text, [variable]), rules, target).source) == architecture


def test_ptxas_accepts_each_kernel_for_its_own_architecture(rules, toolchain, tmp_path):
    cases = [*samples_of(F16, "ptx"), *samples_of(BF16, "ptx")]
    kernels = [compile_program(case.program, rules, "ptx") for case in cases]
    for architecture in (75, 80, 90):
        chosen = {f"k{n}": k for n, k in enumerate(kernels) if stated_in(k.source) == architecture}
        (tmp_path / "all.ptx").write_text(module_source(chosen))
        command = [toolchain(PTXAS.find(), PTXAS.package), f"-arch=sm_{architecture}", "-O0", "all.ptx"]
        assert run_program(*command, cwd=tmp_path).stderr == ""
