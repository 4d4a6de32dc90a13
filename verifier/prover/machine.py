"""Ties integers and reals to the machine types that they stand for."""

from ..ir.expr import Expr, apply, between, implies, literal, nodes
from ..ir.rule import Assumption, Basis, Instance, MachineValue
from ..ir.types import REAL
from ..semantics.evaluate import Evaluator, Values, lanes_of
from ..semantics.floats import format_of
from ..semantics.scalarize import Scalarizer
from .problem import Problem


def fits(value: MachineValue) -> Expr:
    inside = between(value.type.lowest, value.expr, value.type.highest)
    # The arm that a scalar `select` does not choose may be undefined.
    return inside if value.expr.has_vectors else implies(Scalarizer().defined(value.expr), inside)


def range_facts(instance: Instance) -> list[Assumption]:
    return [Assumption(Basis.NO_OVERFLOW, "", fits(v)) for v in instance.machine_values if v.type.wraps]


def in_range(instance: Instance, evaluator: Evaluator) -> bool:
    """Whether all of `range_facts` hold."""
    for expr, type in instance.machine_values:
        if type.wraps and (value := evaluator.value(expr)) is not None:
            low, high = type.lowest, type.highest
            if not all(low <= lane <= high for lane in lanes_of(value)):
                return False
    return True


def is_exact(instance: Instance, values: Values) -> bool:
    """Whether floats compute, at these values, just what reals do."""
    formats = {format_of(type) for _, type in instance.machine_values if type.is_float}
    if not formats:
        return True
    evaluator = Evaluator(values)
    reals = [e for e in nodes(instance.lhs, instance.rhs, *instance.when) if e.type.kind == "real"]
    lanes = [lane for e in reals for lane in lanes_of(evaluator.value(e)) if lane is not None]
    return all(format.round(lane) == lane for format in formats for lane in lanes)


def on_grid(problem: Problem, steps: int, reach: int) -> Problem:
    """The problem with every real value a small multiple of 1 / steps, which any float type holds."""
    conditions = []
    for e in nodes(*problem.roots()):
        if e.type.element == REAL and e.op in ("var", "div"):
            scaled = apply("mul", e, literal(steps, e.type))
            conditions += [apply("eq", apply("floor", scaled), scaled), between(-reach, e, reach)]
    return problem.given(*conditions)
