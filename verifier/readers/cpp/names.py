"""What a name or a member stands for: a local, a field, a global or an enumerator."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import replace
from functools import partial

from ...ir.expr import FALSE, TRUE, literal
from . import standard
from .calls import Calls
from .library import Library
from .memory import Frame
from .program import Program
from .resolution import template_names
from .syntax import Class, Declarations, Declared, Enum, Enumerator, Function, Node, TypeName, Variable
from .traits import trait
from .values import (
    AUTO,
    NULL,
    Ambient,
    Cell,
    Choice,
    CType,
    Items,
    Location,
    Named,
    Pointer,
    Struct,
    Value,
    anywhere,
    concrete,
    constant,
    is_place,
    is_unknown,
    place_of,
    type_argument,
    unknown,
)

_WORDS: dict[str, Value] = {"true": TRUE, "false": FALSE, "nullptr": NULL, "NULL": NULL}
_PAIR = {"first": 0, "second": 1}


class Names(Calls):
    def __init__(self, program: Program, library: Library) -> None:
        super().__init__(program, library)
        self._globals: dict[object, Location] = {}
        self._shared: dict[object, Location] = {}

    def name(self, node: Node) -> Value:
        written = node.type
        assert written
        if (found := self.variable(written, node)) is not None:
            return found
        if node.text == "this":
            return Pointer(self.frame.this) if self.frame.this else unknown(node)
        if node.text in _WORDS:
            return _WORDS[node.text]
        written = self.imported(written)
        if any(isinstance(each, Function) for each in self.lookup(written, self.owner_of(written))):
            return Named(written)
        found = standard.constant_named(written.name) or trait(written, self.resolve)
        if found is None and (found := self.library.undeclared(written, node)) is None:
            return self.shared(written.parts, written.name, AUTO, node)
        return found

    def variable(self, name: TypeName, node: Node) -> Value:
        """None unless a variable or a constant of that name is declared."""
        frame, word, is_plain = self.frame, name.name, len(name.parts) == 1
        local = frame.names.get(word) if is_plain else None
        if local.__class__ is Location:
            return local
        if isinstance(local, Declarations):
            return self._declared_variable(local.named[word], None, node)
        if isinstance(local, TypeName):
            return self.variable(local, node) if local.parts[1:] else None
        if local is not None:
            return None if isinstance(local, CType) else local
        if (own := self.library.name(name, node)) is not None:
            return own
        this = self.read(frame.this) if frame.this else None
        owner = None if is_plain else self.owner_of(name)
        found = self.lookup(name, owner)
        if frame.this and not isinstance(this, Ambient):
            is_own = is_plain and self._declaration(frame.this.type, word) is not None
            if (found and self._is_field(found[0])) or (
                is_own and isinstance(this, Struct) and word in this.fields
            ):
                return self.member(frame.this, word, node)
        return self._declared_variable(found, owner, node)

    def _is_field(self, declared: Declared) -> bool:
        is_member = isinstance(declared, Variable) and "static" not in declared.marks
        return is_member and not self.frame.program.is_namespace(declared.scope)

    def _declared_variable(self, found: list[Declared], owner: CType | None, node: Node) -> Value:
        if not found or not isinstance(found[0], Variable | Enumerator):
            return None
        nearness = partial(self.frame.program.nearness, scope=self.frame.scope)
        rivals = [each for each in found if isinstance(each, Variable | Enumerator)]
        rivals = [each for each in rivals if nearness(each.scope) == nearness(found[0].scope)]
        if len({each.scope[-1:] for each in rivals}) > 1:
            return anywhere()
        initialised = [each for each in rivals if isinstance(each, Variable) and each.declarator.children]
        return self._global(initialised[0] if initialised else rivals[0], owner, node)

    def _global(self, declared: Variable | Enumerator, owner: CType | None, node: Node) -> Value:
        names = template_names(owner)
        key = (declared, *names.values())
        if key not in self._globals:
            # It may be defined through itself.
            self._globals[key] = constant(unknown(node))
            scope = declared.scope if isinstance(declared, Variable) else declared.scope or self.frame.scope
            frame = Frame(self.frame.program, scope, self.frame.function, ChainMap(names))
            with self.inside(frame), self.unevaluated(probing=False):
                # It was made before anything was assigned.
                self.flow.store = {}
                if isinstance(declared, Variable):
                    self._globals[key] = self._variable(declared)
                else:
                    self._globals[key] = self._enumerator(declared, node)
        return self._globals[key]

    def _variable(self, variable: Variable) -> Location:
        declarator = variable.declarator
        assert declarator.type
        self.frame.program.used.add(declarator)
        type = self.resolve(declarator.type)
        is_constant = (type.const and not type.pointers) or "constexpr" in variable.marks
        # A constructor may give a constant member another value.
        if is_constant and declarator.children and not self._is_field(variable):
            value = self.initial_value(type, declarator)
            if type.reference and value.__class__ is Location and not value.cell.age:
                return replace(value, const=True)
            return constant(self.read(value), type.bare, declarator.text)
        if (own := self.library.lasting(type, declarator)) is not None:
            return constant(own, type.bare, declarator.text)
        if type.reference and not type.const:
            return anywhere()
        is_private = "static" in variable.marks and self.frame.program.is_namespace(variable.scope)
        key = declarator if is_private else (variable.scope, declarator.text)
        return self.shared(key, declarator.text, type.bare, declarator)

    def shared(self, key: object, name: str, type: CType, node: Node) -> Location:
        """A variable that was there before the run, and that any code may change."""
        if key not in self._shared:
            cell = Cell(name, type, self.anything(type, node), age=0)
            self.escaped[cell] = None
            self._shared[key] = Location(cell, (), type)
        return self._shared[key]

    @staticmethod
    def is_static(name: str, place: Value) -> bool:
        """Whether a local name is that of a static variable, and not of a reference to a global."""
        return place.__class__ is Location and not place.cell.age and place.cell.name == f"static {name}"

    def _enumerator(self, enumerator: Enumerator, node: Node) -> Location:
        enum, position = enumerator.enum, enumerator.position
        type, declarator = self.enum_type(enum), enum.enumerators[position]
        self.frame.program.used.update(enum.enumerators)
        start = next((k for k in range(position, -1, -1) if enum.enumerators[k].children), None)
        base: int | None = 0
        if start is not None:
            # Inside its enumeration, an enumerator is a plain number.
            words = {token.text for token in enum.enumerators[start].children[0].tokens}
            for k, each in enumerate(enum.enumerators[:start]):
                if each.text in words:
                    self.frame.names[each.text] = self.read(
                        self._global(enumerator._replace(position=k), None, node)
                    )
            base = concrete(self.value(enum.enumerators[start].children[0]))
        number = None if base is None else base + position - (start or 0)
        is_read = all(each.kind == "declarator" for each in enum.enumerators[: position + 1])
        is_read = is_read and (enum.underlying is not None or self._fits_an_int(enum))
        if (
            is_read
            and number is not None
            and type.scalar
            and type.scalar.lowest <= number <= type.scalar.highest
        ):
            return constant(literal(number, type.scalar), type, declarator.text)
        return constant(unknown(node), type)

    def _fits_an_int(self, enum: Enum) -> bool:
        """One large enumerator gives them all another type."""
        given = [value for each in enum.enumerators for value in each.children]
        literal_ones = [each for each in given if all(part.kind != "name" for part in each.walk())]
        return all(-(2**31) <= (concrete(self.value(each)) or 0) < 2**31 for each in literal_ones)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        if owner.__class__ is Choice and is_place(owner):
            return self.flow.split(owner, lambda each: place_of(self.member(each, name, node)))
        value = self.read(owner, node)
        place = owner if owner.__class__ is Location else constant(value)
        if owner is not place and isinstance(value, Struct):
            place = replace(place, const=False)
        if owner is not place and is_unknown(value):
            # It may be a reference.
            return anywhere(value)
        if value.__class__ is Choice:
            return self.flow.split(value, lambda arm: place_of(self._member_of(place, arm, name, node)))
        return self._member_of(place, value, name, node)

    def _member_of(self, place: Location, value: Value, name: str, node: Node) -> Value:
        program = self.frame.program
        match value:
            case Struct(type, fields) if name in fields:
                if is_place(fields[name]):
                    return fields[name]
                field = place.part(name, self._field_type(replace(place, type=type), name))
                return replace(field, const=False) if self._is_mutable(type, name) else field
            case Items(type, items) if type.name == "pair" and name in _PAIR and len(items) == 2:
                return place.part(_PAIR[name], type_argument(type, _PAIR[name]))
            case Struct(CType(definition=Class(path=scope))) | Ambient(scope):
                declared = program.members(scope, program.named(name))
                owner = value.type if isinstance(value, Struct) else None
                if (found := self._declared_variable(declared, owner, node)) is not None:
                    return found
                if isinstance(value, Ambient):
                    return self.name(replace(node, kind="name", type=TypeName((*scope[-1:], name))))
        own = self.library.member(value, name, node) if place.const else None
        if own is not None:
            return own
        # A number in an object that is not known is still a number, unless it is a reference.
        declared_field = self._declaration(place.type, name) if not place.type.pointers else None
        written = declared_field and declared_field.declarator.type
        is_own = written and not written.reference and is_unknown(value)
        return place.part(name, self._field_type(place, name) if is_own else AUTO)

    def _declaration(self, type: CType, name: str) -> Variable | None:
        if not isinstance(type.definition, Class):
            return None
        program = self.frame.program
        found = [*type.definition.fields, *program.members(type.definition.path, program.named(name))]
        return next((v for v in found if isinstance(v, Variable) and v.declarator.text == name), None)

    def _field_type(self, owner: Location, name: str) -> CType:
        declared = self._declaration(owner.type, name)
        if not declared or not declared.declarator.type:
            return AUTO
        with self.inside(self.frame_of(owner)):
            return self.resolve(declared.declarator.type).bare

    def _is_mutable(self, type: CType, name: str) -> bool:
        declared = self._declaration(type, name)
        return declared is not None and "mutable" in declared.marks
