"""How well a value suits a type, as overload resolution ranks it."""

from __future__ import annotations

from verifier.frontends.cpp import scalars
from verifier.frontends.cpp.library import Fit
from verifier.frontends.cpp.resolution import Resolution
from verifier.frontends.cpp.syntax import Class, Enum, Function
from verifier.frontends.cpp.values import (
    AUTO,
    Choice,
    CType,
    Items,
    Location,
    Maybe,
    Pointer,
    Struct,
    Value,
    concrete,
)
from verifier.ir.expr import Expr
from verifier.ir.types import BOOL

OPTIONALS = frozenset({"optional", "Optional"})

TUPLES = frozenset({"tuple", "pair"})

SEQUENCES = frozenset({"vector", "array", "initializer_list", "Array"})

STRINGS = frozenset({"string", "string_view", "ostringstream", "stringstream"})


class Fits(Resolution):
    def methods(self, type: CType, name: str) -> list[Function]:
        if not isinstance(type.definition, Class):
            return []
        program = self.frame.program
        return [
            f for f in program.members(type.definition.path, program.named(name)) if isinstance(f, Function)
        ]

    def _is_a(self, type: CType, base: CType) -> bool:
        if not (isinstance(type.definition, Class) and isinstance(base.definition, Class)):
            return type.name == base.name
        return base.definition.path in self.frame.program.lineage(type.definition.path)

    def fit(self, type: CType, operand: Value) -> Fit:
        value = self.read(operand)
        if value.__class__ is Choice:
            return max(self.fit(type, value.then), self.fit(type, value.otherwise))
        if type.name == "auto":
            return Fit.EXACT
        if (own := self.library.fit(type, value)) is not None:
            return own
        static = operand.type if operand.__class__ is Location else AUTO
        if scalars.is_scalar(value):
            return self._fit_of_number(type, value, static)
        match value:
            case Pointer(target):
                if not type.pointers:
                    return Fit.CONVERTED if type.scalar == BOOL else _unless_known(type)
                if target is None or target.type.name in ("auto", type.name):
                    return Fit.EXACT
                return Fit.NONE if type.scalar else Fit.CONVERTED
            case Struct() if self._is_a(value.type, type) and not type.pointers:
                return Fit.EXACT if value.type.name == type.name else Fit.CONVERTED
            case Struct():
                converts = self.methods(value.type, f"operator {_spelling(type)}")
                return Fit.CONSTRUCTED if converts else self._fit_by_constructor(type, value)
            case Items() | Maybe() | str():
                names = (
                    STRINGS
                    if isinstance(value, str)
                    else OPTIONALS
                    if isinstance(value, Maybe)
                    else {value.type.name}
                )
                return Fit.EXACT if type.name in names else Fit.NONE if type.number else Fit.UNSURE
        return (
            Fit.EXACT if static.bare._replace(const=False) == type.bare._replace(const=False) else Fit.UNSURE
        )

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
        if type.scalar == value.type:
            return Fit.PROMOTED if enum else Fit.EXACT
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
                if not isinstance(wanted.definition, Class) and self.fit(wanted, value) < Fit.NONE:
                    return Fit.CONSTRUCTED
        return Fit.NONE


def _spelling(type: CType) -> str:
    names = {"i32": "int", "i64": "int64_t", "u64": "uint64_t", "f32": "float", "f64": "double"}
    return names.get(type.name, type.name)


def _unless_known(type: CType) -> Fit:
    is_known = type.scalar or type.definition or type.pointers or type.name in STRINGS | TUPLES | SEQUENCES
    return Fit.NONE if is_known else Fit.UNSURE
