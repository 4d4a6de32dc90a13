"""`ruleproof repair`."""

import sys
from pathlib import Path
from typing import Any

import click

from ..ir.source import InputError, is_rule_file, read_source
from ..report.wording import counted
from ..support.files import write_atomically
from ..verification.results import ProofOptions
from ..verification.run import Run, Selection, need_rules
from .options import config_option, configured, jobs_option, project, read_options, rule_options


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--only", metavar="GLOB", multiple=True, help="Repair only the rules whose id matches.")
@click.option("--write", is_flag=True, help="Put the repairs into the .rules files.")
@config_option
@rule_options
@jobs_option
def repair(
    paths: tuple[Path, ...],
    form: str,
    only: tuple[str, ...],
    write: bool,
    config_file: Path | None,
    timeout: float,
    jobs: int | None,
    **fields: Any,
) -> None:
    """Proposes a precondition for each refuted rule, and proves the rule with it.

    PATH is as for `verify`. Exits 0 if each rule holds, has a waiver or got a repair, 1 if one is
    left, and 2 on bad input.

    \b
    Example:
      ruleproof repair my.rules --write
    """
    from ..advice.repair import Repair, editing, proposals
    from ..report.terminal import print_lines

    config = project(paths, config_file)
    reading, timeout = configured(config, read_options(**fields), timeout)
    if not (paths or config.paths):
        raise click.UsageError("give a PATH, or run `ruleproof init` to configure the project's sources.")
    run = Run(paths or config.paths, reading, ProofOptions(timeout, jobs or config.jobs))
    sites = run.matching(only)
    files = [file for file in dict.fromkeys(site.file for site in sites) if is_rule_file(file)]
    if write and not files:
        raise InputError("--write changes only .rules files", hint="leave it out, and add each guard by hand")
    sources = [read_source(Path(file)) for file in files if write]
    report = run.report(sites)
    need_rules(report, Selection())
    found = proposals.proposals(run, report.records)
    if form == "json":
        click.echo(proposals.as_json(found))
    else:
        print_lines(proposals.as_lines(found, report.records))
    unwaived = [proposal for proposal in found if proposal.site.waiver is None]
    for source in sources:
        if repairs := {s.id: r for s, r in unwaived if s.file == source.path and isinstance(r, Repair)}:
            write_atomically(Path(source.path), editing.repaired_file(source, repairs))
            click.echo(
                f"wrote {counted(len(repairs), 'repair')} to {click.format_filename(source.path)}", err=True
            )
    sys.exit(1 if any(isinstance(proposal.repair, str) for proposal in unwaived) else 0)
