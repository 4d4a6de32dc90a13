"""A question about a rule, as the evaluator checks it and as queries for the solver."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from ..ir.expr import TRUE, Expr, all_of, apply, implies, lanes_expr, literal, negation, variables
from ..ir.types import Lanes, Type
from ..semantics.arithmetic import same_value
from ..semantics.evaluate import Evaluator, Values
from ..semantics.reductions import AnyLanes, within
from ..semantics.scalarize import Index, NotLaneWise, Scalarizer, any_index
from .passes import Query, query_of

Shape = Mapping[str, int]


class Problem(NamedTuple):
    """Values at which the conditions hold and `lhs` is defined, and `rhs`, if given, is not equal to it."""

    conditions: tuple[Expr, ...]
    lhs: Expr
    rhs: Expr | None
    lane_symbols: tuple[str, ...]

    def given(self, *conditions: Expr) -> "Problem":
        return self._replace(conditions=(*self.conditions, *conditions))

    def roots(self) -> tuple[Expr, ...]:
        return (self.lhs, self.rhs or self.lhs, *self.conditions)

    def unknowns(self) -> list[Expr]:
        return [v for v in variables(*self.roots()) if v.value not in self.lane_symbols]

    def is_computable(self, values: Values) -> bool:
        """False if the solver's values lead to a shift that is too long for the evaluator."""
        evaluator = Evaluator(values)
        return None not in map(evaluator.value, self.roots()) or not evaluator.gave_up()

    def solved_by(self, values: Values) -> bool:
        evaluator = Evaluator(values)
        for condition in self.conditions:
            if not evaluator.holds(condition):
                return False
        left = evaluator.value(self.lhs)
        if left is None or self.rhs is None:
            return left is not None
        right = evaluator.value(self.rhs)
        return not evaluator.gave_up() if right is None else not same_value(left, right)


def zero_of(type: Type) -> Any:
    return {"bool": False, "real": Fraction(0), "f": 0.0, "bf": 0.0}.get(type.kind, 0)


def _same(a: Expr, b: Expr) -> Expr:
    return TRUE if a is b else apply("same", a, b)


class FixedLanes:
    """The queries of a problem whose lane counts are all given. Their solutions are the problem's."""

    def __init__(self, problem: Problem, shape: Shape) -> None:
        self.problem, self.shape = problem, shape
        scalars = self._scalars = Scalarizer(shape)
        self.facts = query_of([*map(scalars.holds, problem.conditions), scalars.defined(problem.lhs)])

    def goals(self) -> Iterator[Expr]:
        """The ways in which the problem can be solved, one for each lane."""
        scalars, lhs, rhs = self._scalars, self.problem.lhs, self.problem.rhs
        if rhs is None:
            yield TRUE
            return
        defined = scalars.defined(rhs)
        if lhs.type.lanes:
            yield negation(defined)
            defined = TRUE
        for k in range(lhs.type.lane_count.at(self.shape)):
            index = Index(literal(k))
            yield negation(all_of([defined, _same(scalars.lane(lhs, index), scalars.lane(rhs, index))]))

    def query(self, goal: Expr) -> Query:
        return query_of([*self.facts, goal])

    def narrow_query(self, goal: Expr) -> Query:
        """The query without the facts about other lanes, which makes all lanes look alike."""
        others = {read for reads in self._scalars.reads.values() for read in reads.values()}
        if not others:
            return self.query(goal)
        others.difference_update(variables(goal))
        return query_of([*(fact for fact in self.facts if others.isdisjoint(variables(fact))), goal])

    def values(self, model: Values) -> dict[str, Any]:
        values: dict[str, Any] = dict(self.shape)
        for v in self.problem.unknowns():
            zero = zero_of(v.type)
            if v.type.lanes:
                reads = {index.value: read.value for index, read in self._scalars.reads.get(v, {}).items()}
                count = v.type.lanes.at(self.shape)
                values[v.value] = tuple(model.get(reads.get(k, ""), zero) for k in range(count))
            else:
                values[v.value] = model.get(v.value, zero)
        return values


def any_lanes_query(problem: Problem) -> Query:
    """A query about one arbitrary lane, which has a solution if the problem has one at any lane count.

    What holds in every lane is assumed only of a few: that one, those it reads, the first and the last.
    Raises NotLaneWise.
    """
    scalars = AnyLanes(problem.lane_symbols)
    chosen: dict[Lanes, Index] = {}

    def arbitrary(lanes: Lanes) -> list[Index]:
        return [chosen.setdefault(lanes, any_index(lanes))]

    def several(lanes: Lanes) -> list[Index]:
        last = Index(apply("sub", lanes_expr(lanes), literal(1)), lanes)
        inside = [index for count, index in chosen.items() if lanes.over(count)]
        # A left side that reads one lane is defined only if the vector has that lane.
        if problem.lhs.op == "lane" and problem.lhs.args[0].type.lanes == lanes:
            inside.append(Index(scalars.lane(problem.lhs.args[1])))
        return [*inside, Index(literal(0)), last]

    goal = TRUE
    if problem.rhs is not None:
        lhs, rhs = problem.lhs, problem.rhs
        equal = [_same(scalars.lane(lhs, i), scalars.lane(rhs, i)) for i in scalars.indices(lhs, arbitrary)]
        goal = negation(all_of([scalars.defined(rhs, arbitrary), *equal]))
    facts = []
    for lanes, index in chosen.items():
        facts += [apply("ge", index.expr, literal(0)), apply("lt", index.expr, lanes_expr(lanes))]
    visited = scalars.visited()
    for condition in problem.conditions:
        # To leave out a fact loses no solution.
        with suppress(NotLaneWise):
            facts.append(scalars.holds(condition, several))
            if (count := condition.type.lanes) in visited:
                facts += [
                    implies(within(index.expr, lanes_expr(count)), scalars.lane(condition, index))
                    for index in visited[count]
                    if index not in several(count)
                ]
    with suppress(NotLaneWise):
        facts.append(scalars.defined(problem.lhs, several))
    return query_of([*facts, *scalars.facts(), goal])
