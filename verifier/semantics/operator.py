"""The shape of an operator's meaning, and the SMT-LIB spelling of types and values."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..ir.expr import Expr
from ..ir.types import Type
from .floats import format_of


class Operator(NamedTuple):
    """One scalar operator. `concrete` and `smt` take the node and then its operands."""

    # The exact result, which the evaluator then wraps or rounds, or None where it is undefined.
    concrete: Callable[..., Any]
    # Any value will do where the operator is undefined.
    smt: Callable[..., str]
    # Where it is defined, given that its operands are.
    domain: Callable[[Expr], Expr] | None = None


def operand_type(e: Expr) -> Type:
    return e.args[-1].type


def by_kind(**templates: str) -> Callable[..., str]:
    """SMT-LIB from a template chosen by operand type.

    `bv` serves both i and u, `f` both float kinds, and `int` reals too, unless they have their own.
    In a template {0} and {1} are operands; {zero} and {one} are literals of their type.
    """
    shared = {"i": "bv", "u": "bv", "bf": "f", "real": "int"}

    def smt(e: Expr, *operands: str) -> str:
        type = operand_type(e)
        template = templates.get(type.kind) or templates[shared[type.kind]]
        if "{zero}" in template or "{one}" in template:
            return template.format(*operands, zero=smt_literal(0, type), one=smt_literal(1, type))
        return template.format(*operands)

    return smt


def to_fp(type: Type) -> str:
    exponent_bits, precision = format_of(type)
    return f"(_ to_fp {exponent_bits} {precision})"


def smt_bits(value: int, bits: int) -> str:
    return f"(_ bv{value % (1 << bits)} {bits})"


def smt_literal(value: Any, type: Type) -> str:
    if type.kind == "int":
        return str(value) if value >= 0 else f"(- {-value})"
    if type.kind == "bool":
        return "true" if value else "false"
    if type.kind == "real":
        text = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
        return text if value >= 0 else f"(- {text})"
    if type.is_float:
        return f"({to_fp(type)} {smt_bits(format_of(type).to_bits(value), type.bits)})"
    return smt_bits(value, type.bits)
