"""Decides one rule."""

from collections.abc import Sequence
from typing import Any

from verifier.ir.rule import Instance
from verifier.prover.hazards import overflowing_fold
from verifier.prover.instance import InstanceProof
from verifier.prover.outcome import DEFAULT_TIMEOUT, Outcome, Verdict, to_json
from verifier.prover.solver import Budget
from verifier.prover.strategies import EFFORTS, Decider, latest


def prove(instances: Sequence[Instance], timeout: float = DEFAULT_TIMEOUT) -> Outcome:
    decider = Decider(Budget(timeout))
    proofs = [InstanceProof(instance, decider) for instance in instances]
    # All instances get a cheap try first, so that a hard one cannot hide an easy counterexample.
    for effort in range(len(EFFORTS)):
        for number, proof in enumerate(proofs):
            if not proof.settled and not decider.budget.spent:
                proof.advance(effort)
            if proof.counterexample is not None:
                return _refutation(proofs, number)
    return _combine(proofs, decider)


def _refutation(proofs: list[InstanceProof], number: int) -> Outcome:
    # The first instance has the commonest type, at which a fault is the more convincing.
    if not proofs[0].settled:
        proofs[0].sample()
    if proofs[0].counterexample is not None:
        number = 0
    proof = proofs[number]
    assert proof.counterexample is not None
    found = number, _json(proof.counterexample)
    return Outcome(Verdict.REFUTED, proof.strategy, proof.instance.fault, counterexample=found)


def _json(values: dict[str, Any]) -> dict[str, Any]:
    return {name: to_json(value) for name, value in values.items()}


def _combine(proofs: list[InstanceProof], decider: Decider) -> Outcome:
    if doubted := next((proof for proof in proofs if proof.verdict is Verdict.UNSUPPORTED), None):
        return Outcome(Verdict.UNSUPPORTED, reason=doubted.reason)
    for proof in proofs:
        if proof.verdict is Verdict.UNKNOWN:
            where = ", ".join(f"{name} = {value}" for name, value in proof.instance.bindings)
            reason = proof.reason or "the solver ran out of its budget"
            return Outcome(Verdict.UNKNOWN, reason=f"{reason} (with {where})" if where else reason)
    held = [(number, proof) for number, proof in enumerate(proofs) if proof.verdict is not Verdict.VACUOUS]
    live = [(number, proof) for number, proof in held if not proof.instance.fault]
    if not live:
        return Outcome(Verdict.VACUOUS, reason="its precondition never holds where the left side is defined")
    bounded = [proof.shapes for _, proof in held if proof.verdict is Verdict.BOUNDED]
    shapes = tuple(dict(s) for s in bounded[0] if all(s in other for other in bounded)) if bounded else ()
    if bounded and not shapes:
        return Outcome(
            Verdict.UNKNOWN, reason="there is no lane count at which all its instances were proved"
        )
    return Outcome(
        Verdict.BOUNDED if bounded else Verdict.PROVED,
        strategy=latest(*(proof.strategy for _, proof in held)),
        shadowed=all(proof.shadowed for _, proof in live),
        used=tuple((n, k) for n, p in held for k, fact in enumerate(p.instance.context) if fact in p.used),
        shapes=shapes,
        hazards=_hazards(live, decider),
    )


def _hazards(live: list[tuple[int, InstanceProof]], decider: Decider) -> tuple[Any, ...]:
    for number, proof in live:
        if (
            proof.instance.folds
            and not proof.shadowed
            and (found := overflowing_fold(proof.instance, decider))
        ):
            position, values = found
            return ((number, position, values and _json(values)),)
    return ()
