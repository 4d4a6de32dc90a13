"""What stands in for a definition that a checkout lacks. `usual::f` is what the library takes `f` to mean."""

from .nodes import NODES

_MACROS = "".join(
    f"#define TVM_TRY_{kind}REWRITE(from, to) if ((from).Match(ret)) return {again}((to).Eval());\n"
    f"#define TVM_TRY_{kind}REWRITE_IF(from, to, when) "
    f"if ((from).Match(ret) && (when)) return {again}((to).Eval());\n"
    for kind, again in (("", ""), ("RECURSIVE_", "RecursiveRewrite"))
)
_USUAL = """
namespace usual {}
bool IsIndexType(DataType type) { return usual::IsIndexType(type); }
bool IsIndexTypedExpr(PrimExpr e) { return usual::IsIndexTypedExpr(e); }
bool IsVectorExpr(PrimExpr e) { return usual::IsVectorExpr(e); }
bool CanProveGreaterEqual(PrimExpr e, int64_t n) { return usual::CanProveGreaterEqual(e, n); }
bool CanProveLess(PrimExpr e, int64_t n) { return usual::CanProveLess(e, n); }
template <typename T> bool CanProveEqual(PrimExpr e, T other) { return usual::CanProveEqual(e, other); }
bool ContainsVscaleCall(PrimExpr e) { return usual::either_way(); }
bool TargetHasSVE() { return usual::either_way(); }
template <typename T> bool TargetHasSVE(T target) { return usual::either_way(); }
std::optional<int> ExtractVscaleFactor(PrimExpr lanes) {
  if (usual::either_way()) return usual::not_known();
  return std::nullopt;
}
PrimExpr RecursiveRewrite(PrimExpr e) { return VisitExpr(e); }
PrimExpr NormalizeBooleanOperators(PrimExpr e) { return usual::equal_to(e); }
PrimExpr ApplyRewriteRules(PrimExpr e) { return VisitExpr(e); }
void RecordRewrite() {}
void RecordAttemptedRewrite() {}
template <typename P> auto ZeroWithTypeLike(P like) { return PConstWithTypeLike<P>(like, 0); }
template <typename P> auto OneWithTypeLike(P like) { return PConstWithTypeLike<P>(like, 1); }
""" + "".join(
    f"int64_t {name}(int64_t a, int64_t b) {{ return usual::{name}(a, b); }}\n"
    for name in ("floordiv", "floormod", "truncdiv", "truncmod")
)
_ANALYSES = """
enum class CompareResult { kInconsistent, kEQ, kLT, kLE, kGT, kGE, kNE, kUnknown };
enum Extension {
  kNone, kTransitivelyProveInequalities, kConvertBooleanToAndOfOrs,
  kApplyConstraintsToBooleanBranches = 4, kComparisonOfProductAndSum = 8
};
template <typename T> CompareResult TryCompare(PrimExpr a, T b) {
  if (usual::CanProveEqual(a, b)) return CompareResult::kEQ;
  if (usual::CanProveLess(a, b)) return CompareResult::kLT;
  if (usual::CanProveLess(b, a)) return CompareResult::kGT;
  if (usual::CanProveGreaterEqual(b, a)) return CompareResult::kLE;
  if (usual::CanProveGreaterEqual(a, b)) return CompareResult::kGE;
  return CanProve(a != b) ? CompareResult::kNE : CompareResult::kUnknown;
}
Optional<PrimExpr> TryMatchLiteralConstraint(PrimExpr fact) {
  if (CanProve(fact)) return make_const(fact.dtype(), true);
  if (CanProve(!fact)) return make_const(fact.dtype(), false);
  return NullOpt;
}
bool is_const_int(PrimExpr e) { return e.as<IntImmNode>(); }
bool is_const_int(PrimExpr e, int64_t n) { return e.as<IntImmNode>() && e.as<IntImmNode>()->value == n; }
bool is_zero(PrimExpr e) { return is_const_int(e, 0); }
bool is_one(PrimExpr e) { return is_const_int(e, 1); }
bool is_positive_const(PrimExpr e) { return e.as<IntImmNode>() && e.as<IntImmNode>()->value > 0; }
bool is_negative_const(PrimExpr e) { return e.as<IntImmNode>() && e.as<IntImmNode>()->value < 0; }
bool is_const_number(PrimExpr e) { return e.as<IntImmNode>() || e.as<FloatImmNode>(); }
const int64_t* as_const_int(PrimExpr e) {
  if (const IntImmNode* literal = e.as<IntImmNode>()) return &literal->value;
  return nullptr;
}
"""
_IS = "{0}.as<IntImmNode>() && {0}.as<IntImmNode>()->value == {1}"
_BY_ZERO_OR_ONE = (("a", 0, "a"), ("b", 0, None), ("b", 1, "a"))
_OF_ZERO_OR_ONE = (("a", 0, "a"), ("b", 0, None), ("b", 1, "make_zero(a.dtype())"))
# For each operator: the operand, the literal that it is, and the result. A zero divisor stops the compiler.
_SHORTCUTS = {
    "Add": (("a", 0, "b"), ("b", 0, "a")),
    "Sub": (("b", 0, "a"),),
    "Mul": (("a", 1, "b"), ("a", 0, "a"), ("b", 1, "a"), ("b", 0, "b")),
    **dict.fromkeys(("Div", "FloorDiv"), _BY_ZERO_OR_ONE),
    **dict.fromkeys(("Mod", "FloorMod"), _OF_ZERO_OR_ONE),
    "And": (("a", 1, "b"), ("a", 0, "a"), ("b", 1, "a"), ("b", 0, "b")),
    "Or": (("a", 1, "a"), ("a", 0, "b"), ("b", 1, "b"), ("b", 0, "a")),
    **dict.fromkeys(("Min", "Max", "EQ", "NE", "LT", "LE", "GT", "GE"), ()),
}


def _fold(node: str) -> str:
    lines = [f"if (a.as<IntImmNode>() && b.as<IntImmNode>()) return {node}(a, b);"]
    for operand, number, result in _SHORTCUTS[node]:
        test = _IS.format(operand, number)
        lines.append(f"if ({test}) return {result};" if result else f"ICHECK(!({test}));")
    condition = "usual::IsIndexTypedExpr(a)" if node.endswith("Mod") else "true"
    body = f"if ({condition}) {{ {' '.join(lines)} }} return NullOpt;"
    return f"template <> Optional<PrimExpr> TryConstFold<{node}>(PrimExpr a, PrimExpr b) {{ {body} }}\n"


_FOLDS = (
    "".join(map(_fold, _SHORTCUTS))
    + """
template <> Optional<PrimExpr> TryConstFold<Not>(PrimExpr a) {
  if (a.as<IntImmNode>()) return Not(a);
  return NullOpt;
}
template <typename Op> PrimExpr as_patterns_build(const Op* op) {
  if (auto folded = TryConstFold<Op>(op->a, op->b)) return folded.value();
  return GetRef<PrimExpr>(op);
}
"""
)
TEXT = _MACROS + _USUAL + _ANALYSES + _FOLDS
FOLDED = tuple(
    (NODES[node], "ab".index(side), number) for node, rows in _SHORTCUTS.items() for side, number, _ in rows
)
