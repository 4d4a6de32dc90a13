"""Conversions between types, and the making of objects."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import replace

from verifier.frontends.cpp import scalars
from verifier.frontends.cpp.library import Call, Fit
from verifier.frontends.cpp.memory import Frame, Memory, as_const
from verifier.frontends.cpp.syntax import Class, Enum, Function, Node
from verifier.frontends.cpp.values import (
    ABSENT,
    ANYWHERE,
    AUTO,
    BRACES,
    NULL,
    UNKNOWN,
    Ambient,
    Cell,
    Choice,
    Closure,
    CType,
    Items,
    Location,
    Maybe,
    Named,
    Pointer,
    Struct,
    Value,
    concrete,
    constant,
    is_place,
    is_unknown,
    unknown,
)
from verifier.ir.expr import TRUE, Expr, literal
from verifier.ir.types import BOOL

MAX_ITEMS = 4096
OPTIONALS = frozenset({"optional", "Optional"})
TUPLES = frozenset({"tuple", "pair"})
SEQUENCES = frozenset({"vector", "array", "initializer_list", "Array"})
STRINGS = frozenset({"string", "string_view", "ostringstream", "stringstream"})


class Conversions(Memory):
    def call_best(self, functions: list[Function], call: Call, this: Location | None) -> Value:
        """None if no overload takes these arguments."""
        raise NotImplementedError

    def initial_value(self, type: CType, declarator: Node) -> Value:
        raise NotImplementedError

    def methods(self, type: CType, name: str) -> list[Function]:
        if not isinstance(type.definition, Class):
            return []
        program = self.frame.program
        return [
            f for f in program.members(type.definition.path, program.named(name)) if isinstance(f, Function)
        ]

    def truth(self, operand: Value, node: Node) -> Expr:
        value = self.read(operand, node)
        if value.__class__ is Expr and value.type == BOOL:
            return value
        if isinstance(value, Pointer | Maybe):
            return value.present
        if isinstance(value, Closure | Named):
            return TRUE
        result: Expr = self.convert(CType("bool", BOOL), value, node)
        return result

    def bind(self, type: CType, operand: Value, node: Node) -> Value:
        """Where a reference of that type refers to."""
        is_const = type.const and not type.pointers
        if is_place(operand) and self._refers_to(type, operand):
            return as_const(operand) if is_const else operand
        value = self.convert(type.bare, operand, node)
        if is_const:
            return constant(value, self.type_of(value) or AUTO if type.name == "auto" else type.bare)
        if is_unknown(self.read(operand, node)) and not is_place(operand):
            return Location(Cell(ANYWHERE, initial=value))
        return Location(Cell("temporary", type.bare, value), (), type.bare)

    def _refers_to(self, type: CType, place: Value) -> bool:
        """False if a conversion makes a temporary."""
        if place.__class__ is Choice:
            return self._refers_to(type, place.then) and self._refers_to(type, place.otherwise)
        if type.name == "auto" or (not type.const and type.reference == "&"):
            return True
        return self.fit(type, place) is Fit.EXACT

    def convert(self, type: CType, operand: Value, node: Node) -> Value:
        """A copy, as a value of the type."""
        value = self.read(operand, node)
        if value.__class__ is Choice:
            return self.flow.split(value, lambda arm: self.convert(type, arm, node))
        if value.__class__ is Expr and (number := type.number) and value.type.bits and not value.type.lanes:
            self.flow.fault(
                scalars.conversion_fault(number, value), "converts a float that does not fit", node
            )
            return scalars.convert(number, value)
        if type.name == "auto":
            return self._copy(value, node)
        if (own := self.library.convert(type, value, node)) is not None:
            return own
        if isinstance(value, Items) and value.type is BRACES:
            return self.construct(type, list(value.items), node, braces=True)
        if type.pointers:
            return self._pointer(type, value, node)
        if is_unknown(value):
            return Expr("unknown", type.scalar, (value,), value.value) if type.scalar else value
        if type.scalar == BOOL and (truth := self._truth_of(value, node)) is not None:
            return truth
        if isinstance(value, Struct) and not self._is_a(value.type, type):
            converters = self.methods(value.type, f"operator {_spelling(type)}")
            if (made := self.call_best(converters, Call("", [], [], node), constant(value))) is not None:
                return made
        return self._object(type, operand, value, node)

    def _truth_of(self, value: Value, node: Node) -> Expr | None:
        return value.present if isinstance(value, Pointer | Maybe) else self.library.truth(value, node)

    def _copy(self, value: Value, node: Node) -> Value:
        if isinstance(value, Closure) and value.copies:
            own = {name: value.names[name] for name in value.copies}
            copies = {name: replace(p, cell=Cell(name, p.type, self.read(p))) for name, p in own.items()}
            return replace(value, names={**value.names, **copies})
        if isinstance(value, Struct) and self._copies_by_hand(value.type):
            return unknown(node, value)
        return value

    def _copies_by_hand(self, type: CType) -> bool:
        special = [*self.methods(type, type.name), *self.methods(type, "operator=")]
        return any(
            f.is_defined
            and len(f.parameters) == 1
            and (own := f.parameters[0].type)
            and own.name == type.name
            for f in special
        )

    def _pointer(self, type: CType, value: Value, node: Node) -> Value:
        if concrete(value) == 0:
            return NULL
        if isinstance(value, Pointer) and value.target:
            pointee = value.target.type
            if type.pointers == 1 and type.scalar and pointee.number not in (None, type.scalar):
                self.forget_reachable([value], node)
                return unknown(node)
            return (
                replace(value, target=as_const(value.target)) if type.const and type.pointers == 1 else value
            )
        return value

    def _is_a(self, type: CType, base: CType) -> bool:
        if not (isinstance(type.definition, Class) and isinstance(base.definition, Class)):
            return type.name == base.name
        return base.definition.path in self.frame.program.lineage(type.definition.path)

    def _object(self, type: CType, operand: Value, value: Value, node: Node) -> Value:
        match value:
            case Struct() if self._is_a(value.type, type):
                # A copy of only the base would forget the derived class.
                return self._copy(value, node) if value.type.name == type.name else unknown(node, value)
            case Maybe(present, held) if type.name in OPTIONALS:
                inner = _argument(type, 0)
                return Maybe(
                    present, self.flow.branch(present, lambda: self.convert(inner, held, node), _nothing)
                )
            case _ if type.name in OPTIONALS:
                return ABSENT if value is NULL else Maybe(TRUE, self.convert(_argument(type, 0), value, node))
            case Items(_, items) if type.name in TUPLES | SEQUENCES:
                return self._items(type, list(items), node)
            case Closure() | Named() if type.name == "function":
                return self._copy(value, node)
            case str() if type.name in STRINGS:
                return value
            case Ambient():
                return value
        if isinstance(type.definition, Class):
            return self.construct(type, [operand], node)
        return unknown(node, value, type=type.scalar or UNKNOWN)

    def _items(self, type: CType, given: list[Value], node: Node) -> Items:
        types = [_argument(type, k if type.name in TUPLES else 0) for k in range(len(given))]
        converted = [self.convert(each, item, node) for each, item in zip(types, given, strict=True)]
        size = concrete(type.arguments[1]) if type.name == "array" and type.arguments[1:] else None
        missing = min(size or 0, MAX_ITEMS) - len(given)
        filler = [self.construct(_argument(type, 0), [], node, braces=True)] * missing if missing > 0 else []
        return Items(type.bare._replace(const=False), (*converted, *filler))

    def construct(
        self, type: CType, operands: list[Value], node: Node, braces: bool = False, name: str = ""
    ) -> Value:
        """`T(operands)`, or `T{operands}`."""
        values = [self.read(operand, node) for operand in operands]
        for position, value in enumerate(values):
            if value.__class__ is Choice:
                before, after = operands[:position], operands[position + 1 :]
                return self.flow.split(
                    value, lambda v: self.construct(type, [*before, v, *after], node, braces, name)
                )  # noqa: B023
        if (own := self.library.construct(type, values, node, name)) is not None:
            return own
        if type.pointers or type.scalar or type.name in (*OPTIONALS, *STRINGS, "function", "auto"):
            if len(values) == 1:
                return self.convert(type, operands[0], node)
            if not values and (zero := _zero(type)) is not None:
                return zero
        elif type.name in TUPLES | SEQUENCES and (made := self._container(type, values, node, braces)):
            return made
        elif isinstance(type.definition, Class) and (made := self._struct(type, operands, node, braces)):
            return made
        if operands:
            self.forget_reachable(operands, node)
        return unknown(node, *values)

    def _container(self, type: CType, values: list[Value], node: Node, braces: bool) -> Value:
        if type.name in TUPLES and not values:
            return Items(type.bare, tuple(self.construct(each, [], node, True) for each in type.arguments))
        if (
            len(values) == 1
            and isinstance(values[0], Items)
            and (not braces or values[0].type.name == type.name)
        ):
            return self._items(type, list(values[0].items), node)
        if braces or not values or type.name in TUPLES:
            return self._items(type, values, node)
        size = concrete(values[0])
        if size is None or not 0 <= size <= MAX_ITEMS or len(values) > 2:
            return None
        return self._items(
            type, (values[1:] or [self.construct(_argument(type, 0), [], node, True)]) * size, node
        )

    def _struct(self, type: CType, operands: list[Value], node: Node, braces: bool) -> Value:
        definition = type.definition
        assert isinstance(definition, Class)
        type = type.bare._replace(const=False)
        values = [self.read(operand, node) for operand in operands]
        if len(values) == 1 and isinstance(values[0], Struct) and values[0].type.definition is definition:
            return self._copy(values[0], node)
        if (fields := self._fields(definition)) is None:
            return None
        this = self.new_cell(type.name, type, Struct(type, dict.fromkeys(fields)))
        constructors = [f for f in self.methods(type, type.name) if "default" not in f.marks]
        if constructors and (
            values
            or not all(f.parameters for f in constructors)
            or len(constructors) == len(self.methods(type, type.name))
        ):
            if self.call_best(constructors, Call(type.name, operands, values, node), this) is None:
                return None
        elif definition.bases and values or len(values) > len(definition.fields):
            return None
        else:
            given = {
                each.declarator.text: operand
                for each, operand in zip(definition.fields, operands, strict=False)
            }
            with self.inside(self.frame_of(this)):
                self.initialise_members(this, definition, given, node, zeroed=braces)
        return self.read(this, node)

    def _fields(self, definition: Class) -> list[str] | None:
        """Those of its bases too. None if any is not understood."""
        program = self.frame.program
        bases = [program.class_named(base, definition.scope) for base in definition.bases]
        if not definition.is_understood or len(program.lineage(definition.path)) <= len(bases):
            return None
        names = [field.declarator.text for field in definition.fields]
        for base in bases:
            if base is None or base.template or (inherited := self._fields(base)) is None:
                return None
            names += inherited
        return names if len(set(names)) == len(names) else None

    def frame_of(self, this: Location) -> Frame:
        definition = this.type.definition
        assert isinstance(definition, Class)
        names = dict(zip(definition.template or (), this.type.arguments, strict=False))
        return Frame(self.frame.program, definition.path, None, ChainMap(names), this)

    def initialise_members(
        self, this: Location, definition: Class, given: dict[str, Value], node: Node, zeroed: bool = False
    ) -> None:
        """`given` has an operand or a declarator for some members and bases."""
        for written in definition.bases:
            base, own = self.resolve(written), given.get(written.name)
            made = self.initial_value(base, own) if own else self.construct(base, [], node, zeroed)
            for name in self._fields(base.definition) or () if isinstance(base.definition, Class) else ():
                self.write(this.part(name), self.read(constant(made).part(name), node), node)
        for field in definition.fields:
            declarator = field.declarator
            assert declarator.type
            self.frame.program.used.add(declarator)
            type, own = self.resolve(declarator.type), given.get(declarator.text, declarator)
            if not isinstance(own, Node):
                value = (self.bind if type.reference else self.convert)(type, own, node)
            elif zeroed and not own.children:
                value = self.construct(type, [], node, braces=True)
            else:
                value = self.initial_value(type, own)
            self.write(this.part(declarator.text), value, node)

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


def _nothing() -> None:
    return None


def _argument(type: CType, position: int) -> CType:
    given = type.arguments[position] if position < len(type.arguments) else AUTO
    return given if isinstance(given, CType) else AUTO


def _spelling(type: CType) -> str:
    names = {"i32": "int", "i64": "int64_t", "u64": "uint64_t", "f32": "float", "f64": "double"}
    return names.get(type.name, type.name)


def _zero(type: CType) -> Value:
    if type.pointers or type.scalar:
        return literal(0, type.scalar) if type.number and type.scalar else NULL
    return ABSENT if type.name in OPTIONALS else "" if type.name in STRINGS else None


def _unless_known(type: CType) -> Fit:
    is_known = type.scalar or type.definition or type.pointers or type.name in STRINGS | TUPLES | SEQUENCES
    return Fit.NONE if is_known else Fit.UNSURE
