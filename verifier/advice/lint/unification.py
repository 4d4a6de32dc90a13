"""Finds inputs at which one rule's result is just what the next rule needs, all the way back to the first."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...compiler.matching import Rewrite, substitute
from ...compiler.terms import with_operands
from ...ir.expr import Expr, rebuilder, variable, variables
from ...ir.printer import shown_nodes, shown_operands
from ...prover.problem import Problem
from ...prover.shapes import small_shapes

_LONGEST_CHAIN = 4
_DEEPEST = 12


class Chain(NamedTuple):
    """Where `when` holds, some rules in a row take `given` to `result`. Lane counts are numbers."""

    given: Expr
    result: Expr
    when: tuple[Expr, ...]
    constants: frozenset[str]


class Chains:
    def __init__(self, rewrites: Iterable[Rewrite]) -> None:
        self._steps: dict[tuple[Rewrite, int], Chain | None] = {}
        self._by_root: dict[tuple[object, ...], list[Rewrite]] = defaultdict(list)
        for rewrite in rewrites:
            self._by_root[_root(rewrite.lhs)].append(rewrite)

    def circles(self, first: Rewrite, effort: int) -> Iterator[Chain]:
        """Chains that start and end with the rule, the shortest first. `effort` counts attempts to unify."""
        start = self._step(first, 0)
        waiting = deque([(start, 1)] if start else [])
        while waiting and effort > 0:
            chain, length = waiting.popleft()
            for part in shown_nodes(chain.result):
                for rewrite in self._by_root.get(_root(part), ()) if part.args else ():
                    closes = rewrite.rule == first.rule
                    if not closes and length == _LONGEST_CHAIN:
                        continue
                    effort -= 1
                    step = self._step(rewrite, length)
                    if step and (longer := _followed(chain, part, step)):
                        if closes:
                            yield longer
                        else:
                            waiting.append((longer, length + 1))

    def _step(self, rewrite: Rewrite, position: int) -> Chain | None:
        """The rule at its fewest lanes, with variables that no other position in a chain has."""
        if (rewrite, position) not in self._steps:
            self._steps[rewrite, position] = None
            for shape in small_shapes(Problem(rewrite.when, rewrite.lhs, rewrite.rhs, rewrite.lane_symbols))[
                :1
            ]:
                parts = [substitute(e, {}, dict(shape)) for e in (rewrite.lhs, rewrite.rhs, *rewrite.when)]
                suffix = f"_{position}" if position else ""
                rename = rebuilder(
                    lambda e: e,
                    {v: variable(type(v.value)(v.value + suffix), v.type) for v in variables(*parts)},
                )
                lhs, rhs, *when = map(rename, parts)
                constants = frozenset(name + suffix for name in rewrite.constants)
                self._steps[rewrite, position] = Chain(lhs, rhs, tuple(when), constants)
        return self._steps[rewrite, position]


def _root(e: Expr) -> tuple[object, ...]:
    return e.op, e.value if e.op == "call" else None, e.type.element, bool(e.type.lanes)


def _followed(chain: Chain, part: Expr, step: Chain) -> Chain | None:
    unifier = _Unifier(chain.constants | step.constants)
    if not unifier.unify(step.given, part):
        return None

    def replaced(e: Expr) -> Expr:
        return step.result if e is part else with_operands(e, map(replaced, shown_operands(e)))

    given, result = unifier.resolved(chain.given), unifier.resolved(replaced(chain.result))
    when = tuple(map(unifier.resolved, (*chain.when, *step.when)))
    return (
        Chain(given, result, when, unifier.constants) if max(given.depth, result.depth) <= _DEEPEST else None
    )


class _Unifier:
    def __init__(self, constants: frozenset[str]) -> None:
        self.constants = constants
        self._bound: dict[Expr, Expr] = {}

    def resolved(self, e: Expr) -> Expr:
        return rebuilder(lambda node: self.resolved(self._bound[node]) if node in self._bound else node, {})(
            e
        )

    def unify(self, a: Expr, b: Expr) -> bool:
        while a in self._bound:
            a = self._bound[a]
        while b in self._bound:
            b = self._bound[b]
        if a is b or a.type != b.type:
            return a is b
        if a.op == "var" or b.op == "var":
            return self._bind(a, b) or self._bind(b, a)
        if a.op == "lit" or (a.op, a.value, len(a.args)) != (b.op, b.value, len(b.args)):
            return False
        return all(map(self.unify, shown_operands(a), shown_operands(b)))

    def _bind(self, v: Expr, e: Expr) -> bool:
        if v.op != "var":
            return False
        inside = variables(self.resolved(e))
        # A `const` takes what will have been folded to a literal.
        if v in inside or (v.value in self.constants and any(x.value not in self.constants for x in inside)):
            return False
        self._bound[v] = e
        return True
