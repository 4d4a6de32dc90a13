"""What a machine holds on some of the paths through a function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from ...ir.expr import Expr, all_of, any_of, implies, negation, variable
from .words import build, unsigned

# The failure of an instruction that is meant to stop the program.
TRAP = "it traps"


class Location(Protocol):
    """A register, or a byte of memory. It is hashable."""

    @property
    def bits(self) -> int: ...


class Execution:
    """What all the paths of one run share."""

    def __init__(self) -> None:
        # What must hold for the run to be defined, in the order in which it was met, each with its failure.
        self.demands: dict[Expr, str] = {}
        # What each location held at the start. Any other holds an arbitrary value.
        self.first: dict[Location, Expr] = {}
        self._arbitrary = 0

    def arbitrary(self, bits: int) -> Expr:
        self._arbitrary += 1
        return variable(f"unspecified {self._arbitrary}", unsigned(bits))

    def checked(self, result: Expr) -> Expr:
        """`result`, undefined wherever the run is."""
        return build("require", all_of(self.demands), result)

    def traps(self) -> Expr:
        """Whether the run ends in a trap, and nothing goes wrong before."""
        meant = [condition for condition, failure in self.demands.items() if failure == TRAP]
        return all_of([*(each for each in self.demands if each not in meant), negation(all_of(meant))])


class State:
    """Locations hold unsigned values. `path` lists the conditions under which the run gets here."""

    def __init__(self, execution: Execution | None = None, path: tuple[Expr, ...] = ()) -> None:
        self.execution, self.path = execution or Execution(), path
        self._written: dict[Location, Expr] = {}

    def read(self, location: Location) -> Expr:
        if location in self._written:
            return self._written[location]
        first = self.execution.first
        if location not in first:
            first[location] = self.execution.arbitrary(location.bits)
        return first[location]

    def write(self, location: Location, value: Expr) -> None:
        assert value.type == unsigned(location.bits), (value.type, location)
        self._written[location] = value

    def demand(self, condition: Expr, failure: str) -> None:
        """The whole run is undefined if it gets here and `condition` does not hold."""
        self.execution.demands.setdefault(implies(all_of(self.path), condition), failure)

    def where(self, condition: Expr) -> State | None:
        """A copy for the paths on which `condition` holds, or None if there are plainly none."""
        if (condition.op == "lit" and not condition.value) or negation(condition) in self.path:
            return None
        is_known = condition.op == "lit" or condition in self.path
        copy = State(self.execution, self.path if is_known else (*self.path, condition))
        copy._written = dict(self._written)
        return copy

    def _merged(self, other: State) -> State:
        pairs = enumerate(zip(self.path, other.path, strict=False))
        shared = next((k for k, (a, b) in pairs if a is not b), min(len(self.path), len(other.path)))
        here, there = all_of(self.path[shared:]), all_of(other.path[shared:])
        either = () if here is negation(there) else (any_of([here, there]),)
        both = State(self.execution, self.path[:shared] + either)
        for location in self._written | other._written:
            a, b = self.read(location), other.read(location)
            both._written[location] = a if a is b else build("select", here, a, b)
        return both


def merged(states: Sequence[State]) -> State:
    """One state for paths that exclude each other. The latest to part are joined first."""
    result = states[-1]
    for state in reversed(states[:-1]):
        result = state._merged(result)
    return result
