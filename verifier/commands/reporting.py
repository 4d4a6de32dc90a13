"""The options that say how a report is written."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import click

from ..ir.source import InputError
from ..report.formats import FORMATS, render
from ..report.record import Report
from ..support.files import is_stream, write_atomically
from .adapters import Command

Output = tuple[str, Path]

_SHOWS_ALL = "ruleproof.shows_all"


def _outputs(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> list[Output]:
    pairs = [text.partition("=")[::2] for text in texts]
    if not all(form in FORMATS and file for form, file in pairs):
        raise click.BadParameter(f"write FORMAT=FILE, where FORMAT is one of {', '.join(FORMATS)}.")
    return [(form, Path(file)) for form, file in pairs]


def report_options(command: Command) -> Command:
    """The command gets `form`, `outputs` and `verbose`, for `finish`."""
    form = click.option(
        "--format",
        "form",
        type=click.Choice(list(FORMATS)),
        default="text",
        show_default=True,
        help="What goes to stdout.",
    )
    outputs = click.option(
        "--report",
        "outputs",
        metavar="FORMAT=FILE",
        multiple=True,
        callback=_outputs,
        help="Write a report to a file too, such as html=report.html.",
    )
    verbose = click.option(
        "--verbose", "-v", is_flag=True, help="List the rules that pass too, with what they assume."
    )
    shows_all = click.option(
        "--all",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _, given: context.meta.update({_SHOWS_ALL: given}),
        help="Show every finding in full, and not one for each cause.",
    )
    return form(outputs(verbose(shows_all(command))))


class ReportingCommand(click.Command):
    """First removes the JSON reports that it is to write, so that a failed run leaves none to merge."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A parser of its own, since a mistake in any other option fails the run too.
        lenient = click.Command(
            None, params=[click.Option(["--report"], multiple=True)], add_help_option=False
        ).make_context(
            None, list(args), ignore_unknown_options=True, allow_extra_args=True, resilient_parsing=True
        )
        if not ctx.resilient_parsing and set(args).isdisjoint(ctx.help_option_names):
            # `merge` may be told to write over one of its inputs.
            inputs = set(map(os.path.realpath, lenient.args))
            for form, _, file in (text.partition("=") for text in lenient.params["report"] or ()):
                if form == "json" and os.path.realpath(file) not in inputs:
                    _discard(Path(file))
        return super().parse_args(ctx, args)


def _discard(path: Path) -> None:
    if not os.path.exists(path) or is_stream(path):
        return
    from ..report.merging import read_report

    try:
        read_report(path, thoroughly=False)
    except InputError:
        # It is no report, so it is not ours to remove.
        return
    os.unlink(os.path.realpath(path))


def finish(report: Report, form: str, outputs: Sequence[Output], verbose: bool) -> NoReturn:
    report = report._replace(shows_all=click.get_current_context().meta.get(_SHOWS_ALL, False))
    try:
        if form == "text":
            from ..report.terminal import print_lines, report_lines

            print_lines(report_lines(report, verbose))
        else:
            # As bytes, since these formats are UTF-8 whatever the locale is.
            click.echo(render(report, form).encode())
    finally:
        # Even if stdout is full or closed.
        for file_form, path in outputs:
            write_atomically(path, f"{render(report, file_form)}\n", "the report")
    sys.exit(0 if report.passes else 1)
