"""The short conditions that a repair is made of: signs, ranges, divisibility and absence of overflow."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, permutations
from typing import NamedTuple

from ...ir.expr import COMPARISONS, Expr, apply, broadcast, cast, literal, negation, nodes, variables
from ...ir.printer import shown_nodes
from ...ir.rule import Instance
from ...ir.types import INT, Type
from ...semantics.derived import limits
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.division import REMAINDERS
from .wording import about_type, for_number, is_core

_MAX_TERM_SIZE = 9
_MAX_TERMS = 16
_MAX_COMBINED_CONSTANTS = 4
_MAX_LITERALS = 8
# The weaker come first, and so win where the samples cannot tell them from the stronger.
_RELATIONS = ("ge", "le", "gt", "lt", "ne", "eq")
_I32, _I64 = Type("i", 32), Type("i", 64)
_OVERFLOWING = ("add", "sub", "mul", "neg")


class CandidateGuard(NamedTuple):
    test: Expr
    # About how long it takes to read. A well-known idiom costs less than its length.
    cost: float


def size(e: Expr) -> int:
    return 1 if e.op == "call" or _is_literal(e) else 1 + sum(map(size, e.args))


def _is_literal(e: Expr) -> bool:
    return e.op == "lit" or (e.op == "broadcast" and _is_literal(e.args[0]))


def _holds(type: Type, number: float) -> bool:
    return type.lowest <= number <= type.highest if type.wraps else abs(number) <= 256 or type.is_integer


class Candidates:
    """The conditions that can be said of one instance."""

    def __init__(self, instance: Instance, constants: Collection[str], names: Collection[str]) -> None:
        """Only the variables in `names` may be mentioned."""
        self._instance, self._constants = instance, {*constants, *instance.lane_symbols}
        shown = shown_nodes(instance.lhs, instance.rhs, *instance.when)
        sayable: set[Expr] = set()
        for e in shown:
            known = e.value in names if e.op == "var" else is_core(e)
            if (
                known
                and sayable.issuperset(e.args)
                and e.depth <= _MAX_TERM_SIZE
                and size(e) <= _MAX_TERM_SIZE
            ):
                sayable.add(e)
        self._parts = [e for e in shown if e in sayable and variables(e)]
        # To compare the two sides would only restate the rule.
        terms = [e for e in self._parts if e.op == "var" or e not in (instance.lhs, instance.rhs)]
        numbers = sorted((e for e in terms if e.type.kind != "bool"), key=size)
        self._terms = numbers[: max(_MAX_TERMS, sum(e.op == "var" for e in numbers))]
        self._truths = [e for e in terms if e.type.kind == "bool" and e.op in ("var", *COMPARISONS)]
        self.variables = [e for e in self._terms if e.op == "var"]
        self._literals = list(dict.fromkeys(e.value for e in shown if e.op == "lit" and e.type.is_integer))
        self._types = list(dict.fromkeys(e.type.element for e in shown if e.type.wraps))
        self._nonzero = {
            e.args[1] for e in shown_nodes(instance.lhs) if e.op in DIVISIONS and DIVISIONS[e.op].domain
        }
        shifts = [e for e in nodes(instance.lhs, instance.rhs) if e.op in ("shl", "shr")]
        self._shift_counts = set(nodes(*(e.args[1] for e in shifts)))
        self._divisors = [e.args[1] for e in shown if e.op in DIVISIONS and e.args[1] in sayable]

    def is_constant(self, e: Expr) -> bool:
        return all(v.value in self._constants for v in variables(e))

    def all(self) -> Iterator[CandidateGuard]:
        for term in self._terms:
            yield from self._signs(term)
        for term in self._terms:
            yield from self._ranges(term) if term.op == "var" or term in self._shift_counts else ()
        sides = [
            set(side.args) for side in (self._instance.lhs, self._instance.rhs) if side.op in COMPARISONS
        ]
        for a, b in combinations(self._terms, 2):
            yield from self._orders(a, b) if a.op == b.op == "var" or {a, b} not in sides else ()
        lhs, rhs = self._instance.lhs, self._instance.rhs
        if lhs.op in REMAINDERS and rhs in self._parts and lhs.args[1] in self._parts:
            # What stands for a remainder has to stay below the divisor.
            yield CandidateGuard(apply("lt", rhs, lhs.args[1]), size(rhs) + 2)
        yield from self._sums_and_products()
        yield from self._divisibility()
        for e in self._parts:
            yield from self._no_overflow(e)
        for truth in self._truths:
            yield from (CandidateGuard(test, size(test) + 2) for test in (truth, negation(truth)))

    def bounded(self, bounds: Mapping[str, tuple[int | None, int | None]]) -> Iterator[CandidateGuard]:
        """Ranges that the rule does not hint at, such as the span between the nearest counterexamples."""
        for v in self.variables:
            low, high = bounds.get(v.value, (None, None))
            ends = [(op, end) for op, end in (("ge", low), ("le", high)) if end is not None]
            if v.type.is_integer and all(_holds(v.type, end) for _, end in ends):
                yield from (CandidateGuard(apply(op, v, literal(end, v.type)), 12) for op, end in ends)

    def _signs(self, term: Expr) -> Iterator[CandidateGuard]:
        # A divisor is never zero, so `d > 0` says it better than `d >= 0`.
        for op in ("gt", "lt", *_RELATIONS) if term in self._nonzero else _RELATIONS:
            yield CandidateGuard(apply(op, term, literal(0, term.type)), size(term) + 2 + _narrowness(op))
        if term.type.is_float:
            largest = _limit("maxval", term.type)
            yield CandidateGuard(apply("eq", term, term), 2 * size(term) + 1)
            yield CandidateGuard(apply("le", apply("abs", term), largest), size(term) + 3)

    def _ranges(self, term: Expr) -> Iterator[CandidateGuard]:
        type, is_constant = term.type, self.is_constant(term)
        is_count = is_constant or term in self._shift_counts
        numbers = [1, *self._literals[:_MAX_LITERALS]]
        if is_constant:
            numbers += [2, *(wide.bits - narrow.bits for wide in self._types for narrow in self._types)]
        ends = [literal(n, type) for n in dict.fromkeys(numbers) if n and _holds(type, n)]
        for name, n in self._instance.bindings:
            ends += [for_number(name, n, type)] if isinstance(n, int) and _holds(type, n) else []
        if type.is_integer and is_count:
            ends += [about_type("width", t.bits, t, type) for t in self._types if _holds(type, t.bits)]
        for op in _RELATIONS:
            # To shut out a single number is seldom more than a fit to the samples.
            cost = size(term) + 4 + _narrowness(op) + 8 * (op == "ne")
            others = [literal(-1, type)] if op == "ne" and _holds(type, -1) else []
            yield from (CandidateGuard(apply(op, term, end), cost) for end in (*ends, *others))
        if type.wraps:
            for which in ("minval", "maxval"):
                yield CandidateGuard(apply("ne", term, _limit(which, type)), size(term) + 2.5)
        if type == INT and is_constant and self._instance.machine_values:
            yield from (CandidateGuard(test, size(term) + 6) for test in within_32_bits(term))
            yield CandidateGuard(apply("ne", term, literal(_I64.lowest)), size(term) + 2.1)
        if type.wraps and type.bits > 2 and is_count:
            last = apply("sub", about_type("width", type.bits, type.element, type), literal(1, type))
            yield CandidateGuard(apply("lt", term, last), size(term) + 4)

    def _orders(self, a: Expr, b: Expr) -> Iterator[CandidateGuard]:
        if a.type.element != b.type.element or (a.type.lanes and b.type.lanes and a.type != b.type):
            return
        if (self.is_constant(b), size(a)) < (self.is_constant(a), size(b)):
            a, b = b, a
        a, b = (_like(one, other.type) for one, other in ((a, b), (b, a)))
        for op in _RELATIONS:
            yield CandidateGuard(apply(op, a, b), size(a) + size(b) + 1.25 + _narrowness(op))

    def _sums_and_products(self) -> Iterator[CandidateGuard]:
        constants = [v for v in self.variables if v.value in self._constants][:_MAX_COMBINED_CONSTANTS]
        for a, b in combinations(constants, 2):
            for combined in (apply(op, a, b) for op in ("add", "mul") if a.type == b.type):
                yield from self._signs(combined) if combined.op == "add" else ()
                for other in constants:
                    yield from self._orders(combined, other) if other not in (a, b) else ()

    def _divisibility(self) -> Iterator[CandidateGuard]:
        integers = [e for e in self._terms if e.type.is_integer and size(e) <= 3]
        constants = [v for v in integers if v.op == "var" and v.value in self._constants]
        for term in integers:
            numbers = [
                literal(n, term.type)
                for n in (2, *self._literals[:_MAX_LITERALS])
                if n > 1 and _holds(term.type, n)
            ]
            for divisor in dict.fromkeys([*constants, *self._divisors, *numbers]):
                if divisor is not term and divisor.type in (term.type, term.type.element):
                    remainder = apply("floormod", term, _like(divisor, term.type))
                    zero = literal(0, term.type)
                    yield CandidateGuard(apply("eq", remainder, zero), size(remainder) + 1)
                    yield CandidateGuard(apply("ne", remainder, zero), size(remainder) + 3)
        for c in (c for c in constants if c.type.wraps and c.type.bits > 1):
            # A power of two, and a mask of low bits.
            for neighbour in (apply(op, c, literal(1, c.type)) for op in ("sub", "add")):
                yield CandidateGuard(apply("eq", apply("bitand", c, neighbour), literal(0, c.type)), 5)

    def _no_overflow(self, e: Expr) -> Iterator[CandidateGuard]:
        if not e.type.wraps:
            return
        if e.op == "cast" and e.args[0].type.is_integer:
            (given,), (low, high) = e.args, limits(e.type.element)
            ends = [
                (op, literal(end, given.type))
                for op, end in (("ge", low), ("le", high))
                if _holds(given.type, end)
            ]
            yield from _either_or_both([apply(op, given, end) for op, end in ends], size(given) + 2)
        if e.op in ("add", "sub"):
            # These stay in the type, so the prover and the bounds analysis both find them easier.
            yield from (CandidateGuard(test, size(e)) for test in _stays_in_type(e))
        if e.op == "shl":
            yield CandidateGuard(apply("eq", apply("shr", e, e.args[1]), e.args[0]), size(e) + 3)
        if e.op in _OVERFLOWING or e.op == "cast":
            exact = _exact(e.args[0] if e.op == "cast" else e)
            ends = [
                (op, cast(INT, _limit(which, e.type))) for op, which in (("ge", "minval"), ("le", "maxval"))
            ]
            if e.args[0].type.is_integer:
                yield from _either_or_both([apply(op, exact, end) for op, end in ends], size(e) + 3)


def within_32_bits(constant: Expr) -> list[Expr]:
    """A compiler computes with its constants in 64 bits, which those of 32 seldom overflow."""
    return [apply("ge", constant, literal(_I32.lowest)), apply("le", constant, literal(_I32.highest))]


def _stays_in_type(e: Expr) -> Iterator[Expr]:
    """That a sum or a difference passes neither limit, each said of an operand that is no literal."""
    lowest, highest = _limit("minval", e.type), _limit("maxval", e.type)
    is_signed = e.type.kind == "i"
    for a, b in permutations(e.args) if e.op == "add" else ():
        if variables(a):
            yield apply("le", a, apply("sub", highest, b))
            yield from [apply("ge", a, apply("sub", lowest, b))] * is_signed
    a, b = e.args
    if e.op == "sub" and not is_signed:
        yield apply("ge", a, b) if variables(a) else apply("le", b, a)
    elif e.op == "sub" and variables(a):
        yield apply("le", a, apply("add", highest, b))
        yield apply("ge", a, apply("add", lowest, b))
    elif e.op == "sub":
        yield apply("ge", b, apply("sub", a, highest))
        yield apply("le", b, apply("sub", a, lowest))


def _narrowness(op: str) -> int:
    """An equation holds at many small samples and at few real inputs."""
    return 3 if op == "eq" else 0


def _like(e: Expr, type: Type) -> Expr:
    return broadcast(e, type.lanes) if type.lanes and not e.type.lanes else e


def _limit(which: str, type: Type) -> Expr:
    return about_type(which, limits(type.element)[which == "maxval"], type, type)


def _exact(e: Expr) -> Expr:
    """The arithmetic of `e`, over the integers."""
    if e.op == "lit":
        return literal(e.value)
    if e.op in (*_OVERFLOWING, "broadcast"):
        return Expr(e.op, INT.with_lanes(e.type.lanes), tuple(map(_exact, e.args)))
    return cast(INT, e)


def _either_or_both(ends: list[Expr], cost: int) -> Iterator[CandidateGuard]:
    yield from (CandidateGuard(end, cost) for end in ends)
    if len(ends) == 2:
        yield CandidateGuard(apply("and", *ends), cost + 1)
