"""The operators, on operands that have been evaluated."""

from __future__ import annotations

from dataclasses import replace

from ...ir.expr import FALSE, Expr, literal, negation
from . import scalars, standard
from .flow import NULL_POINTER
from .library import Call, Fit
from .memory import as_const, first_choice
from .names import Names
from .overloads import Candidate
from .syntax import Enum, Function, Node
from .values import (
    AUTO,
    UNDEDUCED,
    UNKNOWN,
    Choice,
    CType,
    Element,
    Items,
    Location,
    Maybe,
    Named,
    Pointer,
    Struct,
    Value,
    anywhere,
    concrete,
    constant,
    declared_type,
    is_place,
    is_unknown,
    place_of,
    type_argument,
    unknown,
    with_places,
)

_ARITHMETIC = frozenset({"+", "-", "*", "<<"})
_ZERO, _ONE = literal(0, scalars.I32), literal(1, scalars.I32)


class Operators(Names):
    def operate(self, symbol: str, operands: list[Value], node: Node) -> Value:
        values = [self.read(operand, node) for operand in operands]
        if (position := first_choice(values)) is not None:
            return self.split_operands(operands, position, lambda given: self.operate(symbol, given, node))
        if (result := self._overloaded(symbol, operands, values, node)) is not None:
            return result
        if all(map(scalars.is_scalar, values)):
            if len(values) == 2 and (fault := scalars.fault(symbol, *values)):
                self.flow.fault(*fault, node)
            result = scalars.unary(symbol, values[0]) if len(values) == 1 else scalars.binary(symbol, *values)
            if result is not None and symbol in _ARITHMETIC:
                result = self.library.computed(symbol, values, result, node)
        elif (result := self.library.operator(symbol, values, node)) is None:
            if symbol == "!":
                return negation(self.truth(operands[0], node))
            result = standard.operator(self, symbol, operands, node)
        return self._unknown_operator(symbol, operands, values, node) if result is None else result

    def _unknown_operator(self, symbol: str, operands: list[Value], values: list[Value], node: Node) -> Value:
        is_stream = symbol in ("<<", ">>") and not scalars.is_scalar(values[0])
        if any(isinstance(value, Struct) for value in values) or (is_stream and symbol == ">>"):
            self.forget_reachable(operands, node)
        elif is_stream:
            self.forget_reachable([operands[0], *map(as_const, operands[1:])], node)
        return self.lose(node, *map(self.decayed, operands, values))

    def _overloaded(self, symbol: str, operands: list[Value], values: list[Value], node: Node) -> Value:
        program, name = self.frame.program, f"operator{symbol}"
        has_struct = has_enum = False
        for operand, value in zip(operands, values, strict=True):
            has_struct = has_struct or value.__class__ is Struct
            has_enum = has_enum or isinstance(declared_type(operand).definition, Enum)
        are_numbers = all(map(scalars.is_scalar, values))
        if not (has_struct or has_enum) and (are_numbers or name not in program.own.named):
            return None
        found = program.named(name) if has_struct or has_enum else program.own.named[name]
        free = [each for each in found if isinstance(each, Function) and program.is_namespace(each.scope)]
        call = Call(name, operands, values, node)
        sure = [each for each in self.sure(free, call) if not are_numbers or _beats_built_in(each)]
        if isinstance(values[0], Struct):
            return self._of_struct(call, values[0], sure)
        return self.call_best([each.function for each in sure], call, None)

    def _of_struct(self, call: Call, owner: Struct, free: list[Candidate]) -> Value:
        first, *rest = call.operands
        if first.__class__ is Choice:
            return self.flow.split(
                first, lambda arm: self._of_struct(replace(call, operands=[arm, *rest]), owner, free)
            )
        own = Call(call.name, rest, call.values[1:], call.node, owner=owner)
        own.place = first if first.__class__ is Location else self.new_cell("", owner.type, owner)
        methods = self.best(self.methods(self.type_of(own.place) or owner.type, call.name), own, own.place)
        is_exact = [all(fit is Fit.EXACT for fit in each.fits) for each in (*methods[:1], *free)]
        if methods and free and (not is_exact[0] or any(is_exact[1:])):
            # Which of a method and a function is better is not worked out.
            return None
        if methods:
            return self.dispatch(own, own.place)
        return self.call_best([each.function for each in free], call, None)

    def unary(self, node: Node, operand: Value) -> Value:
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
        if isinstance(before, Struct) or isinstance(declared_type(operand).definition, Enum):
            operands = [operand, _ZERO] if node.kind == "postfix" else [operand]
            if (result := self._overloaded(symbol, operands, [before, *operands[1:]], node)) is not None:
                return result
            self.forget_reachable([operand], node)
            return unknown(node, before)
        place = self.assign(operand, symbol[0], _ONE, node)
        return before if node.kind == "postfix" else place

    def _dereference(self, symbol: str, operand: Value, node: Node) -> Value:
        value = self.decayed(operand, self.read(operand, node))
        if value.__class__ is Choice:
            kept = operand if isinstance(value.then, Maybe) else value
            return self.split_operands(
                [kept], 0, lambda given: place_of(self._dereference(symbol, given[0], node))
            )
        if isinstance(value, Pointer):
            self.flow.fault(negation(value.present), NULL_POINTER, node)
            pointee = declared_type(operand)._replace(pointers=max(0, declared_type(operand).pointers - 1))
            return value.target or constant(unknown(node, type=pointee.number or UNKNOWN), pointee)
        if isinstance(value, Maybe):
            self.flow.require(value.present, node)
            held = type_argument(declared_type(operand))
            return with_places(place_of(operand), lambda place: place.part("value", held))
        if isinstance(value, Named):
            return value
        result = value if is_unknown(value) else self.operate(symbol, [operand], node)
        if is_unknown(result):
            return anywhere(result)
        # An overloaded `->` gives a pointer, which is followed in turn.
        return (
            self._dereference(symbol, result, node)
            if symbol == "->" and isinstance(value, Struct)
            else result
        )

    def index(self, owner: Value, index: Value, node: Node) -> Value:
        whole, position = self.read(owner, node), self.read(index, node)
        if owner.__class__ is Choice and is_place(owner):
            return self.flow.split(owner, lambda each: self.index(each, index, node))
        if whole.__class__ is Choice:
            return self.split_operands([owner], 0, lambda given: self.index(given[0], index, node))
        if isinstance(whole, Items) and scalars.is_scalar(position):
            return self._item(place_of(owner), whole, position, node)
        if isinstance(whole, Pointer):
            return self._pointed_item(whole, position, node)
        result = (
            unknown(node, whole, position) if is_unknown(whole) else self.operate("[]", [owner, index], node)
        )
        if is_place(result) or isinstance(whole, Struct):
            return result
        if owner.__class__ is Location and not owner.const:
            return owner.part(Element(whole, result))
        return anywhere(result) if is_unknown(result) else result

    def _pointed_item(self, pointer: Pointer, position: Value, node: Node) -> Value:
        self.flow.fault(negation(pointer.present), NULL_POINTER, node)
        target = pointer.target
        if target and concrete(position) == 0:
            return target
        if target and target.path and isinstance(start := target.path[-1], int):
            array = replace(target, path=target.path[:-1], type=AUTO)
            return self.index(array, self.operate("+", [position, literal(start, scalars.I64)], node), node)
        return anywhere(self.lose(node, pointer, position))

    def _item(self, place: Location, whole: Items, position: Expr, node: Node) -> Value:
        element, size = type_argument(whole.type), len(whole.items)

        def among(first: int, stop: int) -> Value:
            if stop - first <= 1:
                return place.part(first, element)
            self.flow.count_step()
            middle = (first + stop) // 2
            return self.flow.branch(
                is_below(middle), lambda: among(first, middle), lambda: among(middle, stop)
            )

        def is_below(bound: int) -> Expr:
            return scalars.binary("<", position, literal(bound, scalars.U64)) or FALSE

        self.flow.fault(negation(is_below(size)), "reads past the end of an array", node)
        known = concrete(position)
        return among(0, size) if known is None else place.part(known, element)

    def assign(self, place: Value, symbol: str, given: Value, node: Node) -> Value:
        """`symbol` is that of a compound assignment, or empty."""
        if place.__class__ is Choice:
            return self.flow.split(place, lambda each: self.assign(each, symbol, given, node))
        old = self.read(place, node)
        if old.__class__ is Choice and isinstance(old.then, Struct):
            return self.split_operands([place], 0, lambda own: self.assign(own[0], symbol, given, node))
        if isinstance(old, Items) and old.type.name == "tie":
            return self.flow.split(self.read(given, node), lambda new: self._assign_each(old, new, node))
        if isinstance(old, Struct) or (symbol and isinstance(declared_type(place).definition, Enum)):
            values = [old, self.read(given, node)]
            if (result := self._overloaded(f"{symbol}=", [place, given], values, node)) is not None:
                return result
            if isinstance(old, Struct) and symbol:
                return self._unknown_operator(symbol, [place, given], values, node)
        value = self.operate(symbol, [place, given], node) if symbol else given
        if place.__class__ is not Location:
            self.forget_reachable([place, as_const(value)], node)
            return unknown(node)
        new = self.convert(self._assigned_type(place, old), value, node)
        if is_unknown(old) and is_unknown(new) and not place.type.pointers:
            # Its `=` is not known, and may write through a reference.
            self.forget_reachable([], node)
        self.write(place, new, node)
        return place

    def _assigned_type(self, place: Location, old: Value) -> CType:
        if place.type.name != "auto":
            return place.type.bare
        if isinstance(old, Pointer):
            return CType("void", pointers=1)
        return self.type_of(old) or UNDEDUCED

    def _assign_each(self, tie: Items, new: Value, node: Node) -> Value:
        if not isinstance(new, Items) or new.type.name == "tie":
            self.forget_reachable([tie, new], node)
            return tie
        for pointer, item in zip(tie.items, new.items, strict=False):
            if pointer.target:
                self.assign(pointer.target, "", item, node)
        return tie


def _beats_built_in(operator: Candidate) -> bool:
    """On numbers, only one that is declared for an enumeration does."""
    is_for_enum = any(isinstance(type.definition, Enum) for type in operator.types)
    return is_for_enum and not operator.function.template and max(operator.fits) <= Fit.PROMOTED
