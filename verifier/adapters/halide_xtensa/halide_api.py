"""The part of Halide's C++ interface that the patterns and their guards use, on Python values."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ...ir.expr import Expr, literal
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Lanes, Type
from . import halide_ir as ir
from .halide_ir import HalideNode
from .vision import Vision

Function = Callable[..., Any]

TYPE_CODES = {"Int": "i", "UInt": "u", "Float": "f"}
CONSTANTS = {
    **{f"Type::{name}": code for name, code in TYPE_CODES.items()},
    **{f"halide_type_{name.lower()}": code for name, code in TYPE_CODES.items()},
    **{f"VectorReduce::{name}": name.lower() for name in ("Add", "Mul", "Min", "Max")},
}
ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
SHIFTS = {"<<": "shift_left", ">>": "shift_right"}
_PLAIN_NODES = "Add Sub Mul Div Min Max Cast Select Shuffle Broadcast"
NODE_KINDS = {
    **{name: (name.lower(),) for name in _PLAIN_NODES.split()},
    "Call": ("intrinsic", "extern"),
    "VectorReduce": ("reduce",),
}
# `Expr()`.
UNDEFINED = HalideNode("undefined", BOOL)


class Pointer(NamedTuple):
    """A pointer to a node or to a number, which is null if `target` is None."""

    target: HalideNode | Expr | None


def as_node(value: object) -> HalideNode:
    if isinstance(value, int):
        return ir.constant(ir.INT32, value)
    if not isinstance(value, HalideNode) or value is UNDEFINED:
        raise TypeError
    return value


def _paired(a: object, b: object) -> tuple[HalideNode, HalideNode]:
    """A C++ integer is passed as an `int`, and then takes the type of the other operand."""
    if isinstance(b, int):
        return as_node(a), ir.constant(as_node(a).type, ir.INT32.wrap(b))
    return _paired(b, a)[::-1] if isinstance(a, int) else (as_node(a), as_node(b))


def arithmetic(kind: str, a: object, b: object) -> HalideNode:
    return ir.arithmetic(kind, *_paired(a, b))


def intrinsic(name: str, a: object, b: object) -> HalideNode:
    if name in ir.SHIFTS and isinstance(b, int) and b >= 0:
        b = ir.constant(as_node(a).type._replace(kind="u"), ir.INT32.wrap(b))
    return ir.binary_intrinsic(name, as_node(a), as_node(b))


def _type(code: str, bits: int, lanes: int = 1) -> Type:
    if code not in TYPE_CODES.values() or not 1 <= bits <= 64 or lanes < 0:
        raise ValueError
    return (BOOL if (code, bits) == ("u", 1) else Type(code, bits)).with_lanes(ir.lanes_of(lanes))


def _variable(type: Type, name: str) -> HalideNode:
    if name != "*":
        raise Unsupported(f"cannot read the named variable `{name}` in a pattern")
    return HalideNode("wild", type)


def _call(type: Type, name: str, args: list[object], call_type: str) -> HalideNode:
    if call_type != "PureExtern":
        raise Unsupported(f"cannot read a call of type {call_type}")
    return HalideNode("extern", type, tuple(map(as_node, args)), name)


def _reduce(op: str, x: HalideNode, lanes: int) -> HalideNode:
    return HalideNode("reduce", x.type.with_lanes(ir.lanes_of(lanes)), (x,), op)


def _concise(convert: Callable[[Type, HalideNode], HalideNode], element: Type, x: object) -> HalideNode:
    return convert(element.with_lanes(as_node(x).type.lanes), as_node(x))


def _constant_of(kind: str, x: HalideNode) -> Pointer:
    value = ir.constant_value(x)
    return Pointer(literal(value, Type(kind, 64)) if value is not None and x.type.kind == kind else None)


_INTEGERS = [Type(kind, bits) for kind in "iu" for bits in (8, 16, 32, 64)]
# Helpers that stand in where the checkout has no definition of its own.
STAND_INS: dict[str, Function] = {
    **{str(t): partial(_concise, ir.cast, t) for t in (*_INTEGERS, Type("f", 32), Type("f", 64))},
    **{f"{t}_sat": partial(_concise, ir.saturating_cast, t) for t in _INTEGERS},
    "with_commas": ", ".join,
}
FUNCTIONS: dict[str, Function] = {
    **{name: partial(_type, code) for name, code in TYPE_CODES.items()},
    **{name: partial(intrinsic, name) for name in ir.BINARY_INTRINSICS},
    **{name: partial(arithmetic, name) for name in ("min", "max")},
    # What the mutator or Halide's general lowering makes of an operand is checked where it is made.
    **dict.fromkeys(("mutate", "lower_intrinsic"), as_node),
    **{
        f"{base}::{name}": as_node for base in ("IRMutator", "IRGraphMutator") for name in ("visit", "mutate")
    },
    **dict.fromkeys(("IntImm::make", "UIntImm::make", "make_const"), ir.constant),
    "Type": _type,
    "cast": lambda type, x: ir.cast(type, as_node(x)),
    "saturating_cast": lambda type, x: ir.saturating_cast(type, as_node(x)),
    "abs": ir.absolute,
    "select": lambda condition, a, b: ir.select(condition, *_paired(a, b)),
    "Variable::make": _variable,
    "Broadcast::make": lambda x, lanes: ir.broadcast(as_node(x), ir.lanes_of(lanes)),
    "Call::make": _call,
    "VectorReduce::make": _reduce,
    "Shuffle::make": ir.shuffle,
    "Shuffle::make_concat": ir.concat,
    "Shuffle::make_slice": lambda x, start, stride, n: ir.shuffle(
        [x], range(start, start + n * stride, stride)
    ),
    "as_const_int": partial(_constant_of, "i"),
    "as_const_uint": partial(_constant_of, "u"),
}


def _downcast(node: HalideNode, *, template: str) -> Pointer:
    return Pointer(node if node.kind in NODE_KINDS[template] else None)


def _natural_vector_size(target: Vision, *, template: Type) -> int:
    return target.lanes(template)


def _is_intrinsic(node: HalideNode, name: str | None = None) -> bool:
    return node.kind == "intrinsic" and name in (None, node.value)


def _is_slice(node: HalideNode) -> bool:
    inputs = sum(arg.type.lane_count.factor for arg in node.args)
    return len(node.value) < inputs and ir.stride_of(node.value) is not None


FIELDS: dict[str, Function] = {
    "type": lambda node: node.type,
    "name": lambda node: node.value if node.kind in NODE_KINDS["Call"] else None,
    "args": lambda node: node.args,
    "vectors": lambda node: node.args,
    "indices": lambda node: node.value if node.kind == "shuffle" else None,
    "value": lambda node: node.args[0],
    "a": lambda node: node.args[0],
    "b": lambda node: node.args[1],
}
_OF_NODES: dict[str, Function] = {
    "type": lambda node: node.type,
    "defined": lambda node: node is not UNDEFINED,
    "same_as": lambda node, other: node is other,
    "as": _downcast,
    "is_intrinsic": _is_intrinsic,
    "is_slice": _is_slice,
    "is_concat": lambda node: node == ir.concat(node.args),
    "slice_begin": lambda node: node.value[0],
    "slice_stride": lambda node: ir.stride_of(node.value),
}
_OF_TYPES: dict[str, Function] = {
    "bits": lambda type: type.bits,
    "lanes": lambda type: type.lane_count.factor,
    "is_scalar": lambda type: not type.lanes,
    "is_vector": lambda type: bool(type.lanes),
    "is_bool": lambda type: type.kind == "bool",
    "is_int": lambda type: type.kind == "i",
    "is_uint": lambda type: type.kind in ("u", "bool"),
    "is_int_or_uint": lambda type: not type.is_float,
    "is_float": lambda type: type.is_float,
    "element_of": lambda type: type.element,
    "with_lanes": lambda type, lanes: type.with_lanes(ir.lanes_of(lanes)),
    "with_bits": lambda type, bits: _type(type.kind, bits, (type.lanes or Lanes()).factor),
    "with_code": lambda type, code: _type(code, type.bits, (type.lanes or Lanes()).factor),
    "can_represent": lambda type, value: type.lowest <= value <= type.highest,
}
_OF_TARGETS: dict[str, Function] = {"natural_vector_size": _natural_vector_size}
METHODS: dict[type, dict[str, Function]] = {HalideNode: _OF_NODES, Type: _OF_TYPES, Vision: _OF_TARGETS}
