"""The part of Halide's and the standard library's C++ interface that the patterns and their guards use."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from verifier.frontends.xtensa import halide_ir as ir
from verifier.frontends.xtensa.halide_ir import Node
from verifier.frontends.xtensa.vision import Vision
from verifier.ir.rule import Unsupported
from verifier.ir.types import BOOL, Lanes, Type

Function = Callable[..., Any]

TYPE_CODES = {"Int": "i", "UInt": "u", "Float": "f"}
CONSTANTS = {
    **{f"Type::{name}": code for name, code in TYPE_CODES.items()},
    **{f"halide_type_{name.lower()}": code for name, code in TYPE_CODES.items()},
    **{f"VectorReduce::{name}": name.lower() for name in ("Add", "Mul", "Min", "Max")},
    "true": True,
    "false": False,
    "nullptr": None,
}
ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_NODE_KINDS = {"Call": ("intrinsic", "extern"), "Shuffle": ("shuffle",), "Broadcast": ("broadcast",)}


class Pointer(NamedTuple):
    """One that is not null, or an iterator that is not at the end."""

    target: Any


class Stream:
    def __init__(self) -> None:
        self.text = ""


def as_node(value: object) -> Node:
    if isinstance(value, int):
        return ir.constant(ir.INT32, value)
    if not isinstance(value, Node):
        raise TypeError
    return value


def _paired(a: object, b: object) -> tuple[Node, Node]:
    """A C++ integer takes the type of the other operand."""
    if isinstance(b, int):
        return as_node(a), ir.constant(as_node(a).type, b)
    return ir.constant(as_node(b).type, a) if isinstance(a, int) else as_node(a), as_node(b)


def arithmetic(kind: str, a: object, b: object) -> Node:
    return ir.arithmetic(kind, *_paired(a, b))


def intrinsic(name: str, a: object, b: object) -> Node:
    if name in ir.SHIFTS and isinstance(b, int) and b >= 0:
        b = ir.constant(as_node(a).type._replace(kind="u"), b)
    return ir.binary_intrinsic(name, as_node(a), as_node(b))


def _type(code: str, bits: int, lanes: int = 1) -> Type:
    if code not in TYPE_CODES.values() or not 1 <= bits <= 64 or lanes < 0:
        raise ValueError
    return (BOOL if (code, bits) == ("u", 1) else Type(code, bits)).with_lanes(ir.lanes_of(lanes))


def _variable(type: Type, name: str) -> Node:
    if name != "*":
        raise Unsupported(f"cannot read the named variable `{name}` in a pattern")
    return Node("wild", type)


def _call(type: Type, name: str, args: list[object], call_type: str) -> Node:
    if call_type != "PureExtern":
        raise Unsupported(f"cannot read a call of type {call_type}")
    return Node("extern", type, tuple(map(as_node, args)), name)


def _reduce(op: str, x: Node, lanes: int) -> Node:
    return Node("reduce", x.type.with_lanes(ir.lanes_of(lanes)), (x,), op)


def _concise(convert: Callable[[Type, Node], Node], element: Type, x: object) -> Node:
    return convert(element.with_lanes(as_node(x).type.lanes), as_node(x))


def _constant_of(kind: str, x: Node) -> Pointer | None:
    value = ir.constant_value(x)
    return Pointer(value) if value is not None and x.type.kind == kind else None


_INTEGERS = [Type(kind, bits) for kind in "iu" for bits in (8, 16, 32, 64)]
FUNCTIONS: dict[str, Function] = {
    **{name: partial(_type, code) for name, code in TYPE_CODES.items()},
    **{str(t): partial(_concise, ir.cast, t) for t in (*_INTEGERS, Type("f", 32), Type("f", 64))},
    **{f"{t}_sat": partial(_concise, ir.saturating_cast, t) for t in _INTEGERS},
    **{name: partial(intrinsic, name) for name in ir.BINARY_INTRINSICS},
    **{name: partial(arithmetic, name) for name in ("min", "max")},
    **dict.fromkeys(("std::move", "mutate"), lambda x: x),
    **dict.fromkeys(("std::string", "string", "std::to_string"), str),
    **dict.fromkeys(("IntImm::make", "UIntImm::make", "make_const"), ir.constant),
    "Type": _type,
    "Expr": as_node,
    "cast": lambda type, x: ir.cast(type, as_node(x)),
    "saturating_cast": ir.saturating_cast,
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
    "with_commas": ", ".join,
}


def _downcast(node: Node, *, template: str) -> Node | None:
    return node if node.kind in _NODE_KINDS[template] else None


def _is_intrinsic(node: Node, name: str | None = None) -> bool:
    return node.kind == "intrinsic" and name in (None, node.value)


def _is_slice(node: Node) -> bool:
    inputs = sum(arg.type.lane_count.factor for arg in node.args)
    return len(node.value) < inputs and ir.stride_of(node.value) is not None


# Fields and methods alike, since `op->type` and `e.type()` mean the same.
MEMBERS: dict[type, dict[str, Function]] = {
    Node: {
        "type": lambda node: node.type,
        "name": lambda node: node.value,
        "args": lambda node: list(node.args),
        "vectors": lambda node: list(node.args),
        "indices": lambda node: list(node.value),
        "value": lambda node: node.args[0],
        "a": lambda node: node.args[0],
        "b": lambda node: node.args[1],
        "defined": lambda node: True,
        "same_as": lambda node, other: node is other,
        "as": _downcast,
        "is_intrinsic": _is_intrinsic,
        "is_slice": _is_slice,
        "is_concat": lambda node: node == ir.concat(node.args),
        "slice_begin": lambda node: node.value[0],
        "slice_stride": lambda node: ir.stride_of(node.value),
    },
    Type: {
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
        "with_code": lambda type, code: _type(code, type.bits, (type.lanes or Lanes()).factor),
        "can_represent": lambda type, value: type.lowest <= value <= type.highest,
    },
    Vision: {"natural_vector_size": lambda target, *, template: target.lanes(target.c_type(template))},
    list: {"size": len, "push_back": list.append},
    str: {"find": str.find},
    dict: {
        "find": lambda table, key: Pointer(table[key]) if key in table else None,
        "end": lambda table: None,
        "count": lambda table, key: int(key in table),
        "at": lambda table, key: table[key],
    },
    Pointer: {"second": lambda entry: entry.target},
    Stream: {"str": lambda stream: stream.text},
}
