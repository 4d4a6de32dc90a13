"""Finds the rules that may match an expression without trying the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..ir.expr import Expr
from ..ir.printer import shown_operands
from .matching import Rewrite
from .terms import is_literal

# A rewrite, after its place in the order of its source.
Entry = tuple[int, Rewrite]
# The entries of one source, by the root of their left side.
Shelf = Mapping[str, Sequence[Entry]]


def head(e: Expr) -> str:
    return str(e.value) if e.op == "call" else e.op


def _root_key(head: str, e: Expr) -> str:
    return f"{head} {e.type.kind}{e.type.bits}{'[]' if e.type.lanes else ''}"


def by_root(rewrites: Iterable[Rewrite]) -> dict[str, list[Entry]]:
    groups = defaultdict(list)
    for position, rewrite in enumerate(rewrites):
        groups[_root_key(head(rewrite.lhs), rewrite.lhs)].append((position, rewrite))
    return dict(groups)


def _in_order(shelf: Shelf, roots: Iterable[str]) -> list[Rewrite]:
    entries = (entry for root in roots for entry in shelf.get(root, ()))
    return [rewrite for _, rewrite in sorted(entries, key=lambda entry: entry[0])]


class RuleIndex:
    """Rules in the order in which they are tried, by the type and the top two levels of their left side."""

    def __init__(self, *shelves: Shelf) -> None:
        self._shelves = shelves
        self._candidates: dict[tuple[str, ...], list[Rewrite]] = {}

    def rewrites(self) -> list[Rewrite]:
        return [rewrite for shelf in self._shelves for rewrite in _in_order(shelf, shelf)]

    def candidates(self, e: Expr) -> list[Rewrite]:
        operands = shown_operands(e)
        key = (_root_key(head(e), e), *(f"{head(arg)} {is_literal(arg)}" for arg in operands))
        if key not in self._candidates:
            roots = {key[0], _root_key("var", e)}
            self._candidates[key] = [
                rewrite
                for shelf in self._shelves
                for rewrite in _in_order(shelf, roots)
                if all(
                    _may_fit(rewrite, *pair)
                    for pair in zip(shown_operands(rewrite.lhs), operands, strict=False)
                )
            ]
        return self._candidates[key]


def _may_fit(rewrite: Rewrite, pattern: Expr, e: Expr) -> bool:
    if pattern.op == "var":
        return is_literal(e) or pattern.value not in rewrite.constants
    return head(pattern) == head(e) or (is_literal(e) and pattern in rewrite.computed)
