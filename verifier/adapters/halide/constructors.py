"""Spells an expression with the operators and functions of Halide's front end."""

from typing import NamedTuple

from ...ir.expr import Expr, apply, literal
from ...ir.rule import Unsupported
from ...ir.types import Type
from .intrinsics import NAMES

INFIX = {
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "totaldiv": "/", "totalmod": "%", "eucdiv": "/"},
    **{"eucmod": "%", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "and": "&&"},
    **{"or": "||", "bitand": "&", "bitor": "|", "bitxor": "^", "shl": "<<", "shr": ">>"},
}
_FUNCTIONS = ("min", "max", "select", "floor")
_CALLS = {
    **{name: name for name in NAMES},
    **{"shift_left": "<<", "shift_right": ">>", "unsigned_abs": "abs", "mixed_widening_mul": "widening_mul"},
    "satcast": "saturating_cast",
}
REDUCTIONS = ("add", "mul", "min", "max", "and", "or")
# These take the type of their result first.
CONVERSIONS = ("cast", "saturating_cast")


class Spelling(NamedTuple):
    # An infix symbol, `!`, a function, or one of var, lit, ramp, broadcast and reduce.
    name: str
    operands: tuple[Expr, ...]


def type_name(type: Type) -> tuple[str, int]:
    """The function that makes the element type, and its argument. A bool is UInt(1)."""
    name = {"i": "Int", "u": "UInt", "bool": "UInt", "f": "Float", "bf": "BFloat"}.get(type.kind)
    if name is None or type.bits not in (1, 8, 16, 32, 64):
        raise Unsupported(f"the type {type}")
    return name, type.bits


def spell(e: Expr) -> Spelling:
    """One level of it."""
    if e.op == "call":
        if e.value in _CALLS and e.value != "abs":
            return Spelling(_CALLS[e.value], e.args[1:])
        return spell(e.args[1 if e.value == "no_overflow" else 0])
    if e.op == "neg":
        return Spelling("-", (literal(0, e.type), *e.args))
    if e.op == "floormod" and e.args[1].op == "lit" and e.args[1].value > 0:
        return Spelling("%", e.args)
    if e.op == "not":
        return Spelling("!", e.args)
    if operands := _float_remainder(e):
        return Spelling("%", operands)
    nested = e.op in ("ramp", "broadcast") and e.args[0].type.lanes
    if nested or e.op not in (*INFIX, *_FUNCTIONS, "cast", "var", "lit", "ramp", "broadcast", "reduce"):
        raise Unsupported(f"`{e.op}` of {e.args[0].type}")
    return Spelling(INFIX.get(e.op, e.op), e.args)


def _float_remainder(e: Expr) -> tuple[Expr, Expr] | None:
    """Our expressions have Halide's `%` of floats written out."""
    if not (e.op == "sub" and e.type.is_float and e.args[1].op == "mul"):
        return None
    a, (b, quotient) = e.args[0], e.args[1].args
    return (a, b) if quotient is apply("floor", apply("div", a, b)) else None
