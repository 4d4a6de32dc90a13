"""The operators, on operands that have been evaluated."""

from __future__ import annotations

from dataclasses import replace

from verifier.frontends.cpp import scalars, standard
from verifier.frontends.cpp.library import Call
from verifier.frontends.cpp.memory import as_const
from verifier.frontends.cpp.names import Names
from verifier.frontends.cpp.syntax import Enum, Function, Node
from verifier.frontends.cpp.values import (
    ANYWHERE,
    Cell,
    Choice,
    CType,
    Items,
    Location,
    Maybe,
    Pointer,
    Struct,
    Value,
    concrete,
    is_unknown,
    place_of,
    unknown,
)
from verifier.ir.expr import TRUE, literal, negation

_ONE = literal(1, scalars.I32)


class Operators(Names):
    def operate(self, symbol: str, operands: list[Value], node: Node) -> Value:
        values = [self.read(operand, node) for operand in operands]
        for position, value in enumerate(values):
            if value.__class__ is Choice:
                before, after = operands[:position], operands[position + 1 :]
                return self.flow.split(value, lambda arm: self.operate(symbol, [*before, arm, *after], node))  # noqa: B023
        if (result := self._overloaded(symbol, operands, values, node)) is not None:
            return result
        if all(map(scalars.is_scalar, values)):
            if len(values) == 2 and (fault := scalars.fault(symbol, *values)):
                self.flow.fault(*fault, node)
            result = (scalars.unary if len(values) == 1 else scalars.binary)(symbol, *values)
        elif (result := self.library.operator(symbol, values, node)) is None:
            result = (
                negation(self.truth(values[0], node))
                if symbol == "!"
                else standard.operator(self, symbol, operands, node)
            )
        if result is not None:
            return result
        if symbol == ">>" and is_unknown(values[0]):
            self.forget_reachable(operands, node)
        return unknown(node, *values)

    def _overloaded(self, symbol: str, operands: list[Value], values: list[Value], node: Node) -> Value:
        program, name = self.frame.program, f"operator{symbol}"
        declared = any(
            value.__class__ is Struct
            or (operand.__class__ is Location and isinstance(operand.type.definition, Enum))
            for operand, value in zip(operands, values, strict=True)
        )
        if not declared and (name not in program.own.named or all(map(scalars.is_scalar, values))):
            return None
        if isinstance(values[0], Struct) and (methods := self.methods(values[0].type, name)):
            this = (
                operands[0]
                if operands[0].__class__ is Location
                else self.new_cell("", values[0].type, values[0])
            )
            if (
                result := self.call_best(methods, Call(name, operands[1:], values[1:], node), this)
            ) is not None:
                return result
        found = program.named(name) if declared else program.own.named[name]
        free = [each for each in found if isinstance(each, Function) and program.is_namespace(each.scope)]
        call = Call(name, operands, values, node)
        return self.call_best([c.function for c in self.sure(free, call)], call, None)

    def _unary(self, node: Node, operand: Value) -> Value:
        symbol = node.text
        if symbol in ("*", "->"):
            return self._dereference(symbol, operand, node)
        if symbol == "&":
            return self.flow.split(
                operand, lambda each: Pointer(each) if each.__class__ is Location else each
            )
        if symbol not in ("++", "--"):
            return self.operate(symbol, [operand], node)
        before = self.read(operand, node)
        if isinstance(before, Struct):
            self.forget_reachable([operand], node)
            return unknown(node, before)
        place = self.assign(operand, symbol[0], _ONE, node)
        return before if node.kind == "postfix" else place

    def _dereference(self, symbol: str, operand: Value, node: Node) -> Value:
        value = self.read(operand, node)
        if value.__class__ is Choice:
            return self.flow.split(value, lambda arm: place_of(self._dereference(symbol, arm, node)))
        if isinstance(value, Pointer | Maybe):
            self.flow.require(value.present, node)
            if isinstance(value, Pointer):
                return value.target
            return operand.part("value") if operand.__class__ is Location else value.value
        if is_unknown(value):
            return Location(Cell(ANYWHERE, initial=value))
        return self.operate(symbol, [operand], node)

    def _index(self, owner: Value, index: Value, node: Node) -> Value:
        whole, position = self.read(owner, node), self.read(index, node)
        if (
            isinstance(whole, Pointer)
            and whole.target
            and whole.target.path
            and isinstance(whole.target.path[-1], int)
        ):
            start = whole.target.path[-1]
            return self._index(
                replace(whole.target, path=whole.target.path[:-1]),
                self.operate("+", [position, literal(start, scalars.I64)], node),
                node,
            )
        if not (isinstance(whole, Items) and scalars.is_scalar(position)):
            if is_unknown(whole) and owner.__class__ is Location:
                return owner.part("[]")
            return self.operate("[]", [owner, index], node)
        place = place_of(owner)
        element = whole.type.arguments[0] if whole.type.arguments else CType("auto")

        def from_(k: int) -> Value:
            if k == len(whole.items):
                self.flow.fault(TRUE, "reads past the end of an array", node)
            here = scalars.binary("==", position, literal(k, scalars.I32))
            assert here
            return self.flow.branch(here, lambda: place.part(k, element), lambda: from_(k + 1))

        known = concrete(position)
        return from_(known if known is not None and 0 <= known < len(whole.items) else 0)

    def assign(self, place: Value, symbol: str, given: Value, node: Node) -> Value:
        """`symbol` is that of a compound assignment, or empty."""
        if place.__class__ is Choice:
            return self.flow.split(place, lambda each: self.assign(each, symbol, given, node))
        old = self.read(place, node)
        if (
            isinstance(old, Items)
            and old.type.name == "tie"
            and isinstance(new := self.read(given, node), Items)
        ):
            for target, item in zip(old.items, new.items, strict=False):
                if target.target:
                    self.assign(target.target, "", item, node)
            return place
        if isinstance(old, Struct):
            values = [old, self.read(given, node)]
            if (result := self._overloaded(f"{symbol}=", [place, given], values, node)) is not None:
                return result
        value = self.operate(symbol, [place, given], node) if symbol else given
        if place.__class__ is not Location:
            self.forget_reachable([place, as_const(value)], node)
            return unknown(node)
        type = (
            place.type
            if place.type.name != "auto" or place.type.pointers
            else self.type_of(old) or place.type
        )
        self.write(place, self.convert(type.bare, value, node), node)
        return place
