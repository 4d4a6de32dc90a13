"""The ways in which well-formed input fails to compile."""

from collections.abc import Sequence
from typing import Any


class RuleFailure(Exception):
    """The rules are at fault, not the expression. The command line exits with status 1."""


class RulesRefused(RuleFailure):
    """A rule has no proof. The message shows each such rule, with its counterexample."""


class StepLimit(RuleFailure):
    """The rules did not stop rewriting."""

    def __init__(self, message: str, steps: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.steps = steps

    @property
    def summary(self) -> str:
        """The message on one line."""
        return str(self).removeprefix("error: ").replace("\n  hint: ", "; ")
