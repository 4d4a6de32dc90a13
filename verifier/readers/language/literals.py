"""Expressions of literals, which take the type that their context needs."""

import math
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from ...ir.expr import Expr, literal
from ...ir.source import InputError, Place
from ...ir.types import BOOL, INT, Type
from ...semantics.floats import format_of

_F64 = Type("f", 64)
_INTEGER = re.compile(r"-?(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)")
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]{1,4})?")


class Open(NamedTuple):
    """An expression that has no type yet."""

    at: Callable[[Type], Expr]
    # The type that it takes where nothing asks for one.
    default: Type
    depth: int = 1


Value = Expr | Open


def mismatch(found: object, wanted: Type, place: Place) -> InputError:
    hint = f"nothing converts by itself; write cast({wanted}, ...)"
    if isinstance(found, Type) and found.lanes != wanted.lanes:
        hint = "the lane counts must agree; broadcast(x, n) makes a vector of a scalar"
    return InputError(f"expected {wanted}, found {found}", place, hint)


def close(value: Value, type: Type | None, place: Place) -> Expr:
    if isinstance(value, Open):
        value = value.at(type or value.default)
    if type and value.type != type:
        raise mismatch(value.type, type, place)
    return value


def looseness(value: Value) -> int:
    """Values that must share a type take that of the least loose: `x`, `maxval(f16)`, `0.5`, then `1`."""
    return 0 if isinstance(value, Expr) else {_F64: 2, INT: 3}.get(value.default.element, 1)


def shared_type(values: Sequence[Value]) -> Type:
    firmest = min(values, key=looseness)
    if isinstance(firmest, Expr):
        return firmest.type
    counts = (value.default.lanes for value in values if isinstance(value, Open))
    return firmest.default.with_lanes(next(filter(None, counts), None))


def with_one_type(operands: Sequence[tuple[Value, Place]], build: Callable[..., Expr]) -> Value:
    """`build` on operands that share a type. The result is open if they all are."""

    def at(type: Type) -> Expr:
        return build(*[close(value, type, place) for value, place in operands])

    values = [value for value, _ in operands]
    if any(isinstance(value, Expr) for value in values):
        return at(shared_type(values))
    return Open(cache(at), shared_type(values), 1 + max(value.depth for value in values))


def truth(value: bool, place: Place) -> Open:
    def at(type: Type) -> Expr:
        if type.kind != "bool":
            raise mismatch(BOOL.with_lanes(type.lanes), type, place)
        return literal(value, type)

    return Open(at, BOOL)


def integer(value: int, place: Place) -> Open:
    def at(type: Type) -> Expr:
        if type.kind == "bool":
            raise InputError(
                f"expected {type}, found the number {value}", place, "write true or false, or compare"
            )
        if type.wraps and not type.lowest <= value <= type.highest:
            hint = (
                f"{type.element} holds {type.lowest} to {type.highest}; cast({type.element}, {value}) wraps"
            )
            raise InputError(f"{value} does not fit {type.element}", place, hint)
        if type.is_float and format_of(type).round(value) != value:
            raise InputError(
                f"{value} does not fit {type.element}", place, f"cast({type.element}, {value}) rounds"
            )
        return literal(value, type)

    return Open(at, INT)


def floating(text: str, place: Place) -> Open:
    def at(type: Type) -> Expr:
        if not type.is_float:
            raise InputError(
                f"expected {type}, found the float {text}", place, "write a whole number, or cast"
            )
        if text in ("inf", "nan"):
            return literal(float(text), type)
        value = format_of(type).round(abs(Fraction(text)))
        if math.isinf(value) or (value == 0 and Fraction(text) != 0):
            raise InputError(
                f"{text} does not fit {type.element}", place, "use a wider type, or write inf or 0.0"
            )
        return literal(-value if text.startswith("-") else value, type)

    return Open(at, _F64)


def integer_value(text: str) -> int | None:
    digits = text.replace("_", "")
    return int(digits, 10 if digits.lstrip("-").isdigit() else 0) if _INTEGER.fullmatch(digits) else None


def number(text: str, place: Place) -> Open:
    value = integer_value(text)
    if value is None:
        if not _DECIMAL.fullmatch(text):
            raise InputError(
                f"`{text}` is not a number", place, "numbers look like 12, 0xff, 0b101, 0.5 or 1e-3"
            )
        return floating(text, place)
    whole = integer(value, place)
    if value == 0 and text.startswith("-"):
        return Open(lambda type: literal(-0.0, type) if type.is_float else whole.at(type), INT)
    return whole
