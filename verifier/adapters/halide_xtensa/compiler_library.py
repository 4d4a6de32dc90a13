"""Halide's own types, as the executor meets them in what builds a pattern, guards one or prints a call."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ...ir.expr import Expr, literal
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import Call, Fit, Library, Remark
from ...readers.cpp.syntax import Function, TypeName
from ...readers.cpp.syntax import Node as Syntax
from ...readers.cpp.values import NULL, CType, Items, Pointer, Value, concrete, constant
from . import halide_api as api
from . import halide_ir as ir
from .halide_ir import HalideNode
from .vision import Vision

REMARKS = {
    **dict.fromkeys(("internal_assert", "user_assert"), Remark.ASSERTS),
    **dict.fromkeys(("internal_error", "user_error"), Remark.STOPS),
    **dict.fromkeys(("debug", "user_warning"), Remark.LOGS),
}
# What Python raises when the C++ gives a function of `halide_api` something that it does not take.
_MISUSE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_VECTOR = CType("vector")


class KnownEnumerator(NamedTuple):
    """Such as `Call::absd`. `meaning` is what `halide_api` knows it as."""

    meaning: str


_CLASSES: dict[str, type] = {
    "Expr": HalideNode,
    "Type": Type,
    "Target": Vision,
    **dict.fromkeys(("Operator", "IntrinsicOp", "CallType", "halide_type_code_t"), KnownEnumerator),
}


def cannot_read(syntax: Syntax) -> Unsupported:
    return Unsupported(f"cannot read `{syntax}`")


def pointer_to(value: Value) -> Pointer:
    return Pointer(constant(value))


class CompilerLibrary(Library):
    """Everything is concrete. A primitive that is given anything else is not understood."""

    def __init__(self, vision: Vision) -> None:
        self.vision = vision

    def owns(self, type: TypeName) -> bool:
        return type.name in _CLASSES or type.name in api.NODE_KINDS or type.name == "string"

    def remark(self, name: str, node: Syntax) -> tuple[Remark, str] | None:
        return (REMARKS[name], "") if name in REMARKS else None

    def name(self, name: TypeName, node: Syntax) -> Value:
        if name.parts == ("target",):
            return self.vision
        if name.parts[-2:-1] == ("Call",) and name.name != "make":
            return KnownEnumerator(name.name)
        meaning = api.CONSTANTS.get(_spelling(name.parts))
        return meaning and KnownEnumerator(meaning)

    def primitive(self, call: Call) -> Value:
        name = _spelling((*call.qualifier, call.name))
        if methods := api.METHODS.get(call.owner.__class__):
            types = [each.scalar or each.name for each in call.arguments if isinstance(each, CType)]
            given = {"template": types[0]} if types else {}
            return _apply(methods.get(call.name), [call.owner, *call.values], given)
        if name == "get_target":
            return self.vision
        if call.owner is not None or call.arguments:
            return None
        if name in api.STAND_INS and not self._is_defined(call):
            return _apply(api.STAND_INS[name], call.values)
        return _apply(api.FUNCTIONS.get(name), call.values)

    def _is_defined(self, call: Call) -> bool:
        found = self.executor.frame.program.named(call.name)
        return any(isinstance(each, Function) and each.is_defined for each in found)

    def member(self, owner: Value, name: str, node: Syntax) -> Value:
        return _apply(api.FIELDS.get(name), [owner]) if isinstance(owner, HalideNode) else None

    def operator(self, symbol: str, values: list[Value], node: Syntax) -> Value:
        match values:
            case [Type(), Type()] | [KnownEnumerator(), KnownEnumerator()] if symbol in ("==", "!="):
                return literal((values[0] == values[1]) == (symbol == "=="), BOOL)
            case [HalideNode(), _] | [_, HalideNode()] if symbol in api.SHIFTS:
                return _apply(api.intrinsic, [api.SHIFTS[symbol], *values])
            case [HalideNode(), _] | [_, HalideNode()] if symbol in api.ARITHMETIC:
                return _apply(api.arithmetic, [api.ARITHMETIC[symbol], *values])
        return None

    def fit(self, type: CType, value: Value) -> Fit | None:
        if type.name in api.NODE_KINDS and isinstance(node := pointee(value), HalideNode):
            return Fit.EXACT if node.kind in api.NODE_KINDS[type.name] else Fit.NONE
        if type.pointers or (value.__class__ is Expr and not scalars.is_scalar(value)):
            return None
        if type.name == "Expr" and (scalars.is_scalar(value) or isinstance(pointee(value), HalideNode)):
            return Fit.CONSTRUCTED
        if _CLASSES.get(type.name) is value.__class__:
            return Fit.EXACT
        is_own = value.__class__ in _CLASSES.values()
        return Fit.NONE if is_own and (type.scalar or type.name in (*_CLASSES, "string", "vector")) else None

    def convert(self, type: CType, value: Value, node: Syntax) -> Value:
        if type.pointers:
            return None
        if _CLASSES.get(type.name) is value.__class__:
            return value
        return _apply(api.as_node, [value]) if type.name == "Expr" else None

    def construct(self, type: CType, values: list[Value], node: Syntax, name: str) -> Value:
        match type.name, values:
            case _ if type.pointers:
                return None
            case "Expr", []:
                return api.UNDEFINED
            case "Expr", [number] if concrete(number) is not None and number.type.wraps:
                return ir.constant(number.type, number.value)
            case "Type", [_, _, *_]:
                return _apply(api.FUNCTIONS["Type"], values)
        return self.convert(type, values[0], node) if len(values) == 1 else None


def _spelling(parts: tuple[str, ...]) -> str:
    return "::".join(part for part in parts if part not in ("", "Halide", "Internal", "ConciseCasts"))


def pointee(value: Value) -> Value:
    """What `pointer_to` was given."""
    place = value.target if isinstance(value, Pointer) and concrete(value.present) else None
    return place.cell.initial if place and place.const and not place.path else None


def _apply(function: api.Function | None, values: list[Value], named: Mapping[str, Any] = {}) -> Value:
    try:
        return function and _from_python(function(*map(_to_python, values), **named))
    except _MISUSE:
        return None


def _to_python(value: Value) -> Any:
    match value:
        case KnownEnumerator(meaning):
            return meaning
        case HalideNode() | Type() | Vision() | str():
            return value
        case Items(_, items):
            return list(map(_to_python, items))
        case Pointer() if isinstance(node := pointee(value), HalideNode):
            return node
    if (number := concrete(value)) is None:
        raise TypeError
    return number


def _from_python(result: Any) -> Value:
    match result:
        case bool():
            return literal(result, BOOL)
        case int():
            return literal(result, scalars.I32)
        case api.Pointer(target):
            return NULL if target is None else pointer_to(target)
        case HalideNode() | Type():
            return result
        case (int(), *_):
            return _numbers(result)
        case tuple():
            return Items(_VECTOR, result)
    return result


@lru_cache(maxsize=4)
def _numbers(listed: tuple[int, ...]) -> Items:
    """A loop reads the same lane numbers over and over."""
    return Items(_VECTOR, tuple(literal(number, scalars.I32) for number in listed))
