"""The options that say how rules are read and proved, which several commands share."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import click

from verifier.ir.rule import ReadOptions
from verifier.ir.types import TYPE_NAMES, Type, scalar_type
from verifier.prover.outcome import DEFAULT_TIMEOUT

Command = TypeVar("Command", bound=Callable[..., Any])
_MAX_TIMEOUT = 10**6


def _types(context: click.Context, parameter: click.Parameter, text: str | None) -> frozenset[Type] | None:
    if text is None or text == "all":
        return None
    types = {name: scalar_type(name.strip()) for name in text.split(",")}
    for name, type in types.items():
        if type is None:
            raise click.BadParameter(f"{name!r} is not a type. The types are {TYPE_NAMES}.")
    return frozenset(filter(None, types.values()))


def _seconds(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if math.isnan(value) or value <= 0:
        raise click.BadParameter("it must be a positive number of seconds.")
    return min(value, _MAX_TIMEOUT)


_OPTIONS = (
    click.option("--types", metavar="LIST", callback=_types, help="Check only these types, such as i32,u8."),
    click.option("--strict-overflow", is_flag=True, help="Do not assume that signed overflow is absent."),
    click.option("--strict-float", is_flag=True, help="Judge imported rules over IEEE floats, not reals."),
    click.option(
        "--strict-context", is_flag=True, help="Do not assume that operands are already simplified."
    ),
    click.option(
        "--timeout",
        metavar="SECONDS",
        default=DEFAULT_TIMEOUT,
        callback=_seconds,
        show_default=True,
        help="The solver's budget for each rule.",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    click.option("--tblgen", metavar="PROGRAM", help="The llvm-tblgen to read LLVM's patterns with."),
)


def rule_options(command: Command) -> Command:
    """The command gets `timeout`, and keywords to hand to `read_options`."""
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


def read_options(no_cache: bool, **fields: Any) -> ReadOptions:
    return ReadOptions(use_cache=not no_cache, **fields)
