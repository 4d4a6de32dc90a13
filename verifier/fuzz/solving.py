"""Asks Z3 under a budget of work, so that a busy machine gets the same answer as an idle one."""

from ..compiler.program import Program
from ..compiler.terms import is_nan_choice
from ..ir.expr import Expr, between, nodes
from ..prover.problem import Problem
from ..prover.search import SearchResult, search
from ..prover.solver import Budget
from ..prover.strategies import QUICK, Decider

# About a tenth of a second.
_WORK = 200_000
# The clock only stops a solver that hangs.
_SECONDS = 5
_SMALL_NODES, _SMALL_LANES = 16, 4


def solve(problem: Problem) -> SearchResult:
    budget = Budget(_SECONDS)
    budget.work = _WORK
    decider = Decider(budget)
    # The quick round settles most problems that have no solution, but it gives no values.
    quick = search(problem, decider, QUICK)
    return quick if quick.impossible else search(problem, decider, QUICK + 1)


def difference(program: Program, result: Expr, given: tuple[Expr, ...] | None = None) -> SearchResult:
    """What Z3 says of inputs at which the two differ. Without `given`, only for a small expression."""
    if result is program.expr:
        return SearchResult(impossible=True)
    parts = nodes(program.expr)
    is_large = len(parts) > _SMALL_NODES or any(e.type.lane_count.factor > _SMALL_LANES for e in parts)
    if (is_large and given is None) or any(map(is_nan_choice, parts)):
        return SearchResult()
    ranges = tuple(between(low, v, high) for v, (low, high) in program.ranges.items())
    return solve(Problem((*ranges, *(given or ())), program.expr, result, ()))
