"""The command line. It holds click code and nothing else."""

import os
import sys
import traceback
from contextlib import suppress
from functools import partial
from typing import Any

import click

from ..ir.source import InputError
from ..prover.outcome import InternalError
from ..support.limits import lifted_limits, with_room_for_frames
from .bug_report import bug_report
from .compile import compile_command
from .doctor import doctor
from .explain import explain
from .export import export
from .fuzz import fuzz
from .init import baseline, init
from .lint import lint
from .merge import merge
from .repair import repair
from .replay import replay
from .run import run
from .simplify import simplify
from .validate import validate
from .verify import verify

BAD_INPUT, INTERNAL_ERROR, INTERRUPTED = 2, 3, 130


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            with lifted_limits():
                return with_room_for_frames(partial(super().main, *arguments, **options))
        except OSError as error:
            place = (
                f"{click.format_filename(error.filename)}: " if error.filename else "input or output failed: "
            )
            with suppress(OSError):
                click.echo(f"error: {place}{error.strerror or error}", err=True)
            _drop_unwritten_output()
            sys.exit(BAD_INPUT)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(str(error), err=True)
            sys.exit(BAD_INPUT)
        except InternalError as error:
            traceback.print_exception(error)
            click.echo(
                f"INTERNAL ERROR {error}\nThis is a bug in ruleproof. Trust nothing from this run.", err=True
            )
            sys.exit(INTERNAL_ERROR)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(INTERRUPTED)


def _drop_unwritten_output() -> None:
    """Python would try a full stream again as it exits, and complain once more."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(
    cls=_Commands,
    commands=[
        verify,
        validate,
        init,
        baseline,
        merge,
        repair,
        bug_report,
        lint,
        simplify,
        compile_command,
        run,
        replay,
        fuzz,
        explain,
        export,
        doctor,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="ruleproof", prog_name="ruleproof")
def main() -> None:
    """Proves the rewrite rules of compilers with Z3.

    \b
    Example:
      ruleproof verify path/to/tvm
    """
