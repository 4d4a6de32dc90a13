"""Finds the imported rules that never fire. Their front ends know what comes before them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ...ir.rule import Rule
from ...prover.outcome import Verdict
from ...prover.result import Result
from ...readers.patterns import terms
from ...readers.patterns.case import Case
from ...readers.patterns.recipe import Recipe
from ...readers.patterns.terms import Term
from ..evidence import Sampler
from .finding import Finding, Kind
from .tables import is_certain

_SAMPLES = 60
# What a case rewrites, and its guards, with the variables numbered as they appear.
_Form = tuple[tuple[Term, Term], frozenset[Term]]


def _form(case: Case) -> _Form:
    names = {v: v._replace(name=str(number)) for number, v in enumerate(terms.variables(case.lhs))}
    lhs, rhs, *guards = (terms.replaced(term, names) for term in (case.lhs, case.rhs, *case.guards))
    return (lhs, rhs), frozenset(guards)


def never_firing(rules: Sequence[Rule], results: Mapping[int, Result]) -> Iterator[Finding]:
    """`results` holds the verdicts of the rules to report on, by position."""
    first: dict[tuple[str, object], list[tuple[frozenset[Term], Rule]]] = {}
    by_pattern: dict[tuple[str, str], list[Rule]] = {}
    for position, rule in enumerate(rules):
        cases = rule.meaning.cases if isinstance(rule.meaning, Recipe) else ()
        forms = [_form(case) for case in cases]
        if result := results.get(position):
            originals = [
                next((other for asked, other in first.get((rule.file, sides), ()) if asked <= guards), None)
                for sides, guards in forms
            ]
            if originals and all(originals):
                others = {other.id: other for other in originals if other}
                yield Finding(Kind.DUPLICATE, rule, "it repeats an earlier rule", tuple(others.values()))
            elif result.shadowed:
                yield _shadowed(rule, by_pattern)
            elif result.verdict == Verdict.VACUOUS:
                yield Finding(Kind.DEAD, rule, f"it never fires: {result.reason}")
        for case, (sides, guards) in zip(cases, forms, strict=True):
            by_pattern.setdefault((rule.file, terms.show(case.lhs)), []).append(rule)
            if is_certain(case):
                first.setdefault((rule.file, sides), []).append((guards, rule))


def _earlier_patterns(rule: Rule) -> Iterator[str]:
    """For some inputs that the rule would take, the pattern of the first thing above it that takes them."""
    for instance in rule.meaning.instances()[:1]:
        for sample in Sampler(0, instance._replace(context=())).spread(_SAMPLES):
            yield from islice((f.pattern for f in instance.context if not sample.at.holds(f.condition)), 1)


def _shadowed(rule: Rule, by_pattern: Mapping[tuple[str, str], list[Rule]]) -> Finding:
    patterns = _earlier_patterns(rule)
    others = {other.id: other for pattern in patterns for other in by_pattern.get((rule.file, pattern), ())}
    return Finding(
        Kind.DEAD, rule, "it never fires: the code above it takes all its inputs", tuple(others.values())
    )
