"""The proof of one instance of a rule, which goes on in rounds of growing effort."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from ..ir.rule import Assumption, Basis, Instance
from ..semantics.evaluate import Evaluator, Values
from .any_width import at_any_width
from .machine import in_range, is_exact, on_grid, range_facts
from .outcome import Verdict
from .problem import Problem, Shape
from .sampling import guided_samples, wide_samples
from .search import SearchResult, search
from .shapes import small_shapes
from .shrinking import shrink, smaller_solutions, with_fewer_lanes
from .strategies import QUICK, Decider

_WITNESS_SAMPLES = 12
# For each effort, while the solver has no answer.
_COUNTEREXAMPLE_SAMPLES = (120, 300, 3000)
# A rule that holds at some lane counts gets no more effort than this to hold at all of them.
_LAST_EFFORT_WHEN_BOUNDED = 2
_GRIDS = ((2, 4), (4, 64), (1024, 1), (1, 2048), (1 << 20, 1 << 30))


class InstanceProof:
    """`verdict` is what is known so far; `settled` says that more effort would not change it."""

    def __init__(self, instance: Instance, decider: Decider) -> None:
        self.instance = instance
        self.decider = decider
        # Wherever an instance with a fault fires, it is wrong.
        rhs = None if instance.fault else instance.rhs
        self.problem = Problem(instance.when, instance.lhs, rhs, instance.lane_symbols)
        self.verdict = Verdict.UNKNOWN
        self.settled = False
        self.shadowed = False
        # Whether a counterexample is made small, for people to read.
        self.shrinks = True
        self.strategy = ""
        self.reason = ""
        self.shapes: tuple[Shape, ...] = ()
        self.counterexample: dict[str, Any] | None = None
        # The context is drawn on only as far as needed, so that the verdict names what it rests on.
        self.used: list[Assumption] = []
        self._earlier = [fact for fact in instance.context if fact.basis is Basis.EARLIER_RULE]
        self._witness: Values | None = None
        self._needs_witness = not (instance.fault or instance.is_corner or instance.is_path)

    @cached_property
    def _ranges(self) -> list[Assumption]:
        return range_facts(self.instance)

    @cached_property
    def _facts(self) -> list[Assumption]:
        return [*self._earlier, *self._ranges, *self.instance.context[len(self._earlier) :]]

    @cached_property
    def _whole(self) -> Problem:
        return self._given(self._facts)

    def advance(self, effort: int) -> None:
        if self._witness is None and self._needs_witness:
            self._find_witness(effort)
        if not self.settled:
            self._prove(effort)

    def _given(self, facts: Sequence[Assumption]) -> Problem:
        return self.problem.given(*(fact.condition for fact in facts))

    def _find_witness(self, effort: int) -> None:
        """Looks for values at which the rule fires. Without any, it is shadowed or vacuous."""
        reached = self._fires(self._earlier, effort)
        self._witness = reached.values
        if not reached.impossible:
            return
        alone = self._fires([], effort) if self._earlier else reached
        self.strategy = reached.strategy
        if alone.impossible:
            self.verdict, self.settled = Verdict.VACUOUS, True
        elif alone.values is not None:
            self.verdict, self.settled, self.shadowed = Verdict.PROVED, True, True
            self.used = list(self._earlier)

    def _fires(self, facts: Sequence[Assumption], effort: int) -> SearchResult:
        problem = self._given(facts)._replace(rhs=None)
        if effort == QUICK:
            return self._sampled(problem, _WITNESS_SAMPLES) or search(problem, self.decider, effort)
        if effort == 1 and (sampled := self._sampled(problem, _COUNTEREXAMPLE_SAMPLES[QUICK])):
            return sampled
        finding = search(problem, self.decider, effort)
        if finding.values is not None and not in_range(self.instance, Evaluator(finding.values)):
            return search(problem.given(*(fact.condition for fact in self._ranges)), self.decider, effort)
        return finding

    def _sampled(self, problem: Problem, count: int) -> SearchResult | None:
        for values in guided_samples(problem, small_shapes(problem), count):
            if problem.solved_by(values) and in_range(self.instance, Evaluator(values)):
                return SearchResult(values)
        return None

    def _prove(self, effort: int) -> None:
        also = {name: self._witness[name] for name in self.instance.lane_symbols} if self._witness else None
        # The verdict already rests on what another type needed, and this one most likely needs it too.
        needed = self.decider.needed
        self.used += [fact for fact in self.instance.context if fact.text in needed and fact not in self.used]
        while True:
            problem = self._given(self.used)
            finding = self._at_any_width(problem, effort) or search(problem, self.decider, effort, also)
            known = len(self.used)
            if finding.values is not None:
                self._consider(finding.values, finding.strategy)
            elif finding.open and not finding.cleared and effort < len(_COUNTEREXAMPLE_SAMPLES):
                self.sample(_COUNTEREXAMPLE_SAMPLES[effort])
            if self.settled or len(self.used) == known:
                break
        if self.settled:
            return
        if finding.open and not finding.cleared and effort > 1 and len(self.used) < len(self._facts):
            with_all = search(self._given(self._facts), self.decider, effort, also)
            if with_all.values is not None:
                self._consider(with_all.values, with_all.strategy)
            elif with_all.impossible or with_all.cleared:
                finding, self.used = with_all, list(self._facts)
            if self.settled:
                return
        if self._witness is None and self._needs_witness:
            self.reason = "could not tell whether the precondition can hold"
        elif finding.impossible:
            self.verdict, self.settled, self.strategy = Verdict.PROVED, True, finding.strategy
            needed.update(fact.text for fact in self.used if fact.text)
        elif also in finding.cleared or (finding.cleared and not self._needs_witness):
            self.verdict, self.shapes, self.strategy = Verdict.BOUNDED, finding.cleared, finding.strategy
            self.settled = not finding.open or effort >= _LAST_EFFORT_WHEN_BOUNDED
            if self.settled:
                self._refute_at_many_lanes()

    def _at_any_width(self, problem: Problem, effort: int) -> SearchResult | None:
        """A proof that the instances at other integer types share."""
        if effort != QUICK or not (general := at_any_width(problem)):
            return None
        if general not in self.decider.general:
            finding = search(general, self.decider, QUICK)
            self.decider.general[general] = finding.strategy if finding.impossible else None
        strategy = self.decider.general[general]
        return None if strategy is None else SearchResult(impossible=True, strategy=strategy)

    def _refute_at_many_lanes(self) -> None:
        for values in wide_samples(self._whole):
            if self.decider.budget.spent or self.counterexample or self.verdict is not Verdict.BOUNDED:
                return
            if self._refutes(values):
                self._consider(values, "evaluation")

    def _samples(self, problem: Problem, count: int) -> Iterator[dict[str, Any]]:
        return guided_samples(problem, small_shapes(problem), count)

    def sample(self, count: int) -> None:
        """Looks for a counterexample without the solver."""
        problem = self._given(self.used)
        if (problem, count) in self.decider.sampled:
            return
        # Samples meet the conditions, so the two sides are what rules most of them out.
        sides = problem._replace(conditions=())
        for values in self._samples(problem, count):
            if sides.solved_by(values) and problem.solved_by(values) and is_exact(self.instance, values):
                known = len(self.used)
                self._consider(values, "evaluation")
                if self.settled or len(self.used) > known:
                    return
        self.decider.sampled.add((problem, count))

    def _consider(self, values: dict[str, Any], strategy: str) -> None:
        """Takes values that break the rule: they refute it, or show which fact the proof needs."""
        evaluator = Evaluator(values)
        broken = next((fact for fact in self._facts if not evaluator.holds(fact.condition)), None)
        if broken:
            self.used.append(broken)
            return
        if self.instance.doubt:
            self.verdict, self.settled, self.reason = Verdict.UNSUPPORTED, True, self.instance.doubt
            return
        if not self._refutes(values):
            found = (search(on_grid(self._whole, *grid), self.decider, effort=1).values for grid in _GRIDS)
            exact = next((v for v in found if v is not None and self._refutes(v)), None)
            if exact is None:
                self.verdict, self.settled = Verdict.UNKNOWN, True
                self.reason = (
                    "it is wrong over the reals, but no counterexample was found that is exact as a float"
                )
                return
            values = exact
        self.counterexample = self._smallest(values, strategy) if self.shrinks else values
        self.verdict, self.settled, self.strategy = Verdict.REFUTED, True, strategy

    def _refutes(self, values: Values) -> bool:
        return self._whole.solved_by(values) and is_exact(self.instance, values)

    def _smallest(self, values: dict[str, Any], strategy: str) -> dict[str, Any]:
        whole = self._whole
        # The solver tries lane counts in order, and samples have small numbers.
        if strategy == "evaluation":
            smaller = with_fewer_lanes(whole, values)
        else:
            smaller = smaller_solutions(whole, values, self.decider)
        return shrink(next(filter(self._refutes, smaller), values), whole.unknowns(), self._refutes)
