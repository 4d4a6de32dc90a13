"""Rewrites an expression with loaded rules and constant folding, until nothing more applies."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..ir.expr import MAX_DEPTH, Expr, rebuilder
from ..ir.printer import shown_operands
from .bounds import Analysis
from .errors import StepLimit
from .index import RuleIndex
from .loader import RuleSet
from .matching import Match, Rewrite, match
from .program import Program
from .terms import folded, with_operands

MAX_STEPS = 10_000
_MAX_NESTING = 2 * MAX_DEPTH
_RECENT_STEPS = 24


class Step(NamedTuple):
    rule: str
    before: Expr
    after: Expr


class Simplified(NamedTuple):
    program: Program
    # The rules that fired, in order. Constant folding is not listed.
    steps: list[Step]


def simplify(
    program: Program, rules: RuleSet, max_steps: int = MAX_STEPS, spared: Sequence[RuleIndex] = ()
) -> Simplified:
    """Raises StepLimit if the rules do not settle.

    `spared` holds added selection rules. They go ahead of the shipped rules, so the library must not
    reshape what they match.
    """
    rewriter, expr = Rewriter(Analysis(program.ranges), max_steps), program.expr
    *first, last = rules.simplifier_passes()
    for index in first:
        expr = rewriter.settle(expr, index)
    expr = rewriter.settle(expr, last, spared=spared)
    return Simplified(program._replace(expr=expr), rewriter.steps)


class Rewriter:
    def __init__(self, analysis: Analysis, max_steps: int = MAX_STEPS) -> None:
        self._analysis = analysis
        self._max_steps = max_steps
        self.steps: list[Step] = []

    def settle(
        self, root: Expr, index: RuleIndex, outermost_first: bool = False, spared: Sequence[RuleIndex] = ()
    ) -> Expr:
        """The first rule that matches wins. Operands go first, as simplifier rules expect."""
        settled: dict[Expr, Expr] = {}

        def visit(start: Expr, nesting: int) -> Expr:
            e = start
            while e not in settled:
                if max(nesting, e.depth) > _MAX_NESTING:
                    raise self._unsettled(f"nested the expression over {_MAX_NESTING} levels deep")
                if outermost_first and (fired := self._fire(e, index.candidates(e))):
                    e = fired
                    continue
                if kept := self._spared(e, spared):
                    inner = {operand: visit(operand, nesting + 1) for operand in kept.operands}
                    settled[e] = folded(rebuilder(lambda part: part, inner)(e))
                    break
                node = with_operands(e, [visit(arg, nesting + 1) for arg in shown_operands(e)])
                if node in settled:
                    settled[e] = settled[node]
                elif self._spared(node, spared) or (result := self._step(node, index)) is node:
                    settled[e] = settled[node] = node
                else:
                    e = result
            settled[start] = settled[e]
            return settled[e]

        return visit(root, 0)

    def _spared(self, e: Expr, indexes: Sequence[RuleIndex]) -> Match | None:
        rewrites = (rewrite for index in indexes for rewrite in index.candidates(e))
        return self._first_match(e, (rewrite for rewrite in rewrites if rewrite.lhs.op != "var"))

    def _first_match(self, e: Expr, rewrites: Iterable[Rewrite]) -> Match | None:
        matches = (match(rewrite, e, self._analysis) for rewrite in rewrites)
        return next((each for each in matches if each and each.result is not e), None)

    def _step(self, e: Expr, index: RuleIndex) -> Expr:
        value, rewrites = folded(e), index.candidates(e)
        # Rules get a constant vector first, so that a ramp plus a broadcast stays a ramp.
        if value is not e and not e.type.lanes:
            # These could never fire if folding went first.
            rewrites = [rewrite for rewrite in rewrites if rewrite.lhs in rewrite.computed]
        return self._fire(e, rewrites) or value

    def _fire(self, e: Expr, rewrites: Iterable[Rewrite]) -> Expr | None:
        found = self._first_match(e, rewrites)
        if found is None:
            return None
        if len(self.steps) >= self._max_steps:
            raise self._unsettled(f"did not settle in {self._max_steps} steps")
        self.steps.append(Step(found.rule, e, found.result))
        return found.result

    def _unsettled(self, what: str) -> StepLimit:
        recent = ", ".join(dict.fromkeys(step.rule for step in self.steps[-_RECENT_STEPS:]))
        hint = f"these fired last, and may form a loop: {recent}"
        return StepLimit(f"the rules {what}", hint, self.steps)
