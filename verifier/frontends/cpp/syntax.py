"""The syntax tree of C++ function bodies."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class Node(NamedTuple):
    """An expression or a statement. `offset` and `end` are positions in the source text.

    Expressions, as kind (text): children
        name (qualified, with template arguments), number, string
        unary, postfix, binary, assign (the operator): operands
        chain (`&&` or `||`): two or more operands
        ternary: condition, then, else
        call: callee, arguments        member (its name): object        index: object, index
        braces (the type, if any): items        cast (the type): operand
        lambda: a declaration for each parameter, then a block
    Statements
        block: statements        return: a value, if any        break        expression: the expression
        if: initialiser, condition, then, else (the first and last may be empty blocks)
        switch: value, block        case: a label, or none for `default`        loop: opaque header, body
        declaration (the type): declarators
        declarator (its name; `a,b` for a structured binding): an initialiser, if any
    Either
        opaque (its tokens, with spaces between): text that the parser does not understand
    """

    kind: str
    text: str
    children: tuple[Node, ...]
    offset: int
    end: int

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)


def last_part(name: str) -> str:
    """A name without its namespaces or template arguments."""
    return name.partition("<")[0].rpartition("::")[2]


def template_argument(name: str) -> str:
    return last_part(name.partition("<")[2].removesuffix(">"))


def number_value(text: str) -> int | float | None:
    digits = text.replace("'", "").lower()
    try:
        if not digits.startswith("0x") and ("." in digits or "e" in digits):
            return float(digits.rstrip("fl"))
        digits = digits.rstrip("ulz")
        return int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
    except ValueError:
        return None
