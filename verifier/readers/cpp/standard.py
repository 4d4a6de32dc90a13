"""The part of the standard library that rewriting code uses."""

from __future__ import annotations

import math
import re
import sys
from dataclasses import replace
from functools import partial, reduce
from typing import TYPE_CHECKING

from ...ir.expr import FALSE, TRUE, Expr, apply, cast, literal, negation
from ...ir.types import BOOL, INT, Type
from ...semantics.evaluate import fold
from . import scalars
from .library import VOID, Call
from .logic import both, choose, either
from .syntax import Node
from .tokens import word_set
from .values import (
    ABSENT,
    ANYWHERE,
    AUTO,
    BRACES,
    NULL,
    CType,
    Items,
    Location,
    Maybe,
    Pointer,
    Value,
    concrete,
    is_place,
    is_unknown,
    is_variable,
    place_of,
    scalar_ctype,
    type_argument,
    with_places,
    within,
)

if TYPE_CHECKING:
    from .calls import Calls

_LIMIT = re.compile(r"(U?)(INT(8|16|32|64)?|LL?ONG)_(MIN|MAX)")
# Methods of containers and strings, whose types are often not in the checkout.
_LOOKING = word_set(
    "back c_str compare contains count defined empty find front has_value length same_as size substr"
)
_COPYING = word_set("at emplace emplace_back erase insert push push_back reserve resize")
_CHECKED = re.compile(r"__builtin_(add|sub|mul)_overflow")
_COUNTS = re.compile(r"__builtin_(popcount|clz|ctz)(l{0,2})")
# C has only one of each of these, which would convert its argument to this type.
_IN_C = {"abs": scalars.I32, **dict.fromkeys(("fabs", "floor", "ceil"), scalars.DOUBLE)}
_LARGEST = {32: 3.4028234663852886e38, 64: sys.float_info.max}


def only_looks(call: Call) -> bool:
    return (
        is_unknown(call.owner)
        and call.name in _LOOKING
        and not any(isinstance(v, Pointer) and v.target and not v.target.const for v in call.values)
    )


def copies_arguments(call: Call) -> bool:
    return call.owner is not None and call.name in _COPYING


def constant_named(name: str) -> Value:
    if found := _LIMIT.fullmatch(name):
        type = Type("u" if found[1] else "i", int(found[3] or (32 if found[2] == "INT" else 64)))
        return scalars.promoted(literal(type.lowest if found[4] == "MIN" else type.highest, type))
    return {"nullopt": ABSENT, "NullOpt": ABSENT, "ignore": NULL}.get(name)


def function(executor: Calls, call: Call, is_standard: bool) -> Value:
    """Unless it `is_standard`, the call may also mean the C function of that name."""
    name, values, operands, node = call.name, call.values, call.operands, call.node
    wanted = call.arguments[0] if call.arguments else AUTO
    number = wanted.number if isinstance(wanted, CType) else None
    if call.qualifier[-1:] == ("numeric_limits",) and not values:
        return _limit(name, number)
    if call.qualifier not in ((), ("std",), ("",), ("", "std")):
        return None
    match name, *values:
        case ("move", moved) if is_variable(operands[0]) and any(map(_is_emptied, within([moved]))):
            executor.write(operands[0], executor.lose(node, moved), node)
            return moved
        case ("move" | "forward" | "as_const", _):
            return operands[0]
        case ("swap", a, b) if all(map(is_place, operands)):
            executor.write(operands[0], executor.copy(b, node), node)
            executor.write(operands[1], a, node)
            return VOID
        case ("make_pair" | "make_tuple", *_):
            types = call.arguments + tuple(
                executor.deduced(AUTO, each) for each in operands[len(call.arguments) :]
            )
            return executor.items(CType(name.removeprefix("make_"), arguments=types), operands, node)
        case ("make_optional", _):
            return executor.convert(CType("optional", arguments=call.arguments), operands[0], node)
        case ("tie", *_) if all(operand.__class__ is Location or operand is NULL for operand in operands):
            return Items(CType("tie"), tuple(NULL if each is NULL else Pointer(each) for each in operands))
        case ("get", Items(type, items)) if type.name != "tie" and concrete(wanted) in range(len(items)):
            position = concrete(wanted) or 0
            element = type_argument(type, 0 if type.name == "array" else position)
            return with_places(place_of(operands[0]), lambda place: place.part(position, element))
        case ("size", Items(_, items)):
            return literal(len(items), scalars.U64)
        case ("to_string", given) if concrete(given) is not None:
            return str(concrete(given))
        case ("min" | "max", Items(type, items)) if type is BRACES:
            values = list(items)
        case (_, a, b, Pointer(Location() as target)) if found := _CHECKED.fullmatch(name):
            return _checked(executor, found[1], a, b, target, node)
        case ("memcpy", Pointer(Location() as target), Pointer(Location() as source), size):
            return _copy_bits(executor, target, executor.read(source), size, node) and values[0]
        case (_, Expr() as x) if (found := _COUNTS.fullmatch(name)) and scalars.is_scalar(x) and x.type.wraps:
            x = scalars.convert(scalars.U64 if found[2] else scalars.U32, x)
            if found[1] != "popcount":
                executor.flow.fault(_apply("eq", x, literal(0, x.type)), "counts the zeros of 0", node)
            return scalars.convert(scalars.I32, _apply(found[1], x))
    if not values or not all(map(scalars.is_scalar, values)):
        return None
    if call.arguments:
        values = [executor.convert(wanted, value, node) for value in values] if number else []
    if not values or (not is_standard and _IN_C.get(name) not in (None, scalars.promoted(values[0]).type)):
        return None
    return _on_numbers(name, values)


