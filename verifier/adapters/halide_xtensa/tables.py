"""The rules that the pattern tables state."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...ir.paths import Choices, NoFit, explore, fitting
from ...ir.rule import Instance, Kind, ReadOptions, Unsupported
from ...readers.cpp.flow import FAULT, STOP
from ...readers.cpp.syntax import Function
from ...readers.cpp.syntax import Node as Syntax
from . import halide_ir as ir
from .generator import Generator
from .halide_ir import ANY_LANES, HalideNode
from .matching import IntrinsicPattern, PatternMatch, certainly_fires, consumes, lane_counts, match
from .meaning import Translation, XtensaTarget
from .passes import APPLY_COMMUTED, MutatorPass, applies_patterns, entries_of, mentions, tables, visited_kind
from .visiting import DeclaredTable, Visit, Visitors

NATIVE_WIDTHS = "vectors are as wide as the intrinsic's definition takes them, which a later pass sees to"
_LOSSLESS = "lossless_cast keeps an operand's value"
_SHADOWED = "an earlier pattern of the table matches first"
_COMMUTATIVE = ("add", "mul", "min", "max")


class TableRow(NamedTuple):
    function: Function
    table: Syntax
    syntax: Syntax


def entries(owner: MutatorPass) -> Iterator[TableRow]:
    for function in owner.methods:
        for table in tables(function):
            yield from (TableRow(function, table, syntax) for syntax in entries_of(table))


class Tables:
    """All the tables, for one generation of the vector unit."""

    def __init__(
        self, owners: Sequence[MutatorPass], visitors: Visitors, generator: Generator, options: ReadOptions
    ) -> None:
        self.target = XtensaTarget(visitors.vision, generator, options, self._producer)
        self.entries = [entry for owner in owners for entry in entries(owner)]
        self._visitors = visitors
        self.surveys: dict[Function, Visit] = {}
        self._patterns: dict[int, IntrinsicPattern] = {}
        self._unreadable: dict[int, Unsupported] = {}
        self._produced: dict[str, list[PatternMatch]] = {}
        self._ways: dict[tuple[Syntax, HalideNode], list[bool]] = {}
        self._survey([method for owner in owners for method in owner.methods])
        for number, entry in enumerate(self.entries):
            try:
                self._patterns[number] = self._read(entry)
            except Unsupported as error:
                self._unreadable[number] = error
        self._consumers = [n for p in self._patterns.values() for n in p.tree.walk() if n.kind == "extern"]

    def _survey(self, functions: list[Function]) -> None:
        """A helper is run by itself only if no visitor reaches all its tables and their uses."""
        for function in sorted(functions, key=lambda function: not visited_kind(function)):
            surveys = self.surveys.values()
            unread = (e for e in self.entries if e.function is function and not self._readings(e))
            seen = [each.node.start for survey in surveys for each in survey.applications]
            is_applied = any(function.span.start <= start < function.span.stop for start in seen)
            if visited_kind(function) or any(unread) or (applies_patterns(function) and not is_applied):
                self.surveys[function] = self._visitors.survey(function)

    def _readings(self, entry: TableRow) -> set[IntrinsicPattern | str]:
        return {each for survey in self.surveys.values() for each in survey.patterns.get(entry.syntax, ())}

    def strays(self) -> Iterator[tuple[Function, Syntax, Kind]]:
        """The code that may bring in patterns that stand in no table, or that may hide a `return`."""
        for function, survey in self.surveys.items():
            loose = [each.node for each in survey.applications if not isinstance(each.table, DeclaredTable)]
            found = dict.fromkeys([*survey.meddling, *loose], Kind.TABLE)
            if visited_kind(function):
                ends = (end.node for end in survey.ends if end.target not in (STOP, FAULT))
                found |= {node: Kind.CODE for node in ends if node.kind not in ("return", "function")}
            yield from ((function, node, kind) for node, kind in found.items())

    def _read(self, entry: TableRow) -> IntrinsicPattern:
        match sorted(self._readings(entry), key=lambda reading: isinstance(reading, IntrinsicPattern)):
            case [IntrinsicPattern() as only]:
                return only
            case [str(reason), *_]:
                raise Unsupported(reason)
            case []:
                raise self.surveys[entry.function].error or Unsupported("its table is never reached")
        raise Unsupported("it is another pattern on another path")

    def _matches_of(self, name: str) -> list[PatternMatch] | None:
        """None unless the name is an intermediate: one that has no definition and that a pattern consumes."""
        if self.target.generator.mentions(name) or all(node.value != name for node in self._consumers):
            return None
        if name not in self._produced:
            # While it is empty, a pattern that consumes the name itself matches nothing.
            self._produced[name] = []
            found: dict[tuple[object, ...], PatternMatch] = {}
            for pattern in (p for p in self._patterns.values() if p.intrinsic == name):
                with suppress(Unsupported):
                    for made in filter(_passes_all, fitting(partial(self._native_match, pattern))):
                        found.setdefault(_signature(made.call), made)
            self._produced[name] = list(found.values())
        return self._produced[name]

    def _calls_of(self, name: str) -> list[HalideNode] | None:
        matches = self._matches_of(name)
        return None if matches is None else [made.call for made in matches]

    def _native_match(self, pattern: IntrinsicPattern, choices: Choices) -> PatternMatch:
        """An intermediate has no definition to tell its width, so it has the pattern's, or a register's."""
        tree, vision = pattern.tree, self.target.vision
        fixed = (x.type.lanes for x in (tree, *tree.args) if x.type.lanes not in (None, ANY_LANES))
        lanes = next(fixed, vision.native(pattern.call_type(tree.type)).lanes)
        return match(pattern, lanes, vision, self._calls_of, choices)

    def _producer(self, call: HalideNode) -> PatternMatch | None:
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
        entry, pattern, vision = self.entries[number], self._patterns[number], self.target.vision
        fixed = pattern.tree.type.lanes
        if self._matches_of(pattern.intrinsic) is not None:
            made = self._native_match(pattern, choices)
        else:
            lanes = choices.pick(lane_counts(vision)) if fixed == ANY_LANES else fixed
            made = match(pattern, lanes, vision, self._calls_of, choices)
        matched = made.matched
        commuted = choices.pick(self._applications(entry.table, matched))
        earlier = [
            p for k, p in self._patterns.items() if k < number and self.entries[k].table is entry.table
        ]
        shadowed = any(certainly_fires(other, matched) for other in earlier)
        if commuted and matched.kind not in _COMMUTATIVE and choices.pick((False, True)):
            matched = matched._replace(args=matched.args[::-1])
        narrows = any(map(pattern.narrowed, range(len(pattern.wildcards()))))
        assumes = [NATIVE_WIDTHS, *[_LOSSLESS] * narrows]
        replacement = ir.cast(matched.type, made.call)
        return Translation(self.target, choices).instance(matched, replacement, assumes, _SHADOWED * shadowed)

    def _applications(self, table: Syntax, matched: HalideNode) -> list[bool]:
        """For each way that the table is tried on this expression, whether it is commuted too."""
        if (table, matched) not in self._ways:
            ways = {way for function in self.surveys for way in self._tried_by(function, table, matched)}
            self._ways[table, matched] = sorted(ways)
        if not self._ways[table, matched]:
            raise NoFit("its visitor does not try the table on what the pattern matches")
        return self._ways[table, matched]

    def _tried_by(self, function: Function, table: Syntax, matched: HalideNode) -> list[bool]:
        survey = self.surveys[function]
        possible = [each.commuted for each in survey.applications if each.table == DeclaredTable(table)]
        if survey.error and any(
            entry.table is table and entry.function is function for entry in self.entries
        ):
            possible.append(mentions(function, APPLY_COMMUTED))
        if not possible or not visited_kind(function):
            return possible
        visit = self._visitors.visit(function, matched, is_pattern=True)
        if visit.error:
            # A guard that is not understood excludes nothing.
            return possible
        tried = [each for each in visit.applications if each.table == DeclaredTable(table)]
        if other := next((each for each in tried if each.subject is not matched), None):
            raise Unsupported(f"`{other.node}` tries the table on another expression than the one visited")
        return [each.commuted for each in tried]


def _signature(call: HalideNode) -> tuple[object, ...]:
    return (call.type, *(arg.type for arg in call.args))


def _passes_all(made: PatternMatch) -> bool:
    """Whether the matched expression is a function of the call's operands."""
    return {node for node in made.matched.walk() if node.kind == "var"} == set(made.call.args)
