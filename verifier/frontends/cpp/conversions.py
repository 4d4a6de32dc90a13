"""Conversions between types."""

from __future__ import annotations

from dataclasses import replace

from verifier.frontends.cpp import scalars
from verifier.frontends.cpp.fits import OPTIONALS, SEQUENCES, STRINGS, TUPLES, Fits, _spelling
from verifier.frontends.cpp.library import Call, Fit
from verifier.frontends.cpp.memory import as_const
from verifier.frontends.cpp.syntax import Class, Function, Node
from verifier.frontends.cpp.values import (
    ABSENT,
    ANYWHERE,
    AUTO,
    BRACES,
    NULL,
    UNKNOWN,
    Ambient,
    Cell,
    Choice,
    Closure,
    CType,
    Items,
    Location,
    Maybe,
    Named,
    Pointer,
    Struct,
    Value,
    concrete,
    constant,
    is_place,
    is_unknown,
    unknown,
)
from verifier.ir.expr import TRUE, Expr
from verifier.ir.types import BOOL

MAX_ITEMS = 4096


class Conversions(Fits):
    def call_best(self, functions: list[Function], call: Call, this: Location | None) -> Value:
        """None if no overload takes these arguments."""
        raise NotImplementedError

    def construct(
        self, type: CType, operands: list[Value], node: Node, braces: bool = False, name: str = ""
    ) -> Value:
        raise NotImplementedError

    def truth(self, operand: Value, node: Node) -> Expr:
        value = self.read(operand, node)
        if value.__class__ is Expr and value.type == BOOL:
            return value
        if isinstance(value, Pointer | Maybe):
            return value.present
        if isinstance(value, Closure | Named):
            return TRUE
        result: Expr = self.convert(CType("bool", BOOL), value, node)
        return result

    def bind(self, type: CType, operand: Value, node: Node) -> Value:
        """Where a reference of that type refers to."""
        is_const = type.const and not type.pointers
        if is_place(operand) and self._refers_to(type, operand):
            return as_const(operand) if is_const else operand
        value = self.convert(type.bare, operand, node)
        if is_const:
            return constant(value, self.type_of(value) or AUTO if type.name == "auto" else type.bare)
        if is_unknown(self.read(operand, node)) and not is_place(operand):
            return Location(Cell(ANYWHERE, initial=value))
        return Location(Cell("temporary", type.bare, value), (), type.bare)

    def _refers_to(self, type: CType, place: Value) -> bool:
        """False if a conversion makes a temporary."""
        if place.__class__ is Choice:
            return self._refers_to(type, place.then) and self._refers_to(type, place.otherwise)
        if type.name == "auto" or (not type.const and type.reference == "&"):
            return True
        return self.fit(type, place) is Fit.EXACT

    def convert(self, type: CType, operand: Value, node: Node) -> Value:
        """A copy, as a value of the type."""
        value = self.read(operand, node)
        if value.__class__ is Choice:
            return self.flow.split(value, lambda arm: self.convert(type, arm, node))
        if value.__class__ is Expr and (number := type.number) and value.type.bits and not value.type.lanes:
            self.flow.fault(
                scalars.conversion_fault(number, value), "converts a float that does not fit", node
            )
            return scalars.convert(number, value)
        if type.name == "auto":
            return self._copy(value, node)
        if (own := self.library.convert(type, value, node)) is not None:
            return own
        if isinstance(value, Items) and value.type is BRACES:
            return self.construct(type, list(value.items), node, braces=True)
        if type.pointers:
            return self._pointer(type, value, node)
        if is_unknown(value):
            return Expr("unknown", type.scalar, (value,), value.value) if type.scalar else value
        if type.scalar == BOOL and (truth := self._truth_of(value, node)) is not None:
            return truth
        if isinstance(value, Struct) and not self._is_a(value.type, type):
            converters = self.methods(value.type, f"operator {_spelling(type)}")
            if (made := self.call_best(converters, Call("", [], [], node), constant(value))) is not None:
                return made
        return self._object(type, operand, value, node)

    def _truth_of(self, value: Value, node: Node) -> Expr | None:
        return value.present if isinstance(value, Pointer | Maybe) else self.library.truth(value, node)

    def _copy(self, value: Value, node: Node) -> Value:
        if isinstance(value, Closure) and value.copies:
            own = {name: value.names[name] for name in value.copies}
            copies = {name: replace(p, cell=Cell(name, p.type, self.read(p))) for name, p in own.items()}
            return replace(value, names={**value.names, **copies})
        if isinstance(value, Struct) and self._copies_by_hand(value.type):
            return unknown(node, value)
        return value

    def _copies_by_hand(self, type: CType) -> bool:
        special = [*self.methods(type, type.name), *self.methods(type, "operator=")]
        return any(
            f.is_defined
            and len(f.parameters) == 1
            and (own := f.parameters[0].type)
            and own.name == type.name
            for f in special
        )

    def _pointer(self, type: CType, value: Value, node: Node) -> Value:
        if concrete(value) == 0:
            return NULL
        if isinstance(value, Pointer) and value.target:
            pointee = value.target.type
            if type.pointers == 1 and type.scalar and pointee.number not in (None, type.scalar):
                self.forget_reachable([value], node)
                return unknown(node)
            return (
                replace(value, target=as_const(value.target)) if type.const and type.pointers == 1 else value
            )
        return value

    def _object(self, type: CType, operand: Value, value: Value, node: Node) -> Value:
        match value:
            case Struct() if self._is_a(value.type, type):
                # A copy of only the base would forget the derived class.
                return self._copy(value, node) if value.type.name == type.name else unknown(node, value)
            case Maybe(present, held) if type.name in OPTIONALS:
                inner = _argument(type, 0)
                return Maybe(
                    present, self.flow.branch(present, lambda: self.convert(inner, held, node), _nothing)
                )
            case _ if type.name in OPTIONALS:
                return ABSENT if value is NULL else Maybe(TRUE, self.convert(_argument(type, 0), value, node))
            case Items(_, items) if type.name in TUPLES | SEQUENCES:
                return self._items(type, list(items), node)
            case Closure() | Named() if type.name == "function":
                return self._copy(value, node)
            case str() if type.name in STRINGS:
                return value
            case Ambient():
                return value
        if isinstance(type.definition, Class):
            return self.construct(type, [operand], node)
        return unknown(node, value, type=type.scalar or UNKNOWN)

    def _items(self, type: CType, given: list[Value], node: Node) -> Items:
        types = [_argument(type, k if type.name in TUPLES else 0) for k in range(len(given))]
        converted = [self.convert(each, item, node) for each, item in zip(types, given, strict=True)]
        size = concrete(type.arguments[1]) if type.name == "array" and type.arguments[1:] else None
        missing = min(size or 0, MAX_ITEMS) - len(given)
        filler = [self.construct(_argument(type, 0), [], node, braces=True)] * missing if missing > 0 else []
        return Items(type.bare._replace(const=False), (*converted, *filler))


def _nothing() -> None:
    return None


def _argument(type: CType, position: int) -> CType:
    given = type.arguments[position] if position < len(type.arguments) else AUTO
    return given if isinstance(given, CType) else AUTO
