"""The C++ of predicates and transforms has C++'s meaning, or is unsupported."""

import pytest

from verifier.frontends.llvm.choices import Choices
from verifier.frontends.llvm.code import Code
from verifier.frontends.llvm.selection_dag import Subject
from verifier.ir.expr import variable
from verifier.ir.rule import Unsupported
from verifier.ir.types import scalar_type
from verifier.semantics.evaluate import evaluate


def code(type):
    return Code(Subject(variable("n", scalar_type(type)), is_constant=True), Choices({}))


@pytest.mark.parametrize(
    ("condition", "type", "holding", "failing"),
    [
        ("N->getAPIntValue().isSignedIntN(16)", "u32", [32767, 2**32 - 32768], [32768, 2**32 - 32769]),
        ("N->getAPIntValue().isIntN(16)", "u32", [65535], [65536, 2**32 - 1]),
        ("N->getAPIntValue().slt(300)", "u8", [0, 127, 128], []),
        ("N->getAPIntValue().uge(200)", "u8", [200, 255], [199]),
        ("N->getAPIntValue().isPowerOf2()", "u16", [1, 32768], [0, 3]),
        ("N->isAllOnes()", "u16", [65535], [1]),
        ("N->getSExtValue() < 0", "u32", [2**31], [2**31 - 1]),
        ("N->getZExtValue() < -1", "u32", [0, 2**32 - 1], []),
        ("(unsigned)N->getSExtValue() > 0x7fffffff", "u64", [2**31], [2**32]),
        ("N->getZExtValue() & 3 == 3", "u32", [1], [2]),
        ("!N->getZExtValue() == 1", "u32", [0], [1, 2]),
        ("N->getValueAPF().convertToFloat() == 0.0f", "f32", [0.0, -0.0], [1.0]),
        ("N->getValueAPF().isPosZero()", "f32", [0.0], [-0.0]),
        ("N->isExactlyValue(-1.0)", "f64", [-1.0], [1.0]),
        ("&N->getValueAPF().getSemantics() == &APFloat::IEEEdouble()", "f32", [], [1.0]),
    ],
)
def test_predicate(condition, type, holding, failing):
    holds = code(type).predicate(f"return {condition};", "")
    assert [n for n in holding + failing if evaluate(holds, {"n": n})] == holding


@pytest.mark.parametrize(
    ("value", "result", "n", "expected"),
    [
        ("64 - N->getZExtValue()", "i32", 65, 2**32 - 1),
        ("N->getSExtValue() >> 4", "i16", 2**32 - 16, 65535),
        ("(N->getAPIntValue().trunc(4) | 8).concat(N->getAPIntValue().trunc(4)).zext(32)", "i32", 0x73, 0xB3),
        ("N->getAPIntValue().lshr(32)", "i32", 7, 0),
    ],
)
def test_transform(value, result, n, expected):
    text = f"return CurDAG->getTargetConstant({value}, SDLoc(N), MVT::{result});"
    assert evaluate(code("u32").transform(text), {"n": n}) == expected


@pytest.mark.parametrize(
    "text",
    [
        "if (N->isZero()) return false; return true;",
        "int n = 1; n = 0; return n;",
        "short n = N->getSExtValue(); return n < 0;",
        "return N->getZExtValue() / 2 == 1;",
        "return N->getOperand(0).hasOneUse();",
        "return getFlags().hasNoNaNs();",
        "return N->getAPIntValue().isIntN();",
        "return N->getAPIntValue().shl(1.5).isZero() + N;",
        "return true; } {",
        "",
    ],
)
def test_other_code_is_unsupported(text):
    with pytest.raises(Unsupported, match=r"C\+\+"):
        code("u32").predicate(text, "")
