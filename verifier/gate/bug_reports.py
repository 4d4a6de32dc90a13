"""What a compiler's maintainers need to act on each cause that it was seen to have. Nothing is sent."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from ..advice.repair import Repair, diffs, patches, proposals
from ..ir.printer import show, show_value
from ..ir.rule import Unsupported
from ..ir.types import INDEX_TYPES
from ..replay.cases.case import REPRODUCED, Case
from ..replay.cases.failing import imported_case
from ..replay.export import TestWriter
from ..replay.reproduce import Reproducer
from ..report import grouping, wording
from ..report.causes import NO_CAUSE
from ..report.grouping import Group
from ..report.markdown import code_block, code_span
from ..report.progress import progress_bar
from ..report.record import Record, Site
from ..support.processes import ExecutionError
from ..support.registry import Adapter, adapter_named, names_with

REPORT, PATCH = "report.md", "fix.patch"
# How many findings of a cause are tried on the compiler. A try may take seconds.
_TRIES = 4


class Subject(NamedTuple):
    """The findings of one compiler that share a cause."""

    adapter: Adapter
    group: Group

    @property
    def name(self) -> str:
        """Of its folder. Findings without a cause have nothing in common, so each is its own subject."""
        cause = self.group.records[0].site.id if self.group.cause == NO_CAUSE else self.group.cause
        return re.sub(r"[^\w.-]+", "-", f"{self.adapter.name}-{cause}")


class Evidence(NamedTuple):
    record: Record
    compiler: str
    case: Case
    reproducer: str
    # What the compiler was seen to do.
    seen: str


def subjects(records: Sequence[Record]) -> list[Subject]:
    """Of the compilers that can be run, and that a test can be written for. The records have their rules."""
    findings = [r for r in records if grouping.is_finding(r) and not r.accepted]
    found = []
    for name in (name for name in names_with("driver") if name in names_with("test writer")):
        for group in grouping.groups(r for r in findings if r.rule and r.rule.origin == name):
            parts = [[r] for r in group.records] if group.cause == NO_CAUSE else [group.records]
            found += [Subject(adapter_named(name), Group(group.cause, part)) for part in parts]
    return found


def evidence(
    found: Sequence[Subject], reproducer: Reproducer, programs: Mapping[str, str]
) -> list[Evidence | str]:
    """For each subject, or why there is none. Raises InputError if a compiler is missing."""
    answers = []
    with progress_bar(len(found), "Reproducing") as advance:
        for subject in found:
            answers.append(_evidence(subject, reproducer, programs.get(subject.adapter.name)))
            advance(1)
    return answers


def _evidence(subject: Subject, reproducer: Reproducer, program: str | None) -> Evidence | str:
    tried, found = subject.group.records[:_TRIES], list[Evidence]()
    for record in tried:
        if shown := _tried(record, subject.adapter, reproducer, program):
            # At a narrow type, wrapping may have a part in it too.
            types = {str(v.type.element) for v in shown.case.program.variables}
            if types <= set(INDEX_TYPES) or not grouping.is_at_index_types(record):
                return shown
            found.append(shown)
    entries = [reproducer.attempt(record).entry for record in tried]
    if any(entry["status"] == REPRODUCED for entry in entries):
        return found[0] if found else "it is reproduced, but no standalone test can show it"
    return found[0] if found else str(entries[0]["text"])


def _tried(record: Record, adapter: Adapter, reproducer: Reproducer, program: str | None) -> Evidence | None:
    entry = reproducer.attempt(record).entry
    is_reproduced = entry["status"] == REPRODUCED
    # A rule at which the compiler itself should trap is reproduced by a case on which it does.
    case = imported_case(record, reproducer) if is_reproduced or record.result.reason else None
    if case and case.status.startswith(REPRODUCED) and (is_reproduced or case.wrong is None):
        write: TestWriter = adapter.part("test writer")
        seen = entry["text"].partition(": " if is_reproduced else "; ")[2]
        with suppress(Unsupported, ExecutionError):
            text = write({record.site.id: case}, *filter(None, [program]))
            return Evidence(record, entry["compiler"], case, text, seen)
    return None


def files(subject: Subject, shown: Evidence, found: Sequence[proposals.Proposal]) -> dict[str, bytes]:
    """`found` are the repairs of the subject's rules."""
    changes = proposals.changes_of(found)
    mended = {
        site: r for site, r, change in found if isinstance(r, Repair) and isinstance(change, patches.Change)
    }
    written = {
        REPORT: wording.printable("\n\n".join(_report(subject, shown, mended)) + "\n").encode(),
        subject.adapter.reproducer[0]: shown.reproducer.encode(),
    }
    return written | ({PATCH: diffs.patch(patches.contents(changes))} if changes else {})


def _report(subject: Subject, shown: Evidence, mended: Mapping[Site, Repair]) -> Iterator[str]:
    record, case, group = shown.record, shown.case, subject.group
    root = diffs.root_of(each.site.file for each in group.records)

    def place(site: Site) -> str:
        file = Path(site.file).resolve().relative_to(root).as_posix()
        return code_span(f"{file}:{grouping.place_of(site)}")

    title = f"a wrong result at {place(record.site)}" if group.cause == NO_CAUSE else group.title
    yield f"# {subject.adapter.name}: {title}"
    yield f"Seen on {code_span(shown.compiler)}. Found in the source by ruleproof {version('ruleproof')}."
    yield "## What goes wrong"
    yield code_block("\n".join(wording.aligned(_values(case, shown.seen))))
    name, command = subject.adapter.reproducer
    yield f"{code_span(name)} fails while the fault is there, and needs only the compiler."
    yield from [code_block(command)] * bool(command)
    yield f"## The code: {place(record.site)}"
    yield code_block("\n".join(wording.source_lines(record.site)))
    yield "Its smallest counterexample, where the left side is the original and the right side the result:"
    yield code_block("\n".join(wording.aligned([*wording.rows(record), *wording.cause_rows(record)])))
    if others := [each for each in group.records if each.site != record.site]:
        yield "## Other places with this cause"
        yield "Each has a counterexample in the source. The reproducer does not show them."
        others.sort(key=lambda each: (each.site.file, each.site.line))
        yield "\n".join(f"- {place(each.site)}" for each in others)
    yield "## Patch"
    if not mended:
        yield "There is none."
        return
    yield (
        f"{code_span(PATCH)} adds guards. Give it to `git apply` in the root of the checkout. The"
        " patched source was read and proved again, but not built."
        " A guard only narrows a rule, so there may be a better fix."
    )
    yield "\n".join(f"- {place(site)}: {repair.outcome}" for site, repair in mended.items())
    if record.site.id not in {site.id for site in mended}:
        yield "It does not mend the rule that the reproducer shows."


def _values(case: Case, seen: str) -> Iterator[wording.Row]:
    program = case.program
    yield "given", show(program.expr)
    for v in program.variables:
        known = f", known to be in {show_value(ends)}" if (ends := program.ranges.get(v)) else ""
        yield "with", f"{v.value}: {v.type} = {show_value(case.inputs[v.value])}{known}"
    yield "right", show_value(case.right)
    if case.wrong is not None:
        yield "wrong", case.wrong if isinstance(case.wrong, str) else show_value(case.wrong)
    else:
        yield "wrong", seen
    yield from [("through", " ".join(case.stage))] * bool(case.stage)
