"""Slips that a maintainer could make in hand-written code, and right code in the same style."""

import pytest

import ruleproof
from ruleproof.ir.rule import ReadOptions
from ruleproof.readers.discovery import discover
from tests.support.files import tvm_visitor
from tests.support.verdicts import results

PROVES_ORDER = "if (IsIndexTypedExpr(op) && analyzer_->CanProve(op->a <= op->b)) return op->a;"
TAKES_LARGER = "if (rewrite(max(x, y), x, can_prove(x > y, this))) return rewrite.result;"
CANCELS = "if (IsIndexTypedExpr(op) && {}) {{ {} if (m->b.same_as(op->b)) return m->a; }}"


def tvm(tmp_path, node, body, above=""):
    return [result for _, result in results(tvm_visitor(tmp_path, node, body, above))]


def halide(tmp_path, body, above=""):
    path = tmp_path / "Simplify_Max.cpp"
    path.write_text(
        f"{above}\nExpr Simplify::visit(const Max *op, ExprInfo *info) {{\n"
        "Expr a = mutate(op->a, nullptr), b = mutate(op->b, nullptr);\n"
        f"auto rewrite = IRMatcher::rewriter(IRMatcher::max(a, b), op->type);\n{body}\n"
        "return Max::make(a, b);\n}\n"
    )
    return path


@pytest.mark.slow
@pytest.mark.parametrize(
    ("node", "body", "above", "verdict"),
    [
        (
            "Min",
            "bool ok; if (analyzer_->CanProve(op->a > op->b)) ok = false; if (ok) return op->a;",
            "",
            "unsupported",
        ),
        ("Min", f"auto g = With<ConstraintContext>(analyzer_, op->a < op->b); {PROVES_ORDER}", "", "refuted"),
        (
            "Min",
            f"analyzer_->rewrite_simplify.EnterConstraint(op->a < op->b); {PROVES_ORDER}",
            "",
            "unsupported",
        ),
        (
            "Sub",
            "if (IsIndexTypedExpr(op) && (c1 - c2).Match(ret)) {"
            " double p = c1.Eval()->value, q = c2.Eval()->value; if (p == q) return make_zero(op->dtype); }",
            "",
            "refuted",
        ),
        ("Call", "TVM_TRY_REWRITE(if_then_else(x, y, z), select(x, y, z));", "", "refuted"),
        (
            "Add",
            "return Simplify(op->a) + op->b;",
            "PrimExpr Simplify(PrimExpr e) { if (auto* m = e.as<MulNode>()) return m->a; return e; }",
            "refuted",
        ),
        (
            "Add",
            "TVM_TRY_REWRITE_IF(x + c1, x, Ok(c1.Eval()->value));",
            "class RewriteSimplifier::Impl { virtual bool Ok(int64_t v) { return v == 0; } };"
            "class Other : public RewriteSimplifier::Impl { bool Ok(int64_t v) { return v <= 1; } };",
            "unsupported",
        ),
        (
            "And",
            "With<ConstraintContext> c(analyzer_, op->a); TVM_TRY_RECURSIVE_REWRITE(x && y, y && x);",
            "",
            "refuted",
        ),
        ("Max", "PVar<FloatImm> f; TVM_TRY_REWRITE(max(min(x, f), f), f);", "", "unsupported"),
        ("Min", "const_cast<MinNode*>(op)->b = op->a;", "", "unsupported"),
        ("Sub", CANCELS.format("true", "auto* m = op->a.as<AddNode>();"), "", "refuted"),
        ("Sub", CANCELS.format("op->a.as<AddNode>()", "auto* m = op->a.as<AddNode>();"), "", "proved"),
        ("Sub", CANCELS.format("op->a.as<AddNode>()", "Add m = Downcast<Add>(op->a);"), "", "proved"),
        ("Sub", CANCELS.format("op->a.as<MulNode>()", "Mul m = Downcast<Mul>(op->a);"), "", "refuted"),
        (
            "Sub",
            "if (IsIndexTypedExpr(op) && op->a.get() == op->b.get()) return make_zero(op->dtype);",
            "",
            "proved",
        ),
    ],
)
def test_tvm(tmp_path, node, body, above, verdict):
    assert {result.verdict for result in tvm(tmp_path, node, body, above)} == {verdict}


