"""The ordered strategies that decide whether a query can be satisfied."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..ir.expr import FALSE, Expr, nodes
from ..semantics.bits import is_on_unbounded_bits
from ..semantics.evaluate import Evaluator
from ..semantics.smtlib import script
from . import bitwuzla
from .passes import Query
from .passes.abstraction import without_products
from .passes.algebra import Algebra
from .passes.cases import is_nonlinear, shifts_by_variable, split_cases
from .passes.choices import cancels, choices, chosen_cases
from .passes.components import components
from .passes.equalities import solve_equalities
from .passes.integers import as_integers
from .passes.lemmas import product_lemmas
from .passes.order import as_order
from .passes.polynomial import TooLarge
from .passes.unbounded_bits import as_arithmetic
from .passes.words import as_words
from .solver import UNKNOWN, UNSAT, Budget, SolverAnswer, full_check, quick_check

# In the order of their cost. A rule's verdict names the last one that it needed.
STRATEGIES = (
    "identical",
    "evaluation",
    "direct",
    "abstraction",
    "algebra",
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

_BITWISE = frozenset({"bitand", "bitor", "bitxor", "popcount", "clz", "ctz", "shl", "shr"})
_MAX_REMEMBERED = 50_000
# The text of each query that a quick check has refuted in this process, with the strategy.
_refuted: dict[str, str] = {}


class Decision(NamedTuple):
    answer: SolverAnswer
    strategy: str = ""


class Reformulation(NamedTuple):
    """Queries, one of which can be satisfied if the original can. If `exact`, the converse holds too."""

    strategy: str
    cases: list[Query]
    exact: bool


def latest(*strategies: str) -> str:
    return max(filter(None, strategies), key=STRATEGIES.index, default="")


def attempts(query: Query, effort: int, bits_first: bool = True) -> Iterator[Reformulation]:
    parts = nodes(*query)
    if any(map(is_on_unbounded_bits, parts)):
        yield from _as_arithmetic(query, effort, bits_first)
        if words := as_words(query):
            yield Reformulation("direct", [words], exact=True)
        # Z3 unfolds these operators a bit at a time, which finds only what is near.
        if effort == 1:
            yield Reformulation("direct", [query], exact=False)
        return
    yield from _attempts(query, parts, effort, bits_first)
    if effort != QUICK and any(e.op == "gcd" for e in parts):
        yield from _as_arithmetic(query, effort, bits_first)


def _as_arithmetic(query: Query, effort: int, bits_first: bool) -> Iterator[Reformulation]:
    with suppress(TooLarge):
        arithmetic, exact = as_arithmetic(query)
        for attempt in _attempts(arithmetic, nodes(*arithmetic), effort, bits_first):
            yield Reformulation(latest(attempt.strategy, "algebra"), attempt.cases, exact and attempt.exact)


def _attempts(query: Query, parts: list[Expr], effort: int, bits_first: bool) -> Iterator[Reformulation]:
    kinds = {e.type.kind for e in parts}
    wraps = "i" in kinds or "u" in kinds
    direct = Reformulation("direct", [query], exact=True)
    if (flags := choices(parts)) or any(map(cancels, parts)):
        cases = chosen_cases(query, flags)
        if "f" in kinds or "bf" in kinds or all(FALSE in case for case in cases):
            yield Reformulation("case split" if flags else "algebra", cases, exact=True)
    if "f" in kinds and effort != QUICK and sum(e.op in ("mul", "div") for e in parts) == 1:
        yield Reformulation("abstraction", [without_products(query)], exact=False)
    if wraps and "real" in kinds and kinds <= {"bool", "int", "real", "i", "u"}:
        with suppress(TooLarge):
            integers, exact = as_integers(query)
            yield Reformulation("algebra", [integers], exact)
    if not kinds <= {"bool", "int", "i", "u"} or not (wraps or any(map(is_nonlinear, parts))):
        yield direct
        return
    direct_first = bits_first and any(e.op in _BITWISE for e in parts)
    if direct_first:
        if (looser := without_products(query)) != query:
            yield Reformulation("abstraction", [looser], exact=False)
        yield direct
    with suppress(TooLarge):
        integers, exact = as_integers(query) if wraps else (query, True)
        cases = solve_equalities(integers)
        algebras = [Algebra(case) for case in cases]
        linear = not any(algebra.forms.products() for algebra in algebras)
        yield Reformulation("algebra", [algebra.linear for algebra in algebras], exact and linear)
        if not linear:
            near = [(*a.linear, *product_lemmas(a, new_products=0)) for a in algebras]
            yield Reformulation("product lemmas", near, exact=False)
            if effort != QUICK:
                nonlinear = [(*case, *a.forms.products()) for case, a in zip(near, algebras, strict=True)]
                far = [(*a.linear, *product_lemmas(a, new_products=2)) for a in algebras]
                yield Reformulation("product lemmas", far, exact=False)
                nested = [Algebra(case, nested=True) for case in cases]
                if any(len(a.quotients) > len(b.quotients) for a, b in zip(nested, algebras, strict=True)):
                    lemmas = [(*a.linear, *product_lemmas(a, new_products=0)) for a in nested]
                    yield Reformulation("nested quotients", lemmas, exact=False)
                yield Reformulation("nonlinear algebra", nonlinear, exact)
    if not direct_first and (effort != QUICK or not bits_first):
        yield direct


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
        if text in _refuted:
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
        for attempt in attempts(query, effort, self._bits_first):
            if self.budget.spent:
                break
            # The passes can do little with a shift by a variable, and much with each of its few values.
            if may_split and effort == 1 and attempt.strategy == "algebra" and shifts_by_variable(query):
                decision = self._split(query, QUICK)
                if decision.answer == UNSAT:
                    return decision
            answer = self._any_case(attempt.cases, effort)
            if answer == UNSAT or (
                answer.status == "sat" and (attempt.exact or _satisfies(answer.model, query))
            ):
                return Decision(answer, attempt.strategy)
        return Decision(UNKNOWN)

    def _any_case(self, cases: list[Query], effort: int) -> SolverAnswer:
        for case in cases:
            if FALSE in case:
                continue
            if effort == QUICK:
                answer = quick_check(script(case), EFFORTS[effort], self.budget)
            else:
                answer = self._check(case, effort)
            if answer != UNSAT:
                return answer
        return UNSAT

    def _check(self, case: Query, effort: int) -> SolverAnswer:
        text, kinds = script(case), {e.type.kind for e in nodes(*case)}
        work = min(EFFORTS[effort], self._share())
        if not bitwuzla.takes(case):
            return full_check(text, kinds, work, self.budget)
        answer = full_check(text, kinds, min(work, _BEFORE_BITWUZLA[effort]), self.budget)
        if answer == UNKNOWN:
            answer = bitwuzla.check(case, work, self.budget)
        if answer == UNKNOWN and effort == len(EFFORTS) - 1:
            answer = full_check(text, kinds, self._share(), self.budget)
        return answer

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
    evaluator = Evaluator({v.value: model.get(v.value, 0) for v in unknowns})
    return all(evaluator.holds(fact) for fact in query)
