"""The built-in functions of the rule language, and the types that each operator takes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ...ir.expr import Expr, apply, broadcast, call, cast, literal, nodes, ramp
from ...ir.source import InputError, Place
from ...ir.types import BOOL, INT, Lanes, Type
from ...semantics import derived, poison, rounding
from ...semantics.bits import is_on_unbounded_bits
from . import literals
from .literals import Open, Value, close, mismatch, with_one_type
from .parser import DIVISIONS
from .scope import Scope, checked_lanes
from .syntax import SyntaxNode

_BITS = ("i", "u")
_INTEGERS = ("int", *_BITS)
_FLOATS = ("f", "bf")
_NUMBERS = (*_INTEGERS, *_FLOATS)
_OPERAND_KINDS = {
    op: kinds
    for ops, kinds in [
        ("add sub mul neg abs min max lt le gt ge ramp", _NUMBERS),
        ("eq ne", ("bool", *_NUMBERS)),
        ("and or not", ("bool",)),
        ("bitand bitor bitxor", ("bool", *_INTEGERS)),
        ("bitnot shl shr", _INTEGERS),
        ("popcount clz ctz", _BITS),
        ("gcd", ("int",)),
        (DIVISIONS, _INTEGERS),
        ("div floor", _FLOATS),
        (" ".join(rounding.OPERATORS), _FLOATS),
    ]
    for op in ops.split()
}
# The functions that a `def` may not replace. It may replace the others, so that adding one breaks no file.
CORE_FUNCTIONS = {"min", "max", "abs", "select", "cast", "satcast", "bitcast", "width", "minval", "maxval"}
CORE_FUNCTIONS |= {"ramp", "broadcast", "lane", *DIVISIONS.split()}


def _check_kind(op: str, type: Type, node: SyntaxNode) -> None:
    kinds = _OPERAND_KINDS[op]
    if type.kind in kinds:
        return
    if op == "div" and type.is_integer:
        raise InputError("integers have no `/`", node.place, f"choose a rounding: {DIVISIONS}")
    hint = "cast the operands to a type that has it"
    if kinds == ("bool",):
        hint = "it takes bool; compare first, as in `x != 0`"
    elif type.kind == "int" and "i" in kinds:
        hint = "int has no width; use a type such as i64"
    raise InputError(f"`{node.text}` does not take {type}", node.place, hint)


def checked(op: str, node: SyntaxNode) -> Callable[..., Expr]:
    def build(*operands: Expr) -> Expr:
        _check_kind(op, operands[0].type, node)
        return apply(op, *operands)

    return build


def wrong_count(node: SyntaxNode, parameters: str) -> InputError:
    message = f"`{node.text}` does not take {len(node.args)} argument{'s' * (len(node.args) != 1)}"
    return InputError(message, node.place, f"the form is {node.text}({parameters})")


class Arguments(NamedTuple):
    node: SyntaxNode
    scope: Scope
    infer: Callable[[SyntaxNode, Scope], Value]
    nan_choice: Callable[[Expr, Type], Expr]
    choice_name: Callable[[str], str]

    def values(self, start: int = 0, stop: int | None = None) -> list[tuple[Value, Place]]:
        return [(self.infer(arg, self.scope), arg.place) for arg in self.node.args[start:stop]]

    def expr(self, position: int, type: Type | None = None) -> Expr:
        arg = self.node.args[position]
        return close(self.infer(arg, self.scope), type, arg.place)

    def vector(self, position: int) -> Expr:
        e = self.expr(position)
        if not e.type.lanes:
            raise self.error(
                f"expected a vector, found {e.type}", "broadcast(x, n) makes a vector of a scalar"
            )
        return e

    def type(self) -> Type:
        return self.scope.type(self.node.args[0])

    def lanes(self, position: int) -> Lanes:
        return self.scope.lanes(self.node.args[position])

    def error(self, message: str, hint: str) -> InputError:
        return InputError(message, self.node.place, hint)


class BuiltIn(NamedTuple):
    parameters: str
    build: Callable[[Arguments], Value]

    def apply(self, arguments: Arguments) -> Value:
        given = len(arguments.node.args)
        names = self.parameters.split(", ")
        least = sum(not (n == "..." or n.endswith("?")) for n in names)
        if given < least or (given > len(names) and "..." not in names):
            raise wrong_count(arguments.node, self.parameters)
        return self.build(arguments)


def _lane_wise(a: Arguments) -> Value:
    return with_one_type(a.values(), checked(a.node.text, a.node))


def _conditional(a: Arguments) -> Value:
    condition = a.expr(0)
    if condition.type.kind != "bool":
        raise InputError(
            f"expected bool, found {condition.type}", a.node.args[0].place, "compare, as in `x != 0`"
        )

    def build(*arms: Expr) -> Expr:
        lanes = arms[0].type.lanes
        if condition.type.lanes not in (None, lanes):
            raise mismatch(condition.type, BOOL.with_lanes(lanes), a.node.args[0].place)
        spread = broadcast(condition, lanes) if lanes and not condition.type.lanes else condition
        return apply(a.node.text, spread, *arms)

    value = with_one_type(a.values(1), build)
    if isinstance(value, Open) and condition.type.lanes:
        return value._replace(default=value.default.with_lanes(condition.type.lanes))
    return value


def _chosen(a: Arguments) -> Value:
    name = a.choice_name(a.node.text)
    if a.node.text == "freeze":
        return with_one_type(a.values(), lambda x: poison.freeze(x, name))
    return with_one_type(a.values(), lambda x, y: poison.either(x, y, name))


def _open_operand(value: Open, target: Type, wraps: bool) -> Expr:
    exact = value.at(value.default.with_lanes(target.lanes))
    # As in cast(u8, ~0 >> 1), which is about the bits of the target.
    if wraps and target.wraps and any(map(is_on_unbounded_bits, nodes(exact))):
        with suppress(InputError):
            return value.at(target)
    return exact


def _conversion(a: Arguments) -> Value:
    target = a.type()
    ((value, place),) = a.values(1)
    if isinstance(value, Open):
        try:
            value = _open_operand(value, target, a.node.text == "cast")
        except InputError:
            # In the target type, it would wrap before it could saturate.
            if a.node.text == "satcast":
                raise
            # As in cast(u8, clz(3)), where `int` will not do.
            value = close(value, target, place)
    if value.type.lanes != target.lanes:
        hint = f"a cast keeps the lane count; write {target.with_lanes(value.type.lanes)}"
        raise a.error(f"cannot cast {value.type} to {target}", hint)
    if a.node.text == "cast":
        return cast(target.element, value)
    return call("satcast", derived.saturating_cast(target.element, value), value)


def _directed_cast(a: Arguments) -> Value:
    target, x = a.type(), a.expr(1)
    if not target.is_float or x.type.kind not in (*_BITS, *_FLOATS) or x.type.lanes != target.lanes:
        hint = "it makes a float of an iN, a uN or a float, and keeps the lane count"
        raise a.error(f"`{a.node.text}` cannot cast {x.type} to {target}", hint)
    return Expr(a.node.text, target, (x,))


def _bitcast(a: Arguments) -> Value:
    target, x = a.type(), a.expr(1)
    widths = [type.lane_count.times(Lanes(type.bits)) for type in (x.type, target)]
    if widths[0] != widths[1] or not target.bits:
        hint = "both types need the same total width, and int has none"
        raise a.error(f"cannot bitcast {x.type} to {target}", hint)
    return call("bitcast", derived.bitcast(target, x, a.nan_choice), x)


def _limit(a: Arguments) -> Value:
    type = a.type()
    if type.kind == "int":
        raise a.error("int has no limits", "use a type such as i64")
    value = derived.limits(type)[a.node.text == "maxval"]
    return Open(lambda wanted: literal(value, wanted if wanted.element == type else type), type)


def _vector_of(
    a: Arguments, operands: list[tuple[Value, Place]], times: Lanes, build: Callable[..., Expr]
) -> Value:
    """A function whose result has `times` as many lanes as its operands."""
    value = with_one_type(operands, build)
    if isinstance(value, Expr):
        checked_lanes(value.type.lane_count, a.node.place)
        return value
    at, inner = value.at, value.default.lanes
    default = value.default.with_lanes(checked_lanes(value.default.lane_count.times(times), a.node.place))
    return Open(cache(lambda wanted: at(wanted.with_lanes(inner))), default, value.depth)


def _broadcast(a: Arguments) -> Value:
    count = a.lanes(1)
    return _vector_of(a, a.values(0, 1), count, lambda x: broadcast(x, count))


def _ramp(a: Arguments) -> Value:
    count = a.lanes(2)

    def build(base: Expr, stride: Expr) -> Expr:
        _check_kind("ramp", base.type, a.node)
        return ramp(base, stride, count)

    return _vector_of(a, a.values(0, 2), count, build)


def _joined(a: Arguments) -> Value:
    def build(*parts: Expr) -> Expr:
        return (
            call("interleave", derived.interleave(parts), *parts)
            if a.node.text == "interleave"
            else derived.concat(parts)
        )

    return _vector_of(a, a.values(), Lanes(len(a.node.args)), build)


def _index(a: Arguments, position: int, vector: Expr) -> Expr:
    index = a.expr(position)
    if not index.type.is_integer or index.type.lanes:
        raise mismatch(index.type, INT, a.node.args[position].place)
    count = vector.type.lane_count
    if index.op == "lit" and (index.value < 0 or (not count.symbols and index.value >= count.factor)):
        raise InputError(
            f"{vector.type} has no lane {index.value}", a.node.args[position].place, "lanes count from 0"
        )
    return cast(INT, index)


def _lane(a: Arguments) -> Value:
    vector = a.vector(0)
    return derived.lane(vector, _index(a, 1, vector))


def _shuffle(a: Arguments) -> Value:
    vector = a.vector(0)
    indices = [_index(a, position, vector) for position in range(1, len(a.node.args))]
    checked_lanes(Lanes(len(indices)), a.node.place)
    return call(
        "shuffle", derived.concat([derived.lane(vector, index) for index in indices]), vector, *indices
    )


def _slice(a: Arguments) -> Value:
    vector = a.vector(0)
    return derived.slice_of(vector, _index(a, 1, vector), a.expr(2, INT), a.lanes(3))


def _reduce(a: Arguments) -> Value:
    vector, op = a.vector(0), a.node.text.removeprefix("reduce_")
    if op == "xor" or (op in ("and", "or") and vector.type.kind != "bool"):
        op = f"bit{op}"
    _check_kind(op, vector.type, a.node)
    groups = a.lanes(1) if len(a.node.args) > 1 else None
    if groups and not vector.type.lane_count.over(groups):
        raise a.error(
            f"cannot reduce {vector.type} to {groups} lanes", "the new lane count must divide the old"
        )
    return Expr("reduce", vector.type.with_lanes(groups), (vector,), op)


FUNCTIONS = {
    **{name: BuiltIn("a, b", _lane_wise) for name in ("min", "max", "gcd", *DIVISIONS.split())},
    **{name: BuiltIn("x", _lane_wise) for name in ("abs", "floor", "popcount", "clz", "ctz")},
    **{
        f"reduce_{op}": BuiltIn("v, lanes?", _reduce)
        for op in ("add", "mul", "min", "max", "and", "or", "xor")
    },
    "fma": BuiltIn("a, b, c", _lane_wise),
    "sqrt": BuiltIn("x", _lane_wise),
    **{
        f"{name}_{direction}": BuiltIn(parameters, _lane_wise)
        for name, parameters in {
            "add": "a, b",
            "mul": "a, b",
            "div": "a, b",
            "fma": "a, b, c",
            "sqrt": "x",
        }.items()
        for direction in rounding.DIRECTIONS
    },
    **{f"cast_{direction}": BuiltIn("T, x", _directed_cast) for direction in rounding.DIRECTIONS},
    "select": BuiltIn("condition, a, b", _conditional),
    "require": BuiltIn("condition, x", _conditional),
    "poison_if": BuiltIn("condition, x", _conditional),
    "is_poison": BuiltIn("x", lambda a: poison.is_poison(a.expr(0))),
    "freeze": BuiltIn("x", _chosen),
    "either": BuiltIn("a, b", _chosen),
    "cast": BuiltIn("T, x", _conversion),
    "satcast": BuiltIn("T, x", _conversion),
    "bitcast": BuiltIn("T, x", _bitcast),
    "width": BuiltIn("T", lambda a: literals.integer(a.scope.width(a.node.args[0]), a.node.place)),
    "minval": BuiltIn("T", _limit),
    "maxval": BuiltIn("T", _limit),
    "broadcast": BuiltIn("x, lanes", _broadcast),
    "ramp": BuiltIn("base, stride, lanes", _ramp),
    "lane": BuiltIn("v, i", _lane),
    "shuffle": BuiltIn("v, i, ...", _shuffle),
    "slice": BuiltIn("v, start, stride, lanes", _slice),
    "concat": BuiltIn("a, b, ...", _joined),
    "interleave": BuiltIn("a, b, ...", _joined),
    "[": BuiltIn("a, ...", _joined),
}
