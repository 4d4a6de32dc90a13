"""Holds a run's findings against the baseline."""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..prover.outcome import Verdict
from ..report import wording
from ..report.items import FAILED_EXAMPLE
from ..report.record import BaselineEntry, ExampleResult, Record, Report, Site, Status
from ..verification.run import Run
from . import baseline, extent
from .config import Config
from .pairing import pair_up
from .scope import is_whole, project_sites
from .waivers import Cover

Finding = Record | ExampleResult
_UNDECIDED = (Verdict.UNKNOWN, Verdict.BOUNDED)


class BaselineMatch(NamedTuple):
    excused: list[Finding]
    # Each has an entry, which it has outgrown.
    grown: list[tuple[Record, BaselineEntry]]
    unused: list[BaselineEntry]


def with_baseline(
    report: Report, run: Run, config: Config, known: Sequence[BaselineEntry], waivers: Cover
) -> tuple[Report, BaselineMatch]:
    root, whole = config.root, is_whole(run, config)
    if not whole:
        # What is recorded for a file that was not read must not excuse a copy in one that was.
        files = {baseline.file_within(root, file) for file in {site.file for site in run.sites}}
        known = [entry for entry in known if entry.file in files or not Path(root, entry.file).exists()]
    # Copies of a rule compete for its entries, even if they are in another shard or have not changed.
    faulty = {name for r in report.records if r.result.verdict != Verdict.PROVED for name in _names(r.site)}
    copies = run.report([site for site in run.sites if not faulty.isdisjoint(_names(site))]).records
    contenders = [
        record._replace(site=waivers.applied(record.site)).accepting(config.accept) for record in copies
    ]
    findings: list[Finding] = [*contenders, *(example for example in report.examples if example.failure)]
    # A fault that passes for another reason is not mended, so it keeps its entry from going stale.
    findings.sort(key=lambda finding: finding.status is not Status.FAILED)
    found = _match(findings, known, root, _extent_test(run, config))

    judged = {(r.site.file, r.site.id) for r in report.records}
    unjudged = [site for site in run.sites if (site.file, site.id) not in judged]
    stale = _not_for(unjudged, found.unused, contested=faulty)
    if stale and not whole:
        # Its rule may only have moved.
        stale = _not_for([site for site in project_sites(run, config) if site not in run.sites], stale)
    # A fault that is still there may not show with fewer types, and a faster machine may decide more.
    present = {name for site in run.sites for name in _names(site)}
    is_narrowed = run.reading.types != config.types or run.reading.targets not in ((), config.targets)
    stale = [e for e in stale if e.fingerprint not in present or not (is_narrowed or e.verdict in _UNDECIDED)]
    notes = [
        f"{record.site.file}:{record.site.line}: this fault reaches further than the baseline records:"
        " an earlier rule hides less of it, or it fires more widely"
        for record, _ in found.grown
        if record.status is Status.FAILED and (record.site.file, record.site.id) in judged
    ]
    if unmeasured := sum(entry.extent is None for entry in known):
        notes.append(
            f"the baseline does not say how far {wording.counted(unmeasured, 'finding')} may reach;"
            " `ruleproof baseline --prune` adds that"
        )
    excused = [finding for finding in found.excused if finding.status is Status.FAILED]
    sites = {finding.site for finding in excused if isinstance(finding, Record)}
    return report._replace(
        records=[r._replace(in_baseline=True) if r.site in sites else r for r in report.records],
        examples=[e._replace(in_baseline=True) if e in excused else e for e in report.examples],
        notes=[*report.notes, *notes],
        stale=stale,
        stale_fails=True,
    ), found


def _names(site: Site) -> set[str]:
    return {site.fingerprint, site.former or site.fingerprint}


def _not_for(
    sites: Sequence[Site], entries: Sequence[BaselineEntry], contested: Set[str] = frozenset()
) -> list[BaselineEntry]:
    """The entries that none of these rules may need. Those with a `contested` name were matched."""
    names = {name for site in sites for name in _names(site)} - contested
    # Under --since, an example that failed before is left out.
    ids = {site.name for site in sites}
    return [
        e
        for e in entries
        if (e.rule not in ids if e.verdict == FAILED_EXAMPLE else e.fingerprint not in names)
    ]


def _extent_test(run: Run, config: Config) -> Callable[[Site, str], bool]:
    @cache
    def configured() -> tuple[Run, dict[tuple[str, str], Site]]:
        """Extents are recorded under the configuration's options, whatever the command line says."""
        reading = replace(run.reading, **config.verdict_options)
        other = run if reading == run.reading else Run(run.paths, reading, run.proving)
        return other, {(site.file, site.id): site for site in other.sites}

    def is_within(site: Site, recorded: str) -> bool:
        other, sites = configured()
        return (site.file, site.id) in sites and extent.is_within(other, sites[site.file, site.id], recorded)

    return is_within


def _match(
    findings: Sequence[Finding],
    known: Sequence[BaselineEntry],
    root: Path,
    is_within: Callable[[Site, str], bool],
) -> BaselineMatch:
    """An entry excuses one finding, so a copy of a known fault is new. So is another verdict on one rule."""
    known = sorted(known, key=lambda entry: extent.breadth(entry.extent))
    today = [baseline.entry_of(finding, root) for finding in findings]
    formerly = [
        entry._replace(fingerprint=finding.former)
        if isinstance(finding, Record) and finding.former
        else entry
        for finding, entry in zip(findings, today, strict=True)
    ]

    def fits(new: int, old: int) -> bool:
        finding, recorded = findings[new], known[old].extent
        return recorded is None or not isinstance(finding, Record) or is_within(finding.site, recorded)

    pairs = pair_up(today, known, baseline.KEYS, fits)
    # Only 0.1.0 wrote entries without an extent.
    pairs = pair_up(formerly, known, baseline.KEYS, lambda _, old: known[old].extent is None, pairs)
    every = pair_up(today, known, baseline.KEYS, pairs=pairs)
    outgrown = [(findings[new], known[old]) for new, old in every.items() if new not in pairs]
    used = set(every.values())
    return BaselineMatch(
        [findings[new] for new in pairs],
        [(finding, entry) for finding, entry in outgrown if isinstance(finding, Record)],
        sorted(entry._replace(extent=None) for old, entry in enumerate(known) if old not in used),
    )
