"""Puts repairs into a compiler's source, and keeps those with which the source is proved when read again."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...ir.rule import Rule, Unsupported
from ...ir.source import InputError, Source, as_edited, read_source
from ...prover.result import Result
from ...report.record import Site
from ...support.registry import adapter_named, names_with
from ...verification.results import results_of
from ...verification.run import Run
from . import diffs
from .cpp import CppFile, Edit, GuardPlace, Patcher
from .proposal import is_no_worse, rank


class Spot(NamedTuple):
    """A place for a guard, and all the rules that a guard there narrows."""

    source: Source
    place: GuardPlace
    sites: list[Site]


class Change(NamedTuple):
    spot: Spot
    # The ways to write it that have not failed. The first is the one in use.
    ways: Sequence[Sequence[Edit]]
    # The refuted rules of the spot that it is meant to mend.
    mends: set[Site]

    @property
    def lines(self) -> list[str]:
        return diffs.new_lines(self.spot.source, self.ways[0])


class Checked(NamedTuple):
    changes: list[Change]
    # Of the rules that mean something else in the patched source.
    results: dict[Site, Result]
    # For the rules of each change that was dropped, why.
    refused: dict[Site, str]


def spots(run: Run, sites: Sequence[Site]) -> dict[Site, Spot]:
    """Of the rules in the files of these, where their adapter knows one."""
    found: dict[Site, Spot] = {}
    for path in {site.file: None for site in sites if run.sites[site].unit.origin in names_with("patcher")}:
        source = read_source(Path(path), errors="replace")
        try:
            file = CppFile(source)
        except InputError:
            continue
        at: dict[int, Spot] = {}
        for site in (site for site in run.sites if site.file == path):
            rule = run.rule(site)
            if rule.origin in names_with("patcher") and rule.meaning.in_table():
                patcher: Patcher = adapter_named(rule.origin).part("patcher")
                if place := patcher(file, rule):
                    found[site] = at.setdefault(place.offset, Spot(source, place, []))
                    found[site].sites.append(site)
    return found


def contents(changes: Iterable[Change]) -> dict[str, bytes]:
    edits: dict[Source, list[Edit]] = {}
    for change in changes:
        edits.setdefault(change.spot.source, []).extend(change.ways[0])
    return {source.path: diffs.edited(source, some) for source, some in edits.items()}


def checked(run: Run, changes: Sequence[Change]) -> Checked:
    """The changes that, all together, mend their own rules and spoil no other."""
    left, refused = list(changes), dict[Site, str]()
    while left:
        after = _read_again(run, left)
        results, faults = _judged(run, left, after)
        if not faults:
            return Checked(left, results, refused)
        for position, why in sorted(faults.items(), reverse=True):
            spot, ways, mends = left.pop(position)
            if ways[1:]:
                left.insert(position, Change(spot, ways[1:], mends))
            else:
                refused |= dict.fromkeys(spot.sites, why)
    return Checked([], {}, refused)


def _read_again(run: Run, changes: Sequence[Change]) -> dict[Site, Rule | None]:
    """What each rule becomes. None for all those of a file that now has more rules, or fewer."""
    after: dict[Site, Rule | None] = {}
    with as_edited(contents(changes)):
        for part in {run.sites[change.spot.sites[0]]: None for change in changes}:
            rules = part.unit.read(run.reading).rules
            for file in {site.file: None for site in part.sites}:
                old = [site for site in part.sites if site.file == file]
                new = [rule for rule in rules if rule.file == file]
                after |= zip(old, new, strict=True) if len(old) == len(new) else dict.fromkeys(old).items()
    return {site: rule for site, rule in after.items() if site in run.sites}


def _judged(
    run: Run, changes: Sequence[Change], after: dict[Site, Rule | None]
) -> tuple[dict[Site, Result], dict[int, str]]:
    """The new results, and what is amiss with the changes at some positions."""
    if lost := next((site for site, rule in after.items() if not rule), None):
        return {}, {_to_blame(run, changes, lost): f"with it {lost.file} has other rules"}
    own = {site: position for position, change in enumerate(changes) for site in change.spot.sites}
    affected = {
        site: rule
        for site, rule in after.items()
        if rule and (site in own or rule.meaning.key() != run.rule(site).meaning.key())
    }
    before = {record.site: record.result for record in run.report(list(affected)).records}
    # A rule that failed and is not to be mended has nothing to lose.
    asked = [site for site, result in before.items() if rank(result) or any(site in c.mends for c in changes)]
    proved, _ = results_of([(site.id, affected[site].meaning) for site in asked], run.proving, run.store)
    results, faults = dict(zip(asked, proved, strict=True)), dict[int, str]()
    for site, result in results.items():
        if not is_no_worse(result, before[site]):
            position = own[site] if site in own else _to_blame(run, changes, site)
            became = "shadowed" if result.shadowed else result.verdict
            faults.setdefault(position, f"with it {site.id} is {became}")
    return results, faults


def _to_blame(run: Run, changes: Sequence[Change], spoiled: Site) -> int:
    """Likeliest is the nearest change above it, to a rule that took some of its inputs."""
    try:
        relied_on = {f.pattern for each in run.rule(spoiled).meaning.instances() for f in each.context}
    except Unsupported:
        relied_on = set()

    def suspicion(position: int) -> tuple[bool, bool, bool, int]:
        sites = changes[position].spot.sites
        entries = filter(None, (run.rule(site).meaning.in_table() for site in sites))
        took = any(form.pattern in relied_on for entry in entries for form in entry.forms())
        first = sites[0]
        return took, first.file == spoiled.file, first.line <= spoiled.line, -abs(first.line - spoiled.line)

    return max(range(len(changes)), key=suspicion)
