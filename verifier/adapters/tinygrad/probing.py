"""Evaluates an instance at a few telling values, to choose how the prover is asked. It decides nothing."""

import math
import random
from fractions import Fraction
from functools import cache
from typing import Any

from ...ir.expr import nodes, variables
from ...ir.rule import Instance
from ...ir.types import BOOL, INT, Type
from ...prover.problem import Problem
from ...semantics.evaluate import Evaluator
from ...semantics.floats import format_of

_SAMPLES, _MORE_SAMPLES = 6, 24
# As an `f64` it lies halfway between two `f32`s.
_ROUNDS_TWICE = 2**53 + 2**29 + 1
# The variables for the bounds of `x` are `x_min` and `x_max`.
ENDS = ("_min", "_max")


@cache
def _pool(type: Type, is_finite: bool) -> tuple[Any, ...]:
    if type == BOOL:
        return False, True
    if type.is_float:
        rounded = map(format_of(type).round, (0.0, -0.0, 0.0, -0.0, 1, -1, 0.1, -0.7, 0.3, 3, 7, 1000.1))
        return *rounded, *(() if is_finite else (math.nan, math.nan, math.inf, -math.inf))
    if type.kind == "real":
        return tuple(map(Fraction, _pool(INT, is_finite)))
    if type == INT:
        return 0, 1, 2, 3, 7, -1, -2, -5
    if type.bits == 64:
        return 0, 0, 1, 2, 3, 32, type.wrap(-1), type.lowest, type.highest, _ROUNDS_TWICE
    return (
        0,
        0,
        1,
        2,
        3,
        type.bits // 2,
        type.wrap(-1),
        type.lowest,
        type.highest,
        type.highest // 2 + 1,
        type.highest - 2,
    )


def fires(instance: Instance) -> bool:
    return fails(instance._replace(fault="it fires"))


def fails(instance: Instance, is_finite: bool = False, effort: int = 1) -> bool:
    return counterexample(instance, is_finite, effort) is not None


def counterexample(instance: Instance, is_finite: bool = False, effort: int = 1) -> dict[str, Any] | None:
    """With `is_finite`, only values count at which every float of the left side is finite."""
    problem = Problem(instance.when, instance.lhs, None if instance.fault else instance.rhs, ())
    free = variables(*problem.roots())
    floats = [e for e in nodes(instance.lhs) if e.type.is_float]
    equations = (each.args for each in instance.when if each.op == "eq")
    pinned = {a.value: b.value for a, b in equations if a.op == "var" and b.op == "lit"}
    tests = [e.args for e in nodes(*instance.when) if e.op == "le"]
    bounds = [
        (a, b) for pair in tests for a, b in (pair, pair[::-1]) if a.op == "var" and a.value.endswith(ENDS)
    ]
    is_rich = floats or any(e.op in ("shl", "shr") for e in nodes(instance.lhs))
    choose = random.Random(repr((instance.bindings, len(instance.when), effort))).choice
    for _ in range(effort * (_MORE_SAMPLES if is_rich else _SAMPLES)):
        values = {v.value: choose(_pool(v.type, is_finite)) for v in free} | pinned
        for end, subject in bounds:
            if subject.type == end.type and (own := Evaluator(values).value(subject)) is not None:
                wider = (min if end.value.endswith(ENDS[0]) else max)(own, values[end.value])
                values[end.value] = choose([own, own, own, wider])
        if problem.solved_by(values := values | pinned):
            computed = map(Evaluator(values).value, floats if is_finite else ())
            if all(value is None or math.isfinite(value) for value in computed):
                return values
    return None
