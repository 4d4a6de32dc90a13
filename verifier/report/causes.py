"""The causes of findings, in words. The names are those of `prover.culprits` and `prover.outcome`."""

NO_CAUSE = "not-found"
TITLES = {
    "compiler-fault": "the compiler itself traps, or builds an ill-typed result",
    "compiler-overflow": "the compiler's own arithmetic on constants overflows",
    "narrow-types": "wrapping at narrow or unsigned types",
    "negative-divisor": "a negative divisor",
    "zero-divisor": "a zero divisor",
    "remainder-range": "a remainder is compared with a value outside its range",
    "shift-count": "a shift count out of range",
    "nan-or-infinity": "NaN or infinity",
    "sign-of-zero": "the sign of a zero",
    "rounding": "float rounding",
    "float-types": "float types, at which alone it is wrong",
    "wrapping": "arithmetic or a cast that wraps",
    "undefined-result": "the result is undefined or poison where the original is not",
    "lowest-integer": "the lowest integer",
    "huge-values": "values or bounds near the limits of 64 bits",
    "negative-constant": "a negative constant",
    "zero-constant": "a zero constant",
    "negative-operand": "a negative operand",
    "lanes": "vectors, or more than two lanes",
    "wrong-bound": "a wrong bound",
    "wrong-congruence": "a wrong congruence",
    "overflow": "the rewrite introduces an overflow",
    "float": "the rewrite changes how floats round, or the sign of a zero",
    NO_CAUSE: "no cause was found",
}
