"""Conversions between scalar types."""

import math
from fractions import Fraction
from typing import Any

from ..ir.expr import TRUE, Expr, apply, literal
from ..ir.types import INT, Type
from .floats import format_of
from .operator import Operator, smt_bits, smt_literal, to_fp

_DROPPED_BITS = 32


def _cast(e: Expr, a: Any) -> Any:
    target = e.type
    if target.kind == "bool":
        return a != 0
    if target.is_float:
        return format_of(target).round(a)
    if target.kind == "real":
        return Fraction(a)
    if isinstance(a, float) and not (
        math.isfinite(a) and (target.kind == "int" or target.lowest <= int(a) <= target.highest)
    ):
        return None
    return int(a)


def _holding_all_of(float_type: Type) -> Type:
    """A signed type that holds every finite value of `float_type`, and values that round to infinity."""
    return Type("i", format_of(float_type).bias + 3)


def _integer_to_float(target: Type, a: str) -> str:
    """Through bits, because Z3's conversion of a symbolic real to a float does not round."""
    format, wide = format_of(target), _holding_all_of(target)
    if target.bits < 64:
        top = wide.highest
        clamped = f"(ite (> {a} {top}) {top} (ite (< {a} (- {top})) (- {top}) {a}))"
        return _cast_smt(wide, target, _cast_smt(INT, wide, clamped))
    # The thousand bits of an f64 exhaust Z3's memory, so only the leading ones are converted, and then
    # scaled. The lowest of them says whether any dropped bit is set, which is all that rounding needs.
    kept = Type("u", _DROPPED_BITS + format.precision + 2)
    size, leading, scale = f"(abs {a})", "1", smt_literal(math.inf, target)
    for shift in reversed(range(0, format.bias, _DROPPED_BITS)):
        fits, unit = f"(< {size} {1 << shift + kept.bits})", 2 << shift
        sticky = f"(+ (* 2 (div {size} {unit})) (ite (= (mod {size} {unit}) 0) 0 1))"
        leading = f"(ite {fits} {sticky if shift else size} {leading})"
        scale = f"(ite {fits} {smt_literal(2.0**shift, target)} {scale})"
    rounded = f"(fp.mul RNE {_cast_smt(kept, target, _cast_smt(INT, kept, leading))} {scale})"
    return f"(ite (< {a} 0) (fp.neg {rounded}) {rounded})"


def _cast_smt(source: Type, target: Type, a: str) -> str:
    if source.kind == "bool":
        return f"(ite {a} {smt_literal(1, target)} {smt_literal(0, target)})"
    if target.kind == "bool":
        return f"(not (fp.isZero {a}))" if source.is_float else f"(distinct {a} {smt_literal(0, source)})"
    if target.kind == "real":
        return f"(to_real {a})"
    if source.is_float and target.kind == "int":
        wide = _holding_all_of(source)
        return _cast_smt(wide, target, _cast_smt(source, wide, a))
    if source.kind == "int" and target.is_float:
        return _integer_to_float(target, a)
    if target.is_float:
        convert = to_fp(target).replace("to_fp", "to_fp_unsigned") if source.kind == "u" else to_fp(target)
        return f"({convert} RNE {a})"
    if source.is_float:
        return f"((_ fp.to_{'s' if target.kind == 'i' else 'u'}bv {target.bits}) RTZ {a})"
    if source.kind == "int":
        return f"((_ int2bv {target.bits}) {a})"
    if target.kind == "int":
        if source.kind == "u":
            return f"(bv2nat {a})"
        return f"(- (bv2nat {a}) (ite (bvslt {a} {smt_literal(0, source)}) {1 << source.bits} 0))"
    if target.bits <= source.bits:
        return f"((_ extract {target.bits - 1} 0) {a})"
    return f"((_ {'sign' if source.kind == 'i' else 'zero'}_extend {target.bits - source.bits}) {a})"


def float_fits(x: Expr, target: Type) -> Expr:
    """Whether the float `x`, truncated, is a value of the integer type `target`."""
    rounded = format_of(x.type).round
    if target.kind == "int":
        return apply("lt", apply("abs", x), literal(math.inf, x.type))
    below = rounded(target.lowest - 1)
    # Where lowest - 1 rounds up to lowest, no float lies between them.
    above_lowest = apply("ge" if below == target.lowest else "gt", x, literal(below, x.type))
    return apply("and", above_lowest, apply("lt", x, literal(rounded(target.highest + 1), x.type)))


def _cast_domain(e: Expr) -> Expr:
    return float_fits(e.args[0], e.type) if e.args[0].type.is_float and e.type.is_integer else TRUE


def _float_bits(e: Expr, a: float, choice: int) -> int:
    format = format_of(e.args[0].type)
    if not math.isnan(a):
        return format.to_bits(a)
    return choice | format.exponent_mask | (0 if choice & format.fraction_mask else 1)


def _float_bits_smt(e: Expr, a: str, choice: str, pattern: str = "") -> str:
    format, bits = format_of(e.args[0].type), e.type.bits
    no_payload = f"(= (bvand {choice} {smt_bits(format.fraction_mask, bits)}) {smt_bits(0, bits)})"
    exponent = format.exponent_mask
    mask = f"(ite {no_payload} {smt_bits(exponent | 1, bits)} {smt_bits(exponent, bits)})"
    pattern = pattern or f"(fp.to_ieee_bv {a})"
    return f"(ite (fp.isNaN {a}) (bvor {choice} {mask}) {pattern})"


OPERATORS = {
    "cast": Operator(_cast, lambda e, a: _cast_smt(e.args[0].type, e.type, a), _cast_domain),
    # The second operand is a free variable that picks which NaN's bits come out.
    "float_bits": Operator(_float_bits, _float_bits_smt),
    "bits_float": Operator(
        lambda e, a: format_of(e.type).from_bits(a), lambda e, a: f"({to_fp(e.type)} {a})"
    ),
}
