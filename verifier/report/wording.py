"""The sentences that all the formats share."""

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..ir.printer import show_value
from ..ir.rule import Kind, Unread
from ..prover.outcome import Cause, Verdict
from ..prover.result import show_assignment
from .causes import NO_CAUSE, TITLES
from .confirmation import confirmation
from .record import BaselineEntry, ExampleResult, Record, Report, Site, Status

Row = tuple[str, str]

_MAX_SOURCE_LINES = 24
_MAX_UNREAD = 8
_ONLY_IF = {
    Cause.OVERFLOW: "right only if the new expression does not overflow",
    Cause.FLOAT: "right only if floats do not round, and zero has no sign",
}
# What steers a terminal, reorders text, or cannot be written in XML or UTF-8.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _CONTROL.sub("?", text)


def one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def counted(count: int, noun: str = "rule") -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def source_lines(site: Site) -> list[str]:
    lines = textwrap.dedent(site.text).split("\n")
    if len(lines) > _MAX_SOURCE_LINES:
        lines[_MAX_SOURCE_LINES // 2 : -_MAX_SOURCE_LINES // 2] = ["..."]
    return lines


def remarks(record: Record) -> Iterator[str]:
    """What follows a verdict, in brackets."""
    result = record.result
    if record.site.operator:
        yield f"analysis of {record.site.operator}"
    if record.change:
        yield record.change
    yield from result.causes
    if result.lanes:
        yield f"only at {_lane_counts(result.lanes)}"
    if result.shadowed:
        yield "shadowed by earlier rules"
    if record.accepted:
        yield "accepted"
    yield from excuse(record.status, record.site.waiver)


def excuse(status: Status, waiver: str | None) -> list[str]:
    return {Status.WAIVED: [f"waived: {waiver}"], Status.BASELINE: ["in the baseline"]}.get(status, [])


def _lane_counts(shapes: tuple[dict[str, int], ...]) -> str:
    if len(shapes[0]) == 1:
        return f"{next(iter(shapes[0]))} = {', '.join(str(n) for shape in shapes for n in shape.values())}"
    return "; ".join(map(show_assignment, shapes))


def rows(record: Record) -> Iterator[Row]:
    result = record.result
    if result.reason:
        yield "because", result.reason
    yield from (("because", f"it is {_ONLY_IF[Cause(cause)]}") for cause in result.causes)
    if result.reason and record.site.kind == Kind.FUNCTION:
        # A compiler that crashes does so at no input in particular.
        return
    if result.counterexample and result.refuted:
        found, (_, left, right) = result.counterexample, result.refuted
        if record.site.kind == Kind.FUNCTION:
            # A name with a space is of bits that nothing specifies. There are many, and few matter.
            found = {
                **found,
                "values": {name: v for name, v in found["values"].items() if " " not in name or v},
            }
        for label in ("with",) if "lines" in found else ("with", "values"):
            if found[label]:
                yield label, show_assignment(found[label])
        yield from ((label, text) for label, text in found.get("lines", ()))
        if "lines" not in found:
            yield "left", f"{left} = {show_value(found['lhs'])}"
            yield "right", f"{right} = {show_value(found['rhs'])}"
        if (lane := found.get("lane")) is not None:
            right_value, wrong_value = (show_value(found[side][lane]) for side in ("lhs", "rhs"))
            yield "differ", f"first in lane {lane}: {right_value} became {wrong_value}"
        if record.reproduction:
            yield "replay", record.reproduction["text"]
        return
    if record.holds and result.strategy:
        yield "strategy", result.strategy
    yield from (("assumes", text) for text in result.assumes)
    yield from (("hazard", text) for text in result.hazards)


def cause_rows(record: Record, with_only_cause: bool = True) -> Iterator[Row]:
    """Without `with_only_cause`, a heading has named the first cause."""
    if not (found := record.diagnosis):
        return
    titles = [TITLES.get(cause, cause) for cause in found.causes or [NO_CAUSE]]
    doubt = "" if found.proved or not found.causes else " (there may be others)"
    if with_only_cause or doubt or titles[1:]:
        yield "cause", "; also ".join(titles) + doubt
    yield "wrong at", ", ".join(found.types)


def hints(record: Record, report: Report) -> Iterator[Row]:
    site, is_refuted = record.site, record.result.verdict == Verdict.REFUTED
    if record.status is Status.FAILED and is_refuted and site.kind not in (Kind.ANALYSIS, Kind.FUNCTION):
        file = f"./{site.file}" if site.file.startswith("-") else site.file
        pattern = re.sub(r"[*?[]", r"[\g<0>]", site.id)
        yield "hint", shlex.join(["ruleproof", "repair", file, "--only", pattern, *report.options])


def example_rows(example: ExampleResult) -> list[Row]:
    return [("expected", example.text), ("but", example.failure)] if example.failure else []


def aligned(labelled: Iterable[Row]) -> list[str]:
    return [f"{label:<9}{one_line(text)}" for label, text in labelled]


def stale_text(entry: BaselineEntry) -> str:
    return f"{entry.file}: stale baseline entry ({entry.verdict}): {entry.rule}"


def _unread_lines(unread: Sequence[Unread], verbose: bool) -> Iterator[str]:
    if verbose or len(unread) <= _MAX_UNREAD:
        for file, function, why, _ in unread:
            yield f"unread: {function} in {file}: {why}" if function else f"unread: {file}: {why}"
        return
    whole = {each.file for each in unread if each.function is None}
    files = Counter(each.file for each in unread)
    names = [file if file in whole else f"{counted(n, 'function')} in {file}" for file, n in files.items()]
    more = [f"and {counted(len(names) - _MAX_UNREAD, 'more file')}"] if names[_MAX_UNREAD:] else []
    yield f"unread: {', '.join([*names[:_MAX_UNREAD], *more])} (--verbose says why)"


def _open_needs(records: Sequence[Record]) -> Iterator[str]:
    """A line for each thing that a project can accept, if some rule needs it."""
    kinds = [(cause, Verdict.CONDITIONAL, text) for cause, text in _ONLY_IF.items()]
    for need, verdict, text in (
        *kinds,
        (Verdict.BOUNDED, Verdict.BOUNDED, "proved only at some lane counts or list lengths"),
    ):
        if needing := [record for record in records if need in record.result.needs]:
            fails = any(record.status is Status.FAILED for record in needing)
            way = f" (a baseline or `--accept {need}` lets that pass)" if fails else ""
            yield f"{verdict}: {counted(len(needing))} {text}{way}"


def notes(report: Report, verbose: bool = False) -> Iterator[str]:
    """What stands above the totals."""
    records = report.records
    yield from (f"note: {note}" for note in report.notes)
    yield from _unread_lines(report.unread, verbose)
    if report.outside_types:
        yield f"note: {counted(report.outside_types)} left out by --types"
    if report.stale:
        lead = "error: a stale entry would let its fault return;" if report.stale_fails else "note:"
        yield f"{lead} `ruleproof baseline --prune` drops {counted(len(report.stale), 'stale finding')}"
    # An assumption's kind is the part before its colon.
    kinds = Counter(
        kind
        for r in records
        if r.holds or r.accepted
        for kind in {text.partition(":")[0] for text in r.result.assumes}
    )
    yield from (f"assumed for {counted(count)}: {kind}" for kind, count in kinds.most_common())
    if hazards := sum(bool(record.result.hazards) for record in records):
        yield f"hazards: constant folding can overflow in {counted(hazards)} (--verbose lists them)"
    yield from _open_needs(records)
    if found := confirmation(records):
        yield found.sentence()
    for verdict, noun in ((Verdict.REFUTED, "refutation"), (Verdict.CONDITIONAL, "conditional rule")):
        tried = [r.reproduction["status"] for r in records if r.reproduction and r.result.verdict == verdict]
        if tried:
            yield f"reproduced: {tried.count('reproduced')} of {counted(len(tried), noun)}"
    if report.since:
        changes = Counter(record.change for record in records)
        parts = [f"{changes[kind]} {kind}" for kind in ("added", "changed", "affected")]
        yield f"since {report.since[:10]}: {', '.join(parts)}, {len(report.removed)} removed"
    if report.shard[1] > 1:
        yield f"shard {report.shard[0]} of {report.shard[1]}"
    if examples := report.examples:
        failed = sum(example.failure is not None for example in examples)
        outcomes = {"passed": len(examples) - failed, "failed": failed}
        yield _tally("example", outcomes, [example.status for example in examples])
    if set(parts_by_kind := report.by_kind()) - {Kind.TABLE}:
        yield from (f"{kind}: {totals(part)}" for kind, part in parts_by_kind.items())


def totals(report: Report) -> str:
    accepted = sum(record.accepted for record in report.records)
    return _tally("rule", report.counts(), [record.status for record in report.records], accepted)


def _tally(noun: str, outcomes: dict[str, int], statuses: list[Status], accepted: int = 0) -> str:
    text = counted(len(statuses), noun)
    if statuses:
        text += f": {', '.join(f'{count} {outcome}' for outcome, count in outcomes.items() if count)}"
    counts = Counter(statuses)
    excused = {
        "accepted": accepted,
        "waived": counts[Status.WAIVED],
        "in the baseline": counts[Status.BASELINE],
    }
    if counts[Status.BASELINE]:
        excused["new"] = counts[Status.FAILED]
    listed = ", ".join(f"{count} {words}" for words, count in excused.items() if count)
    return f"{text} ({listed})" if listed else text
