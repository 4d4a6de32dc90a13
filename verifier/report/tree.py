"""A counterexample with the value of each sub-expression."""

from typing import Any

from ..ir.expr import Expr, conjuncts, variable
from ..ir.printer import show, shown_operands
from ..ir.rule import Instance
from ..prover.outcome import to_json
from ..prover.result import evaluator_at


def value_tree(instance: Instance, counterexample: dict[str, Any]) -> dict[str, Any]:
    """Operands and roots are positions in `nodes`, so a shared sub-expression is written once."""
    evaluator = evaluator_at(instance, counterexample["with"] | counterexample["values"])
    positions: dict[Expr, int] = {}
    nodes: list[dict[str, Any]] = []

    def visit(e: Expr) -> int:
        if e not in positions:
            operands = [visit(operand) for operand in shown_operands(e)]
            label = show(e.with_args(tuple(variable("_", arg.type) for arg in e.args)))
            value = to_json(evaluator.value(e))
            positions[e] = len(nodes)
            nodes.append({"label": label, "type": str(e.type), "value": value, "operands": operands})
        return positions[e]

    when = [visit(part) for condition in instance.when for part in conjuncts(condition)]
    return {"when": when, "lhs": visit(instance.lhs), "rhs": visit(instance.rhs), "nodes": nodes}
