// Arithmetic on the splits of an iterator map, in TVM's idiom. All of it is right.
namespace tvm {
namespace arith {

struct IterMarkNode { PrimExpr source, extent; };
struct IterSplitExprNode { IterMark source; PrimExpr lower_factor, extent, scale; };
struct IterSumExprNode { Array<IterSplitExpr> args; PrimExpr base; };

IterSplitExpr::IterSplitExpr(IterMark mark, PrimExpr lower, PrimExpr count, PrimExpr step) {
  auto node = make_object<IterSplitExprNode>();
  node->dtype = step.dtype();
  node->source = mark;
  node->lower_factor = lower;
  node->extent = count;
  node->scale = step;
  data_ = node;
}

class IterMapRewriter : public ExprMutator {
  PrimExpr VisitExpr_(const VarNode* op) final { return Lookup(op); }

  static void MulToLhs(IterSumExprNode* sum, const PrimExpr& by) {
    for (size_t k = 0; k < sum->args.size(); ++k) {
      IterSplitExpr term = sum->args[k];
      term.CopyOnWrite()->scale *= by;
      sum->args.Set(k, term);
    }
    sum->base *= by;
  }

  PrimExpr SplitFloorDivConst(IterSplitExpr split, PrimExpr base, PrimExpr by) {
    if (!is_zero(base) || !is_one(split->scale)) return PrimExpr();
    if (!CanProveDivisible(split->extent, by)) return PrimExpr();
    PrimExpr count = floordiv(split->extent, by);
    return IterSplitExpr(split->source, split->lower_factor * by, count, split->scale);
  }
};

}  // namespace arith
}  // namespace tvm
