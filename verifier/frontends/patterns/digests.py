"""Digests of code that is not understood. They leave out its layout and its comments."""

import hashlib
import re
from collections.abc import Iterable

from verifier.frontends.cpp.syntax import Node
from verifier.frontends.cpp.values import Origin
from verifier.frontends.patterns.trees import Name
from verifier.ir.expr import Expr, nodes

_LAYOUT = re.compile(rb'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/|\s+|^\xef\xbb\xbf', re.DOTALL)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def digest_of_text(raw: bytes) -> str:
    return _digest(_LAYOUT.sub(rb"\1", raw))


def digest_of_code(*code: Node) -> str:
    return _digest(" ".join(token.text for node in code for token in node.tokens).encode())


def code_of(values: Iterable[Expr]) -> str:
    """It covers the code that gave each unknown value, and all that went into that."""
    roots = list(values)
    digests: dict[Expr, str] = {}
    for e in nodes(*roots):
        own = e.value
        if isinstance(own, Origin):
            own = digest_of_code(own.node, *own.unread)
        elif isinstance(own, Name):
            own = own.text
        elif e.op not in ("lit", "word"):
            own = None
        digests[e] = _digest(f"{e.op} {e.type} {own} {[digests[arg] for arg in e.args]}".encode())
    return _digest(" ".join(sorted({digests[root] for root in roots})).encode())
