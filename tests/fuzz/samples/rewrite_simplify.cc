// Rules of our own, in the idiom of TVM's.
#define KEEP_IF(from, to, when) TVM_TRY_REWRITE_IF(from, to, when)

static bool IsSmall(int64_t n) { return n > 0 && n < 16; }

PrimExpr RewriteSimplifier::Impl::VisitExpr_(const FloorModNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  op = ret.as<FloorModNode>();
  if (auto folded = TryConstFold<FloorMod>(op->a, op->b)) return folded.value();
  PVar<PrimExpr> p, q, lanes;
  PVar<IntImm> k1, k2;
  if (op->dtype.is_scalable_or_fixed_length_vector()) {
    TVM_TRY_REWRITE(floormod(broadcast(p, lanes), broadcast(q, lanes)), broadcast(floormod(p, q), lanes));
    if (floormod(ramp(p, k1, lanes), broadcast(k2, lanes)).Match(ret)) {
      int64_t stride = k1.Eval()->value;
      int64_t divisor = k2.Eval()->value;
      ModularSet known = analyzer_->modular_set(p.Eval());
      if (stride % divisor == 0 && known->coeff % divisor == 0) {
        return broadcast(floormod(p, k2), lanes).Eval();
      }
    }
  }
#if WITH_INDEX_RULES
  if (IsIndexType(op->dtype)) {
    KEEP_IF(floormod(p * k1 + q, k1), floormod(q, k1), IsSmall(k1.Eval()->value));
    TVM_TRY_REWRITE(matches_one_of(floormod(p * q, q), floormod(q * p, q)), ZeroWithTypeLike(p));
    TVM_TRY_RECURSIVE_REWRITE_IF(floormod(p, k1), p, CanProveGreaterEqual(p.Eval(), 0) && CanProve(p.Eval() < k1.Eval()));
  }
#endif
  return ret;
}

PrimExpr RewriteSimplifier::Impl::VisitExpr_(const NotNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  PVar<PrimExpr> p, q, r;
  TVM_TRY_REWRITE(!(p <= q), q < p);
  /* A comment */ TVM_TRY_REWRITE(!select(p, q, r), select(p, !q, !r));
  TVM_TRY_REWRITE_IF(!(min(p, q) == p), q < p, TryCompare(p.Eval(), 0) == CompareResult::kGT);
  return ret;
}
