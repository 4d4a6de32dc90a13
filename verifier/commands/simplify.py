"""`ruleproof simplify`."""

import json
from pathlib import Path

import click

from .compiling import CompilerCommand, expression_options, format_option, load_rules, loader_options


@click.command(cls=CompilerCommand)
@expression_options
@loader_options
@click.option("--trace", is_flag=True, help="Show each rule that fired, before the result.")
@format_option
def simplify(
    expression: str,
    declarations: tuple[str, ...],
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
    trace: bool,
    form: str,
) -> None:
    """Simplifies EXPR with proved rules and constant folding.

    \b
    Example:
      ruleproof simplify 'floormod(ramp(tx*4, 1, 4), broadcast(64, 4))' --var 'tx: int in [0, 64]'
    """
    from ..compiler import simplifier
    from ..compiler.program import parse_program
    from ..compiler.text import full_text
    from ..ir.printer import show

    rules = load_rules(rule_paths, load_unproved)
    program, steps = simplifier.simplify(parse_program(expression, declarations, rules.module), rules)
    result = full_text(program.expr)
    if form == "json":
        records = [{"rule": s.rule, "before": show(s.before), "after": show(s.after)} for s in steps]
        click.echo(
            json.dumps({"version": 1, "result": result, "type": str(program.expr.type), "steps": records})
        )
        return
    for step in steps if trace else ():
        click.echo(f"{step.rule}: {show(step.before)} => {show(step.after)}")
    click.echo(result)
