"""`ruleproof init` and `ruleproof baseline`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..gate import adoption
from ..gate.baseline import read_baseline
from ..ir.source import InputError
from ..prover.outcome import Verdict
from ..report import wording
from ..support.files import anchored
from ..verification.results import ProofOptions
from ..verification.run import Run
from .adapters import program_options
from .options import (
    accept_option,
    config_option,
    exclude_option,
    jobs_option,
    project,
    read_options,
    rule_options,
)


@click.command()
@click.argument(
    "root", metavar="[DIR]", default=".", type=click.Path(path_type=Path, exists=True, file_okay=False)
)
@exclude_option
@accept_option
@rule_options
@jobs_option
def init(
    root: Path,
    exclude: tuple[str, ...],
    accept: tuple[str, ...] | None,
    timeout: float,
    jobs: int | None,
    **fields: Any,
) -> None:
    """Sets up the gate in a checkout: writes ruleproof.toml, and a baseline of today's findings.

    \b
    Example:
      ruleproof init path/to/tvm
    """
    adoption.check_unconfigured(root)
    reading = read_options(exclude=anchored(root, exclude), **fields)
    run = Run([Path(os.path.relpath(root))], reading, ProofOptions(timeout, jobs))
    config, update = adoption.initialise(root, run, exclude, accept or ())
    _print(
        wording.totals(update.report),
        *_unknown_note(update),
        f"wrote {config.file}, which covers the whole folder",
        f"wrote {config.baseline} with {wording.counted(update.total, 'finding')}",
        "Commit both. From now on, `ruleproof verify` fails only on new faults.",
    )


@click.command()
@click.option("--prune", is_flag=True, help="Only drop the findings that are gone. Accept no new one.")
@config_option
@jobs_option
@program_options("reads_with", "programs")
def baseline(
    prune: bool, config_file: Path | None, jobs: int | None, programs: tuple[tuple[str, str], ...]
) -> None:
    """Records today's findings in the project's baseline, and lists what that changes.

    \b
    Example:
      ruleproof baseline --prune
    """
    config = project((), config_file)
    if not config.file:
        raise InputError("no ruleproof.toml is here or above", hint="run `ruleproof init`")
    if not (path := config.baseline):
        raise InputError(f"{config.file}: it names no baseline", hint='add baseline = "ruleproof.baseline"')
    known = read_baseline(path).entries if prune or os.path.exists(path) else []
    run = Run(
        config.paths,
        replace(config.reading, programs=programs),
        ProofOptions(config.timeout, jobs or config.jobs),
    )
    update = adoption.update_baseline(run, config, path, known, prune)
    changes = [("dropped", entry) for entry in update.dropped] + [("added", entry) for entry in update.added]
    _print(
        *(f"{entry.file}: {change} ({entry.verdict}): {entry.rule}" for change, entry in changes),
        *_unknown_note(update),
        f"wrote {path} with {wording.counted(update.total, 'finding')}",
    )


def _unknown_note(update: adoption.Update) -> Iterator[str]:
    if count := sum(entry.verdict == Verdict.UNKNOWN for entry in update.added):
        yield f"note: {wording.counted(count)} ran out of budget; a larger `timeout` may decide them"


def _print(*lines: str) -> None:
    for line in lines:
        click.echo(wording.printable(wording.one_line(line)))
