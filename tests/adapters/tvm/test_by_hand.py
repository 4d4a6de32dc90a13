"""Constant folds, and the results that a visitor writes by hand."""

from pathlib import Path

import pytest

from tests.support.verdicts import marked_verdicts, verdicts_by_line

FOLDS = Path(__file__).with_name("const_fold.h")
CALLS = """
Optional<PrimExpr> RewriteSimplifier::Impl::Assumed(const PrimExpr& e) const {
  for (const auto& fact : literal_constraints_) {
    if (ExprDeepEqual()(fact, e)) return const_true();
    if (ExprDeepEqual()(fact, Not(e))) return DENIED;
  }
  return NullOpt;
}
PrimExpr RewriteSimplifier::Impl::VisitExpr_(const CallNode* op) {
  if (op->op.same_as(Op::Get("tir.ceil"))) {
    if (auto x = op->args[0].as<FloatImmNode>()) return FloatImm(op->dtype, std::ROUND(x->value));
  } else if (op->op.same_as(Op::Get("tir.clz"))) {
    auto x = op->args[0].as<IntImmNode>();
    if (x && x->value == 1) return IntImm(op->dtype, x->dtype.bits() - SET);
  } else if (op->op.same_as(builtin::likely()) && op->dtype.is_scalar()) {
    if (auto known = Assumed(op->args[0])) return known.value();
  }
  return GetRef<PrimExpr>(op);
}
"""


@pytest.mark.slow
def test_each_result_of_a_fold_gets_its_verdict():
    assert verdicts_by_line(FOLDS) == marked_verdicts(FOLDS)


@pytest.mark.parametrize("change", [("bits()) - 1;", "bits()) - 2;"), ("(x ^ sign) - sign", "x")])
def test_a_spoiled_helper_refutes_the_fold(tmp_path, change):
    path = tmp_path / "folds.h"
    path.write_text(FOLDS.read_text().replace(*change))
    assert verdicts_by_line(path, types="i8")[14] == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "verdict"),
    [(("const_false()", "ceil", "1"), "proved"), (("const_true()", "floor", "0"), "refuted")],
)
def test_calls_and_literal_constraints(tmp_path, words, verdict):
    text = CALLS
    for name, word in zip(("DENIED", "ROUND", "SET"), words, strict=True):
        text = text.replace(name, word)
    (path := tmp_path / "rewrite_simplify.cc").write_text(text)
    assert verdicts_by_line(path) == dict.fromkeys((11, 14, 16), verdict)
