"""Finds the imported rules that never fire. Their front ends know what comes before them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice

from ...ir.rule import Rule
from ...prover.outcome import Verdict
from ...prover.result import Result
from ..evidence import Sampler
from .finding import LintFinding, LintKind

_SAMPLES = 60


def never_firing(rules: Sequence[Rule], results: Mapping[int, Result]) -> Iterator[LintFinding]:
    """`results` holds the verdicts of the rules to report on, by position."""
    first: dict[tuple[str, Hashable], list[tuple[frozenset[Hashable], Rule]]] = {}
    by_pattern: dict[tuple[str, str], list[Rule]] = {}
    for position, rule in enumerate(rules):
        forms = entry.forms() if (entry := rule.meaning.in_table()) else []
        if result := results.get(position):
            originals = [
                next((other for asked, other in first.get((rule.file, sides), ()) if asked <= guards), None)
                for sides, guards, *_ in forms
            ]
            if originals and all(originals):
                others = {other.id: other for other in originals if other}
                yield LintFinding(
                    LintKind.DUPLICATE, rule, "it repeats an earlier rule", tuple(others.values())
                )
            elif result.shadowed:
                yield _shadowed(rule, by_pattern)
            elif result.verdict == Verdict.VACUOUS:
                yield LintFinding(LintKind.DEAD, rule, f"it never fires: {result.reason}")
        for sides, guards, pattern, is_certain in forms:
            by_pattern.setdefault((rule.file, pattern), []).append(rule)
            if is_certain:
                first.setdefault((rule.file, sides), []).append((guards, rule))


def _earlier_patterns(rule: Rule) -> Iterator[str]:
    """For some inputs that the rule would take, the pattern of the first thing above it that takes them."""
    for instance in rule.meaning.instances()[:1]:
        for sample in Sampler(0, instance._replace(context=())).spread(_SAMPLES):
            yield from islice((f.pattern for f in instance.context if not sample.at.holds(f.condition)), 1)


def _shadowed(rule: Rule, by_pattern: Mapping[tuple[str, str], list[Rule]]) -> LintFinding:
    patterns = _earlier_patterns(rule)
    others = {other.id: other for pattern in patterns for other in by_pattern.get((rule.file, pattern), ())}
    return LintFinding(
        LintKind.DEAD, rule, "it never fires: the code above it takes all its inputs", tuple(others.values())
    )
