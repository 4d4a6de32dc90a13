"""The concrete evaluator.

A value is a bool, an int, a Fraction (real), a float, or a tuple of those. None is undefined.
"""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from ..ir.expr import Expr, literal
from .bits import is_too_long
from .floats import format_of
from .table import OPERATORS

Values = Mapping[str, Any]
_EXACT = frozenset({"int", "bool", "real"})
_LAZY = ("select", "and", "or")
_STRICT = {op: operator.concrete for op, operator in OPERATORS.items() if op not in _LAZY}


def _scalar(op: str, e: Expr, *operands: Any) -> Any:
    result = OPERATORS[op].concrete(e, *operands)
    return result if result is None or e.type.kind in _EXACT else _in_type(e, result)


def _in_type(e: Expr, exact: Any) -> Any:
    # A double has over twice the precision of the narrower formats, so rounding twice is harmless.
    return e.type.wrap(exact) if e.type.wraps else format_of(e.type).round(exact)


def lanes_of(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


class Evaluator:
    """Evaluates expressions at one assignment of their variables."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self._known: dict[Expr, Any] = {}

    def holds(self, condition: Expr) -> bool:
        """Whether `condition` is defined and true in every lane."""
        value = self.value(condition)
        return all(value) if isinstance(value, tuple) else bool(value)

    def value(self, e: Expr) -> Any:
        args, known = e.args, self._known
        if not args:
            return self.values[e.value] if e.op == "var" else e.value
        if e in known:
            return known[e]
        if e.has_vectors or len(args) != 2 or e.op not in _STRICT:
            result = self._compute(e)
        else:
            # The commonest case by far, in few calls.
            a, b = self.value(args[0]), self.value(args[1])
            result = None if a is None or b is None else _STRICT[e.op](e, a, b)
            if result is not None and e.type.kind not in _EXACT:
                result = _in_type(e, result)
        known[e] = result
        return result

    def gave_up(self) -> bool:
        """Whether it took something for undefined that is only too large to compute."""
        shifts = [e for e, value in self._known.items() if value is None and e.op == "shl"]
        operands = [(e, *map(self.value, e.args)) for e in shifts]
        return any(
            is_too_long(e, *lane)
            for e, a, count in operands
            if a is not None and count is not None
            for lane in zip(lanes_of(a), lanes_of(count), strict=True)
        )

    def _compute(self, e: Expr) -> Any:
        op = e.op
        if op == "call":
            return self.value(e.args[0])
        if op in _LAZY and not e.type.lanes:
            first = self.value(e.args[0])
            if first is None:
                return None
            if op == "select":
                return self.value(e.args[1 if first else 2])
            return first if first == (op == "or") else self.value(e.args[1])
        operands = [self.value(arg) for arg in e.args]
        if None in operands:
            return None
        if op not in OPERATORS:
            lanes = self._across_lanes(e, operands)
        elif e.type.lanes:
            lanes = [_scalar(op, e, *lane) for lane in zip(*operands, strict=True)]
        else:
            return _scalar(op, e, *operands)
        if None in lanes:
            return None
        return tuple(lanes) if e.type.lanes else lanes[0]

    def _across_lanes(self, e: Expr, operands: list[Any]) -> list[Any]:
        count = e.type.lane_count.at(self.values)
        first = lanes_of(operands[0])
        match e.op:
            case "broadcast":
                return list(first) * (count // len(first))
            case "ramp":
                steps = [_convert_step(e, k) for k in range(count // len(first))]
                pairs = list(zip(first, lanes_of(operands[1]), strict=True))
                return [_scalar("add", e, b, _scalar("mul", e, k, s)) for k in steps for b, s in pairs]
            case "lane" | "slice":
                start, stride = operands[1], operands[2] if e.op == "slice" else 0
                positions = [start + stride * k for k in range(count)]
                return [first[k] if 0 <= k < len(first) else None for k in positions]
            case "concat":
                return [lane for operand in operands for lane in lanes_of(operand)]
            case "transpose":
                columns = e.value.at(self.values)
                return [lane for column in range(columns) for lane in first[column::columns]]
            case "reduce":
                size = len(first) // count
                groups = [first[k : k + size] for k in range(0, len(first), size)]
                return [reduce(lambda a, b: _scalar(e.value, e, a, b), group) for group in groups]
        raise AssertionError(f"no meaning for {e.op}")


def _convert_step(e: Expr, step: int) -> Any:
    return format_of(e.type).round(step) if e.type.is_float else step


def evaluate(e: Expr, values: Values) -> Any:
    return Evaluator(values).value(e)


def fold(e: Expr) -> Expr:
    """One step of constant folding on a scalar node. It keeps the value wherever `e` is defined."""
    args = e.args
    if e.op == "select" and args[0].op == "lit":
        return args[1] if args[0].value else args[2]
    if e.op in ("and", "or"):
        for this, other in (args, args[::-1]):
            if this.op == "lit":
                return this if this.value == (e.op == "or") else other
    if args and all(arg.op == "lit" for arg in args):
        value = _scalar(e.op, e, *(arg.value for arg in args))
        return e if value is None else literal(value, e.type)
    return e
