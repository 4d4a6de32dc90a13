"""Finds why a refuted rule is wrong: the fewest culprits without which it has no counterexample.

No verdict depends on this.
"""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from math import ceil, isfinite
from typing import Any, NamedTuple

from ..ir.expr import variables
from ..ir.rule import Instance, Meaning, Rule
from ..semantics.evaluate import Evaluator, Values, lanes_of
from .culprits import EVIDENT, Culprit, Exclusions, is_at_index_types, types_of
from .instance import InstanceProof
from .outcome import Verdict, clock_limit
from .problem import Problem
from .prove import decider_for, proof_of
from .result import Result, evaluator_at
from .solver import Budget
from .strategies import QUICK

# The solver's budget for finding the types, and again for the culprits.
_SECONDS = 0.5
# What the clock allows is far more, so that a busy machine finds the same.
_CLOCK_SECONDS = 4
_GRACE_SECONDS = 10
_MOST_CULPRITS = 6
# For each instance, once the budget is spent.
_SAMPLES = 120
# Sampling spends no budget, so of more instances than this only an even spread is tried.
_MOST_INSTANCES = 1000


class Inquiry(NamedTuple):
    """A diagnosis, as work for a pool."""

    meaning: Meaning
    constants: frozenset[str]
    refutation: Result

    @property
    def time_limit(self) -> float:
        return 2 * clock_limit(_CLOCK_SECONDS) + _GRACE_SECONDS

    def run(self) -> dict[str, Any]:
        """The fields of a report's `Diagnosis`."""
        return _Detective(self).diagnosis()


class _Clue(NamedTuple):
    """A counterexample."""

    instance: Instance
    values: Values


class _Trial(NamedTuple):
    """What is left of a rule without some culprits."""

    clue: _Clue | None = None
    is_proved: bool = False
    can_fire: bool = True


class _Detective:
    def __init__(self, inquiry: Inquiry) -> None:
        meaning, constants, result = inquiry
        assert result.refuted and result.counterexample
        self._instances = meaning.instances()
        self._exclusions = Exclusions(self._instances, lambda each: constants | meaning.constants(each))
        self._decider = decider_for(self._instances)(_budget())
        refuted, found = self._instances[result.refuted[0]], result.counterexample
        self._clues = [_Clue(refuted, evaluator_at(refuted, found["with"] | found["values"]).values)]
        self._tried = self._instances[:: ceil(len(self._instances) / _MOST_INSTANCES)]
        # With fewer inputs, an instance that holds still holds.
        self._holding: set[Instance] = set()

    def diagnosis(self) -> dict[str, Any]:
        self._try_each_type()
        self._decider.budget = _budget()
        culprits, is_proved = self._culprits()
        wrong = {types_of(clue.instance) for clue in self._clues}
        ordered = (types for types in map(types_of, self._instances) if types in wrong)
        return {
            "causes": [culprit.value for culprit in culprits or _false_claims(self._clues[0])],
            "proved": is_proved,
            "types": list(dict.fromkeys(name for types in ordered for name in types)),
            "at_index_types": any(is_at_index_types(clue.instance) for clue in self._clues),
        }

    def _proof(self, instance: Instance) -> InstanceProof:
        proof = proof_of(instance, self._decider)
        proof.shrinks = False
        return proof

    def _try_each_type(self) -> None:
        wrong = {types_of(self._clues[0].instance)}
        proofs = {each: self._proof(each) for each in self._tried if not each.doubt}
        for effort in (QUICK, QUICK + 1):
            for instance in sorted(proofs, key=lambda each: not is_at_index_types(each)):
                proof = proofs[instance]
                if proof.settled or types_of(instance) in wrong or self._decider.budget.spent:
                    continue
                proof.advance(effort)
                if proof.counterexample is not None:
                    wrong.add(types_of(instance))
                    self._clues.append(_Clue(instance, proof.counterexample))
                elif proof.verdict is Verdict.PROVED and instance.is_rare:
                    self._holding.add(instance)

    def _culprits(self) -> tuple[list[Culprit], bool]:
        """That of the reported counterexample is the first. With whether the rule is proved without them."""
        blamed: list[Culprit] = []
        unexplained = self._shown(self._clues[0], EVIDENT)[:1], False
        while True:
            for clue in self._clues:
                if not self._shown(clue, blamed):
                    blamed += self._shown(clue, Culprit)[:1]
                    if not self._shown(clue, blamed) or len(blamed) > _MOST_CULPRITS:
                        return unexplained
            if not (trial := self._without(blamed)).clue:
                break
            if self._shown(trial.clue, blamed):
                # Two of them do not go together, so no more is to be learnt.
                return unexplained
        for culprit in reversed(blamed):
            others = [other for other in blamed if other is not culprit]
            if all(self._shown(clue, others) for clue in self._clues):
                fewer = self._without(others)
                if not fewer.clue and fewer.is_proved >= trial.is_proved:
                    blamed, trial = others, fewer
        # To leave nothing of a rule explains nothing.
        if not trial.can_fire and not set(blamed) <= set(EVIDENT):
            return unexplained
        first = self._shown(self._clues[0], blamed)[0]
        return sorted(blamed, key=lambda c: (c is not first, c is Culprit.NARROW_TYPES)), trial.is_proved

    def _shown(self, clue: _Clue, culprits: Iterable[Culprit]) -> list[Culprit]:
        """Those without which it is no counterexample."""
        return [c for c in culprits if not _refutes(clue, self._exclusions.without(c, clue.instance))]

    def _without(self, culprits: Collection[Culprit]) -> _Trial:
        proofs = {
            instance: self._proof(rest)
            for instance in self._tried
            if instance not in self._holding and (rest := self._rest(instance, culprits))
        }
        for effort in (QUICK, QUICK + 1):
            for instance, proof in proofs.items():
                if proof.settled:
                    continue
                if not self._decider.budget.spent:
                    proof.advance(effort)
                elif effort == QUICK and not instance.is_rare:
                    proof.sample(_SAMPLES)
                if proof.counterexample is not None:
                    restated = proof.instance.lhs is not instance.lhs and Culprit.ROUNDING in culprits
                    self._clues.append(_Clue(proof.instance if restated else instance, proof.counterexample))
                    return _Trial(self._clues[-1])
        verdicts = {instance: proof.verdict for instance, proof in proofs.items()}
        holds = all(verdict in (Verdict.PROVED, Verdict.VACUOUS) for verdict in verdicts.values())
        return _Trial(
            is_proved=holds and len(self._tried) == len(self._instances),
            can_fire=any(v is not Verdict.VACUOUS and not each.is_rare for each, v in verdicts.items()),
        )

    def _rest(self, instance: Instance, culprits: Collection[Culprit]) -> Instance | None:
        rest: Instance | None = instance
        # The facts that exclude NaN have no meaning over the reals.
        for culprit in sorted(culprits, key=lambda culprit: culprit is not Culprit.ROUNDING):
            rest = rest and self._exclusions.without(culprit, rest)
        return rest


