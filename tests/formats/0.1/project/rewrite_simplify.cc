PrimExpr RewriteSimplifier::Impl::VisitExpr_(const SubNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  PVar<PrimExpr> x, y, z;
  PVar<IntImm> c1, c2;
  if (IsIndexType(op->dtype)) {
    TVM_TRY_REWRITE((x + y) - y, x);
    TVM_TRY_REWRITE_IF(x * c1 - x, x, c1.Eval()->value > 2);
    TVM_TRY_REWRITE(x - (x - y), Shuffle(y));
    TVM_TRY_REWRITE((x + z) - (y + z), x - y);
  }
  return ret;
}
