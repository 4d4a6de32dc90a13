"""One HTML file that needs nothing else. Users' text is in it only as JSON, which a script shows as text."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib import resources
from string import Template
from typing import Any

from ..ir.printer import show_value
from . import grouping, wording
from .causes import TITLES
from .items import Item, items, repository_path
from .record import Report, Site


def render(report: Report) -> str:
    groups = grouping.groups(filter(grouping.is_finding, report.records))
    findings = [record for group in groups for record in group.records]
    ranks = {record.site: rank for rank, record in enumerate(findings)}
    other_causes = [cause for record in findings for cause in grouping.causes_of(record)]
    data = {
        "failures": report.failures,
        "totals": wording.totals(report),
        "notes": [
            *wording.notes(report, verbose=True),
            *(f"{gone.file}:{gone.line}: removed {gone.id}" for gone in report.removed),
            *map(wording.stale_text, report.stale),
        ],
        "causes": [
            {"name": cause, "title": TITLES.get(cause, cause)}
            for cause in dict.fromkeys([*(group.cause for group in groups), *other_causes])
        ],
        "items": [_item(item, ranks) for item in items(report)],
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


def _item(item: Item, ranks: Mapping[Site, int]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "id": item.id,
        "file": repository_path(item.file).as_posix(),
        "line": item.line,
        "outcome": item.outcome,
        "status": item.status,
        "remarks": item.remarks,
        "source": "\n".join(item.source),
        "rows": item.rows,
    }
    if record := item.record:
        fields["kind"] = record.site.kind
    if record and record.site in ranks:
        fields["rank"] = ranks[record.site]
        fields["causes"], fields["types"] = grouping.causes_of(record), grouping.wrong_types(record)
        fields["reproduced"] = grouping.is_reproduced(record)
    if item.record and (tree := item.record.tree) and (found := item.record.result.counterexample):
        nodes = [node | {"value": _shown(node["value"])} for node in tree["nodes"]]
        fields["tree"] = tree | {"nodes": nodes, "lane": found.get("lane")}
    return fields


def _shown(value: Any) -> str | list[str]:
    """As text, since JavaScript rounds integers of more than 53 bits."""
    return list(map(show_value, value)) if isinstance(value, list) else show_value(value)
