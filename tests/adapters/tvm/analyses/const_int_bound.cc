// A small analysis of bounds in TVM's idiom. Each mark is the verdict at i32.
struct ConstIntBoundAnalyzer::Entry {
  int64_t min_value;
  int64_t max_value;
};

class ConstIntBoundAnalyzer::Impl : public ExprFunctor<ConstIntBoundAnalyzer::Entry(const PrimExpr&)> {
 public:
  struct Noted {
    PrimExpr about;
    Entry bounds;
  };

  Entry VisitExpr(const PrimExpr& e) final {  //= proved
    Entry found = ExprFunctor::VisitExpr(e);
    for (const Noted& each : noted_) {
      if (ExprDeepEqual()(e, each.about)) found = Meet(found, each.bounds);
    }
    return found;
  }

  Entry VisitExprDefault_(const Object* op) final { return Entry{kNegInf, kPosInf}; }  //= proved

  Entry VisitExpr_(const AddNode* op) final {  //= proved
    Entry a = Tamed(VisitExpr(op->a)), b = Tamed(VisitExpr(op->b));
    return Entry{a.min_value + b.min_value, a.max_value + b.max_value};
  }

  Entry VisitExpr_(const SubNode* op) final {  //= refuted
    Entry a = Tamed(VisitExpr(op->a)), b = Tamed(VisitExpr(op->b));
    return Entry{a.min_value - b.min_value, a.max_value - b.max_value};
  }

  Entry VisitExpr_(const MinNode* op) final {  //= proved
    Entry a = VisitExpr(op->a), b = VisitExpr(op->b);
    return Entry{std::min(a.min_value, b.min_value), std::min(a.max_value, b.max_value)};
  }

  Entry VisitExpr_(const FloorModNode* op) final {  //= refuted
    Entry b = Tamed(VisitExpr(op->b));
    ICHECK_GT(b.min_value, 0);
    return Entry{0, b.max_value - 1};
  }

  Entry VisitExpr_(const MaxNode* op) final { return Elsewhere(op->a, op->b); }  //= unsupported

  Entry VisitExpr_(const CallNode* op) final {  //= proved
    if (op->op.same_as(builtin::shift_right())) return Shifted(op);
    return Entry{kNegInf, kPosInf};
  }

  Entry Shifted(const CallNode* op) {  //= refuted
    Entry a = Tamed(VisitExpr(op->args[0])), b = VisitExpr(op->args[1]);
    if (a.min_value < 0 || b.min_value < 0) return Entry{kNegInf, kPosInf};
    return Entry{a.min_value >> b.max_value, a.max_value};
  }

  std::function<void()> EnterConstraint(const PrimExpr& condition) {  //= proved
    PVar<PrimExpr> x;
    PVar<IntImm> limit;
    if (!(x < limit).Match(condition)) return nullptr;
    size_t before = noted_.size();
    noted_.push_back(Noted{x.Eval(), Entry{kNegInf, limit.Eval()->value - 1}});
    return [this, before]() { noted_.resize(before); };
  }

  void Trust(const PrimExpr& e) { noted_.push_back(Noted{e, Entry{0, 1}}); }

 private:
  std::vector<Noted> noted_;
  static const constexpr int64_t kPosInf = std::numeric_limits<int64_t>::max();
  static const constexpr int64_t kNegInf = -kPosInf;

  static Entry Meet(Entry a, Entry b) {
    return Entry{std::max(a.min_value, b.min_value), std::min(a.max_value, b.max_value)};
  }
  static Entry Tamed(Entry bounds) { return Meet(bounds, Entry{-2147483648LL, 2147483647LL}); }
};
