"""The ways in which well-formed input fails to compile."""

from collections.abc import Sequence
from typing import Any


class RuleFailure(Exception):
    """The rules are at fault, not the expression. The command line exits with status 1."""


class RulesRefused(RuleFailure):
    """A rule has no proof. The message shows each such rule, with its counterexample."""


class StepLimit(RuleFailure):
    """The rules did not stop rewriting."""

    def __init__(self, what: str, hint: str, steps: Sequence[Any] = ()) -> None:
        super().__init__(what, hint)
        self.summary, self.steps = f"{what}; {hint}", steps

    def __str__(self) -> str:
        return "error: {}\n  hint: {}".format(*self.args)
