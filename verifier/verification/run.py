"""One run of `verify`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from verifier.frontends.discovery import discover, no_rules
from verifier.frontends.language.files import shipped_rules
from verifier.frontends.unit import Unit
from verifier.ir.rule import ReadOptions, Rule
from verifier.ir.source import InputError, read_source
from verifier.prover.outcome import Verdict
from verifier.prover.result import OUTSIDE_TYPES, Result
from verifier.report.record import Record, Report, Site
from verifier.store import Store, digest
from verifier.verification.results import ProofOptions, results_of


class Selection(NamedTuple):
    only: tuple[str, ...] = ()
    # Which of how many, counted from 1.
    shard: tuple[int, int] = (1, 1)
    # Whether each record must have its rule.
    with_rules: bool = False


class _Part(NamedTuple):
    """The rules of one unit: each with its result if the cache had the whole unit, else as it was read."""

    rules: list[tuple[Site, Result | Rule]]
    notes: list[str]
    # Where to store the unit once all its results are known.
    key: str | None = None


def verify(
    paths: Sequence[Path], reading: ReadOptions, proving: ProofOptions, selection: Selection
) -> Report:
    store = Store(reading.use_cache)
    parts: list[_Part] = []
    for path in paths or [shipped_rules()]:
        found = [_read(unit, reading, proving, store, selection.with_rules) for unit in discover(path)]
        if not any(part.rules for part in found):
            raise no_rules(path)
        parts += found
    chosen = _select(_without_repeats(parts), selection)
    pending = {site: rule for site, rule in chosen.items() if isinstance(rule, Rule)}
    proved, proved_now = results_of([(rule.id, rule.meaning) for rule in pending.values()], proving, store)
    results = {site: known for site, known in chosen.items() if isinstance(known, Result)}
    results |= zip(pending, proved, strict=True)
    for part in parts:
        _remember(part, results, store)
    records = [
        Record(site, results[site], pending.get(site))
        for site in chosen
        if results[site].verdict != OUTSIDE_TYPES
    ]
    if not records and selection.shard[1] == 1:
        raise InputError("no rule admits any of the types in --types")
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    return Report(records, notes, outside_types=len(chosen) - len(records), proved_now=proved_now)


def _read(unit: Unit, reading: ReadOptions, proving: ProofOptions, store: Store, afresh: bool) -> _Part:
    key = None
    if unit.inputs is not None and reading.use_cache:
        options = {
            **vars(reading),
            "types": reading.types and sorted(reading.types),
            "timeout": proving.timeout,
        }
        sources = [text for path in unit.inputs for text in read_source(path, errors="replace")]
        key = digest("unit", unit.name, repr(options), *sources)
        if not afresh and (stored := store.get([key]).get(key)):
            return _Part(
                [(Site(*site), Result(*result)) for site, result in stored["rules"]], stored["notes"]
            )
    found = unit.read(reading)
    return _Part([(Site.of(rule), rule) for rule in found.rules], found.notes, key)


def _remember(part: _Part, results: dict[Site, Result], store: Store) -> None:
    known = [(site, results[site]) for site, _ in part.rules if site in results]
    if part.key and len(known) == len(part.rules) and all(r.verdict != Verdict.UNKNOWN for _, r in known):
        store.put({part.key: {"rules": known, "notes": part.notes}})


def _without_repeats(parts: list[_Part]) -> dict[Site, Result | Rule]:
    """Two paths may lead to one file."""
    real = {file: Path(file).resolve() for file in {site.file for part in parts for site, _ in part.rules}}
    first: dict[tuple[Path, int, str], tuple[Site, Result | Rule]] = {}
    for part in parts:
        for site, known in part.rules:
            first.setdefault((real[site.file], site.line, site.id), (site, known))
    return dict(first.values())


def _select(rules: dict[Site, Result | Rule], selection: Selection) -> dict[Site, Result | Rule]:
    def wanted(site: Site, pattern: str) -> bool:
        return fnmatchcase(site.id, pattern) or fnmatchcase(site.id.partition("#")[0], pattern)

    for pattern in selection.only:
        if not any(wanted(site, pattern) for site in rules):
            raise InputError(
                f"no rule matches --only {pattern}", hint=f"rule ids look like {next(iter(rules)).id}"
            )
    sites = [site for site in rules if not selection.only or any(wanted(site, p) for p in selection.only)]
    number, count = selection.shard
    return {site: rules[site] for site in sites[number - 1 :: count]}
