"""Conditional compilation and the macros that a file defines. Nothing is included."""

import re
from itertools import product
from typing import NamedTuple

from verifier.frontends.cpp.tokens import Token, tokenize
from verifier.ir.source import InputError, Source

MAX_OPEN_CONDITIONS = 6
MAX_EXPANDED_TOKENS = 3_000_000
_MAX_MACRO_DEPTH = 64
_DIRECTIVE = re.compile(r"#\s*(\w*)(.*)", re.DOTALL)


class _Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    body: list[Token]


def configurations(source: Source, prelude: str = "") -> list[list[Token]]:
    """The tokens under each way that the `#if`s can go. `prelude` defines macros that the file may lack."""
    tokens = [*tokenize(prelude), *tokenize(source.text)]
    conditions = _open_conditions(tokens)
    if len(conditions) > MAX_OPEN_CONDITIONS:
        message = f"code depends on more than the limit of {MAX_OPEN_CONDITIONS} different #if conditions"
        raise InputError(f"{source.path}: {message}")
    found: list[list[Token]] = []
    for truths in product((True, False), repeat=len(conditions)):
        expanded = _Expansion(source).file(tokens, dict(zip(conditions, truths, strict=True)))
        if expanded not in found:
            found.append(expanded)
    return found


def _parts(directive: Token) -> tuple[str, str]:
    found = _DIRECTIVE.match(directive.text)
    assert found
    return found[1], found[2]


def _condition(word: str, rest: str) -> tuple[str, bool]:
    """What an `#if` asks, and the answer at which it is taken."""
    text = " ".join(token.text for token in tokenize(rest))
    text = text[2:-2] if re.fullmatch(r"\( \w+ \)", text) else text
    if word.endswith("def"):
        return f"defined ( {text} )", not word.endswith("ndef")
    return ("1", False) if text in ("0", "false") else ("1" if text == "true" else text, True)


def _open_conditions(tokens: list[Token]) -> list[str]:
    """Those that enclose code or a definition, and not merely an `#include`."""
    found: dict[str, None] = {}
    enclosing: list[list[str]] = []
    for token in tokens:
        if token.kind != "directive" and not enclosing:
            continue
        word, rest = _parts(token) if token.kind == "directive" else ("define", "")
        if word.startswith("if"):
            enclosing.append([_condition(word, rest)[0]])
        elif word.startswith("elif") and enclosing:
            enclosing[-1].append(_condition(word, rest)[0])
        elif word == "endif" and enclosing:
            enclosing.pop()
        elif word in ("define", "undef"):
            found.update((text, None) for chain in enclosing for text in chain if text != "1")
    return list(found)


class _Expansion:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._macros: dict[str, _Macro] = {}
        self._produced = 0

    def file(self, tokens: list[Token], truths: dict[str, bool]) -> list[Token]:
        result: list[Token] = []
        waiting: list[Token] = []
        # For each enclosing `#if`: whether this branch is taken, and whether one has been.
        branches: list[tuple[bool, bool]] = []
        live = True
        for token in tokens:
            if token.kind != "directive":
                if live:
                    waiting.append(token)
                continue
            word, rest = _parts(token)
            if word.startswith(("if", "elif")) or word == "else":
                done = not word.startswith("if") and bool(branches) and branches.pop()[1]
                text, wanted = ("1", True) if word == "else" else _condition(word, rest)
                taken = not done and truths.get(text, True) == wanted
                branches.append((taken, done or taken))
            elif word == "endif":
                del branches[-1:]
            elif word in ("define", "undef") and live:
                result += self._expand(waiting, ())
                waiting = []
                self._define(word, tokenize(rest.replace("#", "@")))
            live = all(taken for taken, _ in branches)
        return result + self._expand(waiting, ())

    def _define(self, word: str, tokens: list[Token]) -> None:
        if not tokens:
            return
        name, *body = tokens
        texts = [token.text for token in body]
        self._macros.pop(name.text, None)
        if word == "undef":
            return
        if texts[:1] == ["("] and body[0].offset == name.end and ")" in texts:
            close = texts.index(")")
            names = ["__VA_ARGS__" if text == "..." else text for text in texts[1:close] if text != ","]
            self._macros[name.text] = _Macro(tuple(names), body[close + 1 :])
        else:
            self._macros[name.text] = _Macro(None, body)

    def _expand(self, tokens: list[Token], active: tuple[str, ...]) -> list[Token]:
        macros, result, copied = self._macros, [], 0
        for index in [k for k, token in enumerate(tokens) if token.text in macros]:
            use = tokens[index]
            if index < copied or use.text in active:
                continue
            macro = macros[use.text]
            call = _arguments(tokens, index, macro.parameters)
            if call is None:
                continue
            arguments, last = call
            body = []
            for token in macro.body:
                # A macro may be used again in its own argument.
                given = arguments.get(token.text)
                placed = Token(token.kind, token.text, use.offset, tokens[last].end)
                body += [placed] if given is None else self._expand(given, (*active, ""))
            self._produced += len(body)
            if self._produced > MAX_EXPANDED_TOKENS or len(active) > _MAX_MACRO_DEPTH:
                raise InputError(f"{self._source.path}: the expansion of {use.text} is too large or too deep")
            result += tokens[copied:index] + self._expand(body, (*active, use.text))
            copied = last + 1
        return result + tokens[copied:]


def _arguments(
    tokens: list[Token], index: int, parameters: tuple[str, ...] | None
) -> tuple[dict[str, list[Token]], int] | None:
    """The tokens for each parameter and the index of the last token, if this is a well-formed use."""
    if parameters is None:
        return {}, index
    if index + 1 == len(tokens) or tokens[index + 1].text != "(":
        return None
    found: list[list[Token]] = [[]]
    depth = 0
    for position in range(index + 2, len(tokens)):
        text = tokens[position].text
        if text == ")" and not depth:
            fits = len(found) == len(parameters) or (not parameters and found == [[]])
            return (dict(zip(parameters, found, strict=False)), position) if fits else None
        depth += (text == "(") - (text == ")")
        if text == "," and not depth and parameters[len(found) - 1 :] != ("__VA_ARGS__",):
            found.append([])
        else:
            found[-1].append(tokens[position])
    return None
