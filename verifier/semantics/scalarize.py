"""Rewrites vector expressions, and definedness, as formulas over scalars."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from ..ir.expr import TRUE, Expr, all_of, apply, cast, implies, lanes_expr, literal, negation, variable
from ..ir.types import INT, ONE_LANE, Lanes, Type
from .evaluate import fold
from .table import OPERATORS

ZERO = literal(0)


class NotLaneWise(Exception):
    """The expression cannot be followed one lane at a time while its lane count is a symbol."""


class Index(NamedTuple):
    """A lane number, and a count that it is known to be below."""

    expr: Expr
    below: Lanes | None = None


FIRST = Index(ZERO, ONE_LANE)
# Says which lanes stand for "every lane" of a vector whose lane count is a symbol.
Sample = Callable[[Lanes], Sequence[Index]]


def _no_sample(lanes: Lanes) -> Sequence[Index]:
    raise NotLaneWise


def _arithmetic(op: str, a: Expr, b: Expr) -> Expr:
    return fold(apply(op, a, b))


def modulo(index: Index, count: Lanes) -> Index:
    if count == ONE_LANE:
        return FIRST
    if index.expr is ZERO or (index.below and count.over(index.below)):
        return index
    e = index.expr
    if (
        e.op == "floormod"
        and index.below
        and e.args[1] is lanes_expr(index.below)
        and index.below.over(count)
    ):
        e = e.args[0]
    return Index(_arithmetic("floormod", e, lanes_expr(count)), count)


def _quotient(index: Index, count: Lanes) -> Expr:
    return index.expr if count == ONE_LANE else _arithmetic("floordiv", index.expr, lanes_expr(count))


def _without_widening(x: Expr) -> Expr:
    """The operand of a cast that keeps an integer's value. The solver rounds fewer bits far more easily."""
    if x.op != "cast" or not (source := x.args[0].type).wraps:
        return x
    is_wider = x.type.wraps and x.type.lowest <= source.lowest and source.highest <= x.type.highest
    return x.args[0] if is_wider or x.type == INT else x


