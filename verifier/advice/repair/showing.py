"""How `repair` shows what it found."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from ...report import wording
from ...report.record import Record, Site
from .patches import Change
from .proposal import Repair
from .proposals import Proposal


def as_json(found: Sequence[Proposal]) -> str:
    repairs: list[dict[str, Any]] = []
    unrepaired = []
    for site, answer, change in found:
        place = {"id": site.id, "file": site.file, "line": site.line}
        if isinstance(answer, str):
            unrepaired.append({**place, "reason": answer})
            continue
        optional = {"types": answer.types, "types_of": answer.types_of, "guard": answer.guard}
        optional |= {"no_patch": change} if isinstance(change, str) else {"patched": "\n".join(change.lines)}
        given = {key: value for key, value in optional.items() if value}
        repairs.append({**place, "when": answer.when, **given, "verdict": answer.verdict})
    return json.dumps({"version": 1, "repairs": repairs, "unrepaired": unrepaired}, indent=2)


def as_lines(found: Sequence[Proposal], records: Sequence[Record]) -> Iterator[str]:
    shown: dict[Site, Site] = {}
    for site, answer, change in found:
        what = "no repair found" if isinstance(answer, str) else "repair"
        name = "" if site.id.endswith(f":{site.line}") else f" for {site.id}"
        waived = " (waived)" if site.waiver is not None else ""
        yield wording.one_line(f"{site.file}:{site.line}: {what}{name}{waived}")
        first = site if isinstance(change, str) else shown.setdefault(change.spot.sites[0], site)
        if first is site:
            yield from (f"  | {line}".rstrip() for line in wording.source_lines(site))
        if first is site and isinstance(change, Change):
            yield from (f"  + {line}" for line in textwrap.dedent("\n".join(change.lines)).split("\n"))
        rows = [("patch", f"that of {first.id}")] * (first is not site) + list(_rows(answer, change))
        yield from (f"  {line}" for line in wording.aligned(rows))
        yield ""
    mended = sum(isinstance(proposal.repair, Repair) for proposal in found)
    outcome = f"{len(found)} failing, {mended} with a repair" if found else "none needs a repair"
    if any(isinstance(proposal.repair, Repair) and proposal.change for proposal in found):
        patched = sum(isinstance(proposal.change, Change) for proposal in found)
        yield f"note: `--patch FILE` writes the proved patch of {wording.counted(patched, 'C++ rule')}"
    if conditional := sum(bool(record.result.causes) for record in records):
        yield f"note: no repair is sought for {wording.counted(conditional, 'conditional rule')}"
    yield f"{wording.counted(len(records))}: {outcome}"


def _rows(answer: Repair | str, change: Change | str) -> Iterator[wording.Row]:
    if isinstance(answer, str):
        yield "because", answer
        return
    if not answer.guard:
        yield from zip(["narrow", "add"][not answer.types :], answer.statements(), strict=False)
    elif isinstance(change, str):
        yield "guard", answer.guard
        yield "no patch", change
    yield "then", answer.outcome
