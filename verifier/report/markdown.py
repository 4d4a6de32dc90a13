"""A summary in GitHub's Markdown. Users' text goes only into code spans and code blocks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..prover.outcome import Verdict
from . import grouping, wording
from .causes import TITLES
from .items import Item, item_of, items, repository_path
from .record import Report, Status

# GitHub drops a job summary that is over 1 MiB.
_MAX_IN_FULL, _MAX_LISTED, _MAX_BLOCK_CHARACTERS = 50, 200, 6000


def render(report: Report) -> str:
    return wording.printable("\n\n".join(_blocks(report)))


def _blocks(report: Report) -> Iterator[str]:
    everything = items(report)
    yield f"## ruleproof: {wording.counted(report.failures, 'failure') if report.failures else 'passed'}"
    yield wording.totals(report)
    failed = [item for item in everything if item.status is Status.FAILED]
    findings = [r for r in report.records if r.status is Status.FAILED and grouping.is_finding(r)]
    if grouping.is_grouped(findings, report):
        yield from _by_cause(grouping.groups(findings), report)
        failed = [item for item in failed if not (item.record and grouping.is_finding(item.record))]
    for item in failed[:_MAX_IN_FULL]:
        yield f"### {_line(item)}"
        yield code_block(item.body)
    others = [item for item in everything if item.status is not Status.FAILED]
    yield from _section("More failures", [_line(item) for item in failed[_MAX_IN_FULL:]])
    yield from _section("Unknown", [_line(item) for item in others if item.outcome == Verdict.UNKNOWN])
    yield from _section("Changes", [_line(item) for item in others if item.record and item.record.change])
    yield from _section(
        "Removed", [code_span(f"{gone.file}:{gone.line} {gone.id}") for gone in report.removed]
    )
    yield from _section("Stale", [code_span(wording.stale_text(entry)) for entry in report.stale])
    yield from _section("Waived", [_line(item) for item in others if item.status is Status.WAIVED])
    if report.records:
        yield "### By file"
        yield "\n".join(_table(report))
    if notes := list(wording.notes(report)):
        yield code_block("\n".join(notes))


def _by_cause(groups: Sequence[grouping.Group], report: Report) -> Iterator[str]:
    yield grouping.heading(groups)
    for group in groups:
        example = item_of(group.records[0], report)
        # Another release may have written a cause that this one has no title for.
        title = group.title[0].upper() + group.title[1:] if group.cause in TITLES else code_span(group.cause)
        yield f"### {title} ({group.summary})"
        yield _line(example)
        yield code_block(example.body)
        if places := list(grouping.other_places(group, lambda file: repository_path(file).as_posix())):
            yield code_block("\n".join(wording.aligned(places)))


def _line(item: Item) -> str:
    return f"{code_span(f'{repository_path(item.file).as_posix()}:{item.line}')} {code_span(item.title)}"


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        more = [f"and {len(lines) - _MAX_LISTED} more"] if len(lines) > _MAX_LISTED else []
        yield f"### {title}"
        yield "\n".join(f"- {line}" for line in [*lines[:_MAX_LISTED], *more])


def _table(report: Report) -> Iterator[str]:
    verdicts = [verdict for verdict, count in report.counts().items() if count]
    counts = Counter((record.site.file, record.result.verdict) for record in report.records)
    yield f"| File | {' | '.join(verdicts)} |"
    yield f"|---|{'--:|' * len(verdicts)}"
    for file in dict.fromkeys(file for file, _ in counts):
        # A table is split at its bars before code spans are read.
        name = code_span(repository_path(file).as_posix()).replace("|", "\\|")
        yield f"| {name} | {' | '.join(str(counts[file, verdict] or '') for verdict in verdicts)} |"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def code_span(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {wording.one_line(text)} {fence}"


def code_block(text: str) -> str:
    if len(text) > _MAX_BLOCK_CHARACTERS:
        text = f"{text[:_MAX_BLOCK_CHARACTERS]}..."
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"
