"""The making of objects: constructors, aggregates and containers."""

from __future__ import annotations

from collections import ChainMap

from verifier.frontends.cpp.conversions import MAX_ITEMS, Conversions, _argument
from verifier.frontends.cpp.fits import OPTIONALS, SEQUENCES, STRINGS, TUPLES
from verifier.frontends.cpp.library import Call
from verifier.frontends.cpp.memory import Frame
from verifier.frontends.cpp.syntax import Class, Node
from verifier.frontends.cpp.values import (
    ABSENT,
    NULL,
    Choice,
    CType,
    Items,
    Location,
    Struct,
    Value,
    concrete,
    constant,
    unknown,
)
from verifier.ir.expr import literal


class Objects(Conversions):
    def initial_value(self, type: CType, declarator: Node) -> Value:
        raise NotImplementedError

    def construct(
        self, type: CType, operands: list[Value], node: Node, braces: bool = False, name: str = ""
    ) -> Value:
        """`T(operands)`, or `T{operands}`."""
        values = [self.read(operand, node) for operand in operands]
        for position, value in enumerate(values):
            if value.__class__ is Choice:
                before, after = operands[:position], operands[position + 1 :]
                return self.flow.split(
                    value, lambda v: self.construct(type, [*before, v, *after], node, braces, name)
                )
        if (own := self.library.construct(type, values, node, name)) is not None:
            return own
        if type.pointers or type.scalar or type.name in (*OPTIONALS, *STRINGS, "function", "auto"):
            if len(values) == 1:
                return self.convert(type, operands[0], node)
            if not values and (zero := _zero(type)) is not None:
                return zero
        elif (type.name in TUPLES | SEQUENCES and (made := self._container(type, values, node, braces))) or (
            isinstance(type.definition, Class) and (made := self._struct(type, operands, node, braces))
        ):
            return made
        if operands:
            self.forget_reachable(operands, node)
        return unknown(node, *values)

    def _container(self, type: CType, values: list[Value], node: Node, braces: bool) -> Value:
        if type.name in TUPLES and not values:
            return Items(type.bare, tuple(self.construct(each, [], node, True) for each in type.arguments))
        if (
            len(values) == 1
            and isinstance(values[0], Items)
            and (not braces or values[0].type.name == type.name)
        ):
            return self._items(type, list(values[0].items), node)
        if braces or not values or type.name in TUPLES:
            return self._items(type, values, node)
        size = concrete(values[0])
        if size is None or not 0 <= size <= MAX_ITEMS or len(values) > 2:
            return None
        return self._items(
            type, (values[1:] or [self.construct(_argument(type, 0), [], node, True)]) * size, node
        )

    def _struct(self, type: CType, operands: list[Value], node: Node, braces: bool) -> Value:
        definition = type.definition
        assert isinstance(definition, Class)
        type = type.bare._replace(const=False)
        values = [self.read(operand, node) for operand in operands]
        if len(values) == 1 and isinstance(values[0], Struct) and values[0].type.definition is definition:
            return self._copy(values[0], node)
        if (fields := self._fields(definition)) is None:
            return None
        this = self.new_cell(type.name, type, Struct(type, dict.fromkeys(fields)))
        constructors = [f for f in self.methods(type, type.name) if "default" not in f.marks]
        if constructors and (
            values
            or not all(f.parameters for f in constructors)
            or len(constructors) == len(self.methods(type, type.name))
        ):
            if self.call_best(constructors, Call(type.name, operands, values, node), this) is None:
                return None
        elif (definition.bases and values) or len(values) > len(definition.fields):
            return None
        else:
            given = {
                each.declarator.text: operand
                for each, operand in zip(definition.fields, operands, strict=False)
            }
            with self.inside(self.frame_of(this)):
                self.initialise_members(this, definition, given, node, zeroed=braces)
        return self.read(this, node)

    def _fields(self, definition: Class) -> list[str] | None:
        """Those of its bases too. None if any is not understood."""
        program = self.frame.program
        bases = [program.class_named(base, definition.scope) for base in definition.bases]
        if not definition.is_understood or len(program.lineage(definition.path)) <= len(bases):
            return None
        names = [field.declarator.text for field in definition.fields]
        for base in bases:
            if base is None or base.template or (inherited := self._fields(base)) is None:
                return None
            names += inherited
        return names if len(set(names)) == len(names) else None

    def frame_of(self, this: Location) -> Frame:
        definition = this.type.definition
        assert isinstance(definition, Class)
        names = dict(zip(definition.template or (), this.type.arguments, strict=False))
        return Frame(self.frame.program, definition.path, None, ChainMap(names), this)

    def initialise_members(
        self, this: Location, definition: Class, given: dict[str, Value], node: Node, zeroed: bool = False
    ) -> None:
        """`given` has an operand or a declarator for some members and bases."""
        for written in definition.bases:
            base, own = self.resolve(written), given.get(written.name)
            made = self.initial_value(base, own) if own else self.construct(base, [], node, zeroed)
            for name in self._fields(base.definition) or () if isinstance(base.definition, Class) else ():
                self.write(this.part(name), self.read(constant(made).part(name), node), node)
        for field in definition.fields:
            declarator = field.declarator
            assert declarator.type
            self.frame.program.used.add(declarator)
            type, own = self.resolve(declarator.type), given.get(declarator.text, declarator)
            if not isinstance(own, Node):
                value = (self.bind if type.reference else self.convert)(type, own, node)
            elif zeroed and not own.children:
                value = self.construct(type, [], node, braces=True)
            else:
                value = self.initial_value(type, own)
            self.write(this.part(declarator.text), value, node)


def _zero(type: CType) -> Value:
    if type.pointers or type.scalar:
        return literal(0, type.scalar) if type.number and type.scalar else NULL
    return ABSENT if type.name in OPTIONALS else "" if type.name in STRINGS else None