def shows(culprit: Culprit, rule: Rule, instance: Instance, values: Values) -> bool:
    """Whether these values would be no counterexample without the culprit."""
    exclusions = Exclusions(rule.meaning.instances(), rule.constants_in)
    return not _refutes(_Clue(instance, values), exclusions.without(culprit, instance))


def _budget() -> Budget:
    budget = Budget(_CLOCK_SECONDS)
    budget.work = Budget(_SECONDS).work
    return budget


def _refutes(clue: _Clue, rest: Instance | None) -> bool:
    if rest is None or rest is clue.instance:
        return rest is not None
    values = dict(clue.values)
    if rest.lhs is clue.instance.lhs:
        return all(map(Evaluator(values).holds, rest.when[len(clue.instance.when) :]))
    # It is now over the reals.
    for name, value in clue.values.items():
        if isinstance((lanes := lanes_of(value))[0], float):
            if not all(map(isfinite, lanes)):
                return True
            values[name] = tuple(map(Fraction, lanes)) if isinstance(value, tuple) else Fraction(value)
    return Problem(rest.when, rest.lhs, rest.rhs, rest.lane_symbols).solved_by(values)


def _false_claims(clue: _Clue) -> Sequence[Culprit]:
    """For an analysis, what sort of fact it got wrong."""
    at = Evaluator(clue.values)
    for said in clue.instance.setting.claimed if clue.instance.setting else ():
        parts = said.value, said.low, said.high, said.modulus, said.remainder
        if not all(v.value in at.values for v in variables(said.when, *filter(None, parts))):
            continue
        value, low, high, modulus, remainder = (at.value(part) if part else None for part in parts)
        if not at.holds(said.when) or value is None:
            continue
        if (low is not None and value < low) or (high is not None and value > high):
            return [Culprit.WRONG_BOUND]
        rest = 0 if modulus is None or remainder is None else value - remainder
        if rest % modulus if modulus else rest:
            return [Culprit.WRONG_CONGRUENCE]
    return []
