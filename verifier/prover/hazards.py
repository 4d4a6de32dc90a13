"""Finds constants that a right side computes and that can overflow where the left side does not."""

import random
from typing import Any

from ..ir.expr import TRUE, Expr, negation, variables
from ..ir.rule import Instance
from ..semantics.evaluate import Evaluator
from .machine import fits, in_range, range_facts
from .problem import Problem
from .sampling import samples
from .search import search
from .shapes import small_shapes
from .strategies import QUICK, Decider

# Before the solver's first try, and before its second.
_SAMPLES = (40, 1500)
Overflow = tuple[int, dict[str, Any] | None]


def overflowing_fold(instance: Instance, decider: Decider) -> Overflow | None:
    """A fold that can overflow, with values at which it does, or None for those if undecided."""
    fires = Problem(
        (*instance.when, *(f.condition for f in instance.context)), instance.lhs, None, instance.lane_symbols
    )
    outside = {k: negation(fits(fold)) for k, fold in enumerate(instance.folds)}
    if found := _sampled(instance, fires, outside, _SAMPLES[0]):
        return found
    ranges = [fact.condition for fact in range_facts(instance)]
    for effort in (QUICK, 1):
        for position, overflows in list(outside.items()):
            if effort == QUICK and _fits_anyway(instance, overflows, decider):
                del outside[position]
                continue
            finding = search(fires.given(overflows, *ranges), decider, effort)
            if finding.values is not None:
                return position, finding.values
            if finding.impossible:
                del outside[position]
            elif effort == QUICK and (found := _sampled(instance, fires, outside, _SAMPLES[1])):
                return found
    return (min(outside), None) if outside else None


def _fits_anyway(instance: Instance, overflows: Expr, decider: Decider) -> bool:
    """Whether what is known of the fold's own constants is enough, as it mostly is."""
    own = set(variables(overflows))
    known = [*instance.when, *(fits(v) for v in instance.machine_values if v.expr in own)]
    facts = [fact for fact in known if own.issuperset(variables(fact))]
    alone = Problem((*facts, overflows), TRUE, None, instance.lane_symbols)
    return not overflows.has_vectors and search(alone, decider, QUICK).impossible


def _sampled(instance: Instance, fires: Problem, outside: dict[int, Expr], count: int) -> Overflow | None:
    """Tries small values, with some of the folded constants at the ends of their type."""
    generator = random.Random(0)
    folded = variables(*outside.values())
    constants = [v for v in instance.machine_values if v.expr in folded]
    for values in samples(fires.unknowns(), small_shapes(fires), count):
        for expr, type in constants:
            if generator.random() < 0.6:
                ends = type.highest, type.highest - 1, type.lowest, type.lowest + 1, 1 << type.bits // 2
                values[expr.value] = generator.choice(ends)
        evaluator = Evaluator(values)
        for position, overflows in outside.items():
            if evaluator.holds(overflows) and fires.solved_by(values) and in_range(instance, evaluator):
                return position, values
    return None
