"""Rewrites that keep every value bit for bit, so that two circuits that round or divide become one."""

import math
from collections.abc import Callable, Mapping

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation, rebuilder
from ...ir.types import Type
from ...semantics.evaluate import fold
from ...semantics.floats import format_of

Step = Callable[[Expr], Expr]
# In their first two operands.
_COMMUTATIVE = frozenset({"add", "mul", "bitand", "bitor", "bitxor", "fma", "eq", "ne", "same"})
_ROUNDED_ONCE = frozenset({"add", "sub", "mul", "div", "sqrt"})
# For integers, what each comparison says of equal operands.
_REFLEXIVE = {"eq": TRUE, "le": TRUE, "ge": TRUE, "ne": FALSE, "lt": FALSE, "gt": FALSE}


def simplifier(known: Mapping[Expr, Expr]) -> Step:
    """It replaces what is in `known`, and gives commutative operands the order in which it first saw them."""
    seen: dict[tuple[str, frozenset[Expr], tuple[Expr, ...]], Expr] = {}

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
        return seen.setdefault((e.op, frozenset(e.args[:2]), e.args[2:]), e) if e.op in _COMMUTATIVE else e

    return rebuilder(step, known)


def _float_identity(e: Expr, step: Step) -> Expr | None:
    if e.op == "neg" and e.args[0].op == "neg":
        return e.args[0].args[0]
    if e.op == "cast" and (operands := _narrow_operands(e)):
        return step(apply(e.args[0].op, *operands))
    if e.op not in ("add", "sub", "mul", "div"):
        return None
    identity = _of_sum if e.op in ("add", "sub") else _of_product
    orders = (e.args, e.args[::-1]) if e.op in _COMMUTATIVE else (e.args,)
    return next(filter(None, (identity(e.op, a, b, step) for a, b in orders)), None)


def _of_sum(op: str, a: Expr, b: Expr, step: Step) -> Expr | None:
    if b is literal(-0.0 if op == "add" else 0.0, b.type):
        return a
    if b.op == "neg":
        return step(apply("sub" if op == "add" else "add", a, b.args[0]))
    if a is not b or a.op == "lit":
        return None
    if op == "add":
        return step(apply("mul", a, literal(2, a.type)))
    finite = apply("lt", apply("abs", a), literal(math.inf, a.type))
    return apply("select", finite, literal(0, a.type), literal(math.nan, a.type))


def _of_product(op: str, a: Expr, b: Expr, step: Step) -> Expr | None:
    if b is literal(1, b.type):
        return a
    if a is b and a.op == "abs":
        return step(apply(op, a.args[0], a.args[0]))
    for k, operand in enumerate((a, b)):
        if operand.op == "neg" or (operand.op == "lit" and operand.value < 0):
            opposite = step(apply("neg", operand))
            return step(apply("neg", step(apply(op, a, opposite) if k else apply(op, opposite, b))))
    is_power_of_two = b.op == "lit" and math.frexp(b.value)[0] == 0.5
    if op == "div" and is_power_of_two and (reciprocal := _exactly(1 / b.value, b.type)):
        return step(apply("mul", a, reciprocal))
    return None


def _exactly(value: float, type: Type) -> Expr | None:
    return literal(value, type) if math.isfinite(value) and format_of(type).round(value) == value else None


def _narrow_operands(e: Expr) -> list[Expr]:
    """If the cast is of one operation on values of its own type, in a format so wide that this cannot show.

    Twice the digits and two more are enough, as Figueroa showed, and Roux for subnormal results.
    """
    inner = e.args[0]
    if inner.op not in _ROUNDED_ONCE or not inner.type.is_float:
        return []
    if format_of(inner.type).precision < 2 * format_of(e.type).precision + 2:
        return []
    operands = []
    for arg in inner.args:
        if arg.op == "cast" and arg.args[0].type == e.type:
            operands.append(arg.args[0])
        elif arg.op == "lit" and (number := _exactly(arg.value, e.type)):
            operands.append(number)
        else:
            return []
    return operands