class Scalarizer:
    """`shape` gives numbers to some lane symbols; the others stay symbols."""

    def __init__(self, shape: Mapping[str, int] | None = None) -> None:
        self.shape = shape or {}
        # The scalar variable that stands for each lane read from a vector variable.
        self.reads: dict[Expr, dict[Expr, Expr]] = {}
        self._lanes: dict[tuple[Expr, Index], Expr] = {}
        self._defined: dict[tuple[Expr, Sample], Expr] = {}

    def count(self, lanes: Lanes | None) -> Lanes:
        if lanes is None:
            return ONE_LANE
        given = Lanes(lanes.factor, tuple(s for s in lanes.symbols if s in self.shape))
        return Lanes(given.at(self.shape), tuple(s for s in lanes.symbols if s not in self.shape))

    def indices(self, e: Expr, sample: Sample) -> Sequence[Index]:
        if e.type.lanes is None:
            return (FIRST,)
        count = self.count(e.type.lanes)
        return sample(count) if count.symbols else [Index(literal(k)) for k in range(count.factor)]

    def lane(self, e: Expr, index: Index = FIRST) -> Expr:
        """One lane of `e`, or `e` itself if it is a scalar, with no vector or call left in it."""
        if e.type.lanes is None:
            if e.op == "var":
                return literal(self.shape[e.value]) if e.value in self.shape else e
            if e.op == "lit":
                return e
            index = FIRST
        key = (e, index)
        if key not in self._lanes:
            self._lanes[key] = self._lane(e, index)
        return self._lanes[key]

    def _lane(self, e: Expr, index: Index) -> Expr:
        if e.op in OPERATORS:
            result = Expr(e.op, e.type.element, tuple([self.lane(arg, index) for arg in e.args]))
            if e.op == "cast" and e.type.is_float:
                result = result.with_args((_without_widening(result.args[0]),))
            return fold(result) if self.shape else result
        if e.op == "var":
            return self._read(e, index.expr)
        first = e.args[0]
        inner = self.count(first.type.lanes)
        match e.op:
            case "call":
                return self.lane(first, index)
            case "broadcast":
                return self.lane(first, modulo(index, inner))
            case "ramp":
                base, stride = (self.lane(arg, modulo(index, inner)) for arg in e.args)
                return apply(
                    "add", base, apply("mul", self._step(_quotient(index, inner), base.type), stride)
                )
            case "lane" | "slice":
                return self.lane(first, Index(self._position(e, index.expr)))
            case "concat":
                return self._concat(e.args, index.expr)
            case "transpose":
                columns = self.count(e.value)
                rows = inner.over(columns)
                assert rows
                row_start = _arithmetic("mul", modulo(index, rows).expr, lanes_expr(columns))
                return self.lane(first, Index(_arithmetic("add", row_start, _quotient(index, rows))))
            case "reduce":
                size = inner.over(self.count(e.type.lanes))
                if size is None:
                    raise NotLaneWise
                return self._reduction(e.value, first, index, size)
        raise AssertionError(f"no meaning for {e.op}")

    def _step(self, number: Expr, type: Type) -> Expr:
        """How many strides a lane of a ramp is from its base."""
        return fold(cast(type, number))

    def _reduction(self, op: str, vector: Expr, index: Index, size: Lanes) -> Expr:
        """The `index`-th run of `size` lanes, joined by `op`."""
        if size.symbols:
            raise NotLaneWise
        start = _arithmetic("mul", index.expr, literal(size.factor))
        group = [self.lane(vector, Index(_arithmetic("add", start, literal(k)))) for k in range(size.factor)]
        return reduce(lambda a, b: apply(op, a, b), group)

    def _position(self, e: Expr, index: Expr) -> Expr:
        """The lane of its operand that lane `index` of a `lane` or `slice` comes from."""
        start = self.lane(e.args[1])
        if e.op == "lane":
            return start
        return _arithmetic("add", start, _arithmetic("mul", self.lane(e.args[2]), index))

    def _concat(self, parts: Sequence[Expr], index: Expr) -> Expr:
        if len(parts) == 1:
            return self.lane(parts[0], Index(index))
        head, tail = parts[: len(parts) // 2], parts[len(parts) // 2 :]
        counts = [lanes_expr(self.count(part.type.lanes)) for part in head]
        size = reduce(lambda a, b: _arithmetic("add", a, b), counts)
        in_head, rest = _arithmetic("lt", index, size), _arithmetic("sub", index, size)
        if in_head.op == "lit":
            return self._concat(head, index) if in_head.value else self._concat(tail, rest)
        return apply("select", in_head, self._concat(head, index), self._concat(tail, rest))

    def _read(self, vector: Expr, index: Expr) -> Expr:
        count = self.count(vector.type.lanes)
        if not count.symbols and index.op != "lit":
            return self._concat([self._read(vector, literal(k)) for k in range(count.factor)], index)
        reads = self.reads.setdefault(vector, {})
        return reads.setdefault(index, variable(f"{vector.value}[{len(reads)}]", vector.type.element))

    def consistent_reads(self) -> list[Expr]:
        """Two reads of one vector agree when their lane numbers do."""
        facts = []
        for reads in self.reads.values():
            pairs = list(reads.items())
            for k, (index, read) in enumerate(pairs):
                if index.op != "lit":
                    others = [pair for j, pair in enumerate(pairs) if j < k or pair[0].op == "lit"]
                    facts += [implies(apply("eq", index, i), apply("same", read, r)) for i, r in others]
        return facts

    def defined(self, e: Expr, sample: Sample = _no_sample) -> Expr:
        if not e.args:
            return TRUE
        key = (e, sample)
        if key not in self._defined:
            self._defined[key] = self._compute_defined(e, sample)
        return self._defined[key]

    def _compute_defined(self, e: Expr, sample: Sample) -> Expr:
        if e.op == "call":
            return self.defined(e.args[0], sample)
        parts = [self.defined(arg, sample) for arg in e.args]
        if e.op in ("select", "and", "or") and not e.type.lanes and any(p is not TRUE for p in parts[1:]):
            first = self.lane(e.args[0])
            needed = (negation(first),) if e.op == "or" else (first, negation(first))
            parts[1:] = map(implies, needed, parts[1:])
        elif e.op in ("lane", "slice"):
            size = lanes_expr(self.count(e.args[0].type.lanes))
            for end in (ZERO, _arithmetic("sub", lanes_expr(self.count(e.type.lanes)), literal(1))):
                position = self._position(e, end)
                parts += [_arithmetic("le", ZERO, position), _arithmetic("lt", position, size)]
        elif e.op in OPERATORS and (domain := OPERATORS[e.op].domain):
            for index in self.indices(e, sample):
                node = Expr(e.op, e.type.element, tuple([self.lane(arg, index) for arg in e.args]))
                parts.append(domain(node))
        return parts[0] if parts.count(parts[0]) == len(parts) else all_of(parts)

    def holds(self, condition: Expr, sample: Sample = _no_sample) -> Expr:
        """`condition` is defined and true in every lane."""
        lanes = [self.lane(condition, index) for index in self.indices(condition, sample)]
        return all_of([self.defined(condition, sample), *lanes])


def any_index(lanes: Lanes) -> Index:
    """A variable for an arbitrary lane of a vector with this many lanes."""
    return Index(variable(f"lane of {lanes}", INT), lanes)
