"""`ruleproof merge`."""

from pathlib import Path

import click

from .reporting import Output, ReportingCommand, finish, report_options


@click.command(cls=ReportingCommand)
@click.argument("paths", metavar="REPORT...", nargs=-1, required=True, type=click.Path(path_type=Path))
@report_options
def merge(paths: tuple[Path, ...], form: str, outputs: list[Output], verbose: bool) -> None:
    """Joins the JSON reports of all the shards of a run, and exits as the whole run would.

    A missing, repeated or foreign shard is an error.

    \b
    Example:
      ruleproof merge shard-*.json --report html=report.html
    """
    from ..report import merging

    finish(merging.merge(paths), form, outputs, verbose)
