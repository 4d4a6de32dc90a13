"""Finds the rules that may match an expression without trying the others."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from verifier.compiler.bounds import Analysis
from verifier.compiler.matching import Match, Rewrite, match
from verifier.compiler.terms import is_literal
from verifier.ir.expr import Expr
from verifier.ir.printer import shown_operands

# A rewrite, after its place in the order of its source.
Entry = tuple[int, Rewrite]
# Gives the entries whose left side has a root key.
Shelf = Callable[[str], Sequence[Entry]]


def _head(e: Expr) -> str:
    return str(e.value) if e.op == "call" else e.op


def _root_key(head: str, e: Expr) -> str:
    return f"{head} {e.type.kind}{e.type.bits}{'[]' if e.type.lanes else ''}"


def by_root(rewrites: Iterable[Rewrite]) -> dict[str, list[Entry]]:
    groups = defaultdict(list)
    for position, rewrite in enumerate(rewrites):
        groups[_root_key(_head(rewrite.lhs), rewrite.lhs)].append((position, rewrite))
    return dict(groups)


def shelf_of(rewrites: Iterable[Rewrite]) -> Shelf:
    groups = by_root(rewrites)
    return lambda key: groups.get(key, ())


class Index:
    """Rules in the order in which they are tried, by the type and the top two levels of their left side."""

    def __init__(self, *shelves: Shelf) -> None:
        self._shelves = shelves
        self._candidates: dict[tuple[str, ...], list[Rewrite]] = {}

    def matches(self, e: Expr, analysis: Analysis) -> Iterator[Match]:
        """Each rule that applies at the root of `e` and changes it, in order."""
        for rewrite in self.candidates(e):
            if (found := match(rewrite, e, analysis)) and found.result is not e:
                yield found

    def first_match(self, e: Expr, analysis: Analysis) -> Match | None:
        return next(self.matches(e, analysis), None)

    def candidates(self, e: Expr) -> list[Rewrite]:
        operands = shown_operands(e)
        key = (_root_key(_head(e), e), *(f"{_head(arg)} {is_literal(arg)}" for arg in operands))
        if key not in self._candidates:
            roots = {key[0], _root_key("var", e)}
            self._candidates[key] = [
                rewrite
                for shelf in self._shelves
                for _, rewrite in sorted(
                    (entry for root in roots for entry in shelf(root)), key=lambda x: x[0]
                )
                if all(
                    _may_fit(rewrite, *pair)
                    for pair in zip(shown_operands(rewrite.lhs), operands, strict=False)
                )
            ]
        return self._candidates[key]


def _may_fit(rewrite: Rewrite, pattern: Expr, e: Expr) -> bool:
    if pattern.op == "var":
        return is_literal(e) or pattern.value not in rewrite.constants
    return _head(pattern) == _head(e) or (is_literal(e) and pattern in rewrite.computed)
