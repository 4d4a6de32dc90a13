"""Finds the classes of XtensaOptimize.cpp, and their visitors, helpers and pattern tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from verifier.frontends.cpp.statements import Function, functions, parse_expression
from verifier.frontends.cpp.syntax import Node as Syntax
from verifier.frontends.cpp.tokens import Token, partners
from verifier.frontends.xtensa.halide_ir import Node
from verifier.frontends.xtensa.interpreter import Interpreter, Later, Return, is_table
from verifier.frontends.xtensa.vision import Vision
from verifier.ir.source import Source

APPLY, APPLY_COMMUTED = "apply_patterns", "apply_commutative_patterns"


class Visit(NamedTuple):
    """What a visitor does with an expression that no pattern matches."""

    interpreter: Interpreter
    end: Return | None
    # The declarator of each table that it tried, and whether it tried the operands both ways round.
    tried: list[tuple[Syntax, bool]]


class Pass(NamedTuple):
    name: str
    source: Source
    methods: list[Function]
    helpers: Mapping[str, list[Function]]
    globals: Mapping[str, Later]

    def tables(self) -> Iterator[tuple[Function, Syntax]]:
        """Each table's declarator, with the function that it is in."""
        for method in self.methods:
            if any(token.text == "Pattern" for token in method.tokens):
                for statement in filter(is_table, method.body.walk()):
                    yield from ((method, declarator) for declarator in statement.children)

    def interpreter(self, vision: Vision, **more: Any) -> Interpreter:
        return Interpreter(
            self.source, self.helpers, {**self.globals, "target": vision, "this": None, **more}
        )

    def visit(self, visitor: Function, e: Node, vision: Vision) -> Visit:
        tried: list[tuple[Syntax, bool]] = []

        def applying(commuted: bool) -> Any:
            def apply(operand: Node, table: Syntax, mutator: None) -> Node:
                tried.append((table, commuted))
                return operand

            return apply

        # What Halide's general lowering makes of an intrinsic is no rewrite of this pass.
        given = {APPLY: applying(False), APPLY_COMMUTED: applying(True), "lower_intrinsic": lambda call: call}
        interpreter = self.interpreter(vision, **given)
        return Visit(interpreter, interpreter.run(visitor, e), tried)


def passes(source: Source, tokens: list[Token]) -> list[Pass]:
    """One for each class, and one with no name for the functions outside them."""
    classes = dict(_classes(tokens))
    found: dict[str, list[Function]] = defaultdict(list)
    for function in functions(tokens):
        start = function.tokens[0].offset
        found[next((name for name, span in classes.items() if start in span), "")].append(function)
    bodies = [range(f.tokens[0].offset, f.tokens[-1].end) for listed in found.values() for f in listed]
    variables = dict(_globals(tokens, bodies))
    free = _by_name(found[""])
    return [Pass(name, source, own, free | _by_name(own), variables) for name, own in found.items()]


def _by_name(listed: list[Function]) -> dict[str, list[Function]]:
    named: dict[str, list[Function]] = {}
    for function in listed:
        named.setdefault(function.name, []).append(function)
    return named


def _classes(tokens: list[Token]) -> Iterator[tuple[str, range]]:
    closing = partners(tokens)
    for start in (k for k, token in enumerate(tokens) if token.text == "class"):
        opening = next((k for k in range(start, len(tokens)) if tokens[k].text in ("{", ";", ">")), None)
        if opening in closing:
            yield tokens[start + 1].text, range(tokens[opening].offset, tokens[closing[opening]].end)


def _globals(tokens: list[Token], bodies: list[range]) -> Iterator[tuple[str, Later]]:
    texts = [*(token.text for token in tokens), "", ";"]
    for start in (k for k, text in enumerate(texts) if text == "Expr" and texts[k + 2] == "="):
        if not any(tokens[start].offset in body for body in bodies):
            yield texts[start + 1], Later(parse_expression(tokens[start + 3 : texts.index(";", start)]))
