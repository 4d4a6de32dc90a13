"""Makes the lists of docs/findings.md: each refuted rule, tried on its compiler, with a repair.

A checkout in Python is imported.

python -m benchmarks.findings CHECKOUT... [--llc PROGRAM] [--page docs/findings.md]
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import click

from ruleproof.advice.repair import Repair
from ruleproof.advice.repair.proposals import proposals
from ruleproof.ir.printer import show_value
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import InputError, read_source
from ruleproof.prover.outcome import Verdict
from ruleproof.replay.cases.case import REPRODUCED
from ruleproof.replay.reproduce import Reproducer
from ruleproof.report.record import Record
from ruleproof.support.limits import lifted_limits
from ruleproof.verification.results import ProofOptions
from ruleproof.verification.run import Run

MARKER = "<!-- benchmarks/findings.py writes everything below this line. -->"
_TITLES = {
    "tvm": "TVM",
    "halide": "Halide",
    "xtensa": "Halide's Xtensa patterns",
    "llvm": "LLVM",
    "tinygrad": "tinygrad",
}
_NOT_SOUGHT = "Not sought"
_LONGEST_CODE, _LONGEST_NAME, _MOST_LANES = 120, 24, 6


class Finding(NamedTuple):
    record: Record
    reproduction: dict[str, Any]
    # A string says why there is none.
    repair: Repair | str

    @property
    def reproduced(self) -> bool:
        return bool(self.reproduction["status"] == REPRODUCED)


class Section(NamedTuple):
    title: str
    rule_count: int
    findings: list[Finding]


class Entry(NamedTuple):
    """A finding as the page words it."""

    file: str
    line: str
    left: str
    given: list[str]
    outcome: str
    repair: str


def examine(path: Path, llc: str | None, jobs: int | None) -> Iterator[Section]:
    """One for each compiler whose rules are under the path."""
    run = Run([path], ReadOptions(run_python=True), ProofOptions(jobs=jobs))
    report = run.report(run.matching(()))
    records = [record._replace(rule=run.rule(record.site)) for record in report.records]
    refuted = [record for record in records if record.result.verdict == Verdict.REFUTED]
    with closing(Reproducer({"llvm": llc} if llc else {})) as reproducer:
        reproductions = reproducer.entries(refuted)
    wanted = [r for r in refuted if r.site in reproductions and _wants_a_guard(r)]
    repairs = {found.site: found.repair for found in proposals(run, wanted)}
    for origin, title in _TITLES.items():
        if own := [record for record in records if record.rule and record.rule.origin == origin]:
            refuted = [record for record in own if record.site in reproductions]
            yield Section(
                title,
                len(own),
                [Finding(r, reproductions[r.site], repairs.get(r.site, _NOT_SOUGHT)) for r in refuted],
            )


def _wants_a_guard(record: Record) -> bool:
    """False if the fault is in the compiler's own arithmetic or forms, which is where to mend it."""
    assert record.rule and record.result.refuted
    instance = record.rule.meaning.instances()[record.result.refuted[0]]
    return not (instance.is_corner or instance.fault or instance.is_path)


def _row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> list[str]:
    return [_row(header), "|---" * len(header) + "|", *map(_row, rows), ""]


def _code(text: str) -> str:
    return f"`{text if len(text) <= _LONGEST_CODE else text[:_LONGEST_CODE] + ' ...'}`"


def _bindings(name: str, value: Any) -> list[str]:
    """A long vector is given by its usual value, unless that is 0, and the first lanes that differ."""
    if len(name) > _LONGEST_NAME:
        return ["..."]
    if not isinstance(value, list) or len(value) <= _MOST_LANES:
        return [f"{name}={show_value(value)}"]
    usual = Counter(value).most_common(1)[0][0]
    others = [f"{name}[{k}]={show_value(lane)}" for k, lane in enumerate(value) if lane != usual]
    rest = [] if others and usual == 0 else [f"{name}={show_value(usual)}"]
    return [*rest, *others[:2], *(["..."] if others[2:] else [])]


