"""The part of the standard library that rewriting code uses."""

from __future__ import annotations

import math
import re
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from verifier.frontends.cpp import scalars
from verifier.frontends.cpp.library import VOID, Call
from verifier.frontends.cpp.logic import both, choose, either
from verifier.frontends.cpp.syntax import Node
from verifier.frontends.cpp.values import (
    ABSENT,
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
    merge,
    place_of,
)
from verifier.ir.expr import FALSE, TRUE, Expr, apply, literal, negation
from verifier.ir.types import BOOL, Type
from verifier.semantics.evaluate import fold

if TYPE_CHECKING:
    from verifier.frontends.cpp.calls import Calls

_LIMIT = re.compile(r"(U?)(INT(8|16|32|64)?|LL?ONG)_(MIN|MAX)")
# Methods of containers and strings, whose types are often not in the checkout.
_LOOKING = frozenset(
    [
        "back",
        "c_str",
        "compare",
        "contains",
        "count",
        "defined",
        "empty",
        "find",
        "front",
        "has_value",
        "length",
        "same_as",
        "size",
        "substr",
    ]
)
_COPYING = frozenset(
    ["at", "emplace", "emplace_back", "erase", "insert", "push", "push_back", "reserve", "resize"]
)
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


def function(executor: Calls, call: Call) -> Value:
    name, values, operands, node = call.name, call.values, call.operands, call.node
    if call.qualifier[-1:] == ("numeric_limits",) and not values:
        return _limit(
            name,
            call.arguments[0].number if call.arguments and isinstance(call.arguments[0], CType) else None,
        )
    if call.qualifier not in ((), ("std",), ("",)):
        return None
    match name, *values:
        case ("move" | "forward" | "as_const", _):
            return operands[0]
        case ("swap", a, b) if all(map(is_place, operands)):
            executor.write(operands[0], b, node)
            executor.write(operands[1], a, node)
            return VOID
        case ("make_pair" | "make_tuple", *_):
            return Items(CType(name.removeprefix("make_")), tuple(values))
        case ("make_optional", held):
            return Maybe(TRUE, held)
        case ("tie", *_) if all(operand.__class__ is Location or operand is NULL for operand in operands):
            return Items(CType("tie"), tuple(NULL if each is NULL else Pointer(each) for each in operands))
        case ("get", Items(_, items)) if call.arguments and (k := concrete(call.arguments[0])) in range(
            len(items)
        ):
            return operands[0].part(k or 0) if operands[0].__class__ is Location else items[k or 0]
        case ("to_string", number) if concrete(number) is not None:
            return str(concrete(number))
        case ("min" | "max", Items(type, items)) if type is BRACES:
            values = list(items)
    if not values or not all(map(scalars.is_scalar, values)):
        return None
    if call.arguments and isinstance(call.arguments[0], CType) and (number := call.arguments[0].number):
        values = [scalars.convert(number, value) for value in values]
    return _on_numbers(name, values, executor, call)


def _on_numbers(name: str, values: list[Expr], executor: Calls, call: Call) -> Value:
    first = values[0]
    if any(value.type != first.type for value in values):
        return None
    match name, len(values), first.type.is_float:
        case ("min" | "max", _, False):
            for value in values[1:]:
                first = (
                    fold(apply(name, first, value))
                    if first.type != BOOL
                    else (both if name == "min" else either)(first, value)
                )
            return first
        case ("min" | "max", 2, True):
            a, b = values[::-1] if name == "min" else values
            return choose(fold(apply("lt", a, b)), values[1], first)
        case ("clamp", 3, False):
            return fold(apply("min", fold(apply("max", first, values[1])), values[2]))
        case ("abs" | "llabs" | "labs", 1, False) if first.type.kind == "i" or first.type.bits < 32:
            return fold(
                apply(
                    "abs", scalars.promoted(first) if name == "abs" else scalars.convert(scalars.I64, first)
                )
            )
        case ("abs" | "fabs" | "floor", 1, True):
            return fold(apply(name.removeprefix("f") if name == "fabs" else name, first))
        case ("ceil", 1, True):
            return fold(apply("neg", fold(apply("floor", fold(apply("neg", first))))))
        case ("isnan", 1, True):
            return fold(apply("ne", first, first))
        case ("isinf" | "isfinite", 1, True):
            size, infinity = fold(apply("abs", first)), literal(math.inf, first.type)
            return fold(apply("eq" if name == "isinf" else "lt", size, infinity))
    return None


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
            return place.part("value")
        case (Maybe(present, held), "value_or", other):
            type = executor.type_of(held) or AUTO
            return merge(present, held, executor.convert(type, other, node))
        case (Maybe(), "reset"):
            executor.write(place, ABSENT, node)
            return VOID
        case (Items(_, sized) | str(sized), "size" | "length"):
            return literal(len(sized), scalars.U64)
        case (Items(_, sized) | str(sized), "empty"):
            return FALSE if sized else TRUE
        case (Items(type, items), "front" | "back") if items:
            return place.part(0 if call.name == "front" else len(items) - 1, _element(type))
        case (Items(type, items), "at", index) if (k := concrete(index)) is not None and 0 <= k < len(items):
            return place.part(k, _element(type))
        case (Items(type, items), "push_back" | "emplace_back", _):
            added = executor.convert(_element(type), call.operands[0], node)
            executor.write(place, replace(owner, items=(*items, added)), node)
            return VOID
        case (Items(_, items), "pop_back" | "clear"):
            executor.write(place, replace(owner, items=items[:-1] if call.name == "pop_back" else ()), node)
            return VOID
        case (Items(), "reserve", _):
            return VOID
        case (str(), "str" | "c_str"):
            return owner
    return None


def _element(type: CType) -> CType:
    return next((each for each in type.arguments[:1] if isinstance(each, CType)), AUTO)


def operator(executor: Calls, symbol: str, operands: list[Value], node: Node) -> Value:
    values = [executor.read(operand, node) for operand in operands]
    equal = None
    match symbol, *values:
        case ("+", str(a), str(b)):
            return a + b
        case ("<<", str(text), added) if is_place(operands[0]):
            shown = (
                added
                if isinstance(added, str)
                else None
                if concrete(added) is None
                else chr(added.value)
                if added.type.bits == 8
                else str(concrete(added))
            )
            if shown is None:
                executor.forget(operands[0], node, added)
            else:
                executor.write(operands[0], text + shown, node)
            return operands[0]
        case ("==" | "!=", str(a), str(b)):
            equal = TRUE if a == b else FALSE
        case ("==" | "!=", Pointer() | Maybe() as a, Pointer() | Maybe() as b) if FALSE in (
            a.present,
            b.present,
        ):
            equal = negation(either(a.present, b.present))
        case ("==" | "!=", Pointer(Location() as a, first), Pointer(Location() as b, second)) if (
            first is second is TRUE and not (a.const and b.const)
        ):
            equal = (
                TRUE
                if (a.cell, a.path) == (b.cell, b.path)
                else FALSE
                if a.cell.name and b.cell.name and a.cell is not b.cell
                else None
            )
        case ("==" | "!=", Maybe(present, held), other) | ("==" | "!=", other, Maybe(present, held)) if (
            scalars.is_scalar(held) and isinstance(other, Expr) and scalars.is_scalar(other)
        ):
            equal = both(present, scalars.binary("==", held, other) or FALSE)
    return equal and (equal if symbol == "==" else negation(equal))
