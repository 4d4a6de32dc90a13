"""Splits PTX text into statements."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...ir.rule import Unsupported

NAME = r"[A-Za-z_$%][\w$]*"
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PIECE = re.compile(r"\s*([{}]|[^;]*;|\S.*)", re.DOTALL)
_DECLARATION = re.compile(r"\.reg\s+\.(\w+)\s+(.+);", re.DOTALL)
_DECLARED = re.compile(rf"({NAME})\s*(?:<(\d{{1,6}})>)?")
_OPERATION = re.compile(rf"(?:@(!?{NAME})\s+)?([a-z][\w.]*)(?:\s+(.*))?;", re.DOTALL)
_TOP_LEVEL_COMMA = re.compile(r",(?![^{]*})")


class Declaration(NamedTuple):
    type: str
    names: tuple[str, ...]


class Operation(NamedTuple):
    opcode: str
    # As written: a register, a number, `!p`, `p|q` or `{a, b}`.
    operands: tuple[str, ...]
    # `p` or `!p`.
    guard: str | None = None


class Brace(NamedTuple):
    opens: bool


Statement = Declaration | Operation | Brace


def statements(text: str) -> Iterator[Statement]:
    for piece in _PIECE.findall(_COMMENT.sub(" ", text)):
        if piece in ("{", "}"):
            yield Brace(piece == "{")
        elif match := _DECLARATION.fullmatch(piece):
            yield Declaration(match[1], tuple(name for item in match[2].split(",") for name in _names(item)))
        elif match := _OPERATION.fullmatch(piece):
            operands = _TOP_LEVEL_COMMA.split(match[3]) if match[3] else []
            yield Operation(match[2], tuple(operand.strip() for operand in operands), match[1])
        else:
            raise Unsupported(f"the PTX statement `{' '.join(piece.split())}`")


def _names(item: str) -> list[str]:
    """`%r<3>` declares %r0, %r1 and %r2."""
    match = _DECLARED.fullmatch(item.strip())
    if not match:
        raise Unsupported(f"the PTX register name `{item.strip()}`")
    return [f"{match[1]}{k}" for k in range(int(match[2]))] if match[2] else [match[1]]
