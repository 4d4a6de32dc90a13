"""Rewrites that keep every value bit for bit, so that two circuits that round or divide become one."""

import math
from collections.abc import Callable, Mapping

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation, rebuilder
from ...semantics.evaluate import fold
from ...semantics.floats import format_of

_COMMUTATIVE = frozenset({"add", "mul", "bitand", "bitor", "bitxor", "eq", "ne", "same"})
_ROUNDED_ONCE = frozenset({"add", "sub", "mul", "div", "sqrt"})
# For integers, what each comparison says of equal operands.
_REFLEXIVE = {"eq": TRUE, "le": TRUE, "ge": TRUE, "ne": FALSE, "lt": FALSE, "gt": FALSE}


def simplifier(known: Mapping[Expr, Expr]) -> Callable[[Expr], Expr]:
    """It replaces what is in `known`, and gives commutative operands the order in which it first saw them."""
    seen: dict[tuple[str, frozenset[Expr]], Expr] = {}

    def step(e: Expr) -> Expr:
        if e.op == "not":
            return negation(e.args[0])
        if e.type.is_float and (simpler := _float_identity(e, step)):
            return simpler
        if len(e.args) == 2 and e.args[0] is e.args[1]:
            if e.op == "same":
                return TRUE
            if e.op in _REFLEXIVE and not e.args[0].type.is_float:
                return _REFLEXIVE[e.op]
        e = fold(e)
        return seen.setdefault((e.op, frozenset(e.args)), e) if e.op in _COMMUTATIVE else e

    return rebuilder(step, known)


def _float_identity(e: Expr, step: Callable[[Expr], Expr]) -> Expr | None:
    if e.op == "neg" and e.args[0].op == "neg":
        return e.args[0].args[0]
    if e.op == "cast" and _is_rounded_twice(e):
        return step(apply(e.args[0].op, *(arg.args[0] for arg in e.args[0].args)))
    if e.op == "sub" and e.args[0] is e.args[1]:
        finite = apply("lt", apply("abs", e.args[0]), literal(math.inf, e.type))
        return apply("select", finite, literal(0, e.type), literal(math.nan, e.type))
    if e.op not in ("add", "sub", "mul", "div"):
        return None
    neutral = literal({"add": -0.0, "sub": 0.0}.get(e.op, 1), e.type)
    for a, b in (e.args, e.args[::-1]) if e.op in _COMMUTATIVE else (e.args,):
        if b is neutral:
            return a
    for k, arg in enumerate(e.args) if e.op in ("mul", "div") else ():
        if arg.op == "neg" or (arg.op == "lit" and arg.value < 0):
            operands = list(e.args)
            operands[k] = step(apply("neg", arg))
            return step(apply("neg", step(apply(e.op, *operands))))
    return None


def _is_rounded_twice(e: Expr) -> bool:
    """Whether it is one operation on its own type, done in a format so much wider that this cannot show.

    Twice the digits and two more are enough, as Figueroa showed, and Roux for subnormal results.
    """
    inner = e.args[0]
    return (
        inner.op in _ROUNDED_ONCE
        and inner.type.is_float
        and format_of(inner.type).precision >= 2 * format_of(e.type).precision + 2
        and all(arg.op == "cast" and arg.args[0].type == e.type for arg in inner.args)
    )
