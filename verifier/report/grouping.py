"""Findings by cause, with those that matter most first."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..ir.types import INDEX_TYPES, scalar_type
from ..prover.outcome import Verdict
from .causes import NO_CAUSE, TITLES
from .record import Record, Report, Site, Status
from .wording import Row, counted

# Up to this many findings are easier to read one by one.
FEW = 10
_WIDTH = 100
_LABELS = {Status.FAILED: "also", Status.PASSED: "accepted"}


class Group(NamedTuple):
    cause: str
    # The best example is the first.
    records: list[Record]

    @property
    def title(self) -> str:
        return TITLES.get(self.cause, self.cause)

    @property
    def summary(self) -> str:
        verdict = self.records[0].result.verdict
        parts = [f"{len(self.records)} {verdict}"]
        if any(record.reproduction for record in self.records):
            parts.append(f"{sum(map(is_reproduced, self.records))} reproduced")
        if count := sum(map(is_at_index_types, self.records)):
            parts.append(f"{count} at index types")
        return ", ".join(parts)


def is_finding(record: Record) -> bool:
    return record.result.counterexample is not None


def causes_of(record: Record) -> Sequence[str]:
    """The first is that of the counterexample which is shown."""
    return (record.diagnosis.causes if record.diagnosis else record.result.causes) or [NO_CAUSE]


def wrong_types(record: Record) -> Sequence[str]:
    if record.diagnosis:
        return record.diagnosis.types
    chosen = (record.result.counterexample or {}).get("with", {}).values()
    return list(dict.fromkeys(name for name in chosen if isinstance(name, str) and scalar_type(name)))


def is_at_index_types(record: Record) -> bool:
    if record.diagnosis:
        return record.diagnosis.at_index_types
    return bool(types := wrong_types(record)) and set(types) <= set(INDEX_TYPES)


def is_reproduced(record: Record) -> bool:
    return bool(record.reproduction and record.reproduction["status"] == "reproduced")


def urgency(record: Record) -> tuple[bool, ...]:
    """Sorts the most urgent first."""
    return (
        record.status is not Status.FAILED,
        record.result.verdict != Verdict.REFUTED,
        not is_reproduced(record),
        not is_at_index_types(record),
    )


def groups(findings: Iterable[Record]) -> list[Group]:
    def fitness(record: Record) -> tuple[object, ...]:
        """An example shows its cause best if that is its only one, and if it is short."""
        known = record.diagnosis
        clarity = (len(known.causes), not known.proved) if known else (0, False)
        return *urgency(record), *clarity, record.site.text.count("\n") > 4

    by_cause: dict[str, list[Record]] = {}
    for record in sorted(findings, key=fitness):
        by_cause.setdefault(str(causes_of(record)[0]), []).append(record)
    found = [Group(*pair) for pair in by_cause.items()]
    return sorted(found, key=lambda g: (urgency(g.records[0]), g.cause == NO_CAUSE, -len(g.records)))


def is_grouped(findings: Sequence[Record], report: Report) -> bool:
    return len(findings) > FEW and not report.shows_all


def place_of(site: Site) -> str:
    """Within its file: the line, with what tells it from other rules."""
    _, found, suffix = site.id.rpartition(f":{site.line}")
    return f"{site.line}{suffix}" if found else f"{site.line} ({site.id})"


def other_places(group: Group, shown: Callable[[str], str] = str) -> Iterator[Row]:
    """Where the findings besides the example are, by status and file."""
    places: dict[tuple[str, str], list[str]] = {}
    for record in sorted(group.records[1:], key=lambda r: (urgency(r)[0], r.site.file, r.site.line)):
        label = _LABELS.get(record.status, record.status.value)
        places.setdefault((label, shown(record.site.file)), []).append(place_of(record.site))
    for (label, file), lines in places.items():
        # No line ends inside a place.
        listed = " ".join(line.replace(" ", "\0") + "," for line in lines).removesuffix(",")
        wrapped = textwrap.wrap(
            listed, _WIDTH, initial_indent=" " * len(file), break_long_words=False, break_on_hyphens=False
        )
        first, *rest = (line.strip().replace("\0", " ") for line in wrapped)
        yield label, f"{file}: {first}"
        yield from (("", line) for line in rest)


def heading(found: Sequence[Group]) -> str:
    known = [group for group in found if group.cause != NO_CAUSE]
    total, explained = (sum(len(group.records) for group in some) for some in (found, known))
    rest = f", and {total - explained} with none found" * (explained < total)
    return f"{counted(total, 'finding')}: {counted(len(known), 'cause')}{rest}. `--all` shows each in full."
