"""The ordered strategies that decide whether a query can be satisfied."""

from typing import Any, NamedTuple

from ..ir.expr import FALSE, Expr, nodes
from ..semantics.evaluate import Evaluator
from ..semantics.smtlib import script
from ..support.toolchains import BITWUZLA, Z3
from . import bitwuzla, ledger
from .passes import Query
from .passes.cases import shifts_by_variable, split_cases
from .passes.components import components
from .passes.order import as_order
from .passes.views import SAMPLES
from .problem import zero_of
from .reformulations import reformulations
from .solver import UNKNOWN, UNSAT, Budget, SolverAnswer, full_check, quick_check
from .sweeping import Refuter, swept

# In the order of their cost. A rule's verdict names the last one that it needed.
STRATEGIES = (
    "identical",
    "evaluation",
    "direct",
    "abstraction",
    "algebra",
    "counterparts",
    "bit widths",
    "product lemmas",
    "nested quotients",
    "nonlinear algebra",
    "case split",
    "normal forms",
    "monotonicity",
    "paths",
)
# The work that one check may do, in each round. Every strategy gets a turn before any gets more.
EFFORTS = (20_000, 400_000, 3_000_000, 10**12)
QUICK = 0
# Where Bitwuzla can take a query, Z3 goes first with this much, and again at the very end.
_BEFORE_BITWUZLA = (0, 50_000, 400_000, 3_000_000)

_MAX_REMEMBERED = 50_000
# The text of each query that a quick check has refuted in this process, with the strategy.
_refuted: dict[str, str] = {}


class Decision(NamedTuple):
    answer: SolverAnswer
    strategy: str = ""


def latest(*strategies: str) -> str:
    return max(filter(None, strategies), key=STRATEGIES.index, default="")


