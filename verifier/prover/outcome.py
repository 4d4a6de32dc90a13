"""What the prover says of a rule. It holds only JSON values, and nothing of the rule's place."""

import math
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

from ..ir.types import Type

DEFAULT_TIMEOUT = 30.0


def clock_limit(timeout: float) -> float:
    """The seconds after which a proof stops, however little work Z3 has counted."""
    return 2 * timeout + 1


class InternalError(Exception):
    """ruleproof contradicts itself. Nothing that it says in this run can be trusted."""


class Verdict(StrEnum):
    PROVED = "proved"
    BOUNDED = "bounded"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    VACUOUS = "vacuous"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"

    @property
    def holds(self) -> bool:
        """Whether the rule is right at every lane count that the verdict covers."""
        return self in (Verdict.PROVED, Verdict.BOUNDED)


class Cause(StrEnum):
    """An assumption that a rule needs, and that its compiler does not state."""

    OVERFLOW = "overflow"
    FLOAT = "float"


# What a project may let pass.
ACCEPTABLE: tuple[str, ...] = (*Cause, Verdict.BOUNDED)


class Outcome(NamedTuple):
    verdict: str
    strategy: str = ""
    reason: str = ""
    shadowed: bool = False
    # The text of each fact of the context that the proof used.
    used: tuple[str, ...] = ()
    # The lane counts that a bounded verdict covers.
    shapes: tuple[dict[str, int], ...] = ()
    # The instance that is refuted, and its variables' values as `to_json` gives them.
    counterexample: tuple[int, dict[str, Any]] | None = None
    # The instance, the position in its folds, and values at which that fold overflows, if any were found.
    hazards: tuple[tuple[int, int, dict[str, Any] | None], ...] = ()
    # All that a conditional rule needs. The counterexample shows the first.
    causes: tuple[str, ...] = ()


def to_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become the strings "nan", "inf" and "-inf"."""
    if isinstance(value, tuple):
        return [to_json(lane) for lane in value]
    if isinstance(value, Fraction):
        return float(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def from_json(value: Any, type: Type) -> Any:
    if isinstance(value, list):
        return tuple(from_json(lane, type) for lane in value)
    return Fraction(value) if type.kind == "real" else float(value) if type.is_float else value
