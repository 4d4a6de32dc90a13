"""What `repair` proposes."""

from typing import NamedTuple

from ...prover.outcome import Verdict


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

    def statements(self) -> list[str]:
        """As lines of a `.rules` file."""
        narrowed = [f"for {self.types_of} in {', '.join(self.types)}"] if self.types else []
        return [*narrowed, *([f"when {self.when}"] if self.when != "true" else [])]
