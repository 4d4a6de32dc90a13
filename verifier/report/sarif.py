"""SARIF 2.1.0, for code scanning."""

import json
import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from ..prover.outcome import Verdict
from . import wording
from .items import FAILED_EXAMPLE, Item, items, repository_path
from .record import Report, Status

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_KINDS: dict[str, str] = {
    Verdict.REFUTED: "The rewrite rule has a counterexample.",
    Verdict.CONDITIONAL: "The rewrite rule is wrong where its result overflows or rounds.",
    Verdict.BOUNDED: "The rewrite rule was proved only at some lane counts or list lengths.",
    Verdict.VACUOUS: "The rewrite rule's precondition never holds.",
    Verdict.UNKNOWN: "The rewrite rule was not decided within the budget.",
    Verdict.UNSUPPORTED: "The rewrite rule was not understood.",
    FAILED_EXAMPLE: "An example does not simplify to the form that it expects.",
}


def render(report: Report) -> str:
    kinds = [
        {"id": _kind_id(kind), "shortDescription": {"text": text}, "defaultConfiguration": {"level": "error"}}
        for kind, text in _KINDS.items()
    ]
    # GitHub ignores `suppressions`, and would open an alert for each excused result.
    excused = [item for item in items(report) if item.status in (Status.WAIVED, Status.BASELINE)]
    notes = [
        *(f"{repository_path(item.file).as_posix()}:{item.line}: {item.title}" for item in excused),
        *wording.notes(report),
        *map(wording.stale_text, report.stale),
        wording.totals(report),
    ]
    invocation = {
        "executionSuccessful": True,
        "toolExecutionNotifications": [{"level": "note", "message": _message(note)} for note in notes],
    }
    run = {
        "tool": {"driver": {"name": "ruleproof", "version": version("ruleproof"), "rules": kinds}},
        "invocations": [invocation],
        "results": [_result(item) for item in items(report) if item.status is Status.FAILED],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1)


def _kind_id(outcome: str) -> str:
    return outcome.replace(" ", "-")


def _message(text: str) -> dict[str, str]:
    """Braces mark an argument (section 3.11.5). `[a](b)` is a link (3.11.6), which cannot be escaped."""
    return {"text": wording.printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _result(item: Item) -> dict[str, Any]:
    path = repository_path(item.file)
    place = {
        "artifactLocation": {
            "uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
        },
        "region": {"startLine": item.line, "endLine": item.last_line},
    }
    return {
        "ruleId": _kind_id(item.outcome),
        "level": "error",
        "message": _message(f"{item.title}\n{item.body}"),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"ruleproof/v1": item.fingerprint},
    }
