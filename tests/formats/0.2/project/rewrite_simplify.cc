PrimExpr RewriteSimplifier::Impl::VisitExpr_(const AddNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  PVar<PrimExpr> x, y, z;
  PVar<IntImm> c1, c2;
  if (IsIndexType(op->dtype)) {
    TVM_TRY_REWRITE((x - y) + y, x);
    TVM_TRY_REWRITE(min(x - y, z) + y, min(x, z + y));
    TVM_TRY_REWRITE_IF(x * c1 + x, x, c1.Eval()->value > 2);
    if ((max(x, y) + c1).Match(ret)) return x.Eval();
  }
  return ret;
}
