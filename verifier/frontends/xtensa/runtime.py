"""The C++ that Halide puts ahead of generated code, where most intrinsics are defined."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from verifier.frontends.cpp.statements import Function, functions
from verifier.frontends.cpp.tokens import Token, partners, tokenize
from verifier.frontends.xtensa.vision import Vision
from verifier.ir.rule import Unsupported
from verifier.ir.source import Source
from verifier.ir.types import Lanes, Type

_MULTIPLE = re.compile(r"MultipleOfNativeVector<(\w+),([1-9]\d?)>")
_SPECIALISED = re.compile(r"\w+<\w+(,\w+)*>\(")
_MAX_TEMPLATE_TOKENS = 16


class Definition(NamedTuple):
    source: Source
    result: str
    function: Function


def conditional_spans(tokens: Iterable[Token]) -> list[range]:
    """The offsets that lie between an `#if` and its `#endif`."""
    spans, opened = [], []
    for token in tokens:
        if token.kind == "directive" and re.match(r"#\s*if", token.text):
            opened.append(token.offset)
        elif token.kind == "directive" and re.match(r"#\s*endif", token.text) and opened:
            spans.append(range(opened.pop(), token.end))
    return spans


def is_conditional(function: Function, spans: Iterable[range]) -> bool:
    body = range(function.tokens[0].offset, function.tokens[-1].end)
    return any(span.start in body or body.start in span for span in spans)


def _plain(tokens: list[Token]) -> Iterator[Token]:
    """Makes `convert<to, from>` one name, since the parser would take it for two comparisons."""
    position = 0
    while position < len(tokens):
        token = tokens[position]
        position += 1
        if token.kind == "name" and [t.text for t in tokens[position : position + 1]] == ["<"]:
            ahead = tokens[position - 1 : position + _MAX_TEMPLATE_TOKENS]
            if found := _SPECIALISED.match("".join(t.text for t in ahead)):
                position += 2 * found[0].count(",") + 3
                token = token._replace(text=found[0][:-1], end=tokens[position - 1].end)
        if token.kind != "directive" and token.text != "__restrict":
            yield token


class Runtime:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._aliases: dict[str, str] = {}
        self._definitions: dict[str, list[Definition]] = defaultdict(list)
        # Macros, and what is defined under an `#if`: these depend on how the code is compiled.
        self._unsettled: set[str] = set()
        for source in sources:
            self._read(source)

    def _read(self, source: Source) -> None:
        written = tokenize(source.text)
        spans = conditional_spans(written)
        self._unsettled.update(re.findall(r"^\s*#\s*define\s+(\w+)", source.text, re.MULTILINE))
        tokens = list(_plain(written))
        texts = [token.text for token in tokens]
        for start in (k for k, text in enumerate(texts) if text == "using"):
            if texts[start + 2 : start + 3] == ["="] and ";" in texts[start : start + _MAX_TEMPLATE_TOKENS]:
                self._aliases[texts[start + 1]] = "".join(texts[start + 3 : texts.index(";", start)])
                if any(tokens[start].offset in span for span in spans):
                    self._unsettled.add(texts[start + 1])
        before_body = {
            tokens[close + 1].offset: opening
            for opening, close in partners(tokens).items()
            if close + 1 < len(tokens)
        }
        for function in functions(tokens):
            if opening := before_body.get(function.tokens[0].offset):
                name = texts[opening - 1]
                self._definitions[name].append(Definition(source, texts[opening - 2], function))
                if is_conditional(function, spans):
                    self._unsettled.add(name)

    def definitions(self, name: str) -> list[Definition]:
        self._check_settled(name)
        return self._definitions.get(name, [])

    def type(self, name: str, vision: Vision) -> Type | None:
        seen, count = set(), 1
        while name in self._aliases and name not in seen:
            self._check_settled(name)
            seen.add(name)
            name = self._aliases[name]
            if multiple := _MULTIPLE.fullmatch(name):
                name, count = multiple[1], count * int(multiple[2])
        type = vision.c_type(name)
        return type.with_lanes(type.lane_count.times(Lanes(count))) if type and count > 1 else type

    def _check_settled(self, name: str) -> None:
        if name in self._unsettled:
            raise Unsupported(f"`{name}` is a macro, or is defined under an #if")
