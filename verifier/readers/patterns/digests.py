"""Digests of code that is not understood. They leave out its layout and its comments."""

import hashlib
import re
from collections.abc import Iterable

from ...ir.expr import Expr
from ..cpp.syntax import Node
from ..cpp.values import Origin
from .trees import Name

_LAYOUT = re.compile(rb'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/|\s+|^\xef\xbb\xbf', re.DOTALL)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def digest_of_text(raw: bytes) -> str:
    return _digest(_LAYOUT.sub(rb"\1", raw))


def digest_of_code(*code: Node) -> str:
    return _digest(" ".join(token.text for node in code for token in node.tokens).encode())


class CodeDigests:
    def __init__(self) -> None:
        self._values: dict[Expr, str] = {}
        self._code: dict[Node, str] = {}

    def of(self, values: Iterable[Expr]) -> str:
        """It covers the code that gave each unknown value, and all that went into that."""
        return _digest(" ".join(sorted(set(map(self._value, values)))).encode())

    def _value(self, e: Expr) -> str:
        if e not in self._values:
            own = e.value
            if isinstance(own, Origin):
                own = [self._node(node) for node in (own.node, *own.unread)]
            elif isinstance(own, Name):
                own = own.text
            elif e.op not in ("lit", "word", "circumstance"):
                own = None
            self._values[e] = _digest(f"{e.op} {e.type} {own} {list(map(self._value, e.args))}".encode())
        return self._values[e]

    def _node(self, node: Node) -> str:
        if node not in self._code:
            self._code[node] = digest_of_code(node)
        return self._code[node]