def _outcome(found: dict[str, Any]) -> str:
    right, wrong = found["lhs"], found["rhs"]
    if isinstance(right, list) and len(right) > _MOST_LANES:
        lane = found.get("lane", 0)
        right, wrong = right[lane], None if wrong is None else wrong[lane]
    return f"{show_value(right)} → {show_value(wrong)}"


def _repair(repair: Repair | str) -> str:
    if isinstance(repair, str):
        return "" if repair == _NOT_SOUGHT else "none"
    return f"`{repair.guard or '; '.join(repair.statements())}`"


def _entry(finding: Finding) -> Entry:
    result = finding.record.result
    assert result.refuted and result.counterexample
    found = result.counterexample
    file, _, line = finding.record.site.id.rpartition(":")
    if "lines" in found:
        *told, (place, last) = found["lines"]
        given = [f"{label} {text}" for label, text in told]
        outcome = (
            f"{result.reason} at {last}"
            if place == "at"
            else "; ".join(filter(None, [result.reason, f"true {last}"]))
        )
        return Entry(file, line, str(finding.record.site.operator), given, outcome, "")
    given = [text for pair in (found["with"] | found["values"]).items() for text in _bindings(*pair)]
    outcome = result.reason or _outcome(found)
    return Entry(file, line, result.refuted[1], given, outcome, _repair(finding.repair))


def _listing(entries: Iterable[Entry]) -> Iterator[str]:
    """A list for each file. Rules with one counterexample and one repair share an item."""
    files: dict[str, dict[object, list[Entry]]] = {}
    for entry in entries:
        key = frozenset(entry.given), entry.outcome, entry.repair
        files.setdefault(entry.file, {}).setdefault(key, []).append(entry)
    for file, groups in files.items():
        yield f"### {file}\n"
        for group in groups.values():
            first, lines = group[0], ", ".join(entry.line for entry in group)
            repair = f". Repair: {first.repair}" if first.repair else ""
            given = _code(", ".join(dict.fromkeys(first.given)))
            yield f"- **{lines}** {_code(first.left)} at {given}: {first.outcome}{repair}"
        yield ""


def _summary(section: Section) -> list[object]:
    findings = section.findings
    compiler = next((finding.reproduction["compiler"] for finding in findings), None)
    reproduced = sum(finding.reproduced for finding in findings)
    repaired = sum(isinstance(finding.repair, Repair) for finding in findings)
    counts = section.rule_count, len(findings), reproduced, len(findings) - reproduced, repaired
    return [section.title, *counts, compiler or "Nothing"]


def tables(sections: Sequence[Section]) -> str:
    header = ("Source", "Rules", "Refuted", "Reproduced", "Wrong as written", "With a repair", "Tried on")
    lines = ["## Counts", "", *_table(header, map(_summary, sections))]
    for section in sections:
        for kind, reproduced in ("reproduced", True), ("wrong as written", False):
            if entries := [_entry(each) for each in section.findings if each.reproduced == reproduced]:
                lines += [f"## {section.title}: {kind}", "", *_listing(entries)]
    return "\n".join(lines)


@click.command()
@click.argument("checkouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--llc", help="The llc to try LLVM's patterns on. It should be the checkout's release.")
@click.option("--jobs", type=click.IntRange(min=1))
@click.option("--page", type=click.Path(path_type=Path), help="Replace this page's lists, and print nothing.")
@lifted_limits()
def main(checkouts: tuple[Path, ...], llc: str | None, jobs: int | None, page: Path | None) -> None:
    try:
        prose, marker, _ = read_source(page).text.partition(MARKER) if page else ("", MARKER, "")
        if not marker:
            raise InputError(f"{page} lacks the line {MARKER}")
        text = tables([section for checkout in checkouts for section in examine(checkout, llc, jobs)])
    except InputError as error:
        raise click.UsageError(str(error)) from None
    if page:
        page.write_text(f"{prose}{marker}\n\n{text}", encoding="utf-8")
    else:
        click.echo(text, nl=False)


if __name__ == "__main__":
    main()
