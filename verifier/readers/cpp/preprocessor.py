"""Conditional compilation and `#include`. A guarded header is read once, for all that include it."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ...ir.expr import Expr, literal
from ...ir.source import Source
from . import scalars
from .macros import Expansion, Macro
from .parser import Parser
from .syntax import Node
from .tokens import Token, error_at, tokenize

_MAX_INCLUDE_DEPTH = 100
_DIRECTIVE = re.compile(r"#\s*(\w*)")
_INCLUDED = re.compile(r'#\s*include\s*[<"]([^>"]+)')
_PREDEFINED = {"__cplusplus": Macro(None, tokenize(Source("", "201703")))}


class Dependence(NamedTuple):
    """A stretch of a file that an `#if` decides, whose condition the checkout leaves open."""

    condition: str
    source: Source
    start: int
    end: int
    # False if the stretch only uses a macro that the `#if` defines.
    encloses: bool


@dataclass(eq=False)
class File:
    source: Source
    tokens: list[Token] = field(default_factory=list)
    # The guarded headers that it includes, at any depth, with each before those that include it.
    headers: dict[str, File] = field(default_factory=dict)
    # The files whose tokens it takes in.
    spliced: list[Source] = field(default_factory=list)
    macros: dict[str, Macro] = field(default_factory=dict)
    # The open conditions under which a macro is defined.
    conditional: dict[str, frozenset[str]] = field(default_factory=dict)
    dependences: list[Dependence] = field(default_factory=list)
    words: set[str] = field(default_factory=set)


class Preprocessor:
    """An open condition goes as it would with no macro given, unless it is among the `flipped`."""

    def __init__(
        self,
        locate: Callable[[Source, str], Source | None],
        reserved: Container[str],
        flipped: Container[str],
        prelude: Mapping[str, Macro],
        tokens: dict[str, list[Token]],
    ) -> None:
        self.locate, self.reserved, self.flipped = locate, reserved, flipped
        self._prelude = {**_PREDEFINED, **prelude}
        self._tokens = tokens
        self._files: dict[tuple[str, tuple[tuple[str, Macro], ...]], File] = {}
        self._macros: dict[tuple[str, int], Macro] = {}
        self.including: list[str] = []

    def tokens(self, source: Source) -> list[Token]:
        if source.path not in self._tokens:
            self._tokens[source.path] = tokenize(source)
        return self._tokens[source.path]

    def file(self, source: Source, given: Mapping[str, Macro] = {}) -> File:
        key = source.path, tuple(sorted(given.items(), key=lambda item: item[0]))
        if key not in self._files:
            file = File(source, macros={**self._prelude, **given})
            _Pass(self, file).run(source)
            self._files[key] = file
        return self._files[key]

    def header(self, source: Source, macros: Mapping[str, Macro]) -> File:
        """As it reads after these macros, of which few matter to it."""
        alone = self.file(source)
        differing = {n: m for n, m in macros.items() if alone.macros.get(n) is not m and n in alone.words}
        given = {n: m for n, m in differing.items() if not self.is_standing_in(n, m)}
        return self.file(source, given) if given else alone

    def macro(self, definition: list[Token]) -> Macro:
        """One object for each `#define`, however often its header is read."""
        place = definition[0].source.path, definition[0].offset
        if place not in self._macros:
            self._macros[place] = Macro.defined_by(definition[0], definition[1:])
        return self._macros[place]

    def is_standing_in(self, name: str, macro: Macro) -> bool:
        return self._prelude.get(name) is macro


def _word(token: Token) -> str:
    found = _DIRECTIVE.match(token.text) if token.kind == "directive" else None
    return found[1] if found else ""


def _choice_of_system_headers(tokens: list[Token]) -> int:
    """How many directives come first, in an `#if` that only decides how `<assert.h>` or the like is read."""
    words = [_word(token) for token in takewhile(lambda token: token.kind == "directive", tokens)]
    if words[:1] != ["ifdef"] or "endif" not in words:
        return 0
    flag, size = tokens[0].text.split()[-1], words.index("endif") + 1
    allowed = re.compile(rf"#\s*(else|endif|include\s*<.*>|(undef|define)\s+{re.escape(flag)})\s*")
    return size if all(allowed.fullmatch(token.text) for token in tokens[1:size]) else 0


def _guard(tokens: list[Token]) -> Token | None:
    """The directive that keeps a header from being read twice."""
    if tokens and re.match(r"#\s*pragma\s+once", tokens[0].text):
        return tokens[0]
    tokens = tokens[_choice_of_system_headers(tokens) :]
    if len(tokens) > 2 and [_word(tokens[k]) for k in (0, 1, -1)] == ["ifndef", "define", "endif"]:
        asked, defined = ([t.text for t in tokenize(token.source, token)[1:3]] for token in tokens[:2])
        # With a value, it gives a default to a macro that the build may set.
        is_guard = asked == defined or (asked == defined[:1] and tokens[2].text != tokens[-1].text)
        return tokens[0] if is_guard else None
    return None


@dataclass
class _Group:
    """An `#if` whose `#endif` is still to come."""

    opening: Token
    live: bool = False
    done: bool = False
    conditions: frozenset[str] = frozenset()
    has_code: bool = False


class _Pass:
    def __init__(self, owner: Preprocessor, file: File) -> None:
        self._owner, self._file = owner, file
        self._expansion = Expansion(file.macros, self._used)
        self._groups: list[_Group] = []
        self._braces = 0

    def run(self, source: Source) -> None:
        tokens, outer, start = self._owner.tokens(source), len(self._groups), 0
        self._owner.including.append(source.path)
        try:
            self._file.words.update([token[1] for token in tokens])
            guard, waiting = _guard(tokens), list[Token]()
            for index in [*(k for k, token in enumerate(tokens) if token[0] == "directive"), len(tokens)]:
                if index > start:
                    self._note_code()
                    waiting += tokens[start:index] if self._is_live() else ()
                start = index + 1
                word = _word(tokens[index]) if index < len(tokens) else "end"
                # The arguments of a macro may span an `#if`.
                if word in ("define", "undef", "include", "end"):
                    self._emit(waiting)
                    waiting = []
                if word != "end":
                    self._directive(word, tokens[index], outer, tokens[index] is guard)
        finally:
            self._owner.including.pop()
        if len(self._groups) > outer:
            raise error_at(self._groups[-1].opening, "this #if has no #endif")

    def _is_live(self) -> bool:
        return all(group.live for group in self._groups)

    def _note_code(self) -> None:
        for group in self._groups:
            group.has_code = True

    def _emit(self, tokens: list[Token]) -> None:
        expanded = self._expansion.of(tokens)
        texts = [token[1] for token in expanded]
        self._braces += texts.count("{") + texts.count("(") - texts.count("}") - texts.count(")")
        self._file.tokens += expanded

    def _used(self, first: Token, last: Token) -> None:
        if not self._file.macros[first.text].is_attribute:
            for condition in self._file.conditional.get(first.text, ()):
                self._file.dependences.append(
                    Dependence(condition, first.source, first.offset, last.end, False)
                )

    def _directive(self, word: str, token: Token, outer: int, is_guard: bool) -> None:
        if word == "include":
            found = _INCLUDED.match(token.text)
            if found and (source := self._owner.locate(token.source, found[1])):
                self._note_code()
                if self._is_live():
                    self._include(source, token)
            elif self._is_live() and self._braces and (not found or '"' in found[0]):
                # What it holds is not known, so the parser must not take the code around it as whole.
                self._file.tokens += [token._replace(kind="symbol"), token._replace(kind="symbol", text=";")]
        elif word in ("define", "undef"):
            self._define(word, tokenize(token.source, token)[1:])
        elif word.startswith(("if", "elif")) or word in ("else", "endif"):
            if word.startswith("if"):
                self._groups.append(_Group(token, done=not self._is_live()))
            if len(self._groups) == outer:
                raise error_at(token, f"this #{word} has no #if")
            self._branch(word, token, is_guard)

    def _branch(self, word: str, token: Token, is_guard: bool) -> None:
        group = self._groups[-1]
        if word == "endif":
            self._groups.pop()
            for condition in group.conditions if group.has_code else ():
                dependence = Dependence(condition, token.source, group.opening.offset, token.end, True)
                self._file.dependences.append(dependence)
        else:
            group.live = not group.done and (word == "else" or is_guard or self._holds(word, token, group))
            group.done = group.done or group.live

    def _holds(self, word: str, directive: Token, group: _Group) -> bool:
        tokens, macros = tokenize(directive.source, directive)[1:], self._file.macros
        self._file.words.update(token.text for token in tokens)
        if word.endswith("def"):
            tokens = [directive._replace(kind="name", text="defined"), *tokens[:1]]
        negated = word.endswith("ndef")
        written = [token.text for token in tokens if token.text not in "()"]
        if written[:2] == ["!", "defined"] and len(written) == 3:
            tokens, written, negated = tokens[1:], written[1:], True
        is_open = False
        for name in written:
            group.conditions |= self._file.conditional.get(name, frozenset())
        while "defined" in (texts := [token.text for token in tokens])[:-1]:
            first = texts.index("defined")
            bracketed = texts[first + 1] == "("
            name = "".join(texts[first + 1 + bracketed : first + 2 + bracketed])
            known = name in macros and (
                name in _PREDEFINED or not self._owner.is_standing_in(name, macros[name])
            )
            is_open = is_open or not known
            tokens[first : first + 2 + 2 * bracketed] = [
                tokens[first]._replace(kind="number", text=f"{known:d}")
            ]
        parser = Parser(self._expansion.of(tokens))
        tree = parser.up_to(len(parser.tokens) - 3, parser.expression)
        truth = bool(_constant(tree).value)
        if is_open or any(
            n.kind in ("name", "opaque", "string") and n.text not in ("true", "false") for n in tree.walk()
        ):
            condition = " ".join(written)
            group.conditions |= {condition}
            truth = truth != (condition in self._owner.flipped)
        return truth != negated

    def _define(self, word: str, tokens: list[Token]) -> None:
        if not tokens or tokens[0].text in self._owner.reserved:
            return
        name, file = tokens[0].text, self._file
        file.words.update(token.text for token in tokens)
        if conditions := frozenset().union(*(group.conditions for group in self._groups)):
            file.conditional[name] = file.conditional.get(name, frozenset()) | conditions
        if self._is_live():
            file.macros.pop(name, None)
            if word == "define":
                file.macros[name] = self._owner.macro(tokens)

    def _include(self, source: Source, directive: Token) -> None:
        owner, file = self._owner, self._file
        guarded = _guard(owner.tokens(source)) is not None
        if guarded and (
            source.path in owner.including or source.path in file.headers or source in file.spliced
        ):
            return
        if len(owner.including) > _MAX_INCLUDE_DEPTH:
            raise error_at(directive, f"includes are nested deeper than the limit of {_MAX_INCLUDE_DEPTH}")
        if self._braces or not guarded:
            file.spliced.append(source)
            self.run(source)
            return
        header = owner.header(source, file.macros)
        for path, each in (*header.headers.items(), (source.path, header)):
            file.headers.setdefault(path, each)
        file.macros.update({n: m for n, m in header.macros.items() if not owner.is_standing_in(n, m)})
        file.conditional.update(header.conditional)
        file.words |= header.words


def _constant(node: Node) -> Expr:
    """As in C, a name that is no macro counts as zero."""
    zero = literal(0, scalars.I64)
    operands = [_constant(child) for child in node.children]
    value: Expr | None = None
    if node.kind == "number":
        value = scalars.number(node.text)
    elif node.kind == "name":
        value = literal(node.text == "true", scalars.I64)
    elif node.kind == "chain":
        value = literal((all if node.text == "&&" else any)(x.value for x in operands), scalars.I64)
    elif node.kind == "ternary":
        value = operands[1 if operands[0].value else 2]
    elif node.kind == "unary":
        value = scalars.unary(node.text, operands[0])
    elif node.kind == "binary":
        value = scalars.binary(node.text, operands[0], operands[1])
    if not value or value.op != "lit" or value.type.is_float:
        return zero
    is_unsigned = value.type == scalars.U64 or (node.kind == "number" and "u" in node.text.lower())
    return scalars.convert(scalars.U64 if is_unsigned else scalars.I64, value)
