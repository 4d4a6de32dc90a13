"""Follows a reduction whose length is a symbol. Each step keeps every value that the reduction can have.

What the operator's algebra decides is rewritten exactly. For the rest, a minimum, a maximum, an `and` or
an `or` is one lane of its group that none of the others beats, and any other is an unknown.
"""

from itertools import count
from typing import NamedTuple

from ..ir.expr import TRUE, Expr, all_of, apply, cast, implies, lanes_expr, literal, nodes, variable
from ..ir.types import INT, Lanes, Type
from .evaluate import fold
from .scalarize import FIRST, ZERO, Index, NotLaneWise, Scalarizer, any_index, modulo

_IDEMPOTENT = frozenset({"min", "max", "and", "or", "bitand", "bitor"})
_ONE = literal(1)


class _Group(NamedTuple):
    """The run of `size` lanes of `vector` that gives lane `at` of the result, joined by `op`."""

    op: str
    vector: Expr
    at: Index
    size: Lanes


class _Choice(NamedTuple):
    # The position in its group of the lane that is the result, that result, and where it is defined.
    position: Expr
    value: Expr
    defined: Expr


class AnyLanes(Scalarizer):
    """Leaves the lane counts in `symbols` open. A query must include its `facts`."""

    def __init__(self, symbols: tuple[str, ...]) -> None:
        super().__init__()
        self._symbols = symbols
        self._numbers = count()
        self._choices: dict[_Group, _Choice] = {}
        self._unknowns: dict[tuple[str, Expr, Expr, Lanes], Expr] = {}

    def _lane(self, e: Expr, index: Index) -> Expr:
        result = super()._lane(e, index)
        if result.op in ("truncdiv", "floordiv", "eucdiv", "totaldiv"):
            a, b = map(self._as_lanes, result.args)
            if a and b and (quotient := a.over(b)):
                return lanes_expr(quotient)
        return result

    def _step(self, number: Expr, type: Type) -> Expr:
        if type.kind == "real" and number.op == "floordiv" and number.args[0].op == "floormod":
            # In a ramp of ramps, (i % (k * m)) // m is i // m - k * (i // (k * m)).
            (lane, outer), inner = number.args[0].args, number.args[1]
            a, b = self._as_lanes(outer), self._as_lanes(inner)
            if a and b and (times := a.over(b)):
                passed = apply("mul", lanes_expr(times), apply("floordiv", lane, outer))
                number = apply("sub", apply("floordiv", lane, inner), passed)
        return _number(number, type)

    def _as_lanes(self, e: Expr) -> Lanes | None:
        if e.type != INT:
            return None
        if e.op == "mul":
            a, b = map(self._as_lanes, e.args)
            return a and b and a.times(b)
        if e.op == "lit":
            return Lanes(e.value) if e.value > 0 else None
        return Lanes.symbol(e.value) if e.op == "var" and e.value in self._symbols else None

    def _reduction(self, op: str, vector: Expr, index: Index, size: Lanes) -> Expr:
        if not size.symbols:
            return super()._reduction(op, vector, index, size)
        while vector.op == "call":
            vector = vector.args[0]
        group = _Group(op, vector, FIRST if vector.type.lanes == size else index, size)
        if exact := self._rewritten(group):
            return exact
        if _chooses(group):
            return self._chosen(group)
        unknown = variable(f"reduction {len(self._unknowns)}", vector.type.element)
        return self._unknowns.setdefault((op, vector, group.at.expr, size), unknown)

    def _rewritten(self, group: _Group) -> Expr | None:
        op, vector, index, size = group
        # Float sums and products depend on their order.
        if vector.type.is_float and op not in _IDEMPOTENT:
            return None
        if vector.op == "broadcast":
            return self._of_broadcast(group)
        if vector.op == op or (op == "add" and vector.op in ("sub", "neg")):
            return apply(vector.op, *[self._reduction(op, arg, index, size) for arg in vector.args])
        if op == "add" and vector.op == "mul":
            for factor, other in (vector.args, vector.args[::-1]):
                if factor.op == "broadcast" and not factor.args[0].type.lanes:
                    return apply("mul", self._reduction(op, other, index, size), self.lane(factor))
        if vector.op == "ramp" and not vector.args[0].type.lanes:
            return self._of_ramp(group)
        return None

    def _of_broadcast(self, group: _Group) -> Expr | None:
        op, vector, index, size = group
        repeated = vector.args[0]
        period = repeated.type.lane_count
        if groups := period.over(size):
            return self._reduction(op, repeated, modulo(index, groups), size)
        times = size.over(period)
        if not (_chooses(group) or (times and op in ("add", *_IDEMPOTENT))):
            return None
        once = self._reduction(op, repeated, FIRST, period)
        if not times:
            return apply(
                "select", apply("ge", lanes_expr(size), lanes_expr(period)), once, self._chosen(group)
            )
        return apply("mul", once, _number(lanes_expr(times), once.type)) if op == "add" else once

    def _of_ramp(self, group: _Group) -> Expr | None:
        type, size = group.vector.type.element, lanes_expr(group.size)
        first, steps = self._member(group, ZERO), apply("sub", size, _ONE)
        if group.op in ("min", "max") and type.kind in ("int", "real"):
            return apply(group.op, first, self._member(group, steps))
        if group.op != "add":
            return None
        triangle = _number(apply("floordiv", apply("mul", size, steps), literal(2)), type)
        strides = apply("mul", self.lane(group.vector.args[1]), triangle)
        return apply("add", apply("mul", first, _number(size, type)), strides)

    def _member(self, group: _Group, position: Expr) -> Expr:
        return self.lane(group.vector, _index(group, position))

    def _chosen(self, group: _Group) -> Expr:
        if group not in self._choices:
            try:
                defined = self.defined(group.vector)
            except NotLaneWise:
                # Nothing can be said of an undefined lane, and no one condition rules them all out.
                if (defined := self.defined(group.vector, lambda lanes: [any_index(lanes)])) is not TRUE:
                    raise
            position = variable(f"chosen lane {next(self._numbers)}", INT)
            self._choices[group] = _Choice(position, self._member(group, position), defined)
        return self._choices[group].value

    def visited(self) -> dict[Lanes, list[Index]]:
        """The lanes of vector variables that have been read so far, by the length of the vector."""
        found: dict[Lanes, dict[Expr, Index]] = {}
        for e, index in self._lanes:
            if e.op == "var" and e.type.lanes and e.type.lanes.symbols:
                found.setdefault(e.type.lanes, {}).setdefault(index.expr, index)
        return {lanes: list(indices.values()) for lanes, indices in found.items()}

    def facts(self) -> list[Expr]:
        """Each chosen lane is in its group, and beats the group's ends and the lanes that others read."""
        facts = [apply("ge", variable(name, INT), _ONE) for name in self._symbols]
        choices = dict(self._choices)
        read = [(vector, at) for vector, reads in self.reads.items() for at in reads]
        for group, (position, value, defined) in choices.items():
            size, inside = lanes_expr(group.size), set(nodes(group.vector))
            facts.append(within(position, size))
            rivals = [ZERO, apply("sub", size, _ONE), *(choice.position for choice in choices.values())]
            rivals += [_offset(group, at) for vector, at in read if vector in inside]
            for rival in dict.fromkeys(rivals):
                if position not in nodes(rival):
                    unbeaten = apply("same", apply(group.op, value, self._member(group, rival)), value)
                    facts.append(implies(all_of([defined, within(rival, size)]), unbeaten))
        return [*facts, *self.consistent_reads()]


def _chooses(group: _Group) -> bool:
    return group.op in ("min", "max") or (group.op in _IDEMPOTENT and group.vector.type.kind == "bool")


def _index(group: _Group, position: Expr) -> Index:
    if group.at.expr is ZERO:
        return Index(position, group.size)
    return Index(apply("add", _start(group), position))


def _offset(group: _Group, lane: Expr) -> Expr:
    if group.at.expr is ZERO:
        return lane
    return (
        lane.args[1]
        if lane.op == "add" and lane.args[0] is _start(group)
        else apply("sub", lane, _start(group))
    )


def _start(group: _Group) -> Expr:
    return apply("mul", group.at.expr, lanes_expr(group.size))


def within(position: Expr, size: Expr) -> Expr:
    return all_of([fold(apply("le", ZERO, position)), apply("lt", position, size)])


def _number(e: Expr, type: Type) -> Expr:
    """The integer `e` in the type. Z3 sees an identity over the reals only if the factors are reals."""
    if type.kind == "real" and e.op in ("add", "sub", "mul"):
        return apply(e.op, *[_number(arg, type) for arg in e.args])
    return fold(cast(type, e))
