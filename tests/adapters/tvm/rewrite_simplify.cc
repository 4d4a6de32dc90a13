// Rules of our own in TVM's idiom. Each is marked with the verdict that it must get.
#include "pattern_match.h"

namespace tvm {
namespace arith {

#define TVM_TRY_REWRITE(From, To) \
  if ((From).Match(ret)) {        \
    return (To).Eval();           \
  }
#define TVM_TRY_REWRITE_IF(From, To, When)           \
  if ((From).Match(ret, [&]() { return (When); })) { \
    return (To).Eval();                              \
  }

PrimExpr RewriteSimplifier::Impl::VisitExpr_(const AddNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  op = ret.as<AddNode>();
  if (auto folded = TryConstFold<Add>(op->a, op->b)) return folded.value();  //= proved
  PVar<PrimExpr> x, y, z, lanes;
  PVar<IntImm> c1, c2;

  // With no guard a rule meets every type.
  TVM_TRY_REWRITE((z - x) + (x + y), y + z);  //= conditional
  TVM_TRY_REWRITE(max(x, y) + (z - y), max(x - y, 0) + z);  //= refuted
  if (op->dtype.lanes() != 1) {
    TVM_TRY_REWRITE(ramp(x, y, lanes) + ramp(z, y, lanes), ramp(x + z, y + y, lanes));  //= conditional
    TVM_TRY_REWRITE(ramp(x, y, lanes) + broadcast(y, lanes), ramp(x, y + y, lanes));  //= refuted
  }
  if (IsIndexType(op->dtype)) {
    TVM_TRY_REWRITE(min(x, y) + (z - y), min(x - y, 0) + z);  //= conditional
    TVM_TRY_REWRITE(matches_one_of(x * 3 + x, x + x * 3, x * 4 + x), x * 4);  //= proved proved refuted
    TVM_TRY_RECURSIVE_REWRITE(x * 5 + x * 2, x * 7);  //= proved
    TVM_TRY_REWRITE(x * 5 + x * 2, x);  //= shadowed
    // x * 0 never arrives as an operand.
    TVM_TRY_REWRITE(x * c1 + c2, floordiv(x * c1, c1) * c1 + c2);  //= proved
    TVM_TRY_REWRITE(min(x, c1) + c2, floordiv(c2 * (c1 - 7), c1 - 7) + min(x, c1));  //= refuted
    TVM_TRY_REWRITE_IF(max(x, c1) + y, x + y, c1.Eval()->value > 3 && c1.Eval()->value < 2);  //= vacuous
    TVM_TRY_REWRITE_IF(max(x, y) + c1, x + c1, IsLucky(x.Eval()));  //= unsupported
    TVM_TRY_REWRITE(max(x, y) + x * y, mystery(x, y));  //= unsupported
    /* TVM_TRY_REWRITE(x + y, x); */
    // TVM_TRY_REWRITE(x + y, y);
#if 0
    TVM_TRY_REWRITE(x + y, z);
#endif
#ifdef EXPERIMENT
    TVM_TRY_REWRITE(x * 9 + x, x * 10);  //= proved
#else
    TVM_TRY_REWRITE(x * 9 + x, x * 9);  //= refuted
#endif
  }
  return ret;
}

PrimExpr RewriteSimplifier::Impl::VisitExpr_(const DivNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  op = ret.as<DivNode>();
  PVar<PrimExpr> x, y;
  PVar<IntImm> c1, c2;
  if (const FloatImmNode* divisor = op->b.as<FloatImmNode>()) {
    return make_const(op->b.dtype(), 2.0 / divisor->value) * op->a;  //= refuted
  }
  if (!IsIndexType(op->dtype)) return ret;
  TVM_TRY_REWRITE_IF(truncdiv(x * 4 + y, 4), x + truncdiv(y, 4),  //= proved
                     CanProveGreaterEqual(x.Eval(), 0) && CanProveGreaterEqual(y.Eval(), 0));
  // That the analysis failed above says nothing here.
  TVM_TRY_REWRITE_IF(truncdiv(x * 4 + y, 4), x + truncdiv(y + 3, 4), CanProveGreaterEqual(y.Eval(), 0) && CanProveLess(y.Eval(), 1));  //= proved
  TVM_TRY_REWRITE_IF(truncdiv(x * 4 + y, 4), x + 1, CanProveGreaterEqual(x.Eval(), 0) && CanProveGreaterEqual(y.Eval(), 0));  //= refuted
  // C++ truncates in a condition.
  TVM_TRY_REWRITE_IF(truncdiv(min(x, c1), 2), truncdiv(x, 2), c1.Eval()->value % 2 == -1 && c1.Eval()->value > 0);  //= vacuous
  TVM_TRY_REWRITE(truncdiv(x, x), OneWithTypeLike(x));  //= proved
  // Nor does a miss of x / x mean that the operands differ.
  TVM_TRY_REWRITE_IF(truncdiv(x, y), ZeroWithTypeLike(x), CanProveGreaterEqual(x.Eval(), 0) && CanProveGreaterEqual(y.Eval() - x.Eval(), 0));  //= refuted
  return ret;
}

PrimExpr RewriteSimplifier::Impl::VisitExpr_(const FloorModNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  op = ret.as<FloorModNode>();
  PVar<PrimExpr> x, y;
  PVar<IntImm> c1, c2;
  if (!IsIndexType(op->dtype)) return ret;
  if (floormod(x + y, c1).Match(ret)) {
    int64_t divisor = c1.Eval()->value;
    ModularSet set = analyzer_->modular_set(x.Eval());
    ConstIntBound bound = analyzer_->const_int_bound(y.Eval());
    if (divisor > 0 && set->coeff % divisor == 0) {
      if (set->base == 0 && bound->min_value >= 0 && bound->max_value < divisor) {
        return y.Eval();  //= proved
      } else if (set->base == 0 && bound->max_value < divisor) {
        return y.Eval();  //= refuted
      }
      return floormod(y + set->base, c1).Eval();  //= conditional
    }
  }
  if (floormod(x * y, c1).Match(ret)) {
    if (analyzer_->CanProve(x.Eval() != 0)) {
      return ret;
    } else {
      return ZeroWithTypeLike(x).Eval();  //= refuted
    }
  }
  return ret;
}

PrimExpr RewriteSimplifier::Impl::VisitExpr_(const MinNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  op = ret.as<MinNode>();
  PVar<PrimExpr> x, y;
  PVar<IntImm> c1, c2;
  if (IsIndexType(op->dtype)) {
    if (min(x * c1, x * c2).Match(ret)) {
      int64_t low = c1.Eval()->value, high = c2.Eval()->value;
      if (low > high) std::swap(low, high);
      if (CanProveGreaterEqual(x.Eval(), 0)) return (x * low).Eval();  //= proved
      for (int i = 0; i < 3; ++i) low += i;
      return (x * low).Eval();  //= refuted
    }
    // An earlier rule under a guard over constants alone has certainly fired.
    TVM_TRY_REWRITE_IF(min(x + c1, x), x + c1, c1.Eval()->value < 0);  //= proved
    TVM_TRY_REWRITE(min(x + c1, x), x);  //= proved
    TVM_TRY_REWRITE_IF(min(x, x + y), x + y, CanProveLess(y.Eval(), 0));  //= proved
    TVM_TRY_REWRITE(min(x, x + y), x);  //= refuted
    TVM_TRY_REWRITE_IF(min(x, y), x, TryCompare(x.Eval(), y.Eval()) == CompareResult::kLE);  //= proved
    TVM_TRY_REWRITE_IF(min(x, y), x, TryCompare(x.Eval(), y.Eval()) == CompareResult::kNE);  //= refuted
  }
  // The earlier rule that takes these at index types does not at the others.
  TVM_TRY_REWRITE(min(x + c1, x), x);  //= refuted
  return ret;
}

PrimExpr RewriteSimplifier::Impl::VisitExpr_(const AndNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  PVar<PrimExpr> x, y, z;
  TVM_TRY_REWRITE(x < y && x < z, x < min(y, z));  //= proved
  TVM_TRY_REWRITE(x < y && y < x + 2, y == x + 1);  //= refuted
  return ret;
}

}  // namespace arith
}  // namespace tvm
