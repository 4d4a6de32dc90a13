"""The rules that the pattern tables state."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from verifier.frontends.cpp.statements import Function
from verifier.frontends.cpp.syntax import Node as Syntax
from verifier.frontends.cpp.syntax import last_part
from verifier.frontends.xtensa import halide_ir as ir
from verifier.frontends.xtensa.choices import Choices, NoFit, explore, fitting
from verifier.frontends.xtensa.generator import Generator
from verifier.frontends.xtensa.halide_ir import ANY_LANES, Node
from verifier.frontends.xtensa.interpreter import Later, not_understood
from verifier.frontends.xtensa.matching import Match, Pattern, certainly_fires, consumes, lane_counts, match
from verifier.frontends.xtensa.meaning import Target, Translation
from verifier.frontends.xtensa.passes import APPLY_COMMUTED, Pass
from verifier.frontends.xtensa.vision import Vision
from verifier.ir.rule import Instance, ReadOptions, Unsupported
from verifier.ir.source import Source

NATIVE_WIDTHS = "vectors are as wide as the intrinsic's definition takes them, which a later pass sees to"
_LOSSLESS = "lossless_cast keeps an operand's value"
_SHADOWED = "an earlier pattern of the table matches first"
_COMMUTATIVE = ("add", "mul", "min", "max")


class Entry(NamedTuple):
    owner: Pass
    visitor: Function
    table: Syntax
    syntax: Syntax


def entries(owner: Pass) -> Iterator[Entry]:
    for visitor, table in owner.tables():
        for initialiser in table.children:
            listed = initialiser.children if initialiser.kind == "braces" else [initialiser]
            yield from (Entry(owner, visitor, table, syntax) for syntax in listed)


def _flags(source: Source, syntax: Syntax) -> frozenset[str]:
    match syntax:
        case Syntax("binary", "|", [a, b]):
            return _flags(source, a) | _flags(source, b)
        case Syntax("name", name) if name.startswith("Pattern::"):
            return frozenset({last_part(name)})
        case Syntax("number", "0"):
            return frozenset()
    raise not_understood(source, syntax)


def _locals(entry: Entry) -> dict[str, Later]:
    """The variables that are declared ahead of the table, once, and never changed."""
    nodes = list(entry.visitor.body.walk())
    declarators = [node for node in nodes if node.kind == "declarator"]
    names = [node.text for node in declarators]
    names += [node.children[0].text for node in nodes if node.kind in ("assign", "postfix", "unary")]
    return {
        node.text: Later(node.children[0] if node.children and names.count(node.text) == 1 else node)
        for node in declarators
        if node.end < entry.table.offset
    }


class Tables:
    """All the tables, for one generation of the vector unit."""

    def __init__(
        self, listed: Sequence[Entry], vision: Vision, generator: Generator, options: ReadOptions
    ) -> None:
        self.target = Target(vision, generator, options, self._producer)
        self._entries = listed
        self._patterns: dict[int, Pattern] = {}
        self._unreadable: dict[int, Unsupported] = {}
        self._produced: dict[str, list[Match]] = {}
        scopes = {entry.table.offset: entry for entry in listed}
        self._locals = {offset: _locals(entry) for offset, entry in scopes.items()}
        for number, entry in enumerate(listed):
            try:
                self._patterns[number] = self._read(entry)
            except Unsupported as error:
                self._unreadable[number] = error
        self._consumers = [n for p in self._patterns.values() for n in p.tree.walk() if n.kind == "extern"]

    def _read(self, entry: Entry) -> Pattern:
        source, syntax = entry.owner.source, entry.syntax
        fields = syntax.children[1:] if syntax.kind == "call" and syntax.children[0].text == "Pattern" else ()
        fields = syntax.children if syntax.kind == "braces" else fields
        if len(fields) not in (2, 3):
            raise not_understood(source, syntax)
        interpreter = entry.owner.interpreter(self.target.vision)
        name, tree = (interpreter.evaluate(f, ChainMap(self._locals[entry.table.offset])) for f in fields[:2])
        if not isinstance(name, str) or not isinstance(tree, Node):
            raise not_understood(source, syntax)
        return Pattern(name, tree, _flags(source, fields[2]) if len(fields) == 3 else frozenset())

    def _matches_of(self, name: str) -> list[Match] | None:
        """None unless the name is an intermediate: one that has no definition and that a pattern consumes."""
        if self.target.generator.mentions(name) or all(node.value != name for node in self._consumers):
            return None
        if name not in self._produced:
            # While it is empty, a pattern that consumes the name itself matches nothing.
            self._produced[name] = []
            found: dict[tuple[object, ...], Match] = {}
            for pattern in (p for p in self._patterns.values() if p.intrinsic == name):
                with suppress(Unsupported):
                    for made in filter(_passes_all, fitting(partial(self._native_match, pattern))):
                        found.setdefault(_signature(made.call), made)
            self._produced[name] = list(found.values())
        return self._produced[name]

    def _calls_of(self, name: str) -> list[Node] | None:
        matches = self._matches_of(name)
        return None if matches is None else [made.call for made in matches]

    def _native_match(self, pattern: Pattern, choices: Choices) -> Match:
        """An intermediate has no definition to tell its width, so it has the pattern's, or a register's."""
        tree, vision = pattern.tree, self.target.vision
        fixed = (x.type.lanes for x in (tree, *tree.args) if x.type.lanes not in (None, ANY_LANES))
        lanes = next(fixed, vision.native(pattern.call_type(tree.type)).lanes)
        return match(pattern, lanes, vision, self._calls_of, choices)

    def _producer(self, call: Node) -> Match | None:
        matches = self._matches_of(call.value)
        if matches is None:
            return None
        producer = next((made for made in matches if _signature(made.call) == _signature(call)), None)
        if producer is None:
            raise NoFit(f"`{call.value}` has no definition, and no pattern gives it a meaning")
        if not any(consumes(node, call) for node in self._consumers):
            raise Unsupported(
                f"`{call.value}` has no definition, and no pattern consumes it with these operands"
            )
        return producer

    def instances(self, number: int) -> Iterator[Instance | NoFit]:
        if number in self._unreadable:
            raise self._unreadable[number]
        return explore(partial(self._instance, number))

    def _instance(self, number: int, choices: Choices) -> Instance:
        entry, pattern, vision = self._entries[number], self._patterns[number], self.target.vision
        fixed = pattern.tree.type.lanes
        if self._matches_of(pattern.intrinsic) is not None:
            made = self._native_match(pattern, choices)
        else:
            lanes = choices.pick(lane_counts(vision)) if fixed == ANY_LANES else fixed
            made = match(pattern, lanes, vision, self._calls_of, choices)
        matched = made.matched
        commuted = choices.pick(self._applications(entry, matched))
        earlier = [
            p for k, p in self._patterns.items() if k < number and self._entries[k].table is entry.table
        ]
        shadowed = any(certainly_fires(other, matched) for other in earlier)
        if commuted and matched.kind not in _COMMUTATIVE and choices.pick((False, True)):
            matched = matched._replace(args=matched.args[::-1])
        narrows = any(map(pattern.narrowed, range(len(pattern.wildcards()))))
        assumes = [NATIVE_WIDTHS, *[_LOSSLESS] * narrows]
        replacement = ir.cast(matched.type, made.call)
        return Translation(self.target, choices).instance(matched, replacement, assumes, _SHADOWED * shadowed)

    def _applications(self, entry: Entry, matched: Node) -> list[bool]:
        """For each way that the visitor tries the table on this expression, whether it commutes it too."""
        try:
            visit = entry.owner.visit(entry.visitor, matched, self.target.vision)
        except Unsupported:
            # A guard that is not understood excludes nothing.
            return [any(token.text == APPLY_COMMUTED for token in entry.visitor.tokens)]
        ways = sorted({commuted for table, commuted in visit.tried if table is entry.table})
        if not ways:
            raise NoFit("its visitor does not try the table on what the pattern matches")
        return ways


def _signature(call: Node) -> tuple[object, ...]:
    return (call.type, *(arg.type for arg in call.args))


def _passes_all(made: Match) -> bool:
    """Whether the matched expression is a function of the call's operands."""
    return {node for node in made.matched.walk() if node.kind == "var"} == set(made.call.args)
