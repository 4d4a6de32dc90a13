"""The report for people."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from ..prover.outcome import Verdict
from . import grouping, wording
from .record import ExampleResult, Record, Report, Status

_STYLES = {Verdict.PROVED: "green", Verdict.BOUNDED: "cyan", Verdict.REFUTED: "bold red"}


def _joined(lines: Iterable[Text | str]) -> Text:
    texts = [line if isinstance(line, Text) else Text(line) for line in lines]
    whole = Text("\n").join(texts)
    whole.plain = wording.printable(whole.plain)
    return whole


def print_lines(lines: Iterable[Text | str]) -> None:
    console, whole = Console(soft_wrap=True, highlight=False), _joined(lines)
    whole.plain = whole.plain.encode(console.encoding, "replace").decode(console.encoding)
    console.print(whole)


def render(report: Report, verbose: bool = False) -> str:
    return _joined(report_lines(report, verbose)).plain


def report_lines(report: Report, verbose: bool) -> Iterator[Text | str]:
    report, in_detail = report._replace(shows_all=verbose or report.shows_all), []
    for record in report.records:
        passed = record.status is Status.PASSED
        if passed and verbose:
            yield heading(record)
            yield from details(record)
        elif (passed or record.status is Status.BASELINE) and not verbose and not record.reproduction:
            # Whatever was not settled stays in sight, even in a baseline.
            if record.change or record.result.verdict in (Verdict.BOUNDED, Verdict.UNKNOWN):
                yield heading(record)
        else:
            in_detail.append(record)
    yield from (wording.one_line(f"{gone.file}:{gone.line}: removed {gone.id}") for gone in report.removed)
    yield from (wording.one_line(wording.stale_text(entry)) for entry in report.stale)
    findings = list(filter(grouping.is_finding, in_detail))
    is_many = len(findings) > grouping.FEW
    # Conditional rules come first, so that they do not bury the rest.
    for record in sorted(in_detail, key=lambda record: record.result.verdict != Verdict.CONDITIONAL):
        if not (is_many and grouping.is_finding(record)):
            yield ""
            yield from _block(record, report, wording.cause_rows(record) if report.shows_all else ())
    if is_many:
        yield from _by_cause(grouping.groups(findings), report)
    for example in report.examples:
        if example.failure and (verbose or example.status is not Status.BASELINE):
            yield ""
            yield from _example_lines(example)
    yield ""
    yield from map(wording.one_line, wording.notes(report, verbose))
    totals = Text(wording.totals(report))
    for verdict in Verdict:
        totals.highlight_regex(rf"\d+ {verdict}", _style(verdict))
    yield totals


def _block(record: Record, report: Report, causes: Iterable[wording.Row]) -> Iterator[Text]:
    yield from in_full(record)
    yield from (row(*labelled) for labelled in (*causes, *wording.hints(record, report)))


def _by_cause(groups: Sequence[grouping.Group], report: Report) -> Iterator[Text | str]:
    for group in groups:
        yield ""
        yield Text.assemble((wording.one_line(f"== {group.title}"), "bold"), f" ({group.summary})")
        for position, record in enumerate(group.records if report.shows_all else group.records[:1]):
            if position:
                yield ""
            yield from _block(record, report, wording.cause_rows(record, with_only_cause=False))
        if not report.shows_all:
            yield from (row(*labelled) for labelled in grouping.other_places(group))
    if not report.shows_all:
        yield ""
        yield grouping.heading(groups)


def in_full(record: Record) -> list[Text]:
    source = [Text(f"  | {line}".rstrip(), "dim") for line in wording.source_lines(record.site)]
    return [heading(record), *source, *details(record)]


def _style(verdict: str) -> str:
    return _STYLES.get(Verdict(verdict), "bold yellow")


def _heading(file: str, line: int, outcome: Text, name: str, remarks: Iterable[str]) -> Text:
    return Text.assemble(
        wording.one_line(f"{file}:{line}: "),
        outcome,
        (wording.one_line(f" {name}".rstrip()), "bold"),
        *(wording.one_line(f" ({remark})") for remark in remarks),
    )


def heading(record: Record) -> Text:
    site, verdict = record.site, record.result.verdict
    # An imported rule's id only repeats its place.
    name = "" if site.id.endswith(f":{site.line}") else site.id
    return _heading(site.file, site.line, Text(verdict, _style(verdict)), name, wording.remarks(record))


def _example_lines(example: ExampleResult) -> Iterator[Text]:
    excuse = wording.excuse(example.status, example.waiver)
    yield _heading(example.file, example.line, Text("failed example of", "bold red"), example.rule, excuse)
    yield from (row(*labelled) for labelled in wording.example_rows(example))


def row(label: str, text: str) -> Text:
    return Text.assemble((f"  {label:<9}", "bold"), wording.one_line(text))


def details(record: Record) -> Iterator[Text]:
    return (row(*labelled) for labelled in wording.rows(record))
