"""The options that the commands which compile an expression share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..compiler.errors import RuleFailure
from .adapters import Command

if TYPE_CHECKING:
    from ..compiler.loader import RuleSet


class CompilerCommand(click.Command):
    """Takes an expression that starts with a minus, and exits with status 1 when the rules are at fault."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        names = {name for option in options for name in option.opts}
        with_value = {name for option in options if not option.is_flag for name in option.opts}
        if any(parameter.name == "expression" for parameter in self.params):
            args = [
                f" {arg}"
                if arg[:1] == "-" != arg[1:2] and arg not in names and before not in with_value
                else arg
                for before, arg in zip(["", *args], args, strict=False)
            ]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RuleFailure as error:
            click.echo(printable(str(error)), err=True)
            sys.exit(1)


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else "?" for c in text)


def expression_options(command: Command) -> Command:
    """The command gets `expression` and `declarations`, for `parse_program`."""
    declare = click.option(
        "--var",
        "declarations",
        metavar="DECLARATION",
        multiple=True,
        help="A variable, such as 'v: u8[4]' or 'tx: int in [0, 64]'.",
    )
    return click.argument("expression", metavar="EXPR")(declare(command))


def loader_options(command: Command) -> Command:
    """The command gets `rule_paths` and `load_unproved`, for `load_rules`."""
    add = click.option(
        "--rules",
        "rule_paths",
        metavar="PATH",
        multiple=True,
        type=click.Path(path_type=Path),
        help="A .rules file or a folder of them, to prove and try ahead of the shipped rules.",
    )
    force = click.option(
        "--load-unproved",
        is_flag=True,
        help="Load --rules without a proof, to show that a test catches a fault.",
    )
    return add(force(command))


format_option = click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True
)


def load_rules(rule_paths: Sequence[Path], load_unproved: bool) -> "RuleSet":
    from ..compiler.loader import load

    rules = load(rule_paths, unproved=load_unproved)
    if rules.waived:
        click.echo(f"note: waived, and so not loaded: {', '.join(rules.waived)}", err=True)
    if rules.with_poison:
        click.echo(f"note: with poison, and so not loaded: {', '.join(rules.with_poison)}", err=True)
    if load_unproved and rule_paths:
        click.echo("warning: --rules were loaded without a proof, so the result may be wrong", err=True)
    return rules
