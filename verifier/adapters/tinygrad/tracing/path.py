"""One run of a function, and what it has found out about its operands."""

from typing import Any, NoReturn

from ....ir.expr import Expr, negation
from ....ir.paths import Choices
from ....ir.types import BOOL

_MAX_DECISIONS = 100
# Calls, turns of `while` loops and uses of symbolic numbers.
_MAX_STEPS = 100_000


class Stop(BaseException):
    """Ends the run. The path holds the reason, so it does no good to catch this."""


class Path:
    # The one that is running.
    current: "Path | None" = None

    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.conditions: dict[Expr, None] = {}
        # The variables that must equal a literal.
        self.known: dict[Expr, Expr] = {}
        # What the function did that cannot be followed.
        self.escaped = ""
        self.is_abandoned = False
        # Whether a cache may now hold something of this run.
        self.has_hashed = False
        self.steps = 0
        # Bounds that are taken to lie in their type, each with that limit and a term for what is beyond it.
        self.clipped: dict[Expr, tuple[Expr, Expr]] = {}
        # Those that have turned out to lie beyond it.
        self.beyond: dict[Expr, Expr] = {}

    @property
    def is_long(self) -> bool:
        return len(self.choices.made) > _MAX_DECISIONS

    @property
    def is_endless(self) -> bool:
        return self.steps > _MAX_STEPS

    def step(self) -> None:
        self.steps += 1
        if self.is_endless:
            self.escape(f"takes over {_MAX_STEPS:,} steps in one call, as an endless loop does")

    def either(self) -> bool:
        if self.is_long:
            self.escape(
                f"makes over {_MAX_DECISIONS} decisions in one call, as a loop on a symbolic value does"
            )
        return self.choices.pick((False, True))

    def decide(self, condition: Expr) -> bool:
        if condition.op == "lit":
            return bool(condition.value)
        if condition.op == "ne" and not condition.args[0].type.is_float:
            return not self.decide(Expr("eq", BOOL, condition.args))
        if condition in self.conditions or negation(condition) in self.conditions:
            return condition in self.conditions
        holds = self.either()
        self.assume(condition if holds else negation(condition))
        return holds

    def assume(self, condition: Expr) -> None:
        self.conditions[condition] = None
        if condition.op == "eq" and not condition.args[0].type.is_float:
            for own, other in (condition.args, condition.args[::-1]):
                if own.op == "var" and other.op == "lit":
                    self.known.setdefault(own, other)

    def escape(self, why: str) -> NoReturn:
        self.escaped = self.escaped or why
        raise Stop

    def abandon(self) -> NoReturn:
        """The choices so far describe no node, or none within the bound."""
        self.is_abandoned = True
        raise Stop


def running(owner: Any = None) -> Path:
    """`owner` is the path that made a value which is being used."""
    path = Path.current
    if path is None:
        raise Stop
    if owner is not None and owner is not path:
        path.escape("keeps a value from one call to the next")
    return path
