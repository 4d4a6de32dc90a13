// Rules of our own, in the idiom of Halide's.
class FindIntrinsics : public IRMutator {
    IRMatcher::Wild<0> x;
    IRMatcher::Wild<1> y;
    IRMatcher::WildConst<0> c0;

    Expr visit(const Cast *op) override {
        Expr value = mutate(op->value);
        const int bits = op->type.bits();
        auto rewrite = IRMatcher::rewriter(value, op->type);
        auto narrow = is_uint(x, bits) || is_int(x, bits);
        if (rewrite(widening_add(y, x) / 2, halving_add(x, y), narrow) ||
            rewrite(shift_right(widening_add(x, x), c0), x, narrow && c0 == 1 && bits > c0)) {
            return mutate(rewrite.result);
        }
        return op;
    }
};
