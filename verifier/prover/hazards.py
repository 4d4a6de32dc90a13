"""Finds constants that a right side computes and that can overflow where the left side does not."""

import random
from collections.abc import Iterator
from typing import Any

from verifier.ir.expr import between, negation, variables
from verifier.ir.rule import Instance
from verifier.prover.machine import in_range, range_facts
from verifier.prover.problem import Problem
from verifier.prover.sampling import samples
from verifier.prover.search import search
from verifier.prover.shapes import small_shapes
from verifier.prover.strategies import QUICK, Decider
from verifier.semantics.evaluate import Evaluator

_SAMPLES = 60


def overflowing_fold(instance: Instance, decider: Decider) -> tuple[int, dict[str, Any] | None] | None:
    """The first fold that can overflow, with values at which it does, or None for those if undecided."""
    fires = Problem(
        (*instance.when, *(f.condition for f in instance.context)), instance.lhs, None, instance.lane_symbols
    )
    problems = [fires.given(negation(between(f.type.lowest, f.expr, f.type.highest))) for f in instance.folds]
    for values in _extreme_values(instance, fires):
        evaluator = Evaluator(values)
        for position, problem in enumerate(problems):
            if (
                evaluator.holds(problem.conditions[-1])
                and in_range(instance, evaluator)
                and fires.solved_by(values)
            ):
                return position, values
    ranges = [fact.condition for fact in range_facts(instance)]
    undecided = None
    for position, problem in enumerate(problems):
        for effort in (QUICK, 1):
            finding = search(problem.given(*ranges), decider, effort)
            if finding.values is not None:
                return position, finding.values
            if finding.impossible:
                break
        else:
            undecided = undecided or (position, None)
    return undecided


def _extreme_values(instance: Instance, problem: Problem) -> Iterator[dict[str, Any]]:
    """Small values, with some of the folded constants at the ends of their type."""
    generator = random.Random(0)
    folded = variables(*(fold.expr for fold in instance.folds))
    constants = [v for v in instance.machine_values if v.expr in folded]
    for values in samples(problem.unknowns(), small_shapes(problem), _SAMPLES):
        for expr, type in constants:
            if generator.random() < 0.7:
                values[expr.value] = generator.choice((type.highest, type.lowest, 1 << type.bits // 2))
        yield values
