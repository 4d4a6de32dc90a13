#include "Support.h"

namespace Halide {
namespace Internal {

ConstantInterval operator+(const ConstantInterval &a, const ConstantInterval &b) {  //= proved
    ConstantInterval sum;
    sum.min_defined = a.min_defined && b.min_defined && sum_fits(a.min, b.min, &sum.min);
    sum.max_defined = a.max_defined && b.max_defined && sum_fits(a.max, b.max, &sum.max);
    return sum;
}

ConstantInterval operator+(const ConstantInterval &a, int64_t b) {  //= proved
    return a + ConstantInterval{b, b, true, true};
}

ConstantInterval ConstantInterval::operator-() const {  //= refuted
    return {-max, -min, max_defined, min_defined};
}

void ConstantInterval::include(const ConstantInterval &other) {  //= proved
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    min_defined &= other.min_defined;
    max_defined &= other.max_defined;
}

bool operator<(const ConstantInterval &a, const ConstantInterval &b) {  //= proved
    return a.max_defined && b.min_defined && a.max < b.min;
}

ConstantInterval squared(const ConstantInterval &a) {
    return a;
}

int64_t common_factor(int64_t p, int64_t q) {
    if (p == INT64_MIN || q == INT64_MIN) return 1;
    while (q != 0) {
        int64_t rest = p % q;
        p = q;
        q = rest;
    }
    return p;
}

ModulusRemainder operator+(const ModulusRemainder &a, const ModulusRemainder &b) {  //= proved
    int64_t total, step = common_factor(a.modulus, b.modulus);
    if (!sum_fits(a.remainder, b.remainder, &total)) return {1, 0};
    return {step, step ? mod_imp(total, step) : total};
}

}  // namespace Internal
}  // namespace Halide
