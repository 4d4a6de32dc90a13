"""Turns a counterexample into trials, with operands of which a real analysis finds what the rule needs."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from ...ir.expr import Expr, apply, literal, rebuilder, variable, variables
from ...ir.rule import Instance, Rule
from ...ir.types import Type
from ...semantics.derived import concat
from ...semantics.evaluate import evaluate, lanes_of
from .counterexamples import Counterexample
from .trial import Trial, agree, on_machine

# How far a range reaches below and above its variable's value. Narrow ones come last: they prove the
# most, but they also let other rules take the expression first.
_REACHES = ((0, 64), (64, 0), (0, 1), (0, 0))


def trials(counterexample: Counterexample, constants: frozenset[str]) -> Iterator[Trial]:
    """The value of each is that of the rule's left side."""
    instance, values = counterexample
    lanes = {name: values[name] for name in instance.lane_symbols}
    lhs = on_machine(instance.lhs, _machine_types(instance), lanes)
    operands: dict[Expr, Expr] = {}
    inputs: dict[str, Any] = {}
    for v in variables(lhs):
        if v.value in constants:
            operands[v] = _constant(values[v.value], v.type)
        elif (found := _congruent(v, values)) is None:
            return
        else:
            operands[v], known = found
            inputs |= known
    trial = Trial(rebuilder(lambda e: e, operands)(lhs), inputs, {})
    if not agree(trial.right, evaluate(instance.lhs, values)):
        return
    asked = {v.value for v in variables(*instance.when)}
    bounded = [
        free
        for v, operand in operands.items()
        for free in variables(operand)
        if v.value in asked and v.type.wraps and not v.type.lanes
    ]
    yield trial
    for reach in _REACHES if bounded else ():
        yield trial._replace(ranges={v.value: _range(v, inputs[v.value], reach, values) for v in bounded})


def as_given(rule: Rule, trial: Trial, values: dict[str, Any]) -> Trial:
    """In the form, and for the pass, that bring the real compiler to the rule."""
    expr, ranges = rule.meaning.as_given(trial.expr, values)
    return trial._replace(expr=expr, ranges={**trial.ranges, **ranges}, stage=rule.stage)


def _machine_types(instance: Instance) -> dict[str, Type]:
    """The widest that each unbounded kind stands for."""
    by_width = sorted(instance.machine_values, key=lambda value: value.type.bits)
    return {"int": Type("i", 32)} | {expr.type.kind: type for expr, type in by_width}


def _constant(value: Any, type: Type) -> Expr:
    lanes = lanes_of(value)
    return (
        literal(lanes[0], type) if len(set(lanes)) == 1 else concat([literal(k, type.element) for k in lanes])
    )


def _congruent(v: Expr, values: dict[str, Any]) -> tuple[Expr, dict[str, Any]] | None:
    """An operand with the value and the congruence that `v` has, and its inputs. None if they overflow."""
    value, coeff, base = (
        values[v.value],
        values.get(f"coeff({v.value})", 1),
        values.get(f"base({v.value})", 0),
    )
    if coeff == 1 or v.type.lanes:
        lanes = tuple(float(lane) if isinstance(lane, Fraction) else lane for lane in lanes_of(value))
        return v, {v.value: lanes if v.type.lanes else lanes[0]}
    if coeff == 0:
        return literal(value, v.type), {}
    if not all(v.type.lowest <= number <= v.type.highest for number in (coeff, base, value - base)):
        return None
    multiple = variable(f"{v.value}_multiple", v.type)
    operand = apply("mul", multiple, literal(coeff, v.type))
    operand = apply("add", operand, literal(base, v.type)) if base else operand
    return operand, {multiple.value: (value - base) // coeff}


def _range(v: Expr, value: int, reach: tuple[int, int], values: dict[str, Any]) -> tuple[int, int]:
    low = values.get(f"min({v.value})", value - reach[0])
    high = values.get(f"max({v.value})", value + reach[1])
    return max(low, v.type.lowest), min(high, v.type.highest)
