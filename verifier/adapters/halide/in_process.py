"""What runs inside the process that holds Halide. A vector is a loop over its lanes, vectorized."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import halide as hl
import numpy

from ...ir.expr import Expr
from ...ir.rule import Unsupported
from ...ir.types import Type
from ...replay.trials.trial import Trial
from ...semantics.evaluate import lanes_of
from .constructors import CONVERSIONS, spell, type_name

_OPERATORS: dict[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt},
    **{">=": operator.ge, "&&": operator.and_, "||": operator.or_, "&": operator.and_, "|": operator.or_},
    **{"^": operator.xor, "<<": operator.lshift, ">>": operator.rshift, "!": hl.logical_not},
}


def identity() -> str:
    return str(getattr(hl, "__version__", "of unknown version"))


def run(trial: Trial, rows: Sequence[Mapping[str, Any]], stepwise: bool) -> list[Any]:
    """Stepwise, each node is stored before the next reads it, so that no rule sees two operators."""
    type, pipeline, values = trial.expr.type, _Pipeline(trial, stepwise), []
    function = pipeline.stage(trial.expr)
    for row in rows:
        pipeline.feed(row)
        lanes = numpy.asarray(function.realize([type.lane_count.factor])).tolist()
        values.append(tuple(lanes) if type.lanes else lanes[0])
    return values


def _type(type: Type) -> Any:
    name, bits = type_name(type)
    return getattr(hl, name)(bits)


def _constant(value: Any, type: Type) -> Any:
    return hl.cast(_type(type), hl.f64(value) if type.is_float else hl.i64(Type("i", 64).wrap(value)))


def _in_buffer(v: Expr) -> bool:
    """Python cannot set a Param of 16-bit floats."""
    return bool(v.type.lanes) or (v.type.is_float and v.type.bits == 16)


class _Pipeline:
    def __init__(self, trial: Trial, stepwise: bool) -> None:
        self._trial, self._stepwise = trial, stepwise
        self._inputs = {v: self._input(v) for v in trial.variables}
        self._stages: dict[Expr, Any] = {}

    def _input(self, v: Expr) -> Any:
        if _in_buffer(v):
            return hl.Buffer(_type(v.type), [v.type.lane_count.factor])
        parameter = hl.Param(_type(v.type))
        if v.value in self._trial.ranges:
            parameter.set_range(*(_constant(end, v.type) for end in self._trial.ranges[v.value]))
        return parameter

    def feed(self, row: Mapping[str, Any]) -> None:
        for v, holder in self._inputs.items():
            if _in_buffer(v):
                numpy.asarray(holder)[:] = lanes_of(row[v.value])
            else:
                holder.set(row[v.value])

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
            return hl.Expr(self.stage(e)[lane if e.type.lanes else 0])
        return self._node(e, lane)

    def _node(self, e: Expr, lane: Any) -> Any:
        if e.op == "lane" and e.args[1].op == "lit":
            return self._operand(e.args[0], hl.i32(e.args[1].value))
        if e.op == "concat" and not any(part.type.lanes for part in e.args):
            return hl.mux(lane, [self._operand(part, lane) for part in e.args])
        name, operands = spell(e)
        if name == "lit":
            return _constant(e.value, e.type)
        if name == "var" and _in_buffer(e):
            return self._inputs[e][hl.cast(hl.Int(32), lane if e.type.lanes else 0)]
        if name == "var":
            return hl.Expr(self._inputs[e])
        values = [self._operand(operand, lane) for operand in operands]
        if name == "broadcast":
            return values[0]
        if name == "ramp":
            return values[0] + hl.cast(_type(e.type), lane) * values[1]
        function = _OPERATORS.get(name) or getattr(hl, name, None)
        if function is None:
            raise Unsupported(f"`{name}`, which Halide's Python bindings lack")
        return function(_type(e.type), *values) if name in CONVERSIONS else function(*values)
