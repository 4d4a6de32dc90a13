"""A rule's verdict in words and JSON values. It says nothing of the rule's place, so it can be cached."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ..ir.expr import apply, literal, variables
from ..ir.printer import show, show_value
from ..ir.rule import Instance, Meaning, Unsupported
from ..ir.types import BOOL
from ..semantics.arithmetic import same_value
from ..semantics.evaluate import Evaluator
from .outcome import Cause, Outcome, Verdict, from_json, to_json
from .poisoned import POISON, from_shown, shown_side, shown_values
from .problem import Problem, zero_of
from .wrapping import on_machine

# Stands in for the verdict of a rule that admits none of the types that were asked for.
OUTSIDE_TYPES = "outside types"


class Result(NamedTuple):
    verdict: str
    strategy: str = ""
    reason: str = ""
    shadowed: bool = False
    assumes: tuple[str, ...] = ()
    hazards: tuple[str, ...] = ()
    # The lane counts that a bounded verdict covers.
    lanes: tuple[dict[str, int], ...] = ()
    counterexample: dict[str, Any] | None = None
    # The number of the refuted instance, and its two sides as text.
    refuted: tuple[int, str, str] | None = None
    # All that a conditional rule needs. The counterexample shows the first.
    causes: tuple[str, ...] = ()
    # Under --cross-check: how many `unsat` answers a second solver confirmed, and how many there were.
    confirmed: tuple[int, int] | None = None

    @property
    def cause(self) -> str | None:
        return self.causes[0] if self.causes else None

    @property
    def needs(self) -> tuple[str, ...]:
        """What a project must accept for a conditional or bounded rule to pass."""
        return (*self.causes, *([Verdict.BOUNDED] if self.lanes else []))

    def is_accepted_by(self, accept: Collection[str]) -> bool:
        return bool(self.needs) and all(need in accept for need in self.needs)


def decide(meaning: Meaning, timeout: float) -> Result:
    # A run that finds everything in the cache never needs the prover.
    from .prove import prove

    if sketch := meaning.sketch():
        # One that is hard at a single type may well be wrong, and that is quicker to find in the code itself.
        is_single = len({each.bindings for each in sketch}) == 1
        outcome = prove(sketch, timeout / (15 if is_single else 2))
        if is_single and outcome.verdict == Verdict.UNKNOWN:
            if (quick := prove(instances := meaning.instances(), timeout / 6)).counterexample:
                return _describe(instances, quick)
            outcome = prove(sketch, timeout / 2)
        if outcome.verdict in (Verdict.PROVED, Verdict.BOUNDED):
            return _describe(sketch, outcome)
    try:
        instances = meaning.instances()
    except Unsupported as error:
        return Result(Verdict.UNSUPPORTED, reason=str(error))
    if sketch and (refutation := _at_a_failing_type(sketch, instances, timeout)):
        return _describe(instances, refutation)
    return _describe(instances, prove(instances, timeout)) if instances else Result(OUTSIDE_TYPES)


def _at_a_failing_type(
    sketch: Sequence[Instance], instances: Sequence[Instance], timeout: float
) -> Outcome | None:
    """A refutation at the first type whose sketch fails. The hard proofs at the others would hide it."""
    from .prove import prove

    types = list(dict.fromkeys(each.bindings for each in sketch if each.bindings))
    for bindings in types if len(types) > 1 else ():
        own = [each for each in sketch if each.bindings == bindings]
        if prove(own, timeout / len(types)).verdict == Verdict.UNSUPPORTED:
            numbers = [k for k, each in enumerate(instances) if each.bindings == bindings]
            outcome = prove([instances[k] for k in numbers], timeout / 2)
            found = outcome.counterexample
            return found and outcome._replace(counterexample=(numbers[found[0]], found[1]))
    return None


def _describe(instances: tuple[Instance, ...], outcome: Outcome) -> Result:
    result = Result(outcome.verdict, outcome.strategy, outcome.reason, outcome.shadowed, lanes=outcome.shapes)
    assumes = [*(text for instance in instances for text in instance.assumes), *outcome.used]
    hazards = [_hazard(instances[number], position, values) for number, position, values in outcome.hazards]
    result = result._replace(
        assumes=tuple(dict.fromkeys(assumes)), hazards=tuple(hazards), causes=outcome.causes
    )
    if not outcome.counterexample:
        return result
    number, values = outcome.counterexample
    instance = as_judged(instances[number], result)
    right = instances[number].rhs if instance.fault else instance.rhs
    left, right = instance.refinement[:2] if instance.refinement else (instance.lhs, right)
    return result._replace(
        reason=_failure(instance, values) or result.reason,
        assumes=result.assumes if result.causes else instance.assumes,
        counterexample=_counterexample(instance, values),
        refuted=(number, show(left), show(right)),
    )


def _failure(instance: Instance, values: dict[str, Any]) -> str:
    """Of the first demand that the values break. One that is always broken hides the variables of others."""
    if not instance.demands:
        return ""
    evaluator, known = evaluator_at(instance, values), set(variables(instance.as_written().rhs))
    judged = [(e, failure) for e, failure in instance.demands if known.issuperset(variables(e))]
    return next((failure for e, failure in judged if not evaluator.holds(e)), "")


def as_judged(instance: Instance, result: Result) -> Instance:
    """The instance in the form whose two sides differ at the result's counterexample."""
    if instance.fault:
        never = literal(False, BOOL.with_lanes(instance.lhs.type.lanes))
        return instance._replace(rhs=apply("require", never, instance.lhs))
    cause = result.cause or (Cause.OVERFLOW if instance.is_corner else None)
    return on_machine(instance, cause) if cause else instance


