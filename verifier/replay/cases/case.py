"""An expression, values for its variables, and the value that it must have there."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...compiler.program import Program
from ...ir.expr import Expr

# The wrong value, where a faulty rule made the expression undefined.
UNDEFINED = "undefined"


class Firing(NamedTuple):
    rule: str
    # The one target on which the rule must fire, if it is not all.
    target: str | None = None


class CaseOrigin(NamedTuple):
    """For information. Replaying never reads it."""

    # The name of an adapter, `rules` or `fuzz`.
    source: str
    # Such as a rule's id and file.
    detail: str = ""


class Case(NamedTuple):
    program: Program
    inputs: Mapping[str, Any]
    right: Any
    # What the fault gave: a value or UNDEFINED. None if the case shows no fault.
    wrong: Any = None
    origin: CaseOrigin | None = None
    fires: tuple[Firing, ...] = ()
    # The exact form that the simplifier must give.
    simplified: Expr | None = None
