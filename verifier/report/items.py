"""Rules and examples in one shape, for the formats that treat them alike."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..prover.outcome import Verdict
from . import wording
from .record import ExampleResult, Record, Report, Status

FAILED_EXAMPLE = "failed example"


class Item(NamedTuple):
    id: str
    file: str
    line: int
    last_line: int
    # A verdict, or how an example went.
    outcome: str
    status: Status
    waiver: str | None
    fingerprint: str
    remarks: list[str]
    source: list[str]
    rows: list[wording.Row]
    record: Record | None = None

    @property
    def title(self) -> str:
        return f"{self.outcome}: {self.id}" + "".join(f" ({remark})" for remark in self.remarks)

    @property
    def body(self) -> str:
        return "\n".join([*(f"| {line}".rstrip() for line in self.source), *wording.aligned(self.rows)])


def items(report: Report) -> list[Item]:
    """Conditional rules come last: some formats show only their first few failures."""
    found = [*(item_of(record, report) for record in report.records), *map(_example, report.examples)]
    return sorted(found, key=lambda item: item.outcome == Verdict.CONDITIONAL)


def item_of(record: Record, report: Report) -> Item:
    site = record.site
    return Item(
        site.id,
        site.file,
        site.line,
        max(site.line, site.last_line),
        record.result.verdict,
        record.status,
        site.waiver,
        site.fingerprint,
        list(wording.remarks(record)),
        wording.source_lines(site),
        [*wording.rows(record), *wording.cause_rows(record), *wording.hints(record, report)],
        record,
    )


def _example(example: ExampleResult) -> Item:
    return Item(
        example.rule,
        example.file,
        example.line,
        example.line,
        FAILED_EXAMPLE if example.failure else "passed example",
        example.status,
        example.waiver,
        example.fingerprint,
        wording.excuse(example.status, example.waiver),
        [],
        wording.example_rows(example) or [("example", example.text)],
    )


def repository_path(file: str) -> Path:
    """Relative to the checkout, which is how a code host finds a file. Absolute if it is outside."""
    return _relative(file, Path.cwd(), os.environ.get("GITHUB_WORKSPACE", ""))


@cache
def _relative(file: str, here: Path, workspace: str) -> Path:
    path, root = (here / file).resolve(), (here / workspace).resolve()
    return path.relative_to(root) if path.is_relative_to(root) else path
