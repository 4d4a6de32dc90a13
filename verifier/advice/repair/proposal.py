"""What `repair` proposes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...prover.outcome import Verdict
from ...prover.result import Result


class Repair(NamedTuple):
    # The condition to add, in the rule language. It is `true` if fewer types are enough.
    when: str
    # The types that are left, if some go, and the `for` name or the variable that has them.
    types: tuple[str, ...] = ()
    types_of: str = ""
    # For a rule of a compiler's simplifier: both of those, as a condition in its source.
    guard: str = ""
    # Of the rule with the repair. It is bounded only if the prover cannot follow the rule's lanes at all.
    verdict: str = Verdict.PROVED
    # The operands of `&&` in `guard`. If types go, the first is about them.
    tests: tuple[str, ...] = ()

    @staticmethod
    def of(fields: Sequence[Any]) -> "Repair":
        """From the cache, which has lists for tuples."""
        return Repair._make(tuple(field) if isinstance(field, list) else field for field in fields)

    @property
    def outcome(self) -> str:
        is_conditional = self.verdict == Verdict.CONDITIONAL
        return "conditional: it may still overflow or round" if is_conditional else str(self.verdict)

    def statements(self) -> list[str]:
        """As lines of a `.rules` file."""
        narrowed = [f"for {self.types_of} in {', '.join(self.types)}"] if self.types else []
        return [*narrowed, *([f"when {self.when}"] if self.when != "true" else [])]


def rank(result: Result) -> int:
    """0 for a rule that does not hold under any assumption."""
    ranks: dict[str, int] = {Verdict.CONDITIONAL: 1, Verdict.BOUNDED: 2, Verdict.PROVED: 3}
    return ranks.get(result.verdict, 0)


def is_no_worse(after: Result, before: Result) -> bool:
    """No guard keeps a compiler's variables from overflowing, so a refuted rule may become conditional."""
    if after.shadowed > before.shadowed or (after.lanes and not before.lanes):
        return False
    is_newly_conditional = bool(before.causes) and not set(after.causes) <= set(before.causes)
    return rank(after) >= max(rank(before), 1) and not is_newly_conditional
