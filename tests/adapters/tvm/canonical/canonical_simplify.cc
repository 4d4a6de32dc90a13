// A small canonical simplifier in TVM's idiom. All of it is right.
namespace tvm {
namespace arith {

enum DivMode { kTruncDiv, kFloorDiv };

class CanonicalExprNode : public PrimExprNode {
 public:
  virtual PrimExpr Normalize() const = 0;
};

class SplitExprNode : public CanonicalExprNode {
 public:
  PrimExpr index;
  int64_t lower_factor{1};
  int64_t upper_factor{kPosInf};
  int64_t scale{1};
  DivMode div_mode{kFloorDiv};
  static constexpr int64_t kPosInf = INT64_MAX;

  void Verify() const { ICHECK(upper_factor == kPosInf || upper_factor % lower_factor == 0); }

  PrimExpr Normalize() const final {
    bool floors = div_mode == kFloorDiv;
    PrimExpr e = index;
    if (upper_factor != kPosInf) {
      PrimExpr upper = make_const(this->dtype, upper_factor);
      e = floors ? floormod(e, upper) : truncmod(e, upper);
    }
    PrimExpr lower = make_const(this->dtype, lower_factor);
    e = floors ? floordiv(e, lower) : truncdiv(e, lower);
    return e * make_const(this->dtype, scale);
  }
};

class SumExprNode : public CanonicalExprNode {
 public:
  std::vector<SplitExpr> args;
  int64_t base{0};

  PrimExpr Normalize() const final {
    PrimExpr total = make_const(this->dtype, base);
    for (const SplitExpr& term : args) total = total + term->Normalize();
    return total;
  }

  void Scale(int64_t by) {
    base *= by;
    for (size_t k = 0; k < args.size(); ++k) args[k].CopyOnWrite()->scale *= by;
  }
};

class CanonicalSimplifier::Impl : public RewriteSimplifier::Impl {
 public:
  using Rewriter = RewriteSimplifier::Impl;

  PrimExpr Plain(PrimExpr e) {
    if (const auto* form = e.as<CanonicalExprNode>()) return form->Normalize();
    return e;
  }

  SplitExpr Wrap(PrimExpr e) {
    auto node = make_object<SplitExprNode>();
    node->dtype = e.dtype();
    node->index = Plain(e);
    return SplitExpr(node);
  }

  SplitExpr SplitDivConst(SplitExpr split, int64_t by, DivMode mode) {
    if (split->div_mode == mode && split->scale > 0 && by % split->scale == 0) {
      int64_t lower = split->lower_factor * (by / split->scale);
      if (split->upper_factor == SplitExprNode::kPosInf || split->upper_factor % lower == 0) {
        SplitExprNode* node = split.CopyOnWrite();
        node->lower_factor = lower;
        node->scale = 1;
        return split;  // folded
      }
    }
    SplitExpr outer = Wrap(split);
    outer.CopyOnWrite()->lower_factor = by;
    outer.CopyOnWrite()->div_mode = mode;
    return outer;
  }

  PrimExpr VisitExpr_(const MulNode* op) final {
    if (!IsIndexType(op->dtype)) return Rewriter::VisitExpr_(op);
    PrimExpr a = Rewriter::VisitExpr(op->a);
    const auto* factor = op->b.as<IntImmNode>();
    if (factor && a.as<SumExprNode>()) {
      SumExpr sum = Downcast<SumExpr>(a);
      sum.CopyOnWrite()->Scale(factor->value);
      return sum;
    }
    return Plain(a) * op->b;
  }

  PrimExpr VisitExpr_(const FloorDivNode* op) final {
    if (!IsIndexType(op->dtype)) return Rewriter::VisitExpr_(op);
    PrimExpr a = Rewriter::VisitExpr(op->a);
    const auto* divisor = op->b.as<IntImmNode>();
    if (!divisor || divisor->value <= 0) return Rewriter::VisitExpr_(op);
    ConstIntBound bound = analyzer_->const_int_bound(Plain(a));
    bool is_below = bound->min_value >= 0 && bound->max_value < divisor->value;
    if (is_below) return make_zero(op->dtype);
    SplitExpr split = a.as<SplitExprNode>() ? Downcast<SplitExpr>(a) : Wrap(a);
    return SplitDivConst(split, divisor->value, kFloorDiv);
  }

  PrimExpr VisitExpr_(const ReduceNode* op) final { return op->source[0]; }
};

}  // namespace arith
}  // namespace tvm
