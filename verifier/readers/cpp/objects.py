"""The making of objects: constructors, aggregates and containers."""

from __future__ import annotations

from functools import partial

from ...ir.expr import literal
from .conversions import ARRAYS, MAX_ITEMS, Conversions, absent
from .fits import OPTIONALS, SEQUENCES, STRINGS, TUPLES
from .library import Call
from .memory import first_choice
from .syntax import BUILT_IN_ARRAY, Class, Function, Node
from .values import (
    AUTO,
    BRACES,
    NULL,
    CType,
    Items,
    Location,
    Struct,
    Value,
    concrete,
    is_unknown,
    places_in,
    type_argument,
    unknown,
)


class Objects(Conversions):
    def initial_value(self, type: CType, declarator: Node) -> Value:
        raise NotImplementedError

    def construct(
        self, type: CType, operands: list[Value], node: Node, braces: bool = False, name: str = ""
    ) -> Value:
        """`T(operands)`, or `T{operands}`. `name` is that of the variable that it is made in."""
        values = [self.read(operand, node) for operand in operands]
        if (position := first_choice(values)) is not None:
            again = partial(self.construct, type, node=node, braces=braces, name=name)
            return self.split_operands(operands, position, again)
        if (own := self.library.construct(type, values, node, name)) is not None:
            return own
        made = None
        if type.pointers or type.scalar or type.name in (*OPTIONALS, *STRINGS, "function", "auto"):
            if len(values) == 1:
                return self.convert(type, operands[0], node)
            made = None if values else _zero(type)
        elif type.name in TUPLES | SEQUENCES:
            made = self._container(type, operands, values, node, braces)
        elif isinstance(type.definition, Class) and (name or not self.destructors(type)):
            # Only for a variable is it known when the destructor runs.
            made = self._struct(type, operands, values, node, braces, zeroed=braces or not name)
        if made is None:
            self.forget_reachable(operands, node)
            return unknown(node, *values)
        return made

    def _container(
        self, type: CType, operands: list[Value], values: list[Value], node: Node, braces: bool
    ) -> Value:
        element = type_argument(type)
        if type.name in TUPLES and not values:
            zeros = (
                self.construct(type_argument(type, k), [], node, True) for k in range(len(type.arguments))
            )
            return Items(type.bare, tuple(zeros))
        match values:
            case [Items(own) as inner] if own is BRACES and (type.name == "array" or not braces):
                # A `std::array` is a struct around the real one.
                return self.items(type, list(inner.operands or inner.items), node)
            case [Items(own)] if not braces or (own.name == type.name != element.name):
                return self.convert(type, operands[0], node)
            case [Items(own)] if own.name == type.name and type_argument(own).name == element.name:
                return self.convert(type, operands[0], node)
            case [only] if is_unknown(only) and type.name != BUILT_IN_ARRAY:
                # It may be a container to copy, or an item.
                return None
        if braces or not values or type.name in TUPLES:
            return self.items(type, operands, node)
        size = concrete(values[0])
        if size is None or not 0 <= size <= MAX_ITEMS or len(values) > 2:
            return None
        return self.items(type, (operands[1:] or [self.construct(element, [], node, True)]) * size, node)

    def _struct(
        self, type: CType, operands: list[Value], values: list[Value], node: Node, braces: bool, zeroed: bool
    ) -> Value:
        definition = type.definition
        assert isinstance(definition, Class)
        type = type.bare._replace(const=False)
        if len(values) == 1 and isinstance(values[0], Struct) and self.is_a(values[0].type, type):
            return self.convert(type, operands[0], node)
        # An unknown value may be one to copy.
        if (fields := self._fields(definition)) is None or (len(values) == 1 and is_unknown(values[0])):
            return None
        this = self.new_cell(type.name, type, Struct(type, dict.fromkeys(fields)))
        declared = self.methods(type, type.name)
        constructors = [f for f in declared if "default" not in f.marks]
        is_defaulted = any("default" in f.marks and not f.parameters for f in declared)
        if constructors and (values or not is_defaulted):
            if braces and values and any(map(_takes_a_list, constructors)):
                operands = values = [Items(BRACES, tuple(values), tuple(operands))]
                constructors = list(filter(_takes_a_list, constructors))
            if self.call_best(constructors, Call(type.name, operands, values, node), this) is None:
                return None
        elif values and (definition.bases or not braces or len(values) > len(definition.fields)):
            return None
        else:
            given = dict(zip((each.declarator.text for each in definition.fields), operands, strict=False))
            with self.inside(self.frame_of(this)):
                if self._omits_braces(definition, values):
                    return None
                self.initialise_members(this, definition, given, node, zeroed)
        made = self.read(this, node)
        if any(place.cell is this.cell for place in places_in(made)):
            # It points into itself, and is about to be moved to its variable.
            self.forget_reachable([made], node)
            return unknown(node, made)
        return made

    def _omits_braces(self, definition: Class, values: list[Value]) -> bool:
        """Whether a member that is an aggregate may take several of the values."""
        for field, value in zip(definition.fields, values, strict=False):
            type = self.resolve(field.declarator.type) if field.declarator.type else AUTO
            is_plain = isinstance(type.definition, Class) and not self.methods(type, type.name)
            is_aggregate = (is_plain or type.name in ARRAYS) and not (type.pointers or type.reference)
            if is_aggregate and not isinstance(value, Items | Struct):
                return True
        return False

    def _fields(self, definition: Class) -> list[str] | None:
        """Those of its bases too. None if any is not understood."""
        program = self.frame.program
        bases = [program.class_named(base, definition.scope) for base in definition.bases]
        if not definition.is_understood or len(program.lineage(definition.path)) <= len(bases):
            return None
        names = [field.declarator.text for field in definition.fields]
        for base in bases:
            if base is None or base.template or definition.path in program.lineage(base.path):
                return None
            if self.destructors(CType(base.name, None, base)) or (inherited := self._fields(base)) is None:
                return None
            names += inherited
        return names if len(set(names)) == len(names) else None

    def initialise_members(
        self, this: Location, definition: Class, given: dict[str, Value], node: Node, zeroed: bool = False
    ) -> None:
        """`given` has an operand or a declarator for some members and bases."""
        for written in definition.bases:
            base, own = self.resolve(written), given.get(written.name)
            made = self.initial_value(base, own) if own else self.construct(base, [], node, zeroed)
            if not isinstance(made, Struct):
                self.forget(this, node, made)
            for name, value in made.fields.items() if isinstance(made, Struct) else ():
                self.write(this.part(name), value, node)
        for field in definition.fields:
            declarator = field.declarator
            assert declarator.type
            self.frame.program.used.add(declarator)
            type, own = self.resolve(declarator.type), given.get(declarator.text, declarator)
            if not isinstance(own, Node):
                value = (self.bind if type.reference else self.convert)(type, own, node)
            elif zeroed and not own.children:
                value = self.construct(type, [], node, braces=True)
            elif own is declarator:
                # The parameters of a constructor are not visible there.
                with self.inside(self.frame_of(this)):
                    value = self.initial_value(type, own)
            else:
                value = self.initial_value(type, own)
            if not type.reference and self.destructors(type):
                self.forget_reachable([value], node)
                value = unknown(node, value)
            self.write(this.part(declarator.text), value, node)


def _zero(type: CType) -> Value:
    if type.pointers or type.name == "function":
        return NULL
    if type.scalar:
        return literal(0, type.scalar)
    if type.name in OPTIONALS:
        return absent(type)
    return "" if type.name in STRINGS else None


def _takes_a_list(constructor: Function) -> bool:
    return any(each.type and each.type.name == "initializer_list" for each in constructor.parameters[:1])
