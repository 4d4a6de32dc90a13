"""`ruleproof bug-report`."""

import os
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ..gate.judging import Request, judge
from ..ir.source import InputError
from ..report.wording import counted, printable
from ..support.files import write_atomically
from ..verification.results import ProofOptions
from ..verification.run import Selection
from .adapters import program_options
from .options import (
    accept_option,
    config_option,
    configured,
    jobs_option,
    kind_option,
    open_run,
    project,
    read_options,
    rule_options,
)


@click.command("bug-report")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--to",
    "folder",
    metavar="DIR",
    default="bug-reports",
    show_default=True,
    type=click.Path(path_type=Path, file_okay=False),
    help="Where each report gets a folder.",
)
@click.option("--force", is_flag=True, help="Replace the files of reports that are there already.")
@click.option("--no-patch", is_flag=True, help="Seek no repairs, which takes longest.")
@click.option("--only", metavar="GLOB", multiple=True, help="Report only the rules whose id matches.")
@kind_option
@config_option
@accept_option
@rule_options
@jobs_option
@program_options("runs_with", "compilers")
def bug_report(
    paths: tuple[Path, ...],
    folder: Path,
    force: bool,
    no_patch: bool,
    only: tuple[str, ...],
    kinds: tuple[str, ...],
    config_file: Path | None,
    accept: tuple[str, ...] | None,
    timeout: float,
    jobs: int | None,
    compilers: tuple[tuple[str, str], ...],
    **fields: Any,
) -> None:
    """Writes a bug report for each cause of findings that the installed compiler shows. It sends nothing.

    A report has the version, a standalone reproducer, right and wrong values, the other places with
    that cause, and a proved patch if one is found. PATH is as for `verify`. Exits 1 if there are
    findings and none is reproduced.

    \b
    Example:
      ruleproof bug-report path/to/tvm --to reports
    """
    from ..advice.repair.proposals import proposals
    from ..gate import bug_reports
    from ..replay.reproduce import Reproducer

    config = project(paths, config_file)
    reading, timeout = configured(config, read_options(**fields), timeout)
    run = open_run(paths, config, reading, ProofOptions(timeout, jobs or config.jobs), shipped=False)
    selection = Selection(only, with_rules=True, kinds=kinds)
    report = judge(run, config, Request(selection, accept=accept, with_causes=True))
    subjects = bug_reports.subjects(report.records)
    if not force:
        _refuse_to_replace(folder / subject.name for subject in subjects)
    programs = dict((*config.programs, *compilers))
    with closing(Reproducer(programs, with_runs=False, by_cause=True)) as reproducer:
        answers = bug_reports.evidence(subjects, reproducer, programs)
    sites = {site[:3]: site for site in run.sites}
    for subject, shown in zip(subjects, answers, strict=True):
        if isinstance(shown, str):
            click.echo(printable(f"no report of {subject.name}: {shown}"))
            continue
        # The run does not know the waivers of the configuration.
        plain = [record._replace(site=sites[record.site[:3]]) for record in subject.group.records]
        files = bug_reports.files(subject, shown, [] if no_patch else proposals(run, plain))
        own = folder / subject.name
        for name, data in files.items():
            write_atomically(own / name, data, "the bug report")
        if bug_reports.PATCH not in files:
            # That of an earlier report would belie this one.
            (own / bug_reports.PATCH).unlink(missing_ok=True)
        findings = counted(len(subject.group.records), "finding")
        click.echo(f"{click.format_filename(own)}: {', '.join(files)} ({findings})")
    total = sum(bool(r.result.counterexample) and not r.accepted for r in report.records)
    if left_out := total - sum(len(subject.group.records) for subject in subjects):
        click.echo(f"note: no compiler can be run for {counted(left_out, 'finding')}")
    written = sum(not isinstance(shown, str) for shown in answers)
    click.echo(f"{counted(total, 'finding')}: wrote {counted(written, 'bug report')}, and sent nothing")
    sys.exit(1 if total and not written else 0)


def _refuse_to_replace(folders: Iterable[Path]) -> None:
    for folder in filter(os.path.lexists, folders):
        raise InputError(f"{folder}: it exists", hint="choose another folder with --to, or pass --force")
