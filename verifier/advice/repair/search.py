"""Looks for a repair: the samples choose a candidate, and the prover proves it or adds a counterexample."""

from math import prod

from ...ir.rule import Instance, ReadOptions, Rule, Unsupported
from ...prover.outcome import DEFAULT_TIMEOUT, Verdict, clock_limit
from ...prover.result import Result, decide
from . import ranking
from .proposal import Repair
from .subjects import BrokenRule, Condition, subject_of
from .table import SampleTable

# Counts, not seconds, so that a slow machine finds the same repairs.
_MAX_CANDIDATES = 40
_MAX_UNDECIDED = 4
_SHARE_OF_TIMEOUT = 1 / 6
# Instances at which candidates keep failing become less worth keeping.
_HOPE_WHEN_REFUTED, _HOPE_WHEN_UNDECIDED = 0.92, 0.75


def time_limit(timeout: float) -> float:
    """The seconds after which a search must have hung."""
    return 2 * _MAX_UNDECIDED * clock_limit(timeout * _SHARE_OF_TIMEOUT) + 2 * _MAX_CANDIDATES


def repair(
    rule: Rule, refutation: Result, timeout: float = DEFAULT_TIMEOUT, options: ReadOptions | None = None
) -> Repair | str:
    """A repair that has been proved, or why there is none. `options` are those that `rule` was read with."""
    assert refutation.refuted and refutation.counterexample
    subject = subject_of(rule, options or ReadOptions())
    table = SampleTable(subject)
    table.learn(refutation.refuted[0], refutation.counterexample)
    tried: set[object] = set()
    setbacks: list[tuple[set[int], float]] = []
    undecided: list[str] = []
    while len(tried) < _MAX_CANDIDATES and len(undecided) < _MAX_UNDECIDED:
        grounds = {
            narrowing: table.ground(
                narrowing, prod(hope for hard, hope in setbacks if hard.issubset(narrowing.instances))
            )
            for narrowing in subject.narrowings(table.refuted_instances())
        }
        choice = ranking.best(table.tests(), grounds, table.merit, tried)
        if choice is None:
            break
        tried.add(choice.key)
        tests = sorted(choice.tests, key=lambda test: (not test.constant, test.cost, test.text))
        condition = Condition([table.expressions[test.text] for test in tests], choice.any)
        try:
            meaning, proposal = subject.mended(choice.narrowing, condition)
        except Unsupported:
            continue
        result = decide(meaning, timeout * _SHARE_OF_TIMEOUT)
        if _is_enough(result):
            return proposal._replace(verdict=result.verdict)
        if result.verdict == Verdict.REFUTED and result.counterexample and result.refuted:
            for number in _originals(meaning.instances()[result.refuted[0]], subject):
                table.learn(number, result.counterexample)
                setbacks.append(({number}, _HOPE_WHEN_REFUTED))
        elif result.verdict == Verdict.UNKNOWN or result.lanes:
            undecided.append(result.verdict)
            setbacks.append((set(choice.narrowing.instances), _HOPE_WHEN_UNDECIDED))
    if Verdict.UNKNOWN in undecided:
        return "the prover could not decide the likeliest conditions: try a larger --timeout"
    return "no short condition makes it right and leaves it useful"


def _is_enough(result: Result) -> bool:
    """A guard cannot keep a compiler's variables from overflowing, so a conditional rule will do."""
    return (
        result.verdict in (Verdict.PROVED, Verdict.CONDITIONAL) and not result.shadowed and not result.lanes
    )


def _originals(mended: Instance, subject: BrokenRule) -> list[int]:
    """The instances that `mended` may have been made from."""
    return [
        number
        for number, instance in enumerate(subject.instances)
        if instance.bindings == mended.bindings and instance.lhs is mended.lhs
    ]
