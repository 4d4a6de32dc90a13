"""Solves a problem with the solver, at every lane count or at some."""

from typing import Any, NamedTuple

from ..ir.expr import apply, literal, variable
from ..ir.printer import show
from ..ir.types import INT, MAX_LANES
from ..semantics.evaluate import lanes_of
from ..semantics.scalarize import NotLaneWise
from .outcome import InternalError
from .problem import FixedLanes, Problem, Shape, any_lanes_query
from .shapes import small_shapes, within_limit
from .solver import UNSAT
from .strategies import QUICK, Decider, latest


class SearchResult(NamedTuple):
    """A solution, or the knowledge that there is none, or neither."""

    values: dict[str, Any] | None = None
    # There is no solution at any lane count.
    impossible: bool = False
    # There is none at these lane counts.
    cleared: tuple[Shape, ...] = ()
    # More effort may tell more.
    open: bool = False
    strategy: str = ""


def search(problem: Problem, decider: Decider, effort: int, also: Shape | None = None) -> SearchResult:
    """`also` is a choice of lane counts that must be among those tried."""
    if not problem.lane_symbols:
        return search_at_shape(problem, {}, decider, effort)
    hinted, undecided = None, False
    try:
        query = any_lanes_query(problem)
    except NotLaneWise:
        pass
    else:
        answer, strategy = decider.decide(query, effort)
        if answer == UNSAT:
            return SearchResult(impossible=True, strategy=strategy)
        # A quick check gives no model, and a harder try here is cheaper than many lane counts.
        if effort == QUICK:
            return SearchResult(open=True)
        undecided = answer.model is None
        # The fewest lanes at which one lane goes wrong are the best guess for a counterexample.
        for most in (32, 300, MAX_LANES) if answer.model else ():
            small = [apply("le", variable(name, INT), literal(most)) for name in problem.lane_symbols]
            if model := decider.decide((*query, *small), effort).answer.model:
                hinted = {name: model[name] for name in problem.lane_symbols}
                break
    shapes = list(small_shapes(problem))
    shapes += [s for s in (also, hinted) if s and s not in shapes and within_limit(problem, s)]
    cleared: list[Shape] = []
    # More lanes are harder, so a few failures end the round.
    strategy, failures = "", 0
    for shape in shapes:
        if shape in cleared:
            continue
        finding = search_at_shape(problem, shape, decider, QUICK)
        if effort != QUICK and not finding.impossible:
            finding = search_at_shape(problem, shape, decider, effort)
        if finding.values is not None:
            return finding
        if finding.impossible:
            cleared.append(shape)
            strategy = latest(strategy, finding.strategy)
        elif effort == QUICK:
            return finding
        else:
            undecided, failures = True, failures + 1
            if failures > effort:
                break
    return SearchResult(cleared=tuple(cleared), open=undecided, strategy=strategy)


def search_at_shape(problem: Problem, shape: Shape, decider: Decider, effort: int) -> SearchResult:
    lanes = FixedLanes(problem, shape)
    strategy, undecided = "", 0
    for goal in lanes.goals():
        narrow, whole = lanes.narrow_query(goal), lanes.query(goal)
        answer, used = decider.decide(narrow, effort)
        if answer != UNSAT and whole != narrow:
            answer, used = decider.decide(whole, effort)
        if answer.model is not None:
            values = lanes.values(answer.model)
            if not any(None in lanes_of(value) for value in values.values()) and problem.is_computable(
                values
            ):
                return SearchResult(_confirmed(problem, values), strategy=used)
        if answer != UNSAT:
            undecided += 1
            if undecided > effort or decider.budget.spent:
                break
        strategy = latest(strategy, used)
    return SearchResult(impossible=not undecided, open=undecided > 0, strategy=strategy)


def _confirmed(problem: Problem, values: dict[str, Any]) -> dict[str, Any]:
    if not problem.solved_by(values):
        sides = " => ".join(show(side) for side in (problem.lhs, problem.rhs) if side)
        raise InternalError(f"the solver and the evaluator disagree on {sides} at {values}")
    return values
