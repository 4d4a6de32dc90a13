"""What the name of a type stands for, and the type of an operand."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

from . import scalars
from .memory import Frame, Memory
from .syntax import (
    Alias,
    Class,
    Declarations,
    Declared,
    Enum,
    Enumerator,
    Function,
    Node,
    Template,
    TemplateParameter,
    TypeName,
)
from .traits import trait
from .values import (
    AUTO,
    UNDEDUCED,
    CType,
    Items,
    Location,
    Maybe,
    Struct,
    Value,
    concrete,
    declared_type,
    is_place,
    is_twin,
    scalar_ctype,
    unknown,
)

_MAX_ALIASES = 32


class Resolution(Memory):
    def value(self, node: Node) -> Value:
        raise NotImplementedError

    def probe(self, node: Node) -> Value:
        raise NotImplementedError

    def variable(self, name: TypeName, node: Node) -> Value:
        raise NotImplementedError

    def resolve(self, written: TypeName, depth: int = 0) -> CType:
        type = self._named_type(written, depth)
        if not (written.const or written.pointers or written.reference):
            return type
        return type._replace(
            const=type.const or (written.const and not type.pointers),
            pointers=type.pointers + written.pointers,
            reference="&" if type.reference == "&" else written.reference or type.reference,
        )

    def template_arguments(self, written: TypeName) -> tuple[Value, ...]:
        return tuple(self._template_argument(argument) for argument in written.arguments or ())

    def _template_argument(self, argument: TypeName | Node) -> Value:
        if isinstance(argument, Node):
            return unknown(argument) if argument.kind == "opaque" else self.value(argument)
        if found := trait(argument, self.resolve):
            return found
        type = self.resolve(argument)
        # The name of a constant reads as that of a type.
        if not (type.scalar or type.definition or type.arguments or type.name == "auto"):
            node = self.current_code()
            if (found := self.variable(argument, node)) is not None:
                return self.read(found, node)
        return type

    def completed(self, template: Template, given: Sequence[Value]) -> tuple[Value, ...]:
        """With the defaults added, and each number at the type of its parameter. None is one not given."""
        found, names = list(given), dict[str, Value]()
        found += [None] * (len(template or ()) - len(found))
        with self.inside(replace(self.frame, names=self.frame.names.new_child(names))):
            for position, parameter in enumerate(template or ()):
                value = found[position]
                if value is None:
                    default = parameter.default if parameter else None
                    value = self._template_argument(default) if default else UNDEDUCED
                if parameter.type and parameter.type.name != "auto" and scalars.is_scalar(value):
                    number = self.resolve(parameter.type).number
                    value = scalars.convert(number, value) if number else unknown(self.current_code(), value)
                found[position] = names[parameter] = value
        return tuple(found)

    def imported(self, written: TypeName) -> TypeName:
        """With the qualifier that a local `using` gives it."""
        local = self.frame.names.get(written.parts[0])
        return (
            written._replace(parts=local.parts + written.parts[1:])
            if isinstance(local, TypeName)
            else written
        )

    def owner_of(self, written: TypeName) -> CType | None:
        """The type that qualifies a name, where its own name does not tell which it is."""
        frame, qualifier = self.frame, written.parts[:-1]
        if not qualifier or not qualifier[-1] or qualifier[0] == "std":
            return None
        is_indirect = isinstance(frame.names.get(qualifier[0]), CType | Declarations) or any(
            isinstance(each, Alias) for each in frame.program.lookup(qualifier, frame.scope)[:1]
        )
        if is_indirect or written.owner_arguments is not None:
            return self.resolve(TypeName(qualifier, written.owner_arguments))
        return None

    def lookup(self, written: TypeName, owner: CType | None) -> list[Declared]:
        program, scope = self.frame.program, self.frame.scope
        if owner is None:
            return program.lookup(written.parts, scope)
        if isinstance(definition := owner.definition, Class):
            return program.members(definition.path, program.named(written.name))
        if isinstance(definition, Enum):
            names = [each.text for each in definition.enumerators]
            found = [k for k, name in enumerate(names) if name == written.name]
            return [Enumerator(definition.scope, definition, position) for position in found]
        return [] if owner.arguments else program.lookup((owner.name, written.name), scope)

    def _named_type(self, written: TypeName, depth: int) -> CType:
        frame, name = self.frame, written.name
        if name == "auto":
            return AUTO
        local = frame.names.get(name) if len(written.parts) == 1 else None
        if isinstance(local, CType):
            return local
        if isinstance(local, TypeName) and local.parts[1:]:
            return self._named_type(self.imported(written), depth)
        if local is None and (scalar := scalars.named_type(name)):
            return scalar_ctype(scalar, name)
        if name == "decltype" and written.arguments and isinstance(written.arguments[0], Node):
            return self._declared(written.arguments[0]) or CType("decltype")
        arguments = self.template_arguments(written)
        if written.parts[0] == "std" or depth > _MAX_ALIASES or self.library.owns(written):
            return CType(name, arguments=arguments)
        owner = self.owner_of(written)
        if local is not None:
            found = local.named.get(name, []) if isinstance(local, Declarations) else []
        else:
            found = self._nearest_types(self.lookup(written, owner))
        match found:
            case [Alias() as alias, *_]:
                return self._aliased(alias, arguments, owner, local is not None, depth)
            case [Enum() as enum, *_]:
                return self.enum_type(enum)
            case [Class(), *_]:
                return self._class_type(name, [each for each in found if isinstance(each, Class)], arguments)
        return CType(name, arguments=arguments)

    def _nearest_types(self, found: list[Declared]) -> list[Declared]:
        """None if it depends on which namespace is open."""
        types: list[Declared] = [each for each in found if isinstance(each, Alias | Class | Enum)]
        nearness = [self.frame.program.nearness(each.scope, self.frame.scope) for each in types]
        nearest = [each for each, own in zip(types, nearness, strict=True) if own == nearness[0]]
        return nearest if len({each.scope[-1:] for each in nearest}) == 1 else []

    def _aliased(
        self, alias: Alias, arguments: tuple[Value, ...], owner: CType | None, is_local: bool, depth: int
    ) -> CType:
        frame = self.frame
        frame.program.used.add(alias.span)
        names = ChainMap(template_names(owner))
        if is_local:
            names = frame.names.new_child()
        elif not (owner or frame.program.is_namespace(alias.scope)):
            # Of the names here, an alias in a class sees the parameters of the template.
            names.update(pair for pair in frame.names.items() if isinstance(pair[0], TemplateParameter))
        with self.inside(Frame(frame.program, frame.scope if is_local else alias.scope, names=names)):
            names.update(zip(alias.template or (), self.completed(alias.template, arguments), strict=False))
            return self.resolve(alias.type, depth + 1)

    def _declared(self, node: Node) -> CType | None:
        """What `decltype` gives, unless that may be a reference."""
        operand = self.probe(node)
        if is_place(operand) and node.kind != "member":
            variable = self.frame.names.get(node.text) if node.kind == "name" else None
            is_own = variable.__class__ is Location and variable.cell in self.frame.cells
            in_brackets = node.everything[node.start - 2].text != "decltype"
            if in_brackets or not (is_own and variable and variable.cell.name == node.text):
                return None
        return self.type_of(operand)

    def _class_type(self, name: str, classes: list[Class], arguments: tuple[Value, ...]) -> CType:
        general = next((each for each in classes if each.specialises is None), None)
        template = general.template if general else None
        if template and not arguments and name in self.frame.scope:
            # Inside a template, its name alone is the class at hand.
            arguments = tuple(self.frame.names.get(parameter) for parameter in template)
        arguments = self.completed(template, arguments)
        for special in (each for each in classes if each.specialises is not None):
            if special.template or not all(map(is_settled, arguments)):
                return CType(name, arguments=arguments)
            if self.completed(template, self.specialised_for(special)) == arguments:
                return CType(name, None, special, arguments)
        return CType(name, None, general, arguments)

    def frame_of(self, this: Location) -> Frame:
        definition = this.type.definition
        assert isinstance(definition, Class)
        return Frame(self.frame.program, definition.path, None, ChainMap(template_names(this.type)), this)

    def specialised_for(self, special: Class | Function) -> tuple[Value, ...]:
        with self.inside(Frame(self.frame.program, special.scope)):
            return tuple(map(self._template_argument, special.specialises or ()))

    def enum_type(self, enum: Enum) -> CType:
        if not enum.underlying:
            return CType(enum.name, scalars.I32, enum)
        with self.inside(Frame(self.frame.program, enum.scope)):
            is_itself = enum.underlying.name == enum.name
            return CType(enum.name, None if is_itself else self.resolve(enum.underlying).scalar, enum)

    def type_of(self, operand: Value) -> CType | None:
        if is_place(operand):
            declared = declared_type(operand)
            return declared.bare if declared.name != "auto" else self.type_of(self.read(operand))
        if scalars.is_scalar(operand):
            return scalar_ctype(operand.type)
        if isinstance(operand, Maybe):
            return CType("optional", arguments=(self.type_of(operand.value) or UNDEDUCED,))
        return operand.type if isinstance(operand, Struct | Items) else None

    def deduced(self, type: CType, operand: Value) -> CType:
        """What `auto` stands for, where the value alone would not show it."""
        if type.name != "auto" or type.pointers:
            return type
        declared = declared_type(operand)
        if declared.pointers or not (declared.definition or is_twin(declared)):
            return type
        return declared._replace(const=type.const, reference=type.reference)


def template_names(type: CType | None) -> dict[str, Value]:
    """What the parameters of a class's template stand for."""
    template = type.definition.template if type and isinstance(type.definition, Class) else None
    return dict(zip(template, type.arguments, strict=False)) if type and template else {}


def is_settled(argument: Value) -> bool:
    """Whether a template argument is known well enough to choose a specialisation."""
    return argument.name != "auto" if isinstance(argument, CType) else concrete(argument) is not None
