"""Asks whether a rule that holds over the integers and the reals also holds as a machine computes it."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..ir.expr import COMPARISONS, Expr, apply, literal, nodes
from ..ir.rule import Instance
from ..semantics.evaluate import Evaluator
from .instance import InstanceProof
from .outcome import Cause, Verdict
from .problem import Problem
from .sampling import extreme_samples
from .search import search
from .shapes import small_shapes
from .shrinking import tidy
from .strategies import QUICK, Decider, latest
from .wrapping import on_machine, wrapped, wrapped_difference

# Before the solver is asked, at each effort. Nearly all faults show in the first few.
_SAMPLES = (24, 1200)
_SAMPLES_THAT_OVERFLOW = 150
_ORDERING = frozenset({"var", "min", "max", "select", "broadcast"})


def machine_proofs(proofs: Sequence[InstanceProof], cause: Cause) -> dict[int, InstanceProof]:
    """What is left to prove of instances that hold, by their numbers."""
    left: dict[int, InstanceProof] = {}
    for number, proof in enumerate(proofs):
        instance = proof.instance
        if instance.fault:
            continue
        if cause is Cause.OVERFLOW and instance.computed:
            restated, harmless_if = wrapped(instance)
            never_fires = proof.shadowed or proof.verdict is Verdict.VACUOUS
            if harmless_if and not (never_fires and restated.when == instance.when):
                left[number] = _MachineProof(restated, proof, harmless_if)
        elif cause is Cause.FLOAT and instance.on_floats and _may_round(instance.on_floats):
            left[number] = _MachineProof(on_machine(instance, cause), proof, None)
    return left


def _may_round(instance: Instance) -> bool:
    """False if the rule only orders its floats, since finite floats are ordered as some reals are."""
    parts = nodes(instance.lhs, instance.rhs, *instance.when)
    on_floats = {e.op for e in parts if any(x.type.is_float for x in (e, *e.args))}
    # A comparison takes the two zeros for equal. `min` and `max` order them, which shows in a float result.
    return not on_floats <= (_ORDERING if instance.lhs.type.is_float else _ORDERING | COMPARISONS)


class CornerProof(InstanceProof):
    """Where a guard has wrapped, the two sides may be equal only as a machine computes them."""

    def __init__(self, instance: Instance, decider: Decider) -> None:
        super().__init__(on_machine(instance, Cause.OVERFLOW), decider)
        self._difference = None if instance.fault else wrapped_difference(instance)

    def advance(self, effort: int) -> None:
        if self._difference and effort == QUICK:
            claim = self.problem._replace(lhs=self._difference, rhs=literal(0, self._difference.type))
            if (finding := search(claim, self.decider, effort)).impossible:
                self.verdict, self.settled, self.strategy = Verdict.PROVED, True, finding.strategy
                return
        super().advance(effort)


class _MachineProof(InstanceProof):
    def __init__(self, instance: Instance, exact: InstanceProof, harmless_if: Sequence[Expr] | None) -> None:
        super().__init__(instance, exact.decider)
        self._exact, self._harmless_if = exact, harmless_if
        # Whether a sample has shown that something does overflow.
        self._overflows = False
        self._witness, self._needs_witness = exact._witness, False
        self.used = [*self._ranges, *(fact for fact in exact.used if fact in instance.context)]

    def advance(self, effort: int) -> None:
        if effort < len(_SAMPLES):
            self._sample_in_context(_SAMPLES[effort])
        if self._overflows and effort == QUICK:
            self._sample_in_context(_SAMPLES_THAT_OVERFLOW)
        if not (self.settled or self._overflows) and effort <= 1:
            self._show_harmless(effort)
        if not self.settled:
            self._prove(effort)

    def _sample_in_context(self, count: int) -> None:
        """A sample may only show that one more fact of the context is needed."""
        known = -1
        while not self.settled and known < (known := len(self.used)):
            self._overflows = False
            self.sample(count)

    def _show_harmless(self, effort: int) -> None:
        """That nothing overflows is mostly a linear question, however hard the rule is."""
        if self._harmless_if is None:
            return
        given = self._given(self.used).given(apply("same", self.instance.lhs, self.instance.lhs))
        for position, fit in enumerate(self._harmless_if):
            finding = search(given._replace(lhs=literal(True, fit.type), rhs=fit), self.decider, effort)
            if not finding.impossible:
                self._harmless_if = self._harmless_if[position:] if finding.open else None
                return
            self.strategy = latest(self.strategy, finding.strategy)
        self.verdict, self.settled = Verdict.PROVED, True

    def _samples(self, problem: Problem, count: int) -> Iterator[dict[str, Any]]:
        for values in extreme_samples(problem, small_shapes(problem), self.instance.machine_values, count):
            if self._harmless_if and not self._overflows:
                evaluator = Evaluator(values)
                is_defined = evaluator.value(self.instance.lhs) is not None
                self._overflows = is_defined and not all(map(evaluator.holds, self._harmless_if))
            yield values

    def _smallest(self, values: dict[str, Any], strategy: str) -> dict[str, Any]:
        def differs(values: dict[str, Any]) -> bool:
            evaluator = Evaluator(values)
            return bool(evaluator.value(self.instance.lhs) != evaluator.value(self.instance.rhs))

        # A wrong number must not shrink to a zero of the wrong sign.
        in_value = self.instance.lhs.type.is_float and differs(values)
        return tidy(
            values, self._whole.unknowns(), lambda v: self._refutes(v) and (not in_value or differs(v))
        )
