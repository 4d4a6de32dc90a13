"""Turns a rule's instance, with values for its variables, into a case."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...compiler.matching import Shape, substitute
from ...compiler.terms import constant, is_nan_choice
from ...ir.expr import Expr, literal, rebuilder, variables
from ...ir.rule import Instance, Rule
from ...semantics.arithmetic import same_value
from ...semantics.evaluate import evaluate
from .case import Case
from .ranges import program_around


def case_at(rule: Rule, instance: Instance, values: Mapping[str, Any]) -> Case | None:
    """The left side with its constants filled in. None if it has no single right value."""
    shape = {name: values[name] for name in instance.lane_symbols}
    free = {v for v in variables(instance.lhs) if v.value not in rule.constants}
    fixed = [v for v in variables(instance.lhs, *instance.when) if v not in free and v.value not in shape]
    constants = literals([v for v in fixed if not is_nan_choice(v)], values, shape)
    expr, *guards = (substitute(e, constants, shape) for e in (instance.lhs, *instance.when))
    program = program_around(expr, values, guards)
    inputs = {v.value: values[v.value] for v in program.variables}
    return Case(program, inputs, program.value(inputs)) if has_one_value(expr, inputs) else None


def literals(chosen: Iterable[Expr], values: Mapping[str, Any], shape: Shape) -> dict[str, Expr]:
    return {v.value: constant(values[v.value], substitute(v, {}, shape).type) for v in chosen}


def has_one_value(expr: Expr, inputs: Mapping[str, Any]) -> bool:
    """Whether `expr` is defined, and the same whichever bits a machine gives a NaN."""
    choices = [v for v in variables(expr) if is_nan_choice(v)]
    first, second = (
        evaluate(rebuilder(lambda e: e, {v: literal(v.type.wrap(n), v.type) for v in choices})(expr), inputs)
        for n in (0, -1)
    )
    return first is not None and second is not None and same_value(first, second)
