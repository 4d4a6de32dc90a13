"""Turns a counterexample to a transfer function into expressions on which a real analysis goes wrong."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from math import isinf
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ...compiler.bounds.domain import UNKNOWN, Bounds
from ...ir.expr import (
    FALSE,
    Expr,
    all_of,
    apply,
    between,
    cast,
    literal,
    negation,
    rebuilder,
    variable,
    variables,
)
from ...ir.rule import Instance, Rule, Said
from ...ir.types import BOOL, Type
from ...prover.paths import PathDecider
from ...prover.result import Result, evaluator_at
from ...prover.search import search
from ...prover.solver import Budget
from ...semantics.evaluate import Evaluator, evaluate, lanes_of
from .counterexamples import problem_of
from .trial import Trial, on_machine

_SOLVER_SECONDS = 5.0
_INSTANCES = 6
_INPUTS = 64
_PLENTY, _REACH = 16, 300
_I32, _I64 = Type("i", 32), Type("i", 64)


class Claim(NamedTuple):
    """What is said of the expression of a trial, where the constraint holds."""

    trial: Trial
    constraint: Expr | None
    # The other kind of fact is left open.
    is_congruence: bool
    said: Bounds
    analysis: str = ""

    def broken_at(self) -> Trial | None:
        """The trial at its own inputs if they break the claim, and else at others in its ranges."""
        trial = self.trial
        near = [(value, *_ends(trial.ranges.get(name)), 0, 1) for name, value in trial.inputs.items()]
        for values in islice(product(*map(dict.fromkeys, near)), _INPUTS):
            inputs = dict(zip(trial.inputs, values, strict=True))
            is_in_range = all(low <= inputs[name] <= high for name, (low, high) in trial.ranges.items())
            is_own = inputs == trial.inputs
            if (is_own or (is_in_range and self.constraint is None)) and not _overflows(trial.expr, inputs):
                value = evaluate(trial.expr, inputs)
                if value is not None and not all(map(self.said.contains, lanes_of(value))):
                    return trial._replace(inputs=inputs)
        return None

    def test(self) -> Trial:
        """A truth that a simplifier which believes the claim takes to be false."""
        trial = self.trial
        value = next(lane for lane in lanes_of(trial.right) if not self.said.contains(lane))
        e = cast(_widened(trial.expr.type.element), trial.expr)
        if self.is_congruence and 0 < self.said.modulus <= e.type.highest:
            e, value = apply("floormod", e, literal(self.said.modulus, e.type)), value % self.said.modulus
        op = "eq" if self.is_congruence else "le" if value < self.said.low else "ge"
        truth = apply(op, e, literal(value, e.type))
        return trial._replace(
            expr=apply("select", self.constraint, truth, FALSE) if self.constraint else truth
        )


@runtime_checkable
class Analyzer(Protocol):
    """A compiler that can be asked what its analyses say."""

    def says(self, claim: Claim) -> Bounds: ...


def _ends(range: tuple[int, int] | None) -> tuple[int, ...]:
    """An operator may overflow at the lowest, and not at the next."""
    return (*range, range[0] + 1) if range else ()


def _widened(type: Type) -> Type:
    """Simplifiers do most with indices."""
    return next((t for t in (_I32, _I64) if type.highest <= t.highest), type)


def _overflows(e: Expr, inputs: Mapping[str, Any]) -> bool:
    """Compilers leave that undefined at 32 bits or more."""
    if e.op not in ("add", "sub", "mul", "shl", "neg", "totaldiv") or not e.type.is_wide_signed:
        return False
    wide = apply(e.op, *(cast(Type("i", 128), arg) for arg in e.args))
    return bool(evaluate(wide, inputs) != evaluate(e, inputs))


def claims(rule: Rule, result: Result) -> Iterator[tuple[Instance, Claim]]:
    """The most ordinary come first. Each says what the code that was read gives."""
    seen: list[Claim] = []
    for instance, values in _counterexamples(rule, result):
        for claim in _claims(instance, evaluator_at(instance, values)):
            if claim not in seen:
                seen.append(claim)
                yield instance, claim


def _counterexamples(rule: Rule, result: Result) -> Iterator[tuple[Instance, dict[str, Any]]]:
    assert result.refuted and result.counterexample
    instances = rule.meaning.instances()[result.refuted[0] :]
    decider = PathDecider(Budget(_SOLVER_SECONDS))
    found = 0
    for instance in instances:
        if not instance.setting or instance.doubt:
            continue
        problem = problem_of(instance)._replace(rhs=None if instance.fault else instance.rhs)
        if instance is not instances[0] and search(problem, decider, effort=0).values is None:
            continue
        solutions = [result.counterexample["values"]] * (instance is instances[0])
        for wish in _wishes(instance.setting.given):
            if (values := search(problem.given(wish), decider, effort=0).values) is not None:
                problem, solutions = problem.given(wish), [values, *solutions]
        yield from ((instance, values) for values in solutions)
        if (found := found + 1) == _INSTANCES or decider.budget.spent:
            return


def _wishes(given: Sequence[Said]) -> Iterator[Expr]:
    """For operands that are easy to build, and that are not folded away."""
    ends = [(said, end) for said in given if said.subject.type.wraps for end in (said.low, said.high) if end]
    typed = [(said.subject.type, said.value) for said in given if said.subject.type.wraps]
    yield all_of(between(type.lowest, value, type.highest) for type, value in typed)
    yield all_of(between(said.subject.type.lowest, end, said.subject.type.highest) for said, end in ends)
    yield from (between(1, said.modulus, _REACH) for said in given if said.modulus)
    yield all_of(negation(apply("eq", said.low, said.high)) for said in given if said.low and said.high)
    yield from (apply("ge", said.low, literal(_PLENTY)) for said in given[:1] if said.low)
    yield from (between(-_REACH, said.value, _REACH) for said in given)


def _bounds(facts: Sequence[Said], evaluator: Evaluator) -> Bounds:
    """The last of each kind of fact counts."""
    found = {
        part: value
        for said in facts
        for part, e in zip(Bounds._fields, (said.low, said.high, said.modulus, said.remainder), strict=True)
        if e and (value := evaluator.value(e)) is not None
    }
    return UNKNOWN._replace(**found)


def _claims(instance: Instance, evaluator: Evaluator) -> Iterator[Claim]:
    setting = instance.setting
    assert setting
    given = [said for said in setting.given if evaluator.holds(said.when)]
    values = {**evaluator.values, **{s.subject.value: evaluator.value(s.value) for s in given}}
    for claimed in setting.claimed:
        if not instance.fault and not evaluator.holds(claimed.when):
            continue
        roots = [on_machine(e, {}, _lanes(e, values)) for e in (claimed.subject, setting.constraint) if e]
        operands: dict[Expr, Expr] = {}
        parts: _Parts = {}
        for v in variables(*roots):
            known = _bounds([said for said in given if said.subject is v], evaluator)
            value = values.get(v.value, 0)
            if v.value in setting.literals or known.modulus == 0:
                operands[v] = literal(value, v.type)
            else:
                operands[v], own = _operand(v, value, known)
                parts |= own
        inputs = {name: part for name, (part, _) in parts.items()}
        ranges = {name: ends for name, (_, ends) in parts.items() if ends}
        subject, *constraint = map(rebuilder(lambda e: e, operands), roots)
        trial, is_congruence = Trial(subject, inputs, ranges), claimed.modulus is not None
        said = _bounds([claimed], evaluator)
        if step := abs(said.modulus):
            said = said._replace(modulus=step, residue=said.residue % step)
        yield Claim(trial, next(iter(constraint), None), is_congruence, said, setting.analysis)
        if instance.fault and not is_congruence:
            # What it says after a fault is not known, so the values furthest from its own are tried.
            yield from (
                Claim(trial, None, False, each, setting.analysis) for each in _without_extremes(trial)
            )


def _without_extremes(trial: Trial) -> Iterator[Bounds]:
    type = trial.expr.type
    if type.wraps:
        yield UNKNOWN._replace(high=type.highest - 1)
        yield UNKNOWN._replace(low=type.lowest + 1)


def _lanes(e: Expr, values: Mapping[str, Any]) -> dict[str, int]:
    return {name: values[name] for name in e.type.lane_count.symbols}


_Parts = dict[str, tuple[Any, tuple[int, int] | None]]


def _operand(v: Expr, value: Any, known: Bounds) -> tuple[Expr, _Parts]:
    """An expression of which an analysis knows this much, and the value and range of each variable in it."""
    type, name = v.type, v.value
    if not type.wraps:
        return v, {name: (bool(value) if type == BOOL else value, None)}

    def part(value: int, low: float, high: float) -> tuple[int, tuple[int, int] | None]:
        ends = int(max(low, type.lowest)), int(min(high, type.highest))
        return type.wrap(value), None if ends == (type.lowest, type.highest) else ends

    is_open = known.interval == UNKNOWN.interval
    low, high = max(known.low, 2 * type.lowest - type.highest), min(known.high, 2 * type.highest)
    if known.modulus > type.highest and type.bits < _I64.bits:
        wide, parts = _operand(variable(name, _I64), value, known)
        return cast(type, wide), parts
    if 1 < abs(step := known.modulus) <= type.highest and (step > 0 or is_open):
        multiple, base = variable(f"{name}_multiple", type), known.residue
        e = apply("mul", multiple, literal(step, type))
        ends = UNKNOWN.interval if is_open else (-((base - low) // step), (high - base) // step)
        return apply("add", e, literal(base, type)) if base else e, {
            multiple.value: part((value - base) // step, *ends)
        }
    if all(isinf(end) or type.lowest <= end <= type.highest for end in known.interval):
        return v, {name: part(value, known.low, known.high)}
    # Only arithmetic gives bounds that reach past those of the type.
    other = variable(f"{name}_other", type)
    if type.kind == "u" and low < 0:
        return apply("sub", v, other), {name: part(value, 0, high), other.value: part(0, 0, -low)}
    halves = value // 2, low // 2, high // 2
    rests = value - value // 2, low - low // 2, high - high // 2
    return apply("add", v, other), {name: part(*halves), other.value: part(*rests)}