def evaluator_at(instance: Instance, values: dict[str, Any]) -> Evaluator:
    """`values` are JSON values for the variables and lane counts."""
    if instance.refinement:
        return Evaluator(from_shown(instance, values))
    conditions = (*instance.when, *(fact.condition for fact in instance.context))
    unknowns = Problem(conditions, instance.lhs, instance.rhs, instance.lane_symbols).unknowns()
    known = {v.value: from_json(values[v.value], v.type) for v in unknowns if v.value in values}
    # What is only shown, and that nothing constrains, may be anything.
    for v in variables(*(e for line in instance.lines for e in (*line.parts, line.when))):
        known.setdefault(v.value, values.get(v.value, zero_of(v.type)))
    return Evaluator({**{name: values[name] for name in instance.lane_symbols}, **known})


def _counterexample(instance: Instance, values: dict[str, Any]) -> dict[str, Any]:
    evaluator = evaluator_at(instance, values)
    left, right = evaluator.value(instance.lhs), evaluator.value(instance.rhs)
    if claim := instance.refinement:
        values = shown_values(claim, evaluator)
        left, right = shown_side(claim.left, evaluator), shown_side(claim.right, evaluator)
    named = {name: value for name, value in values.items() if name not in instance.lane_symbols}
    named |= {name: to_json(evaluator.value(e)) for name, e in instance.aliases}
    found = {
        "with": {**dict(instance.bindings), **{name: values[name] for name in instance.lane_symbols}},
        "values": named,
        "lhs": to_json(left),
        "rhs": to_json(right),
    }
    if instance.lines:
        found["lines"] = [
            [line.label, line.text.format(*(_shown(evaluator.value(e)) for e in line.parts))]
            for line in instance.lines
            if evaluator.holds(line.when)
        ]
    if isinstance(left, tuple) and right is not None:
        found["lane"] = [a == POISON or same_value(a, b) for a, b in zip(left, right, strict=True)].index(
            False
        )
    return found


def _shown(part: Any) -> str:
    return "unbounded" if part is None else show_value(part)


def _hazard(instance: Instance, position: int, values: dict[str, Any] | None) -> str:
    fold = instance.folds[position]
    if values is None:
        return f"{show(fold.expr)} was not shown to fit {fold.type}"
    return f"{show(fold.expr)} overflows {fold.type} at {show_assignment(values)}"


def show_assignment(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {show_value(value)}" for name, value in values.items())
