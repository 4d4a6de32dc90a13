"""The options that say how rules are read and proved, which several commands share."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..gate.config import MAX_TIMEOUT, VERDICT_OPTIONS, Config, find_config, read_config
from ..ir.rule import Kind, ReadOptions
from ..ir.types import TYPE_NAMES, Type, scalar_type
from ..prover.outcome import ACCEPTABLE, DEFAULT_TIMEOUT
from ..readers.discovery import NoRules, no_rules
from ..verification.results import ProofOptions
from ..verification.run import Run
from .adapters import Command, program_options


def _types(context: click.Context, parameter: click.Parameter, text: str | None) -> frozenset[Type] | None:
    if text is None or text == "all":
        return None
    types = {name: scalar_type(name.strip()) for name in text.split(",")}
    for name, type in types.items():
        if type is None:
            raise click.BadParameter(f"{name!r} is not a type. The types are {TYPE_NAMES}.")
    return frozenset(filter(None, types.values()))


def _accept(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...] | None:
    names = {name.strip() for text in texts for name in text.split(",")}
    for name in sorted(names - {*ACCEPTABLE, "none"}):
        raise click.BadParameter(f"{name!r} is not one of {', '.join(ACCEPTABLE)} or none.")
    return tuple(sorted(names - {"none"})) if texts else None


def _kinds(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[str, ...]:
    names = () if text is None else tuple(name.strip() for name in text.split(","))
    for name in names:
        if name not in list(Kind):
            raise click.BadParameter(f"{name!r} is not a kind. The kinds are {', '.join(Kind)}.")
    return names


def _seconds(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if math.isnan(value) or value <= 0:
        raise click.BadParameter("it must be a positive number of seconds.")
    return min(value, MAX_TIMEOUT)


types_option = click.option(
    "--types", metavar="LIST", callback=_types, help="Check only these types, such as i32,u8."
)
timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    default=DEFAULT_TIMEOUT,
    callback=_seconds,
    show_default=True,
    help="The solver's budget for each rule.",
)
cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
_OPTIONS = (
    types_option,
    click.option(
        "--strict-overflow", is_flag=True, help="Do not assume that the left side does not overflow."
    ),
    click.option("--strict-float", is_flag=True, help="Judge imported rules over all IEEE floats."),
    click.option(
        "--strict-context", is_flag=True, help="Do not assume that operands are already simplified."
    ),
    click.option(
        "--run-python", is_flag=True, help="Import a compiler written in Python, to read its rules."
    ),
    timeout_option,
    cache_option,
    program_options("reads_with", "programs"),
)


def with_options(command: Command, *options: Callable[[Command], Command]) -> Command:
    return reduce(lambda decorated, option: option(decorated), reversed(options), command)


def rule_options(command: Command) -> Command:
    """The command gets `timeout`, and keywords to hand to `read_options`."""
    return with_options(command, *_OPTIONS)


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


accept_option = click.option(
    "--accept",
    metavar="LIST",
    multiple=True,
    callback=_accept,
    help=f"Let rules pass that need only these: {', '.join(ACCEPTABLE)}.",
)
kind_option = click.option(
    "--kind", "kinds", metavar="K,...", callback=_kinds, help=f"Check only these kinds: {', '.join(Kind)}."
)
exclude_option = click.option(
    "--exclude", metavar="GLOB", multiple=True, help="Leave out these files or folders. It may be repeated."
)


def project(paths: Sequence[Path], config_file: Path | None = None) -> Config:
    return read_config(config_file) if config_file else find_config(paths) or Config()


def configured(config: Config, reading: ReadOptions, timeout: float) -> tuple[ReadOptions, float]:
    """What `rule_options` gave, with the configuration's value for each option that was left out."""
    context = click.get_current_context()

    def left_out(name: str) -> bool:
        return context.get_parameter_source(name) in (ParameterSource.DEFAULT, None)

    names = filter(left_out, VERDICT_OPTIONS)
    reading = replace(reading, **{name: getattr(config, name) for name in names})
    reading = replace(
        reading,
        exclude=(*config.exclude, *reading.exclude),
        compilers=(*config.programs, *reading.compilers),
        targets=reading.targets or config.targets,
    )
    return reading, config.timeout if left_out("timeout") else timeout


def open_run(
    paths: Sequence[Path], config: Config, reading: ReadOptions, proving: ProofOptions, shipped: bool = True
) -> Run:
    """The paths, else the project's sources, else the rules of this folder or of its repository.

    With `shipped`, the shipped rules stand in where there is none at all.
    """
    if paths or config.paths:
        return Run(paths or config.paths, reading, proving)
    tops = [Path(os.path.relpath(f)) for f in (Path.cwd(), *Path.cwd().parents) if os.path.exists(f / ".git")]
    for folder in dict.fromkeys([Path(), *tops[:1]]):
        with suppress(NoRules):
            return Run([folder], reading, proving)
    if not shipped or reading.exclude:
        raise no_rules(Path())
    click.echo("note: found no rules here, so these are the ones that ruleproof ships", err=True)
    return Run([], reading, proving)
