"""Reads a file of `rewrite(...)` lines, as Halide's own verifier does. Each rule stands alone."""

import re
from pathlib import Path

from verifier.frontends.cpp.statements import parse_expression
from verifier.frontends.cpp.syntax import Node, last_part
from verifier.frontends.cpp.tokens import Token, partners, tokenize
from verifier.frontends.halide.reader import SIMPLIFIER, rule_parts
from verifier.frontends.halide.vocabulary import Vocabulary
from verifier.frontends.patterns.exits import Exits
from verifier.frontends.patterns.recipe import Case
from verifier.frontends.patterns.sites import Site, Sites
from verifier.frontends.patterns.terms import ROOT, Term
from verifier.ir.rule import Reading, ReadOptions
from verifier.ir.source import InputError, Lines, Place, Source, read_source
from verifier.ir.types import Type

PLAIN = SIMPLIFIER._replace(name="halide plain", usual_types=(Type("i", 32),))
_BETWEEN_RULES = ("||", ";", ",")


class _Rules(Vocabulary):
    # What `(int8)x` has said about the types in the rule that is being read.
    declared: list[Term]

    def binary(self, op: str, a: Term, b: Term) -> Term:
        # No C++ compiler folds the numbers here.
        return (op, a, b)

    def call(self, name: str, node: Node) -> Term | None:
        if node.kind != "cast":
            return super().call(name, node)
        match super().call(name, node._replace(kind="braces")):
            case ("cast", ("type", kind, bits), x):
                self.declared += [("is", kind, ("typeof", x)), ("eq", ("bits", ("typeof", x)), ("lit", bits))]
                return tuple(x)
        return None

    def unbound(self, name: str, node: Node) -> Term | None:
        if name == "lanes":
            return ("lanes", ("typeof", ROOT))
        known = super().unbound(name, node)
        return known or (("var", name) if last_part(name) == name else None)


def read(path: Path, options: ReadOptions) -> Reading:
    source = read_source(path)
    sites, vocabulary = Sites(source), _Rules(source.text, {})
    # A `#` comment is no directive here: it does not go on after a backslash or inside `/*`.
    tokens = tokenize(re.sub(r"#.*", lambda comment: " " * len(comment[0]), source.text))
    closing = partners(tokens)
    position = 0
    while position < len(tokens):
        first = tokens[position]
        if first.text not in _BETWEEN_RULES:
            if first.text != "rewrite" or position + 1 not in closing:
                raise _syntax_error(source, first)
            node = parse_expression(tokens[position : closing[position + 1] + 1])
            if node.kind != "call" or not 3 <= len(node.children) <= 4:
                raise _syntax_error(source, first)
            vocabulary.declared = []
            lhs, rhs, predicate = rule_parts(vocabulary.arguments(node))
            sites.add(Site(node.offset, node.end), Case(lhs, rhs, (*vocabulary.declared, *predicate), ()))
            position = closing[position + 1]
        position += 1
    return Reading(sites.rules(PLAIN, options, Exits()))


def _syntax_error(source: Source, token: Token) -> InputError:
    column = token.offset - source.text.rfind("\n", 0, token.offset)
    place = Place(source, Lines(source).number(token.offset), column)
    return InputError(
        "expected a rule", place, "write rewrite(LEFT, RIGHT) or rewrite(LEFT, RIGHT, PREDICATE)"
    )
