"""Decides the queries of a transfer function, which have many branches and a few hard operations.

A linear solver looks for a path through the branches. Algebra rules that path out, and the search goes on.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

from ..ir.expr import COMPARISONS, FALSE, Expr, any_of, apply, literal, negation, nodes, variable, variables
from ..ir.types import BOOL, INT
from ..semantics.bits import is_on_unbounded_bits
from ..semantics.division import OPERATORS as DIVISIONS
from ..semantics.evaluate import Evaluator, fold
from .divisibility import Divisibility
from .passes import Query, query_of
from .passes.lemmas import product_lemmas
from .passes.monotone import EUCLIDEAN, Monotone, is_hard
from .passes.multiples import LARGE, Multiples, solved, without_gcds
from .passes.polynomial import TooLarge
from .pinning import Model, pinned_solution
from .solver import UNKNOWN, UNSAT, Budget, Session, SolverAnswer
from .strategies import EFFORTS, QUICK, Decider, Decision

_FEW_TESTS, _FEW_QUOTIENTS = 16, 6
# For each effort.
_PATHS = (60, 200, 600, 2000)
_TRIES = (2, 8, 30, 100)


class PathDecider(Decider):
    EFFORT_TO_SHRINK = QUICK

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self._linear = Monotone()
        self._search, self._algebra = Session(budget), Session(budget)
        # For each path that is ruled out, a fact that holds at all values.
        self._learnt: list[tuple[Expr, set[Expr]]] = []
        self._refuted: dict[Query, bool] = {}
        self._first_work = EFFORTS[1]

    def _connected(self, query: Query, effort: int, may_split: bool = True) -> Decision:
        parts = nodes(*query)
        on_bits = sum(e.type.wraps and bool(e.args) for e in parts)
        is_on_words = on_bits > sum(e.type == INT and bool(e.args) for e in parts)
        if (is_on_words and all(e.op not in EUCLIDEAN for e in parts)) or any(
            map(is_on_unbounded_bits, parts)
        ):
            return super()._connected(query, effort, may_split)
        linear = self._linear.query(query)
        present = set(variables(*linear))
        learnt = [fact for fact, names in self._learnt if names <= present]
        work = self._first_work if effort == QUICK else EFFORTS[min(effort + 1, len(EFFORTS) - 1)]
        self._search.start((*linear, *learnt))
        for _ in range(_PATHS[effort]):
            if (answer := self._search.check(min(work, self._share()))) == UNSAT:
                return Decision(answer, "paths" if learnt else "monotonicity")
            if answer.model is None:
                if effort == QUICK:
                    # The other types are likely to be as hard, and must leave time for the easy questions.
                    self._first_work = max(self._first_work // 2, EFFORTS[1] // 8)
                    return Decision(UNKNOWN)
                break
            if (values := Model(answer.model).solution_of(query)) is not None:
                return Decision(SolverAnswer("sat", values), "paths")
            path = _Path(self._linear, Model(answer.model), query)
            if fact := Divisibility(query, path.value).broken_fact():
                learnt.append(self._linear(fact))
                self._search.add([learnt[-1], *self._linear.lemmas_of(learnt[-1])])
                self._learnt.append((learnt[-1], set(variables(learnt[-1]))))
                continue
            if not (part := next((each for each in path.parts() if self._rules_out(path, each)), None)):
                break
            learnt.append(any_of(negation(self._linear(test)) for test in (*part.tests, *part.choices)))
            self._search.add(learnt[-1:])
            self._learnt.append((learnt[-1], set(variables(learnt[-1]))))
        values = pinned_solution(query, self._linear, self._search, _TRIES[effort], EFFORTS[1])
        return Decision(SolverAnswer("sat", values), "paths") if values else Decision(UNKNOWN)

    def _rules_out(self, path: "_Path", part: "_Part") -> bool:
        query = query_of(map(path.followed, part.tests))
        if query not in self._refuted:
            self._refuted[query] = False
            with suppress(TooLarge):
                algebra = Multiples(solved(without_gcds(query)))
                self._refuted[query] = any(map(self._is_impossible, _ever_stronger(algebra, part)))
        return self._refuted[query]

    def _is_impossible(self, query: Query) -> bool:
        if FALSE in query:
            return True
        self._algebra.start(query)
        return self._algebra.check(EFFORTS[1], wants_model=False) == UNSAT


class _Part(NamedTuple):
    """Some of a path."""

    tests: list[Expr]
    # The conditions of the choices in the tests, if the algebra is not told of them.
    choices: tuple[Expr, ...] = ()
    has_order: bool = True


def _ever_stronger(algebra: Multiples, part: _Part) -> Iterator[Query]:
    yield algebra.linear
    if part.has_order and len(algebra.quotients) <= _FEW_QUOTIENTS:
        yield algebra.with_lemmas()
        if len(part.tests) <= _FEW_TESTS:
            yield query_of([*algebra.linear, *product_lemmas(algebra, new_products=2)])


class _Path:
    """The comparisons that make a query true at a model of its linear form."""

    def __init__(self, linear: Monotone, model: Model, query: Query) -> None:
        self._linear, self._query = linear, query
        self._evaluator = Evaluator(model)
        self._followed: dict[Expr, Expr] = {}

    def value(self, e: Expr) -> Any:
        return self._evaluator.value(self._linear(e))

    def _is_atom(self, e: Expr) -> bool:
        if e.op in ("cast", "pow2") or any(x.type not in (INT, BOOL) for x in e.args):
            return True
        return e.op in DIVISIONS and not self.value(e.args[1])

    def _tests(self, e: Expr) -> list[Expr]:
        """Comparisons that hold, and that give the condition the truth that it has."""
        if e.op == "not":
            return self._tests(e.args[0])
        truth = self.value(e)
        if e.op in ("and", "or"):
            if truth == (e.op == "and"):
                return [test for arg in e.args for test in self._tests(arg)]
            return self._tests(next(arg for arg in e.args if self.value(arg) == truth))
        if e.op == "select":
            return [*self._tests(e.args[0]), *self._tests(e.args[1 if self.value(e.args[0]) else 2])]
        if e.op == "lit":
            return []
        if e.op == "require":
            return self._tests(e.args[1])
        if e.op in (*COMPARISONS, "same") and e.args[0].type == BOOL:
            return [test for arg in e.args for test in self._tests(arg)]
        if e.op == "ne":
            return [negation(apply("eq", *e.args)) if truth else apply("eq", *e.args)]
        return [e if truth else negation(e)]

    def _closed(self, tests: list[Expr], has_order: bool = True) -> _Part:
        """With what decides each choice in them."""
        found, seen, choices = dict.fromkeys(tests), set[Expr](), []
        waiting = list(found)
        while waiting:
            if (e := waiting.pop()) in seen or self._is_atom(e):
                continue
            seen.add(e)
            if e.op == "select":
                condition = e.args[0] if self.value(e.args[0]) else negation(e.args[0])
                is_told = condition.op != "or" if has_order else _comparison(condition).op == "eq"
                deciding = self._tests(condition) if is_told else []
                choices += [] if deciding else [condition]
                found |= dict.fromkeys(deciding)
                waiting += [*deciding, e.args[1 if self.value(e.args[0]) else 2]]
                continue
            if e.op in DIVISIONS and is_hard(e):
                # What is learnt must not rest on the value of a division by zero.
                found[negation(apply("eq", e.args[1], literal(0)))] = None
            waiting += e.args[1:] if e.op == "require" else e.args
        return _Part(list(found), tuple(choices), has_order)

    def followed(self, e: Expr) -> Expr:
        """Without its choices, and over `int` variables."""
        if e not in self._followed:
            if self._is_atom(e):
                found = self._linear(e)
                found = found if found.op == "var" else variable(f"term {len(self._followed)}", INT)
            elif e.op in ("select", "require"):
                found = self.followed(e.args[1 if e.op == "require" or self.value(e.args[0]) else 2])
            else:
                found = fold(e.with_args(tuple(map(self.followed, e.args))))
            self._followed[e] = found
        return self._followed[e]

    def parts(self) -> Iterator[_Part]:
        """Ever more of the path. The less of it is needed, the more other paths go with it."""
        tests = list(dict.fromkeys(test for fact in self._query for test in self._tests(fact)))
        small = [test for test in tests if not _is_about_overflow(test)]
        hard = [test for test in small if any(map(is_hard, nodes(test)))]
        congruences = [
            test for test in small if test.op == "eq" or (test in hard and _comparison(test).op == "eq")
        ]
        yield self._closed(congruences, has_order=False)
        yield self._with_equal_terms(hard)
        yield self._with_equal_terms(small)
        if len(tests) <= _FEW_TESTS:
            yield self._closed(tests)
        yield self._with_equal_terms(tests)

    def _with_equal_terms(self, tests: list[Expr]) -> _Part:
        """That two divisors are equal may follow from inequalities, where algebra would not see it."""
        parts = [e for e in nodes(*tests) if is_hard(e) and e.op != "cast"]
        terms = dict.fromkeys(x for e in parts for x in (e.args[1:] if e.op in DIVISIONS else e.args))
        fixed = [test for test in self._equations if any(side in terms for side in test.args)]
        equal = [
            apply("eq", a, b)
            for a, b in combinations(terms, 2)
            if self.value(a) == self.value(b) and self.followed(a) is not self.followed(b)
        ]
        return self._closed([*tests, *fixed, *equal])

    @property
    def _equations(self) -> list[Expr]:
        return [test for fact in self._query for test in self._tests(fact) if test.op == "eq"]


def _comparison(test: Expr) -> Expr:
    return test.args[0] if test.op == "not" else test


def _is_about_overflow(test: Expr) -> bool:
    return any(side.op == "lit" and abs(side.value) >= LARGE for side in _comparison(test).args)
