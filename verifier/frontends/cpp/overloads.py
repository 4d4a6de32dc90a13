"""Chooses among the functions of one name, and deduces template arguments."""

from __future__ import annotations

from collections import ChainMap
from typing import NamedTuple

from verifier.frontends.cpp.library import Call, Fit
from verifier.frontends.cpp.memory import Frame
from verifier.frontends.cpp.objects import Objects
from verifier.frontends.cpp.syntax import Class, Function, TypeName
from verifier.frontends.cpp.values import AUTO, CType, Items, Location, Pointer, Value, is_place


class Candidate(NamedTuple):
    function: Function
    # What its template parameters stand for.
    names: dict[str, Value]
    types: list[CType]
    fits: list[Fit]


class Overloads(Objects):
    def best(self, functions: list[Function], call: Call, this: Location | None) -> list[Candidate]:
        """One, or none if none is viable, or several if the choice cannot be told."""
        found: dict[object, Candidate] = {}
        for function in functions:
            if "delete" not in function.marks and (candidate := self._candidate(function, call, this)):
                key = function.signature, function.template == ()
                # Only the first declaration has the default arguments, so it may be the only viable one.
                if key not in found or (found[key].function.is_defined and not function.is_defined):
                    found[key] = candidate
                elif function.is_defined and function.scope[-1:] != found[key].function.scope[-1:]:
                    found[function] = candidate
        viable = list(found.values())
        if any(Fit.UNSURE in candidate.fits for candidate in viable):
            sure = [c for c in viable if all(fit is Fit.EXACT for fit in c.fits) and not c.function.template]
            explicit = [c for c in viable if c.function.specialises is not None]
            if not sure:
                return explicit if len(explicit) == 1 == len(viable) - 1 else viable
            viable = sure
        return [c for c in viable if not any(self._beats(other, c, this) for other in viable)]

    def sure(self, functions: list[Function], call: Call) -> list[Candidate]:
        """The operators that certainly take the operands, if only as a template takes anything."""
        found = (self._candidate(function, call, None) for function in functions)
        return [c for c in found if c and Fit.UNSURE not in c.fits]

    def _beats(self, a: Candidate, b: Candidate, this: Location | None) -> bool:
        if a.fits != b.fits:
            return all(x <= y for x, y in zip(a.fits, b.fits, strict=True))
        return self._preference(a, this) > self._preference(b, this)

    def _preference(self, candidate: Candidate, this: Location | None) -> tuple[int, ...]:
        function = candidate.function
        return (
            not function.template,
            function.template is None,
            ("const" in function.marks) == bool(this and this.const),
            self.frame.program.nearness(function.scope, self.frame.scope),
            sum(bool(type.reference) and not type.const for type in candidate.types),
        )

    def _candidate(self, function: Function, call: Call, this: Location | None) -> Candidate | None:
        parameters, given = function.parameters, len(call.operands)
        if any(parameter.type is None for parameter in parameters):
            return Candidate(function, {}, [], [Fit.UNSURE] * given)
        if given > len(parameters) or not all(parameter.children for parameter in parameters[given:]):
            return None
        if call.arguments and function.template is None:
            return None
        names: dict[str, Value] = {}
        if this and isinstance(this.type.definition, Class):
            names.update(zip(this.type.definition.template or (), this.type.arguments, strict=False))
        open_names = [name for name in function.template or () if name not in names]
        names.update(zip(open_names, call.arguments, strict=False))
        deduced: dict[str, Value] = {}
        for parameter, operand in zip(parameters, call.operands, strict=False):
            assert parameter.type
            if not self._deduce(parameter.type, operand, set(open_names) - set(names), deduced):
                return None
        names = {**dict.fromkeys(open_names, AUTO), **deduced, **names}
        outer = self.frame.names if function.name == "lambda" else ChainMap()
        with self.inside(
            Frame(self.frame.program, function.scope or self.frame.scope, names=outer.new_child(names))
        ):
            if (
                function.specialises
                and call.arguments
                and not self.is_for(function.specialises, call.arguments)
            ):
                return None
            types = [self.resolve(parameter.type) for parameter in parameters if parameter.type]
        fits = [self._fit(type, operand) for type, operand in zip(types, call.operands, strict=False)]
        if function.specialises and not call.arguments and any(fit is not Fit.EXACT for fit in fits):
            return None
        return None if Fit.NONE in fits else Candidate(function, names, types, fits)

    def _fit(self, type: CType, operand: Value) -> Fit:
        fit = self.fit(type, operand)
        if type.reference == "&" and not type.const and type.number:
            is_variable = is_place(operand) and not (operand.__class__ is Location and operand.const)
            return fit if is_variable and fit in (Fit.EXACT, Fit.UNSURE) else Fit.NONE
        return fit

    def _deduce(self, written: TypeName, operand: Value, wanted: set[str], deduced: dict[str, Value]) -> bool:
        """False if two arguments disagree."""
        if not wanted:
            return True
        value = self.read(operand)
        if written.pointers:
            operand = value.target if isinstance(value, Pointer) else None
        type = self.type_of(operand)
        if written.name in wanted and type:
            type = type._replace(const=type.const and bool(type.pointers))
            known = deduced.setdefault(written.name, type)
            return not (known.number and type.number and known.number != type.number)
        if isinstance(value, Items) or (type and type.name == written.name):
            for inner, argument in zip(written.arguments or (), type.arguments if type else (), strict=False):
                if isinstance(inner, TypeName) and inner.name in wanted and not inner.pointers:
                    deduced.setdefault(inner.name, argument)
        return True
