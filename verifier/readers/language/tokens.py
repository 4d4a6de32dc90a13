"""Splits a `.rules` file into tokens."""

import re
from typing import NamedTuple

from ...ir.source import InputError, Place, Source

MAX_NUMBER_LENGTH = 400

_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\#[^\n]*)
      | (?P<newline>\n(?:\s|\#[^\n]*+)*+)
      | (?P<number>0[xX][\w.]*|[0-9](?:[eE][+-][0-9]|[\w.])*)
      | (?P<name>[^\W\d]\w*)
      | (?P<string>"[^"\n]*")
      | (?P<symbol>=>|->|<<|>>|<=|>=|==|!=|&&|\|\||[-+*/%&|^~!<>=()\[\],:])
      | (?P<other>.)""",
    re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]"}
_HINTS = {
    '"': "close the string on the same line",
    ";": "a statement ends with its line",
    "?": "write select(condition, a, b)",
    "'": "strings take double quotes",
    "\0": "save the file as UTF-8",
}


class Token(NamedTuple):
    kind: str
    text: str
    place: Place

    def __str__(self) -> str:
        return {"newline": "the end of the line", "end": "the end of the file"}.get(
            self.kind, f"`{self.text}`"
        )


def tokenize(source: Source, start: int = 0, stop: int | None = None) -> list[Token]:
    tokens: list[Token] = []
    open_brackets: list[Token] = []
    text, position = source.text[:stop], start
    line, line_start = text.count("\n", 0, start) + 1, text.rfind("\n", 0, start) + 1
    while match := _TOKEN.match(text, position):
        kind, position = match.lastgroup or "", match.end()
        if kind == "space":
            continue
        token = Token(kind, match[0], Place(source, line, match.start() - line_start + 1))
        if kind == "other":
            raise InputError(
                f"unexpected character {token.text!r}", token.place, _HINTS.get(token.text, "remove it")
            )
        if kind == "number" and len(token.text) > MAX_NUMBER_LENGTH:
            raise InputError(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} digits", token.place)
        if kind == "newline":
            line += token.text.count("\n")
            line_start = text.rfind("\n", 0, position) + 1
            if (
                open_brackets
                or not tokens
                or tokens[-1].text in ("=>", "=")
                or text.startswith("=>", position)
            ):
                continue
            token = token._replace(text="\n")
        elif token.text in _CLOSERS:
            open_brackets.append(token)
        elif token.text in _CLOSERS.values():
            if not open_brackets:
                raise InputError(
                    f"{token} closes nothing", token.place, "remove it, or add its opening bracket"
                )
            if _CLOSERS[open_brackets[-1].text] != token.text:
                break
            open_brackets.pop()
        tokens.append(token)
    if open_brackets:
        bracket = open_brackets[-1]
        raise InputError(f"this {bracket} is never closed", bracket.place, f"add `{_CLOSERS[bracket.text]}`")
    end = Place(source, line, len(text) - line_start + 1)
    return [*tokens, Token("newline", "\n", end), Token("end", "", end)]
