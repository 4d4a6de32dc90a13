"""Reads a file of `rewrite(...)` lines, as Halide's own verifier does. Each rule stands alone."""

import re
from pathlib import Path

from ...ir.expr import FALSE, TRUE, Expr, literal
from ...ir.rule import Reading, ReadOptions
from ...ir.source import InputError, Source
from ...ir.types import Type
from ...readers.cpp import scalars
from ...readers.cpp.checkout import read_cpp
from ...readers.cpp.parser import Parser
from ...readers.cpp.syntax import Node, TypeName
from ...readers.cpp.tokens import Token, error_at, tokenize
from ...readers.cpp.values import CType, Value
from ...readers.patterns import terms, trees
from ...readers.patterns.case import RuleCase
from ...readers.patterns.digests import digest_of_code
from ...readers.patterns.elements import unsupported
from ...readers.patterns.sites import RuleSite, Sites, unreadable
from ...readers.patterns.snippets import Snippet
from ...readers.patterns.terms import make
from ...readers.patterns.trees import PATTERN, ROOT_TYPE, TYPE, Name, is_pattern
from .library import HalideLibrary
from .matching import pattern
from .reader import SIMPLIFIER, HalideReader

# Each rule stands alone, and nothing says how it is built.
PLAIN = SIMPLIFIER._replace(name="halide plain", usual_types=(Type("i", 32),), broadcasts=True)
_BETWEEN_RULES = ("||", ";", ",")
_NUMBER = "number "
_CAST = re.compile(r"(u?)int(8|16|32|64)|([iu])(8|16|32|64)")


class _Rules(HalideLibrary):
    """No C++ compiler folds the numbers here, so each is given as a name, and is a pattern."""

    def __init__(self, *arguments: Value) -> None:
        super().__init__(*arguments)
        # What `(int8)x` has said about the types in the rule.
        self.declared: list[Expr] = []

    def undeclared(self, name: TypeName, at: Node) -> Value:
        if name.name.startswith(_NUMBER):
            text = name.name.removeprefix(_NUMBER)
            number = {"true": TRUE, "false": FALSE}.get(text) or scalars.number(text)
            return number and pattern("built", number)
        if name.name == "lanes":
            return pattern("lanes", ROOT_TYPE)
        return super().undeclared(name, at) or trees.variable("var", Name(name.name), PATTERN)

    def operator(self, symbol: str, values: list[Value], at: Node) -> Value:
        if symbol == "-" and len(values) == 1 and is_pattern(values[0]) and values[0].op == "built":
            (number,) = values[0].args
            return pattern(
                "built", literal(-number.value, number.type if number.type.is_float else Type("i", 128))
            )
        return super().operator(symbol, values, at)

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        if is_pattern(value) and (found := _CAST.fullmatch(type.name)):
            own = trees.node("typeof", value, type=TYPE)
            bits = literal(int(found[2] or found[4]), scalars.I32)
            self.declared += [
                pattern("is", found[1] or found[3] or "i", own),
                pattern("eq", pattern("bits", own), bits),
            ]
            return value
        return super().convert(type, value, at)


def read(path: Path, options: ReadOptions) -> Reading:
    source, sites = read_cpp(path), Sites()
    # A `#` comment is no directive here: it does not go on after a backslash or inside `/*`.
    blanked = Source(source.path, re.sub(r"#.*", lambda comment: " " * len(comment[0]), source.text))
    tokens = [_as_name(token._replace(source=source)) for token in tokenize(blanked)]
    position = 0
    while position < len(tokens):
        first = tokens[position]
        if first.text not in _BETWEEN_RULES:
            stop = _end_of_rule(tokens, position)
            parser = Parser(tokens[position:stop])
            node = parser.up_to(stop - position, parser.expression)
            if node.kind != "call" or not 3 <= len(node.children) <= 4:
                raise _syntax_error(first)
            sites.add(RuleSite(source, first.offset, node.last.end), _case(node))
            position = stop - 1
        position += 1
    return Reading(list(sites.rules(lambda *_: PLAIN, options)))


def _as_name(token: Token) -> Token:
    is_number = token.kind == "number" or token.text in ("true", "false")
    return token._replace(kind="name", text=_NUMBER + token.text) if is_number else token


def _end_of_rule(tokens: list[Token], start: int) -> int:
    depth = 0
    if [token.text for token in tokens[start : start + 2]] == ["rewrite", "("]:
        for position in range(start + 1, len(tokens)):
            depth += (tokens[position].text == "(") - (tokens[position].text == ")")
            if not depth:
                return position + 1
    raise _syntax_error(tokens[start])


def _case(rule: Node) -> RuleCase:
    snippet = Snippet(HalideReader, _Rules)
    lhs, rhs, *predicate = map(snippet.term, rule.children[1:])
    assert isinstance(snippet.library, _Rules)
    declared = map(snippet.translated, snippet.library.declared)
    guards = (*declared, *(make("predicate", part) for given in predicate for part in terms.conjuncts(given)))
    case = RuleCase(lhs, rhs, guards, ())
    is_read = not terms.contains(case.whole, "opaque")
    return case if is_read else unreadable(str(unsupported(case.whole)), digest_of_code(rule))


def _syntax_error(token: Token) -> InputError:
    return error_at(token, "expected a rule", "write rewrite(LEFT, RIGHT) or rewrite(LEFT, RIGHT, PREDICATE)")
