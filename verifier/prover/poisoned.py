"""Counterexamples that say `poison` in place of a lane, where the prover has a value and a hidden flag."""

from collections.abc import Callable
from typing import Any

from ..ir.expr import Expr, PoisonFlag, nodes, variables
from ..ir.rule import Instance, Poisonable, Refinement
from ..semantics.evaluate import Evaluator, Values
from ..semantics.unpoisoning import Unpoisoner, body_operands
from .outcome import from_json, to_json
from .problem import zero_of

POISON = "poison"


def _unknowns(claim: Refinement) -> list[Expr]:
    return variables(claim.lhs, claim.rhs, *claim.when, *filter(None, claim.right))


def completed(claim: Refinement, values: Values) -> dict[str, Any]:
    """With zero for each variable that this part of the claim does not depend on."""
    zeros = {
        v.value: (zero_of(v.type),) * v.type.lanes.at(values) if v.type.lanes else zero_of(v.type)
        for v in _unknowns(claim)
    }
    return {**zeros, **values}


def _masked(value: Any, flags: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_masked, value, flags))
    return POISON if flags and value is not None else value


def shown_side(side: Poisonable, evaluator: Evaluator) -> Any:
    value = evaluator.value(side.value)
    return _masked(value, evaluator.value(side.poison)) if side.poison else value


def written_values(instance: Instance, evaluator: Evaluator) -> Callable[[Expr], Any]:
    """The value to show for each part of `instance.as_written()`."""
    if not (claim := instance.refinement):
        return evaluator.value
    on_left, on_right = Unpoisoner(chooses=False), Unpoisoner()
    # The choices get the names that they have in the counterexample.
    on_right(claim.rhs)
    right = set(nodes(claim.rhs, operands=body_operands))
    return lambda e: shown_side((on_right if e in right else on_left)(e), evaluator)


def shown_values(claim: Refinement, evaluator: Evaluator) -> dict[str, Any]:
    values = dict(evaluator.values)
    for name in (v.value for v in _unknowns(claim)):
        if isinstance(name, PoisonFlag):
            values[name.subject] = _masked(values[name.subject], values.pop(name))
    return {name: to_json(value) for name, value in values.items()}


def from_shown(instance: Instance, shown: dict[str, Any]) -> dict[str, Any]:
    """The values of all variables, from JSON values that may say `poison`."""
    assert instance.refinement
    values = {name: shown[name] for name in instance.lane_symbols}
    for v in _unknowns(instance.refinement):
        if v.value in shown:
            lanes = shown[v.value] if v.type.lanes else [shown[v.value]]
            known = tuple(zero_of(v.type) if lane == POISON else from_json(lane, v.type) for lane in lanes)
            values[v.value] = known if v.type.lanes else known[0]
        elif isinstance(v.value, PoisonFlag) and v.value.subject in shown:
            subject = shown[v.value.subject]
            values[v.value] = tuple(lane == POISON for lane in subject) if v.type.lanes else subject == POISON
    return completed(instance.refinement, values)
