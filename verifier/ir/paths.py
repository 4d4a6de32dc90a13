"""Runs a function once for each combination of the choices that it makes."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from .rule import Unsupported

T = TypeVar("T")

_MAX_PATHS = 20_000


class NoFit(Exception):
    """The choices so far describe nothing that the compiler would build. The message, if any, says why."""


class Choices:
    def __init__(self, replayed: Sequence[int]) -> None:
        self._replayed = replayed
        # Each choice that was made, with the number of options that it had.
        self.made: list[tuple[int, int]] = []

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise NoFit
        position = len(self.made)
        chosen = self._replayed[position] if position < len(self._replayed) else 0
        self.made.append((chosen, len(options)))
        return options[chosen]


def explore(run: Callable[[Choices], T], limit: int = _MAX_PATHS) -> Iterator[T | NoFit]:
    replayed: list[int] = []
    for _ in range(limit):
        choices = Choices(replayed)
        try:
            yield run(choices)
        except NoFit as misfit:
            yield misfit
        made = choices.made
        while made and made[-1][0] + 1 == made[-1][1]:
            made.pop()
        if not made:
            return
        replayed = [chosen for chosen, _ in made]
        replayed[-1] += 1
    raise Unsupported(f"it has more than {limit} cases")


def fitting(run: Callable[[Choices], T], limit: int = _MAX_PATHS) -> list[T]:
    return [result for result in explore(run, limit) if not isinstance(result, NoFit)]
