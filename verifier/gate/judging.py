"""One run of the gate. Waivers and the baseline change what passes, and never a verdict."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from verifier.gate import baseline
from verifier.gate.config import Config, Waiver
from verifier.ir.rule import Rule
from verifier.report.items import FAILED_EXAMPLE
from verifier.report.record import Entry, ExampleResult, Record, Removed, Report, Site, Status
from verifier.store import build_digest, digest
from verifier.verification.run import Run, Selection, matches, need_rules

if TYPE_CHECKING:
    from verifier.gate.history import Past


class Request(NamedTuple):
    selection: Selection = Selection()
    since: str | None = None
    known: Sequence[Entry] = ()
    # Whether counterexamples get their intermediate values.
    with_trees: bool = False


def known_findings(config: Config) -> list[Entry]:
    return baseline.read_baseline(config.baseline) if config.baseline else []


def judge(run: Run, config: Config, request: Request, among: Sequence[Site] | None = None) -> Report:
    """`among` narrows the run to some rules, as --only does."""
    selection = request.selection
    named = run.matching(selection.only, selection.kinds) if among is None else among
    report, past = _verdicts(run, named, request)
    records = [run.with_tree(record) for record in report.records] if request.with_trees else report.records
    if selection.with_rules:
        records = [record._replace(rule=run.rule(record.site)) for record in records]
    examples = _examples(run, selection.share(named), records, config, past)
    # Without paths, so that shards may run in different folders.
    rules = [text for site in named for text in (site.id, site.state)]
    settings = repr((report.since, report.options, run.proving.timeout, config.waivers, request.known))
    report = report._replace(
        records=[_waived(record, config) for record in records],
        notes=[*report.notes, *_idle_waivers(run, config)],
        examples=examples,
        shard=selection.shard,
        run=digest(build_digest(), settings, *rules)[:16],
    )
    return _with_baseline(report, run, config, request.known) if request.known else report


def _verdicts(run: Run, named: Sequence[Site], request: Request) -> tuple[Report, "Past | None"]:
    selection = request.selection
    if request.since is None:
        report = run.report(selection.share(named))
        need_rules(report, selection)
        return report, None
    from verifier.gate.changes import compare
    from verifier.gate.history import read_past

    past = read_past(run, request.since)
    kinds, removed = compare(list(run.sites), past.sites)
    report = run.report(selection.share([site for site in named if site in kinds]))
    return report._replace(
        records=[record._replace(change=kinds[record.site]) for record in report.records],
        notes=[*report.notes, *past.notes],
        since=past.commit,
        removed=[Removed(site.id, site.file, site.line, site.text) for site in removed],
    ), past


def _examples(
    run: Run, sites: Sequence[Site], records: Sequence[Record], config: Config, past: "Past | None"
) -> list[ExampleResult]:
    """Under --since too, all of them are run: taking any rule away can break any example."""
    rules = {site: part.unnarrowed[site] for site, part in run.sites.items() if site.name}
    wanted = {site: rules[site] for site in sites if site in rules and rules[site].examples}
    if not wanted:
        return []
    from verifier.compiler.examples import check_examples
    from verifier.gate.project_rules import own_rules
    from verifier.verification.fingerprint import short_digest

    def check(tree: list[Rule], chosen: list[Rule], verdicts: Sequence[Record]) -> list[ExampleResult]:
        found = check_examples(tree, chosen, verdicts, run.proving, run.store)
        return [each._replace(fingerprint=short_digest([f"{each.text}\n{each.failure}"])) for each in found]

    waivers = {(site.file, site.id): _reason(site, config) for site in wanted}
    loaded = list(rules.values())
    if _within(run.paths, config.paths) and not _is_whole(run, config):
        # An example means the same whether its file is checked alone or with the whole project.
        loaded = own_rules(config) or loaded
    found = check(loaded, list(wanted.values()), () if run.reading.types else records)
    if past and (failing := {example.rule for example in found if example.failure}):
        before = {e.fingerprint for e in check(past.rules, [r for r in past.rules if r.id in failing], ())}
        judged = {(record.site.file, record.site.id) for record in records}
        found = [
            e for e in found if not e.failure or e.fingerprint not in before or (e.file, e.rule) in judged
        ]
    return [example._replace(waiver=waivers[example.file, example.rule]) for example in found]


def _covers(waiver: Waiver, site: Site) -> bool:
    return matches(site.id, waiver.rule) if waiver.rule else waiver.fingerprint == site.fingerprint


def _reason(site: Site, config: Config) -> str | None:
    reasons = (waiver.reason for waiver in config.waivers if _covers(waiver, site))
    return site.waiver if site.waiver is not None else next(reasons, None)


def _waived(record: Record, config: Config) -> Record:
    if not config.waivers:
        return record
    return record._replace(site=record.site._replace(waiver=_reason(record.site, config)))


def _is_whole(run: Run, config: Config) -> bool:
    """Whether the run has read all the rules of the project."""
    return _within(config.paths, run.paths)


def _within(inner: Sequence[Path], outer: Sequence[Path]) -> bool:
    return all(any(path.resolve().is_relative_to(other.resolve()) for other in outer) for path in inner)


def _idle_waivers(run: Run, config: Config) -> list[str]:
    if not config.waivers or not _is_whole(run, config):
        return []
    idle = [waiver for waiver in config.waivers if not any(_covers(waiver, site) for site in run.sites)]
    return [f"the waiver for {waiver.rule or waiver.fingerprint} matches no rule" for waiver in idle]


def _with_baseline(report: Report, run: Run, config: Config, known: Sequence[Entry]) -> Report:
    root, judged = config.root, {(r.site.file, r.site.id): r for r in report.records}
    if not _is_whole(run, config):
        # What is recorded for a file that was not read must not excuse a copy in one that was.
        files = {baseline.file_within(root, file) for file in {site.file for site in run.sites}}
        known = [entry for entry in known if entry.file in files or not Path(root, entry.file).exists()]
    # Copies of a rule compete for its entries, even if they are in another shard or have not changed.
    failing = {record.site.fingerprint for record in report.records if record.status is Status.FAILED}
    copies = [site for site in run.sites if site.fingerprint in failing]
    contenders = [_waived(record, config) for record in run.report(copies).records]
    findings: list[Record | ExampleResult] = [*contenders, *report.examples]
    findings = [finding for finding in findings if finding.status is Status.FAILED]
    positions, unused = baseline.match([baseline.entry_of(finding, root) for finding in findings], known)
    excused = [findings[position] for position in positions]
    sites = {finding.site for finding in excused if isinstance(finding, Record)}

    unjudged = [site for site in run.sites if (site.file, site.id) not in judged]
    unseen = {site.fingerprint for site in unjudged} - failing
    # Under --since, an example that failed before is left out.
    unrun = {site.name for site in unjudged}
    stale = [
        e
        for e in unused
        if (e.rule not in unrun if e.verdict == FAILED_EXAMPLE else e.fingerprint not in unseen)
    ]
    return report._replace(
        records=[r._replace(in_baseline=True) if r.site in sites else r for r in report.records],
        examples=[e._replace(in_baseline=True) if e in excused else e for e in report.examples],
        # With fewer types, a fault that is still there may not show.
        stale=stale if run.reading.types == config.types else [],
    )
