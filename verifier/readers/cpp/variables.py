"""Declares local variables."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from .conversions import ARRAYS, MAX_ITEMS
from .evaluation import Evaluation
from .fits import SEQUENCES, TUPLES
from .library import Call, Fit
from .syntax import Node
from .values import (
    AUTO,
    BRACES,
    Cell,
    CType,
    Items,
    Location,
    Struct,
    Value,
    anywhere,
    concrete,
    expressions_in,
    is_place,
    is_unknown,
    place_of,
    type_argument,
    unknown,
    with_places,
    within,
)


class Variables(Evaluation):
    def declaration(self, declarator: Node, is_static: bool = False, given: Value = None) -> None:
        """`given` takes the place of an initialiser."""
        assert declarator.type
        type, effects = self.resolve(declarator.type), self.unknown_effects
        initialiser = declarator.children[0] if declarator.children else None
        if declarator.kind == "binding":
            self._binding(declarator, type, self.source(declarator.children[0]) if given is None else given)
            return
        if is_static:
            self.frame.names[declarator.text] = self._static(declarator, type)
            return
        if type.reference and initialiser and _picks_a_reference(initialiser):
            given = anywhere(self.lose(declarator, self.value(initialiser)))
        elif given is None and initialiser and type.name == "auto":
            given = self.source(initialiser)
        if given is not None:
            value = self.initialise(declarator, type, given, declarator)
        elif initialiser and initialiser.kind == "lambda" and not type.reference:
            # It may call itself through the variable.
            self.declare(declarator.text, type, None, declarator)
            self.write(
                self.frame.names[declarator.text], value := self.initial_value(type, declarator), declarator
            )
        else:
            self.declare(declarator.text, type, value := self.initial_value(type, declarator), declarator)
        if not (type.reference or type.pointers or type.scalar):
            self._destroy_later(declarator, value, effects != self.unknown_effects)

    def _destroy_later(self, declarator: Node, value: Value, is_unknown_made: bool) -> None:
        assert declarator.type
        place, cleanups = self.frame.names[declarator.text], self.flow.cleanups
        is_foreign = is_unknown_made and not self.library.owns(declarator.type)
        if is_foreign and any(map(is_unknown, expressions_in(value))):
            # Its destructor may write to what its constructor was given.
            cleanups.append(partial(self.forget_reachable, [], declarator))
        for type in {each.type for each in within([value]) if isinstance(each, Struct)}:
            if destructors := self.destructors(type):
                this = replace(place, type=type, const=False)
                cleanups.append(partial(self.call_best, destructors, Call("", [], [], declarator), this))

    def _static(self, declarator: Node, type: CType) -> Location:
        """It is initialised once, on an earlier call for all that we know."""
        name, names = f"static {declarator.text}", self.frame.names
        words = {token.text for child in declarator.children for token in child.tokens}
        is_fixed = all(
            self.is_static(word, names[word]) or not is_place(names[word]) for word in words if word in names
        )
        if type.const and not type.pointers and is_fixed:
            value = self.read(self.initial_value(type, declarator), declarator)
        elif (value := self.library.lasting(type, declarator)) is None:
            return anywhere() if type.reference else self.shared(declarator, name, type.bare, declarator)
        return Location(Cell(name, type.bare, value, age=0), (), type.bare, True)

    def initial_value(self, type: CType, declarator: Node) -> Value:
        """For a reference, the place that it refers to."""
        if not declarator.children:
            return self._default(type, declarator)
        initialiser = declarator.children[0]
        if initialiser.kind == "parentheses" or (initialiser.kind == "braces" and not initialiser.type):
            operands = self.operands(initialiser.children, initialiser)
            is_list = initialiser.kind == "braces" and type.name in SEQUENCES
            if (
                type.reference
                and len(operands) == 1
                and not (is_list and self.fit(type, operands[0]) is not Fit.EXACT)
            ):
                return self.bind(type, operands[0], declarator)
            if type.name == "auto" and len(operands) != 1:
                return Items(BRACES, tuple(self.read(each, declarator) for each in operands))
            name = "" if type.reference else declarator.text
            made = self.construct(type.bare, operands, declarator, initialiser.kind == "braces", name)
            return place_of(made) if type.reference else made
        return (self.bind if type.reference else self.convert)(type, self.operand(initialiser), declarator)

    def _default(self, type: CType, declarator: Node) -> Value:
        """A number is unknown until it is set, also if another path sets it. A pointer is None."""
        if type.reference:
            return anywhere()
        if type.number or type.pointers:
            return unknown(declarator, type=type.number) if type.number else None
        size = concrete(type.arguments[1]) if type.name in ARRAYS and type.arguments[1:] else None
        if size is not None and 0 <= size <= MAX_ITEMS and type_argument(type).number:
            return Items(
                type.bare, tuple(self._default(type_argument(type), declarator) for _ in range(size))
            )
        return self.construct(type.bare, [], declarator, name=declarator.text)

    def _binding(self, node: Node, type: CType, operand: Value) -> None:
        value, names = self.read(operand, node), node.children[1:]
        if isinstance(value, Items) and value.type.name == "tie":
            value = operand = self.lose(node, value)
        if type.reference:
            whole = self.bind(type, operand, node)
        else:
            whole = self.new_cell("", AUTO, self.copy(value, node), type.const)
        for position, name in enumerate(names):
            if isinstance(value, Struct) and len(value.fields) == len(names):
                part = self.member(whole, list(value.fields)[position], node)
            else:
                own = value.type if isinstance(value, Items) else AUTO
                element = type_argument(own, position if own.name in TUPLES else 0)
                part = with_places(whole, partial(Location.part, step=position, type=element))
            self.frame.names[name.text] = part


def _picks_a_reference(node: Node) -> bool:
    """We take these for values, where they give one of their arguments, which may change later."""
    name = node.children[0].type if node.kind == "call" else None
    return name is not None and name.parts in (("std", "min"), ("std", "max"), ("std", "clamp"))
