"""One run of `repair`: what becomes of each rule that does not hold."""

import json
from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

from ...ir.rule import Kind
from ...ir.source import Source, is_rule_file
from ...prover.outcome import Verdict
from ...report.record import Record, Site
from ...support.store import digest
from ...verification.reading import options_key
from ...verification.run import Run
from ..workers import each
from . import editing, patches
from .patches import Change, Spot
from .proposal import Repair
from .search import UNDECIDED, repair, time_limit


class Proposal(NamedTuple):
    site: Site
    # A string says why there is no repair.
    repair: Repair | str
    # For a compiler's source: the edit that has been proved, or why there is none.
    change: Change | str = ""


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
    refuted = [r.site for r in failing if r.result.verdict == Verdict.REFUTED and r.site not in unsought]
    spots = patches.spots(run, refuted)
    families = dict.fromkeys(tuple(spots[site].sites) if site in spots else (site,) for site in refuted)
    found = unsought | _sought(run, [_that_matter(run, family) for family in families])
    proposed = [
        Proposal(r.site, found.get(r.site, f"it is {r.result.verdict}, not refuted: {r.result.reason}"))
        for r in failing
    ]
    return _with_changes(run, proposed, spots, {site for site, r in found.items() if isinstance(r, Repair)})


def _that_matter(run: Run, family: Sequence[Site]) -> list[Record]:
    """The refuted come first. A rule that was not decided has nothing to gain or lose."""
    records = [r for r in run.report(family).records if r.holds or r.result.counterexample]
    return sorted(records, key=lambda record: record.result.verdict != Verdict.REFUTED)


def _sought(run: Run, families: Sequence[Sequence[Record]]) -> dict[Site, Repair | str]:
    """The rules of a family get one repair. What a search settles is cached."""
    timeout = run.proving.timeout
    settings = f"{timeout} {options_key(run.reading)}"
    keyed = [(digest("repair", settings, *map(_identity, family)), family) for family in families]
    answers: dict[str, Any] = run.store.get([key for key, _ in keyed])
    missing = {key: family for key, family in keyed if key not in answers}
    tasks = [
        ([run.rule(r.site) for r in family], [r.result for r in family], timeout, run.reading)
        for family in missing.values()
    ]
    seconds = time_limit(timeout) * max(map(len, missing.values()), default=1)
    answers |= zip(missing, each(repair, tasks, run.proving.jobs, seconds), strict=True)
    run.store.put({key: answers[key] for key in missing if _is_settled(answers[key])})
    found: dict[Site, Repair | str] = {}
    for key, family in keyed:
        for record, answer in zip(family, answers[key] or repeat("the solver hung or crashed"), strict=False):
            if record.result.verdict == Verdict.REFUTED:
                found[record.site] = answer if isinstance(answer, str) else Repair.of(answer)
    return found


def _is_settled(answers: Sequence[Repair | str] | None) -> bool:
    return bool(answers and any(answer != UNDECIDED for answer in answers))


def _identity(record: Record) -> str:
    """A repair is in the words of the rule's text."""
    return json.dumps([record.site.state, record.site.text, record.result.counterexample])


def _with_changes(
    run: Run, proposed: Sequence[Proposal], spots: dict[Site, Spot], mended: set[Site]
) -> list[Proposal]:
    wanted: dict[Site, Change] = {}
    for site, answer, _ in proposed:
        if isinstance(answer, Repair) and (spot := spots.get(site)) and site.waiver is None:
            wanted.setdefault(
                spot.sites[0], Change(spot, spot.place.ways(answer), mended.intersection(spot.sites))
            )
    changes, results, refused = patches.checked(run, [change for change in wanted.values() if change.ways])
    kept = {site: change for change in changes for site in change.spot.sites}

    def completed(site: Site, answer: Repair | str) -> Proposal:
        if isinstance(answer, str) or not answer.guard:
            return Proposal(site, answer)
        if site in kept:
            return Proposal(site, answer._replace(verdict=results[site].verdict), kept[site])
        return Proposal(site, answer, refused.get(site, "no way was found to write the guard into this code"))

    return [completed(site, answer) for site, answer, _ in proposed]


def changes_of(found: Sequence[Proposal]) -> list[Change]:
    changes = (proposal.change for proposal in found if isinstance(proposal.change, Change))
    return list({change.spot.sites[0]: change for change in changes}.values())


def repaired_files(found: Sequence[Proposal], sources: Sequence[Source]) -> dict[str, bytes]:
    """What the files become with the repairs of the rules that have no waiver.

    `sources` are the `.rules` files as they were read.
    """
    own: dict[str, dict[str, Repair]] = {}
    for site, answer, _ in found:
        if isinstance(answer, Repair) and is_rule_file(site.file) and site.waiver is None:
            own.setdefault(site.file, {})[site.id] = answer
    files = {s.path: editing.repaired_file(s, own[s.path]).encode() for s in sources if s.path in own}
    return files | patches.contents(changes_of(found))