def _is_emptied(value: Value) -> bool:
    """Whether moving it may change it."""
    return isinstance(value, str) or (isinstance(value, Items) and value.type.name == "vector")


def _checked(executor: Calls, op: str, a: Value, b: Value, target: Location, node: Node) -> Expr | None:
    """`__builtin_add_overflow` and the like: whether the exact result differs from the one that is stored."""
    type = (executor.type_of(target) or AUTO).number
    if not (type and type.wraps and all(scalars.is_scalar(x) and x.type.wraps for x in (a, b))):
        return None
    exact = fold(apply(op, fold(cast(INT, a)), fold(cast(INT, b))))
    stored = fold(apply(op, scalars.convert(type, a), scalars.convert(type, b)))
    executor.write(target, stored, node)
    return fold(apply("ne", exact, fold(cast(INT, stored))))


def _copy_bits(executor: Calls, target: Location, x: Value, size: Value, node: Node) -> Value:
    """From one whole integer to another of its size."""
    type = (executor.type_of(target) or AUTO).number
    if not (type and type.wraps and scalars.is_scalar(x) and x.type.wraps):
        return None
    if not type.bits == x.type.bits == 8 * (concrete(size) or 0):
        return None
    executor.write(target, scalars.convert(type, x), node)
    return VOID


def _on_numbers(name: str, values: list[Expr]) -> Value:
    first = values[0]
    if any(value.type != first.type for value in values):
        return None
    match name, len(values), first.type.is_float:
        case ("min" | "max", _, _):
            return reduce(partial(_extreme, name), values)
        case ("clamp", 3, False):
            return _extreme("min", _extreme("max", first, values[1]), values[2])
        case ("abs", 1, False) if scalars.promoted(first).type.kind == "i":
            return _apply("abs", scalars.promoted(first))
        case ("labs" | "llabs", 1, False):
            return _apply("abs", scalars.convert(scalars.I64, first))
        case ("abs" | "fabs", 1, True):
            return _apply("abs", first)
        case ("floor", 1, True):
            return _apply("floor", first)
        case ("ceil", 1, True):
            return _apply("neg", _apply("floor", _apply("neg", first)))
        case ("isnan", 1, True):
            return _apply("ne", first, first)
        case ("isinf" | "isfinite", 1, True):
            return _apply(
                "eq" if name == "isinf" else "lt", _apply("abs", first), literal(math.inf, first.type)
            )
    return None


def _apply(op: str, *operands: Expr) -> Expr:
    return fold(apply(op, *operands))


def _extreme(name: str, a: Expr, b: Expr) -> Expr:
    if a.type == BOOL:
        return both(a, b) if name == "min" else either(a, b)
    if a.type.is_float:
        # With a NaN, or two zeros, it is the first.
        return choose(_apply("lt", b, a) if name == "min" else _apply("lt", a, b), b, a)
    return _apply(name, a, b)


def _limit(name: str, type: Type | None) -> Value:
    if type is None:
        return None
    if type.is_float:
        number = {"max": _LARGEST[type.bits], "lowest": -_LARGEST[type.bits], "infinity": math.inf}.get(name)
    else:
        number = {"max": type.highest, "min": type.lowest, "lowest": type.lowest}.get(name)
    return None if number is None else literal(number, type)


