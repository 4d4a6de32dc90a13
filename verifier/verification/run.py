"""One run of the prover over some paths."""

import json
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ..ir.rule import ReadOptions, Rule
from ..ir.source import InputError, Source, path_of
from ..prover.result import OUTSIDE_TYPES, as_judged
from ..report.record import Record, Report, Site
from ..support import shipped
from ..support.store import Store, digest
from .reading import read_parts, sites_of
from .results import ProofOptions, results_of


class Selection(NamedTuple):
    only: tuple[str, ...] = ()
    # Which of how many, counted from 1.
    shard: tuple[int, int] = (1, 1)
    # Whether each record must have its rule.
    with_rules: bool = False
    # Empty for all kinds.
    kinds: tuple[str, ...] = ()

    def share(self, sites: Sequence[Site]) -> Sequence[Site]:
        number, count = self.shard
        return sites[number - 1 :: count]


def matches(rule_id: str, pattern: str) -> bool:
    return fnmatchcase(rule_id, pattern) or fnmatchcase(rule_id.partition("#")[0], pattern)


class Run:
    def __init__(self, paths: Sequence[Path | Source], reading: ReadOptions, proving: ProofOptions) -> None:
        paths = paths or [shipped.RULES]
        self.paths, self.reading, self.proving = list(map(path_of, paths)), reading, proving
        self.store = Store(reading.use_cache)
        self.parts = read_parts(paths, reading, proving.timeout, self.store)
        self.sites = sites_of(self.parts)
        cached = {site: part.cached[site] for site, part in self.sites.items() if site in part.cached}
        self._results = {} if proving.cross_check else cached

    def matching(self, only: Sequence[str], kinds: Sequence[str] = ()) -> list[Site]:
        for pattern in only:
            if not any(matches(site.id, pattern) for site in self.sites):
                hint = f"rule ids look like {next(iter(self.sites)).id}"
                raise InputError(f"no rule matches --only {pattern}", hint=hint)
        named = [site for site in self.sites if not only or any(matches(site.id, p) for p in only)]
        chosen = [site for site in named if not kinds or site.kind in kinds]
        if not chosen:
            hint = f"the rules are of kind {', '.join(dict.fromkeys(site.kind for site in named))}"
            raise InputError(f"no rule matches --kind {','.join(kinds)}", hint=hint)
        return chosen

    def rule(self, site: Site) -> Rule:
        # A report's site may have been given a waiver since it was read.
        if site not in self.sites:
            site = next(own for own in self.sites if own._replace(waiver=site.waiver) == site)
        part = self.sites[site]
        if not part.rules:
            part.read()
        if site not in part.rules:
            raise InputError(f"{site.file}: it changed during the run", hint="run the command again")
        return part.rules[site]

    def report(self, sites: Sequence[Site]) -> Report:
        pending = [site for site in sites if site not in self._results]
        meanings = [(site.id, self.rule(site).meaning) for site in pending]
        proved, proved_now = results_of(meanings, self.proving, self.store)
        self._results |= zip(pending, proved, strict=True)
        for part in () if self.proving.cross_check else self.parts:
            part.remember(self._results)
        records = [
            Record(site, self._results[site], self.sites[site].rules.get(site))
            for site in sites
            if self._results[site].verdict != OUTSIDE_TYPES
        ]
        notes = list(dict.fromkeys(note for part in self.parts for note in part.notes))
        unread = list(dict.fromkeys(each for part in self.parts for each in part.unread))
        left_out = len(sites) - len(records)
        return Report(records, notes, left_out, proved_now, options=_flags(self.reading), unread=unread)

    def with_trees(self, records: Sequence[Record]) -> list[Record]:
        keys = {
            site: digest("tree", site.state, json.dumps([result.refuted, result.counterexample]))
            for site, result, *_ in records
            if result.refuted and result.counterexample and "lines" not in result.counterexample
        }
        trees = self.store.get(keys.values())
        made = {key: self._tree(r) for r in records if (key := keys.get(r.site)) and key not in trees}
        self.store.put(made)
        trees |= made
        return [r._replace(tree=trees[keys[r.site]]) if r.site in keys else r for r in records]

    def _tree(self, record: Record) -> Any:
        from ..report.tree import value_tree

        result = record.result
        assert result.refuted and result.counterexample
        instance = self.rule(record.site).meaning.instances()[result.refuted[0]]
        return value_tree(as_judged(instance, result), result.counterexample)


def _flags(reading: ReadOptions) -> list[str]:
    types = ["--types", ",".join(map(str, sorted(reading.types)))] if reading.types else []
    strict = [name for name, value in vars(reading).items() if name.startswith("strict_") and value]
    return [*types, *(f"--{name.replace('_', '-')}" for name in strict)]


def need_rules(report: Report, selection: Selection) -> None:
    """An empty run is never a pass. A shard may be empty, as merging the shards checks it again."""
    if not report.records and selection.shard[1] == 1:
        raise InputError("no rule admits any of the types in --types")


def verify(
    paths: Sequence[Path], reading: ReadOptions, proving: ProofOptions, selection: Selection
) -> Report:
    """The verdicts alone: no configuration, baseline or examples."""
    run = Run(paths, reading, proving)
    report = run.report(selection.share(run.matching(selection.only, selection.kinds)))
    need_rules(report, selection)
    if selection.with_rules:
        return report._replace(records=[r._replace(rule=run.rule(r.site)) for r in report.records])
    return report
