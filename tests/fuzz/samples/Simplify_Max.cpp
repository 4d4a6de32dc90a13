// Rules of our own, in the idiom of Halide's.
namespace Halide {
namespace Internal {

Expr Simplify::visit(const Max *op, ExprInfo *info) {
    ExprInfo a_info, b_info;
    Expr a = mutate(op->a, &a_info);
    Expr b = mutate(op->b, &b_info);
    auto rewrite = IRMatcher::rewriter(IRMatcher::max(a, b), op->type);

    if (EVAL_IN_LAMBDA(rewrite(max(x, x), a) ||
                       rewrite(max(c0, c1), fold(max(c0, c1))) ||
                       rewrite(max(x, c0), b, is_max_value(c0)) ||
                       (op->type.is_uint() && rewrite(max(cast(op->type, x), 0), a)))) {
        return rewrite.result;
    }
    // clang-format off
    if (rewrite(max(broadcast(x, c0), broadcast(y, c0)), broadcast(max(x, y), c0)) ||
        rewrite(max(ramp(x, y, c0), broadcast(z, c0)), b, can_prove(x + y * (c0 - 1) <= z && x <= z, this)) ||
#ifdef MORE_RULES
        rewrite(max(select(x < y, z, w), w), select(x < y, max(z, w), w)) ||
#endif
        (no_overflow(op->type) &&
         (rewrite(max(x + c0, x), a, c0 >= 0 && !overflows(c0 + 1)) ||
          rewrite(max(x / c0, y / c0), max(x, y) / c0, c0 > 0) ||
          false))) {
        return mutate(rewrite.result, info);
    }
    return a.same_as(op->a) ? op : Max::make(a, b);
}

}  // namespace Internal
}  // namespace Halide
