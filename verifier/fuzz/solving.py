"""Asks Z3 under a budget of work, so that a busy machine gets the same answer as an idle one."""

from ..prover.problem import Problem
from ..prover.search import SearchResult, search
from ..prover.solver import Budget
from ..prover.strategies import QUICK, Decider

# About a tenth of a second.
_WORK = 200_000
# The clock only stops a solver that hangs.
_SECONDS = 5


def solve(problem: Problem) -> SearchResult:
    budget = Budget(_SECONDS)
    budget.work = _WORK
    decider = Decider(budget)
    # The quick round settles most problems that have no solution, but it gives no values.
    quick = search(problem, decider, QUICK)
    return quick if quick.impossible else search(problem, decider, QUICK + 1)
