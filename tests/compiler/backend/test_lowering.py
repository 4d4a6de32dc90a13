"""`int`, odd widths and vectors, and the proofs of the rules that lower them."""

import shutil
from types import SimpleNamespace

import pytest

from ruleproof.compiler.backend import templates
from ruleproof.compiler.backend.kernel import CannotCompile, TargetLacks
from ruleproof.compiler.errors import RulesRefused
from ruleproof.ir.source import InputError
from ruleproof.support import shipped
from tests.support.kernels import kernel_of, value_of


@pytest.mark.parametrize(
    ("text", "high", "multiply", "stored"),
    [
        ("x * x", 46340, "mul.lo.s32", "i32"),
        ("x * x", 46341, "mul.wide.s32", "i64"),
        ("floormod(x * x, 1000)", 46341, "mul.wide.s32", "i32"),
        ("x * x", 3037000499, "mul.lo.s64", "i64"),
    ],
)
def test_int_gets_the_width_that_every_intermediate_fits(rules, text, high, multiply, stored):
    kernel = kernel_of(rules, text, f"x: int in [0, {high}]")
    assert multiply in kernel.source
    assert str(kernel.output.stored) == stored
    assert value_of(kernel, x=high) == (high * high % 1000 if "mod" in text else high * high)


@pytest.mark.parametrize("text", ["x & -k", "(x | k) ^ ~x", "x << k", "(x << 30) >> k"])
def test_bitwise_operators_on_int_mean_what_they_do_in_python(rules, text):
    kernel = kernel_of(rules, text, "x: int in [-100, 100], k: int in [0, 9]")
    for x, k in ((-100, 9), (77, 3), (-1, 0)):
        assert value_of(kernel, x=x, k=k) == eval(text, {"x": x, "k": k})


def test_a_remainder_needs_room_for_its_quotient(rules):
    kernel = kernel_of(rules, "truncmod(x, y)", f"x: int in [{-(2**31)}, 0], y: int in [-3, -1]")
    assert "rem.s64" in kernel.source
    assert value_of(kernel, x=-(2**31), y=-1) == 0


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ("x + 1", "x: int", "`x` is an int with no bounds"),
        ("cast(u8[4], x)", "x: int[4]", "`x` is an int with no bounds"),
        ("floormod(x * x, 7)", "x: int in [0, 3037000500]", r"`x \* x` may not fit 64 bits"),
        ("cast(int, x) + 1", "x: u64", r"its bounds are \[0, 18446744073709551615\]"),
        ("1 << x", "x: int in [0, 1000]", "may not fit 64 bits"),
        ("gcd(x, 6)", "x: int in [0, 9]", "gcd"),
        ("floordiv(x, 0)", "x: int in [0, 9]", "always divides by zero"),
        (f"min(x, {2**70}) + {2**64}", "x: int in [0, 9]", "may not fit 64 bits"),
    ],
)
def test_otherwise_it_asks_for_bounds(rules, text, variables, message):
    with pytest.raises(CannotCompile, match=message):
        kernel_of(rules, text, variables)


def test_what_must_fit_is_the_rewritten_expression(added, rules):
    assert kernel_of(rules, "floormod(x * 32 * x, x)", "x: int").inputs == ()
    text = f"rule grow\ntarget ptx\nvar x: int\nabs(x) => floordiv(max(x, -x) * {2**60} + 1, {2**60})"
    with pytest.raises(CannotCompile, match="may not fit"):
        kernel_of(added(text), "abs(x)", "x: int in [-99, 99]")


def test_an_input_outside_its_range_is_refused(rules):
    with pytest.raises(InputError, match="outside its range"):
        value_of(kernel_of(rules, "x + 1", "x: int in [0, 9]"), x=10)


def test_lowering_goes_through_rules(rules):
    kernel = kernel_of(rules, "floordiv(v, w)", "v: i24[2], w: i24[2]")
    assert {"split_floordiv", "odd_floordiv", "odd_sign_extend", "ptx_floordiv"} <= set(kernel.rules)
    assert value_of(kernel, v=(-7, 2**23 - 1), w=(2, -1)) == (-4, 1 - 2**23)


def test_a_lowering_rule_that_is_wrong_at_one_width_makes_no_kernel(rules, tmp_path, monkeypatch):
    shutil.copytree(shipped.RULES / "lower", tmp_path / "lower")
    path = tmp_path / "lower" / "odd_widths.rules"
    path.write_text(path.read_text().replace("x & cast(W, maxval(T))", "x & 31"))
    monkeypatch.setattr(templates, "shipped", SimpleNamespace(RULES=tmp_path))
    templates.templates.cache_clear()
    try:
        assert value_of(kernel_of(rules, "x + y", "x: u5, y: u5"), x=31, y=2) == 1
        with pytest.raises(RulesRefused, match="odd_zero_extend is refuted, not proved, with T = u6"):
            kernel_of(rules, "x + y", "x: u6, y: u6")
    finally:
        templates.templates.cache_clear()


@pytest.mark.slow
def test_the_longest_vector(rules):
    kernel = kernel_of(rules, "reduce_add(v)", "v: u32[1024]")
    assert value_of(kernel, v=tuple(range(1024))) == 1023 * 512


@pytest.mark.parametrize(
    ("target", "text", "variables", "message"),
    [
        ("xtensa", "x < 1.5", "x: f32", "xtensa has no f32"),
        ("xtensa", "cast(i32, cast(f64, x) * 0.5)", "x: i32", "xtensa has no f64"),
        ("ptx", "div_rz(x, y)", "x: f16[2], y: f16[2]", "ptx has no instruction for `div_rz` on f16"),
        ("opencl", "cast(f32, cast(bf16, x))", "x: f32", "opencl has no bf16"),
        ("opencl", "add_rz(x, x)", "x: f32", "opencl has no instruction for `add_rz` on f32"),
        ("cuda", "cast(f32, x)", "x: i128", "cuda has no instruction for a cast from i128 to f32"),
    ],
)
def test_what_a_target_lacks_is_named(rules, target, text, variables, message):
    with pytest.raises(TargetLacks, match=message):
        kernel_of(rules, text, variables, target)


@pytest.mark.slow
def test_names_that_the_target_reserves_are_safe(rules, target):
    kernel = kernel_of(rules, "out - count * i + float", "out: i32, count: i32, i: i32, float: i32", target)
    assert value_of(kernel, out=1, count=2, i=3, float=4) == -1
