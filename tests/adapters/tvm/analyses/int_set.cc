// Intervals in TVM's idiom. Each mark is the verdict at i32.
class IntervalSetNode : public IntSetNode {
 public:
  PrimExpr min_value, max_value;

  bool IsPoint() const { return min_value.same_as(max_value); }
  bool IsClosed() const { return !is_neg_inf(min_value) && !is_pos_inf(max_value); }
};

template <typename Op>
IntervalSet Combine(Analyzer* analyzer, IntervalSet a, IntervalSet b) {
  return IntervalSet(neg_inf(), pos_inf());
}

template <> IntervalSet Combine<Mul>(Analyzer* analyzer, IntervalSet a, IntervalSet b) {  //= proved
  if (a->IsClosed() && b->IsPoint() && analyzer->CanProveGreaterEqual(b->min_value, 0)) {
    return IntervalSet(a->min_value * b->min_value, a->max_value * b->min_value);
  }
  return IntervalSet(neg_inf(), pos_inf());
}

template <> IntervalSet Combine<Mod>(Analyzer* analyzer, IntervalSet a, IntervalSet b) {  //= refuted
  if (b->IsPoint()) return IntervalSet(make_zero(b->min_value.dtype()), abs(b->min_value) - 1);
  return IntervalSet(neg_inf(), pos_inf());
}

template <> IntervalSet Combine<Max>(Analyzer* analyzer, IntervalSet a, IntervalSet b) {  //= proved
  return IntervalSet(max(a->min_value, b->min_value), max(a->max_value, b->max_value));
}

template <> IntervalSet Combine<Min>(Analyzer* analyzer, IntervalSet a, IntervalSet b) {  //= unsupported
  Narrow(a);
  return IntervalSet(neg_inf(), a->max_value);
}
