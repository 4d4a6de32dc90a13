"""The operators of a pattern language on typed values."""

import math
from fractions import Fraction
from typing import NamedTuple

from ...ir.expr import COMPARISONS, Expr, apply, between, broadcast, cast, literal
from ...ir.rule import Unsupported
from ...ir.types import BOOL, INT, REAL, Lanes, Type
from ...semantics.evaluate import fold
from ...semantics.floats import format_of
from .elements import BITWISE, ON_INTEGERS
from .lanes import LaneMismatch, NoMatch
from .numbers import on_bits

# Where bool is a number, a conversion to it keeps the lowest bit.
BIT = Type("u", 1)
_FLOATS = ("real", "f", "bf")


class Value(NamedTuple):
    expr: Expr
    # The element type in the compiler. None for a C++ number, which takes the type that it meets.
    type: Type | None
    # Made of literals alone, so it takes any lane count too.
    constant: bool
    # Whether it is a scalar even where scalars stand for vectors.
    is_scalar: bool = False
    # Whether it is a constant that was matched, and is built again with the lanes that it had.
    keeps_lanes: bool = False


class IllTyped(Unsupported):
    """No compiler would build it."""


class NotReal(Unsupported):
    """It has a meaning only over IEEE floats."""


class NumberModel(NamedTuple):
    """Which machine types are judged as unbounded integers or as reals."""

    exact_signed: bool
    exact_unsigned: bool
    exact_floats: bool
    # Whether the numbers of C++ wrap.
    wraps_numbers: bool = False
    # Whether they are bit-vectors.
    has_bits: bool = False

    def of(self, type: Type) -> Type:
        if type.is_float:
            return REAL if self.exact_floats else type
        exact = self.exact_unsigned if type.kind == "u" else self.exact_signed and type.is_wide_signed
        return INT if exact else type


def number(value: int | float) -> Value:
    if isinstance(value, int):
        return Value(literal(value), None, True)
    if not math.isfinite(value):
        raise NotReal(f"cannot read the literal {value}")
    return Value(literal(value, REAL), None, True)


def typed(value: Value, type: Type, model: NumberModel) -> Value:
    """A C++ number as a value of the type."""
    if value.type is not None:
        return value
    return value._replace(expr=_converted(value.expr, model.of(type)), type=type)


def _converted(e: Expr, target: Type) -> Expr:
    if e.type.element == target:
        return e
    if e.op == "lit":
        if target.is_float:
            return literal(format_of(target).round(e.value), target)
        return literal(target.wrap(int(e.value)) if target.bits else e.value, target)
    if e.op == "select":
        return apply("select", e.args[0], _converted(e.args[1], target), _converted(e.args[2], target))
    if e.op == "broadcast":
        return Expr("broadcast", target.with_lanes(e.type.lanes), (_converted(e.args[0], target),))
    if e.op == "cast" and e.args[0].type.element == target:
        return e.args[0]
    if e.type.kind == "real" or (target.kind == "real" and e.type.is_float):
        raise Unsupported("a C++ floating-point value is converted")
    return cast(target, e)


def as_number(value: Value) -> Value:
    """The value of a constant, as C++ reads it."""
    e = value.expr
    if e.type.is_float or e.type.kind == "real":
        return value
    return Value(literal(e.value) if e.op == "lit" else cast(INT, e), None, value.constant)


def limit(which: str, type: Type, model: NumberModel) -> Value:
    if not type.is_float:
        return typed(number(getattr(type, which)), type, model)
    if model.exact_floats:
        raise NoMatch
    return Value(literal(math.inf if which == "highest" else -math.inf, type), type, True)


def stretched(value: Value, lanes: Lanes | None) -> Expr:
    """The value with that many lanes. A scalar is broadcast, as the compilers do when they build a node."""
    e = value.expr
    if e.type.lanes == lanes:
        return e
    while value.constant and e.op == "broadcast":
        e = e.args[0]
    if e.type.lanes:
        raise LaneMismatch(e.type.lanes, lanes or Lanes())
    return broadcast(e, lanes) if lanes else e


