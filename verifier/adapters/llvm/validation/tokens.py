"""The tokens of LLVM's textual IR."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple, TypeVar

from ....ir.rule import Unsupported

T = TypeVar("T")

# A quote ends with its line, so that one which is never closed hides no function.
_NAME = r'(?:[-\w$.]+|"[^"\n]*")'
_TOKEN = re.compile(
    rf"""(?P<comment>;[^\n]*|/\*.*?\*/)
    |(?P<label>{_NAME}:)
    |(?P<local>%{_NAME})
    |(?P<global>@{_NAME})
    |(?P<metadata>![-\w$.\\]+)
    |(?P<group>\#\w+)
    |(?P<string>"[^"\n]*")
    |(?P<number>[us]?0x\w+|[-+]?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?)
    |(?P<word>[A-Za-z_$][\w$.]*)
    |(?P<mark>\S)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_DEPTHS = {**dict.fromkeys("([{<", 1), **dict.fromkeys(")]}>", -1)}


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        """Of a local, a global or a label, however it is quoted."""
        name = (self.text[:-1] if self.kind == "label" else self.text[1:]).strip('"')
        return re.sub(r"\\([0-9A-Fa-f]{2})", lambda escape: chr(int(escape[1], 16)), name)


_END = Token("end", "the end of the function", 0)


def tokens_of(text: str) -> list[Token]:
    found = (Token(str(match.lastgroup), match[0], match.start()) for match in _TOKEN.finditer(text))
    return [token for token in found if token.kind != "comment"]


def after_brackets(tokens: Sequence[Token], opening: int) -> int:
    """The position after the bracket that closes this one, or the end."""
    depth = 0
    for position in range(opening, len(tokens)):
        depth += _DEPTHS.get(tokens[position].text, 0)
        if depth <= 0:
            return position + 1
    return len(tokens)


class Cursor:
    def __init__(self, text: str) -> None:
        self._tokens, self._position = tokens_of(text), 0

    def copy(self) -> "Cursor":
        return copy(self)

    def peek(self, ahead: int = 0) -> Token:
        position = self._position + ahead
        return self._tokens[position] if position < len(self._tokens) else _END

    def take(self, kind: str = "") -> Token:
        token = self.peek()
        if token is _END or kind not in ("", token.kind):
            raise self.surprise()
        self._position += 1
        return token

    def accept(self, *texts: str) -> str:
        """The next token, which is taken, if it is one of these."""
        return self.take().text if self.peek().text in texts else ""

    def expect(self, *texts: str) -> None:
        for text in texts:
            if not self.accept(text):
                raise self.surprise()

    def integer(self) -> int:
        text = self.peek().text
        if not re.fullmatch(r"[-+]?\d{1,400}|u0x[0-9A-Fa-f]+", text):
            raise self.surprise()
        self.take()
        return int(text[1:], 16) if text[0] == "u" else int(text)

    def listed(self, item: Callable[[], T], closing: str) -> list[T]:
        items: list[T] = []
        while not self.accept(closing):
            if items:
                self.expect(",")
            items.append(item())
        return items

    def skip_brackets(self) -> None:
        self._position = after_brackets(self._tokens, self._position)

    def surprise(self) -> Unsupported:
        token = self.peek()
        return Unsupported(
            f"IR that is not understood, at {token.text if token is _END else f'`{token.text}`'}"
        )
