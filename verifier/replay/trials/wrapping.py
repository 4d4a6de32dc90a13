"""Where an expression wraps around, and where a compiler promises anything about it."""

from math import isfinite

from ...ir.expr import Expr, apply, cast, nodes
from ...ir.types import INT
from ...semantics.evaluate import Evaluator, lanes_of
from .compiler import Compiler


class Wrapping:
    def __init__(self, root: Expr) -> None:
        self.root = root
        self._nodes = [e for e in nodes(root) if e.args]
        self._twins = {e: twins for e in self._nodes if (twins := _twins(e))}

    def wrapped(self, evaluator: Evaluator) -> list[Expr]:
        """The nodes whose exact result does not fit their type."""
        return [e for e, (a, b) in self._twins.items() if evaluator.value(a) != evaluator.value(b)]

    def overflows(self, evaluator: Evaluator) -> bool:
        return any(e.type.is_wide_signed for e in self.wrapped(evaluator))

    def unpromised(self, compiler: Compiler, evaluator: Evaluator) -> str | None:
        """Why the compiler need not keep the value at these inputs."""
        if any(evaluator.value(e) is None for e in (self._nodes if compiler.is_eager else [self.root])):
            return "a part of it is undefined"
        if compiler.wide_overflow_undefined and self.overflows(evaluator):
            return "a signed value overflows"
        floats = [] if compiler.keeps_floats else [e for e in nodes(self.root) if e.type.is_float]
        if not all(isfinite(lane) for e in floats for lane in lanes_of(evaluator.value(e))):
            return "a float is infinite or NaN"
        return None

    def promises(self, compiler: Compiler) -> tuple[Expr, ...]:
        """The same for the solver, of an expression without floats: a condition that holds is defined."""
        pairs = [
            (e, e) for e in self._nodes if compiler.is_eager and e.op.endswith(("div", "mod", "shl", "shr"))
        ]
        if compiler.wide_overflow_undefined:
            pairs += [
                (cast(b.type.element, a), b) for e, (a, b) in self._twins.items() if e.type.is_wide_signed
            ]
        return tuple(in_every_lane(apply("eq", a, b)) for a, b in pairs)


def in_every_lane(condition: Expr) -> Expr:
    return Expr("reduce", condition.type.element, (condition,), "and") if condition.type.lanes else condition


def _twins(e: Expr) -> tuple[Expr, Expr] | None:
    """Two expressions that are equal unless `e` wraps."""
    if not e.type.wraps:
        return None
    if e.op == "shl":
        return e.args[0], apply("shr", e, e.args[1])
    if e.op == "cast":
        return e, cast(INT, e.args[0])
    if e.op in ("add", "sub", "mul", "neg", "abs", "ramp"):
        return e, Expr(e.op, INT.with_lanes(e.type.lanes), tuple(cast(INT, arg) for arg in e.args))
    return None
