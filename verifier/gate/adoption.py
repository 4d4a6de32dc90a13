"""Writes a project's configuration and its baseline."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from verifier.files import write_atomically
from verifier.gate import baseline
from verifier.gate import config as configuration
from verifier.gate.config import Config
from verifier.gate.judging import Request, judge
from verifier.ir.source import InputError
from verifier.prover.outcome import DEFAULT_TIMEOUT
from verifier.report.record import Entry, ExampleResult, Record, Report, Status
from verifier.verification.run import Run

CORPUS = "ruleproof-corpus"


class Update(NamedTuple):
    report: Report
    added: list[Entry]
    dropped: list[Entry]
    total: int


def check_unconfigured(root: Path) -> None:
    if existing := configuration.config_in(root):
        hint = "to record today's findings again, run `ruleproof baseline`"
        raise InputError(f"{existing.file}: the project is already configured", hint=hint)
    if os.path.lexists(root / baseline.FILE_NAME):
        raise InputError(f"{root / baseline.FILE_NAME}: it already exists", hint="remove it to start again")


def initialise(root: Path, run: Run) -> tuple[Config, Update]:
    import tomli_w

    reading = run.reading
    settings: dict[str, Any] = {
        "version": configuration.VERSION,
        "sources": _source_folders(root, run),
        "types": reading.types and [str(type) for type in sorted(reading.types)],
        "strict-overflow": reading.strict_overflow,
        "strict-float": reading.strict_float,
        "strict-context": reading.strict_context,
        "timeout": run.proving.timeout != DEFAULT_TIMEOUT and run.proving.timeout,
        "baseline": baseline.FILE_NAME,
        "corpus": CORPUS,
        # The one target that needs no toolchain.
        "targets": ["ptx"],
    }
    file = root / configuration.FILE_NAME
    # The configuration comes last, so that an interrupted run leaves nothing to clear away.
    update = update_baseline(run, Config(file), root / baseline.FILE_NAME, [], prune=False)
    write_atomically(file, tomli_w.dumps({key: value for key, value in settings.items() if value}))
    return configuration.read_config(file), update


def _source_folders(root: Path, run: Run) -> list[str]:
    """Folders and not files, so that the gate sees a new file of rules too."""
    folders = {Path(baseline.file_within(root, file)).parent for file in {site.file for site in run.sites}}
    return sorted(folder.as_posix() for folder in folders if folders.isdisjoint(folder.parents))


def update_baseline(run: Run, config: Config, path: Path, known: Sequence[Entry], prune: bool) -> Update:
    """With `prune`, no finding is added."""
    report = judge(run, config, Request(known=known))
    findings: list[Record | ExampleResult] = [*report.records, *report.examples]

    def entries(status: Status) -> list[Entry]:
        return [baseline.entry_of(finding, config.root) for finding in findings if finding.status is status]

    added = [] if prune else entries(Status.FAILED)
    kept = entries(Status.BASELINE)
    baseline.write_baseline(path, [*kept, *added])
    _, dropped = baseline.match(kept, known)
    return Update(report, added, dropped, len(kept) + len(added))
