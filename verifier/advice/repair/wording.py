"""Writes a condition in the rule language, so that one text serves all the instances of a rule."""

from collections.abc import Callable, Mapping
from typing import Any

from ...ir.expr import COMPARISONS, Expr, call, literal, rebuilder, variable
from ...ir.printer import BINARY_LEVELS, UNARY, show
from ...ir.types import Type
from ...semantics.division import OPERATORS as DIVISIONS

# A repair keeps to the core of the language, which no definition can replace.
_CORE = frozenset(
    {
        "var",
        "lit",
        "min",
        "max",
        "abs",
        "select",
        "cast",
        "broadcast",
        "ramp",
        "lane",
        *DIVISIONS,
        *COMPARISONS,
    }
    | {op for level in BINARY_LEVELS for op in level.values()}
    | set(UNARY.values())
)
_ABOUT_TYPES = ("width", "minval", "maxval")
_TOTAL = {"totaldiv": "eucdiv", "totalmod": "eucmod"}
# The name of a literal that stands for a number of a `for`.
_NUMBER = "for number"


def is_core(e: Expr) -> bool:
    return e.op in _CORE


def about_type(function: str, value: Any, of: Type, type: Type) -> Expr:
    """`width(of)`, `minval(of)` or `maxval(of)`, as a value of `type`."""
    return call(function, literal(value, type), Expr("lit", of, (), 0))


def for_number(name: str, value: int, type: Type) -> Expr:
    return call(f"{_NUMBER} {name}", literal(value, type))


def wording(type_names: Mapping[str, str]) -> Callable[[Expr], str]:
    """`type_names` maps a type, such as i8, to what the rule calls it."""

    def name(type: Type) -> str:
        element = type_names.get(str(type.element), str(type.element))
        return f"{element}[{type.lanes}]" if type.lanes else element

    def verbatim(text: str, like: Expr) -> Expr:
        return variable(text, like.type)

    def step(e: Expr) -> Expr:
        if e.op == "lit":
            # A whole number reads alike at integer and float types.
            return verbatim(text if (text := show(e)) == "-0.0" else text.removesuffix(".0"), e)
        if e.op == "call" and e.value in _ABOUT_TYPES:
            return verbatim(f"{e.value}({name(e.args[1].type)})", e)
        if e.op == "call":
            return verbatim(e.value.removeprefix(f"{_NUMBER} "), e)
        if e.op == "broadcast" and e.args[0].op == "var" and e.args[0].value.lstrip("-").isdigit():
            # A literal takes the lanes that it meets.
            return verbatim(e.args[0].value, e)
        if e.op == "cast":
            return verbatim(f"cast({name(e.type)}, {show(e.args[0])})", e)
        return Expr(_TOTAL[e.op], e.type, e.args) if e.op in _TOTAL else e

    rebuild = rebuilder(step, {})
    return lambda e: show(rebuild(e))
