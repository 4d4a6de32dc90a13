"""One run of `repair`: what becomes of each rule that does not hold, and how that is shown."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...ir.rule import Kind
from ...prover.outcome import Verdict
from ...report import wording
from ...report.record import Record, Site
from ...verification.run import Run
from ..workers import each
from .proposal import Repair
from .search import repair, time_limit


class Proposal(NamedTuple):
    site: Site
    # A string says why there is no repair.
    repair: Repair | str


def _why_not_sought(run: Run, record: Record) -> str | None:
    if record.site.kind == Kind.ANALYSIS:
        return "an analysis must hold for all operands, so no precondition mends it"
    refuted = record.result.refuted
    instance = run.rule(record.site).meaning.instances()[refuted[0]] if refuted else None
    if instance and instance.refinement:
        return "no repair is sought for poison: try `freeze`, dropping a flag, or `when !is_poison(x)`"
    if instance and instance.is_path:
        return "its conditions are about a canonical form, which a guard on operands cannot name"
    return None


def proposals(run: Run, records: Sequence[Record]) -> list[Proposal]:
    failing = [record for record in records if not record.holds and not record.result.causes]
    unsought = {r.site: why for r in failing if (why := _why_not_sought(run, r))}
    refuted = [r for r in failing if r.result.verdict == Verdict.REFUTED and r.site not in unsought]
    timeout = run.proving.timeout
    tasks = [(run.rule(record.site), record.result, timeout, run.reading) for record in refuted]
    answers = each(repair, tasks, run.proving.jobs, time_limit(timeout))
    found = unsought | {
        r.site: answer or "the solver hung or crashed" for r, answer in zip(refuted, answers, strict=True)
    }
    return [
        Proposal(r.site, found.get(r.site, f"it is {r.result.verdict}, not refuted: {r.result.reason}"))
        for r in failing
    ]


def as_json(found: Sequence[Proposal]) -> str:
    repairs: list[dict[str, Any]] = []
    unrepaired = []
    for site, answer in found:
        place = {"id": site.id, "file": site.file, "line": site.line}
        if isinstance(answer, str):
            unrepaired.append({**place, "reason": answer})
        else:
            optional = {"types": answer.types, "types_of": answer.types_of, "guard": answer.guard}
            given = {key: value for key, value in optional.items() if value}
            repairs.append({**place, "when": answer.when, **given, "verdict": answer.verdict})
    return json.dumps({"version": 1, "repairs": repairs, "unrepaired": unrepaired}, indent=2)


def as_lines(found: Sequence[Proposal], records: Sequence[Record]) -> Iterator[str]:
    for site, answer in found:
        what = "no repair found" if isinstance(answer, str) else "repair"
        name = "" if site.id.endswith(f":{site.line}") else f" for {site.id}"
        waived = " (waived)" if site.waiver is not None else ""
        yield wording.one_line(f"{site.file}:{site.line}: {what}{name}{waived}")
        yield from (f"  | {line}".rstrip() for line in wording.source_lines(site))
        yield from (f"  {line}" for line in wording.aligned(_rows(answer)))
        yield ""
    mended = sum(isinstance(proposal.repair, Repair) for proposal in found)
    outcome = f"{len(found)} failing, {mended} with a repair" if found else "none needs a repair"
    if conditional := sum(bool(record.result.causes) for record in records):
        yield f"note: no repair is sought for {wording.counted(conditional, 'conditional rule')}"
    yield f"{wording.counted(len(records))}: {outcome}"


def _rows(answer: Repair | str) -> Iterator[wording.Row]:
    if isinstance(answer, str):
        yield "because", answer
        return
    if answer.guard:
        yield "guard", answer.guard
    else:
        yield from zip(["narrow", "add"][not answer.types :], answer.statements(), strict=False)
    yield (
        "then",
        answer.verdict if answer.verdict == Verdict.PROVED else "conditional: it may still overflow or round",
    )
