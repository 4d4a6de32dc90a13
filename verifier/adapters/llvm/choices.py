"""The finite choices on which a pattern's meaning depends. Each combination is an instance."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, cast

from ...ir.expr import Expr, variable
from ...ir.rule import Unsupported
from ...ir.types import Type

T = TypeVar("T")
Option = TypeVar("Option", str, int)
_MAX_COMBINATIONS = 512


class _Undecided(Exception):
    def __init__(self, name: str, options: Sequence[str | int]) -> None:
        self.name, self.options = name, options


class Choices:
    def __init__(self, made: dict[str, str | int]) -> None:
        self.made = made
        self._uses: Counter[str] = Counter()

    def choose(self, name: str, options: Sequence[Option]) -> Option:
        if name not in self.made:
            raise _Undecided(name, options)
        return cast(Option, self.made[name])

    def flushes_to_zero(self, options: Sequence[str] = ("off", "on")) -> bool:
        return self.choose("flush to zero", options) == "on"

    def unknown(self, name: str, type: Type) -> Expr:
        """A new variable, for a choice that is left to the solver."""
        self._uses[name] += 1
        return variable(f"{name} ({self._uses[name]})", type)


def every_choice(build: Callable[[Choices], T]) -> Iterator[T]:
    """Runs `build` again for each option of each choice that it asks for."""
    waiting: list[dict[str, str | int]] = [{}]
    for made in waiting:
        try:
            yield build(Choices(made))
        except _Undecided as choice:
            waiting += [{**made, choice.name: option} for option in choice.options]
        if len(waiting) > _MAX_COMBINATIONS:
            raise Unsupported(f"a pattern with over {_MAX_COMBINATIONS} combinations of modes")
