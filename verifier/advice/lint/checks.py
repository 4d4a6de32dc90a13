"""One run of `lint`, and how its findings are shown."""

import json
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ...compiler.admission import is_loadable
from ...ir.rule import Meaning, Rule
from ...prover.outcome import Verdict
from ...prover.result import Result
from ...report import wording
from ...report.record import Record, Site
from ...verification.results import results_of
from ...verification.run import Run
from .conditions import needless
from .finding import LintFinding, LintKind
from .imported import never_firing
from .loops import loops
from .overlaps import overlaps
from .tables import tables

# What lint asks of the prover is easy or not worth the wait.
_SHARE_OF_TIMEOUT = 1 / 15


class LintReport(NamedTuple):
    findings: list[LintFinding]
    checked: int
    notes: list[str]


def lint(run: Run, records: Sequence[Record], kinds: Collection[LintKind]) -> LintReport:
    """Reports on the rules of `records`, among all the rules of the run."""
    rules = [run.rule(site) for site in run.sites]
    verdicts = {id(run.rule(record.site)): record.result for record in records}
    undecided = 0

    def prove(meanings: Sequence[Meaning]) -> list[Result]:
        nonlocal undecided
        proving = run.proving._replace(timeout=run.proving.timeout * _SHARE_OF_TIMEOUT)
        results, _ = results_of([("lint", meaning) for meaning in meanings], proving, run.store)
        undecided += sum(result.verdict == Verdict.UNKNOWN for result in results)
        return results

    def by_position(some: Sequence[Rule]) -> dict[int, Result]:
        return {position: verdicts[id(rule)] for position, rule in enumerate(some) if id(rule) in verdicts}

    imported = [rule for rule in rules if not is_loadable(rule)]
    findings = list(never_firing(imported, by_position(imported)))
    for table in tables(rules):
        results = by_position(table.rules)
        if LintKind.LOOP in kinds and table.repeats and results:
            findings += loops(table.rules, results)
        if {LintKind.DEAD, LintKind.DUPLICATE} & {*kinds} and is_loadable(table.rules[0]):
            bounded = [position for position, result in results.items() if result.verdict == Verdict.BOUNDED]
            findings += overlaps(table.rules, results, bounded, prove)
    judged = [(rules[position], result) for position, result in by_position(rules).items()]
    if LintKind.CONDITION in kinds:
        findings += needless(
            [(r, v) for r, v in judged if v.verdict == Verdict.PROVED and not (v.shadowed or r.has_poison)],
            prove,
        )
    for rule, result in judged:
        if result.verdict == Verdict.UNSUPPORTED:
            findings.append(LintFinding(LintKind.UNREAD, rule, f"it was not checked: {result.reason}"))
        elif result.verdict == Verdict.VACUOUS and is_loadable(rule):
            findings.append(LintFinding(LintKind.DEAD, rule, f"it never fires: {result.reason}"))
    order = {id(rule): position for position, rule in enumerate(rules)}
    findings = [finding for finding in findings if finding.kind in (*kinds, LintKind.UNREAD)]
    findings.sort(key=lambda finding: (order[id(finding.rule)], finding.line or 0))
    return LintReport(findings, len(records), list(_notes(judged, undecided)))


def _notes(judged: Sequence[tuple[Rule, Result]], undecided: int) -> Iterator[str]:
    if failing := sum(result.verdict in (Verdict.REFUTED, Verdict.UNKNOWN) for _, result in judged):
        yield f"{wording.counted(failing)} without a proof: see `ruleproof verify`"
    if undecided:
        yield f"{wording.counted(undecided, 'question')} left open: try a larger --timeout"
    if poisoned := sum(rule.has_poison for rule, _ in judged):
        yield f"{wording.counted(poisoned)} with poison: checked only for never firing"
    if others := sum(not is_loadable(rule) and not rule.meaning.in_table() for rule, _ in judged):
        yield f"{wording.counted(others)} outside a simplifier's tables: checked only for never firing"


def _place(rule: Rule) -> dict[str, Any]:
    return {"id": rule.id, "file": rule.file, "line": rule.line}


def as_json(outcome: LintReport) -> str:
    def record(finding: LintFinding) -> dict[str, Any]:
        optional = {
            key: getattr(finding, key) for key in ("input", "variables", "steps", "condition", "line")
        }
        return {
            "kind": finding.kind,
            **_place(finding.rule),
            "message": finding.message,
            "others": list(map(_place, finding.others)),
            **{key: value for key, value in optional.items() if value},
        }

    return json.dumps(
        {"version": 1, "findings": list(map(record, outcome.findings)), "notes": outcome.notes}, indent=2
    )


def as_lines(outcome: LintReport) -> Iterator[str]:
    for finding in outcome.findings:
        rule = finding.rule
        name = "" if rule.id.endswith(f":{rule.line}") else f" {rule.id}"
        yield wording.one_line(
            f"{rule.file}:{finding.line or rule.line}: {finding.kind}{name}: {finding.message}"
        )
        yield from (f"  | {line}".rstrip() for line in wording.source_lines(Site.of(rule)))
        yield from (f"  {line}" for line in wording.aligned(_rows(finding)))
        yield ""
    yield from (f"note: {note}" for note in outcome.notes)
    counts = Counter(finding.kind for finding in outcome.findings)
    listed = ", ".join(f"{counts[kind]} {kind}" for kind in LintKind if counts[kind])
    total = f"{wording.counted(len(outcome.findings), 'finding')} ({listed})" if counts else "clean"
    yield f"{wording.counted(outcome.checked)}: {total}"


def _rows(finding: LintFinding) -> Iterator[wording.Row]:
    for other in finding.others:
        name = f" {other.id}" if is_loadable(other) else ""
        yield "with" if finding.kind is LintKind.LOOP else "earlier", f"{other.file}:{other.line}{name}"
    if finding.input:
        yield (
            "input",
            shlex.join([finding.input, *(part for v in finding.variables for part in ("--var", v))]),
        )
    yield from (("step", step) for step in finding.steps)
    if finding.condition and is_loadable(finding.rule):
        yield "hint", "remove it, or end its line with `# keep: REASON` if it decides where the rule pays"
