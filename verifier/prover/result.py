"""A rule's verdict in words and JSON values. It says nothing of the rule's place, so it can be cached."""

from typing import Any, NamedTuple

from verifier.ir.printer import show, show_value
from verifier.ir.rule import Instance, Meaning, Unsupported
from verifier.prover.outcome import Outcome, Verdict, from_json, to_json
from verifier.prover.problem import Problem
from verifier.semantics.arithmetic import same_value
from verifier.semantics.evaluate import Evaluator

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


def decide(meaning: Meaning, timeout: float) -> Result:
    # A run that finds everything in the cache never needs the prover.
    from verifier.prover.prove import prove

    try:
        instances = meaning.instances()
    except Unsupported as error:
        return Result(Verdict.UNSUPPORTED, reason=str(error))
    return _describe(instances, prove(instances, timeout)) if instances else Result(OUTSIDE_TYPES)


def _describe(instances: tuple[Instance, ...], outcome: Outcome) -> Result:
    result = Result(outcome.verdict, outcome.strategy, outcome.reason, outcome.shadowed, lanes=outcome.shapes)
    if outcome.counterexample:
        number, values = outcome.counterexample
        instance = instances[number]
        return result._replace(
            assumes=instance.assumes,
            counterexample=_counterexample(instance, values),
            refuted=(number, show(instance.lhs), show(instance.rhs)),
        )
    assumes = [text for instance in instances for text in instance.assumes]
    assumes += [instances[number].context[position].text for number, position in outcome.used]
    hazards = [_hazard(instances[number], position, values) for number, position, values in outcome.hazards]
    return result._replace(assumes=tuple(dict.fromkeys(assumes)), hazards=tuple(hazards))


def evaluator_at(instance: Instance, values: dict[str, Any]) -> Evaluator:
    """`values` are JSON values for the variables and lane counts."""
    conditions = (*instance.when, *(fact.condition for fact in instance.context))
    unknowns = Problem(conditions, instance.lhs, instance.rhs, instance.lane_symbols).unknowns()
    known = {v.value: from_json(values[v.value], v.type) for v in unknowns if v.value in values}
    return Evaluator({**{name: values[name] for name in instance.lane_symbols}, **known})


def _counterexample(instance: Instance, values: dict[str, Any]) -> dict[str, Any]:
    evaluator = evaluator_at(instance, values)
    left, right = evaluator.value(instance.lhs), None if instance.fault else evaluator.value(instance.rhs)
    named = {name: value for name, value in values.items() if name not in instance.lane_symbols}
    named |= {name: to_json(evaluator.value(e)) for name, e in instance.aliases}
    found = {
        "with": {**dict(instance.bindings), **{name: values[name] for name in instance.lane_symbols}},
        "values": named,
        "lhs": to_json(left),
        "rhs": to_json(right),
    }
    if isinstance(left, tuple) and right is not None:
        found["lane"] = list(map(same_value, left, right)).index(False)
    return found


def _hazard(instance: Instance, position: int, values: dict[str, Any] | None) -> str:
    fold = instance.folds[position]
    if values is None:
        return f"{show(fold.expr)} was not shown to fit {fold.type}"
    return f"{show(fold.expr)} overflows {fold.type} at {show_assignment(values)}"


def show_assignment(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {show_value(value)}" for name, value in values.items())
