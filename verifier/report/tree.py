"""A counterexample with the value of each sub-expression."""

from typing import Any

from ..ir.expr import conjuncts, variable
from ..ir.printer import show, shown_nodes, shown_operands
from ..ir.rule import Instance
from ..prover.outcome import to_json
from ..prover.poisoned import written_values
from ..prover.result import evaluator_at


def value_tree(instance: Instance, counterexample: dict[str, Any]) -> dict[str, Any]:
    """Operands and roots are positions in `nodes`, so a shared sub-expression is written once."""
    value = written_values(
        instance, evaluator_at(instance, counterexample["with"] | counterexample["values"])
    )
    instance = instance.as_written()
    when = [part for condition in instance.when for part in conjuncts(condition)]
    position = {e: k for k, e in enumerate(shown_nodes(*when, instance.lhs, instance.rhs))}
    nodes = [
        {
            "label": show(
                e.with_args(tuple(variable("_", arg.type) for arg in e.args)) if shown_operands(e) else e
            ),
            "type": str(e.type),
            "value": to_json(value(e)),
            "operands": [position[operand] for operand in shown_operands(e)],
        }
        for e in position
    ]
    roots = {
        "when": [position[e] for e in when],
        "lhs": position[instance.lhs],
        "rhs": position[instance.rhs],
    }
    return {**roots, "nodes": nodes}
