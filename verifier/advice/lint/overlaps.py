"""Finds the rules of `.rules` files whose every input an earlier rule takes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from ...compiler.matching import Rewrite
from ...ir.expr import TRUE, Expr, all_of, any_of, apply, conjuncts, lanes_expr, nodes, rebuilder, variables
from ...ir.rule import Instance, Instances, Meaning, Rule
from ...ir.types import ONE_LANE, Lanes
from ...prover.outcome import Verdict
from ...prover.result import Result
from ...semantics.scalarize import Scalarizer
from ...semantics.table import OPERATORS
from .finding import LintFinding, LintKind
from .tables import rewrites

Prove = Callable[[Sequence[Meaning]], list[Result]]


class _Taker(NamedTuple):
    """An earlier rule whose left side matches all that a later one's does."""

    position: int
    # What it asks besides the later rule's own conditions, in that rule's variables.
    condition: Expr
    # Whether that is computed from constants, and needs no analysis.
    is_computed: bool
    is_copy: bool


def overlaps(
    rules: Sequence[Rule], wanted: Collection[int], partial: Collection[int], prove: Prove
) -> Iterator[LintFinding]:
    """The rules at the positions in `partial` are loaded for only some lane counts."""
    earlier: dict[tuple[str, object], list[Rewrite]] = defaultdict(list)
    suspects: dict[int, dict[Rewrite, list[_Taker]]] = {}
    for position, rule in enumerate(rules):
        forms = list(rewrites(rule, str(position)))
        takers = {}
        for form in forms if position in wanted else ():
            rivals = [*earlier[form.lhs.op, form.lhs.type.element], *earlier["var", form.lhs.type.element]]
            takers[form] = [taker for rival in rivals if (taker := _taker(rival, form))]
            if not takers[form]:
                break
        if takers and all(takers.values()):
            suspects[position] = takers
        for form in forms if position not in partial else ():
            earlier[form.lhs.op, form.lhs.type.element].append(form)
    claims = {
        (form, team): _claim(form, team)
        for each in suspects.values()
        for form, found in each.items()
        for team in _teams(found)
    }
    results = dict(zip(claims, prove(list(claims.values())), strict=True))
    for position, takers in suspects.items():
        teams = [
            next((team for team in _teams(found) if results[form, team].verdict == Verdict.PROVED), None)
            for form, found in takers.items()
        ]
        if all(teams):
            yield _finding(rules, position, [taker for team in teams if team for taker in team])


def _teams(takers: list[_Taker]) -> list[tuple[_Taker, ...]]:
    """An analysis may show neither `x < 0` nor `x >= 0`, so only computed conditions add up."""
    computed = tuple(taker for taker in takers if taker.is_computed)
    return [
        *((taker,) for taker in sorted(takers, key=lambda t: not t.is_copy)),
        *([computed] if len(computed) > 1 else []),
    ]


def _claim(later: Rewrite, team: Sequence[_Taker]) -> Meaning:
    taken = any_of(taker.condition for taker in team)
    return Instances((Instance(TRUE, taken, later.when, lane_symbols=later.lane_symbols),))


def _finding(rules: Sequence[Rule], position: int, takers: Sequence[_Taker]) -> LintFinding:
    others = tuple(rules[k] for k in sorted({taker.position for taker in takers}))
    if len(others) == 1 and all(taker.is_copy for taker in takers):
        return LintFinding(LintKind.DUPLICATE, rules[position], "it repeats an earlier rule", others)
    who = "an earlier rule takes" if len(others) == 1 else "earlier rules take"
    return LintFinding(LintKind.DEAD, rules[position], f"it never fires: {who} all its inputs", others)


