"""The arithmetic types of C++, as on 64-bit Linux. Signed overflow wraps, as the processor does it."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from ...ir.expr import COMPARISONS, FALSE, Expr, any_of, apply, between, cast, literal, negation
from ...ir.printer import BINARY_LEVELS
from ...ir.types import BOOL, Type
from ...semantics.conversions import float_fits
from ...semantics.evaluate import fold
from ...semantics.floats import format_of
from ...semantics.table import OPERATORS
from .logic import choose

I8, I32, I64, U32, U64 = Type("i", 8), Type("i", 32), Type("i", 64), Type("u", 32), Type("u", 64)
FLOAT, DOUBLE = Type("f", 32), Type("f", 64)
OPERATOR_OF = {symbol: op for level in BINARY_LEVELS for symbol, op in level.items()} | {"%": "mod"}
_NAMED = {
    **{f"{kind.strip('i')}int{bits}_t": Type(kind, bits) for kind in "iu" for bits in (8, 16, 32, 64)},
    **{"bool": BOOL, "float": FLOAT, "double": DOUBLE, "size_t": U64, "uintptr_t": U64},
    **dict.fromkeys(("ptrdiff_t", "ssize_t", "intptr_t"), I64),
}
_WIDTHS = {"char": 8, "short": 16, "long": 64, "__int128": 128}
_NUMBER = re.compile(r"(0x[\da-f]+|0b[01]+|\d+)(u?l{0,2}|l{1,2}u)")
_FRACTION = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(f?)")
_MAX_DIGITS = 400
# Sums of choices double at each step, so a large one is left as arithmetic.
_MAX_TREE_SIZE = 128


@cache
def named_type(name: str) -> Type | None:
    words = name.split()
    if name in _NAMED or not words or not {"int", "signed", "unsigned", *_WIDTHS}.issuperset(words):
        return _NAMED.get(name)
    bits = next((bits for word, bits in _WIDTHS.items() if word in words), 32)
    return Type("u" if "unsigned" in words else "i", bits)


def is_scalar(value: object) -> bool:
    return isinstance(value, Expr) and value.type.bits > 0 and not value.type.lanes


@cache
def number(text: str) -> Expr | None:
    text = text.replace("'", "").lower()
    if len(text) > _MAX_DIGITS:
        return None
    if found := _NUMBER.fullmatch(text):
        digits, suffix = found.groups()
        try:
            value = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        except ValueError:
            return None
        # The first of these that holds it. Only a decimal stays signed.
        kinds = "u" if "u" in suffix else "iu" if digits[0] == "0" else "i"
        types = [Type(kind, bits) for bits in ((64,) if "l" in suffix else (32, 64)) for kind in kinds]
        return next((literal(value, type) for type in types if value <= type.highest), None)
    if found := _FRACTION.fullmatch(text):
        type, rough = FLOAT if found[2] else DOUBLE, float(found[1])
        # To round to a double first could end on the other neighbour.
        exact = Fraction(found[1]) if 0 < rough < math.inf else rough
        return literal(format_of(type).round(exact), type)
    return None


def _is_tree(e: Expr) -> bool:
    """Whether it only chooses among literals, as a function that returns an enumerator does."""
    return e.op == "lit" or (e.op == "select" and _has_literal_leaves(e))


def _has_literal_leaves(e: Expr) -> bool:
    seen, waiting = {e}, [e]
    while waiting:
        for arm in waiting.pop().args[1:]:
            if arm.op not in ("lit", "select") or len(seen) > _MAX_TREE_SIZE:
                return False
            if arm not in seen:
                seen.add(arm)
                waiting.append(arm)
    return True


def _at_leaves(compute: Callable[..., Expr], *operands: Expr) -> Expr:
    """Computes with each literal that the operands may be, so that no arithmetic is left."""
    if "select" not in (operands[0].op, operands[-1].op) or not all(map(_is_tree, operands)):
        return fold(compute(*operands))

    @cache
    def visit(*given: Expr) -> Expr:
        for k, x in enumerate(given):
            if x.op == "select":
                arms = [visit(*given[:k], arm, *given[k + 1 :]) for arm in x.args[1:]]
                return choose(x.args[0], *arms)
        return fold(compute(*given))

    return visit(*operands)


def convert(type: Type, x: Expr) -> Expr:
    if x.type == type:
        return x
    if x.op == "cast" and (source := x.args[0].type).bits and holds_all(x.type, source):
        return convert(type, x.args[0])
    if type == BOOL:
        return _at_leaves(lambda x: apply("ne", x, literal(0, x.type)), x)
    return _at_leaves(lambda x: cast(type, x), x)


def holds_all(wide: Type, narrow: Type) -> bool:
    if wide.is_float or narrow.is_float:
        return wide.is_float and narrow.is_float and wide.bits >= narrow.bits
    return wide.lowest <= narrow.lowest and narrow.highest <= wide.highest


def promoted(x: Expr) -> Expr:
    return convert(I32, x) if x.type.bits < 32 and not x.type.is_float else x


@cache
def common_type(a: Type, b: Type) -> Type:
    return max(a, b, I32, key=lambda type: (type.is_float, type.bits, type.kind == "u"))


def unary(symbol: str, x: Expr) -> Expr | None:
    if symbol == "!":
        return negation(convert(BOOL, x))
    op = {"-": "neg", "~": "" if x.type.is_float else "bitnot"}.get(symbol)
    if op:
        return _at_leaves(lambda x: apply(op, x), promoted(x))
    return promoted(x) if symbol == "+" else None


def _operation(symbol: str, a: Expr, b: Expr) -> tuple[str, Expr, Expr] | None:
    op = OPERATOR_OF.get(symbol, "and")
    type = promoted(a).type if op in ("shl", "shr") else common_type(a.type, b.type)
    floats = a.type.is_float or b.type.is_float
    if op in ("and", "or") or (floats and op not in COMPARISONS and symbol not in "+-*/"):
        return None
    op = op if type.is_float else {"div": "truncdiv", "mod": "truncmod"}.get(op, op)
    return op, _operand(type, a), _operand(type, b)


def _operand(type: Type, x: Expr) -> Expr:
    """On its way to `unsigned`, the promotion to `int` stays a step: fingerprints in baselines have it."""
    if type == U32 and 1 < x.type.bits < 32:
        return _at_leaves(lambda x: cast(type, x), promoted(x))
    return convert(type, x)


def binary(symbol: str, a: Expr, b: Expr) -> Expr | None:
    """None if C++ has no such operator. The value means nothing where `fault` holds."""
    if a.type == b.type == BOOL and symbol in ("&", "|", "^", "==", "!="):
        arms = {"&": (b, FALSE), "|": (a, b), "==": (b, negation(b))}.get(symbol, (negation(b), b))
        return choose(a, *arms) if symbol in ("==", "!=") else convert(I32, choose(a, *arms))
    if not (found := _operation(symbol, a, b)):
        return None
    return _at_leaves(lambda x, y: apply(found[0], x, y), *found[1:])


def fault(symbol: str, a: Expr, b: Expr) -> tuple[Expr, str] | None:
    """Where an operator stops the program or may give anything, and what it then does."""
    if symbol not in ("/", "%", "<<", ">>") or not (found := _operation(symbol, a, b)):
        return None
    op, x, y = found
    if op in ("shl", "shr"):
        count = promoted(b)
        outside = negation(between(0, count, x.type.bits - 1))
        return _folded(outside), "shifts by a count that is out of range"
    domain = OPERATORS[op].domain
    assert domain
    return _folded(negation(domain(apply(op, x, y)))), "divides by zero, or the lowest integer by -1"


def conversion_fault(type: Type, x: Expr) -> Expr:
    """Where a float has no value in an integer type."""
    return _folded(negation(float_fits(x, type))) if x.type.is_float and type.wraps else FALSE


def _folded(condition: Expr) -> Expr:
    if condition.op in ("and", "or", "not"):
        parts = [_folded(part) for part in condition.args]
        if condition.op == "not":
            return negation(parts[0])
        return any_of(parts) if condition.op == "or" else choose(parts[0], parts[1], FALSE)
    return fold(condition)
