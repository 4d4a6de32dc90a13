"""C++ text as tokens, without comments."""

import re
from typing import NamedTuple


class Token(NamedTuple):
    """`kind` is name, number, string, symbol or directive. A macro's body takes the place of its use."""

    kind: str
    text: str
    offset: int
    end: int


_TOKEN = re.compile(
    r"""
    (?: \s+ | \\\n | //(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) )*+
    (?: (?P<string> (?:u8|[uUL])? (?: R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
                                   | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' ) )
      | (?P<name> [^\W\d]\w* )
      | (?P<number> \.?\d (?:[eEpP][+-]|[\w.']) * )
      | (?P<directive> \# (?: /\*.*?\*/ | \\\n | "(?:\\.|[^"\\\n])*+" | [^\n] )* )
      | (?P<symbol> <<= | >>= | \.\.\. | -> | :: | \+\+ | -- | << | >> | && | \|\| | [-+*/%&|^!=<>]= | \S )
      | \Z )
    """,
    re.VERBOSE | re.DOTALL,
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}


def tokenize(text: str, start: int = 0) -> list[Token]:
    new = tuple.__new__
    return [
        new(Token, (kind, found[kind], found.start(kind), found.end()))
        for found in _TOKEN.finditer(text, start)
        if (kind := found.lastgroup)
    ]


def partners(tokens: list[Token]) -> dict[int, int]:
    """For each opening bracket, the index of the one that closes it. An unclosed one has no entry."""
    found: dict[int, int] = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.text in CLOSERS:
            opened.append(index)
        elif token.text in (")", "]", "}"):
            # A brace outranks a stray parenthesis, so that the damage stays inside one block.
            while token.text == "}" and opened and tokens[opened[-1]].text != "{":
                opened.pop()
            if opened and CLOSERS[tokens[opened[-1]].text] == token.text:
                found[opened.pop()] = index
    return found
