"""The parts of an expression, and of a statement, as a rule's author wrote them."""

from bisect import bisect_left

from ..ir.expr import Expr
from ..ir.printer import shown_operands
from ..ir.source import Place
from ..readers.language.tokens import Token


def shown_nodes(*roots: Expr) -> list[Expr]:
    """As `nodes`, without the bodies of calls."""
    seen: dict[Expr, None] = {}

    def visit(e: Expr) -> None:
        if e not in seen:
            for operand in shown_operands(e):
                visit(operand)
            seen[e] = None

    for root in roots:
        visit(root)
    return list(seen)


def statement_at(tokens: list[Token], inside: Place) -> list[Token]:
    """The tokens of the statement that has one at this place. It is not the first of its file."""
    start = end = bisect_left(tokens, inside[1:], key=lambda token: token.place[1:])
    while tokens[start - 1].kind != "newline":
        start -= 1
    while tokens[end].kind != "newline":
        end += 1
    return tokens[start:end]
