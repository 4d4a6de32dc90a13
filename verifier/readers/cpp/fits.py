"""How well a value suits a type, as overload resolution ranks it."""

from __future__ import annotations

from ...ir.expr import Expr
from ...ir.types import BOOL
from . import scalars
from .library import Fit
from .resolution import Resolution, is_settled
from .syntax import BUILT_IN_ARRAY, Class, Enum, Function
from .values import (
    AUTO,
    BRACES,
    Choice,
    CType,
    Items,
    Maybe,
    Pointer,
    Struct,
    Value,
    concrete,
    constant,
    declared_type,
    is_twin,
    type_argument,
)

OPTIONALS = frozenset({"optional", "Optional"})

TUPLES = frozenset({"tuple", "pair"})

SEQUENCES = frozenset({"vector", "array", BUILT_IN_ARRAY, "initializer_list", "Array"})

STRINGS = frozenset({"string", "string_view", "ostringstream", "stringstream"})


class Fits(Resolution):
    def methods(self, type: CType, name: str) -> list[Function]:
        if not isinstance(type.definition, Class):
            return []
        program = self.frame.program
        return [
            f for f in program.members(type.definition.path, program.named(name)) if isinstance(f, Function)
        ]

    def is_a(self, type: CType, base: CType) -> bool:
        if not (isinstance(type.definition, Class) and isinstance(base.definition, Class)):
            return type.name == base.name
        if type.definition is base.definition:
            pairs = zip(type.arguments, base.arguments, strict=False)
            return all(a == b or not (is_settled(a) and is_settled(b)) for a, b in pairs)
        return base.definition.path in self.frame.program.lineage(type.definition.path)

    def converters(self, type: CType, target: CType) -> list[Function]:
        """The conversion operators that give just the target."""
        if not isinstance(type.definition, Class):
            return []
        found = []
        for name in self.frame.program.conversions:
            for function in self.methods(type, name):
                with self.inside(self.frame_of(constant(None, type))):
                    result = self.resolve(function.result) if function.result else AUTO
                if target is AUTO or _plain(result) == _plain(target):
                    found.append(function)
        return found

    def fit(self, type: CType, operand: Value) -> Fit:
        value = self.read(operand)
        if value.__class__ is Choice:
            self.flow.count_step()
            return max(self.fit(type, value.then), self.fit(type, value.otherwise))
        if type.name == "auto":
            is_refused = type.pointers and (scalars.is_scalar(value) or isinstance(value, Struct))
            return Fit.NONE if is_refused else Fit.EXACT
        if (own := self.library.fit(type, value)) is not None:
            return own
        static = declared_type(operand)
        if scalars.is_scalar(value):
            return self._fit_of_number(type, value, static)
        match value:
            case Pointer(target):
                pointee = self.type_of(target) if target else None
                return self._fit_of_pointer(type, static._replace(pointers=0) if static.pointers else pointee)
            case Struct():
                return self._fit_of_struct(type, value, static if static.definition else value.type)
            case Items(own_type) if own_type.name == BUILT_IN_ARRAY and type.name != BUILT_IN_ARRAY:
                return self._fit_of_pointer(type, type_argument(own_type))
            case Items(own_type) if own_type.name == type.name and not type.pointers:
                return Fit.EXACT if _agree(own_type, type) else Fit.UNSURE
            case Maybe() if type.name in OPTIONALS:
                return Fit.EXACT if _agree(self.type_of(operand) or AUTO, type) else Fit.UNSURE
            case str() if type.name in STRINGS:
                return Fit.EXACT
            case str() if type.number == BOOL:
                # A literal prefers `bool` to a string, and a string that is no variable may be either.
                return Fit.NONE if static.name in STRINGS else Fit.EXACT
            case Items(own_type) if own_type is BRACES:
                return Fit.UNSURE
            case Items() | Maybe() | str():
                return Fit.NONE if type.number and type.number != BOOL else Fit.UNSURE
        return Fit.EXACT if _plain(static) == _plain(type) else Fit.UNSURE

    def _fit_of_pointer(self, type: CType, pointee: CType | None) -> Fit:
        if not type.pointers:
            return Fit.CONVERTED if type.scalar == BOOL else _unless_known(type)
        if pointee is None or pointee.name in ("auto", type.name):
            return Fit.EXACT
        if type.name == "void" or self.is_a(pointee, type):
            return Fit.CONVERTED
        return Fit.NONE if type.scalar or (type.definition and pointee.definition) else Fit.UNSURE

    def _fit_of_struct(self, type: CType, value: Struct, static: CType) -> Fit:
        if not type.pointers and self.is_a(static, type):
            return Fit.EXACT if static.name == type.name else Fit.CONVERTED
        if self.converters(static, type):
            return Fit.CONSTRUCTED
        return Fit.UNSURE if self.converters(static, AUTO) else self._fit_by_constructor(type, value)

    def _fit_of_number(self, type: CType, value: Expr, static: CType) -> Fit:
        enum = static.definition if isinstance(static.definition, Enum) else None
        if type.pointers:
            return Fit.CONVERTED if concrete(value) == 0 else Fit.NONE
        if isinstance(type.definition, Enum):
            return Fit.EXACT if type.definition is enum else Fit.NONE
        if not type.scalar:
            return self._fit_by_constructor(type, value)
        if enum and enum.is_scoped:
            return Fit.NONE
        if type.scalar == value.type and enum:
            return Fit.PROMOTED
        if type.scalar == value.type:
            if is_twin(type) == is_twin(static):
                return Fit.EXACT
            # What arithmetic gives does not show which of the two it is.
            return Fit.CONVERTED if static.scalar else Fit.UNSURE
        promoted = scalars.DOUBLE if value.type.is_float else scalars.promoted(value).type
        return Fit.PROMOTED if type.scalar == promoted else Fit.CONVERTED

    def _fit_by_constructor(self, type: CType, value: Value) -> Fit:
        if type.name in OPTIONALS:
            return Fit.CONSTRUCTED
        if not isinstance(type.definition, Class) or type.pointers:
            return _unless_known(type)
        for function in self.methods(type, type.name):
            first, *rest = function.parameters or (None,)
            if first and first.type and "explicit" not in function.marks and all(p.children for p in rest):
                wanted = AUTO if function.template or type.definition.template else self.resolve(first.type)
                is_direct = isinstance(value, Struct) and self.is_a(value.type, wanted)
                if is_direct or (
                    not isinstance(wanted.definition, Class) and self.fit(wanted, value) < Fit.NONE
                ):
                    return Fit.CONSTRUCTED
            elif first and not first.type:
                return Fit.UNSURE
        return Fit.NONE


def _plain(type: CType) -> CType:
    return type._replace(const=False, reference="")


def _agree(a: CType, b: CType) -> bool:
    """Whether two containers hold the same types, as far as that can be told."""
    pairs = zip(a.arguments, b.arguments, strict=False)
    return all(
        x.number == y.number
        for x, y in pairs
        if isinstance(x, CType) and isinstance(y, CType) and "auto" not in (x.name, y.name)
    )


def _unless_known(type: CType) -> Fit:
    is_known = type.scalar or type.definition or type.pointers or type.name in STRINGS | TUPLES | SEQUENCES
    return Fit.NONE if is_known else Fit.UNSURE
