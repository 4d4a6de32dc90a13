"""Restates `int` as bit-vectors that are wide enough, for a query that also has floats or works on bits.

A solver can do little with a conversion between the two. What has no known bounds becomes arbitrary.
"""

import math

from ...ir.expr import TRUE, Expr, all_of, apply, between, cast, literal, negation, nodes, variable, variables
from ...ir.types import BOOL, INT, MAX_BITS, Type
from ...semantics.bits import LOGIC, is_on_unbounded_bits
from ...semantics.conversions import float_fits
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.evaluate import fold
from . import Query, query_of
from .intervals import Interval, Intervals
from .order import plain_test

_WIDEST = 2 * MAX_BITS + 4
# A float that becomes an `int` mostly fits this. A case of its own has the others.
_FROM_FLOAT = Type("i", 66)
_WORD = Type("i", 64)
_LOW_BITS = ("floormod", "eucmod", "totalmod")


class _Unbounded(Exception):
    pass


def as_bits(query: Query) -> list[Query]:
    """Cases without `int` that together have all the solutions of `query`. It must hold no reals."""
    floats = [
        e.args[0] for e in nodes(*query) if e.op == "cast" and e.type == INT and e.args[0].type.is_float
    ]
    fit = all_of(float_fits(x, _FROM_FLOAT) for x in floats)
    cases = [_translated(query_of([*query, fit]), floats_fit=True)]
    return cases if fit is TRUE else [*cases, _translated((*query, negation(fit)), floats_fit=False)]


def within_words(query: Query) -> Query:
    """The query with 64 bits for each `int` that has no bounds. It loses solutions, so it proves nothing."""
    bounds = _stated_bounds(query)
    free = [v for v in variables(*query) if v.type == INT and v not in bounds]
    return query_of([*query, *(between(-_WORD.highest, v, _WORD.highest) for v in free)])


def _translated(query: Query, floats_fit: bool) -> Query:
    translation = _Translation(query, floats_fit)
    return query_of(map(translation.value, query))


def _stated_bounds(query: Query) -> dict[Expr, Interval]:
    """Of the variables that the facts put between numbers, at once or through one another."""
    # In each, the first is at least the gap below the second.
    steps: list[tuple[Expr, Expr, int]] = []
    for test, sense in map(plain_test, query):
        if test.op in ("lt", "eq") and test.args[0].type == INT:
            a, b = test.args
            if test.op == "lt":
                steps.append((a, b, 1) if sense else (b, a, 0))
            elif sense:
                steps += [(a, b, 0), (b, a, 0)]
    low: dict[Expr, float] = {}
    high: dict[Expr, float] = {}
    for e in (side for step in steps for side in step[:2]):
        low[e], high[e] = _own_bounds(e)
    for a, b, gap in steps * 3:
        low[b], high[a] = max(low[b], low[a] + gap), min(high[a], high[b] - gap)
    bounds = {e: (low[e], high[e]) for e in low if e.op == "var" and -math.inf < low[e] <= high[e] < math.inf}
    sizes = {e.args[0]: (-size, size) for e, size in high.items() if e.op == "abs" and 0 <= size < math.inf}
    return {v: span for v, span in (sizes | bounds).items() if v.op == "var"}


def _own_bounds(e: Expr) -> Interval:
    if e.op == "cast" and e.args[0].type.wraps:
        return e.args[0].type.lowest, e.args[0].type.highest
    return (e.value, e.value) if e.op == "lit" and e.value.bit_length() < _WIDEST else (-math.inf, math.inf)