@pytest.mark.parametrize(
    "learns",
    [
        "ScopedFact f(this); f.learn_true(a > b);",
        "std::vector<ScopedFact> facts; { facts.push_back(scoped_truth(a > b)); }",
        "truths.insert(a > b);",
        "auto f = op->type.is_scalar() ? scoped_truth(a > b) : ScopedFact(this);",
    ],
)
def test_a_fact_that_halide_is_told_reaches_its_rules(tmp_path, learns):
    assert {result.verdict for _, result in results(halide(tmp_path, TAKES_LARGER))} == {"proved"}
    found = {result.verdict for _, result in results(halide(tmp_path, learns + TAKES_LARGER))}
    assert found in ({"refuted"}, {"unsupported"})


def test_a_trusted_analysis_is_under_assumes(tmp_path):
    tvm(tmp_path, "Min", PROVES_ORDER)
    [rule] = ruleproof.verify(tmp_path / "rewrite_simplify.cc").rules
    assert rule.verdict == "proved"
    assert any("own CanProve was not read" in text for text in rule.assumes)


def test_the_bounds_that_a_visitor_gives_are_named_as_unread(tmp_path):
    [unit] = discover(halide(tmp_path, "if (info) { info->bounds.min = 0; }" + TAKES_LARGER))
    [unread] = unit.read(ReadOptions()).unread
    assert (unread.function, "bounds" in unread.why) == ("Simplify::visit(Max)", True)


def test_a_number_that_halide_wraps_into_a_literal_is_an_overflow(tmp_path):
    body = (
        "auto p = as_const_int(b); const Add *sum = a.as<Add>();"
        "if (op->type == Int(32) && p && sum) if (auto q = as_const_int(sum->b))"
        " return Add::make(Max::make(sum->a, make_const(op->type, *p - *q)), sum->b);"
    )
    assert {result.verdict for _, result in results(halide(tmp_path, body))} == {"conditional"}


def test_an_else_branch_knows_what_failed_above_it(tmp_path):
    body = (
        "auto *c = op->b.as<IntImmNode>(); PrimExpr e = ret;"
        "if (c && c->value != 0) e = op->a + op->b; else if (c) e = op->a; return e;"
    )
    assert {result.verdict for result in tvm(tmp_path, "Add", body)} == {"proved"}


@pytest.mark.parametrize(("otherwise", "verdict"), [("", "unsupported"), ("else n = 1;", "proved")])
def test_a_variable_that_is_set_on_one_path_is_unknown_on_the_other(tmp_path, otherwise, verdict):
    body = f"int n; if (is_zero(op->b)) n = 0; {otherwise} if (n == 0) return op->a;"
    assert {result.verdict for result in tvm(tmp_path, "Add", body)} == {verdict}


@pytest.mark.parametrize(
    ("result", "verdict"),
    [("broadcast(max(x, c0), c1)", "proved"), ("max(broadcast(x, c1), c0)", "refuted")],
)
def test_a_constant_of_halide_keeps_the_lanes_that_it_matched(tmp_path, result, verdict):
    body = f"if (rewrite(max(broadcast(x, c1), broadcast(c0, c1)), {result})) return rewrite.result;"
    assert {found.verdict for _, found in results(halide(tmp_path, body))} == {verdict}


def test_a_number_that_is_taken_from_a_broadcast_is_a_scalar(tmp_path):
    body = (
        "if (b.as<Broadcast>()) if (auto n = as_const_uint(b))"
        " if (*n < 64 && ((int64_t)1 << *n) == 1) return a;"
    )
    assert {found.verdict for _, found in results(halide(tmp_path, body))} <= {"proved", "unsupported"}


def test_an_early_return_of_a_helper_does_not_shadow_its_rules(tmp_path):
    helper = (
        "Expr narrow(Expr e, Type t) { if (t.bits() >= 32) return e;"
        " auto rewrite = IRMatcher::rewriter(e, t); if (rewrite(x + y, x)) return rewrite.result; return e; }"
    )
    found = results(halide(tmp_path, "a = narrow(a, op->type);", helper))
    assert "refuted" in {result.verdict for _, result in found}
