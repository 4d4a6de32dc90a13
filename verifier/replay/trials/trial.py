"""An expression as a real compiler takes it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...ir.expr import Expr, cast, literal, rebuilder, variables
from ...ir.types import Lanes, Type
from ...semantics.arithmetic import same_value
from ...semantics.evaluate import evaluate


class Trial(NamedTuple):
    """`expr` has machine types and fixed lane counts."""

    expr: Expr
    inputs: Mapping[str, Any]
    # What the compiler is told of scalar variables. Both ends are included.
    ranges: Mapping[str, tuple[int, int]]
    # For the compiler's command line.
    options: tuple[str, ...] = ()
    # The pass or the target that it is meant for. Empty for the compiler's first.
    stage: str = ""
    # A function in the compiler's own language, which it is given in place of `expr`.
    source: str = ""

    @property
    def variables(self) -> list[Expr]:
        return variables(self.expr)

    @property
    def right(self) -> Any:
        return evaluate(self.expr, self.inputs)


def agree(a: Any, b: Any) -> bool:
    """Zeros of either sign agree, since these compilers do not promise to keep the sign."""
    return bool(a == b) or (a is not None and b is not None and same_value(a, b))


def on_machine(root: Expr, types: Mapping[str, Type], lanes: Mapping[str, int] | None) -> Expr:
    """`types` stand in for the kinds `int` and `real`, and `lanes` gives each symbolic count, if any."""

    def step(e: Expr) -> Expr:
        element = types.get(e.type.kind, e.type.element)
        type = element.with_lanes(
            e.type.lanes and (e.type.lanes if lanes is None else Lanes(e.type.lanes.at(lanes)))
        )
        if e.op == "var" and lanes and e.value in lanes:
            return literal(lanes[e.value], type)
        if e.op == "lit":
            return literal(e.value, type)
        return cast(element, e.args[0]) if e.op == "cast" else Expr(e.op, type, e.args, e.value)

    return rebuilder(step, {})(root)
