"""Edits of C++ text, from which an adapter's `patcher` puts a guard into a rule.

Nothing here is trusted: the edited source is read and proved again.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...ir.rule import Rule
from ...ir.source import Source
from ...readers.cpp.tokens import Token, partners, tokenize
from .proposal import Repair

# What binds more loosely than `&&`.
_LOOSER = frozenset({"||", "?", "=", ","})
_CONTINUATION = 4


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class GuardPlace(NamedTuple):
    """Where a guard goes. Rules that have the same place get one guard."""

    offset: int
    # The ways to write a repair there, the best first.
    ways: Callable[[Repair], Sequence[Sequence[Edit]]]


class Call(NamedTuple):
    """Indices of tokens."""

    name: int
    close: int
    # The first and the last of each argument.
    arguments: list[tuple[int, int]]


class CppFile:
    def __init__(self, source: Source) -> None:
        """Raises InputError if its brackets do not pair, as where `#if` has two versions of a header."""
        self.text, self.tokens = source.text, tokenize(source)
        self.partners = partners(self.tokens)
        self.words = frozenset(token.text for token in self.tokens if token.kind == "name")

    def index_at(self, offset: int) -> int:
        return bisect_left(self.tokens, offset, key=lambda token: token.offset)

    def word(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def outermost(self, first: int, last: int) -> Iterator[int]:
        """The tokens that are in no brackets. An opening bracket stands for all that it holds."""
        while first <= last:
            yield first
            first = self.partners.get(first, first) + 1

    def call_at(self, offset: int) -> Call | None:
        name = self.index_at(offset)
        if self.word(name + 1) != "(" or self.tokens[name].offset != offset:
            return None
        close = self.partners[name + 1]
        ends = [name + 1, *(k for k in self.outermost(name + 2, close - 1) if self.word(k) == ","), close]
        return Call(name, close, [(a + 1, b - 1) for a, b in pairwise(ends)])

    def conditions_around(self, offset: int) -> Iterator[tuple[int, int]]:
        """The brackets of each `if` whose first branch holds the offset, the innermost first."""
        inside = self.index_at(offset)
        for k in range(inside - 1, -1, -1):
            if self.word(k) == "if" and self.word(k + 1) == "(":
                body = (close := self.partners[k + 1]) + 1
                if body == inside or (self.word(body) == "{" and body < inside < self.partners[body]):
                    yield k + 1, close

    def binds_loosely(self, first: int, last: int) -> bool:
        return any(self.word(k) in _LOOSER for k in self.outermost(first, last))

    def column(self, offset: int) -> int:
        return offset - self.text.rfind("\n", 0, offset) - 1

    def indent(self, offset: int, extra: int = 0) -> str:
        """What starts a new line below the offset. It keeps the tabs of the offset's own line."""
        return re.sub(r"[^\t]", " ", self.text[offset - self.column(offset) : offset]) + " " * extra

    def rest_of_line(self, offset: int) -> str:
        return self.text[offset:].partition("\n")[0]

    def shifted(self, call: Call, by: int) -> list[Edit]:
        """Keeps the later lines of a call under its first argument, when that moves to the right."""
        opening, first = self.tokens[call.name + 1 : call.name + 3]
        if "\n" in self.text[opening.end : first.offset]:
            return []
        inside = self.tokens[call.name + 2 : call.close + 1]
        return [
            Edit(token.offset, token.offset, " " * by)
            for before, token in pairwise(inside)
            if self._starts_line(token, before) and self.column(token.offset) >= self.column(first.offset)
        ]

    def _starts_line(self, token: Token, before: Token) -> bool:
        return "\n" in self.text[before.end : token.offset]

    def with_argument(self, call: Call, tests: Sequence[str], width: int, shift: int = 0) -> list[Edit]:
        """The tests as a new last argument. `shift` is how far other edits move the call's first line."""
        end, first = self.tokens[call.close - 1].end, self.tokens[call.name + 2]
        guard = " && ".join(tests)
        is_one_line = "\n" not in self.text[self.tokens[call.arguments[-1][0]].offset : end]
        if is_one_line and self.column(end) + shift + len(f", {guard}{self.rest_of_line(end)}") <= width:
            return [Edit(end, end, f", {guard}")]
        moves = not self._starts_line(first, self.tokens[call.name + 1])
        indent = self.indent(first.offset, shift * moves)
        return [
            Edit(end, end, f",\n{indent}{_filled(tests, len(indent), indent + ' ' * _CONTINUATION, width)}")
        ]

    def with_tests_first(self, call: Call, tests: Sequence[str], width: int) -> list[Edit]:
        """The tests go before the last argument, which may compute what only they make safe."""
        first, last = call.arguments[-1]
        start, end = self.tokens[first].offset, self.tokens[last].end
        old = self.text[start:end]
        loose = self.binds_loosely(first, last)
        if loose or all(self.word(k) != "&&" for k in self.outermost(first, last)):
            # Its later lines go on with one operand, which is now a level deeper.
            old = old.replace("\n", "\n" + " " * _CONTINUATION)
        parts = [*tests, f"({old})" if loose else old]
        column = self.column(start)
        if "\n" not in old and column + len(" && ".join(parts) + self.rest_of_line(end)) <= width:
            return [Edit(start, end, " && ".join(parts))]
        comma = self.tokens[first - 1]
        between = self.text[comma.end : start]
        if "\n" in between or between.strip():
            indent, lead = self.indent(start), ""
        else:
            indent = self.indent(self.tokens[call.name + 2].offset)
            start, lead = comma.end, f"\n{indent}"
        return [Edit(start, end, lead + _filled(parts, len(indent), indent + " " * _CONTINUATION, width))]

    def with_tests_after(self, index: int, opening: int, tests: Sequence[str], width: int) -> list[Edit]:
        """The tests follow a token, in the condition that starts at the bracket `opening`."""
        end = self.tokens[index].end
        text = _filled(["", *tests], self.column(end), self.indent(self.tokens[opening].end), width)
        return [Edit(end, end, text)]


def _filled(parts: Sequence[str], column: int, indent: str, width: int) -> str:
    """The parts joined by `&&`, from a column on, with a new line wherever the next would not fit."""
    text = parts[0]
    for part in parts[1:]:
        used = len(text.rpartition("\n")[2]) + column * ("\n" not in text)
        # What follows may be ` &&`, `);` or `) {`.
        fits = "\n" not in part and used + len(f" && {part} &&") <= width
        text += f" && {part}" if fits else f" &&\n{indent}{part}"
    return text


def conjunction(tests: Sequence[str]) -> list[str]:
    """A test alone needs no brackets of its own."""
    (only, *others) = tests
    is_bracketed = (
        only.startswith("(") and partners(tokens := tokenize(Source("", only)))[0] == len(tokens) - 1
    )
    return [only[1:-1]] if is_bracketed and not others else list(tests)


# The part `patcher` of an adapter. None if it knows no place for a guard on the rule.
Patcher = Callable[[CppFile, Rule], GuardPlace | None]
