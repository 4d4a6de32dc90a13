"""What came of a run, for a reader that needs it whole: where each jump is taken, and what is not known."""

from collections.abc import Iterable, Iterator
from functools import reduce

from ...ir.expr import TRUE, Expr, negation, nodes
from .flow import Jump
from .logic import both
from .syntax import Node
from .values import Choice, Value, expressions_in


def where_taken(jumps: Iterable[Jump]) -> Iterator[tuple[Jump, Expr]]:
    """Each of a run's jumps, with the whole condition under which it ends the run."""
    goes_on = TRUE
    for jump in jumps:
        guard = reduce(both, jump.guards, TRUE)
        yield jump, both(goes_on, guard)
        goes_on = both(goes_on, negation(guard))


def arms(value: Value) -> Iterator[Value]:
    """Each value that a choice may be."""
    if isinstance(value, Choice):
        yield from arms(value.then)
        yield from arms(value.otherwise)
    else:
        yield value


def first_unknown(*values: Value) -> Node | None:
    """The earliest code that was not understood, of that on which the values depend."""
    found = nodes(*(e for value in values for e in expressions_in(value)))
    return next((e.value.node for e in found if e.op in ("unknown", "circumstance")), None)
