"""The options that say how a report is written."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import click

from verifier.commands.options import Command
from verifier.ir.source import InputError
from verifier.report.formats import FORMATS, render
from verifier.report.record import Report

Output = tuple[str, Path]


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
    return form(outputs(verbose(command)))


def finish(report: Report, form: str, outputs: Sequence[Output], verbose: bool) -> NoReturn:
    if form == "text":
        from verifier.report.terminal import print_lines, report_lines

        print_lines(report_lines(report, verbose))
    else:
        # As bytes, since these formats are UTF-8 whatever the locale is.
        click.echo(render(report, form).encode())
    for file_form, path in outputs:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{render(report, file_form)}\n", encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: cannot write the report: {error.strerror}") from None
    sys.exit(0 if report.passes else 1)
