"""Chooses among the functions of one name, and deduces template arguments."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ...ir.expr import FALSE
from . import scalars
from .library import Call, Fit
from .memory import Frame
from .objects import Objects
from .resolution import is_settled, template_names
from .syntax import Class, Function, TypeName
from .traits import enabling_condition
from .values import AUTO, UNDEDUCED, CType, Items, Location, Pointer, Struct, Value, is_place, is_variable


class Candidate(NamedTuple):
    function: Function
    # What its template parameters stand for.
    names: dict[str, Value]
    types: list[CType]
    fits: list[Fit]


class Overloads(Objects):
    def best(self, functions: list[Function], call: Call, this: Location | None) -> list[Candidate]:
        """One, or none if none is viable, or several if the choice cannot be told."""
        special = self._viable([f for f in functions if f.template == ()], call, this)
        viable = self._viable([f for f in functions if f.template != ()], call, this)
        if not viable:
            # The checkout may lack the template itself.
            return [each for each in special if self._is_asked_for(each, call)]
        chosen = self._best(viable, call, this) if viable[1:] else viable
        if special:
            return [each for general in chosen for each in self._specialised(general, special, this)]
        return chosen

    def _viable(self, functions: list[Function], call: Call, this: Location | None) -> list[Candidate]:
        """A declaration stands for its definition. Two definitions stay apart, however alike they look."""
        found: dict[object, list[Candidate]] = {}
        for function in functions:
            if "delete" not in function.marks and (candidate := self._candidate(function, call, this)):
                found.setdefault(function.signature, []).append(candidate)
        viable = []
        for alike in found.values():
            defined = [each for each in alike if each.function.is_defined]
            declared = [each for each in alike if not each.function.is_defined]
            viable += defined if defined[1:] else (declared or defined)[:1]
        return viable

    def _best(self, viable: list[Candidate], call: Call, this: Location | None) -> list[Candidate]:
        if all(map(scalars.is_scalar, call.values)) and not call.qualifier:
            # A declaration in an inner namespace hides those further out.
            nearest = max(self._visibility(each.function, call) for each in viable)
            if nearest > (True, 0):
                viable = [each for each in viable if self._visibility(each.function, call) == nearest]
        if viable[1:] and any(Fit.UNSURE in each.fits or each.function.is_constrained for each in viable):
            sure = [c for c in viable if all(fit is Fit.EXACT for fit in c.fits) and not c.function.template]
            if not sure:
                return viable
            viable = sure
        chosen = [c for c in viable if not any(self._beats(other, c, call, this) for other in viable)]
        # Only the namespaces of its arguments would make a call see past the nearest declarations.
        if chosen and all(map(scalars.is_scalar, call.values)):
            plainest = max(self._visibility(each.function, call) for each in viable)
            if self._visibility(chosen[0].function, call) < plainest:
                return viable
        return chosen

    def _visibility(self, function: Function, call: Call) -> tuple[bool, int]:
        frame, own, use = self.frame, function.span.first, call.node.first
        if not frame.program.is_namespace(function.scope):
            return True, 0
        is_later = own.source is use.source and own.offset > use.offset
        return not is_later, frame.program.nearness(function.scope, frame.scope)

    def _is_asked_for(self, special: Candidate, call: Call) -> bool:
        if call.arguments:
            return self.specialised_for(special.function) == call.arguments
        return all(fit is Fit.EXACT for fit in special.fits)

    def _specialised(
        self, general: Candidate, special: list[Candidate], this: Location | None
    ) -> list[Candidate]:
        """Specialisations take no part in the choice. One then takes the place of its template."""
        function = general.function
        template = function.template or None
        arguments = tuple(general.names.get(name, AUTO) for name in template or () if name)
        if not template and this and isinstance(this.type.definition, Class):
            template, arguments = this.type.definition.template, this.type.arguments
        rivals = [each for each in special if template and each.function.scope[-1:] == function.scope[-1:]]
        if not all(map(is_settled, arguments)):
            return [general, *rivals]
        for each in rivals:
            given = self.specialised_for(each.function)
            is_same = self.completed(template, given)[: len(given)] == arguments[: len(given)]
            if is_same and each.types == general.types:
                return [each]
        return [general]

    def sure(self, functions: list[Function], call: Call) -> list[Candidate]:
        """The operators that certainly take the operands, if only as a template takes anything."""
        found = (self._candidate(f, call, None) for f in functions if not f.is_constrained)
        return [c for c in found if c and Fit.UNSURE not in c.fits]

    def _beats(self, a: Candidate, b: Candidate, call: Call, this: Location | None) -> bool:
        ours, theirs = _ranks(a, this), _ranks(b, this)
        if ours != theirs:
            return all(x <= y for x, y in zip(ours, theirs, strict=True))
        bindings = [_binds_better(*each) for each in zip(a.types, b.types, call.operands, strict=False)]
        if any(bindings):
            return min(bindings) >= 0
        return self._preference(a) > self._preference(b)

    def _preference(self, candidate: Candidate) -> tuple[int, ...]:
        function = candidate.function
        return not function.template, self.frame.program.nearness(function.scope, self.frame.scope)

    def _candidate(self, function: Function, call: Call, this: Location | None) -> Candidate | None:
        parameters, given = function.parameters, len(call.operands)
        if any(parameter.type is None for parameter in parameters):
            needed = takewhile(lambda parameter: parameter.type and not parameter.children, parameters)
            if given < len(list(needed)):
                return None
            return Candidate(function, {}, [], [Fit.UNSURE] * given)
        if given > len(parameters) or not all(parameter.children for parameter in parameters[given:]):
            return None
        if call.arguments and function.template is None:
            return None
        names = template_names(this.type) if this and function.name != "lambda" else {}
        outer = self.frame.names if function.name == "lambda" else ChainMap()
        scope = self.frame.scope if function.name == "lambda" else function.scope
        with self.inside(Frame(self.frame.program, scope, names=outer.new_child(names))):
            if function.template and not self._add_template_names(function, call, names):
                return None
            conditions = filter(None, (enabling_condition(each.type) for each in function.template or ()))
            if any(self._template_argument(condition) is FALSE for condition in conditions):
                return None
            types = [self.resolve(parameter.type) for parameter in parameters if parameter.type]
        fits = [self._fit(type, operand) for type, operand in zip(types, call.operands, strict=False)]
        return None if Fit.NONE in fits else Candidate(function, names, types, fits)

    def _add_template_names(self, function: Function, call: Call, names: dict[str, Value]) -> bool:
        """False if two arguments disagree."""
        template = tuple(name for name in function.template or () if name not in names)
        given: dict[str, Value] = dict(zip(template, call.arguments, strict=False))
        wanted = set[str](template) - given.keys()
        deduced: dict[str, Value] = {}
        for parameter, operand in zip(function.parameters, call.operands, strict=False):
            assert parameter.type
            if wanted and not self._deduce(parameter.type, operand, wanted, deduced):
                return False
            # One that C++ deduces here does not take its default, even if we cannot deduce it.
            for name in wanted & set(_names_in(parameter.type)):
                given.setdefault(name, UNDEDUCED)
        arguments = self.completed(template, [deduced.get(name, given.get(name)) for name in template])
        names.update(zip(template, arguments, strict=True))
        return True

    def _fit(self, type: CType, operand: Value) -> Fit:
        fit = self.fit(type, operand)
        if (
            type.reference == "&"
            and not type.const
            and (type.number or isinstance(self.read(operand), Struct))
        ):
            if not is_variable(operand):
                return Fit.NONE
            return Fit.NONE if type.number and fit not in (Fit.EXACT, Fit.UNSURE) else fit
        return fit

    def _deduce(self, written: TypeName, operand: Value, wanted: set[str], deduced: dict[str, Value]) -> bool:
        """False if two arguments disagree."""
        value = self.read(operand)
        if not written.reference and (pointer := self.decayed(operand, value)) is not value:
            operand = value = pointer
        if written.pointers:
            operand = value.target if isinstance(value, Pointer) and written.pointers == 1 else None
        type = self.type_of(operand)
        if written.parts in [(name,) for name in wanted] and type:
            # Through a reference or a pointer, it keeps a `const` that the parameter lacks.
            keeps_const = (
                bool(written.reference or written.pointers) and is_place(operand) and not written.const
            )
            if not type.pointers:
                type = type._replace(const=keeps_const and not is_variable(operand))
            known = deduced.setdefault(written.name, type)
            return not (known.number and type.number and known.number != type.number)
        if type and (isinstance(value, Items) or type.name == written.name):
            for inner, argument in zip(written.arguments or (), type.arguments, strict=False):
                if isinstance(inner, TypeName) and inner.name in wanted and not inner.pointers:
                    deduced.setdefault(inner.name, UNDEDUCED if argument == AUTO else argument)
        return True


def _binds_better(a: CType, b: CType, operand: Value) -> int:
    """Between two references that fit as well: 1 for the first, -1 for the second, or else 0."""
    if not (a.reference and b.reference):
        return 0
    if "&&" in (a.reference, b.reference):
        # A variable may have come through `std::move`, which leaves no mark.
        return 0 if is_place(operand) else (a.reference == "&&") - (b.reference == "&&")
    return b.const - a.const if is_variable(operand) else a.const - b.const


def _names_in(type: TypeName) -> Iterator[str]:
    yield type.parts[0]
    for argument in type.arguments or ():
        if isinstance(argument, TypeName):
            yield from _names_in(argument)


def _ranks(candidate: Candidate, this: Location | None) -> list[int]:
    """The object of a method counts as one more argument."""
    return [*candidate.fits, ("const" in candidate.function.marks) != bool(this and this.const)]
