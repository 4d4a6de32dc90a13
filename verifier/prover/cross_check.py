"""Decides a rule, and puts each `unsat` that was met on the way to a second solver."""

from ..ir.expr import nodes
from ..ir.rule import Meaning
from ..semantics.smtlib import script
from ..support.store import digest
from ..support.toolchains import BITWUZLA, CVC5, Z3
from . import bitwuzla, cvc5, ledger
from .outcome import InternalError, Verdict
from .passes import Query
from .result import Result, decide
from .solver import UNSAT, WORK_PER_SECOND, Budget, SolverAnswer, full_check

_WORK_PER_QUERY = WORK_PER_SECOND // 4
# The queries of a rule are alike. After this many time-outs the rest get half the work, then a third.
_PATIENCE = 3
# Rules share many queries. These are digests of the texts that two solvers agreed on in this process.
_confirmed: set[str] = set()


def decide_twice(meaning: Meaning, timeout: float) -> Result:
    """Raises InternalError if the solvers disagree."""
    with ledger.keeping() as claims:
        result = decide(meaning, timeout)
    if not claims or not _rests_on_solver(result, meaning):
        return result._replace(confirmed=(0, 0))
    # Only its clock matters, since each query has work of its own.
    budget = Budget(timeout)
    confirmed = failures = 0
    for query, first in claims.items():
        text = script(query, standard=True).text
        if (key := digest(text)) not in _confirmed:
            budget.work = _WORK_PER_QUERY // (1 + failures // _PATIENCE)
            second, answer = _second_opinion(query, first, budget)
            if answer.status == "sat":
                raise InternalError(f"{first} says unsat, and {second} says sat, of this query:\n{text}")
            if answer != UNSAT:
                failures += 1
                continue
            _confirmed.add(key)
        confirmed += 1
    return result._replace(confirmed=(confirmed, len(claims)))


def _rests_on_solver(result: Result, meaning: Meaning) -> bool:
    """The evaluator confirms a counterexample, unless it must beat every choice of a `freeze`."""
    if result.verdict == Verdict.REFUTED:
        return any(each.refinement and each.refinement.choices for each in meaning.instances())
    return result.verdict in (Verdict.PROVED, Verdict.BOUNDED, Verdict.CONDITIONAL, Verdict.VACUOUS)


def _second_opinion(query: Query, first: str, budget: Budget) -> tuple[str, SolverAnswer]:
    if first == BITWUZLA.name:
        return Z3.name, full_check(script(query), {e.type.kind for e in nodes(*query)}, budget.work, budget)
    if bitwuzla.takes(query):
        return BITWUZLA.name, bitwuzla.check(query, budget.work, budget)
    return CVC5.name, cvc5.check(query, budget.work, budget)
