"""`ruleproof verify`."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..gate.judging import Request, judge, known_findings
from ..report.formats import WITH_TREES
from ..report.record import Report
from ..report.wording import counted
from ..support.files import anchored
from ..verification.results import ProofOptions
from ..verification.run import Run, Selection
from .adapters import Command, program_options
from .options import (
    accept_option,
    config_option,
    configured,
    exclude_option,
    jobs_option,
    kind_option,
    open_run,
    project,
    read_options,
    rule_options,
    with_options,
)
from .reporting import Output, ReportingCommand, finish, report_options

if TYPE_CHECKING:
    from ..replay.reproduce import Reproducer


def _shard(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write I/N with I from 1 to N, such as 1/4.")
    return int(found[1]), int(found[2])


def gate_options(command: Command) -> Command:
    """Those that `verify` and `validate` share. The command hands them to `run_gate`."""
    return with_options(
        command,
        report_options,
        click.option("--only", metavar="GLOB", multiple=True, help="Check only the rules whose id matches."),
        click.option(
            "--since", metavar="GIT_REF", help="Check only the rules whose meaning differs from there."
        ),
        exclude_option,
        config_option,
        click.option("--no-baseline", is_flag=True, help="Fail on the findings in the baseline too."),
        click.option(
            "--cross-check",
            is_flag=True,
            help="Have a second solver confirm each proof. Exits 3 if it denies one.",
        ),
        jobs_option,
        click.option(
            "--shard", metavar="I/N", default="1/1", callback=_shard, help="Check the I-th of N equal shares."
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Prove on the Dask cluster at this address."),
        click.option(
            "--save-cases",
            "cases",
            metavar="DIR",
            type=click.Path(path_type=Path, file_okay=False),
            help="Save new counterexamples, and the edge cases of proved .rules, as regression cases.",
        ),
        program_options("runs_with", "compilers"),
    )


@click.command(cls=ReportingCommand)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@gate_options
@kind_option
@accept_option
@rule_options
@click.option("--no-edge-cases", is_flag=True, help="Have --save-cases save counterexamples only.")
@click.option(
    "--reproduce",
    is_flag=True,
    help="Try each counterexample to an imported rule on its compiler, as installed.",
)
def verify(paths: tuple[Path, ...], **options: Any) -> None:
    """Proves every rule under each PATH, or the project's sources, or the current folder.

    PATH is a .rules file, a folder of them, or a compiler's checkout or one of its
    sources. Exits 0 if all rules pass, 1 if one fails, and 2 on bad input.

    \b
    Example:
      ruleproof verify path/to/Halide --types i32 --only 'Simplify_Div.cpp:*'
    """
    run_gate(paths, **options)


def run_gate(
    paths: Sequence[Path],
    form: str,
    outputs: list[Output],
    verbose: bool,
    only: tuple[str, ...],
    since: str | None,
    exclude: tuple[str, ...],
    config_file: Path | None,
    no_baseline: bool,
    cross_check: bool,
    timeout: float,
    jobs: int | None,
    shard: tuple[int, int],
    scheduler: str | None,
    cases: Path | None,
    kinds: tuple[str, ...] = (),
    accept: tuple[str, ...] | None = None,
    no_edge_cases: bool = False,
    reproduce: bool = False,
    **fields: Any,
) -> None:
    config = project(paths, config_file)
    reading, timeout = configured(config, read_options(exclude=anchored(Path(), exclude), **fields), timeout)
    known = [] if no_baseline else known_findings(config)
    proving = ProofOptions(timeout, jobs or config.jobs, scheduler, cross_check)
    run = open_run(paths, config, reading, proving, shipped=since is None)
    with_trees = not WITH_TREES.isdisjoint([form, *dict(outputs)])
    selection = Selection(only, shard, reproduce, kinds)
    report = judge(run, config, Request(selection, since, known, with_trees, accept, with_causes=True))
    if reproduce or cases:
        from ..replay.reproduce import Reproducer

        with closing(Reproducer(dict(reading.compilers), reproduce)) as reproducer:
            if reproduce:
                found = reproducer.entries(report.records)
                report = report._replace(
                    records=[r._replace(reproduction=found.get(r.site)) for r in report.records]
                )
            if cases:
                _save_cases(report, run, cases, config.corpus, reproducer, with_edges=not no_edge_cases)
    finish(report, form, outputs, verbose)


def _save_cases(
    report: Report, run: Run, folder: Path, corpus: Path | None, reproducer: "Reproducer", with_edges: bool
) -> None:
    from ..replay.cases.case import NOT_REPRODUCED
    from ..replay.cases.reader import read_case
    from ..replay.cases.saving import save_cases

    # There a recorded fault's case is an expected failure. Any other folder is for what is new.
    with_known = corpus is not None and folder.resolve().is_relative_to(corpus.resolve())
    # A proved imported rule gives no case, so a unit without a new fault is not read again.
    wanted = [
        r
        for r in report.records
        if (with_known or not r.in_baseline)
        and not r.accepted
        and (r.result.refuted or (with_edges and r.site.name))
    ]
    saved = save_cases([record._replace(rule=run.rule(record.site)) for record in wanted], folder, reproducer)
    click.echo(f"saved {counted(len(saved), 'new case')} in {click.format_filename(folder)}", err=True)
    if count := sum(read_case(path).status.startswith(NOT_REPRODUCED) for path in saved):
        click.echo(
            f"note: {count} of them may pass: their `status` says `{NOT_REPRODUCED}`, and why", err=True
        )
