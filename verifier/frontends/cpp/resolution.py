"""What the name of a type stands for, and the type of an operand."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from verifier.frontends.cpp import scalars
from verifier.frontends.cpp.memory import Frame, Memory
from verifier.frontends.cpp.syntax import Alias, Class, Declarations, Enum, Node, TypeName
from verifier.frontends.cpp.values import (
    AUTO,
    CType,
    Items,
    Location,
    Struct,
    Value,
    scalar_ctype,
)

_MAX_ALIASES = 32


class Resolution(Memory):
    def value(self, node: Node) -> Value:
        raise NotImplementedError

    def probe(self, node: Node) -> Value:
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
        return self.value(argument) if isinstance(argument, Node) else self.resolve(argument)

    def _named_type(self, written: TypeName, depth: int) -> CType:
        frame, name = self.frame, written.name
        if name == "auto":
            return AUTO
        local = frame.names.get(name) if len(written.parts) == 1 else None
        if isinstance(local, CType):
            return local
        if local is None and (scalar := scalars.named_type(name)):
            return scalar_ctype(scalar)
        if name == "decltype" and written.arguments and isinstance(written.arguments[0], Node):
            return self.type_of(self.probe(written.arguments[0])) or CType("decltype")
        arguments = self.template_arguments(written)
        if written.parts[0] == "std" or depth > _MAX_ALIASES or self.library.owns(written):
            return CType(name, arguments=arguments)
        found = local.named[name] if isinstance(local, Declarations) else None
        found = found or frame.program.lookup(written.parts, frame.scope)
        match [each for each in found if isinstance(each, Alias | Class | Enum)]:
            case [Alias() as alias, *_]:
                frame.program.used.add(alias.span)
                names = frame.names.new_child(dict(zip(alias.template or (), arguments, strict=False)))
                with self.inside(Frame(frame.program, alias.scope or frame.scope, names=names)):
                    return self.resolve(alias.type, depth + 1)
            case [Enum() as enum, *_]:
                return self.enum_type(enum)
            case [Class(), *_] as classes:
                return CType(name, None, self._specialisation(classes, arguments), arguments)
        return CType(name, arguments=arguments)

    def _specialisation(self, classes: list[Any], arguments: tuple[Value, ...]) -> Class | None:
        special = [each for each in classes if each.specialises is not None]
        if any(each.template for each in special):
            return None
        chosen = [each for each in special if self.is_for(each.specialises, arguments)]
        return next(iter(chosen or [each for each in classes if each.specialises is None]), None)

    def is_for(self, specialises: Iterable[TypeName | Node], arguments: tuple[Value, ...]) -> bool:
        return tuple(map(self._template_argument, specialises)) == arguments

    def enum_type(self, enum: Enum) -> CType:
        underlying = self.resolve(enum.underlying).scalar if enum.underlying else scalars.I32
        return CType(enum.name, underlying, enum)

    def type_of(self, operand: Value) -> CType | None:
        if operand.__class__ is Location:
            return operand.type.bare if operand.type.name != "auto" else self.type_of(self.read(operand))
        if scalars.is_scalar(operand):
            return scalar_ctype(operand.type)
        return operand.type if isinstance(operand, Struct | Items) else None