def method(executor: Calls, call: Call) -> Value:
    owner, place, node = call.owner, call.place or place_of(call.owner), call.node
    match owner, call.name, *call.values:
        case (Maybe(present, _), "has_value" | "defined"):
            return present
        case (Maybe(present, _), "value"):
            executor.flow.require(present, node)
            return place.part("value", type_argument(place.type))
        case (Maybe(present, held), "value_or", other):
            type = type_argument(executor.type_of(place) or AUTO)
            type = scalar_ctype(held.type) if type == AUTO and scalars.is_scalar(held) else type
            value = executor.flow.branch(present, lambda: held, lambda: executor.convert(type, other, node))
            return executor.typed(value, type)
        case (Maybe(_, held), "reset"):
            executor.write(place, Maybe(FALSE, held), node)
            return VOID
        case (Items(_, sized) | str(sized), "size" | "length"):
            return literal(len(sized), scalars.U64)
        case (Items(_, sized) | str(sized), "empty"):
            return FALSE if sized else TRUE
        case (Items(type, items), "front" | "back") if items:
            return place.part(0 if call.name == "front" else len(items) - 1, type_argument(type))
        case (Items(type, items), "at", index) if (k := concrete(index)) is not None and 0 <= k < len(items):
            return place.part(k, type_argument(type))
        case (Items(type, items), "push_back" | "emplace_back", _):
            added = executor.convert(type_argument(type), call.operands[0], node)
            executor.write(place, Items(type, (*items, added)), node)
            return VOID
        case (Items(type, items), "pop_back" | "clear"):
            executor.write(place, Items(type, items[:-1] if call.name == "pop_back" else ()), node)
            return VOID
        case (Items(), "reserve", _):
            return VOID
        case (str(), "str" | "c_str"):
            return owner
    return None


def operator(executor: Calls, symbol: str, operands: list[Value], node: Node) -> Value:
    values = [executor.decayed(operand, executor.read(operand, node)) for operand in operands]
    match symbol, *values:
        case ("+", str(a), str(b)):
            return a + b
        case ("<<", str(text), added) if is_place(operands[0]):
            if (shown := _shown(added)) is None:
                executor.forget(operands[0], node, added)
            else:
                executor.write(operands[0], text + shown, node)
            return operands[0]
        case ("+" | "-", Pointer(Location(path=(*path, int(start))) as target, present), offset):
            if (distance := concrete(offset)) is not None:
                moved = start + distance if symbol == "+" else start - distance
                return Pointer(replace(target, path=(*path, moved)), present)
        case ("==" | "!=", a, b) if equal := _equal(a, b):
            return equal if symbol == "==" else negation(equal)
    return None


def _shown(value: Value) -> str | None:
    """What a stream prints."""
    if isinstance(value, str):
        return value
    if (number := concrete(value)) is None:
        return None
    return chr(number % 256) if value.type.bits == 8 else str(number)


def _equal(a: Value, b: Value) -> Expr | None:
    match a, b:
        case str(), str():
            return TRUE if a == b else FALSE
        case (Pointer() | Maybe(), Pointer() | Maybe()) if FALSE in (a.present, b.present):
            return negation(either(a.present, b.present))
        case Pointer(Location() as x), Pointer(Location() as y) if (same := _is_same(x, y)) is not None:
            neither = negation(either(a.present, b.present))
            return either(neither, both(a.present, b.present)) if same else neither
        case (Pointer() as pointer, other) | (other, Pointer() as pointer) if concrete(other) == 0:
            return negation(pointer.present)
        case Maybe(present, held), _ if scalars.is_scalar(held) and scalars.is_scalar(b):
            return both(present, scalars.binary("==", held, b) or FALSE)
        case _, Maybe() if scalars.is_scalar(a):
            return _equal(b, a)
    return None


def _is_same(a: Location, b: Location) -> bool | None:
    """Whether they have one address. None if that cannot be told."""
    if ANYWHERE in (a.cell.name, b.cell.name):
        return None
    if a.cell is not b.cell:
        # A constant may stand for an object elsewhere.
        return None if (a.const and b.const) or not (a.cell.name and b.cell.name) else False
    if a.path == b.path:
        return True
    are_siblings = len(a.path) == len(b.path) and a.path[:-1] == b.path[:-1]
    return False if are_siblings and isinstance(a.path[-1], int) else None
