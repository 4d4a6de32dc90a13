"""Finds inputs that the rules never finish with. Each is shown to loop by running the simplifier on it."""

import random
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from ...compiler.bounds import Analysis
from ...compiler.errors import StepLimit
from ...compiler.index import RuleIndex, by_root
from ...compiler.matching import Rewrite, instantiate, substitute
from ...compiler.program import Program
from ...compiler.simplifier import MAX_STEPS, Rewriter, Step
from ...compiler.terms import constant, is_nan_choice
from ...compiler.text import full_text
from ...ir.expr import Expr, nodes, variables
from ...ir.printer import show
from ...ir.rule import Instance, Rule
from ...semantics.evaluate import lanes_of
from ..evidence import Sampler
from .finding import LintFinding, LintKind
from .tables import rewrites
from .unification import Chains

# Inputs for a whole table, shared among its rules within these limits.
_INPUTS, _FEWEST, _MOST = 4000, 6, 96
_UNIFICATIONS_FOR_EACH_INPUT = 25
_QUICK_STEPS = 80
_SHOWN_STEPS = 6


def loops(rules: Sequence[Rule], wanted: Collection[int]) -> Iterator[LintFinding]:
    """Starts from the rules at the positions in `wanted`. One finding for each set of rules."""
    each = [list(rewrites(rule, str(position))) for position, rule in enumerate(rules)]
    index, chains = RuleIndex(by_root(chain(*each))), Chains(chain(*each))
    share = min(_MOST, max(_FEWEST, _INPUTS // max(1, len(wanted))))
    outermost_first = rules[0].target is not None
    known: set[frozenset[str]] = set()
    for position in wanted:
        distinct = {(p.expr, *p.ranges.items()): p for p in _inputs(each[position], chains, share)}
        for program in distinct.values():
            steps = _unsettled(program, index, outermost_first, _QUICK_STEPS)
            if not steps or _names(turn := _circle(steps) or steps[_QUICK_STEPS // 2 :]) in known:
                continue
            if any(_is_folded_first(step.before, rules[0]) for step in turn):
                continue
            if _circle(steps) or _unsettled(program, index, outermost_first, MAX_STEPS):
                known.add(_names(turn))
                yield _finding(program, steps, turn, rules)


def _is_folded_first(e: Expr, rule: Rule) -> bool:
    """Whether the compiler that has `rule` would fold `e` before trying it, as our simplifier does not."""
    if entry := rule.meaning.in_table():
        return any(map(entry.folds_first, nodes(e)))
    return rule.target is not None and not variables(e)


def _names(steps: Sequence[Step]) -> frozenset[str]:
    return frozenset(step.rule for step in steps)


def _inputs(forms: Sequence[Rewrite], chains: Chains, share: int) -> Iterator[Program]:
    chosen = (
        [forms[k] for k in sorted({k * len(forms) // share for k in range(0, share, 3)})] if forms else []
    )
    for rewrite in chosen:
        count = share // len(chosen)
        pattern = Instance(rewrite.lhs, rewrite.lhs, rewrite.when, lane_symbols=rewrite.lane_symbols)
        yield from _programs(pattern, rewrite.constants, count)
        for circle in islice(chains.circles(rewrite, count * _UNIFICATIONS_FOR_EACH_INPUT), count):
            yield from _programs(Instance(circle.given, circle.given, circle.when), circle.constants, 3)


def _programs(pattern: Instance, constants: Collection[str], count: int) -> Iterator[Program]:
    """The pattern with numbers for its constants, and with ranges that establish its conditions."""
    tested = [v for v in variables(*pattern.when) if v.value not in pattern.lane_symbols]
    fixed = [
        v for v in variables(pattern.lhs) if v.value in constants or (v in tested and v.type.kind == "bool")
    ]
    if not (fixed or tested or pattern.lane_symbols):
        yield _program(pattern.lhs, {})
        return
    samples = Sampler(0, pattern).spread(max(24, 3 * count))
    random.Random(0).shuffle(samples)
    # Other rules fold 0 and 1 away, so those come last.
    samples.sort(key=lambda sample: sum(sample.at.values[v.value] in (0, 1) for v in fixed))
    for sample in samples[: max(1, count - 1)] + samples[-1:]:
        values = sample.at.values
        shape = {name: values[name] for name in pattern.lane_symbols}
        sized = {v: substitute(v, {}, shape) for v in (*fixed, *tested)}
        bound = {v.value: constant(values[v.value], sized[v].type) for v in fixed}
        lanes = {sized[v]: lanes_of(values[v.value]) for v in tested if v not in fixed}
        ranges = {v: (min(numbers), max(numbers)) for v, numbers in lanes.items()}
        yield _program(instantiate(pattern.lhs, bound, shape), ranges)


def _program(e: Expr, ranges: dict[Expr, tuple[float, float]]) -> Program:
    free = tuple(v for v in variables(e) if not is_nan_choice(v))
    return Program(e, free, {v: ends for v, ends in ranges.items() if v in free and ends[0] <= ends[1]})


def _unsettled(program: Program, index: RuleIndex, outermost_first: bool, limit: int) -> list[Step]:
    """The steps, if there were too many."""
    rewriter = Rewriter(Analysis(program.ranges), limit)
    try:
        rewriter.settle(program.expr, index, outermost_first)
    except StepLimit:
        return rewriter.steps
    return []


def _circle(steps: Sequence[Step]) -> Sequence[Step]:
    """The last steps, from an expression back to itself."""
    return next((steps[k + 1 :] for k in range(len(steps) - 2, -1, -1) if steps[k] == steps[-1]), [])


def _finding(
    program: Program, steps: Sequence[Step], turn: Sequence[Step], rules: Sequence[Rule]
) -> LintFinding:
    first, *others = (rules[position] for position in sorted(map(int, _names(turn))))
    exact = bool(_circle(steps))
    start = next(k for k, step in enumerate(steps) if step in turn) if exact else 0
    shown = steps[start : start + (len(turn) if exact else _SHOWN_STEPS // 2)][:_SHOWN_STEPS]
    subject = f"{len(others) + 1} rules rewrite" if others else "it rewrites"
    return LintFinding(
        LintKind.LOOP,
        first,
        f"{subject} in a circle" if exact else f"{subject} without end",
        tuple(others),
        input=full_text(program.expr, typed=True),
        variables=tuple(map(program.declaration, program.variables)),
        steps=tuple(f"{rules[int(s.rule)].id}: {show(s.before)} => {show(s.after)}" for s in shown),
    )
