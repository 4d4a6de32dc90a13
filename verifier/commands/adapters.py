"""The choices and the options that adapters add to commands."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

import click

from ..support.registry import Part, names_with, shipped_adapters

Command = TypeVar("Command", bound=Callable[..., Any])


class AdapterChoice(click.Choice[str]):
    """The adapters that have a part. They are looked up on use, where an error can be reported."""

    def __init__(self, part: Part, *others: str) -> None:
        self._part, self._others, self.case_sensitive = part, others, True

    @property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        return *names_with(self._part), *self._others


def program_options(use: Literal["reads_with", "runs_with"], keyword: str) -> Callable[[Command], Command]:
    """The command gets `keyword`: pairs of an adapter's name and the program that was chosen for it."""

    def collect(context: click.Context, parameter: click.Parameter, program: str | None) -> None:
        chosen = [(names[parameter.opts[0]], program)] if program is not None else []
        context.params[keyword] = (*context.params.get(keyword, ()), *chosen)

    def decorate(command: Command) -> Command:
        for flag, help in options.values():
            option = click.option(flag, metavar="PROGRAM", help=help, callback=collect, expose_value=False)
            command = option(command)
        return command

    options = {adapter.name: getattr(adapter, use) for adapter in shipped_adapters() if getattr(adapter, use)}
    names = {option.flag: name for name, option in options.items()}
    return decorate
