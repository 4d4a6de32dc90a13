"""Reads `.case` files."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from ...compiler.program import build_inputs, constant_value, declare
from ...ir.source import InputError, Lines, Place, Source, read_source
from ...ir.types import Type
from ...readers.language.expressions import Checker
from ...readers.language.parser import parse_declarations, parse_expression, suggestion
from ...readers.language.scope import Module, Scope
from ...readers.language.syntax import SyntaxNode
from ...readers.language.tokens import Token
from ...support.targets import TARGETS
from .case import NOT_REPRODUCED, REPRODUCED, UNDEFINED, Case, CaseOrigin, Firing

VERSION = 1
SUFFIX = ".case"
_ONCE = ("version", "origin", "expr", "right", "wrong", "simplified", "pass", "status")
_KEYS = (*_ONCE, "var", "let", "input", "fires", "fault", "source")
# An indented line continues the one before it, unless it starts with a key that cannot be a variable there.
_OPENERS = [*_ONCE[:6], "var", "let", "input", "fires", r"(?:pass|status|fault)(?=[^\S\n]+\w)"]
_STATEMENT = re.compile(
    rf"^[^\S\n]*([^\s#]+)(.*(?:\n[^\S\n]+(?!\s|(?:{'|'.join(_OPENERS)})\s).*)*)",
    re.MULTILINE,
)


class _Statement(NamedTuple):
    place: Place
    # Where the text after its key starts and stops.
    start: int
    stop: int

    @property
    def text(self) -> str:
        return self.place.source.text[self.start : self.stop]

    def words(self) -> list[str]:
        return re.sub("#.*", "", self.text).split()

    def expression(self) -> SyntaxNode:
        return parse_expression(self.place.source, self.start, self.stop)

    def assignment(self) -> tuple[Token, SyntaxNode]:
        found = re.match(r"\s*(\w+)\s*=", self.text)
        if not found:
            raise InputError("expected NAME = VALUE", self.place, "write it as in `input x = 3`")
        return Token("name", found[1], self.place), self._replace(start=self.start + found.end()).expression()


def read_case(path: Path) -> Case:
    return parse_case(read_source(path))


def parse_case(source: Source) -> Case:
    lines = _statements(source)
    scope = Scope(Module())
    declarations = [d for s in lines["var"] for d in parse_declarations(source, s.start, s.stop)]
    variables = declare(declarations, scope)
    for statement in lines["let"]:
        name, node = statement.assignment()
        scope.declare(name, Checker().infer(node, scope))
    program = variables.of(Checker().check(lines["expr"][0].expression(), scope))
    type = program.expr.type
    assignments = [(name.text, node) for name, node in (s.assignment() for s in lines["input"])]
    return Case(
        program,
        build_inputs(program, assignments, lines["expr"][0].place),
        constant_value(lines["right"][0].expression(), type),
        next((_wrong(s, type) for s in lines["wrong"]), None),
        next((_origin(s) for s in lines["origin"]), None),
        tuple(map(_firing, lines["fires"])),
        next((Checker().check(s.expression(), scope, type) for s in lines["simplified"]), None),
        tuple(word for s in lines["pass"] for word in s.words()),
        next(map(_status, lines["status"]), ""),
        tuple(word for s in lines["fault"] for word in s.words()),
        "\n".join(s.text.removeprefix(" ") for s in lines["source"]),
    )


def _statements(source: Source) -> dict[str, list[_Statement]]:
    numbers = Lines(source)
    found: dict[str, list[_Statement]] = defaultdict(list)
    for match in _STATEMENT.finditer(source.text):
        key, place = (
            match[1],
            Place(source, numbers.number(match.start()), match.start(1) - match.start() + 1),
        )
        statement = _Statement(place, *match.span(2))
        if not found:
            _check_version(key, statement)
        if key not in _KEYS:
            hint = suggestion(key, _KEYS, f"a line starts with one of {', '.join(_KEYS)}")
            raise InputError(f"unknown key `{key}`", place, hint)
        if key in _ONCE and key in found:
            raise InputError(f"a case has one `{key}`", place, "put each case in a file of its own")
        found[key].append(statement)
    for key in ("version", "expr", "right"):
        if key not in found:
            raise InputError(f"{source.path}: the case has no `{key}` line")
    return found


def _check_version(key: str, statement: _Statement) -> None:
    if key != "version":
        raise InputError("a case starts with its version", statement.place, f"add `version {VERSION}`")
    if statement.words() != [str(VERSION)]:
        message = f"this ruleproof reads cases of version {VERSION}"
        raise InputError(message, statement.place, "upgrade ruleproof")


def _wrong(statement: _Statement, type: Type) -> Any:
    return UNDEFINED if statement.words() == [UNDEFINED] else constant_value(statement.expression(), type)


def _origin(statement: _Statement) -> CaseOrigin:
    source, _, detail = " ".join(statement.text.split()).partition(" ")
    return CaseOrigin(source, detail)


def _status(statement: _Statement) -> str:
    if not (text := " ".join(statement.text.split())).startswith((REPRODUCED, NOT_REPRODUCED)):
        raise InputError(f"expected `{REPRODUCED}` or `{NOT_REPRODUCED}`", statement.place)
    return text


def _firing(statement: _Statement) -> Firing:
    match statement.words():
        case [rule]:
            return Firing(rule)
        case [rule, "on", target] if target in TARGETS:
            return Firing(rule, target)
    hint = f"the targets are {', '.join(TARGETS)}"
    raise InputError("expected `fires RULE` or `fires RULE on TARGET`", statement.place, hint)
