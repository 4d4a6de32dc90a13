"""`ruleproof verify`."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from verifier.commands.options import read_options, rule_options
from verifier.report.as_json import report_json
from verifier.verification import run
from verifier.verification.results import ProofOptions


def _shard(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write I/N with I from 1 to N, such as 1/4.")
    return int(found[1]), int(found[2])


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--verbose", "-v", is_flag=True, help="List the rules that pass too, with what they assume.")
@click.option("--only", metavar="GLOB", multiple=True, help="Check only the rules whose id matches.")
@rule_options
@click.option(
    "--jobs", "-j", metavar="N", type=click.IntRange(min=1), help="Worker processes. [default: all cores]"
)
@click.option(
    "--shard", metavar="I/N", default="1/1", callback=_shard, help="Check the I-th of N equal shares."
)
@click.option("--scheduler", metavar="ADDRESS", help="Prove on the Dask cluster at this address.")
def verify(
    paths: tuple[Path, ...],
    form: str,
    verbose: bool,
    only: tuple[str, ...],
    timeout: float,
    jobs: int | None,
    shard: tuple[int, int],
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Proves every rule under each PATH, or the shipped rules.

    PATH is a .rules file, a folder of them, or a TVM, Halide or LLVM checkout or one of its rule
    sources. Exits 0 if all rules pass, 1 if one fails, and 2 on bad input.

    \b
    Example:
      ruleproof verify path/to/Halide --types i32 --only 'Simplify_Div.cpp:*'
    """
    proving = ProofOptions(timeout, jobs, scheduler)
    report = run.verify(paths, read_options(**reading), proving, run.Selection(only, shard))
    if form == "json":
        click.echo(report_json(report))
    else:
        from verifier.report.terminal import print_lines, report_lines

        print_lines(report_lines(report, verbose))
    sys.exit(0 if report.passes else 1)
