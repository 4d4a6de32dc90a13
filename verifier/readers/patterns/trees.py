"""A compiler's expressions, patterns and types, as values of the C++ executor.

Each is an `Expr` whose operator and arguments are those of a term. These have no term of their own:

simplified (x, context)   has the value of x where the context holds, and any form
loosely (x)               built by an operator function, which promotes its operands and may fold them
rests on (x)              x, if the case that is its `value` holds
built (pattern)           what a pattern builds
match (subject, pattern)  whether the subject has that form. It binds the pattern's variables.
is constant (x)           whether x is a literal. With a kind of constant as well, it binds x to one.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, NamedTuple

from ...ir.expr import TRUE, Expr, literal, negation
from ...ir.source import Source
from ...ir.types import BOOL, Type
from ..cpp.logic import is_choice
from ..cpp.scalars import I32
from ..cpp.syntax import Node
from ..cpp.values import concrete
from .terms import VARIABLES

TREE, PATTERN, TYPE, WORD = Type("tree"), Type("pattern"), Type("type"), Type("word")
ON_BITS = {"bitwise_and": "bitand", "bitwise_or": "bitor", "bitwise_xor": "bitxor", "bitwise_not": "bitnot"}
KINDS_OF_TYPES = {"Int": "i", "UInt": "u", "Float": "f", "BFloat": "bf"}
_ONE = literal(1, I32)
COMMUTATIVE = frozenset({"add", "mul", "min", "max", "and", "or", "eq", "ne"})


class Name(NamedTuple):
    text: str
    # Tells apart variables of one name.
    owner: object = None
    # False for a variable of a pattern, and True for one that stands for a part of the node.
    is_part: bool = False


@dataclass(eq=False, slots=True)
class MatchAttempt:
    """One try of a pattern."""

    node: Node
    # For a rule of a table: where it is written, and which of the rule's patterns this is.
    rule: tuple[Source, int, int] | None = None
    alternative: int = 0
    # What the rule makes, if the code goes on to decide what becomes of it.
    result: Expr | None = None


def word(value: Any) -> Expr:
    return Expr("word", WORD, (), value)


def node(op: str, *parts: Any, type: Type = TREE) -> Expr:
    return Expr(op, type, tuple([part if part.__class__ is Expr else word(part) for part in parts]))


def form(name: str, values: Iterable[Any]) -> list[Any]:
    """A call, for a `match` statement."""
    return [name, *values]


def test(op: str, *parts: Any) -> Expr:
    return node(op, *parts, type=BOOL)


def variable(kind: str, name: Name, type: Type = TREE) -> Expr:
    return Expr(kind, type, (), name)


def part_of(owner: Expr, field: str, kind: str = "var", type: Type = TREE) -> Expr:
    base = bare(owner)
    return variable(
        kind, Name(f"{base.value.text if base.op in VARIABLES else 'op'}.{field}", owner, True), type
    )


def is_tree(value: object) -> bool:
    return isinstance(value, Expr) and value.type is TREE


def is_pattern(value: object) -> bool:
    return isinstance(value, Expr) and value.type is PATTERN


def is_type(value: object) -> bool:
    return isinstance(value, Expr) and value.type is TYPE


def as_written(written: Expr, meant: Expr) -> Expr:
    """`meant`, where fingerprints and advice see `written`."""
    return meant if written is meant else Expr("as", meant.type, (written, meant))


def bare(e: Expr) -> Expr:
    while e.op == "simplified" and e.args[1] is TRUE:
        e = e.args[0]
    return e


ROOT = Expr("root", TREE)
ROOT_TYPE = node("typeof", ROOT, type=TYPE)


def lanes_of(type: Expr) -> Expr:
    return node("lanes", type, type=I32)


def with_lanes(type: Expr, count: Expr = _ONE) -> Expr:
    return node("with", "lanes", type, count, type=TYPE)


def fixed_type(kind: str, bits: int, *lanes: Expr) -> Expr:
    type = node("type", kind, bits, type=TYPE)
    return type if not lanes or concrete(lanes[0]) == 1 else with_lanes(type, lanes[0])


def about_type(type: Expr, method: str, kinds: Mapping[str, str], codes: str) -> Expr | None:
    """The methods without operands that the compilers' types share. `kinds` has those that test a kind."""
    if method in ("bits", "lanes", "code"):
        return node(method, type, *[codes] * (method == "code"), type=I32)
    if method in ("is_scalar", "is_vector"):
        return test("scalar", type) if method == "is_scalar" else negation(test("scalar", type))
    if method == "element_of":
        return with_lanes(type)
    return test("is", kinds[method], type) if method in kinds else None


class Holds(IntFlag):
    """What an expression has in it."""

    # A test of form that a case can be split on.
    MATCH = 1
    UNKNOWN = 2
    CHOICE = 4
    # A part of the node, or a simplified value.
    PART = 8
    ANALYSIS = 16
    CIRCUMSTANCE = 32
    RULE = 64
    # Anything about the node.
    NODE = 128
    BORROWS = 256


_OWN = {
    "match": Holds.MATCH,
    "unknown": Holds.UNKNOWN,
    "simplified": Holds.PART,
    "proves": Holds.ANALYSIS,
    "analysis": Holds.ANALYSIS,
    "circumstance": Holds.CIRCUMSTANCE,
    "rests on": Holds.BORROWS,
    "root": Holds.NODE,
    "no wrap": Holds.NODE,
}


class Contents:
    def __init__(self) -> None:
        self._found: dict[Expr, int] = {}

    def of(self, e: Expr) -> int:
        found = self._found.get(e)
        if found is None:
            op, found = e.op, 0
            if op != "unknown":
                for arg in e.args:
                    found |= self.of(arg)
            if op in _OWN:
                found = _OWN[op].value | (0 if op == "circumstance" else found)
                found |= Holds.RULE.value if op == "match" and e.value and e.value.rule else 0
            elif op in VARIABLES:
                found = Holds.NODE.value | (Holds.PART.value if e.value.is_part else 0)
            elif op == "is constant" and len(e.args) == 2 and can_be_bound(e.args[0]):
                found |= Holds.MATCH.value
            elif op == "as":
                found &= ~Holds.MATCH.value
            elif is_choice(e):
                found |= Holds.CHOICE.value
            self._found[e] = found
        return found


def can_be_bound(e: Expr) -> bool:
    """Whether it is a variable, so that to learn its form refines the left side."""
    e = bare(e)
    return e.op in VARIABLES or (e.op == "either" and all(map(can_be_bound, e.args[1:])))
