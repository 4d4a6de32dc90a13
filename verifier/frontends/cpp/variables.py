"""Declares local variables."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from verifier.frontends.cpp.conversions import MAX_ITEMS
from verifier.frontends.cpp.evaluation import Evaluation
from verifier.frontends.cpp.library import Call
from verifier.frontends.cpp.syntax import Node
from verifier.frontends.cpp.values import (
    AUTO,
    CType,
    Items,
    Struct,
    Value,
    concrete,
    constant,
    is_unknown,
    place_of,
)


class Variables(Evaluation):
    def declaration(self, declarator: Node, is_static: bool = False, given: Value = None) -> None:
        """`given` takes the place of an initialiser."""
        assert declarator.type
        type = self.resolve(declarator.type)
        if declarator.kind == "binding":
            self._binding(declarator, type, self.operand(declarator.children[0]) if given is None else given)
            return
        if is_static and not (type.const and not type.pointers):
            lasting = self.library.lasting(type, declarator)
            place = (
                self.shared(declarator.text, type.bare, declarator) if lasting is None else constant(lasting)
            )
            self.frame.names[declarator.text] = place
            return
        effects = self.unknown_effects
        if given is None:
            value = self.initial_value(type, declarator)
        else:
            value = (self.bind if type.reference else self.convert)(type, given, declarator)
        self.declare(declarator.text, type, value, declarator)
        place = self.frame.names[declarator.text]
        if isinstance(value, Struct) and (destructors := self.methods(value.type, f"~{value.type.name}")):
            if "default" not in destructors[0].marks:
                self.flow.cleanups.append(
                    partial(self.call_best, destructors, Call("", [], [], declarator), place)
                )
        elif is_unknown(value) and effects != self.unknown_effects and not self.library.owns(declarator.type):
            # Its destructor may write to what its constructor was given.
            self.flow.cleanups.append(partial(self.forget_reachable, [], declarator))

    def initial_value(self, type: CType, declarator: Node) -> Value:
        """For a reference, the place that it refers to."""
        if not declarator.children:
            if type.number or type.pointers:
                return None
            if (
                type.name == "array"
                and type.arguments[1:]
                and (size := concrete(type.arguments[1])) is not None
            ):
                element = type.arguments[0]
                if isinstance(element, CType) and element.number and size <= MAX_ITEMS:
                    return Items(type.bare, (None,) * size)
            return self.construct(type.bare, [], declarator, name=declarator.text)
        (initialiser,) = declarator.children
        if initialiser.kind == "parentheses" or (initialiser.kind == "braces" and not initialiser.type):
            operands = [self.operand(child) for child in initialiser.children]
            if type.reference and len(operands) == 1:
                return self.bind(type, operands[0], declarator)
            if type.name == "auto" and len(operands) != 1:
                return self.value(initialiser)
            made = self.construct(
                type.bare, operands, declarator, initialiser.kind == "braces", declarator.text
            )
            return place_of(made) if type.reference else made
        return (self.bind if type.reference else self.convert)(type, self.operand(initialiser), declarator)

    def _binding(self, node: Node, type: CType, operand: Value) -> None:
        value = self.read(operand, node)
        whole = (
            self.bind(type, operand, node) if type.reference else self.new_cell("", AUTO, value, type.const)
        )
        names = node.children[1:]
        steps: Sequence[str | int] = list(value.fields) if isinstance(value, Struct) else range(len(names))
        for name, step in zip(names, steps, strict=False):
            part = self.flow.split(whole, lambda place: place.part(step))  # noqa: B023
            self.frame.names[name.text] = self.member(whole, step, node) if isinstance(step, str) else part
