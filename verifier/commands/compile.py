"""`ruleproof compile`."""

from pathlib import Path

import click

from ..support.targets import TARGETS
from .compiling import CompilerCommand, expression_options, load_rules, loader_options


@click.command("compile", cls=CompilerCommand)
@expression_options
@click.option("--target", required=True, type=click.Choice(TARGETS), help="The language of the kernel.")
@loader_options
@click.option("--trace", is_flag=True, help="List the rules that fired, on stderr.")
def compile_command(
    expression: str,
    declarations: tuple[str, ...],
    target: str,
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
    trace: bool,
) -> None:
    """Prints a kernel that computes EXPR, made with proved rules alone.

    The kernel is `compute(input..., out, count)`. It takes an array for each variable that it reads, and
    computes `count` results. It needs no toolchain.

    \b
    Example:
      ruleproof compile 'floordiv(x, 3) + 1' --var 'x: int in [-100, 100]' --target ptx
    """
    from ..compiler.backend.compiling import compile_program
    from ..compiler.program import parse_program

    rules = load_rules(rule_paths, load_unproved)
    kernel = compile_program(parse_program(expression, declarations, rules.module), rules, target)
    for rule in kernel.rules if trace else ():
        click.echo(rule, err=True)
    click.echo(kernel.source, nl=False)
