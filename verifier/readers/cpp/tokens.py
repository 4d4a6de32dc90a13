"""C++ text as tokens, without comments."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...ir.source import InputError, Source


class Token(NamedTuple):
    """`kind` is name, number, string, symbol or directive. A macro's body takes the place of its use."""

    kind: str
    text: str
    offset: int
    end: int
    source: Source
    # The macro, as the source names it, from whose body the token comes.
    macro: str = ""


_PATTERN = r"""
    (?: \s+ | \\\n | //(?:\\\n|[^\n])* | /\*.*?\*/ )*+
    (?: (?P<string> (?:u8|[uUL])? (?: R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"
                                   | (?<!R)"(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' ) )
      | (?P<unclosed> /\* | R" )
      | (?P<name> [^\W\d]\w* )
      | (?P<number> \.?\d (?:[eEpP][+-]|[\w.']) * )
      DIRECTIVE
      | (?P<symbol> <<= | >>= | \.\.\. | -> | :: | \+\+ | -- | << | >> | && | \|\| | \#\#
                  | [-+*/%&|^!=<>]= | \S )
      | \Z )
"""
_DIRECTIVE = r"""
      | (?P<directive> \# (?: //(?:\\\n|[^\n])* | /\*.*?\*/ | \\\n | "(?:\\.|[^"\\\n])*+" | [^\n] )* )
"""
_IN_FILE, _IN_DIRECTIVE = (
    re.compile(_PATTERN.replace("DIRECTIVE", part), re.VERBOSE | re.DOTALL) for part in (_DIRECTIVE, "")
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKETS = frozenset("()[]{}")
_SPELLED_OUT = {
    **{"and": "&&", "or": "||", "not": "!", "xor": "^", "bitand": "&", "bitor": "|", "compl": "~"},
    **{"not_eq": "!=", "and_eq": "&=", "or_eq": "|=", "xor_eq": "^="},
}


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def error_at(token: Token, message: str, hint: str = "") -> InputError:
    return InputError(message, token.source.place(token.offset), hint)


def tokenize(source: Source, directive: Token | None = None) -> list[Token]:
    """The tokens of a file, or of one of its directives after the `#`."""
    matches = (
        _IN_DIRECTIVE.finditer(source.text, directive.offset + 1, directive.end)
        if directive
        else _IN_FILE.finditer(source.text)
    )
    new = tuple.__new__
    tokens = [
        new(Token, (kind, found[kind], found.start(kind), found.end(), source, ""))
        for found in matches
        if (kind := found.lastgroup)
    ]
    for position, token in enumerate(tokens):
        if token[0] == "unclosed":
            raise error_at(token, f"this {'comment' if token.text == '/*' else 'string'} is never closed")
        if token[1] in _SPELLED_OUT:
            tokens[position] = token._replace(kind="symbol", text=_SPELLED_OUT[token.text])
    return tokens


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    """For each opening bracket, the index of the one that closes it."""
    found: dict[int, int] = {}
    opened: list[int] = []
    for index in [k for k, token in enumerate(tokens) if token[1] in _BRACKETS]:
        token = tokens[index]
        if token.text in _CLOSERS:
            opened.append(index)
        elif not opened:
            raise error_at(token, f"this `{token.text}` closes nothing")
        elif _CLOSERS[(first := tokens[opened[-1]]).text] != token.text:
            line = token.source.place(token.offset).line
            raise error_at(first, f"this `{first.text}` is closed by a `{token.text}` on line {line}")
        else:
            found[opened.pop()] = index
    if opened:
        raise error_at(tokens[opened[-1]], f"this `{tokens[opened[-1]].text}` is never closed")
    return found


def is_macro_name(word: str) -> bool:
    return word.isupper() and len(word) > 3
