"""The finite choices on which a pattern's meaning depends. Each combination is an instance."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from ...ir.expr import Expr, variable
from ...ir.paths import Choices, fitting
from ...ir.types import Type

T = TypeVar("T")
Option = TypeVar("Option", str, int)
_MAX_COMBINATIONS = 512


class Modes:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.made: dict[str, str | int] = {}
        self._uses: Counter[str] = Counter()

    def choose(self, name: str, options: Sequence[Option]) -> Option:
        if name not in self.made:
            self.made[name] = self._choices.pick(options)
        return cast(Option, self.made[name])

    def flushes_to_zero(self, options: Sequence[str] = ("off", "on")) -> bool:
        return self.choose("flush to zero", options) == "on"

    def unknown(self, name: str, type: Type) -> Expr:
        """A new variable, for a choice that is left to the solver."""
        self._uses[name] += 1
        return variable(f"{name} ({self._uses[name]})", type)


def every_mode(build: Callable[[Modes], T]) -> list[T]:
    """What `build` gives for each combination, those of the fewest modes first."""
    built = fitting(lambda choices: (build(Modes(choices)), len(choices.made)), _MAX_COMBINATIONS)
    return [result for result, _ in sorted(built, key=lambda pair: pair[1])]
