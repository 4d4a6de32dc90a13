"""The rules under a run's paths as they were at an earlier commit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from verifier.frontends.discovery import discover
from verifier.frontends.unit import Unit
from verifier.gate.git import Commit
from verifier.ir.rule import Rule
from verifier.ir.source import InputError, is_rule_file
from verifier.report.record import Site
from verifier.store import Store, digest
from verifier.verification.reading import Part, options_key, sites_of
from verifier.verification.run import Run


class Past(NamedTuple):
    commit: str
    # Their files are named as if they were in the working tree.
    sites: list[Site]
    # Those of .rules files, without --types.
    rules: list[Rule]
    notes: list[str]


def read_past(run: Run, ref: str) -> Past:
    commit = Commit(ref, Path(run.paths[0]))
    for path in run.paths:
        if Commit(commit.id, path).root != commit.root:
            raise InputError(f"--since: {path} is not in the repository at {commit.root}")
    inputs = [path.resolve() for part in run.parts for path in part.unit.inputs or ()]
    folders = sorted({path.parent for path in inputs if path.is_relative_to(commit.root)})
    # Imported rules take seconds to read, and have no examples that would need the rules themselves.
    cached = all(part.unit.inputs is not None for part in run.parts)
    key = digest("past", commit.id, options_key(run.reading), repr((Path.cwd(), run.paths, folders)))
    if cached and (stored := run.store.get([key]).get(key)):
        return Past(commit.id, [Site(*fields) for fields in stored], [], [])
    with _checkout(commit, run, folders) as tree:
        past = _read(commit, tree, run)
    if cached and not past.notes:
        run.store.put({key: past.sites})
    return past


@contextmanager
def _checkout(commit: Commit, run: Run, folders: list[Path]) -> Iterator[Path]:
    """Only what can hold rules, since a compiler's whole tree takes long to write."""
    beside_sources = {PurePosixPath(folder.relative_to(commit.root)) for folder in folders}
    prefixes = tuple(os.path.join(path.resolve(), "") for path in run.paths)

    def wanted(name: PurePosixPath) -> bool:
        if is_rule_file(name) or name.parent in beside_sources:
            return True
        today = os.path.join(commit.root, name)
        return today.startswith(prefixes) and not os.path.lexists(today)

    with TemporaryDirectory() as scratch:
        yield commit.extract(wanted, Path(scratch).resolve())


def _read(commit: Commit, tree: Path, run: Run) -> Past:
    parts, notes = [], []
    for path in run.paths:
        units: list[Unit] = []
        # It had no rules yet.
        with suppress(InputError):
            units = discover(tree / path.resolve().relative_to(commit.root))
        for unit in units:
            try:
                # The cache knows a unit by its path, and this one is temporary.
                parts.append(Part(unit, run.reading, run.proving.timeout, Store(enabled=False)))
            except InputError as error:
                problem = str(error).partition("\n")[0].replace(f"{tree}{os.sep}", "")
                notes.append(f"rules that cannot be read at {commit.id[:10]} count as added: {problem}")
    # A link may lead out of the old tree, to a file as it is today.
    inside = {
        file for file in {s.file for p in parts for s in p.sites} if tree in Path(file).resolve().parents
    }
    old = {site: part for site, part in sites_of(parts).items() if site.file in inside}
    today = {Path(file).resolve(): file for file in {site.file for site in run.sites}}
    places = {file: commit.root / os.path.relpath(file, tree) for file in inside}
    names = {file: today.get(place) or os.path.relpath(place) for file, place in places.items()}
    sites = [site._replace(file=names[site.file]) for site in old]
    return Past(commit.id, sites, [part.unnarrowed[s] for s, part in old.items() if s.name], notes)
