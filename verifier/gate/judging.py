"""One run of the gate. Waivers and the baseline change what passes, and never a verdict."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..ir.rule import Rule
from ..report.record import BaselineEntry, ExampleResult, Record, Removed, Report, Site, Status
from ..report.wording import counted
from ..support.store import build_digest, digest
from ..verification.diagnosing import diagnosed
from ..verification.run import Run, Selection, need_rules
from . import baseline, scope
from .config import Config
from .excusing import with_baseline
from .waivers import Cover, cover

if TYPE_CHECKING:
    from .history import Past


class Request(NamedTuple):
    selection: Selection = Selection()
    since: str | None = None
    known: Sequence[BaselineEntry] = ()
    # Whether counterexamples get their intermediate values.
    with_trees: bool = False
    # In place of the configuration's.
    accept: tuple[str, ...] | None = None
    # Whether refutations get a diagnosis.
    with_causes: bool = False


def baseline_of(config: Config) -> baseline.Baseline:
    return baseline.read_baseline(config.baseline) if config.baseline else baseline.Baseline([], None)


def known_findings(config: Config) -> Sequence[BaselineEntry]:
    return baseline_of(config).entries


def waivers_of(run: Run, config: Config) -> Cover:
    return cover(config, scope.project_sites(run, config) if config.waivers else ())


def judge(run: Run, config: Config, request: Request, among: Sequence[Site] | None = None) -> Report:
    """`among` narrows the run to some rules, as --only does."""
    selection, waivers = request.selection, waivers_of(run, config)
    accept = config.accept if request.accept is None else request.accept
    named = run.matching(selection.only, selection.kinds) if among is None else among
    report, past = _verdicts(run, config, named, request, waivers)
    records = run.with_trees(report.records) if request.with_trees else report.records
    if request.with_causes:
        records = diagnosed(records, run.rule, run.proving, run.store)
    if selection.with_rules:
        records = [record._replace(rule=run.rule(record.site)) for record in records]
    examples = _examples(run, selection.share(named), records, config, past, waivers)
    # Without paths, so that shards may run in different folders.
    rules = [text for site in named for text in (site.id, site.state, repr(waivers.applied(site).waiver))]
    settings = repr((report.since, report.options, run.proving.timeout, request.known, accept))
    settings += " cross-checked" * run.proving.cross_check
    idle = waivers.idle if scope.is_whole(run, config) else []
    report = report._replace(
        records=[record._replace(site=waivers.applied(record.site)).accepting(accept) for record in records],
        notes=[*report.notes, *waivers.refusals, *idle, *scope.beside_sources(run, config)],
        examples=examples,
        shard=selection.shard,
        run=digest(build_digest(), settings, *rules)[:16],
    )
    report = with_baseline(report, run, config, request.known, waivers)[0] if request.known else report
    return report._replace(notes=[*report.notes, *_upgrade_note(report, config)])


def _upgrade_note(report: Report, config: Config) -> list[str]:
    count = sum(bool(record.result.needs) and record.status is Status.FAILED for record in report.records)
    path = config.baseline
    if not (count and path and path.exists()) or baseline.read_baseline(path).tool:
        return []
    return [
        f"{path} is from ruleproof 0.1.0, which let conditional and bounded rules pass. Run `ruleproof"
        f" baseline` to record the {counted(count)} of those kinds, or set `accept` in {config.file}"
    ]


def _verdicts(
    run: Run, config: Config, named: Sequence[Site], request: Request, waivers: Cover
) -> tuple[Report, "Past | None"]:
    selection = request.selection
    if request.since is None:
        report = run.report(selection.share(named))
        need_rules(report, selection)
        return report, None
    from .changes import AFFECTED, compare, unread_changes
    from .history import read_past

    past = read_past(run, config, request.since)
    changed, removed = compare(list(map(waivers.applied, run.sites)), past.sites)
    rerecorded = _rerecorded(config, past)
    kinds = {
        site: changed.get(waivers.applied(site), AFFECTED)
        for site in named
        if waivers.applied(site) in changed or past.upset or rerecorded & {site.fingerprint, site.former}
    }
    report = run.report(selection.share(list(kinds)))
    upset = [f"every rule is judged, since {past.upset}"] if past.upset else []
    return report._replace(
        records=[record._replace(change=kinds[record.site]) for record in report.records],
        notes=[*report.notes, *past.notes, *upset, *unread_changes(report.unread, past.unread)],
        since=past.commit,
        removed=[Removed(site.id, site.file, site.line, site.text) for site in removed],
    ), past


def _rerecorded(config: Config, past: "Past") -> set[str]:
    """The fingerprints whose entries in the baseline differ from then."""
    now, then = Counter(known_findings(config)), Counter(past.entries)
    return {entry.fingerprint for entry in (now - then) + (then - now)}


def _examples(
    run: Run,
    sites: Sequence[Site],
    records: Sequence[Record],
    config: Config,
    past: "Past | None",
    waivers: Cover,
) -> list[ExampleResult]:
    """Under --since too, all of them are run: taking any rule away can break any example."""
    rules = {site: part.unnarrowed[site] for site, part in run.sites.items() if site.name}
    wanted = {site: rules[site] for site in sites if site in rules and rules[site].examples}
    if not wanted:
        return []
    from ..compiler.examples import check_examples
    from ..verification.fingerprint import short_digest
    from .project_rules import own_rules

    def check(tree: Sequence[Rule], chosen: list[Rule], verdicts: Sequence[Record]) -> list[ExampleResult]:
        found = check_examples(tree, chosen, verdicts, run.proving, run.store)
        return [each._replace(fingerprint=short_digest([f"{each.text}\n{each.failure}"])) for each in found]

    reasons = {(site.file, site.id): waivers.applied(site).waiver for site in wanted}
    loaded = list(rules.values())
    if scope.is_part(run, config):
        # An example means the same whether its file is checked alone or with the whole project.
        loaded = own_rules(config, run.paths) or loaded
    found = check(loaded, list(wanted.values()), () if run.reading.types else records)
    if past and (failing := {example.rule for example in found if example.failure}):
        before = {e.fingerprint for e in check(past.rules, [r for r in past.rules if r.id in failing], ())}
        before -= _rerecorded(config, past)
        judged = {(record.site.file, record.site.id) for record in records}
        found = [
            e for e in found if not e.failure or e.fingerprint not in before or (e.file, e.rule) in judged
        ]
    return [example._replace(waiver=reasons[example.file, example.rule]) for example in found]
