"""More counterexamples to a refuted rule. The smallest is often one that a compiler folds away."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ...ir.expr import Coefficient, Expr, all_of, any_of, apply, between, literal, negation, variable
from ...ir.rule import Instance, Rule
from ...ir.types import INT
from ...prover.machine import is_exact, on_grid, range_facts
from ...prover.problem import Problem
from ...prover.prove import decider_for
from ...prover.result import Result, as_judged, evaluator_at
from ...prover.sampling import extreme_samples, guided_samples
from ...prover.search import search
from ...prover.shapes import small_shapes
from ...prover.solver import Budget
from ...prover.strategies import Decider

_INSTANCES = 3
_SOLVED, _SAMPLED, _SAMPLES = 4, 4, 600
_EXTREME = 2000
_SOLVER_SECONDS = 5.0
_REACH = 100
# CUDA C and OpenCL C have vectors of every type at this length.
_USUAL_LANES = 4


class Counterexample(NamedTuple):
    instance: Instance
    values: dict[str, Any]


def problem_of(instance: Instance) -> Problem:
    facts = [fact.condition for fact in (*range_facts(instance), *instance.context)]
    return Problem((*instance.when, *facts), instance.lhs, instance.rhs, instance.lane_symbols)


def counterexamples(rule: Rule, result: Result) -> Iterator[Counterexample]:
    """The reported one first. Each meets every fact of the rule's context."""
    assert result.refuted and result.counterexample
    instances = [as_judged(instance, result) for instance in rule.meaning.instances()[result.refuted[0] :]]
    reported = {**result.counterexample["with"], **result.counterexample["values"]}
    yield Counterexample(instances[0], dict(evaluator_at(instances[0], reported).values))
    if result.causes:
        problem = problem_of(instances[0])
        extreme = extreme_samples(problem, small_shapes(problem), instances[0].machine_values, _EXTREME)
        yield from (Counterexample(instances[0], values) for values in extreme if problem.solved_by(values))
        return
    decider = decider_for(instances)(Budget(_SOLVER_SECONDS))
    for instance in [instance for instance in instances if not instance.doubt][:_INSTANCES]:
        problem = problem_of(instance)
        sampled = filter(problem.solved_by, guided_samples(problem, small_shapes(problem), _SAMPLES))
        for found in islice(_ordinary(problem, rule.constants, decider), _SOLVED), islice(sampled, _SAMPLED):
            yield from (Counterexample(instance, values) for values in found if is_exact(instance, values))


def _ordinary(problem: Problem, constants: frozenset[str], decider: Decider) -> Iterator[dict[str, Any]]:
    """Solutions that meet as many of the wishes as they can, each with other constants than the last."""
    numbers = [v for v in problem.unknowns() if not v.type.lanes and v.type.kind in ("int", "real", "i", "u")]
    literals = [v for v in numbers if v.value in constants or isinstance(v.value, Coefficient)]
    wishes = [
        all_of(between(2, v, _REACH) for v in numbers if isinstance(v.value, Coefficient)),
        all_of(between(-_REACH, v, _REACH) for v in numbers if not v.type.wraps),
        *(apply("eq", variable(name, INT), literal(_USUAL_LANES)) for name in problem.lane_symbols),
        *(negation(_trivial(v)) for v in literals),
    ]
    problem = on_grid(problem, 4, _REACH)
    for wish in wishes:
        if not decider.budget.spent and search(problem.given(wish), decider, effort=1).values is not None:
            problem = problem.given(wish)
    while not decider.budget.spent and (values := search(problem, decider, effort=1).values) is not None:
        yield values
        others = (apply("ne", v, literal(values[v.value], v.type)) for v in literals or numbers)
        problem = problem.given(all_of(others) if numbers else any_of(()))


def _trivial(v: Expr) -> Expr:
    return any_of(apply("eq", v, literal(n, v.type)) for n in (0, 1, -1) if n >= 0 or v.type.kind != "u")
