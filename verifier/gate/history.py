"""A project's rules, settings and baseline as they were at an earlier commit."""

import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..ir.rule import Rule, Unread
from ..ir.source import InputError
from ..readers.discovery import discover
from ..readers.unit import Unit
from ..report.record import BaselineEntry, Site
from ..support import shipped
from ..support.registry import outside_code
from ..support.store import Store, digest
from ..verification.reading import Part, options_key, sites_of
from ..verification.run import Run
from . import baseline
from .config import Config, find_config, read_config
from .git import Commit
from .old_tree import old_tree
from .project_rules import own_rules
from .scope import is_part
from .waivers import cover


class Past(NamedTuple):
    commit: str
    # With the waivers of that time. Files are named as if they were in the working tree.
    sites: Sequence[Site] = ()
    unread: Sequence[Unread] = ()
    entries: Sequence[BaselineEntry] = ()
    # Why any verdict may differ from then, if something that all of them depend on does.
    upset: str = ""
    # Those of .rules files, without --types.
    rules: Sequence[Rule] = ()
    notes: Sequence[str] = ()


def read_past(run: Run, config: Config, ref: str) -> Past:
    commit = Commit(ref, Path(run.paths[0]))
    for path in run.paths:
        if commit.name_of(path) is None:
            raise InputError(f"--since: {path} is not in the repository at {commit.root}")
    past = _cached(commit, run, config)
    ours = [shipped.CODE, shipped.RULES / "isa", *outside_code()]
    if any(name is not None and commit.differs(name) for name in map(commit.name_of, ours)):
        return past._replace(upset="ruleproof or its instruction sets changed")
    for file in filter(None, (config.file, config.baseline)):
        if commit.name_of(file.resolve()) is None:
            return past._replace(upset=f"{file} is outside the repository, and may have changed")
    return past


def _cached(commit: Commit, run: Run, config: Config) -> Past:
    inputs = [path for part in run.parts for path in part.unit.inputs or ()]
    given = [*inputs, *run.paths, *filter(None, (config.file, config.baseline))]
    also = {name for name in map(commit.name_of, given) if name is not None}
    # Imported rules take seconds to read, and have no examples that would need the rules themselves.
    cached = all(part.unit.inputs is not None for part in run.parts)
    places = repr((Path.cwd(), run.paths, sorted(also), config._replace(types=None)))
    key = digest("past", commit.id, options_key(run.reading), options_key(config.reading), places)
    if cached and (stored := run.store.get([key]).get(key)):
        sites, unread, entries, upset = stored
        return Past(
            commit.id,
            [Site(*s) for s in sites],
            [Unread(*u) for u in unread],
            [BaselineEntry(*e) for e in entries],
            upset,
        )
    with old_tree(commit, also) as tree:
        past = _Reader(commit, tree, run, config).past()
    if cached and not past.notes:
        run.store.put({key: (past.sites, past.unread, past.entries, past.upset)})
    return past


class _Reader:
    def __init__(self, commit: Commit, tree: Path, run: Run, config: Config) -> None:
        self._commit, self._tree, self._run, self._config = commit, tree, run, config
        files = {site.file for site in run.sites} | {u.file for part in run.parts for u in part.unread}
        self._today = {commit.name_of(Path(file)): file for file in files}
        self._notes: list[str] = []

    def past(self) -> Past:
        try:
            old = self._old_config()
            recorded = self._old_baseline(old)
        except InputError as error:
            return Past(self._commit.id, upset=f"the settings of then cannot be read: {self._problem(error)}")
        parts = self._parts(old)
        sites = sites_of(parts)
        rules = [part.unnarrowed[site] for site, part in sites.items() if site.name]
        if rules and is_part(self._run, self._config):
            # As today, an example runs with all the rules of its project.
            rules = []
            with suppress(InputError):
                rules = own_rules(old if old.file else old._replace(sources=self._then(self._config.paths)))
        upset = ""
        if old.other_options != self._config.other_options:
            upset = "the configuration changed"
        elif recorded and recorded.tool != baseline.tool():
            upset = "the baseline of then is from another release of ruleproof or of its instruction sets"
        waivers = cover(old, sites)
        return Past(
            self._commit.id,
            [waivers.applied(site)._replace(file=self._now(site.file)) for site in sites],
            [each._replace(file=self._now(each.file)) for part in parts for each in part.unread],
            recorded.entries if recorded else (),
            upset,
            rules,
            self._notes,
        )

    def _then(self, paths: Sequence[Path]) -> tuple[Path, ...]:
        """Where the paths lead in the old tree. Those outside the repository are left out."""
        whole = [Path(os.path.abspath(path)) for path in paths]
        names = [
            p.relative_to(self._tree) if p.is_relative_to(self._tree) else self._commit.name_of(p)
            for p in whole
        ]
        return tuple(self._tree / name for name in names if name is not None)

    def _now(self, file: str) -> str:
        name = Path(os.path.relpath(file, self._tree))
        return self._today.get(name) or os.path.relpath(self._commit.root / name)

    def _old_config(self) -> Config:
        file = self._config.file
        if file and (same := self._then([file])) and os.path.isfile(same[0]):
            # A pyproject.toml may not have had our table yet.
            return (find_config(same) or Config()) if file.name == "pyproject.toml" else read_config(same[0])
        return (
            find_config(self._then([self._config.root] if file else self._run.paths) or [self._tree])
            or Config()
        )

    def _old_baseline(self, old: Config) -> baseline.Baseline | None:
        for file in self._then([old.baseline] if old.baseline else []):
            name = file.relative_to(self._tree)
            if not os.path.lexists(file) and (found := self._commit.files().get(name)):
                self._commit.extract({name: found}, self._tree)
            if os.path.exists(file):
                return baseline.read_baseline(file)
        return None

    def _parts(self, old: Config) -> list[Part]:
        run, config = self._run, self._config
        # What the command line overrides, it overrides on both sides.
        today = config.verdict_options
        options = {k: v for k, v in old.verdict_options.items() if getattr(run.reading, k) == today[k]}
        top, tree = glob.escape(str(self._commit.root)), glob.escape(str(self._tree))
        given = [
            pattern.replace(top, tree, 1) for pattern in run.reading.exclude if pattern not in config.exclude
        ]
        reading = replace(run.reading, **options, exclude=(*old.exclude, *given))
        parts = []
        for path in self._then(old.paths if old.file and tuple(run.paths) == config.paths else run.paths):
            units: list[Unit] = []
            # It had no rules yet.
            with suppress(InputError):
                units = discover(path, reading.exclude)
            for unit in units:
                try:
                    # The cache knows a unit by its path, and this one is temporary.
                    parts.append(Part(unit, reading, run.proving.timeout, Store(enabled=False)))
                except InputError as error:
                    when, problem = self._commit.id[:10], self._problem(error)
                    self._notes.append(f"rules that cannot be read at {when} count as added: {problem}")
        return parts

    def _problem(self, error: InputError) -> str:
        text = str(error).partition("\n")[0]
        return text.replace(f"{os.path.relpath(self._tree)}{os.sep}", "").replace(f"{self._tree}{os.sep}", "")
