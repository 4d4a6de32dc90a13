// Written for these tests, in the idiom of Halide.
#ifndef SUPPORT_H
#define SUPPORT_H

namespace Halide {
struct Type {
    bool can_represent(int64_t x) const {
        int64_t half = (int64_t)1 << (bits() - 2 + is_bool());
        int64_t top = half - 1 + half * !is_bool();
        return is_int() ? x >= -top - 1 && x <= top : x >= 0 && x / 2 <= top;
    }
};
namespace Internal {

inline int64_t mod_imp(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return 0;
    int64_t rest = a % b;
    return rest >= 0 ? rest : b < 0 ? rest - b : rest + b;
}

inline bool sum_fits(int64_t a, int64_t b, int64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

struct ConstantInterval {
    int64_t min = 0, max = 0;
    bool min_defined = false, max_defined = false;
    void include(const ConstantInterval &other);
    ConstantInterval operator-() const;
};
ConstantInterval operator+(const ConstantInterval &a, const ConstantInterval &b);

struct ModulusRemainder {
    int64_t modulus = 1, remainder = 0;
};
ModulusRemainder operator+(const ModulusRemainder &a, const ModulusRemainder &b);

class Simplify {
public:
    struct ExprInfo {
        ConstantInterval bounds;
        ModulusRemainder alignment;

        void cast_to(Type t) {  //= proved
            bool fits = bounds.min_defined && bounds.max_defined &&
                        t.can_represent(bounds.min) && t.can_represent(bounds.max);
            if (!fits && !(t.is_int() && t.bits() >= 32)) *this = ExprInfo{};
        }
    };
    Expr visit(const Add *op, ExprInfo *info);
    Expr visit(const Select *op, ExprInfo *info);
    Expr visit(const Cast *op, ExprInfo *info);
    Expr visit(const Shuffle *op, ExprInfo *info);
};

}  // namespace Internal
}  // namespace Halide

#endif
