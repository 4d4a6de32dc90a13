"""OpenCL's `half` without `cl_khr_fp16`: held as its bits, computed in `float`, and rounded by `vstore_half`.

That is exact. A `float` has 24 bits, two more than twice a half's 11, so a sum, product, quotient or root
that is rounded twice equals one that is rounded once. An integer that a `float` rounds is an infinite half.
"""

from collections.abc import Sequence

from ....ir.expr import Expr
from ..program import is_half

FUNCTIONS = """\
static float from_half(ushort bits) { return vload_half(0, (const half *)&bits); }
static ushort to_half(float x) { ushort bits; vstore_half_rte(x, 0, (half *)&bits); return bits; }
// `rounded`, or its neighbour on the side of `error` if that makes it odd. Rounding it again is then safe.
static float to_odd(float rounded, float error) {
    bool moves = isfinite(rounded) && error != 0 && !(as_uint(rounded) & 1);
    return moves ? as_float(as_int(rounded) + (signbit(error) == signbit(rounded) ? 1 : -1)) : rounded;
}
// The product of two halves is exact.
static float fma_to_odd(float a, float b, float c) {
    float product = a * b, sum = product + c, added = sum - product;
    return to_odd(sum, (product - (sum - added)) + (c - added));
}"""
_FROM_DOUBLE = "to_odd((float){0}, (float){0} < {0} ? 1.0f : (float){0} > {0} ? -1.0f : 0.0f)"


def through_float(e: Expr, template: str, operands: Sequence[str]) -> str:
    """The instruction `e`, which takes or gives a half, and is `template` on other types."""
    if e.value == "cl_conditional":
        return template.format(*operands)
    if e.value == "cl_fma":
        template = "fma_to_odd({0}, {1}, {2})"
    elif e.value == "convert_half":
        template = _FROM_DOUBLE if e.args[0].type.is_float and e.args[0].type.bits == 64 else "(float){0}"
    widened = (f"from_half({x})" if is_half(arg.type) else x for arg, x in zip(e.args, operands, strict=True))
    text = template.format(*widened)
    return f"to_half({text})" if is_half(e.type) else text
