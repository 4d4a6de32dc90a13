"""The tokens of a statement, as a rule's author wrote them."""

from bisect import bisect_left

from ..ir.source import Place
from ..readers.language.tokens import Token


def statement_at(tokens: list[Token], inside: Place) -> list[Token]:
    """The tokens of the statement that has one at this place. It is not the first of its file."""
    start = end = bisect_left(tokens, inside[1:], key=lambda token: token.place[1:])
    while tokens[start - 1].kind != "newline":
        start -= 1
    while tokens[end].kind != "newline":
        end += 1
    return tokens[start:end]
