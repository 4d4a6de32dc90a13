"""Notes each query that a solver found to have no solution, while `--cross-check` asks for that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..ir.expr import Expr

# Each query, with the name of the solver that answered it.
Ledger = dict[tuple[Expr, ...], str]
_open: list[Ledger] = []


@contextmanager
def keeping() -> Iterator[Ledger]:
    _open.append({})
    try:
        yield _open[-1]
    finally:
        _open.pop()


def is_kept() -> bool:
    """Whatever takes an answer over from another rule must then ask again, or the ledger would lack it."""
    return bool(_open)


def note_unsat(facts: Sequence[Expr], solver: str) -> None:
    if _open:
        _open[-1].setdefault(tuple(facts), solver)
