"""`ruleproof export`."""

import sys
from pathlib import Path

import click

from ..ir.rule import Unsupported
from ..ir.source import InputError, is_rule_file
from ..support.registry import adapter_named, names_with
from .adapters import AdapterChoice, program_options
from .compiling import CompilerCommand, load_rules, loader_options, printable
from .options import accept_option

_OURS = "cuda"


@click.command(cls=CompilerCommand)
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--as",
    "form",
    type=AdapterChoice("test writer", _OURS),
    help="Whom it is for. [default for a case: the compiler that it came from, else cuda]",
)
@program_options("runs_with", "compilers")
@accept_option
@loader_options
def export(
    path: Path,
    form: str | None,
    compilers: tuple[tuple[str, str], ...],
    accept: tuple[str, ...] | None,
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
) -> None:
    """Prints a case as a standalone test, or proved rules in another compiler's syntax.

    A .case file becomes a test in the compiler's own style, or a CUDA program that checks itself.
    The rules of a .rules file or a folder are printed for the compiler's simplifier;
    the status is 1 if one of them is refused.

    \b
    Examples:
      ruleproof export cases/truncdiv_ramp.case --as tvm > test_ramp.py
      ruleproof export my.rules --as halide
    """
    if is_rule_file(path) or path.is_dir():
        if not form or form not in names_with("spelling") or compilers or rule_paths or load_unproved:
            forms = " or ".join(f"--as {name}" for name in names_with("spelling"))
            raise click.UsageError(f"Rules need {forms}, and take only --accept besides.")
        _print_rules(path, form, accept or ())
    elif accept:
        raise click.UsageError("--accept is for rules, not for a case.")
    else:
        click.echo(_test(path, form, dict(compilers), rule_paths, load_unproved), nl=False)


def _print_rules(path: Path, compiler: str, accept: tuple[str, ...]) -> None:
    from ..advice.export import export_rule
    from ..compiler.admission import read

    printed, rules = 0, read([path])
    for rule in rules:
        try:
            text = export_rule(rule, compiler, accept=accept)
        except Unsupported as reason:
            click.echo(printable(f"{rule.file}:{rule.line}: refused {rule.id}: {reason}"), err=True)
        else:
            click.echo("\n" * bool(printed) + text.rstrip("\n"))
            printed += 1
    sys.exit(0 if printed == len(rules) else 1)


def _test(
    path: Path, form: str | None, programs: dict[str, str], rules: tuple[Path, ...], unproved: bool
) -> str:
    from ..replay.cases.reader import read_case
    from ..replay.export import TestWriter, cuda
    from ..support.processes import ExecutionError

    case = read_case(path)
    form = form or (
        case.origin.source if case.origin and case.origin.source in names_with("test writer") else _OURS
    )
    for name in programs.keys() - {form}:
        if option := adapter_named(name).runs_with:
            raise click.UsageError(f"{option.flag} needs --as {name}.")
    if (rules or unproved) and form != _OURS:
        raise click.UsageError("--rules and --load-unproved need --as cuda.")
    try:
        if form == _OURS:
            return cuda.write_test(case, load_rules(rules, unproved))
        write: TestWriter = adapter_named(form).part("test writer")
        return write(case, *programs.values())
    except Unsupported as error:
        raise InputError(f"{path}: a test for {form} cannot have {error}", hint="try --as cuda") from None
    except ExecutionError as error:
        raise InputError(f"{path}: {error}") from None
