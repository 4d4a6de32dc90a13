"""The JSON report."""

import json
from typing import Any

from verifier.report.record import Record, Report

VERSION = 1


def report_json(report: Report) -> str:
    """One line for each rule, so that reports can be compared with diff and searched with grep."""
    summary = {
        "verdicts": report.counts(),
        "outside_types": report.outside_types,
        "from_cache": len(report.records) + report.outside_types - report.proved_now,
        "notes": report.notes,
    }
    rules = ",\n".join(json.dumps(_rule(record)) for record in report.records)
    return f'{{"version": {VERSION}, "rules": [\n{rules}\n], "summary": {json.dumps(summary)}}}'


def _rule(record: Record) -> dict[str, Any]:
    site, result, _ = record
    return {
        "id": site.id,
        "file": site.file,
        "line": site.line,
        "verdict": result.verdict,
        "assumes": result.assumes,
        "hazards": result.hazards,
        "counterexample": result.counterexample,
        "strategy": result.strategy or None,
        "reason": result.reason or None,
        "shadowed": result.shadowed,
        "lanes": result.lanes or None,
        "waiver": site.waiver,
    }
