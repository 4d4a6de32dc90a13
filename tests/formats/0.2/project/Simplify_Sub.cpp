Expr Simplify::visit(const Sub *op, ExprInfo *info) {
    Expr a = mutate(op->a, nullptr);
    Expr b = mutate(op->b, nullptr);
    auto rewrite = IRMatcher::rewriter(IRMatcher::sub(a, b), op->type);
    if (rewrite(max(x, c0) - c0, max(x - c0, 0), c0 > 0)) {
        return rewrite.result;
    }
    return op;
}