class Decider:
    """Decides the queries of one rule."""

    EFFORT_TO_SHRINK = 1

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        # The problems on which samples have been tried in vain, with their number. Types share problems.
        self.sampled: set[object] = set()
        # Problems that stand for several widths, with the strategy that showed each to have no solution.
        self.general: dict[object, str | None] = {}
        # The texts of the facts of the context that some proof has used.
        self.needed: set[str] = set()
        self._bits_first = True
        self._decisions: dict[tuple[Query, int], Decision] = {}
        self._without_model: dict[tuple[str, int], Decision] = {}

    def decide(self, query: Query, effort: int) -> Decision:
        if FALSE in query:
            return Decision(UNSAT, "identical")
        if (query, effort) not in self._decisions:
            parts = components(query) if len(query) > 1 else [query]
            self._decisions[query, effort] = (
                self._all(parts, effort) if parts[1:] else self._connected(query, effort)
            )
        return self._decisions[query, effort]

    def _all(self, parts: list[Query], effort: int) -> Decision:
        decisions = []
        for part in parts:
            decisions.append(self.decide(part, effort))
            if decisions[-1].answer == UNSAT:
                return decisions[-1]
        if any(decision.answer.status != "sat" for decision in decisions):
            return Decision(UNKNOWN)
        models = [decision.answer.model for decision in decisions]
        model = None if None in models else {name: value for m in models for name, value in (m or {}).items()}
        return Decision(SolverAnswer("sat", model), latest(*(decision.strategy for decision in decisions)))

    def _connected(self, query: Query, effort: int, may_split: bool = True) -> Decision:
        """Queries that differ only in their variables' names, as the lanes of a vector do, have one text."""
        if effort == QUICK and (order := as_order(query)) != query:
            decision = self._connected(order, QUICK)
            if decision.answer == UNSAT:
                return decision
        text = script(query).text
        if text in _refuted and not ledger.is_kept():
            return Decision(UNSAT, _refuted[text])
        if known := self._without_model.get((text, effort)):
            return known
        decision = self._decide(query, effort, may_split)
        if decision.answer.model is None:
            self._without_model[text, effort] = decision
        if effort == QUICK and decision.answer == UNSAT and len(_refuted) < _MAX_REMEMBERED:
            _refuted[text] = decision.strategy
        return decision

    def _decide(self, query: Query, effort: int, may_split: bool) -> Decision:
        if effort > 1 and (decision := self._split(query, effort - 1)).answer != UNKNOWN:
            return decision
        if effort > QUICK and (answer := self._swept(query, effort)) != UNKNOWN:
            return Decision(answer, "counterparts")
        for attempt in reformulations(query, effort, self._bits_first):
            if self.budget.spent:
                break
            # The passes can do little with a shift by a variable, and much with each of its few values.
            if may_split and effort == 1 and attempt.strategy == "algebra" and shifts_by_variable(query):
                decision = self._split(query, QUICK)
                if decision.answer == UNSAT:
                    return decision
            answer, refuted = self._any_case(attempt.cases, effort)
            if answer == UNSAT and attempt.complete:
                for case, solver in refuted.items():
                    ledger.note_unsat(case, solver)
                return Decision(answer, attempt.strategy)
            if answer.status == "sat" and (attempt.exact or _satisfies(answer.model, query)):
                return Decision(answer, attempt.strategy)
        return Decision(UNKNOWN)

    def _swept(self, query: Query, effort: int) -> SolverAnswer:
        def answer_to(question: Query, effort: int) -> SolverAnswer:
            if FALSE in question:
                return UNSAT
            # There are many, and most are small: Z3 takes longer to start than Bitwuzla to finish.
            if bitwuzla.takes(question):
                work = min(EFFORTS[effort], self._share())
                answer, solver = bitwuzla.check(question, work, self.budget), BITWUZLA.name
            else:
                answer, solver = self._check(question, effort)
            if answer == UNSAT:
                ledger.note_unsat(question, solver)
            return answer

        def refuter(effort: int) -> Refuter:
            return lambda question: answer_to(question, effort) == UNSAT

        if self.budget.spent:
            return UNKNOWN
        # A branch that is seldom taken misleads the first guesses, so one round makes them from more inputs.
        samples = 2 * SAMPLES if effort == 2 else SAMPLES
        looser = swept(query, refuter(effort), refuter(1) if effort > 1 else None, samples)
        answer = UNKNOWN if looser is None else answer_to(looser, effort)
        if answer == UNKNOWN and effort == 1 and looser and (looser := swept(query, refuter(1), refuter(1))):
            answer = answer_to(looser, effort)
        return answer if answer == UNSAT or _satisfies(answer.model, query) else UNKNOWN

    def _any_case(self, cases: list[Query], effort: int) -> tuple[SolverAnswer, ledger.Ledger]:
        """Also gives the cases that a solver ruled out."""
        refuted: ledger.Ledger = {}
        for case in cases:
            if FALSE not in case:
                answer, refuted[case] = self._check(case, effort)
                if answer != UNSAT:
                    return answer, {}
        return UNSAT, refuted

    def _check(self, case: Query, effort: int) -> tuple[SolverAnswer, str]:
        """The answer, and whose it is."""
        if effort == QUICK:
            return quick_check(script(case), EFFORTS[effort], self.budget), Z3.name
        text, kinds = script(case), {e.type.kind for e in nodes(*case)}
        work = min(EFFORTS[effort], self._share())
        if not bitwuzla.takes(case):
            return full_check(text, kinds, work, self.budget), Z3.name
        # What Z3 does not see at once of floats, it seldom sees at all.
        if effort == 1 or kinds.isdisjoint(("f", "bf")):
            answer = full_check(text, kinds, min(work, _BEFORE_BITWUZLA[effort]), self.budget)
            if answer != UNKNOWN:
                return answer, Z3.name
        answer = bitwuzla.check(case, work, self.budget)
        if answer != UNKNOWN or effort < len(EFFORTS) - 1:
            return answer, BITWUZLA.name
        return full_check(text, kinds, self._share(), self.budget), Z3.name

    def _share(self) -> int:
        """No check takes all that is left, since the next strategy may be the one that works."""
        return max(self.budget.work // 2, EFFORTS[2])

    def _split(self, query: Query, effort: int) -> Decision:
        cases = split_cases(query)
        if cases is None:
            return Decision(UNKNOWN)
        outer, decision = self._bits_first, Decision(UNSAT, "case split")
        for chosen, case in cases:
            # The last case is the whole query again, for the values that are left.
            self._bits_first = self._bits_first or not chosen
            answer, strategy = self.decide(case, QUICK)
            if answer != UNSAT and (effort != QUICK or not chosen):
                answer, strategy = self._connected(case, max(effort, 1), may_split=bool(chosen))
            if answer != UNSAT:
                model = None if answer.model is None else {**answer.model, **chosen}
                decision = Decision(SolverAnswer(answer.status, model), "case split")
                break
            # The cases are alike, so what decided one is tried first on the next.
            self._bits_first = strategy in ("identical", "direct", "abstraction")
        self._bits_first = outer
        return decision


def _satisfies(model: dict[str, Any] | None, query: Query) -> bool:
    """Whether the model of a looser query happens to satisfy the real one."""
    if model is None:
        return False
    unknowns: list[Expr] = [e for e in nodes(*query) if e.op == "var"]
    evaluator = Evaluator({v.value: model.get(v.value, zero_of(v.type)) for v in unknowns})
    return all(evaluator.holds(fact) for fact in query)
