"""C++ arithmetic on built-in numbers, and on LLVM's APInt and APFloat. None means not understood."""

import math
from typing import Any, NamedTuple

from verifier.ir.expr import COMPARISONS, Expr, apply, cast, literal, negation
from verifier.ir.printer import BINARY_LEVELS
from verifier.ir.types import BOOL, MAX_BITS, Type

_OPERATORS = {symbol: op for level in BINARY_LEVELS for symbol, op in level.items() if symbol != "/"}
_INT, _I64, _U64 = Type("i", 32), Type("i", 64), Type("u", 64)
# Holds every 64-bit value of either sign.
_WIDE = Type("i", 65)


class APInt(NamedTuple):
    bits: Expr

    @property
    def signed(self) -> Expr:
        return cast(Type("i", self.bits.type.bits), self.bits)


class APFloat(NamedTuple):
    value: Expr


def _promoted(x: Expr) -> Expr:
    return cast(_INT, x) if x.type == BOOL else x


def unary(symbol: str, x: Any) -> Any:
    if isinstance(x, APFloat):
        return APFloat(apply("neg", x.value)) if symbol == "-" else None
    if isinstance(x, APInt):
        return APInt(unary(symbol, x.bits)) if symbol in ("-", "~") else None
    if not isinstance(x, Expr):
        return None
    if symbol == "!":
        return negation(cast(BOOL, x))
    op = {"-": "neg"} if x.type.is_float else {"-": "neg", "~": "bitnot"}
    return apply(op[symbol], _promoted(x)) if symbol in op else None


def binary(symbol: str, a: Any, b: Any) -> Any:
    op = _OPERATORS.get(symbol)
    if isinstance(a, Type) and isinstance(b, Type) and op in ("eq", "ne"):
        return literal((a == b) == (op == "eq"), BOOL)
    if isinstance(a, APInt) and op in ("add", "sub", "mul", "bitand", "bitor", "bitxor"):
        other = b.bits if isinstance(b, APInt) else cast(_U64, b) if isinstance(b, Expr) else None
        return other and APInt(apply(op, a.bits, cast(a.bits.type, other)))
    if isinstance(a, APInt) and op in ("eq", "ne"):
        return binary(symbol, method(a, "getZExtValue"), method(b, "getZExtValue") or b)
    if op is None or not (isinstance(a, Expr) and isinstance(b, Expr)):
        return None
    a, b = _promoted(a), _promoted(b)
    common = max(a.type, b.type, key=lambda type: (type.is_float, type.bits, type.kind == "u"))
    if common.is_float and op not in COMPARISONS:
        return None
    common = a.type if op in ("shl", "shr") else common
    return apply(op, cast(common, a), cast(common, b))


def method(receiver: Any, name: str, *arguments: Any) -> Any:
    if isinstance(receiver, APInt) and receiver.bits.type.bits <= 64:
        return _integer_method(receiver, name, arguments)
    return _float_method(receiver.value, name, arguments) if isinstance(receiver, APFloat) else None


def _integer_method(x: APInt, name: str, arguments: tuple[Any, ...]) -> Any:
    bits, type = x.bits, x.bits.type
    match name, arguments:
        case "getZExtValue", ():
            return cast(_U64, bits)
        case "getSExtValue", ():
            return cast(_I64, x.signed)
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
            inside = apply("lt", cast(_U64, count), literal(type.bits, _U64))
            shifted = apply(name.removeprefix("l"), bits, cast(type, count))
            return APInt(apply("select", inside, shifted, literal(0, type)))
        case _, (APInt() | Expr() as other,) if name[0] in "su" and name[1:] in ("lt", "le", "gt", "ge"):
            value, limit = (x.signed, _I64) if name[0] == "s" else (bits, _U64)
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
        case "isExactlyValue", (Expr() as other,):
            return apply("same", x, cast(x.type, other))
    return None
