"""The C++ of predicates and transforms has C++'s meaning, or is unsupported."""

import pytest

from ruleproof.adapters.llvm.code import CppSnippets
from ruleproof.adapters.llvm.modes import Modes
from ruleproof.adapters.llvm.selection_dag import MatchedNode
from ruleproof.ir.expr import variable
from ruleproof.ir.paths import Choices
from ruleproof.ir.rule import Unsupported
from ruleproof.ir.types import scalar_type
from ruleproof.semantics.evaluate import evaluate


def code(type):
    return CppSnippets(MatchedNode(variable("n", scalar_type(type)), is_constant=True), Modes(Choices([])))


@pytest.mark.parametrize(
    ("condition", "type", "holding", "failing"),
    [
        ("N->getAPIntValue().isSignedIntN(16)", "u32", [32767, 2**32 - 32768], [32768, 2**32 - 32769]),
        ("N->getAPIntValue().isIntN(16)", "u32", [65535], [65536, 2**32 - 1]),
        ("N->getAPIntValue().slt(300)", "u8", [0, 127, 128], []),
        ("N->getAPIntValue().uge(200)", "u8", [200, 255], [199]),
        ("N->getAPIntValue().isPowerOf2()", "u16", [1, 32768], [0, 3]),
        ("isUInt<8>(N->getSExtValue())", "u32", [0, 255], [256, 2**32 - 1]),
        ("isInt<8>(N->getSExtValue())", "u32", [127, 2**32 - 128], [128, 2**32 - 129]),
        ("isUIntN(4, N->getZExtValue())", "u32", [15], [16]),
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
    ("text", "holding", "failing"),
    [
        ("if (N->isZero()) return false; return true;", [1], [0]),
        ("short n = N->getSExtValue(); return n < 0;", [32768], [32767, 2**31]),
        ("return N->getZExtValue() / 2 == 1;", [2, 3], [1, 4]),
        ("auto v = N->getZExtValue(); auto &same = v; same >>= 4; return v == 1;", [16, 31], [1, 32]),
        ("APInt v = N->getAPIntValue(); if (v.isNegative()) v = -v; return v.ult(3);", [2, 2**32 - 2], [3]),
        ("switch (N->getZExtValue()) { case 8: case 16: return true; default: return false; }", [8, 16], [9]),
        ("for (int k = 0; k < 3; ++k) if (N->getZExtValue() == 8u << k) return true; return 0;", [32], [64]),
    ],
)
def test_statements(text, holding, failing):
    holds = code("u32").predicate(text, "")
    assert [n for n in holding + failing if evaluate(holds, {"n": n})] == holding


def test_a_fault_is_kept_with_the_constants_that_cause_it():
    subject = code("u32")
    holds = subject.predicate("return Imm > 40 || (1 << Imm) == 4;", "int64_t")
    ((condition, why),) = subject.faults
    assert [n for n in (2, 31, 32, 40, 41) if evaluate(condition, {"n": n})] == [32, 40]
    assert [n for n in (2, 31, 41) if evaluate(holds, {"n": n})] == [2, 41]
    assert why == "the C++ `1 << Imm` shifts by a count that is out of range"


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
        "if (N->isZero()) return false;",
        "int n = 1; adjust(n); return n;",
        "APInt v = N->getAPIntValue(); v.flipAllBits(); return v.isZero();",
        "if (isLucky(N)) return false; return true;",
        "int n; return n;",
        "return 1 / 0;",
        "#if FAST\nreturn true;\n#endif\nreturn false;",
        "return true; /*",
        "return N->getAPIntValue() + APInt(8, 1) == 0;",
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
