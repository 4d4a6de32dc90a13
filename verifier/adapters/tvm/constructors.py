"""Spells an expression as calls of TVM's node constructors, which fold nothing."""

from typing import Any, NamedTuple

from ...ir.expr import Expr, apply, literal
from ...ir.rule import Unsupported
from ...ir.types import Type
from .nodes import NODES, ON_BITS

CLASSES = {op: name for name, op in NODES.items()} | {"div": "Div"}
_BUILT_INS = {op: f"tirx.{name}" for name, op in ON_BITS.items()}
KINDS = {"i": "int", "u": "uint", "f": "float", "bf": "bfloat"}


class Node(NamedTuple):
    """`tirx.<name>(*arguments)`. An argument is an expression, a plain value, or a list of them."""

    name: str
    arguments: tuple[Any, ...]


def dtype(type: Type) -> str:
    if type.kind != "bool" and (type.kind not in KINDS or type.bits not in (8, 16, 32, 64)):
        raise Unsupported(f"the type {type}")
    name = "bool" if type.kind == "bool" else f"{KINDS[type.kind]}{type.bits}"
    return f"{name}x{type.lanes}" if type.lanes else name


def spell(e: Expr) -> Node:
    """One level of an expression that is neither a variable nor a call."""
    if e.op == "neg" and e.type.wraps:
        return spell(apply("sub", literal(0, e.type), *e.args))
    if e.op == "floor" and e.args[0].op == "div":
        return Node("FloorDiv", e.args[0].args)
    if e.op == "lit" and e.type.lanes:
        return Node("Broadcast", (literal(e.value, e.type.element), e.type.lanes.factor))
    if e.op == "lit":
        return Node("const", (e.value, dtype(e.type)))
    if e.op == "cast":
        return Node("Cast", (dtype(e.type), *e.args))
    if e.op in ("ramp", "broadcast") and not e.args[0].type.lanes:
        return Node(e.op.capitalize(), (*e.args, e.type.lane_count.factor))
    if e.op == "lane" and e.args[1].op == "lit":
        return Node("Shuffle", ([e.args[0]], [e.args[1].value]))
    if e.op == "concat":
        return Node("Shuffle", (list(e.args), list(range(e.type.lane_count.factor))))
    if e.op in _BUILT_INS:
        return Node("call_intrin", (dtype(e.type), _BUILT_INS[e.op], *e.args))
    if e.op == "floor":
        return Node("floor", e.args)
    if e.op not in CLASSES:
        raise Unsupported(f"`{e.op}` of {e.args[0].type}")
    return Node(CLASSES[e.op], e.args)
