#include "Support.h"

namespace Halide {
namespace Internal {

Expr Simplify::visit(const Add *op, ExprInfo *info) {  //= proved proved
    ExprInfo left, right;
    Expr a = mutate(op->a, &left);
    Expr b = mutate(op->b, &right);
    if (info) {
        info->bounds = left.bounds + right.bounds;
        info->alignment = left.alignment + right.alignment;
        info->cast_to(op->type);
    }
    auto rewrite = IRMatcher::rewriter(IRMatcher::add(a, b), op->type);
    if (rewrite(x + 0, a) && rewrite.result.same_as(a)) {
        if (info) *info = left;
        return rewrite.result;
    }
    return Add::make(a, b);
}

Expr Simplify::visit(const Select *op, ExprInfo *info) {  //= proved refuted
    ExprInfo other;
    Expr a = mutate(op->true_value, info);
    Expr b = mutate(op->false_value, &other);
    if (info) info->bounds.include(other.bounds);
    return Select::make(op->condition, a, b);
}

Expr Simplify::visit(const Cast *op, ExprInfo *info) {  //= proved proved
    Expr value = mutate(op->value, info);
    if (info) info->cast_to(op->type);
    return Cast::make(op->type, value);
}

Expr Simplify::visit(const Shuffle *op, ExprInfo *info) {
    *info = ExprInfo{};
    return op;
}

}  // namespace Internal
}  // namespace Halide
