"""Concrete inputs at which a rule fires, each marked with whether the rule is right there."""

import random
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..ir.expr import COMPARISONS, Expr, nodes
from ..ir.rule import Instance
from ..ir.types import Type
from ..prover.machine import in_range
from ..prover.problem import Problem
from ..prover.sampling import guided_samples, pool
from ..prover.shapes import small_shapes
from ..semantics.arithmetic import same_value
from ..semantics.evaluate import Evaluator

# Changes to a few variables reach what the prover's small and boundary values do not.
_STEPS = (-2, -1, 1, 2)
_MOST_CHANGES = 2
_TRIES_FOR_EACH = 6
# How often a change goes on to put a variable right beside what it is compared with.
_AT_THE_EDGE = 0.4
_LARGEST = 1 << 130


class Sample(NamedTuple):
    # The position of the instance in its rule.
    instance: int
    at: Evaluator
    right: bool


class Sampler:
    """Gives the same samples in every run."""

    def __init__(self, number: int, instance: Instance) -> None:
        self._number, self._instance = number, instance
        conditions = (*instance.when, *(fact.condition for fact in instance.context))
        self._firing = Problem(conditions, instance.lhs, None, instance.lane_symbols)
        self._unknowns = self._firing._replace(rhs=instance.rhs).unknowns()
        self._random = random.Random(number)
        self._literals = [e for e in nodes(*self._firing.roots(), instance.rhs) if e.op == "lit"]
        tests = [e.args for e in nodes(instance.lhs, instance.rhs, *instance.when) if e.op in COMPARISONS]
        self._compared = [
            (v, other)
            for pair in tests
            for v, other in (pair, pair[::-1])
            if v in self._unknowns and v.type.is_integer and not v.type.lanes
        ]
        self._seen: set[str] = set()

    def at(self, values: Mapping[str, Any]) -> Sample | None:
        """None if the rule does not fire there."""
        at, instance = Evaluator(values), self._instance
        if not all(map(at.holds, self._firing.conditions)) or not in_range(instance, at):
            return None
        left = at.value(instance.lhs)
        return None if left is None else Sample(self._number, at, same_value(left, at.value(instance.rhs)))

    def spread(self, count: int) -> list[Sample]:
        """At most `count`, from all over."""
        # The right side is there for its variables.
        whole = self._firing._replace(rhs=self._instance.rhs)
        found = [
            s for values in guided_samples(whole, small_shapes(whole), count // 3) if (s := self._new(values))
        ]
        for _ in range(_TRIES_FOR_EACH * count):
            if not found or len(found) >= count:
                break
            if sample := self._new(self._changed(self._random.choice(found[-count // 3 :]).at.values)):
                found.append(sample)
        return found

    def around(self, start: Sample, count: int) -> Iterator[Sample]:
        """A walk that keeps to inputs at which the rule is wrong, and shows what it passes."""
        wrong = [start]
        for _ in range(count):
            if sample := self._new(self._changed(self._random.choice(wrong).at.values)):
                wrong += [] if sample.right else [sample]
                yield sample

    def _new(self, values: Mapping[str, Any]) -> Sample | None:
        known = len(self._seen)
        self._seen.add(repr(values))
        return self.at(values) if len(self._seen) > known else None

    def _changed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        changed = dict(values)
        for v in (
            self._random.choices(self._unknowns, k=self._random.randint(1, _MOST_CHANGES))
            if self._unknowns
            else ()
        ):
            old = changed[v.value]
            if v.type.lanes:
                lane = self._random.randrange(len(old))
                changed[v.value] = (*old[:lane], self._other(v, old[lane]), *old[lane + 1 :])
            else:
                changed[v.value] = self._other(v, old)
        if self._compared and self._random.random() < _AT_THE_EDGE:
            v, other = self._random.choice(self._compared)
            if (edge := Evaluator(changed).value(other)) is not None and abs(edge) < _LARGEST:
                changed[v.value] = _wrapped(edge + self._random.choice((0, 0, -1, 1)), v.type)
        return changed

    def _other(self, v: Expr, old: Any) -> Any:
        type, choose = v.type.element, self._random.choice
        if not type.is_integer:
            return choose(pool(type, 2))
        magnitude = 1 << self._random.randint(2, type.bits if type.bits > 2 else 8)
        written = [e.value for e in self._literals if e.type.is_integer]
        near = choose([old, -old, 2 * old, *([choose(written)] if written else [])]) + choose((0, *_STEPS))
        new = choose((choose(pool(type, 2)), near, near, self._random.randint(-magnitude, magnitude)))
        return _wrapped(new, type)


def _wrapped(number: int, type: Type) -> int:
    return type.wrap(number) if type.wraps else number
