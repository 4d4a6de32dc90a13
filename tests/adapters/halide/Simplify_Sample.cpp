// Rules of our own in Halide's idiom. Each is marked with the verdict that it must get.
#include "Simplify_Internal.h"

namespace Halide {
namespace Internal {

Expr Simplify::visit(const Sub *op, ExprInfo *info) {
    ExprInfo a_info, b_info;
    Expr a = mutate(op->a, &a_info);
    Expr b = mutate(op->b, &b_info);
    const int lanes = op->type.lanes();
    auto rewrite = IRMatcher::rewriter(IRMatcher::sub(a, b), op->type);

    if (rewrite(c0 - c1, fold(c0 - c1)) ||  //= proved
        rewrite(x * 3 - x * 2, a - b) ||  //= proved
        rewrite(x * 4 - x * 3, b)) {  //= refuted
        return rewrite.result;
    }
    if (EVAL_IN_LAMBDA
        (rewrite((x * y + z) - y * x, z) ||  //= proved
         // With no guard a rule meets the types that wrap.
         rewrite(max(x + z, y + z) - z, max(x, y)) ||  //= refuted
         /* rewrite(x - y, x) || */
         rewrite(ramp(x, y, c0) - ramp(z, y, c0), broadcast(x - z, c0)) ||  //= proved
         rewrite(ramp(x, y, c0) - broadcast(y, c0), ramp(x, y - y, c0)) ||  //= refuted
         rewrite(broadcast(broadcast(x, c0), c1) - broadcast(x, c2), 0) ||  //= proved
         rewrite(slice(x, c0, c1, c2) - slice(y, c0, c1, c2), slice(x - y, c0, c1, c2), lanes_of(x) == lanes_of(y)) ||  //= proved
         rewrite(slice(x, c0, c1, c2) - slice(x, c3, c1, c2), 0) ||  //= refuted
         (no_overflow(op->type) &&
          (rewrite(min(x + z, y + z) - z, min(x, y)) ||  //= proved
           // no_overflow admits floats.
           rewrite(x - (x / 4) * 4, x % 4) ||  //= refuted
           rewrite(min(x, y) - x, 0, can_prove(x <= y, this)) ||  //= proved
           // That can_prove failed says nothing.
           rewrite(min(x, y) - x, y - x))) ||  //= refuted
         (no_overflow_int(op->type) &&
          (rewrite(x - (x / 8) * 8, x % 8) ||  //= proved
           rewrite(max(x, c0) - max(x, c1), 0, c0 == c1) ||  //= proved
           rewrite(max(x, c0) - max(x, c0), 1) ||  //= shadowed
           rewrite(max(x, c0) - c1, x, c0 > 0 && c0 < 0) ||  //= vacuous
           rewrite(max(x, y) - c1, x, is_lucky(y)))))) {  //= unsupported
        return mutate(rewrite.result, info);
    }
    if (rewrite(x * y - x, x)) {  //= refuted
        return rewrite.result * (b - 1);
    }
    return op;
}

Expr Simplify::visit(const Div *op, ExprInfo *info) {
    ExprInfo a_info, b_info;
    Expr a = mutate(op->a, &a_info);
    Expr b = mutate(op->b, &b_info);
    bool denominator_non_zero = no_overflow_int(op->type) && !b_info.bounds.contains(0);
    int64_t a_mod = a_info.alignment.modulus, a_rem = a_info.alignment.remainder;
    auto rewrite = IRMatcher::rewriter(IRMatcher::div(a, b), op->type);
    if ((denominator_non_zero && rewrite((x * y * z) / z, x * y)) ||  //= proved
        (no_overflow_int(op->type) &&
         // Division by zero gives zero, so it does not excuse a rule.
         (rewrite((x * y * z) / y, x * z) ||  //= refuted
          // Division is Euclidean.
          rewrite((x * 2 + 1) / -2, 0 - x) ||  //= proved
          rewrite(x / 0, 0) ||  //= proved
          rewrite((c0 * x + c0) / c0, x + 1) ||  //= proved
          rewrite((x + 1) / c0, x / c0 + 1, c0 > 1 && a_mod % c0 == 0 && a_rem == 0) ||  //= proved
          rewrite((x + 2) / c0, x / c0 + 1, c0 > 2 && a_mod % c0 == 0)))) {  //= refuted
        return mutate(rewrite.result, info);
    }
    return op;
}

Expr Simplify::visit(const EQ *op, ExprInfo *info) {
    Expr a = mutate(op->a, nullptr);
    Expr b = mutate(op->b, nullptr);
    auto rewrite = IRMatcher::rewriter(IRMatcher::eq(a, b), op->type);
    if (rewrite(min(x, y) == min(y, x), true)) {  //= proved
        return const_true(op->type.lanes());
    } else if (rewrite(max(x, y) == max(y, x), true)) {  //= refuted
        return const_false(op->type.lanes());
    }
    return op;
}

Expr Simplify::visit(const VectorReduce *op, ExprInfo *info) {
    Expr value = mutate(op->value, info);
    const int lanes = op->type.lanes();
    switch (op->op) {
    case VectorReduce::Max: {
        auto rewrite = IRMatcher::rewriter(IRMatcher::h_max(value, lanes), op->type);
        if (rewrite(h_max(max(x, x), lanes), h_max(x, lanes)) ||  //= proved
            rewrite(h_max(min(x, y), lanes), min(h_max(x, lanes), h_max(y, lanes)))) {  //= refuted
            return mutate(rewrite.result, info);
        }
        break;
    }
    default:
        break;
    }
    return op;
}

}  // namespace Internal
}  // namespace Halide
