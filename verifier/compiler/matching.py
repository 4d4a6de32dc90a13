"""Matches one loaded rule against one expression."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ..ir.expr import Expr, cast, conjuncts, literal, nodes, rebuilder, variables
from ..ir.printer import shown_operands
from ..ir.types import INT, MAX_BITS, MAX_LANES, Lanes, Type
from ..semantics.arithmetic import same_value
from ..semantics.evaluate import lanes_of
from .bounds import Analysis
from .terms import always_needed, folded, is_constant, is_literal, is_nan_choice, value_at, with_operands

Shape = dict[str, int]
Bound = dict[str, Expr]
MAX_WITNESS_TRIES = 500


@dataclass(frozen=True, eq=False)
class Rewrite:
    """A rule at one choice of types. Only the loader makes these."""

    rule: str
    lhs: Expr
    rhs: Expr
    when: tuple[Expr, ...]
    # The variables that match only literals.
    constants: frozenset[str]
    lane_symbols: tuple[str, ...]
    # The lane counts that the proof covers, or None for all.
    shapes: tuple[Shape, ...] | None

    @cached_property
    def optional(self) -> list[Expr]:
        """The variables that the left side can do without, and that so must not be undefined."""
        needed = always_needed(self.lhs)
        return [v for v in variables(self.lhs) if v not in needed and v.value not in self.lane_symbols]

    @cached_property
    def witnesses(self) -> list[Expr]:
        """The variables that only the conditions have. The proof holds for every value of them."""
        matched = {v.value for v in variables(self.lhs)}.union(self.lane_symbols)
        return [v for v in variables(*self.when) if v.value not in matched and not is_nan_choice(v)]

    @cached_property
    def computed(self) -> frozenset[Expr]:
        """The parts of the left side, such as `1 << k`, that constant folding would make a literal."""
        found: set[Expr] = set()
        for e in nodes(self.lhs):
            if e.op == "var":
                if e.value in self.constants or e.value in self.lane_symbols:
                    found.add(e)
            elif all(arg in found for arg in e.args):
                found.add(e)
        return frozenset(e for e in found if e.args)


class Match(NamedTuple):
    rule: str
    # The right side. Operators over constants are folded, and calls are kept.
    result: Expr
    # What the variables matched.
    operands: tuple[Expr, ...]


def match(rewrite: Rewrite, e: Expr, analysis: Analysis) -> Match | None:
    """None unless `e` has the form of the left side, and the analysis establishes every `when`."""
    form = _Form(rewrite)
    if not form.fits(rewrite.lhs, e):
        return None
    for shape in _shapes(form.counts, {}):
        if rewrite.shapes is not None and shape not in rewrite.shapes:
            continue
        for bound in form.bindings(shape):
            if (known := _established(rewrite, bound, shape, analysis)) is not None:
                result = instantiate(rewrite.rhs, known, shape)
                if not shape or all(node.type.lane_count.factor <= MAX_LANES for node in nodes(result)):
                    return Match(rewrite.rule, result, tuple(bound.values()))
    return None


def _established(rewrite: Rewrite, bound: Bound, shape: Shape, analysis: Analysis) -> Bound | None:
    """`bound` and the witnesses, if the rule applies."""
    if rewrite.witnesses:
        tries = islice(_witnessed(rewrite, bound, shape, analysis), MAX_WITNESS_TRIES)
        known = next(filter(None, tries), None)
    else:
        known = bound if all(_holds(when, bound, shape, analysis) for when in rewrite.when) else None
    # The proof took each variable to be defined. One that the left side always needs is so where it matters.
    operands = (bound[v.value] for v in rewrite.optional if v.value in bound)
    return known if known is not None and all(map(analysis.is_defined, operands)) else None


def _witnessed(rewrite: Rewrite, bound: Bound, shape: Shape, analysis: Analysis) -> Iterator[Bound | None]:
    """Tries the analysis's numbers for each witness in turn. Gives them all if the `when`s then hold."""
    missing = [v for v in rewrite.witnesses if v.value not in bound]
    parts = [part for condition in rewrite.when for part in conjuncts(condition)]
    settled = {part: set(missing).isdisjoint(variables(part)) for part in parts}
    holds = all(_holds(part, bound, shape, analysis) for part in parts if settled[part])
    yield bound if holds and not missing else None
    if not (holds and missing):
        return
    witness, type = missing[0], substitute(missing[0], {}, shape).type
    around = nodes(*(part for part in parts if witness in variables(part)))
    known = [e for e in around if e.type.is_float == type.is_float and set(missing).isdisjoint(variables(e))]
    numbers = [number for e in known for number in analysis.facts(instantiate(e, bound, shape))]
    if not type.is_float:
        # The neighbours are for strict comparisons.
        numbers = [*numbers, *(number + step for number in numbers for step in (1, -1)), 0, 1]
    for number in dict.fromkeys(numbers):
        value = value_at(cast(type.element, literal(number, Type("f", 64) if type.is_float else INT)), {})
        yield from _witnessed(rewrite, {**bound, witness.value: literal(value, type)}, shape, analysis)


