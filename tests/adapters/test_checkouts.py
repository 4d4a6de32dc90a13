"""What is read from a checkout besides a visitor's own text, and what is named as unread."""

import pytest

from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import InputError
from ruleproof.readers.discovery import discover
from ruleproof.verification.fingerprint import fingerprint
from tests.support.files import write_files
from tests.support.verdicts import results

TVM = {
    "include/tvm/arith/analyzer.h": """#pragma once
class Analyzer {
 public:
  bool CanProveGreaterEqual(const PrimExpr& e, int64_t n);
};
""",
    "src/arith/analyzer.cc": """#include <tvm/arith/analyzer.h>
bool Analyzer::CanProveGreaterEqual(const PrimExpr& e, int64_t n) {
  return const_int_bound(e)->min_value >= n;
}
""",
    "src/arith/helpers.h": """#pragma once
#include <tvm/arith/analyzer.h>
#define TRY_IF(from, to, when) if ((from).Match(ret) && (when)) return (to).Eval();
inline bool IsIndexType(DataType t) { return t.is_int() && t.bits() >= 32 && t.lanes() == 1; }
inline int64_t floormod(int64_t a, int64_t b) {
  int64_t rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
class RewriteSimplifier::Impl {
  Analyzer* analyzer_;
  bool CanProveGreaterEqual(const PrimExpr& e, int64_t n) { return analyzer_->CanProveGreaterEqual(e, n); }
};
""",
    "src/arith/rules.cc": """#include "helpers.h"
PrimExpr NormalizeBooleanOperators(PrimExpr e) {
  PVar<PrimExpr> x, y;
  if ((!(x && y)).Match(e)) return NormalizeBooleanOperators(!x.Eval()) || !y.Eval();
  return e;
}
PrimExpr RewriteSimplifier::Impl::VisitExpr_(const MaxNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  PVar<PrimExpr> x; PVar<IntImm> c1;
  TRY_IF(max(x + 1, x), x + 1, IsIndexType(op->dtype));
  TRY_IF(max(x, 0), x, CanProveGreaterEqual(x.Eval(), 0));
  TRY_IF(max(floormod(c1, 2), 1), floormod(c1, 2), floormod(c1.Eval()->value, 2) != 0);
  TRY_IF(max(floormod(c1, 4), 2), floormod(c1, 4), floormod(c1.Eval()->value, 4) > 1);
  return ret;
}
PrimExpr RewriteSimplifier::Impl::VisitExpr_(const OrNode* op) {
  With<ConstraintContext> context(analyzer_, NormalizeBooleanOperators(!op->a));
  return op->a || VisitExpr(op->b);
}
""",
}
HALIDE = {
    "src/Simplify_Internal.h": """#pragma once
class Simplify : public Visitor {
  bool no_overflow_int(Type t) { return t.is_int() && t.bits() >= 32; }
  IRMatcher::Wild<0> x;
  IRMatcher::Wild<1> y;
  IRMatcher::WildConst<0> c0;
};
""",
    "src/Simplify_Max.cpp": """#include "Simplify_Internal.h"
Expr Simplify::visit(const Max *op, ExprInfo *info) {
  Expr a = mutate(op->a, nullptr), b = mutate(op->b, nullptr);
  auto rewrite = IRMatcher::rewriter(IRMatcher::max(a, b), op->type);
  if ((no_overflow_int(op->type) && rewrite(max(x + 1, x), a)) ||
      rewrite(max(x, min(x, y)), a) ||
      (op->type.is_float() && rewrite(max((x / c0) * c0, x + 1), x))) {
    return rewrite.result;
  }
  return op;
}
""",
    "src/Simplify_Div.cpp": """#include "Simplify_Internal.h"
Expr Simplify::visit(const Div *op, ExprInfo *info) {
  Expr a = mutate(op->a, nullptr), b = mutate(op->b, nullptr);
  auto rewrite = IRMatcher::rewriter(IRMatcher::div(a, b), op->type);
  if (op->type.is_float() && rewrite(x / c0, x * fold(1 / c0))) return mutate(rewrite.result, info);
  return op;
}
""",
}


def write(root, files, edit=None):
    texts = dict(files)
    if edit:
        name, old, new = edit
        assert old in texts[name]
        texts[name] = texts[name].replace(old, new)
    return write_files(root, texts)


def failing(path):
    return {rule.id for rule, result in results(path) if result.verdict != "proved"}


