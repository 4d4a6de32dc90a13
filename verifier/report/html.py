"""One HTML file that needs nothing else. Users' text is in it only as JSON, which a script shows as text."""

import base64
import hashlib
import json
from importlib import resources
from string import Template
from typing import Any

from ..ir.printer import show_value
from . import wording
from .items import Item, items, repository_path
from .record import Report


def render(report: Report) -> str:
    data = {
        "failures": report.failures,
        "totals": wording.totals(report),
        "notes": [
            *wording.notes(report, verbose=True),
            *(f"{gone.file}:{gone.line}: removed {gone.id}" for gone in report.removed),
            *map(wording.stale_text, report.stale),
        ],
        "items": [_item(item) for item in items(report)],
    }
    page, style, script = (
        (resources.files("ruleproof.report") / "page" / name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        # Nothing in the data may close its element.
        data=wording.printable(json.dumps(data, ensure_ascii=False)).replace("<", "\\u003c"),
    )


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _item(item: Item) -> dict[str, Any]:
    fields = {
        "id": item.id,
        "file": repository_path(item.file).as_posix(),
        "line": item.line,
        "outcome": item.outcome,
        "status": item.status,
        "remarks": item.remarks,
        "source": "\n".join(item.source),
        "rows": item.rows,
    }
    if item.record and (tree := item.record.tree) and (found := item.record.result.counterexample):
        nodes = [node | {"value": _shown(node["value"])} for node in tree["nodes"]]
        fields["tree"] = tree | {"nodes": nodes, "lane": found.get("lane")}
    return fields


def _shown(value: Any) -> str | list[str]:
    """As text, since JavaScript rounds integers of more than 53 bits."""
    return list(map(show_value, value)) if isinstance(value, list) else show_value(value)
