"""SelectionDAG's condition codes."""

from ...ir.expr import Expr, apply, cast, negation
from ...ir.rule import Unsupported
from ...ir.types import Type
from .printer import COMPARISON_MODES

_ORDERS = ("GT", "GE", "LT", "LE")
_TESTS = ("EQ", "NE", *_ORDERS)
INTEGER_CONDITIONS = (*(f"SET{test}" for test in _TESTS), *(f"SETU{test}" for test in _ORDERS))
FLOAT_CONDITIONS = (*(f"SET{nan}{test}" for nan in ("", "O", "U") for test in _TESTS), "SETO", "SETUO")


def is_signed(condition: str) -> bool:
    return condition.removeprefix("SET") in _ORDERS


def comparison_mode(condition: str) -> int:
    """What NVPTX's getPTXCmpMode returns."""
    word = condition.removeprefix("SET").lower()
    name = {"o": "num", "uo": "nan"}.get(word) or (
        f"{word[1:]}u" if word[0] == "u" else word.removeprefix("o")
    )
    return COMPARISON_MODES.index(name)


def compare(condition: str, a: Expr, b: Expr) -> Expr:
    """On floats, O is false for a NaN, U is true, and with neither the result is undefined."""
    prefix, test = condition[3:-2], condition[-2:].lower()
    if condition not in FLOAT_CONDITIONS or (not a.type.is_float and (prefix == "O" or test[-1] == "o")):
        raise Unsupported(f"the condition {condition} on {a.type}")
    if not a.type.is_float:
        type = Type("i", a.type.bits) if is_signed(condition) else a.type
        return apply(test, cast(type, a), cast(type, b))
    ordered = apply("and", apply("eq", a, a), apply("eq", b, b))
    if condition in ("SETO", "SETUO"):
        return ordered if condition == "SETO" else negation(ordered)
    if prefix == "U":
        return apply("or", negation(ordered), apply(test, a, b))
    return apply("and" if prefix else "require", ordered, apply(test, a, b))