class _Translation:
    def __init__(self, query: Query, floats_fit: bool) -> None:
        self._floats_fit = floats_fit
        self._intervals = Intervals()
        self._stated = _stated_bounds(query)
        self._intervals.known.update(self._stated)
        for e in nodes(*query):
            if e.type == INT and (span := self._span(e)):
                self._intervals.known[e] = span
        self._values: dict[Expr, Expr] = {}
        self._residues: dict[tuple[Expr, Type], Expr] = {}

    def _span(self, e: Expr) -> Interval | None:
        """For the operators of which `Intervals` knows nothing."""
        if e.op == "cast" and (self._floats_fit or not e.args[0].type.is_float):
            source = e.args[0].type
            type = _FROM_FLOAT if source.is_float else Type("u", 1) if source == BOOL else source
            return type.lowest, type.highest
        if e.op == "pow2":
            return 1, 1 << int(min(self._size(*e.args), MAX_BITS))
        if e.op in _LOW_BITS and _power_of_two(e.args[1]):
            return 0, e.args[1].value - 1
        if not is_on_unbounded_bits(e) or self._size(*e.args) == math.inf:
            return None
        if e.op in LOGIC:
            size = 1 << int(self._size(*e.args)).bit_length()
            return -size, size
        size, count = (int(self._size(arg)) for arg in e.args)
        if e.op == "shr":
            return -size, size
        return (-size << count, size << count) if count < _WIDEST else None

    def _size(self, *integers: Expr) -> float:
        return max(abs(end) for e in integers for end in self._intervals.of(e))

    def value(self, e: Expr) -> Expr:
        """For what is no `int` itself."""
        if e not in self._values:
            try:
                self._values[e] = fold(e.with_args(self._operands(e))) if e.args else e
            except _Unbounded:
                self._values[e] = variable(f"unbounded {len(self._values)}", e.type)
            if self._values[e].op == "cast":
                self._values[e] = cast(e.type, self._values[e].args[0])
        return self._values[e]

    def _operands(self, e: Expr) -> tuple[Expr, ...]:
        if e.args[0].type != INT:
            return tuple(map(self.value, e.args))
        type = e.type if e.op == "cast" and e.type.wraps else self._holding(*e.args)
        return tuple(self._residue(arg, type) for arg in e.args)

    def _holding(self, *integers: Expr) -> Type:
        """A type in which they all fit, and so do their negations."""
        if (size := self._size(*integers)) >= 1 << _WIDEST:
            raise _Unbounded
        return Type("i", int(size).bit_length() + 1)

    def _residue(self, e: Expr, type: Type) -> Expr:
        """The `int`, wrapped to the type."""
        if (e, type) not in self._residues:
            self._residues[e, type] = fold(cast(type, self._congruent(e, type)))
        return self._residues[e, type]

    def _congruent(self, e: Expr, type: Type) -> Expr:
        """Something that is equal to `e`, or is at least as wide as the type and has the same low bits."""
        op, args = e.op, e.args
        if op == "lit":
            return literal(type.wrap(e.value), type)
        if op == "var":
            if e not in self._stated and type.bits > MAX_BITS:
                raise _Unbounded
            return variable(e.value, self._holding(e) if e in self._stated else Type("i", MAX_BITS))
        if op == "cast":
            if args[0].type.is_float and not self._floats_fit:
                raise _Unbounded
            return cast(_FROM_FLOAT, self.value(args[0])) if args[0].type.is_float else self.value(args[0])
        if op in ("add", "sub", "mul", "neg") or op in LOGIC:
            return apply(op, *(self._residue(arg, type) for arg in args))
        if op in ("select", "require"):
            return apply(op, self.value(args[0]), *(self._residue(arg, type) for arg in args[1:]))
        if op == "pow2":
            wide = self._holding(e, *args)
            return apply("shl", literal(1, wide), self._residue(args[0], wide))
        if op in ("shl", "shr"):
            # The count must be below the width.
            if (count := self._size(args[1])) >= _WIDEST:
                raise _Unbounded
            wide = Type("i", max(self._holding(e, *args).bits, int(count) + 1))
            return apply(op, *(self._residue(arg, wide) for arg in args))
        if op in _LOW_BITS and (bits := _power_of_two(args[1])):
            return self._residue(args[0], Type("u", bits))
        if op not in DIVISIONS and op not in ("min", "max", "abs"):
            raise _Unbounded
        wide = self._holding(*args)
        if op in ("floordiv", "eucdiv", "totaldiv") and (bits := _power_of_two(args[1])):
            return apply("shr", self._residue(args[0], wide), literal(bits, wide))
        return apply(op, *(self._residue(arg, wide) for arg in args))


def _power_of_two(e: Expr) -> int:
    """Its exponent, or 0."""
    return int(e.value.bit_length()) - 1 if e.op == "lit" and e.value > 0 and e.value.bit_count() == 1 else 0
