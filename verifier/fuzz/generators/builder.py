"""Builds one program from Hypothesis's draws."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Any

from hypothesis import assume, strategies

from ...compiler.program import Range
from ...ir.expr import COMPARISONS, Expr, apply, broadcast, cast, literal, ramp, variable
from ...ir.types import BOOL, INT, Lanes, Type
from ...semantics import derived
from ..editing import built_in_call, size
from ..numbers import Item, number, pick
from ..probe import Probe, program_of, sample_rows
from .vocabulary import Vocabulary

DIVISIONS = ("floordiv", "floormod", "truncdiv", "truncmod", "eucdiv", "eucmod", "ceildiv")
UNARY = ("neg", "abs", "not", "bitnot", "floor", "sqrt", "popcount", "clz", "ctz")
_NAMES = "xyzwabcdefgh"
_MAX_SIZE = 400
_MAX_LANES = 64


@cache
def _below(count: int) -> strategies.SearchStrategy[int]:
    return strategies.integers(0, count - 1)


def variable_name(position: int) -> str:
    return _NAMES[position] if position < len(_NAMES) else f"x{position}"


class RandomBuilder:
    def __init__(self, draw: strategies.DrawFn, vocabulary: Vocabulary) -> None:
        self._draw = draw
        self.vocabulary = vocabulary
        self.ranges: dict[Expr, Range] = {}
        # Values at which the program is worth trying, for some of the variables.
        self.hints: dict[str, Any] = {}
        self._variables: list[Expr] = []
        # What was built so far. Most rules need one operand in two places, which chance seldom gives.
        self._made: dict[Type, list[Expr]] = defaultdict(list)

    def below(self, count: int) -> int:
        return self._draw(_below(count))

    def one_in(self, count: int) -> bool:
        return self.below(count) == count - 1

    def pick(self, items: Sequence[Item]) -> Item:
        return pick(self.below, items)

    def random(self) -> Random:
        """For searches and inputs, which take too many numbers to draw each one."""
        return Random(self.below(2**32))

    def is_tame(self, type: Type) -> bool:
        if type.kind == "int":
            return not self.one_in(8)
        return self.vocabulary.wide_overflow_undefined and type.is_wide_signed

    def number(self, type: Type) -> Any:
        return number(self.below, type.element, self.is_tame(type))

    def lanes(self) -> Lanes:
        return Lanes(self.pick(self.vocabulary.lanes))

    def variable(self, type: Type, ends: Range | None) -> Expr:
        v = variable(variable_name(len(self._variables)), type)
        self._variables.append(v)
        if ends:
            self.ranges[v] = ends
        return self.remember(v)

    def remember(self, e: Expr) -> Expr:
        self._made[e.type].append(e)
        return e

    def needs_range(self, type: Type) -> bool:
        return type.kind == "int" and self.vocabulary.bounded

    def any_range(self, type: Type) -> Range | None:
        if self.vocabulary.iterators and type.wraps and type.bits > 4:
            low = self.pick((0, 0, 0, 1, 3))
            return low, min(type.highest, low + self.pick((1, 2, 3, 4, 5, 7, 8, 11, 15, 23, 63)))
        if type.kind == "bool" or (self.below(4 if type.is_float else 2) and not self.needs_range(type)):
            return None
        ends = [self.number(type), self.number(type)]
        if any(map(math.isnan, ends)):
            return None
        if type.is_integer and self.one_in(3):
            ends[0] = 0
        return min(ends), max(ends)

    def probe(self, e: Expr) -> Probe:
        assume(size(e) <= _MAX_SIZE)
        program = program_of(e, self.ranges)
        rows = sample_rows(program, self.random(), self.vocabulary.wide_overflow_undefined)
        hinted = {v.value: self.hints[v.value] for v in program.variables if v.value in self.hints}
        return Probe(program, [{**rows[0], **hinted}, *rows[1:]])

    def free(self) -> Expr:
        if self.vocabulary.iterators:
            return self.operation(self.pick(self.vocabulary.types), 2 + self.below(4))
        type = self.pick(self.vocabulary.types).with_lanes(self.lanes() if self.one_in(5) else None)
        if self.one_in(5):
            type = BOOL.with_lanes(type.lanes)
        return self.operation(type, 1 + self.below(4))

    def around(self, e: Expr) -> Expr:
        """An expression that has `e` as an operand."""
        operators = self.vocabulary.operators_for(e.type)
        op = self.pick([*operators, "lt", "eq"] if e.type.kind != "bool" else ["and", "or", "not", "eq"])
        if op in UNARY:
            return apply(op, e)
        if op in (*COMPARISONS, *DIVISIONS, "add", "sub", "mul", "min", "max", "and", "or"):
            other = self.expression(e.type, 1)
            return apply(op, other, e) if self.one_in(4) else apply(op, e, other)
        element = self.pick(self.vocabulary.types)
        return cast(element, e) if self._converts(e.type, element) else e

    def through_another_type(self, e: Expr) -> Expr:
        """An integer cast there and back, which breaks what an analysis knew of it if it does not fit."""
        others = [type for type in self.vocabulary.types if type.wraps and type != e.type.element]
        other = self.pick(others or [e.type.element])
        return cast(e.type.element, cast(other, e)) if e.type.is_integer else e

    def leaf(self, type: Type) -> Expr:
        choice = self.below(8)
        if choice < 2:
            return literal(self.number(type), type)
        known = [v for v in self._variables if v.type == type]
        return self.pick(known) if choice - 2 < 2 * len(known) else self.variable(type, self.any_range(type))

    def expression(self, type: Type, depth: int) -> Expr:
        if self._made[type] and self.one_in(8):
            return self.pick(self._made[type])
        return self.leaf(type) if depth <= 0 or self.one_in(6) else self.operation(type, depth)

    def operation(self, type: Type, depth: int) -> Expr:
        operators = self.vocabulary.operators_for(type)
        while (e := self._operation(self.pick(operators), type, depth - 1)) is None:
            pass
        return self.remember(e)

    def _operation(self, op: str, type: Type, depth: int) -> Expr | None:
        """None if `op` cannot give this type."""

        def operand(of: Type = type) -> Expr:
            return self.expression(of, depth)

        if op in COMPARISONS:
            compared = self._other_type(type)
            return None if compared.kind == "bool" else apply(op, operand(compared), operand(compared))
        if op in ("cast", "satcast"):
            source = self._other_type(type)
            if source == type or not self._converts(source, type):
                return None
            x = operand(source)
            return cast(type.element, x) if op == "cast" else built_in_call(op, type, [x])
        if op == "bitcast":
            bits = type.bits * type.lane_count.factor
            element = self.pick(self.vocabulary.types)
            if element.kind in ("int", "bool") or bits % element.bits or bits > _MAX_LANES * element.bits:
                return None
            source = element.with_lanes(Lanes(bits // element.bits) if bits > element.bits else None)
            return built_in_call(op, type, [operand(source)])
        if op == "select":
            return apply(op, operand(BOOL.with_lanes(type.lanes)), operand(), operand())
        if op in ("broadcast", "ramp", "lane", "reduce", "shuffle", "concat", "interleave", "slice"):
            return self._across_lanes(op, type, depth)
        if op in UNARY or op == "fma":
            return apply(op, *(operand() for _ in range(3 if op == "fma" else 1)))
        left = operand()
        if op in ("shl", "shr") and not self.one_in(4):
            return apply(op, left, literal(self.below(min(type.bits, type.highest + 1)), type))
        if op in (*DIVISIONS, "mul") and not self.one_in(3):
            return apply(op, left, self._factor(type))
        return apply(op, left, operand())

    def _across_lanes(self, op: str, type: Type, depth: int) -> Expr | None:
        if (op in ("lane", "reduce")) == bool(type.lanes):
            return None
        count, element = type.lane_count, type.element
        if op == "broadcast":
            return broadcast(self.expression(element, depth), count)
        if op == "ramp":
            stride = self.expression(element, depth) if self.one_in(4) else self._factor(element)
            return ramp(self.expression(element, depth), stride, count)
        if op in ("concat", "interleave"):
            pieces = count.factor if count.factor < 4 else 2
            if count.factor % pieces:
                return None
            piece = element.with_lanes(Lanes(count.factor // pieces) if count.factor > pieces else None)
            operands = [self.expression(piece, depth) for _ in range(pieces)]
            return derived.concat(operands) if op == "concat" else built_in_call(op, type, operands)
        lanes = Lanes(2 * count.factor) if op == "slice" else self.lanes()
        if lanes.factor > _MAX_LANES:
            return None
        vector = self.expression(element.with_lanes(lanes), depth)
        if op == "slice":
            return derived.slice_of(vector, literal(self.below(2)), literal(1 + self.below(2)), count)
        if op == "reduce":
            folds = ("and", "or") if type.kind == "bool" else ("add", "add", "mul", "min", "max")
            return Expr(op, type, (vector,), self.pick(folds))
        indices = [literal(self.below(lanes.factor)) for _ in range(count.factor)]
        if op == "shuffle":
            return built_in_call(op, type, [vector, *indices])
        anywhere = self.one_in(3)
        return derived.lane(vector, self.variable(INT, (0, lanes.factor - 1)) if anywhere else indices[0])

    def _factor(self, type: Type) -> Expr:
        """Factors and divisors that divide one another are what division rules look for."""
        known = [e for e in self._made[type.element] if e.op == "lit"]
        value = self.pick(known).value if known and self.one_in(3) else self.number(type) or 2
        if type.is_integer and self.one_in(4):
            value *= self.pick((2, 3, 4))
        self.remember(literal(value := type.wrap(value) if type.wraps else value, type.element))
        return literal(value, type)

    def _other_type(self, type: Type) -> Type:
        """That of a variable in use, as often as not."""
        types = self.vocabulary.types
        in_use = [v.type.element for v in self._variables if v.type.element in types]
        return self.pick(in_use if in_use and self.one_in(2) else types).with_lanes(type.lanes)

    def _converts(self, source: Type, target: Type) -> bool:
        # No register holds every `int` that a float can become.
        return not (source.is_float and self.needs_range(target))
