"""What a name or a member stands for: a local, a field, a global or an enumerator."""

from __future__ import annotations

from dataclasses import replace

from verifier.frontends.cpp import standard
from verifier.frontends.cpp.calls import Calls
from verifier.frontends.cpp.library import Library
from verifier.frontends.cpp.memory import Frame
from verifier.frontends.cpp.program import Program
from verifier.frontends.cpp.syntax import Class, Declarations, Enumerator, Function, Node, TypeName, Variable
from verifier.frontends.cpp.values import (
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
    concrete,
    constant,
    is_place,
    place_of,
    unknown,
)
from verifier.ir.expr import FALSE, TRUE, literal

_WORDS: dict[str, Value] = {"true": TRUE, "false": FALSE, "nullptr": NULL, "NULL": NULL}
_PAIR = {"first": 0, "second": 1}


class Names(Calls):
    def __init__(self, program: Program, library: Library) -> None:
        super().__init__(program, library)
        self._globals: dict[object, Location] = {}

    def name(self, node: Node) -> Value:
        written = node.type
        assert written
        if (found := self.variable(written, node)) is not None:
            return found
        if node.text == "this":
            return Pointer(self.frame.this) if self.frame.this else unknown(node)
        if node.text in _WORDS:
            return _WORDS[node.text]
        if any(
            isinstance(each, Function) for each in self.frame.program.lookup(written.parts, self.frame.scope)
        ):
            return Named(written)
        found = standard.constant_named(written.name)
        if found is None and (found := self.library.undeclared(written, node)) is None:
            if written.name not in self._globals:
                self._globals[written.name] = self.shared(written.name, AUTO, node)
            return self._globals[written.name]
        return found

    def variable(self, name: TypeName, node: Node) -> Value:
        """None unless a variable or a constant of that name is declared."""
        frame, word = self.frame, name.name
        local = frame.names.get(name.parts[0])
        if isinstance(local, Declarations):
            found = local.named.get(word, [])
        elif local is not None and len(name.parts) == 1:
            return None if isinstance(local, CType) else local
        elif (own := self.library.name(name, node)) is not None:
            return own
        elif (
            frame.this
            and len(name.parts) == 1
            and isinstance(this := self.read(frame.this), Struct)
            and word in this.fields
        ):
            return self.member(frame.this, word, node)
        else:
            parts = (local.name, *name.parts[1:]) if isinstance(local, CType) else name.parts
            found = frame.program.lookup(parts, frame.scope)
        if not found or not isinstance(found[0], Variable | Enumerator):
            return None
        nearness = frame.program.nearness
        rivals = [
            each
            for each in found
            if nearness(each.scope, frame.scope) == nearness(found[0].scope, frame.scope)
        ]
        if len({each.scope[-1:] for each in rivals}) > 1:
            return unknown(node)
        initialised = [each for each in rivals if isinstance(each, Variable) and each.declarator.children]
        return self._global((initialised or rivals)[0], node)

    def _global(self, declared: object, node: Node) -> Value:
        if declared not in self._globals:
            # It may be defined through itself.
            self._globals[declared] = constant(unknown(node))
            assert isinstance(declared, Variable | Enumerator)
            frame = Frame(self.frame.program, declared.scope or self.frame.scope, self.frame.function)
            with self.inside(frame), self.flow.trial():
                made = (
                    self._variable(declared)
                    if isinstance(declared, Variable)
                    else self._enumerator(declared, node)
                )
                self._globals[declared] = made
        return self._globals[declared]

    def _variable(self, variable: Variable) -> Location:
        declarator, program = variable.declarator, self.frame.program
        assert declarator.type
        program.used.add(declarator)
        type = self.resolve(declarator.type)
        is_constant = (type.const and not type.pointers) or "constexpr" in variable.marks
        # A constructor may give a constant member another value.
        is_member = "static" not in variable.marks and not program.is_namespace(variable.scope)
        if is_constant and declarator.children and not is_member:
            return constant(self.read(self.initial_value(type, declarator)), type.bare, declarator.text)
        if (own := self.library.lasting(type, declarator)) is not None:
            return constant(own, type.bare, declarator.text)
        return self.shared(declarator.text, type.bare, declarator)

    def shared(self, name: str, type: CType, node: Node) -> Location:
        cell = Cell(name, type, self.anything(type, node))
        self.escaped[cell] = None
        return Location(cell, (), type)

    def _enumerator(self, enumerator: Enumerator, node: Node) -> Location:
        enum, position = enumerator.enum, enumerator.position
        type, declarator = self.enum_type(enum), enum.enumerators[position]
        self.frame.program.used.update(enum.enumerators)
        start = next((k for k in range(position, -1, -1) if enum.enumerators[k].children), None)
        base: int | None = 0
        if start is not None:
            earlier = Declarations(
                {each.text: [enumerator._replace(position=k)] for k, each in enumerate(enum.enumerators)}
            )
            self.frame.names.update(dict.fromkeys(earlier.named, earlier))
            base = concrete(self.value(enum.enumerators[start].children[0]))
        number = None if base is None else base + position - (start or 0)
        is_read = all(each.kind == "declarator" for each in enum.enumerators[: position + 1])
        if (
            is_read
            and number is not None
            and type.scalar
            and type.scalar.lowest <= number <= type.scalar.highest
        ):
            return constant(literal(number, type.scalar), type, declarator.text)
        return constant(unknown(node), type)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        if owner.__class__ is Choice and is_place(owner):
            return self.flow.split(owner, lambda each: place_of(self.member(each, name, node)))
        value = self.read(owner, node)
        place = owner if owner.__class__ is Location else constant(value)
        if value.__class__ is Choice:
            return self.flow.split(value, lambda arm: place_of(self._member_of(place, arm, name, node)))
        return self._member_of(place, value, name, node)

    def _member_of(self, place: Location, value: Value, name: str, node: Node) -> Value:
        program = self.frame.program
        match value:
            case Struct(type, fields) if name in fields:
                if is_place(fields[name]):
                    return fields[name]
                found = place.part(name, self._field_type(replace(place, type=type), name))
                return replace(found, const=False) if self._is_mutable(type, name) else found
            case Items(type, items) if type.name == "pair" and name in _PAIR and len(items) == 2:
                return place.part(_PAIR[name])
            case Struct(CType(definition=Class(path=scope))) | Ambient(scope):
                declared = program.members(scope, program.named(name))
                if declared and isinstance(declared[0], Variable | Enumerator):
                    return self._global(declared[0], node)
                if isinstance(value, Ambient):
                    return self.name(replace(node, kind="name", type=TypeName((*scope[-1:], name))))
        own = self.library.member(value, name, node) if place.const else None
        return place.part(name) if own is None else own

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
