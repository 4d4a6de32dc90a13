"""Puts repairs into the text of a `.rules` file, and leaves every other byte as it is."""

import re
from collections.abc import Mapping

from ...ir.source import Place, Source
from ...ir.types import scalar_type
from ...readers.language.parser import parse
from ...readers.language.syntax import RuleSyntax, SyntaxNode
from ...readers.language.tokens import Token, tokenize
from ..parts import statement_at
from .diffs import saved_text
from .proposal import Repair

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")


def type_lists(source: Source, rule: str) -> list[str]:
    """The names of the rule's `for` lines that list plain types."""
    syntax = next(syntax for syntax in parse(source).rules if syntax.name.text == rule)
    plain = [name.text for name, items in syntax.choices if all(map(_is_plain_type, items))]
    return [name for name in plain if not any(name in names for names in syntax.in_step)]


def _is_plain_type(item: SyntaxNode) -> bool:
    return item.kind == "name" and scalar_type(item.text) is not None


def repaired(source: Source, repairs: Mapping[str, Repair]) -> str:
    """The text with the repairs of the named rules. Its lines may end in any way."""
    lines = _LINE.findall(source.text)
    plain = source._replace(text=re.sub(r"\r\n?", "\n", source.text))
    tokens = tokenize(plain)
    edits = [
        edit
        for rule in parse(plain).rules
        if rule.name.text in repairs
        for edit in _edits(rule, repairs[rule.name.text], tokens, lines)
    ]
    text = source.text
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _edits(
    rule: RuleSyntax, repair: Repair, tokens: list[Token], lines: list[str]
) -> list[tuple[int, int, str]]:
    def offset(place: Place) -> int:
        return sum(map(len, lines[: place.line - 1])) + place.column - 1

    edits = []
    if repair.types:
        name = next(name for name, _ in rule.choices if name.text == repair.types_of)
        statement = statement_at(tokens, name.place)
        end = offset(statement[-1].place) + len(statement[-1].text)
        edits.append((offset(statement[0].place), end, repair.statements()[0]))
    if repair.when != "true":
        assert rule.rewrite
        first = statement_at(tokens, rule.rewrite.arrow)[0].place
        above = lines[first.line - 2]
        indent, ending = lines[first.line - 1][: first.column - 1], above[len(above.rstrip("\r\n")) :]
        edits.append((offset(first), offset(first), f"{repair.statements()[-1]}{ending}{indent}"))
    return edits


def repaired_file(proved: Source, repairs: Mapping[str, Repair]) -> str:
    """With its byte order mark and line endings. `proved` is the file as the repairs were proved for it."""
    saved = saved_text(proved)
    text = saved.removeprefix("\ufeff")
    return saved.removesuffix(text) + repaired(Source(proved.path, text), repairs)
