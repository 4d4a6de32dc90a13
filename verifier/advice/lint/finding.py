"""What `lint` reports."""

from enum import StrEnum
from typing import NamedTuple

from ...ir.rule import Rule


class LintKind(StrEnum):
    LOOP = "loop"
    DEAD = "dead"
    DUPLICATE = "duplicate"
    CONDITION = "condition"
    UNREAD = "unread"


class LintFinding(NamedTuple):
    kind: LintKind
    rule: Rule
    message: str
    # The rest of a circle, or the earlier rules that take the inputs.
    others: tuple[Rule, ...] = ()
    # Of a loop: an expression, its variables as `--var` declares them, and the steps of one turn.
    input: str = ""
    variables: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    # The text of a needless condition, and its line if that is not the rule's.
    condition: str = ""
    line: int | None = None
