"""What runs inside the process that holds Halide. A vector is a loop over its lanes, vectorized."""

import operator
from collections.abc import Callable
from typing import Any

import halide as hl
import numpy

from verifier.ir.expr import Expr
from verifier.ir.rule import Unsupported
from verifier.ir.types import Type
from verifier.replay.upstream.halide_syntax import CONVERSIONS, spell, type_name
from verifier.replay.upstream.trial import Trial
from verifier.semantics.evaluate import lanes_of

_OPERATORS: dict[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt},
    **{">=": operator.ge, "&&": operator.and_, "||": operator.or_, "&": operator.and_, "|": operator.or_},
    **{"^": operator.xor, "<<": operator.lshift, ">>": operator.rshift, "!": hl.logical_not},
}


def run(trial: Trial, stepwise: bool) -> Any:
    """Stepwise, each node is stored before the next reads it, so that no rule sees two operators."""
    type = trial.expr.type
    function = _Pipeline(trial, stepwise).stage(trial.expr)
    lanes = numpy.asarray(function.realize([type.lane_count.factor])).tolist()
    return tuple(lanes) if type.lanes else lanes[0]


def _type(type: Type) -> Any:
    name, bits = type_name(type)
    return getattr(hl, name)(bits)


def _constant(value: Any, type: Type) -> Any:
    return hl.cast(_type(type), hl.f64(value) if type.is_float else hl.i64(Type("i", 64).wrap(value)))


class _Pipeline:
    def __init__(self, trial: Trial, stepwise: bool) -> None:
        self._trial, self._stepwise = trial, stepwise
        self._inputs = {v: self._input(v) for v in trial.variables}
        self._stages: dict[Expr, Any] = {}

    def _input(self, v: Expr) -> Any:
        value = self._trial.inputs[v.value]
        if v.type.lanes:
            buffer = hl.Buffer(_type(v.type), [v.type.lanes.factor])
            numpy.asarray(buffer)[:] = lanes_of(value)
            return buffer
        parameter = hl.Param(_type(v.type))
        parameter.set(value)
        if v.value in self._trial.ranges:
            parameter.set_range(*(_constant(end, v.type) for end in self._trial.ranges[v.value]))
        return parameter

    def stage(self, e: Expr) -> Any:
        if e not in self._stages:
            function, lane = hl.Func().compute_root(), hl.Var()
            self._stages[e] = function
            if e.op == "reduce":
                self._reduce(e, function, lane)
            else:
                function[lane] = self._node(e, lane)
            function.bound(lane, 0, e.type.lane_count.factor)
            if e.type.lane_count.factor > 1 and not self._stepwise:
                function.vectorize(lane)
        return self._stages[e]

    def _reduce(self, e: Expr, function: Any, lane: Any) -> None:
        neutral = {"add": 0, "mul": 1, "and": 1, "or": 0}.get(e.value)
        if neutral is None:
            raise Unsupported(f"a reduction by `{e.value}`")
        size = e.args[0].type.lane_count.factor // e.type.lane_count.factor
        group = hl.RDom([hl.Range(0, size)])
        function[lane] = _constant(neutral, e.type)
        combine = _OPERATORS[spell(Expr(e.value, e.type, e.args * 2)).name]
        function[lane] = combine(function[lane], self._operand(e.args[0], lane * size + group.x))
        if not self._stepwise:
            function.update().atomic().vectorize(group.x)

    def _operand(self, e: Expr, lane: Any) -> Any:
        if e.op == "reduce" or (self._stepwise and e.args):
            return self.stage(e)[lane if e.type.lanes else 0]
        return self._node(e, lane)

    def _node(self, e: Expr, lane: Any) -> Any:
        name, operands = spell(e)
        if name == "lit":
            return _constant(e.value, e.type)
        if name == "var":
            return hl.Expr(self._inputs[e][hl.Expr(lane)] if e.type.lanes else self._inputs[e])
        values = [hl.Expr(self._operand(operand, lane)) for operand in operands]
        if name == "broadcast":
            return values[0]
        if name == "ramp":
            return values[0] + hl.cast(_type(e.type), lane) * values[1]
        function = _OPERATORS.get(name) or getattr(hl, name, None)
        if function is None:
            raise Unsupported(f"`{name}`, which Halide's Python bindings lack")
        return function(_type(e.type), *values) if name in CONVERSIONS else function(*values)
