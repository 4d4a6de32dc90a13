"""The results that a visitor writes by hand."""

from pathlib import Path

import pytest

from tests.support.verdicts import marked_verdicts, results, verdicts_by_line

FIXTURE = Path(__file__).with_name("Simplify_ByHand.cpp")
CASTS = """
Expr Simplify::visit(const Cast *op, ExprInfo *info) {
    const Cast *inner = op->value.as<Cast>();
    if (inner && op->type.is_int() && inner->type.is_int() && op->type.bits() < inner->type.bits()) {
        return Cast::make(op->type, inner->value);
    }
    return op;
}
"""


@pytest.mark.slow
def test_each_result_gets_its_verdict():
    assert verdicts_by_line(FIXTURE, types="i8,i16,u16") == marked_verdicts(FIXTURE)


def test_the_promises_of_the_analyses_are_stated():
    (_, result), *_ = results(FIXTURE, types="bool")
    assert any("ExprInfo::cast_to" in text for text in result.assumes)


@pytest.mark.parametrize(("types", "verdict"), [("i8,i16,u8", "proved"), ("i8,i16,f32", "refuted")])
def test_a_cast_of_a_float_does_not_wrap(tmp_path, types, verdict):
    (path := tmp_path / "Simplify_Cast.cpp").write_text(CASTS)
    assert verdicts_by_line(path, types=types) == {5: verdict}


def test_a_header_may_choose_its_assert_before_its_guard(tmp_path):
    (tmp_path / "Util.h").write_text(
        "#ifdef NDEBUG\n#undef NDEBUG\n#include <assert.h>\n#define NDEBUG\n#endif\n"
        "#ifndef UTIL_H\n#define UTIL_H\ninline int zero() { return 0; }\n#endif\n"
    )
    (path := tmp_path / "Simplify_Add.cpp").write_text(
        '#include "Util.h"\nExpr Simplify::visit(const Add *op, ExprInfo *info) {\n'
        "if (is_const(op->b, zero())) return op->a;\nreturn op;\n}\n"
    )
    assert verdicts_by_line(path, types="i8") == {3: "proved"}
