"""Conversions between types."""

from __future__ import annotations

from dataclasses import replace

from ...ir.expr import FALSE, TRUE, Expr, literal
from ...ir.types import BOOL
from . import scalars
from .fits import OPTIONALS, SEQUENCES, STRINGS, TUPLES, Fits
from .library import Call, Fit, Library
from .memory import as_const
from .program import Program
from .syntax import BUILT_IN_ARRAY, SIGNATURE, Class, Function, Node
from .values import (
    ABSENT,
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
    Origin,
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
    with_places,
    within,
)

MAX_ITEMS = 4096
ARRAYS = frozenset({"array", BUILT_IN_ARRAY})


class Conversions(Fits):
    def __init__(self, program: Program, library: Library) -> None:
        super().__init__(program, library)
        self._copied_by_hand: dict[object, bool] = {}

    def call_best(self, functions: list[Function], call: Call, this: Location | None) -> Value:
        """None if no overload takes these arguments."""
        raise NotImplementedError

    def construct(
        self, type: CType, operands: list[Value], node: Node, braces: bool = False, name: str = ""
    ) -> Value:
        raise NotImplementedError

    def truth(self, operand: Value, node: Node) -> Expr:
        value = self.read(operand, node)
        if value.__class__ is Expr and value.type == BOOL:
            return value
        if isinstance(value, Pointer | Maybe):
            return value.present
        result = self.convert(CType("bool", BOOL), operand, node)
        return (
            result if result.__class__ is Expr and result.type == BOOL else unknown(node, result, type=BOOL)
        )

    def bind(self, type: CType, operand: Value, node: Node) -> Value:
        """Where a reference of that type refers to."""
        is_const = type.const and not type.pointers
        if is_place(operand) and self._refers_to(type, operand):
            operand = _seen_as(type, operand)
            return as_const(operand) if is_const else operand
        given = self.read(operand, node)
        if isinstance(given, Struct) and not type.pointers and self.is_a(given.type, type):
            value = given
        else:
            value = self.convert(type.bare, operand, node)
        if is_const:
            return constant(value, self.type_of(value) or AUTO if type.name == "auto" else type.bare)
        if is_unknown(given) and not is_place(operand):
            return anywhere(value)
        return Location(Cell("temporary", type.bare, value), (), type.bare)

    def _refers_to(self, type: CType, place: Value) -> bool:
        """False if a conversion makes a temporary."""
        if place.__class__ is Choice:
            return self._refers_to(type, place.then) and self._refers_to(type, place.otherwise)
        if type.name == "auto" or (not type.const and type.reference == "&"):
            return True
        value = self.read(place)
        if isinstance(value, Struct) and not type.pointers and self.is_a(value.type, type):
            return True
        return self.fit(type, place) is Fit.EXACT

    def convert(self, type: CType, operand: Value, node: Node) -> Value:
        """A copy, as a value of the type."""
        value = self.read(operand, node)
        if value.__class__ is Choice:
            return self.split_operands([operand], 0, lambda given: self.convert(type, given[0], node))
        if value.__class__ is Expr and value.type.bits and not value.type.lanes:
            if number := type.number:
                fault = scalars.conversion_fault(number, value)
                self.flow.fault(fault, "converts a float that does not fit", node)
                return scalars.convert(number, value)
            if type.name == "auto":
                return unknown(node, value) if type.arguments else value
        if type.name == "auto" or type.pointers or type.scalar == BOOL:
            value = self.decayed(operand, value)
        if type.name == "auto":
            return self.copy(value, node)
        if (own := self.library.convert(type, value, node)) is not None:
            return own
        if isinstance(value, Items) and value.type is BRACES:
            return self.construct(type, list(value.operands or value.items), node, braces=True)
        if is_unknown(value):
            if not type.number:
                return value
            # The same conversion of it gives the same number.
            origin = value.value if value.op == "unknown" else Origin(node)
            return Expr("unknown", type.number, (value,), origin)
        if isinstance(value, Struct) and (type.pointers or not self.is_a(value.type, type)):
            this = operand if operand.__class__ is Location else self.new_cell("", value.type, value)
            made = self.call_best(self.converters(value.type, type), Call("", [], [], node), this)
            if made is not None:
                return self.read(made, node)
        elif type.pointers:
            return self._pointer(type, value, node)
        if type.scalar == BOOL and (truth := self._truth_of(value, node)) is not None:
            return truth
        return self._object(type, operand, value, node)

    def decayed(self, operand: Value, value: Value) -> Value:
        """A built-in array stands for a pointer to its first item."""
        if not (isinstance(value, Items) and value.type.name == BUILT_IN_ARRAY):
            return value
        return self.flow.split(
            place_of(operand), lambda place: Pointer(place.part(0, type_argument(value.type)))
        )

    def _truth_of(self, value: Value, node: Node) -> Expr | None:
        if isinstance(value, Closure | Named):
            return TRUE
        return value.present if isinstance(value, Pointer | Maybe) else self.library.truth(value, node)

    def copy(self, value: Value, node: Node) -> Value:
        if value.__class__ is Expr:
            return value
        if isinstance(value, Closure) and value.copies:
            own = {name: value.names[name] for name in value.copies}
            copies = {name: replace(p, cell=Cell(name, p.type, self.read(p))) for name, p in own.items()}
            return replace(value, names={**value.names, **copies})
        if any(map(self._copy_runs_code, within([value]))):
            self.forget_reachable([value], node)
            return unknown(node, value)
        return replace(value, operands=()) if isinstance(value, Items) and value.operands else value

    def _copy_runs_code(self, value: Value) -> bool:
        if not isinstance(value, Struct):
            return isinstance(value, Closure) and bool(value.copies)
        definition = value.type.definition
        if definition not in self._copied_by_hand:
            self._copied_by_hand[definition] = self._copies_by_hand(value.type)
        return self._copied_by_hand[definition]

    def destructors(self, type: CType) -> list[Function]:
        """None if they do nothing."""
        found = [] if type.pointers else self.methods(type, f"~{type.name}")
        is_idle = any("default" in f.marks or (f.is_defined and not f.body.children) for f in found)
        return [] if is_idle else found

    def _copies_by_hand(self, type: CType) -> bool:
        """Whether to copy it, or to destroy the copy, runs code of its class or of a base."""
        program = self.frame.program
        for scope in program.lineage(type.definition.path) if isinstance(type.definition, Class) else ():
            name = scope[-1].partition("<")[0]
            for each in program.members(scope, [*program.named(name), *program.named("operator=")]):
                if isinstance(each, Function) and each.marks.isdisjoint({"default", "delete"}):
                    first = each.parameters[0].type if each.parameters else None
                    if first and first.name == name and not first.pointers:
                        return True
        return bool(self.destructors(type))

    def _pointer(self, type: CType, value: Value, node: Node) -> Value:
        if concrete(value) == 0:
            return NULL
        if scalars.is_scalar(value) or isinstance(value, Closure):
            return self.lose(node, value)
        if not (isinstance(value, Pointer) and value.target and type.pointers == 1):
            return value
        target, held = value.target, self.read(value.target, node)
        if isinstance(held, Struct):
            is_same = type.name == "void" or self.is_a(held.type, type)
        else:
            is_same = (
                not (type.scalar or type.definition) or (self.type_of(target) or type).number == type.scalar
            )
        if not is_same:
            return self.lose(node, value)
        target = _seen_as(type._replace(pointers=0), target)
        return replace(value, target=as_const(target) if type.const else target)

    def _object(self, type: CType, operand: Value, value: Value, node: Node) -> Value:
        inner = type_argument(type)
        match value:
            case Struct() if not type.pointers and self.is_a(value.type, type):
                # A copy of only the base would forget the derived class.
                return self.copy(value, node) if value.type.name == type.name else self.lose(node, value)
            case Maybe(present, held) if type.name in OPTIONALS and inner.name not in OPTIONALS:
                held = self.flow.branch(present, lambda: self.convert(inner, held, node), lambda: None)
                return absent(type) if held is None else Maybe(present, held)
            case _ if type.name in OPTIONALS and inner.name not in OPTIONALS:
                is_absent = value is NULL and not inner.pointers
                return absent(type) if is_absent else Maybe(TRUE, self.convert(inner, operand, node))
            case Items(own, items) if type.name in TUPLES | SEQUENCES:
                return self.items(type, [item.target if own.name == "tie" else item for item in items], node)
            case Closure() | Named() if type.name == "function":
                signature = inner if inner.name == SIGNATURE else None
                if signature and value.signature in (None, signature):
                    return replace(self.copy(value, node), signature=signature)
            case Pointer(None) if type.name == "function":
                return value
            case str() if type.name in STRINGS:
                return value
            case Ambient():
                return value
        is_class = isinstance(type.definition, Class) and not type.pointers
        if is_class and not self._tempts_explicit(type, operand):
            return self.construct(type, [operand], node)
        if is_class or isinstance(value, Struct):
            self.forget_reachable([operand], node)
        # A type that is not known may keep a reference.
        return self.lose(node, value if type.scalar else operand, type=type.number or UNKNOWN)

    def _tempts_explicit(self, type: CType, operand: Value) -> bool:
        """Whether to construct it might choose a constructor that a conversion may not."""
        explicit = [f for f in self.methods(type, type.name) if "explicit" in f.marks and f.parameters]
        with self.inside(self.frame_of(constant(None, type))):
            firsts = [self.resolve(own) for f in explicit if (own := f.parameters[0].type)]
        return any(self.fit(each, operand) is not Fit.NONE for each in firsts)

    def items(self, type: CType, given: list[Value], node: Node) -> Value:
        types = [type_argument(type, k if type.name in TUPLES else 0) for k in range(len(given))]
        size: int | None = len(given)
        if type.name in ARRAYS and type.arguments[1:]:
            size = concrete(type.arguments[1])
        # The items of a `vector<bool>` are proxies, which act as references.
        refers = any(each.reference for each in types) or (type.name, type_argument(type).number) == (
            "vector",
            BOOL,
        )
        if size is None or not len(given) <= size <= MAX_ITEMS or refers:
            return self.lose(node, *given)
        converted = [self.convert(each, item, node) for each, item in zip(types, given, strict=True)]
        for _ in range(size - len(given)):
            self.flow.count_step()
            converted.append(self.construct(type_argument(type), [], node, braces=True))
        return Items(type.bare._replace(const=False), tuple(converted))


def absent(type: CType) -> Maybe:
    """An empty optional still shows the type of the number that it lacks."""
    number = type_argument(type).number
    return Maybe(FALSE, literal(0, number)) if number else ABSENT


def _seen_as(type: CType, operand: Value) -> Value:
    """Through a reference to its base, an object has the methods and the overloads of the base."""
    if type.pointers or not isinstance(type.definition, Class):
        return operand
    seen = type.bare._replace(const=False)
    return with_places(
        operand, lambda place: place if place.type.name == seen.name else replace(place, type=seen)
    )
