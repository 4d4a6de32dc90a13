"""What C++ code computes with. Every value is immutable.

A number is an `Expr` of a machine type, and a string is a `str`. A library adds values of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from ...ir.expr import FALSE, TRUE, Expr
from ...ir.types import Type
from . import scalars
from .logic import choose
from .syntax import Class, Enum, Function, Node, TypeName

Value = Any
UNKNOWN = Type("unknown")
# A value that is computed from deeper ones than this no longer lists them.
_MAX_HISTORY = 200
_TWIN = " twin"


class CType(NamedTuple):
    """A type with its aliases resolved. With no `scalar` and no `definition`, only a library may know it."""

    name: str
    scalar: Type | None = None
    definition: Class | Enum | None = None
    # A CType or a value for each template argument.
    arguments: tuple[Value, ...] = ()
    const: bool = False
    pointers: int = 0
    reference: str = ""

    @property
    def bare(self) -> CType:
        """The type of a copy."""
        return self._replace(const=self.const and self.pointers > 0, reference="")

    @property
    def number(self) -> Type | None:
        return None if self.pointers else self.scalar


AUTO = CType("auto")
# A template's parameter that stands for the type of a library's value, or of an unknown one.
UNDEDUCED = CType("auto", arguments=("undeduced",))

# The name of a cell that stands for wherever an unknown pointer or reference leads.
ANYWHERE = "*"


@dataclass(eq=False, slots=True)
class Cell:
    """One variable. It holds `initial` until something is stored in it."""

    name: str
    type: CType = AUTO
    initial: Value = None
    # The order in which they came to be. Zero for one that was there before the run.
    age: int = field(default_factory=count(1).__next__)


@dataclass(frozen=True, eq=False, slots=True)
class Element:
    """A step to the `value` that a library finds in its `whole`. To write to it makes the whole unknown."""

    whole: Value
    value: Value


Step = str | int | Element


@dataclass(frozen=True, slots=True)
class Location:
    """A variable, or the part of it that a path of members and indices leads to."""

    cell: Cell
    path: tuple[Step, ...] = ()
    type: CType = AUTO
    const: bool = False

    def part(self, step: Step, type: CType = AUTO) -> Location:
        return Location(self.cell, (*self.path, step), type, self.const)


def constant(value: Value, type: CType = AUTO, name: str = "") -> Location:
    return Location(Cell(name, type, value), (), type, True)


def anywhere(source: Value = None) -> Location:
    return Location(Cell(ANYWHERE, initial=source))


@dataclass(frozen=True, slots=True)
class Pointer:
    """It is null unless it is `present`."""

    target: Location | None
    present: Expr = TRUE


NULL = Pointer(None, FALSE)


@dataclass(frozen=True, slots=True)
class Struct:
    type: CType
    # A member that is a reference holds a Location.
    fields: Mapping[str, Value]


@dataclass(frozen=True, slots=True)
class Ambient:
    """An object that was there before the run, such as `*this`. Its members are like global variables."""

    scope: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Items:
    """A vector, an array, a tuple or a list in braces."""

    type: CType
    items: tuple[Value, ...]
    # For a list in braces, its items as they were evaluated: a reference may be bound to one.
    operands: tuple[Value, ...] = field(default=(), compare=False)


BRACES = CType("initializer_list")


@dataclass(frozen=True, slots=True)
class Maybe:
    """An optional. `value` means nothing unless it is `present`."""

    present: Expr
    value: Value = None


ABSENT = Maybe(FALSE)


@dataclass(eq=False, slots=True)
class Closure:
    function: Function
    names: dict[str, Any]
    # The frame in which it was made.
    outer: Any
    # The names of the copies that it may change.
    copies: tuple[str, ...] = ()
    # That of the `std::function` that holds it, which converts the arguments and the result.
    signature: CType | None = None


@dataclass(frozen=True, slots=True)
class Named:
    """The name of a function, as a value."""

    name: TypeName
    signature: CType | None = None


@dataclass(frozen=True, slots=True)
class Choice:
    """One of two values that have no form in common, or of two locations."""

    condition: Expr
    then: Value
    otherwise: Value


@dataclass(eq=False, slots=True)
class Origin:
    """The code that gave an unknown value or a circumstance."""

    node: Node
    # Other code that would decide the value if it were understood.
    unread: tuple[Node, ...] = ()


def unknown(node: Node, *sources: Value, type: Type = UNKNOWN, unread: tuple[Node, ...] = ()) -> Expr:
    """What `node` computes from `sources`, in a way that is not understood."""
    found = sources if all(each.__class__ is Expr for each in sources) else _expressions(sources)
    history = {e: None for e in found if e.depth < _MAX_HISTORY}
    return Expr("unknown", type, tuple(history), Origin(node, unread))


def circumstance(node: Node, type: Type) -> Expr:
    """A number that may really be anything, such as a flag that the user sets."""
    return Expr("circumstance", type, (), Origin(node))


def is_unknown(value: Value) -> bool:
    """True if not even its type is known."""
    return value.__class__ is Expr and value.type == UNKNOWN


def parts(value: Value) -> Iterator[Value]:
    match value:
        case Struct(_, fields):
            yield from fields.values()
        case Items(_, items):
            yield from items
        case Maybe(present, held):
            yield from (present, held)
        case Choice(condition, then, otherwise):
            yield from (condition, then, otherwise)


def expressions_in(value: Value) -> Iterator[Expr]:
    return _expressions([value])


def _expressions(values: Iterable[Value]) -> Iterator[Expr]:
    return (each for each in within(values) if each.__class__ is Expr)


def within(values: Iterable[Value]) -> Iterator[Value]:
    """The values and all their parts. Choices share parts, so each is given once."""
    waiting, seen = list(values)[::-1], set[int]()
    while waiting:
        if id(value := waiting.pop()) not in seen:
            seen.add(id(value))
            yield value
            if value.__class__ is not Expr:
                waiting += list(parts(value))[::-1]


def places_in(whole: Value) -> Iterator[Location]:
    """Those that it is, points to, or has as references, without reading any."""
    for value in within([whole]):
        match value:
            case Location():
                yield value
            case Pointer(Location() as target):
                yield target
            case Closure():
                words = {token.text for token in value.function.span.tokens}
                for place in (value.outer.this, *(own for name, own in value.names.items() if name in words)):
                    yield from places_in(place)


def declared_type(operand: Value) -> CType:
    """A value cannot say that it is an enumerator or is seen as its base, but its place can."""
    while operand.__class__ is Choice:
        operand = operand.then
    return operand.type if operand.__class__ is Location else AUTO


def with_places(operand: Value, change: Callable[[Location], Location]) -> Value:
    if operand.__class__ is Choice and is_place(operand):
        arms = with_places(operand.then, change), with_places(operand.otherwise, change)
        return Choice(operand.condition, *arms)
    return change(operand) if operand.__class__ is Location else operand


def type_argument(type: CType, position: int = 0) -> CType:
    given = type.arguments[position] if position < len(type.arguments) else AUTO
    return given if isinstance(given, CType) else AUTO


def is_place(operand: Value) -> bool:
    return operand.__class__ is Location or (operand.__class__ is Choice and is_place(operand.then))


def is_variable(operand: Value) -> bool:
    return is_place(operand) and not (operand.__class__ is Location and operand.const)


def place_of(operand: Value) -> Value:
    return operand if is_place(operand) else constant(operand)


def merge(condition: Expr, a: Value, b: Value) -> Value:
    """None stands for no value at all, which no correct program reads."""
    if a is b or b is None:
        return a
    if a is None:
        return b
    match a, b:
        case Expr(), Expr() if a.type == b.type:
            return choose(condition, a, b)
        case Struct(), Struct() if a.type == b.type and a.fields.keys() == b.fields.keys():
            return Struct(a.type, {k: merge(condition, v, b.fields[k]) for k, v in a.fields.items()})
        case Items(), Items() if a.type == b.type and len(a.items) == len(b.items):
            pairs = zip(a.items, b.items, strict=True)
            return Items(a.type, tuple(merge(condition, x, y) for x, y in pairs))
        case Pointer(), Pointer() if a.target == b.target or NULL in (a, b):
            return Pointer(a.target or b.target, choose(condition, a.present, b.present))
        case Maybe(), Maybe():
            return Maybe(choose(condition, a.present, b.present), merge(condition, a.value, b.value))
    if is_place(a) != is_place(b):
        return Choice(condition, place_of(a), place_of(b))
    is_same = a.__class__ is b.__class__ and a.__class__ is not Choice and a == b
    return a if is_same else Choice(condition, a, b)


def scalar_ctype(type: Type, spelling: str = "") -> CType:
    """`char` and `long long` compute as `int8_t` and `int64_t` do, but are other types to an overload."""
    suffix = _TWIN if spelling == "char" or spelling.count("long") == 2 else ""
    return CType(f"{type}{suffix}", type)


def is_twin(type: CType) -> bool:
    return type.name.endswith(_TWIN)


def needs_a_place(type: CType) -> bool:
    """Whether its numbers do not show it."""
    return not type.pointers and (isinstance(type.definition, Enum) or is_twin(type))


def concrete(value: Value) -> int | None:
    """The value of an integer that is the same on every path."""
    is_integer = scalars.is_scalar(value) and value.op == "lit" and not value.type.is_float
    return int(value.value) if is_integer else None
