"""Where an expression wraps around, and where a compiler promises anything about it."""

from typing import Any

from ...ir.expr import Expr, apply, cast, nodes
from ...ir.types import INT
from ...semantics.evaluate import Evaluator
from ..numbers import is_wide_signed
from ..probe import Probe, Row, row_size


class Wrapping:
    def __init__(self, root: Expr) -> None:
        self.root = root
        self._nodes = [e for e in nodes(root) if e.args]
        self._twins = {e: twins for e in self._nodes if (twins := _twins(e))}

    def wrapped(self, evaluator: Evaluator) -> list[Expr]:
        """The nodes whose exact result does not fit their type."""
        return [e for e, (a, b) in self._twins.items() if evaluator.value(a) != evaluator.value(b)]

    def overflows(self, evaluator: Evaluator) -> bool:
        return any(is_wide_signed(e.type) for e in self.wrapped(evaluator))

    def promised(self, evaluator: Evaluator) -> bool:
        """These compilers may compute both arms of a select, so every node must be defined."""
        return all(evaluator.value(e) is not None for e in self._nodes) and not self.overflows(evaluator)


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


def promised_rows(probe: Probe) -> list[tuple[Row, Any, bool]]:
    """Each with the value there and whether something wraps. Those where nothing does come first."""
    wrapping, rows = Wrapping(probe.program.expr), []
    for row in sorted(probe.rows, key=row_size):
        if wrapping.promised(evaluator := Evaluator(row)):
            rows.append((row, evaluator.value(wrapping.root), bool(wrapping.wrapped(evaluator))))
    return sorted(rows, key=lambda entry: entry[2])
