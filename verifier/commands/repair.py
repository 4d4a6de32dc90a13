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
from .options import config_option, configured, jobs_option, kind_option, project, read_options, rule_options


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--only", metavar="GLOB", multiple=True, help="Repair only the rules whose id matches.")
@kind_option
@click.option("--write", is_flag=True, help="Put the repairs into the .rules files.")
@click.option(
    "--patch",
    "patch_file",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the repairs of C++ and .rules files as a patch for `git apply`.",
)
@config_option
@rule_options
@jobs_option
def repair(
    paths: tuple[Path, ...],
    form: str,
    only: tuple[str, ...],
    kinds: tuple[str, ...],
    write: bool,
    patch_file: Path | None,
    config_file: Path | None,
    timeout: float,
    jobs: int | None,
    **fields: Any,
) -> None:
    """Proposes a precondition for each refuted rule, and proves the rule with it.

    PATH is as for `verify`. Exits 0 if each rule holds, has a waiver or got a repair, 1 if one is
    left, and 2 on bad input.

    \b
    Examples:
      ruleproof repair my.rules --write
      ruleproof repair path/to/tvm --patch guards.patch
    """
    from ..advice.repair import Repair, diffs, proposals, showing
    from ..report.terminal import print_lines

    config = project(paths, config_file)
    reading, timeout = configured(config, read_options(**fields), timeout)
    if not (paths or config.paths):
        raise click.UsageError("give a PATH, or run `ruleproof init` to configure the project's sources.")
    run = Run(paths or config.paths, reading, ProofOptions(timeout, jobs or config.jobs))
    sites = run.matching(only, kinds)
    files = [file for file in dict.fromkeys(site.file for site in sites) if is_rule_file(file)]
    if write and patch_file:
        raise click.UsageError("give --write or --patch: the patch would not apply to the written files.")
    if write and not files:
        raise InputError("--write changes only .rules files", hint="use --patch FILE, and then `git apply`")
    sources = [read_source(Path(file)) for file in files]
    report = run.report(sites)
    need_rules(report, Selection())
    found = proposals.proposals(run, report.records)
    if form == "json":
        click.echo(showing.as_json(found))
    else:
        print_lines(showing.as_lines(found, report.records))
    repaired = proposals.repaired_files(found, sources) if write or patch_file else {}
    if patch_file and repaired:
        write_atomically(patch_file, diffs.patch(repaired), "the patch")
        name, root = map(click.format_filename, (patch_file, diffs.root_of(repaired)))
        click.echo(f"wrote {name}: give it to `git apply` in {root}", err=True)
    elif patch_file:
        click.echo("note: nothing can be patched, so no patch was written", err=True)
    unwaived = [proposal for proposal in found if proposal.site.waiver is None]
    for file in (file for file in files if write and file in repaired):
        write_atomically(Path(file), repaired[file])
        count = sum(site.file == file and isinstance(answer, Repair) for site, answer, _ in unwaived)
        click.echo(f"wrote {counted(count, 'repair')} to {click.format_filename(file)}", err=True)
    sys.exit(1 if any(isinstance(proposal.repair, str) for proposal in unwaived) else 0)