@pytest.mark.parametrize("files", [TVM, HALIDE], ids=["tvm", "halide"])
def test_the_checkouts_are_right_and_only_an_analysis_is_built_in(tmp_path, files):
    found = results(write(tmp_path, files))
    assert {result.verdict for _, result in found} == {"proved"}
    stood_in = {text for _, result in found for text in result.assumes if "built-in" in text}
    assert all("const_int_bound" in text for text in stood_in)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "edit", "changed"),
    [
        (TVM, ("src/arith/helpers.h", ">= 32", ">= 8"), {"rules.cc:10"}),
        (TVM, ("src/arith/helpers.h", "Equal(e, n);", "Equal(e, n - 1);"), {"rules.cc:11"}),
        (TVM, ("src/arith/analyzer.cc", "min_value", "max_value"), {"rules.cc:11"}),
        (TVM, ("src/arith/helpers.h", "rest + b", "rest - b"), {"rules.cc:12", "rules.cc:13"}),
        (TVM, ("src/arith/helpers.h", " && (when)", ""), {f"rules.cc:{line}" for line in range(10, 14)}),
        (TVM, ("src/arith/rules.cc", ") || !y", ") && !y"), {"rules.cc:4", "rules.cc:18"}),
        (TVM, ("src/arith/rules.cc", "(!op->a)", "(op->a)"), {"rules.cc:18"}),
        (HALIDE, ("src/Simplify_Internal.h", ">= 32", ">= 16"), {"Simplify_Max.cpp:5"}),
        (HALIDE, ("src/Simplify_Div.cpp", "x / c0, x * fold(1 / c0)", "x / 1, x"), {"Simplify_Max.cpp:7"}),
    ],
)
def test_to_spoil_a_helper_changes_the_verdicts_that_depend_on_it(tmp_path, files, edit, changed):
    assert failing(write(tmp_path, files, edit)) == changed


def test_one_file_is_read_with_its_checkout(tmp_path):
    root = write(tmp_path, TVM, ("src/arith/analyzer.cc", "min_value", "max_value"))
    assert failing(root / "src/arith/rules.cc") == {"rules.cc:11"}


def test_a_built_in_meaning_is_stated(tmp_path):
    root = write(tmp_path, HALIDE, ("src/Simplify_Internal.h", "bool no_overflow_int", "bool other"))
    resting = {
        rule.id for rule, result in results(root) if any("no_overflow_int" in t for t in result.assumes)
    }
    assert resting == {"Simplify_Max.cpp:5"}


def test_kinds(tmp_path):
    kinds = {rule.line: rule.kind for rule, _ in results(write(tmp_path, TVM))}
    assert kinds == {4: "code", 10: "table", 11: "table", 12: "table", 13: "table", 18: "code"}


def test_what_looks_like_rewriting_is_named_and_its_digest_has_no_layout(tmp_path):
    def unread(table):
        root = write(
            tmp_path, {**HALIDE, "src/CodeGen_X86.cpp": table, "src/Util.cpp": "int f() { return 1; }"}
        )
        (found,) = [each for unit in discover(root) for each in unit.read(ReadOptions()).unread]
        assert (found.file, found.function) == (str(root / "src/CodeGen_X86.cpp"), None)
        return found.digest

    first = unread("static vector<Pattern> table = {{a + b}};")
    assert first == unread("// A table.\nstatic vector<Pattern> table = {\n  {a+b}\n};")
    assert first != unread("static vector<Pattern> table = {{a - b}};")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "is_same"),
    [
        (("src/Simplify_Max.cpp", "Lucky(b, 1)", "Lucky( b,\n1 /* one */ )"), True),
        (("src/Simplify_Max.cpp", "rewrite(max(x, min", "rewrite(max(x, x), x) || rewrite(max(x, min"), True),
        (("src/Simplify_Max.cpp", "Lucky(b, 1)", "Lucky(b, 2)"), False),
        (("src/Simplify_Max.cpp", "Lucky(b, 1)", "Lucky(a, 1)"), False),
        (("src/Simplify_Max.cpp", "Other(a)", "Another(a)"), False),
        (("src/Simplify_Max.cpp", "is_uint()) return", "is_int()) return"), False),
    ],
)
def test_the_fingerprint_of_an_unsupported_record_covers_its_code_and_no_layout(tmp_path, edit, is_same):
    name = "src/Simplify_Max.cpp"
    code = (
        "  const Expr made = Lucky(b, 1);\n  if (Other(a) && op->type.is_uint()) return made;\n  return op;"
    )
    files = {**HALIDE, name: HALIDE[name].replace("  return op;", code)}

    def prints(edit):
        found = results(write(tmp_path, files, edit))
        return [fingerprint(rule) for rule, result in found if result.verdict == "unsupported"]

    assert len(prints(None)) == 1
    assert (prints(edit) == prints(None)) == is_same


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return op;\n}", "return op;\n", r"Simplify_Max.cpp:2:\d+: error: this `\{` is never closed"),
        ("return op;", "/* return op;", r"Simplify_Max.cpp:10:3: error: this comment is never closed"),
        ("return op;", "\n#if A\nreturn op;", r"Simplify_Max.cpp:11:1: error: this #if has no #endif"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_an_error_at_its_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        results(write(tmp_path, HALIDE, ("src/Simplify_Max.cpp", old, new)))
