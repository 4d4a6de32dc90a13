"""Reads the expressions that a running TVM holds."""

import re
from collections.abc import Callable
from typing import Any

from ...ir.expr import Expr, apply, broadcast, cast, literal, ramp, variable
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Lanes, Type
from ...semantics.derived import concat, lane
from ...semantics.floats import format_of
from .constructors import KINDS
from .nodes import NODES, ON_BITS

_FIELDS = {"not": ("a",), "select": ("condition", "true_value", "false_value")}
_CALLS = ON_BITS | {"floor": "floor", "if_then_else": "select", "fabs": "abs", "sqrt": "sqrt"}


def read_type(name: str) -> Type:
    match = re.fullmatch(r"([a-z]+?)(\d*)(?:x(\d+))?", name)
    kinds = {long: short for short, long in KINDS.items()}
    if not match or match[1] not in (*kinds, "bool"):
        raise Unsupported(f"TVM's type {name}")
    element = BOOL if match[1] == "bool" else Type(kinds[match[1]], int(match[2]))
    return element.with_lanes(Lanes(int(match[3])) if match[3] else None)


def read_node(node: Any, read: Callable[[Any], Expr]) -> Expr:
    """`read` reads its operands."""
    kind, type = node.__class__.__name__, read_type(str(node.ty.dtype))
    match kind:
        case "Var":
            return variable(str(node.name), type)
        case "FloatImm":
            # TVM keeps the double that it was given.
            return literal(format_of(type).round(node.value), type)
        case "IntImm":
            return literal(type.wrap(node.value) if type.wraps else node.value, type)
        case "Cast":
            return cast(type.element, read(node.value))
        case "Broadcast":
            return broadcast(read(node.value), type.lane_count)
        case "Ramp":
            return ramp(read(node.base), read(node.stride), type.lane_count)
        case "Shuffle":
            vectors = [read(vector) for vector in node.vectors]
            lanes = [
                lane(v, literal(k)) if v.type.lanes else v
                for v in vectors
                for k in range(v.type.lane_count.factor)
            ]
            chosen = [lanes[int(index)] for index in node.indices]
            return concat(chosen) if type.lanes else chosen[0]
        case "Call" if node.op.name.endswith("large_uint_imm"):
            return literal(int(node.args[0]) + (int(node.args[1]) << 32), type)
        case "Call" if name := _CALLS.get(node.op.name.rpartition(".")[2]):
            op, operands = name, [read(argument) for argument in node.args]
        case _ if kind in NODES:
            op = "div" if kind == "Div" and type.is_float else NODES[kind]
            operands = [read(getattr(node, field)) for field in _FIELDS.get(op, ("a", "b"))]
        case _:
            raise Unsupported(f"TVM's {node.op.name}" if kind == "Call" else f"TVM's node {kind}")
    if op == "floordiv" and type.is_float:
        return apply("floor", apply("div", *operands))
    if op == "select" and type.lanes and not operands[0].type.lanes:
        operands[0] = broadcast(operands[0], type.lanes)
    return apply(op, *operands)
