"""Decides the many small queries that the paths of a canonical simplifier make."""

import random
from contextlib import suppress
from typing import Any

from ..ir.expr import FALSE, Expr, apply, nodes, variables
from ..ir.types import BOOL, INT
from ..semantics.evaluate import Evaluator
from .passes import Query
from .passes.polynomial import TooLarge
from .passes.quotients import Solved, open_cases, solved
from .solver import UNKNOWN, UNSAT, SolverAnswer
from .strategies import QUICK, Decider, Decision

# For each effort.
_SAMPLES = (300, 1000, 4000, 4000)
_NUMBERS = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7, 11, -1, -1, -1, -2, -2, -3, -5)
_RESTART = 40
_LARGE = (2**31 - 1, 2**31, 2**31 + 1, 2**32 + 2, -(2**31) - 1, 2**33)


class FactorDecider(Decider):
    def decide(self, query: Query, effort: int) -> Decision:
        if FALSE in query or any(v.type not in (INT, BOOL) for v in variables(*query)):
            return super().decide(query, effort)
        if (query, effort) not in self._decisions:
            decision = Decision(UNKNOWN)
            with suppress(TooLarge):
                decision = self._by_normal_forms(query, effort)
            if decision.answer == UNKNOWN and effort > QUICK:
                decision = self._connected(query, effort - 1 or 1)
            self._decisions[query, effort] = decision
        return self._decisions[query, effort]

    def _by_normal_forms(self, query: Query, effort: int) -> Decision:
        simpler, way_back = solved(query)
        is_sampled = False
        for case in open_cases(simpler):
            if self._connected(case, QUICK).answer == UNSAT:
                continue
            if not is_sampled and (model := _sampled(query, simpler, way_back, _SAMPLES[effort])):
                return Decision(SolverAnswer("sat", model), "evaluation")
            is_sampled = True
            if effort == QUICK or self._connected(case, effort).answer != UNSAT:
                return Decision(UNKNOWN)
        return Decision(UNSAT, "normal forms")


def _sampled(query: Query, simpler: Query, way_back: Solved, count: int) -> dict[str, Any] | None:
    """Changes a variable of the first fact that fails, until none does."""
    choose = random.Random(0).choice
    free = variables(*query, *simpler, *(value for _, value in way_back))
    facts = [(fact, variables(fact)) for fact in sorted(simpler, key=lambda fact: fact.depth)]
    numbers = _NUMBERS + _LARGE * any(e.op == "cast" for e in nodes(*simpler))
    values: dict[str, Any] = {}
    changed = list(free)
    for step in range(1, count):
        values |= {v.value: choose(numbers if v.type == INT else (False, True)) for v in changed}
        evaluator = Evaluator(values)
        failed, own = next(((fact, own) for fact, own in facts if not evaluator.holds(fact)), (None, []))
        if failed is None:
            for v, value in reversed(way_back):
                values[v.value] = Evaluator(values).value(value) or 0
            if all(map(Evaluator(values).holds, query)):
                return {v.value: values[v.value] for v in variables(*query)}
        changed = [choose(own)] if own and step % _RESTART else list(free)
        if failed and changed[1:] == [] and (root := _root(failed, changed[0], values)) is not None:
            values[changed.pop().value] = root
    return None


def _root(fact: Expr, v: Expr, values: dict[str, Any]) -> int | None:
    """Where an equation would hold, if it were linear in the variable."""
    if fact.op != "eq" or v.type != INT or fact.args[0].type != INT:
        return None
    at_0, at_1 = (Evaluator({**values, v.value: k}).value(apply("sub", *fact.args)) for k in (0, 1))
    if at_0 is None or at_1 in (None, at_0) or at_0 % (at_0 - at_1):
        return None
    return int(at_0 // (at_0 - at_1))
