"""The choices and the options that adapters add to commands."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import click

from ..support.registry import OURS, adapter_named, compiler_names, shipped_adapters

if TYPE_CHECKING:
    from ..gate.config import Config

Command = TypeVar("Command", bound=Callable[..., Any])


class AdapterChoice(click.Choice[str]):
    """The names are looked up on use, where an error can be reported."""

    def __init__(self, names: Callable[[], Iterable[str]], *others: str) -> None:
        self._names, self._others, self.case_sensitive = names, others, True

    @property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        return *self._names(), *self._others


def program_options(
    use: Literal["reads_with", "runs_with"], keyword: str, with_commands: bool = False
) -> Callable[[Command], Command]:
    """The command gets `keyword`: pairs of an adapter's name and the program that was chosen for it."""

    def collect(context: click.Context, parameter: click.Parameter, program: str | None) -> None:
        chosen = [(names[parameter.opts[0]], program)] if program is not None else []
        context.params[keyword] = (*context.params.get(keyword, ()), *chosen)

    def decorate(command: Command) -> Command:
        for flag, help, metavar in options.values():
            option = click.option(flag, metavar=metavar, help=help, callback=collect, expose_value=False)
            command = option(command)
        return command

    options = {
        adapter.name: getattr(adapter, use)
        for adapter in shipped_adapters()
        if getattr(adapter, use) and (adapter.units or with_commands)
    }
    names = {option.flag: name for name, option in options.items()}
    return decorate


def compiler_options(command: Command) -> Command:
    """The command gets `against`, `programs` and `timeout`. The first two are for `with_compiler`."""
    against = click.option(
        "--against",
        type=AdapterChoice(compiler_names, OURS),
        help="The compiler to test. [default: the one that the project gates, else ruleproof's own]",
    )
    timeout = click.option(
        "--timeout",
        metavar="SECONDS",
        type=click.FloatRange(0.01, 10**6),
        help="How long another compiler may take over one step. [default: 120, and 20 for --compiler]",
    )
    return against(program_options("runs_with", "programs", with_commands=True)(timeout(command)))


def with_compiler(
    config: "Config", against: str | None, programs: Sequence[tuple[str, str]], has_rules: bool
) -> "Config":
    """A program chooses its compiler, and added rules choose ours."""
    asked = {f"--against {against}": compiler_names().get(against, OURS)} if against else {}
    asked |= {option.flag: name for name, _ in programs if (option := adapter_named(name).runs_with)}
    if len(set(asked.values())) > 1:
        raise click.UsageError(f"{' and '.join(asked)} name different compilers.")
    chosen = next(iter(asked.values()), OURS if has_rules else config.against)
    return config._replace(against=chosen, programs=(*config.programs, *programs))
