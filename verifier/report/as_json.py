"""The JSON report. It holds enough to write any other format from."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..ir.rule import Kind, Unread
from ..prover.outcome import Cause, Verdict
from ..prover.result import Result
from .confirmation import confirmation
from .record import BaselineEntry, Diagnosis, ExampleResult, Record, Removed, Report, Site, Status

VERSION = 1


def render(report: Report) -> str:
    """One line for each rule, so that reports can be compared with diff and searched with grep."""
    summary = {
        "passed": report.passes,
        "verdicts": report.counts(),
        "kinds": {kind: part.counts() for kind, part in report.by_kind().items()},
        "causes": {cause: sum(r.result.cause == cause for r in report.records) for cause in Cause},
        "outside_types": report.outside_types,
        "from_cache": len(report.records) + report.outside_types - report.proved_now,
        "notes": report.notes,
        "options": report.options,
        "since": report.since,
        "shard": report.shard,
        "run": report.run,
        "stale_fails": report.stale_fails,
    }
    if confirmed := confirmation(report.records):
        summary["cross_check"] = confirmed._asdict()
    lists = {
        "rules": map(_rule, report.records),
        "examples": map(_example, report.examples),
        "removed": (gone._asdict() for gone in report.removed),
        "stale": ({k: v for k, v in e._asdict().items() if k != "extent"} for e in report.stale),
        "unread": ({"file": u.file, "function": u.function, "why": u.why} for u in report.unread),
    }
    fields = ", ".join(f'"{name}": {line_by_line(items)}' for name, items in lists.items())
    return f'{{"version": {VERSION}, {fields}, "summary": {json.dumps(summary)}}}'


def line_by_line(items: Iterable[Any]) -> str:
    lines = ",\n".join(map(json.dumps, items))
    return f"[\n{lines}\n]" if lines else "[]"


def _rule(record: Record) -> dict[str, Any]:
    site, result = record.site, record.result
    optional = {
        "operator": site.operator,
        "change": record.change,
        "sides": result.refuted and result.refuted[1:],
        "diagnosis": record.diagnosis and record.diagnosis._asdict(),
        "tree": record.tree,
        "reproduction": record.reproduction,
        "cross_check": result.confirmed
        and {"confirmed": result.confirmed[0], "queries": result.confirmed[1]},
    }
    return {
        "id": site.id,
        "file": site.file,
        "line": site.line,
        "kind": site.kind,
        "verdict": result.verdict,
        "cause": result.cause,
        "needs": result.needs,
        "assumes": result.assumes,
        "hazards": result.hazards,
        "counterexample": result.counterexample,
        "strategy": result.strategy or None,
        "reason": result.reason or None,
        "shadowed": result.shadowed,
        "lanes": result.lanes or None,
        "waiver": site.waiver,
        "status": record.status,
        "fingerprint": site.fingerprint,
        "last_line": site.last_line,
        "text": site.text,
        **{name: value for name, value in optional.items() if value},
    }


def _example(example: ExampleResult) -> dict[str, Any]:
    fields = example._asdict()
    del fields["in_baseline"]
    return fields | {"status": example.status}


def parse(data: dict[str, Any]) -> Report:
    """Raises KeyError, TypeError or ValueError if `render` did not write it."""
    summary = data["summary"]
    records = [_parse_rule(fields) for fields in data["rules"]]
    number, count = map(int, summary["shard"])
    report = Report(
        records,
        notes=list(map(str, summary["notes"])),
        outside_types=int(summary["outside_types"]),
        proved_now=len(records) + summary["outside_types"] - summary["from_cache"],
        examples=[_parse_example(fields) for fields in data["examples"]],
        stale=[BaselineEntry(**{k: str(v) for k, v in fields.items()}) for fields in data["stale"]],
        since=summary["since"],
        removed=[Removed(**fields) for fields in data["removed"]],
        options=tuple(summary["options"]),
        shard=(number, count),
        run=str(summary["run"]),
        stale_fails=bool(summary.get("stale_fails")),
        unread=[Unread(str(u["file"]), u["function"], str(u["why"])) for u in data.get("unread", ())],
    )
    if Counter(report.counts()) != Counter(summary["verdicts"]) or report.passes != summary["passed"]:
        raise ValueError("its summary does not agree with its rules")
    return report


def _parse_rule(fields: dict[str, Any]) -> Record:
    site = Site(
        str(fields["id"]),
        str(fields["file"]),
        int(fields["line"]),
        str(fields["text"]),
        fields["waiver"],
        int(fields["last_line"]),
        str(fields["fingerprint"]),
        kind=Kind(fields.get("kind", Kind.TABLE)),
        operator=fields.get("operator"),
    )
    left, right = fields["sides"] if fields["counterexample"] else ("", "")
    checked = fields.get("cross_check")
    result = Result(
        Verdict(fields["verdict"]),
        strategy=fields["strategy"] or "",
        reason=fields["reason"] or "",
        shadowed=fields["shadowed"],
        assumes=tuple(fields["assumes"]),
        hazards=tuple(fields["hazards"]),
        lanes=tuple(fields["lanes"] or ()),
        counterexample=fields["counterexample"],
        refuted=(0, left, right) if fields["counterexample"] else None,
        causes=tuple(Cause(need) for need in fields.get("needs", ()) if need != Verdict.BOUNDED),
        confirmed=(int(checked["confirmed"]), int(checked["queries"])) if checked else None,
    )
    return Record(
        site,
        result,
        in_baseline=fields["status"] == Status.BASELINE,
        accepted=bool(result.needs) and fields["status"] == Status.PASSED,
        change=fields.get("change"),
        diagnosis=Diagnosis.of(fields["diagnosis"]) if "diagnosis" in fields else None,
        tree=fields.get("tree"),
        reproduction=fields.get("reproduction"),
    )


def _parse_example(fields: dict[str, Any]) -> ExampleResult:
    stored = {name: fields[name] for name in ExampleResult._fields if name != "in_baseline"}
    return ExampleResult(**stored, in_baseline=fields["status"] == Status.BASELINE)
