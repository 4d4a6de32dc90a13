"""Reads the rules under some paths, or takes whole units from the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..ir.rule import ReadOptions, Rule, Unread, structure
from ..ir.source import Source, read_source
from ..prover.outcome import Verdict
from ..prover.result import Result
from ..readers.discovery import discover, no_rules
from ..readers.unit import Unit
from ..report.record import Site
from ..support.store import Store, digest


def options_key(reading: ReadOptions) -> str:
    return repr({**vars(reading), "types": reading.types and sorted(reading.types)})


class Part:
    """The rules of one unit. It is not read while the cache has the results that are wanted."""

    def __init__(self, unit: Unit, reading: ReadOptions, timeout: float, store: Store) -> None:
        self.unit, self._reading, self._store = unit, reading, store
        self.sites: list[Site] = []
        self.notes: list[str] = []
        self.unread: list[Unread] = []
        self.cached: dict[Site, Result] = {}
        self.rules: dict[Site, Rule] = {}
        # The same rules with the instances that --types leaves out.
        self.unnarrowed: dict[Site, Rule] = {}
        self._key = None
        if unit.inputs is not None and reading.use_cache:
            sources = [text for path in unit.inputs for text in read_source(path, errors="replace")]
            self._key = digest("unit", unit.name, options_key(reading), str(timeout), *sources)
            if stored := store.get([self._key]).get(self._key):
                results = {Site(*site): result for site, result in stored["rules"]}
                self.cached = {site: Result(*result) for site, result in results.items() if result}
                self.sites, self.notes = list(results), stored["notes"]
                self.unread = [Unread(*fields) for fields in stored["unread"]]
                return
        self.read()

    def read(self) -> None:
        from .fingerprint import fingerprint, former

        found = self.unit.read(self._reading)
        whole = found.rules
        if self._reading.types and any(rule.meaning.is_listed for rule in whole):
            whole = self.unit.read(replace(self._reading, types=None)).rules
        self.sites = [
            Site.of(rule)._replace(
                fingerprint=present, former=former(unnarrowed, present), state=_state(rule)
            )
            for rule, unnarrowed, present in zip(found.rules, whole, map(fingerprint, whole), strict=True)
        ]
        self.rules = dict(zip(self.sites, found.rules, strict=True))
        self.unnarrowed = dict(zip(self.sites, whole, strict=True))
        self.notes, self.unread = found.notes, found.unread

    def remember(self, results: Mapping[Site, Result]) -> None:
        """A run may want only some of the rules, as under --kind or --shard."""
        decided = {
            s: results[s] for s in self.sites if s in results and results[s].verdict != Verdict.UNKNOWN
        }
        if self._key and (decided.keys() - self.cached.keys() or not self.sites):
            self.cached |= decided
            rules = [(site, self.cached.get(site)) for site in self.sites]
            self._store.put({self._key: {"rules": rules, "notes": self.notes, "unread": self.unread}})


def _state(rule: Rule) -> str:
    examples = structure(tuple(example[1:] for example in rule.examples))
    return digest(rule.meaning.key(), repr((rule.waiver, rule.target, sorted(rule.constants))), examples)


def read_parts(
    paths: Sequence[Path | Source], reading: ReadOptions, timeout: float, store: Store
) -> list[Part]:
    parts = []
    for path in paths:
        found = [Part(unit, reading, timeout, store) for unit in discover(path, reading.exclude)]
        if not any(part.sites for part in found):
            raise no_rules(path)
        parts += found
    return parts


def sites_of(parts: Sequence[Part]) -> dict[Site, Part]:
    """Each rule once, although two paths may lead to one file."""
    real = {file: Path(file).resolve() for file in {site.file for part in parts for site in part.sites}}
    first: dict[tuple[Path, int, str], tuple[Site, Part]] = {}
    for part in parts:
        for site in part.sites:
            first.setdefault((real[site.file], site.line, site.id), (site, part))
    return dict(first.values())
