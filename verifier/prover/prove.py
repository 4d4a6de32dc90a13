"""Decides one rule."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..ir.expr import Expr, nodes
from ..ir.rule import Instance
from .factors import FactorDecider
from .hazards import overflowing_fold
from .instance import InstanceProof
from .outcome import DEFAULT_TIMEOUT, Cause, Outcome, Verdict, to_json
from .paths import PathDecider
from .refinement import RefinementProof
from .solver import Budget
from .strategies import EFFORTS, QUICK, Decider, latest
from .unstated import CornerProof, machine_proofs

_SAMPLES_AT_FIRST_TYPE = 600
_MANY_INSTANCES, _MANY_OPEN, _SIMPLEST = 200, 8, 6
_WITHOUT = {Cause.OVERFLOW: "where its right side wraps", Cause.FLOAT: "where floats round"}


def prove(instances: Sequence[Instance], timeout: float = DEFAULT_TIMEOUT) -> Outcome:
    decider = decider_for(instances)(Budget(timeout))
    proofs = [proof_of(each, decider) for each in instances]
    if (number := _first_refuted(dict(enumerate(proofs)), decider)) is not None:
        return _refutation(proofs, number)
    if failure := _undecided(proofs):
        return failure
    # The rule holds as mathematics. What remains is whether a machine computes it so.
    faults: dict[str, tuple[int, InstanceProof] | None] = {}
    failures: list[Outcome] = []
    held: list[InstanceProof] = []
    for cause in Cause:
        further = machine_proofs(proofs, cause)
        if (number := _first_refuted(further, decider)) is not None:
            faults[cause] = number, further[number]
        elif failure := _undecided(list(further.values()), f"{_WITHOUT[cause]}, "):
            faults[cause] = None
            failures.append(failure)
        else:
            held += further.values()
    shown = next(((cause, found) for cause, found in faults.items() if found), None)
    if failures and not shown:
        return failures[0]
    outcome = _combine(proofs, held, decider)
    if not shown or outcome.verdict == Verdict.UNKNOWN:
        return outcome
    first, (number, proof) = shown
    assert proof.counterexample is not None
    return outcome._replace(
        verdict=Verdict.CONDITIONAL,
        reason="",
        shadowed=False,
        counterexample=(number, _json(proof.counterexample)),
        causes=tuple(dict.fromkeys([first, *faults])),
    )


def proof_of(instance: Instance, decider: Decider) -> InstanceProof:
    if instance.refinement:
        return RefinementProof(instance, decider)
    return (CornerProof if instance.is_corner else InstanceProof)(instance, decider)


def decider_for(instances: Sequence[Instance]) -> type[Decider]:
    if any(instance.lines for instance in instances):
        return PathDecider
    return FactorDecider if any(instance.is_path for instance in instances) else Decider


def _first_refuted(proofs: Mapping[int, InstanceProof], decider: Decider) -> int | None:
    # All instances get a cheap try first, so that a hard one cannot hide an easy counterexample.
    left_open = 0
    for effort in range(len(EFFORTS)):
        # A rule that was not read in full cannot pass, so only a cheap counterexample is worth having.
        if effort > QUICK and any(proof.verdict is Verdict.UNSUPPORTED for proof in proofs.values()):
            break
        for number, proof in proofs.items():
            if not proof.settled and not decider.budget.spent:
                proof.advance(effort)
            if proof.counterexample is not None:
                return number
            if effort == QUICK and not proof.settled and len(proofs) > _MANY_INSTANCES:
                left_open += 1
                if left_open == _MANY_OPEN and (found := _refuted_among_simplest(proofs)) is not None:
                    return found
    return None


def _refuted_among_simplest(proofs: Mapping[int, InstanceProof]) -> int | None:
    """With hundreds of hard paths, the cheap round alone would use up the time."""
    waiting = [number for number, proof in proofs.items() if not proof.settled]
    waiting.sort(key=lambda number: len(nodes(proofs[number].instance.lhs)))
    for number in waiting[:_SIMPLEST]:
        proofs[number].advance(1)
        if proofs[number].counterexample is not None:
            return number
    return None


def _refutation(proofs: list[InstanceProof], number: int) -> Outcome:
    # The first instance has the commonest type, at which a fault is the more convincing.
    if not proofs[0].settled:
        proofs[0].sample(_SAMPLES_AT_FIRST_TYPE)
    if proofs[0].counterexample is not None:
        number = 0
    proof = proofs[number]
    assert proof.counterexample is not None
    found = number, _json(proof.counterexample)
    return Outcome(Verdict.REFUTED, proof.strategy, proof.instance.fault, counterexample=found)


def _json(values: dict[str, Any]) -> dict[str, Any]:
    return {name: to_json(value) for name, value in values.items()}


def _undecided(proofs: Sequence[InstanceProof], question: str = "") -> Outcome | None:
    if doubted := next((proof for proof in proofs if proof.verdict is Verdict.UNSUPPORTED), None):
        return Outcome(Verdict.UNSUPPORTED, reason=doubted.reason)
    for proof in proofs:
        if proof.verdict is Verdict.UNKNOWN:
            where = ", ".join(f"{name} = {value}" for name, value in proof.instance.bindings)
            reason = question + (proof.reason or "the solver ran out of its budget")
            return Outcome(Verdict.UNKNOWN, reason=f"{reason} (with {where})" if where else reason)
    return None


def _combine(proofs: list[InstanceProof], further: list[InstanceProof], decider: Decider) -> Outcome:
    live = [
        (number, proof)
        for number, proof in enumerate(proofs)
        if proof.verdict is not Verdict.VACUOUS and not (proof.instance.fault or proof.instance.is_corner)
        if not (proof.instance.refinement and proof.instance.refinement.of_values)
    ]
    if not live:
        return Outcome(Verdict.VACUOUS, reason="its precondition never holds where the left side is defined")
    held = [proof for proof in (*proofs, *further) if proof.verdict is not Verdict.VACUOUS]
    bounded = [proof.shapes for proof in held if proof.verdict is Verdict.BOUNDED]
    shapes = tuple(dict(s) for s in bounded[0] if all(s in other for other in bounded)) if bounded else ()
    if bounded and not shapes:
        return Outcome(
            Verdict.UNKNOWN, reason="there is no lane count at which all its instances were proved"
        )
    if lengths := [proof.instance.longest_list for proof in proofs if proof.instance.longest_list]:
        shapes = tuple({"list length": length} for length in range(min(lengths) + 1))
    used = (fact.text for proof in held for fact in proof.instance.context if fact in proof.used)
    return Outcome(
        Verdict.BOUNDED if shapes else Verdict.PROVED,
        strategy=latest(*(proof.strategy for proof in held)),
        shadowed=all(proof.shadowed for _, proof in live),
        used=tuple(dict.fromkeys(filter(None, used))),
        shapes=shapes,
        hazards=_hazards(live, decider),
    )


def _hazards(live: list[tuple[int, InstanceProof]], decider: Decider) -> tuple[Any, ...]:
    # A fold that can overflow one width can overflow the others.
    sought: set[Expr] = set()
    for number, proof in live:
        folds = {fold.expr for fold in proof.instance.folds}
        if not proof.shadowed and not folds <= sought:
            if found := overflowing_fold(proof.instance, decider):
                position, values = found
                return ((number, position, values and _json(values)),)
            sought |= folds
    return ()
