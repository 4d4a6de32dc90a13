"""Finds what a call names: a function, a method, a lambda, a type or a primitive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from . import scalars, standard
from .invocation import Invocation
from .library import Call
from .memory import first_choice
from .syntax import Class, Function, Node, TypeName, Variable
from .tokens import is_macro_name
from .values import (
    AUTO,
    Ambient,
    Choice,
    Closure,
    CType,
    Location,
    Named,
    Pointer,
    Struct,
    Value,
    constant,
    is_place,
)


class Calls(Invocation):
    def operands(self, nodes: Sequence[Node], node: Node) -> list[Value]:
        raise NotImplementedError

    def member(self, owner: Value, name: str, node: Node) -> Value:
        raise NotImplementedError

    def call(self, node: Node) -> Value:
        callee = node.children[0]
        written = callee.type if callee.kind in ("name", "member") else None
        if callee.kind == "name" and written:
            written = self.imported(written)
            target = self.variable(written, callee)
        else:
            target = self.operand(callee.children[0] if callee.kind == "member" else callee)
        operands = self.operands(node.children[1:], node)
        call = Call("operator()", operands, [self.read(each, node) for each in operands], node)
        if written and (callee.kind == "member" or target is None):
            call.name, call.qualifier = written.name, self._qualifier(written)
            call.arguments = self.template_arguments(written) if written.arguments else ()
        return self.dispatch(call, target, written if target is None else None)

    def _qualifier(self, written: TypeName) -> tuple[str, ...]:
        qualifier = written.parts[:-1]
        bound = self.frame.names.get(qualifier[0]) if qualifier else None
        return (bound.name, *qualifier[1:]) if isinstance(bound, CType) else qualifier

    def dispatch(self, call: Call, target: Value, written: TypeName | None = None) -> Value:
        """Calls a method of the target, or else the function or the type that is `written`."""
        if (position := first_choice(call.values)) is not None:
            return self.flow.split(
                call.values[position], lambda arm: self.dispatch(_with(call, position, arm), target, written)
            )
        if written:
            return self._named(call, written)
        if target.__class__ is Choice:
            return self.flow.split(target, lambda arm: self.dispatch(call, arm))
        owner = self.read(target, call.node)
        place = target if target.__class__ is Location else None
        if owner.__class__ is Choice:
            return self.flow.split(owner, lambda arm: self._method(replace(call, owner=arm, place=place)))
        call.owner, call.place = owner, place
        return self._method(call)

    def _named(self, call: Call, written: TypeName) -> Value:
        frame, library, this = self.frame, self.library, self.frame.this
        if (result := library.intercept(call)) is not None:
            return result
        is_standard = self._is_standard(call)
        owner = self.owner_of(written) if call.qualifier else None
        found = (
            []
            if is_standard or (not call.qualifier and call.name in frame.names)
            else self.lookup(written, owner)
        )
        functions = [each for each in found if isinstance(each, Function) and each.result]
        if owner and owner.definition and functions:
            call = replace(call, arguments=()) if written.arguments is written.owner_arguments else call
            this = constant(None, owner) if any("static" in each.marks for each in functions) else this
        elif this and not call.qualifier and self._is_virtual(this.type, call.name):
            return self.dispatch(call, this)
        if (result := self._defined(functions, call, this)) is not None:
            return result
        if (result := standard.function(self, call, is_standard)) is not None:
            return result
        type = self.resolve(written)
        is_type = type.scalar or type.definition or type.pointers or library.owns(written)
        if is_type or not (functions or (this and not is_standard) or is_macro_name(call.name)):
            return self.typed(self.construct(type, call.operands, call.node), type)
        # It may be a method of a base that the checkout lacks.
        return self.unknown_call(call, this=frame.this)

    def _is_standard(self, call: Call) -> bool:
        if call.qualifier:
            return "std" in call.qualifier[:2]
        takes_numbers = bool(call.values) and all(map(scalars.is_scalar, call.values))
        return takes_numbers and self.frame.program.is_imported_from_std(call.name)

    def _is_virtual(self, type: CType, name: str) -> bool:
        if not isinstance(type.definition, Class):
            return False
        program = self.frame.program
        virtual = [f for f in program.named(name) if isinstance(f, Function) and "virtual" in f.marks]
        return bool(virtual and program.members(type.definition.path, virtual))

    def _defined(self, functions: list[Function], call: Call, this: Location | None) -> Value:
        """What the source defines comes before the library's primitives, and all else after."""
        if any(map(self._is_own, functions)):
            chosen = self.best(functions, call, this)
            if chosen and all(self._is_own(each.function) for each in chosen):
                return self._call_chosen(chosen, call, this)
        if (result := self.library.primitive(call)) is not None:
            return result
        return self.call_best(functions, call, this)

    def _is_own(self, function: Function) -> bool:
        entry = self.frames[min(1, len(self.frames) - 1)]
        program = entry.program
        if not function.is_defined:
            later = [f for f in program.own.named.get(function.name, ()) if isinstance(f, Function)]
            return function in later and any(
                f.is_defined and f.signature == function.signature for f in later
            )
        in_class = not program.is_namespace(function.scope) and function.scope[-1:] == entry.scope[-1:]
        return function in program.own.named.get(function.name, ()) or in_class

    def _method(self, call: Call) -> Value:
        owner = call.owner
        if (result := self.library.intercept(call)) is not None:
            return result
        if call.name == "operator()":
            if isinstance(owner, Closure):
                return self.call_closure(owner, call)
            if isinstance(owner, Pointer) and owner.target:
                return self.dispatch(call, owner.target)
            if isinstance(owner, Named):
                run = partial(self._call_named, owner.name)
                return self.through(owner.signature, call, run) if owner.signature else run(call)
        if isinstance(owner, Struct | Ambient):
            return self._own_method(call, owner)
        result = self.library.primitive(call)
        result = standard.method(self, call) if result is None else result
        return self.unknown_call(call, this=call.place or owner) if result is None else result

    def _call_named(self, name: TypeName, call: Call) -> Value:
        arguments = self.template_arguments(name)
        return self._named(
            Call(name.name, call.operands, call.values, call.node, name.parts[:-1], arguments), name
        )

    def _own_method(self, call: Call, owner: Struct | Ambient) -> Value:
        program = self.frame.program
        this = call.place or self.new_cell("temporary", self.type_of(owner) or AUTO, owner)
        if isinstance(owner, Ambient):
            scope = owner.scope
        else:
            is_base = this.type.definition and this.type.name != owner.type.name
            if not is_base or self._is_virtual(this.type, call.name):
                this = replace(this, type=owner.type)
            scope = this.type.definition.path if isinstance(this.type.definition, Class) else ()
        found = program.members(call.qualifier or scope, program.named(call.name))
        functions = [each for each in found if isinstance(each, Function)]
        if not found and isinstance(owner, Ambient):
            functions = [each for each in program.stand_ins(call.name) if isinstance(each, Function)]
        if (result := self._defined(functions, call, this)) is not None:
            return result
        is_field = isinstance(owner, Struct) and call.name in owner.fields
        if is_field or any(isinstance(each, Variable) for each in found):
            return self.dispatch(replace(call, name="operator()"), self.member(this, call.name, call.node))
        return self.unknown_call(call, this=this)


def _with(call: Call, position: int, value: Value) -> Call:
    """The call with one arm of a choice. A variable stays a variable."""
    values, operands = list(call.values), list(call.operands)
    values[position] = value
    if not is_place(operands[position]):
        operands[position] = value
    return replace(call, operands=operands, values=values)
