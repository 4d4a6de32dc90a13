"""The options that say how rules are read and proved, which several commands share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from verifier.gate.config import MAX_TIMEOUT, Config, find_config, read_config
from verifier.ir.rule import ReadOptions
from verifier.ir.types import TYPE_NAMES, Type, scalar_type
from verifier.prover.outcome import DEFAULT_TIMEOUT

Command = TypeVar("Command", bound=Callable[..., Any])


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
    return min(value, MAX_TIMEOUT)


tblgen_option = click.option(
    "--tblgen", metavar="PROGRAM", help="The llvm-tblgen to read LLVM's patterns with."
)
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
    tblgen_option,
)


def rule_options(command: Command) -> Command:
    """The command gets `timeout`, and keywords to hand to `read_options`."""
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


def read_options(no_cache: bool, **fields: Any) -> ReadOptions:
    return ReadOptions(use_cache=not no_cache, **fields)


jobs_option = click.option(
    "--jobs", "-j", metavar="N", type=click.IntRange(min=1), help="Worker processes. [default: all cores]"
)
config_option = click.option(
    "--config",
    "config_file",
    metavar="PATH",
    type=click.Path(path_type=Path),
    help="The configuration, or its folder. [default: the nearest ruleproof.toml or pyproject.toml]",
)


def project(paths: Sequence[Path], config_file: Path | None = None) -> Config:
    return read_config(config_file) if config_file else find_config(paths) or Config()


def configured(config: Config, reading: ReadOptions, timeout: float) -> tuple[ReadOptions, float]:
    """What `rule_options` gave, with the configuration's value for each option that was left out."""
    context = click.get_current_context()

    def left_out(name: str) -> bool:
        return context.get_parameter_source(name) is ParameterSource.DEFAULT

    names = filter(left_out, ("types", "strict_overflow", "strict_float", "strict_context"))
    reading = replace(reading, **{name: getattr(config, name) for name in names})
    return reading, config.timeout if left_out("timeout") else timeout