def _taker(first: Rewrite, later: Rewrite) -> _Taker | None:
    form = _Subsumption(first, later)
    if not form.fits(first.lhs, later.lhs) or not form.is_complete():
        return None
    result = form.translated(first.rhs)
    if result is later.lhs or not all(
        _is_defined(form.bound[v.value], later) for v in first.optional if v.value in form.bound
    ):
        return None
    given = {part for condition in later.when for part in conjuncts(condition)}
    asked = {part: None for condition in first.when for part in conjuncts(form.translated(condition))}
    extra = [part for part in (*asked, *form.equations) if part not in given]
    if any(part.has_vectors for part in extra):
        return None
    renamed = all(
        e.op == "var" and (name in first.constants) == form.is_constant(e)
        for name, e in form.bound.items()
        if name not in first.lane_symbols
    )
    is_copy = (
        renamed
        and len(set(form.bound.values())) == len(form.bound)
        and result is later.rhs
        and given == asked.keys()
    )
    condition = all_of(Scalarizer().holds(part) for part in extra)
    return _Taker(int(first.rule), condition, form.is_constant(condition), is_copy and not extra)


def _is_defined(e: Expr, later: Rewrite) -> bool:
    """Whether `e` is defined wherever the later rule fires. The earlier one would wait for that."""
    partial = any(node.op in OPERATORS and OPERATORS[node.op].domain for node in nodes(e))
    return not partial and all(v in later.optional or v.value in later.constants for v in variables(e))


class _Subsumption:
    """Matches one left side against another, whose variables and lane counts stay unknown."""

    def __init__(self, first: Rewrite, later: Rewrite) -> None:
        self._first, self._constants = first, {*later.constants, *later.lane_symbols}
        self.bound: dict[str, Expr] = {}
        self._counts: dict[str, Lanes] = {}
        self._equal_counts: list[tuple[Lanes, Lanes]] = []
        self._seen: set[tuple[Expr, Expr]] = set()
        # Where the first has a literal and the later a constant.
        self.equations: list[Expr] = []

    def is_constant(self, e: Expr) -> bool:
        return all(v.value in self._constants for v in variables(e))

    def fits(self, pattern: Expr, e: Expr) -> bool:
        if (pattern, e) in self._seen:
            return True
        self._seen.add((pattern, e))
        if pattern.type.element != e.type.element or not self._same_count(pattern.type.lanes, e.type.lanes):
            return False
        if pattern.op == "var":
            # A constant ramp is no literal.
            is_literal = self.is_constant(e) and all(node.op != "ramp" for node in nodes(e))
            wants_literal = (
                pattern.value in self._first.constants or pattern.value in self._first.lane_symbols
            )
            return (is_literal or not wants_literal) and self.bound.setdefault(pattern.value, e) is e
        if pattern.op == "lit":
            if pattern is not e and e.op != "lit" and self.is_constant(e):
                self.equations.append(apply("same", e, pattern))
                return True
            return pattern is e
        if pattern.op != e.op or len(pattern.args) != len(e.args):
            return False
        alike = self._same_count(pattern.value, e.value) if e.op == "transpose" else pattern.value == e.value
        return alike and all(map(self.fits, pattern.args, e.args))

    def _same_count(self, wanted: Lanes | None, found: Lanes | None) -> bool:
        if not (wanted and found and wanted.symbols):
            return wanted == found
        self._equal_counts.append((wanted, found))
        if len(wanted.symbols) == 1 and (count := found.over(Lanes(wanted.factor))):
            self._counts.setdefault(wanted.symbols[0], count)
        return True

    def is_complete(self) -> bool:
        """Whether every lane count of the first has a value, and they all agree."""
        return (
            self._counts.keys() == set(self._first.lane_symbols)
            and all(
                self.bound.setdefault(name, lanes_expr(n)) is lanes_expr(n)
                for name, n in self._counts.items()
            )
            and all(self._count(wanted) == found for wanted, found in self._equal_counts)
        )

    def _count(self, lanes: Lanes) -> Lanes:
        count = Lanes(lanes.factor)
        for name in lanes.symbols:
            count = count.times(self._counts.get(name, ONE_LANE))
        return count

    def translated(self, root: Expr) -> Expr:
        def step(e: Expr) -> Expr:
            if e.op == "var" and e.value in self.bound:
                return self.bound[e.value]
            value = self._count(e.value) if e.op == "transpose" else e.value
            return Expr(e.op, e.type.with_lanes(e.type.lanes and self._count(e.type.lanes)), e.args, value)

        return rebuilder(step, {})(root)
