"""Typed expressions. Equal expressions are one object, so `is` compares them and sharing is free."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from operator import attrgetter
from typing import Any, TypeVar

from .types import BOOL, INT, Lanes, Type

# Front ends refuse deeper expressions.
MAX_DEPTH = 500

T = TypeVar("T")
Operands = Callable[["Expr"], Sequence["Expr"]]

COMPARISONS = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})

_interned: dict[tuple[Any, ...], weakref.KeyedRef[tuple[Any, ...], Expr]] = {}


def _forget(reference: weakref.KeyedRef[tuple[Any, ...], Expr], table: dict[Any, Any] = _interned) -> None:
    if table.get(reference.key) is reference:
        del table[reference.key]


class Expr:
    """An operator applied to `args`.

    `value` is a variable's name, a literal's value, the operator of a `reduce`, the columns of a
    `transpose`, or the name of a `call`. The first argument of a `call` is its expanded body.
    """

    __slots__ = ("__weakref__", "args", "depth", "has_vectors", "op", "type", "value")
    op: str
    type: Type
    args: tuple[Expr, ...]
    value: Any
    depth: int
    has_vectors: bool

    def __new__(cls, op: str, type: Type, args: tuple[Expr, ...] = (), value: Any = None) -> Expr:
        # As keys, 0.0 would equal -0.0, and NaN would not equal itself.
        key = (op, type, args, value.hex() if value.__class__ is float else value)
        reference = _interned.get(key)
        self = reference() if reference else None
        if self is None:
            self = object.__new__(cls)
            self.op, self.type, self.args, self.value = op, type, args, value
            depth, has_vectors = 0, type.lanes is not None
            for arg in args:
                if arg.depth > depth:
                    depth = arg.depth
                has_vectors = has_vectors or arg.has_vectors
            self.depth, self.has_vectors = depth + 1, has_vectors
            _interned[key] = weakref.KeyedRef(self, _forget, key)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Expr, (self.op, self.type, self.args, self.value)

    def __repr__(self) -> str:
        return f"Expr({self.op}, {self.type}, {self.args or self.value})"

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        return self if args == self.args else Expr(self.op, self.type, args, self.value)


class NanBits(str):
    """The name of a hidden variable that picks the bits of a NaN in a `bitcast`."""


class PoisonFlag(str):
    """The name of a hidden variable that says which lanes of another are poison."""

    _SUFFIX = " is poison"

    @classmethod
    def of(cls, name: str) -> PoisonFlag:
        return cls(name + cls._SUFFIX)

    @property
    def subject(self) -> str:
        return self.removesuffix(self._SUFFIX)


class Coefficient(str):
    """The name of a variable that holds the modulus which an analysis found."""


def variable(name: str, type: Type) -> Expr:
    return Expr("var", type, (), name)


def literal(value: Any, type: Type = INT) -> Expr:
    """`value`, which must be exact in `type`, in every lane."""
    if type.lanes:
        return broadcast(literal(value, type.element), type.lanes)
    convert = {"bool": bool, "real": Fraction, "f": float, "bf": float}.get(type.kind, int)
    return Expr("lit", type, (), convert(value))


TRUE = literal(True, BOOL)
FALSE = literal(False, BOOL)


def apply(op: str, *args: Expr) -> Expr:
    """A lane-wise operator whose result type follows from its operands."""
    type = args[-1].type
    return Expr(op, BOOL.with_lanes(type.lanes) if op in COMPARISONS or op == "same" else type, args)


def cast(element: Type, x: Expr) -> Expr:
    type = element.with_lanes(x.type.lanes)
    return x if type == x.type else Expr("cast", type, (x,))


def broadcast(x: Expr, count: Lanes) -> Expr:
    return Expr("broadcast", x.type.with_lanes(x.type.lane_count.times(count)), (x,))


def ramp(base: Expr, stride: Expr, count: Lanes) -> Expr:
    return Expr("ramp", base.type.with_lanes(base.type.lane_count.times(count)), (base, stride))


def call(name: str, body: Expr, *args: Expr) -> Expr:
    """`body`, shown as `name(args)`."""
    return Expr("call", body.type, (body, *args), name)


def lanes_expr(lanes: Lanes) -> Expr:
    factors = [variable(name, INT) for name in lanes.symbols]
    if lanes.factor != 1 or not factors:
        factors.append(literal(lanes.factor))
    product = factors[0]
    for factor in factors[1:]:
        product = apply("mul", product, factor)
    return product


def negation(x: Expr) -> Expr:
    if x.op == "lit":
        return FALSE if x.value else TRUE
    return x.args[0] if x.op == "not" else apply("not", x)


def _join(op: str, neutral: Expr, decisive: Expr, operands: Iterable[Expr]) -> Expr:
    parts = [x for x in dict.fromkeys(operands) if x is not neutral]
    if decisive in parts:
        return decisive
    # Balanced, so that a thousand lanes stay shallow.
    while len(parts) > 1:
        pairs = [parts[i : i + 2] for i in range(0, len(parts), 2)]
        parts = [Expr(op, BOOL, tuple(pair)) if len(pair) == 2 else pair[0] for pair in pairs]
    return parts[0] if parts else neutral


def all_of(conditions: Iterable[Expr]) -> Expr:
    return _join("and", TRUE, FALSE, conditions)


def any_of(conditions: Iterable[Expr]) -> Expr:
    return _join("or", FALSE, TRUE, conditions)


def implies(premise: Expr, conclusion: Expr) -> Expr:
    return any_of((negation(premise), conclusion))


def between(low: Any, x: Expr, high: Any) -> Expr:
    return apply("and", apply("le", literal(low, x.type), x), apply("le", x, literal(high, x.type)))


def conjuncts(condition: Expr, seen: set[Expr] | None = None) -> list[Expr]:
    """With `seen`, each is given once, so that shared parts cannot make the list exponentially long."""
    if seen is not None:
        if condition in seen:
            return []
        seen.add(condition)
    if condition.op == "and":
        return [part for arg in condition.args for part in conjuncts(arg, seen)]
    if condition.op == "not" and condition.args[0].op == "or":
        return [part for arg in condition.args[0].args for part in conjuncts(negation(arg), seen)]
    return [] if condition is TRUE else [condition]


class Cycle(Exception):
    """A node is among its own operands."""


def nodes(*roots: Expr, operands: Operands = attrgetter("args"), outside: Container[Expr] = ()) -> list[Expr]:
    """Every distinct sub-expression, operands first. It does not enter those that are in `outside`.

    `operands` is asked once for each, from the roots down. Selected code is too deep for recursion.
    """
    finished: dict[Expr, None] = {}
    # Each node that has been entered, with those that come after it.
    path: dict[Expr, Iterator[Expr]] = {}
    waiting = iter(roots)
    while True:
        for e in waiting:
            if e in finished or e in outside:
                continue
            if e in path:
                raise Cycle
            if below := operands(e):
                path[e], waiting = waiting, iter(below)
                break
            finished[e] = None
        else:
            if not path:
                return list(finished)
            e, waiting = path.popitem()
            finished[e] = None


def bottom_up(root: Expr, step: Callable[[Expr, list[T]], T], operands: Operands = attrgetter("args")) -> T:
    """`step` gets each distinct node once, with what it gave for the operands."""
    done: dict[Expr, T] = {}
    for e in nodes(root, operands=operands):
        done[e] = step(e, [done[operand] for operand in operands(e)])
    return done[root]


def variables(*roots: Expr) -> list[Expr]:
    return [e for e in nodes(*roots) if e.op == "var"]


def rebuilder(step: Callable[[Expr], Expr], known: Mapping[Expr, Expr]) -> Callable[[Expr], Expr]:
    """A bottom-up rewrite that replaces what is in `known` and passes all other nodes to `step`."""
    done = dict(known)

    def rebuild(root: Expr) -> Expr:
        for e in nodes(root, outside=done):
            done[e] = step(e.with_args(tuple([done[arg] for arg in e.args])))
        return done[root]

    return rebuild
