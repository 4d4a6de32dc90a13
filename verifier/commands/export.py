"""`ruleproof export`."""

import sys
from functools import partial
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
    type=AdapterChoice(partial(names_with, "test writer"), _OURS),
    help="Whom it is for. [default for cases: the compiler that they came from, else cuda]",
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
    """Prints cases as one standalone test file, or proved rules in another compiler's syntax.

    A .case file or a folder of them becomes tests in the compiler's own style, or a CUDA program that
    checks itself. The rules of a .rules file or a folder are printed for the compiler's simplifier.
    The status is 1 if one of several is refused.

    \b
    Examples:
      ruleproof export cases --as tvm > test_cases.py
      ruleproof export my.rules --as halide
    """
    if is_rule_file(path) or (path.is_dir() and _means_rules(path, form)):
        if not form or form not in names_with("spelling") or compilers or rule_paths or load_unproved:
            forms = " or ".join(f"--as {name}" for name in names_with("spelling"))
            raise click.UsageError(f"Rules need {forms}, and take only --accept besides.")
        _print_rules(path, form, accept or ())
    elif accept:
        raise click.UsageError("--accept is for rules, not for a case.")
    else:
        _print_tests(path, form, dict(compilers), rule_paths, load_unproved)


def _means_rules(folder: Path, form: str | None) -> bool:
    from ..replay.cases.corpus import case_files
    from ..support.files import files_under

    has_rules = any(map(is_rule_file, files_under(folder)))
    return (has_rules and form in names_with("spelling")) or not case_files(folder)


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


def _print_tests(
    path: Path, form: str | None, programs: dict[str, str], rules: tuple[Path, ...], unproved: bool
) -> None:
    from ..compiler.backend.kernel import CannotCompile
    from ..replay.cases.corpus import read_corpus
    from ..replay.export import TestWriter, cuda
    from ..support.processes import ExecutionError

    cases = read_corpus(path)
    origins = [name for name in names_with("test writer") if any(c.adapter == name for c in cases.values())]
    if not form and len(origins) > 1:
        raise InputError(f"{path}: its cases come from {' and '.join(origins)}", hint="choose one with --as")
    form = form or next(iter(origins), _OURS)
    for name in programs.keys() - {form}:
        if option := adapter_named(name).runs_with:
            raise click.UsageError(f"{option.flag} needs --as {name}.")
    if (rules or unproved) and form != _OURS:
        raise click.UsageError("--rules and --load-unproved need --as cuda.")
    write: TestWriter = cuda.write_tests if form == _OURS else adapter_named(form).part("test writer")
    arguments = [load_rules(rules, unproved)] if form == _OURS else list(programs.values())
    kept = {}
    for id, case in cases.items():
        try:
            write({id: case}, *arguments)
            kept[id] = case
        except (Unsupported, ExecutionError, CannotCompile) as error:
            lacks = isinstance(error, Unsupported)
            reason = f"a test for {form} cannot have {error}" if lacks else getattr(error, "message", error)
            if len(cases) == 1:
                raise InputError(f"{path}: {reason}", hint="try --as cuda" * lacks) from None
            click.echo(printable(f"refused {id}: {reason}"), err=True)
    if not kept:
        raise InputError(f"{path}: none of its cases makes a test for {form}")
    click.echo(write(kept, *arguments), nl=False)
    sys.exit(0 if len(kept) == len(cases) else 1)
