"""The report for people."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from verifier.ir.printer import show_value
from verifier.prover.outcome import Verdict
from verifier.prover.result import show_assignment
from verifier.report.record import Record, Report

_STYLES = {Verdict.PROVED: "green", Verdict.BOUNDED: "cyan", Verdict.REFUTED: "bold red"}
_MAX_SOURCE_LINES = 24
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def print_lines(lines: Iterator[Text | str]) -> None:
    whole = Text("\n").join(line if isinstance(line, Text) else Text(line) for line in lines)
    # Source text must not steer the terminal.
    whole.plain = _CONTROL.sub("?", whole.plain)
    Console(soft_wrap=True, highlight=False).print(whole)


def report_lines(report: Report, verbose: bool) -> Iterator[Text | str]:
    for record in report.records:
        if verbose and record.holds:
            yield heading(record)
            yield from details(record)
        elif record.result.verdict == Verdict.BOUNDED:
            yield heading(record)
    for record in report.records:
        if not record.holds:
            yield ""
            yield from in_full(record)
    yield ""
    yield from _summary(report, verbose)


def in_full(record: Record) -> list[Text]:
    return [heading(record), *source_lines(record), *details(record)]


def _style(verdict: str) -> str:
    return _STYLES.get(Verdict(verdict), "bold yellow")


def heading(record: Record) -> Text:
    site, result, _ = record
    line = Text.assemble(f"{site.file}:{site.line}: ", (result.verdict, _style(result.verdict)))
    # An imported rule's id only repeats its place.
    if not site.id.endswith(f":{site.line}"):
        line.append(f" {site.id}", "bold")
    if result.lanes:
        line.append(f" (only at {_lane_counts(result.lanes)})")
    if result.shadowed:
        line.append(" (shadowed by earlier rules)")
    if record.waived:
        line.append(f" (waived: {site.waiver})")
    return line


def _lane_counts(shapes: tuple[dict[str, int], ...]) -> str:
    if len(shapes[0]) == 1:
        return f"{next(iter(shapes[0]))} = {', '.join(str(n) for shape in shapes for n in shape.values())}"
    return "; ".join(map(show_assignment, shapes))


def source_lines(record: Record) -> Iterator[Text]:
    lines = textwrap.dedent(record.site.text).split("\n")
    if len(lines) > _MAX_SOURCE_LINES:
        lines[_MAX_SOURCE_LINES // 2 : -_MAX_SOURCE_LINES // 2] = ["..."]
    return (Text(f"  | {line}".rstrip(), "dim") for line in lines)


def row(label: str, text: str) -> Text:
    return Text.assemble((f"  {label:<9}", "bold"), text)


def details(record: Record) -> Iterator[Text]:
    result = record.result
    if result.reason:
        yield row("because", result.reason)
    if result.counterexample and result.refuted:
        found, (_, left, right) = result.counterexample, result.refuted
        for label in ("with", "values"):
            if found[label]:
                yield row(label, show_assignment(found[label]))
        yield row("left", f"{left} = {show_value(found['lhs'])}")
        yield row("right", f"{right} = {show_value(found['rhs'])}")
        if (lane := found.get("lane")) is not None:
            right_value, wrong_value = (show_value(found[side][lane]) for side in ("lhs", "rhs"))
            yield row("differ", f"first in lane {lane}: {right_value} became {wrong_value}")
        return
    if record.holds and result.strategy:
        yield row("strategy", result.strategy)
    yield from (row("assumes", text) for text in result.assumes)
    yield from (row("hazard", text) for text in result.hazards)


def _summary(report: Report, verbose: bool) -> Iterator[Text | str]:
    records = report.records
    yield from (f"note: {note}" for note in report.notes)
    if report.outside_types:
        yield f"note: {_rules(report.outside_types)} left out by --types"
    # An assumption's kind is the part before its colon.
    kinds = Counter(
        kind for r in records if r.holds for kind in {text.partition(":")[0] for text in r.result.assumes}
    )
    more = "" if verbose else " (--verbose lists them)"
    for kind, count in kinds.most_common():
        yield f"assumed for {_rules(count)}: {kind}"
    if hazards := sum(bool(record.result.hazards) for record in records):
        yield f"hazards: constant folding can overflow in {_rules(hazards)}{more}"
    parts = [
        Text(f"{count} {verdict}", _style(verdict)) for verdict, count in report.counts().items() if count
    ]
    line = Text.assemble(_rules(len(records)), ": " if parts else "", Text(", ").join(parts))
    if waived := sum(record.waived for record in records):
        line.append(f" ({waived} waived)")
    yield line


def _rules(count: int) -> str:
    return f"{count} rule{'' if count == 1 else 's'}"
