"""`ruleproof validate`."""

from pathlib import Path
from typing import Any

import click

from ..ir.source import InputError
from ..support.files import anchored, files_under
from ..support.registry import adapters
from .adapters import AdapterChoice
from .options import cache_option, timeout_option
from .reporting import ReportingCommand
from .verify import gate_options, run_gate


def _targets() -> list[str]:
    return list(dict.fromkeys(target for adapter in adapters() for target in adapter.validated_targets))


@click.command(cls=ReportingCommand)
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--target",
    type=AdapterChoice(_targets),
    help="The code to check. [default: the first configured target, else the file's, else ptx]",
)
@click.option("--code", metavar="FILE", help="Check this code, and run no compiler.")
@click.option(
    "--llc-options", "flags", metavar="TEXT", default="", help="For llc: -mcpu, -mattr, and -O0 to -O3."
)
@gate_options
@timeout_option
@cache_option
def validate(paths: tuple[Path, ...], target: str | None, flags: str, **options: Any) -> None:
    """Proves that the code which llc makes of each function refines the function's LLVM IR.

    FILE is a .ll file, or a folder of them. Exits 0 if all functions pass, 1 if one fails,
    and 2 on bad input.

    \b
    Example:
      ruleproof validate functions.ll --target xtensa --llc llc-22
    """
    files = [file for path in paths for file in _files(path, anchored(Path(), options["exclude"]))]
    if options["code"] and (files[1:] or options["compilers"] or flags):
        raise click.UsageError("--code is the code of one file, in place of what a compiler makes of it.")
    run_gate(files, targets=(target,) if target else (), compiler_options=tuple(flags.split()), **options)


def _files(path: Path, exclude: tuple[str, ...]) -> list[Path]:
    suffixes = [adapter.function_suffix for adapter in adapters() if adapter.function_suffix]
    files = [
        file for file in (files_under(path, exclude) if path.is_dir() else [path]) if file.suffix in suffixes
    ]
    if not files:
        raise InputError(f"{path}: no functions found", hint=f"give a {' or '.join(suffixes)} file")
    return files
