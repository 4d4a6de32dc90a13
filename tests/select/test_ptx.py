"""Our selection rules for PTX are proved, and between them select every integer operator."""

import pytest

from tests.language.reading import rules_in
from tests.select.test_xtensa_and_opencl import OPERATIONS, expressions, instances
from verifier.compiler.backend.context import _AfterGuards
from verifier.compiler.loader import load
from verifier.compiler.matching import match
from verifier.frontends.language.files import shipped_rules
from verifier.ir.expr import variables
from verifier.ir.printer import show
from verifier.prover.prove import prove

# In the order in which their rules are tried.
FILES = [shipped_rules() / "select" / f"{name}.rules" for name in ("ptx_fusions", "ptx")]


@pytest.fixture
def selector(shared_cache):
    return load().index("ptx", [f"select/{path.stem}" for path in FILES])


def selected(selector, e, depth=0):
    """The instructions that a first-match selector chooses, from the root down."""
    assert depth < 40, f"a loop at {show(e)}"
    if e.op == "var" or not variables(e):
        return []
    # A bitcast only renames a register.
    if e.op == "call" and (e.value.startswith("ptx_") or e.value == "bitcast"):
        return [e.value, *(name for arg in e.args[1:] for name in selected(selector, arg, depth + 1))]
    matches = (match(rewrite, e, _AfterGuards({})) for rewrite in selector.candidates(e))
    found = next(filter(None, matches), None)
    assert found, f"no rule selects {show(e)} at {e.type}"
    return selected(selector, found.result, depth + 1)


@pytest.mark.parametrize(
    "rule", [rule for path in FILES for rule in rules_in(path)], ids=lambda rule: rule.id
)
def test_rule_is_proved(rule):
    assert rule.target == "ptx"
    assert prove(rule.meaning.instances()).verdict == "proved"


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation[0])
def test_every_scalar_operator_is_selected(selector, operation):
    assert sum(len(selected(selector, e)) for e in expressions(*operation)) > 0


@pytest.mark.parametrize(
    ("text", "type", "chosen"),
    [
        ("x * y + x", "i32", "mad_lo"),
        ("cast(u64, x) * cast(u64, y)", "u32", "mul_wide"),
        ("cast(i32, cast(i64, x) * cast(i64, y) >> 32)", "i32", "mul_hi"),
        ("x >> 4 & 0xfff", "u32", "bfe"),
        ("x >> 28 & 0xff", "i32", "and shr"),
        ("x << 7 | x >> 25", "u32", "shf_l_wrap"),
        ("7 + reduce_add(cast(i32[4], x) * cast(i32[4], y))", "i8[4]", "dp4a"),
        ("shuffle(x, 3, 3, 0, 1)", "u8[4]", "prmt"),
        ("lane(x, 1) > lane(y, 3)", "i8[4]", "setp_gt bfe bfe"),
        ("max(x, y)", "i16[2]", "max_x2"),
    ],
)
def test_fusion_is_chosen(selector, text, type, chosen):
    (e,) = expressions(text, type)
    assert [name[4:] for name in selected(selector, e) if name != "bitcast"] == chosen.split()


@pytest.mark.parametrize(
    "rule",
    [
        "var x, y: u8\nx + y => ptx_add(x, y)",
        "var x: u32\n-x => ptx_neg(x)",
        "var x: i16\ncast(i32, x) => ptx_cvt_sat_s32(x)",
        "var x, y: i32\ncast(i8, x) > cast(i8, y) => ptx_setp_gt(x, y)",
    ],
)
def test_an_instruction_that_ptx_lacks_or_that_compares_whole_registers_is_refuted(rule):
    assert prove(instances(f"use ptx\nrule r\n{rule}")).verdict == "refuted"
