// Folds in TVM's idiom. Each result says what its verdict is.

inline int64_t InRange(int64_t x, DataType type) {
  if (type.bits() == 64) return x;
  x &= (1LL << type.bits()) - 1;
  int64_t sign = type.is_int() ? 1LL << (type.bits() - 1) : 0;
  return (x ^ sign) - sign;
}

template <>
inline Optional<PrimExpr> TryConstFold<tir::Sub>(PrimExpr a, PrimExpr b) {
  const IntImmNode *pa = a.as<IntImmNode>(), *pb = b.as<IntImmNode>();
  const FloatImmNode *fa = a.as<FloatImmNode>(), *fb = b.as<FloatImmNode>();
  if (pa && pb) return IntImm(a.dtype(), InRange(pa->value - pb->value, a.dtype()));  //= proved
  if (pb && pb->value == 0) return a;  //= proved
  if (pa && pa->value == 0) return b;  //= refuted
  if (fa && fb && a.dtype().bits() == 64) return FloatImm(a.dtype(), fa->value - fb->value);  //= proved
  if (fa && fb) return FloatImm(a.dtype(), fb->value - fa->value);  //= refuted
  return NullOpt;
}

template <>
inline Optional<PrimExpr> TryConstFold<tir::FloorDiv>(PrimExpr a, PrimExpr b) {
  const IntImmNode *pa = a.as<IntImmNode>(), *pb = b.as<IntImmNode>();
  if (pa && pb && pb->value > 0 && pa->value >= 0) return IntImm(a.dtype(), pa->value / pb->value);  //= proved
  if (pa && pb && pb->value > 0) return IntImm(a.dtype(), pa->value / pb->value);  //= refuted
  const FloatImmNode* fb = b.as<FloatImmNode>();
  if (fb && fb->value == 1) return a;  //= refuted
  return NullOpt;
}

// Older versions give an undefined expression.
template <>
inline PrimExpr TryConstFold<tir::Not>(PrimExpr a) {
  if (const IntImmNode* pa = a.as<IntImmNode>()) return IntImm(DataType::Bool(), !pa->value);  //= proved
  return PrimExpr();
}