def _holds(when: Expr, bound: Bound, shape: Shape, analysis: Analysis) -> bool:
    """A condition over constants is computed, which is exact where the analysis is not."""
    condition = instantiate(when, bound, shape)
    operands = (bound[v.value] for v in variables(when) if v.value in bound)
    if all(is_constant(e) or is_nan_choice(e) for e in operands):
        return all(lanes_of(value_at(condition, {})))
    return analysis.establishes(condition, bound.values())


def substitute(pattern: Expr, bound: Bound, shape: Shape) -> Expr:
    """`pattern` with its variables and lane counts filled in."""

    def fixed(lanes: Lanes | None) -> Lanes | None:
        return lanes and Lanes(lanes.at(shape))

    def step(e: Expr) -> Expr:
        if e.op == "var" and e.value in bound:
            return bound[e.value]
        if e.op == "var" and e.value in shape:
            return literal(shape[e.value])
        value = fixed(e.value) if e.op == "transpose" else e.value
        return Expr(e.op, e.type.with_lanes(fixed(e.type.lanes)), e.args, value)

    return rebuilder(step, {})(pattern)


def instantiate(pattern: Expr, bound: Bound, shape: Shape) -> Expr:
    """`pattern` with its variables and lane counts filled in, and its operators over constants folded."""
    done = {e: e for e in bound.values()}

    def fold(e: Expr) -> Expr:
        if e not in done:
            node = with_operands(e, map(fold, shown_operands(e)))
            done[e] = node if node.op == "call" else folded(node)
        return done[e]

    return fold(substitute(pattern, bound, shape))


class _Form:
    """Compares a left side with an expression, and notes what else must hold."""

    def __init__(self, rewrite: Rewrite) -> None:
        self._rewrite = rewrite
        self._bound: Bound = {}
        self._seen: set[tuple[Expr, Expr]] = set()
        # Parts of the left side, each with the literal that it must come to.
        self._values: list[tuple[Expr, Expr]] = []
        self.counts: list[tuple[Lanes, int]] = []

    def fits(self, pattern: Expr, e: Expr) -> bool:
        if (pattern, e) in self._seen:
            return True
        self._seen.add((pattern, e))
        wanted, found = pattern.type, e.type
        if wanted[:2] != found[:2] or not self._same_count(wanted.lanes, found.lanes):
            return False
        if pattern.op == "var" and pattern.value not in self._rewrite.lane_symbols:
            if pattern.value in self._rewrite.constants and not is_literal(e):
                return False
            return self._bound.setdefault(pattern.value, e) is e
        if pattern.op == "lit":
            return pattern is e
        if pattern.op != e.op or pattern.op == "var":
            self._values.append((pattern, e))
            return is_literal(e) and (pattern.op == "var" or pattern in self._rewrite.computed)
        alike = self._same_count(pattern.value, e.value) if e.op == "transpose" else pattern.value == e.value
        # The body of a call is compared too, and last: two files may define one name differently.
        return (
            alike
            and len(pattern.args) == len(e.args)
            and all(map(self.fits, reversed(pattern.args), reversed(e.args)))
        )

    def _same_count(self, wanted: Lanes | None, found: Lanes | None) -> bool:
        if wanted and found and wanted.symbols:
            self.counts.append((wanted, found.factor))
            return True
        return wanted == found

    def bindings(self, shape: Shape) -> Iterator[Bound]:
        """A constant that appears only inside a computed part is looked for among the shift counts."""
        if any(name not in shape for name in self._rewrite.lane_symbols):
            return
        names = {*self._bound, *shape}
        free = [v for v in variables(*(part for part, _ in self._values)) if v.value not in names]
        choices = [self._bound] if not free else []
        if len(free) == 1 and (type := free[0].type).is_integer and not type.lanes:
            counts = range(min(MAX_BITS, type.highest) + 1 if type.wraps else MAX_BITS + 1)
            choices = [{**self._bound, free[0].value: literal(count, type)} for count in counts]
        for bound in choices:
            if all(
                same_value(value_at(substitute(part, bound, shape), {}), value_at(e, {}))
                for part, e in self._values
            ):
                yield bound


def _shapes(counts: list[tuple[Lanes, int]], shape: Shape) -> Iterator[Shape]:
    """The values of the lane symbols at which each count comes to its number."""
    for lanes, number in counts:
        if free := [name for name in lanes.symbols if name not in shape]:
            for value in range(1, number + 1):
                if number % value == 0:
                    yield from _shapes(counts, {**shape, free[0]: value})
            return
        if lanes.at(shape) != number:
            return
    yield shape
