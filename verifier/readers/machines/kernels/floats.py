"""One spelling for float expressions that compilers exchange, so that few proofs need a rounding circuit."""

import math
from collections.abc import Callable

from ....ir.expr import Expr, apply, literal, rebuilder
from ....semantics.floats import format_of
from ..words import build


def unfused(e: Expr) -> Expr:
    """One step that takes back a contraction. Unlike those of `canonical`, it changes the value."""
    return apply("add", apply("mul", *e.args[:2]), e.args[2]) if e.op == "fma" else e


def canonical() -> Callable[[Expr], Expr]:
    """Each step keeps the value in IEEE arithmetic, with all NaNs alike."""
    order: dict[Expr, int] = {}

    def commuted(op: str, *operands: Expr) -> Expr:
        return build(op, *sorted(operands, key=lambda x: order.setdefault(x, len(order))))

    def product(a: Expr, b: Expr) -> Expr:
        for x, other in ((a, b), (b, a)):
            if x.op == "neg" or (x.op == "lit" and x.value < 0):
                return _negated(product(_negated(x), other))
            if x.op == "lit" and x.value in (1, 2):
                return other if x.value == 1 else total(other, other)
        return commuted("mul", a, b)

    def total(a: Expr, b: Expr) -> Expr:
        if a is b and a.op == "neg":
            return _negated(total(a.args[0], a.args[0]))
        return commuted("add", a, b)

    def step(e: Expr) -> Expr:
        match e.op if e.type.is_float else "":
            case "neg":
                return _negated(e.args[0])
            case "add":
                return total(*e.args)
            case "sub":
                return total(e.args[0], _negated(e.args[1]))
            case "mul":
                return product(*e.args)
            case "div" if reciprocal := _exact_reciprocal(e.args[1]):
                return product(e.args[0], reciprocal)
            case "select" if e.args[1] is e.args[2]:
                return e.args[1]
            case "min" | "max":
                return commuted(e.op, *e.args)
        return e

    return rebuilder(step, {})


def _negated(x: Expr) -> Expr:
    return x.args[0] if x.op == "neg" else build("neg", x)


def _exact_reciprocal(x: Expr) -> Expr | None:
    if x.op != "lit" or abs(math.frexp(x.value)[0]) != 0.5:
        return None
    reciprocal = 1 / x.value
    is_exact = math.isfinite(reciprocal) and format_of(x.type).round(reciprocal) == reciprocal
    return literal(reciprocal, x.type) if is_exact else None