def aligned(values: list[Value]) -> list[Expr]:
    vectors = [v for v in values if v.expr.type.lanes]
    if not vectors:
        return [v.expr for v in values]
    lanes = next((v for v in vectors if not v.constant), vectors[0]).expr.type.lanes
    return [stretched(v, lanes) for v in values]


def unified(values: list[Value], model: NumberModel) -> tuple[list[Value], Type | None]:
    """The values at one type."""
    type = values[0].type or values[-1].type
    if type is None:
        if any(v.expr.type.kind == "real" for v in values):
            return [v._replace(expr=_converted(v.expr, REAL)) for v in values], None
        return [as_number(v) for v in values], None
    if any(v.type not in (None, type) for v in values):
        if all(v.constant for v in values) and not any(v.type and v.type.is_float for v in values):
            return [as_number(v) for v in values], None
        raise IllTyped(f"operands have different types, {values[0].type} and {values[-1].type}")
    return [typed(v, type, model) for v in values], type


def operate(op: str, values: list[Value], model: NumberModel) -> Value:
    """A lane-wise operator whose operands have one type."""
    values, type = unified(values, model)
    operands = aligned(values)
    kind = operands[0].type.kind
    if op == "ceil":
        result = operands[0] if kind not in _FLOATS else apply("neg", apply("floor", apply("neg", *operands)))
    elif op == "leading zeros" and type:
        result = cast(operands[0].type.element, apply("clz", cast(type, *operands)))
    elif kind == "bool" and op not in ("eq", "ne"):
        result = apply(op, *[_converted(e, BIT) for e in operands])
        result = result if op in COMPARISONS else cast(BOOL, result)
    elif kind in _FLOATS:
        result = _on_floats(op, operands)
    elif kind == "int" and op in ("shl", "shr"):
        result = _shifted(op, operands[0], operands[1], type)
    elif kind == "int" and op == "bitnot":
        result = apply("sub", literal(-1, operands[0].type), operands[0])
    elif kind == "int" and op in BITWISE:
        result = on_bits(op, *operands)
    else:
        result = apply(op, *operands)
    constant = values[0].constant and values[-1].constant
    return Value(result, BOOL if op in COMPARISONS else type, constant, are_scalars(values))


def are_scalars(values: list[Value]) -> bool:
    return any(v.is_scalar for v in values) and all(v.is_scalar or v.type is None for v in values)


def _shifted(op: str, x: Expr, count: Expr, type: Type | None) -> Expr:
    power = apply("pow2", count)
    result = apply("mul" if op == "shl" else "floordiv", x, power if power.has_vectors else fold(power))
    if type is None or (count.op == "lit" and 0 <= count.value < type.bits):
        return result
    return apply("require", between(0, count, type.bits - 1), result)


def _on_floats(op: str, operands: list[Expr]) -> Expr:
    if op in COMPARISONS and (narrow := _before_widening(operands)):
        return apply(op, *narrow)
    if op in ("neg", "floor") and (narrow := _before_widening(operands)):
        return cast(operands[0].type.element, apply(op, *narrow))
    if op == "floordiv":
        return apply("floor", apply("div", *operands))
    if op in ON_INTEGERS:
        raise Unsupported(f"`{op}` is applied to floats")
    if op == "totalmod":
        a, b = operands
        return apply("sub", a, apply("mul", b, apply("floor", apply("div", a, b))))
    return apply("div" if op in ("totaldiv", "truncdiv") else op, *operands)


def _before_widening(operands: list[Expr]) -> list[Expr] | None:
    """The same floats in the type that they were widened from, which is easier to prove with."""
    sources = {e.args[0].type if e.op == "cast" else e.type for e in operands if e.op != "lit"}
    if len(sources) != 1 or not (type := sources.pop()).is_float or type.bits >= operands[0].type.bits:
        return None
    if any(e.op == "lit" and format_of(type).round(e.value) != e.value for e in operands):
        return None
    return [literal(e.value, type) if e.op == "lit" else e.args[0] for e in operands]


def is_exact_literal(value: Value, type: Type) -> bool:
    """False for a C++ literal that is no value of the type."""
    if value.type is not None or value.expr.op != "lit" or type.is_float:
        return True
    return Fraction(value.expr.value).denominator == 1 and type.lowest <= value.expr.value <= type.highest
