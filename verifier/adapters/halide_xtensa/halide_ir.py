"""Halide expressions, built as Halide's operators build them: with the casts and broadcasts that they add."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ...ir.rule import Unsupported
from ...ir.types import Lanes, Type

# In a pattern, zero lanes stand for any number of them.
ANY_LANES = Lanes(0)
INT32 = Type("i", 32)

_SAME_TYPES = """absd widening_add widening_sub saturating_add saturating_sub halving_add halving_sub
    rounding_halving_add"""
_SHIFTS = """shift_left shift_right rounding_shift_left rounding_shift_right widening_shift_left
    widening_shift_right"""
SAME_TYPES, SHIFTS = frozenset(_SAME_TYPES.split()), frozenset(_SHIFTS.split())
WIDEN_RIGHT = frozenset({"widen_right_add", "widen_right_sub", "widen_right_mul"})
BINARY_INTRINSICS = SAME_TYPES | SHIFTS | WIDEN_RIGHT | {"widening_mul"}


class HalideNode(NamedTuple):
    """`kind` is an arithmetic operator, or one of the following, with what `value` then holds.

    wild; var (its name); const (the number); cast; broadcast; select; intrinsic and extern (the name);
    reduce (the operator); shuffle (the lane numbers). Two kinds give a value and leave its syntax open:
    power (2 to the power of its scalar operand, in each lane) and widened (the value of its operand).
    """

    kind: str
    type: Type
    args: tuple[HalideNode, ...] = ()
    value: Any = None

    def walk(self) -> Iterator[HalideNode]:
        """In the order in which Halide's matcher visits them, which numbers the wildcards."""
        yield self
        for arg in self.args:
            yield from arg.walk()


def lanes_of(count: int) -> Lanes | None:
    return None if count == 1 else Lanes(count)


def covers(pattern: Type, type: Type) -> bool:
    return pattern.element == type.element and pattern.lanes in (ANY_LANES, type.lanes)


def broadcast(x: HalideNode, lanes: Lanes | None) -> HalideNode:
    if x.type.lanes:
        raise Unsupported("cannot read a broadcast of a vector")
    return HalideNode("broadcast", x.type.with_lanes(lanes), (x,)) if lanes else x


def constant(type: Type, value: int) -> HalideNode:
    if not type.wraps:
        raise Unsupported(f"cannot read a constant of type {type.element}")
    return broadcast(HalideNode("const", type.element, value=type.wrap(value)), type.lanes)


def constant_value(x: HalideNode) -> int | None:
    scalar = x.args[0] if x.kind == "broadcast" else x
    return int(scalar.value) if scalar.kind == "const" else None


def cast(type: Type, x: HalideNode) -> HalideNode:
    if x.type == type:
        return x
    if (value := constant_value(x)) is not None:
        return constant(type, value)
    if type.lanes and (not x.type.lanes or x.kind == "broadcast"):
        return broadcast(cast(type.element, x.args[0] if x.type.lanes else x), type.lanes)
    if type.lanes != x.type.lanes:
        raise Unsupported(f"cannot read a cast from {x.type} to {type}")
    return HalideNode("cast", type, (x,))


def _match_lanes(a: HalideNode, b: HalideNode) -> tuple[HalideNode, HalideNode]:
    lanes = a.type.lanes or b.type.lanes
    a, b = (x if x.type.lanes else broadcast(x, lanes) for x in (a, b))
    if a.type.lanes != b.type.lanes:
        raise Unsupported(f"cannot read operands of types {a.type} and {b.type}")
    return a, b


def _match_bits(a: HalideNode, b: HalideNode) -> tuple[HalideNode, HalideNode]:
    bits = max(a.type.bits, b.type.bits)
    a, b = _match_lanes(a, b)
    return cast(a.type._replace(bits=bits), a), cast(b.type._replace(bits=bits), b)


def _match_types(a: HalideNode, b: HalideNode) -> tuple[HalideNode, HalideNode]:
    a, b = _match_lanes(a, b)
    if a.type == b.type:
        return a, b
    if not (a.type.wraps and b.type.wraps):
        raise Unsupported(f"cannot read operands of types {a.type} and {b.type}")
    kind = "u" if a.type.kind == b.type.kind == "u" else "i"
    common = Type(kind, max(a.type.bits, b.type.bits), a.type.lanes)
    return cast(common, a), cast(common, b)


def arithmetic(kind: str, a: HalideNode, b: HalideNode) -> HalideNode:
    a, b = _match_types(a, b)
    return HalideNode(kind, a.type, (a, b))


def select(condition: HalideNode, a: HalideNode, b: HalideNode) -> HalideNode:
    a, b = _match_types(a, b)
    return HalideNode("select", a.type, (condition, a, b))


def absolute(x: HalideNode) -> HalideNode:
    if x.type.kind == "u":
        return x
    return HalideNode("intrinsic", x.type._replace(kind="u") if x.type.wraps else x.type, (x,), "abs")


def saturating_cast(type: Type, x: HalideNode) -> HalideNode:
    return HalideNode("intrinsic", type, (x,), "saturating_cast")


def binary_intrinsic(name: str, a: HalideNode, b: HalideNode) -> HalideNode:
    match = _match_types if name in SAME_TYPES else _match_lanes if name in WIDEN_RIGHT else _match_bits
    a, b = match(a, b)
    kind = a.type.kind
    if name == "widening_sub" or (name == "widening_mul" and b.type.kind == "i"):
        kind = "i"
    elif name == "absd":
        kind = "u"
    bits = a.type.bits * (2 if name.startswith("widening_") else 1)
    return HalideNode("intrinsic", Type(kind, bits, a.type.lanes), (a, b), name)


def shuffle(vectors: Sequence[HalideNode], indices: Sequence[int]) -> HalideNode:
    if not indices or not all(0 <= k < sum(v.type.lane_count.factor for v in vectors) for k in indices):
        raise Unsupported("cannot read a shuffle of lanes that its operands do not have")
    if len({v.type.element for v in vectors}) > 1:
        raise Unsupported("cannot read a shuffle of vectors of different types")
    return HalideNode(
        "shuffle", vectors[0].type.with_lanes(lanes_of(len(indices))), tuple(vectors), tuple(indices)
    )


def concat(vectors: Sequence[HalideNode]) -> HalideNode:
    return shuffle(vectors, range(sum(v.type.lane_count.factor for v in vectors)))


def stride_of(indices: Sequence[int]) -> int | None:
    """None unless the lane numbers are evenly spaced."""
    steps = {after - before for before, after in pairwise(indices)} or {1}
    return steps.pop() if len(steps) == 1 else None
