"""Writes a project's configuration and its baseline."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..ir.source import InputError
from ..prover.outcome import DEFAULT_TIMEOUT
from ..report.record import BaselineEntry, Record, Report, Status
from ..support.files import write_atomically
from ..verification.run import Run
from . import baseline, extent
from . import config as configuration
from .config import Config
from .excusing import Finding, with_baseline
from .judging import Request, judge, waivers_of


class Update(NamedTuple):
    report: Report
    added: list[BaselineEntry]
    dropped: list[BaselineEntry]
    total: int


def check_unconfigured(root: Path) -> None:
    if existing := configuration.config_in(root):
        hint = "to record today's findings again, run `ruleproof baseline`"
        raise InputError(f"{existing.file}: the project is already configured", hint=hint)
    if os.path.lexists(root / baseline.FILE_NAME):
        raise InputError(f"{root / baseline.FILE_NAME}: it already exists", hint="remove it to start again")


def initialise(
    root: Path, run: Run, exclude: Sequence[str], accept: tuple[str, ...]
) -> tuple[Config, Update]:
    import tomli_w

    reading = run.reading
    settings: dict[str, Any] = {
        "version": configuration.VERSION,
        # The whole tree, so that the gate sees rules wherever they are added.
        "sources": ["."],
        "exclude": list(exclude),
        "types": reading.types and [str(type) for type in sorted(reading.types)],
        "strict-overflow": reading.strict_overflow,
        "strict-float": reading.strict_float,
        "strict-context": reading.strict_context,
        "run-python": reading.run_python,
        "accept": list(map(str, accept)),
        "timeout": run.proving.timeout != DEFAULT_TIMEOUT and run.proving.timeout,
        "baseline": baseline.FILE_NAME,
        "corpus": configuration.CORPUS,
        # The one target that needs no toolchain.
        "targets": ["ptx"],
    }
    file = root / configuration.FILE_NAME
    update = update_baseline(run, Config(file, accept=accept), root / baseline.FILE_NAME, [], prune=False)
    try:
        write_atomically(file, tomli_w.dumps({key: value for key, value in settings.items() if value}))
    except BaseException:
        (root / baseline.FILE_NAME).unlink()
        raise
    return configuration.read_config(file), update


def update_baseline(
    run: Run, config: Config, path: Path, known: Sequence[BaselineEntry], prune: bool
) -> Update:
    """With `prune`, no finding is added."""
    judged = judge(run, config, Request())
    report, matching = with_baseline(judged, run, config, known, waivers_of(run, config))
    findings: list[Finding] = [*report.records, *report.examples]
    kept = [finding for finding in findings if finding.status is Status.BASELINE]
    new = [] if prune else [finding for finding in findings if finding.status is Status.FAILED]
    extents = extent.extents(run, [finding.site for finding in (*kept, *new) if isinstance(finding, Record)])

    def entries(chosen: list[Finding]) -> list[BaselineEntry]:
        return [
            baseline.entry_of(f, config.root)._replace(
                extent=extents[f.site] if isinstance(f, Record) else ""
            )
            for f in chosen
        ]

    # Pruning leaves the entry of a fault that has grown as it is, for when the growth is undone.
    staying = [*entries(kept), *(entry for _, entry in matching.grown if prune)]
    cases = baseline.read_baseline(path).cases if os.path.exists(path) else ()
    baseline.write_baseline(path, baseline.Baseline([*staying, *entries(new)], baseline.tool(), cases))
    passing = [baseline.entry_of(f, config.root) for f in matching.excused if f.status is not Status.FAILED]
    outgrown = [entry for _, entry in matching.grown if not prune]
    return Update(report, entries(new), [*matching.unused, *passing, *outgrown], len(staying) + len(new))
