"""Walks expressions without recursion. Selected code is far deeper than the expression that it came from."""

from collections.abc import Callable, Iterable, Sequence

from ...ir.expr import Expr
from ...ir.printer import shown_operands


class Cycle(Exception):
    """A node is among its own operands."""


def operands_first(
    roots: Iterable[Expr], operands: Callable[[Expr], Sequence[Expr]] = lambda e: e.args
) -> list[Expr]:
    """Every distinct node, after its operands. `operands` is asked once for each, from the roots down."""
    finished: dict[Expr, None] = {}
    path: set[Expr] = set()
    stack = [(e, False) for e in reversed(list(roots))]
    while stack:
        e, is_leaving = stack.pop()
        if is_leaving:
            path.remove(e)
            finished[e] = None
        elif e in path:
            raise Cycle
        elif e not in finished:
            path.add(e)
            stack += [(e, True), *((arg, False) for arg in reversed(operands(e)))]
    return list(finished)


def unseen(root: Expr, seen: set[Expr]) -> set[Expr]:
    """The nodes of `root` that are outside `seen` and its operands. The bodies of calls are left out."""
    found, stack = set(), [root]
    while stack:
        if (e := stack.pop()) not in seen and e not in found:
            found.add(e)
            stack += shown_operands(e)
    return found
