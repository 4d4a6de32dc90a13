"""The operators and methods of LLVM's APInt and APFloat. None means not understood."""

import math
from typing import Any, NamedTuple

from ...ir.expr import Expr, apply, cast, literal
from ...ir.types import BOOL, MAX_BITS, Type
from ...readers.cpp.scalars import I64, OPERATOR_OF, U64, is_scalar

_WRAPPING = ("add", "sub", "mul", "bitand", "bitor", "bitxor")
# Holds every 64-bit value of either sign.
_WIDE = Type("i", 65)


class APInt(NamedTuple):
    bits: Expr

    @property
    def signed(self) -> Expr:
        return cast(Type("i", self.bits.type.bits), self.bits)


class APFloat(NamedTuple):
    value: Expr


def operator(symbol: str, values: list[Any]) -> Any:
    op = OPERATOR_OF.get(symbol)
    match values:
        case [APFloat(x)] if symbol == "-":
            return APFloat(apply("neg", x))
        case [APInt(x)] if symbol in ("-", "~"):
            return APInt(apply("neg" if symbol == "-" else "bitnot", x))
        case [Type() as a, Type() as b] if op in ("eq", "ne"):
            return literal((a == b) == (op == "eq"), BOOL)
        case [APInt(x), other] if op in _WRAPPING and (y := _operand(x, other)):
            return APInt(apply(op, x, cast(x.type, y)))
        case [APInt(x), other] if op in ("eq", "ne") and x.type.bits <= 64 and (y := _operand(x, other)):
            return apply(op, cast(U64, x), cast(U64, y))
    return None


def _operand(x: Expr, other: Any) -> Expr | None:
    """LLVM takes a uint64_t, or an APInt of the same width."""
    if isinstance(other, APInt):
        return other.bits if other.bits.type == x.type else None
    return cast(U64, other) if is_integer(other) else None


def is_integer(value: Any) -> bool:
    return is_scalar(value) and not value.type.is_float


def method(receiver: Any, name: str, *arguments: Any) -> Any:
    if isinstance(receiver, APInt) and receiver.bits.type.bits <= 64:
        if not all(isinstance(x, APInt) or is_integer(x) for x in arguments):
            return None
        return _integer_method(receiver, name, arguments)
    return _float_method(receiver.value, name, arguments) if isinstance(receiver, APFloat) else None


def _integer_method(x: APInt, name: str, arguments: tuple[Any, ...]) -> Any:
    bits, type = x.bits, x.bits.type
    match name, arguments:
        case "getZExtValue", ():
            return cast(U64, bits)
        case "getSExtValue", ():
            return cast(I64, x.signed)
        case "isZero" | "isOne" | "isAllOnes", ():
            return apply("eq", bits, literal({"isZero": 0, "isOne": 1}.get(name, type.highest), type))
        case "isNegative", ():
            return apply("lt", x.signed, literal(0, x.signed.type))
        case "isPowerOf2", ():
            return apply("eq", apply("popcount", bits), literal(1, type))
        case "isIntN" | "isSignedIntN", (Expr(op="lit", value=int(width)),) if 0 < width <= 64:
            value = bits if name == "isIntN" else x.signed
            return apply("eq", cast(value.type, cast(Type(value.type.kind, width), value)), value)
        case "trunc" | "zext" | "sext", (Expr(op="lit", value=int(width)),) if 0 < width <= MAX_BITS:
            return APInt(cast(Type("u", width), x.signed if name == "sext" else bits))
        case "concat", (APInt(low),) if type.bits + low.type.bits <= MAX_BITS:
            wide = Type("u", type.bits + low.type.bits)
            high = apply("shl", cast(wide, bits), literal(low.type.bits, wide))
            return APInt(apply("bitor", high, cast(wide, low)))
        case "shl" | "lshr", (APInt(count) | (Expr() as count),):
            inside = apply("lt", cast(U64, count), literal(type.bits, U64))
            shifted = apply(name.removeprefix("l"), bits, cast(type, count))
            return APInt(apply("select", inside, shifted, literal(0, type)))
        case _, (APInt() | Expr() as other,) if name[0] in "su" and name[1:] in ("lt", "le", "gt", "ge"):
            value, limit = (x.signed, I64) if name[0] == "s" else (bits, U64)
            if isinstance(other, APInt):
                other = other.signed if name[0] == "s" else other.bits
            return apply(name[1:], cast(_WIDE, value), cast(_WIDE, cast(limit, other)))
    return None


def _float_method(x: Expr, name: str, arguments: tuple[Any, ...]) -> Any:
    match name, arguments:
        case "getSemantics", ():
            return x.type
        case "convertToFloat" | "convertToDouble", ():
            return cast(Type("f", 32 if name == "convertToFloat" else 64), x)
        case "isZero", ():
            return apply("eq", x, literal(0, x.type))
        case "isNaN", ():
            return apply("ne", x, x)
        case "isPosZero" | "isNegZero" | "isPosInfinity" | "isNegInfinity", ():
            size = 0.0 if name.endswith("Zero") else math.inf
            return apply("same", x, literal(-size if "Neg" in name else size, x.type))
        case "isExactlyValue", (Expr() as other,) if is_scalar(other):
            return apply("same", x, cast(x.type, other))
    return None
