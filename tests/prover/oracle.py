"""Soundness as the reference defines it, decided by evaluation alone."""

from itertools import product

from ruleproof.ir.expr import variables
from ruleproof.prover.outcome import from_json
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import Evaluator
from tests.support.values import all_values


def breaks(instance, values):
    """None where the rule does not fire."""
    evaluator = Evaluator(values)
    if not all(map(evaluator.holds, instance.when)) or (left := evaluator.value(instance.lhs)) is None:
        return None
    return not same_value(left, evaluator.value(instance.rhs))


def counterexample_of(outcome, instances):
    number, values = outcome.counterexample
    instance = instances[number]
    types = {v.value: v.type for v in variables(instance.lhs, instance.rhs, *instance.when)}
    return instance, {name: from_json(value, types[name]) for name, value in values.items()}


def assignments(unknowns, integers, shape):
    """Every assignment to `unknowns`, with each `int` among `integers`."""

    def domain(type):
        if type.lanes:
            return product(domain(type.element), repeat=type.lanes.at(shape))
        return integers if type.kind == "int" else all_values(type)

    names = [v.value for v in unknowns]
    rows = product(*(domain(v.type) for v in unknowns))
    return [{**shape, **dict(zip(names, row, strict=True))} for row in rows]
