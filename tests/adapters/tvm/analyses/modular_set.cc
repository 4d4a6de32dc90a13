// A small analysis of congruences in TVM's idiom. Each mark is the verdict at i32.
#include "numbers.h"

struct ModularSetAnalyzer::Entry {
  int64_t coeff, base;

  Entry(int64_t step, int64_t start) : coeff(step), base(step == 0 ? start : start % step) {
    if (step != 0 && base < 0) base += step;
  }
};

class ModularSetAnalyzer::Impl : public ExprFunctor<ModularSetAnalyzer::Entry(const PrimExpr&)> {
 public:
  Entry VisitExpr_(const IntImmNode* op) final { return Entry(0, op->value); }  //= proved

  Entry VisitExpr_(const SelectNode* op) final {  //= proved
    Entry a = VisitExpr(op->true_value), b = VisitExpr(op->false_value);
    if (a.base != b.base) return Entry(1, 0);
    return Entry(CommonDivisor(a.coeff, b.coeff), a.base);
  }

  Entry VisitExpr_(const AddNode* op) final {  //= refuted
    Entry a = VisitExpr(op->a), b = VisitExpr(op->b);
    return Entry(CommonDivisor(a.coeff, b.coeff), a.base + b.base);
  }

  Entry VisitExpr_(const MinNode* op) final {  //= proved
    Entry a = VisitExpr(op->a), b = VisitExpr(op->b);
    if (a.base != 0 || b.base != 0) return Entry(1, 0);
    int64_t factor;
    return Entry(Cofactor(a.coeff, b.coeff, &factor), 0);
  }

  Entry VisitExpr_(const BroadcastNode* op) final {  //= proved
    Entry a = VisitExpr(op->value);
    return a.coeff == 0 ? Entry(1 << LowZeros(a.base), 0) : a;
  }
};
