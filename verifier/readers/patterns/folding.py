"""How Halide computes a predicate or a `fold`: in 64 bits, where only +, - and * wrap to the type."""

from ...ir.expr import COMPARISONS, Expr, apply, cast, literal
from ...ir.types import BOOL, Type
from .arithmetic import Value, aligned

_WRAPPING = frozenset({"add", "sub", "mul", "neg"})


def narrowed(value: Value) -> Value:
    """A constant at its own type again."""
    e = value.expr
    is_wide = value.type and e.type.bits and e.type.element != value.type
    return value._replace(expr=cast(value.type, e)) if value.type and is_wide else value


def folded(op: str, values: list[Value]) -> Value | None:
    """None where to compute at the constants' own type gives the same."""
    type = next((v.type for v in values if v.type), None)
    if type is None or type.is_float or any(v.type not in (None, type) for v in values):
        return None
    if not all(v.expr.type.bits for v in values if v.type) or any(v.expr.type.kind == "real" for v in values):
        return None
    if all(_fits(v, type) for v in values) and not _may_exceed(op, values, type):
        return None
    if op in _WRAPPING and all(v.type is None or v.expr.type.element == type for v in values):
        return None
    # A quotient needs one more bit, which is far cheaper to prove with than 64.
    is_quotient = all(v.type or _fits(v, type) for v in values)
    bits = max(type.bits + 1, *(v.expr.type.bits for v in values)) if is_quotient else 64
    wide = Type("i" if type.kind == "i" else "u", min(bits, 64))
    result = apply(op, *aligned([v._replace(expr=_widened(v.expr, wide)) for v in values]))
    constant = all(v.constant for v in values)
    if op in COMPARISONS:
        return Value(result, BOOL, constant)
    return Value(cast(type, result) if op in _WRAPPING else result, type, constant)


def _fits(value: Value, type: Type) -> bool:
    if value.type:
        return value.expr.type.element == type
    return value.expr.op == "lit" and type.lowest <= value.expr.value <= type.highest


def _may_exceed(op: str, values: list[Value], type: Type) -> bool:
    """The lowest value divided by -1."""
    divisor = values[-1].expr
    return (
        op == "totaldiv"
        and type.kind == "i"
        and type.bits < 64
        and (divisor.op != "lit" or divisor.value == -1)
    )


def _widened(e: Expr, wide: Type) -> Expr:
    return literal(wide.wrap(int(e.value)), wide) if e.op == "lit" else cast(wide, e)
