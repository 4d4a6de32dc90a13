"""`ruleproof export`."""

import sys
from pathlib import Path

import click

from ..ir.rule import Unsupported
from ..ir.source import InputError, is_rule_file
from .compiling import CompilerCommand, load_rules, loader_options, printable
from .options import accept_option

_SIMPLIFIERS = ("tvm", "halide")
_FORMS = (*_SIMPLIFIERS, "llvm", "cuda")


@click.command(cls=CompilerCommand)
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--as",
    "form",
    type=click.Choice(_FORMS),
    help="Whom it is for. [default for a case: the compiler that it came from, else cuda]",
)
@click.option("--llc", metavar="PROGRAM", help="With --as llvm: run this llc's code, and reject it if wrong.")
@accept_option
@loader_options
def export(
    path: Path,
    form: str | None,
    llc: str | None,
    accept: tuple[str, ...] | None,
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
) -> None:
    """Prints a case as a standalone test, or proved rules in another compiler's syntax.

    A .case file becomes a pytest for TVM, a C++ test for Halide, a lit test for LLVM, or a CUDA
    program that checks itself. The rules of a .rules file or a folder are printed for TVM or Halide;
    the status is 1 if one of them is refused.

    \b
    Examples:
      ruleproof export cases/truncdiv_ramp.case --as tvm > test_ramp.py
      ruleproof export my.rules --as halide
    """
    if is_rule_file(path) or path.is_dir():
        if form not in _SIMPLIFIERS or llc or rule_paths or load_unproved:
            raise click.UsageError("Rules need --as tvm or --as halide, and take only --accept besides.")
        _print_rules(path, form, accept or ())
    elif accept:
        raise click.UsageError("--accept is for rules, not for a case.")
    else:
        click.echo(_test(path, form, llc, rule_paths, load_unproved), nl=False)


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


def _test(path: Path, form: str | None, llc: str | None, rules: tuple[Path, ...], unproved: bool) -> str:
    from ..adapters.halide import regression_test as halide
    from ..adapters.llvm import regression_test as llvm
    from ..adapters.llvm.driver import Llc
    from ..adapters.tvm import regression_test as tvm
    from ..replay.cases.reader import read_case
    from ..replay.export import cuda
    from ..support.processes import ExecutionError

    case = read_case(path)
    form = form or (case.origin.source if case.origin and case.origin.source in _FORMS else "cuda")
    if llc and form != "llvm":
        raise click.UsageError("--llc needs --as llvm.")
    if (rules or unproved) and form != "cuda":
        raise click.UsageError("--rules and --load-unproved need --as cuda.")
    try:
        if form == "cuda":
            return cuda.write_test(case, load_rules(rules, unproved))
        if form == "llvm":
            return llvm.write_test(case, Llc(llc) if llc else None)
        return tvm.write_test(case) if form == "tvm" else halide.write_test(case)
    except Unsupported as error:
        raise InputError(f"{path}: a test for {form} cannot have {error}", hint="try --as cuda") from None
    except ExecutionError as error:
        raise InputError(f"{path}: {error}") from None
