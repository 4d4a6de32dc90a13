"""Runs the visitors of the pattern file: on a given expression, or on any one to reach their tables."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from ...ir.rule import Unsupported
from ...readers.cpp.executor import Executor
from ...readers.cpp.flow import Jump
from ...readers.cpp.library import Call, Fit
from ...readers.cpp.program import Program
from ...readers.cpp.results import first_unknown
from ...readers.cpp.syntax import Function, TypeName, Variable
from ...readers.cpp.syntax import Node as Syntax
from ...readers.cpp.values import BRACES, CType, Items, Location, Value, concrete, constant, unknown
from .compiler_library import CompilerLibrary, cannot_read, pointee, pointer_to
from .halide_ir import HalideNode
from .matching import IntrinsicPattern
from .passes import APPLY, APPLY_COMMUTED, entries_of, is_table, visited_kind
from .vision import Vision

# Nodes that stand for any expression of their type, and the questions that look inside an expression.
_OPEN_KINDS = ("var", "power", "widened")
_INSPECTIONS = ("as", "as_const_int", "as_const_uint")
_ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/="])
_TAKERS = frozenset({"move", "swap"})


class _Visited(Enum):
    NODE = "the node that is visited, of which nothing is known"


VISITED = _Visited.NODE


class DeclaredTable(NamedTuple):
    declarator: Syntax


class Flags(NamedTuple):
    names: frozenset[str]


class Application(NamedTuple):
    """A call that tries a table on a subject."""

    table: Value
    subject: Value
    commuted: bool
    node: Syntax


@dataclass
class Visit:
    # Each way out. Where everything is understood, there is one, and it has no guards.
    ends: list[Jump] = field(default_factory=list)
    applications: list[Application] = field(default_factory=list)
    # What each entry of a table was, each time that it was reached.
    patterns: dict[Syntax, set[IntrinsicPattern | str]] = field(default_factory=lambda: defaultdict(set))
    # Code that is not understood and that is given a table.
    meddling: list[Syntax] = field(default_factory=list)
    error: Unsupported | None = None


class Visitors:
    """For one generation of the vector unit."""

    def __init__(self, program: Program, vision: Vision) -> None:
        self.program, self.vision = program, vision
        self.globals: dict[Syntax, Value] = {}

    def survey(self, function: Function) -> Visit:
        """Takes every path, with arguments of which nothing is known, and reads the tables on the way."""
        operands: list[Value] = [unknown(each) for each in function.parameters]
        if visited_kind(function):
            operands[0] = pointer_to(VISITED)
        return self._run(function, operands, _Visiting(self), reads=True)

    def visit(self, visitor: Function, e: HalideNode, is_pattern: bool = False) -> Visit:
        """No pattern matches. The variables of `e` are plain ones, but a pattern's stand for anything."""
        return self._run(visitor, [pointer_to(e)], _Visiting(self, is_pattern))

    def _run(
        self, function: Function, operands: list[Value], library: "_Visiting", reads: bool = False
    ) -> Visit:
        visit = library.visit
        try:
            if len(operands) != len(function.parameters):
                raise Unsupported(f"cannot read the parameters of `{function.name}`")
            executor = _Executor(self.program, library, visit if reads else None)
            visit.ends = executor.outcomes(function, operands)
        except Unsupported as error:
            visit.error = error
        return visit


class _Executor(Executor):
    """Takes a table entry by entry, so that one that is not understood spoils no other."""

    def __init__(self, program: Program, library: "_Visiting", reading: Visit | None) -> None:
        super().__init__(program, library)
        self._reading = reading

    def declaration(self, declarator: Syntax, is_static: bool = False, given: Value = None) -> None:
        if given is not None or not is_table(declarator):
            super().declaration(declarator, is_static, given)
            return
        self.frame.names[declarator.text] = constant(DeclaredTable(declarator))
        if self._reading:
            for entry in entries_of(declarator):
                self._reading.patterns[entry].add(self._pattern(entry))

    def unknown_call(self, call: Call, *others: Any, **named: Any) -> Value:
        """Halide passes a pointer to a node by value, and a node never changes."""
        pairs = zip(call.operands, call.values, strict=True)
        operands = [
            value if isinstance(pointee(value), HalideNode | _Visited) else operand
            for operand, value in pairs
        ]
        return super().unknown_call(replace(call, operands=operands), *others, **named)

    def _pattern(self, entry: Syntax) -> IntrinsicPattern | str:
        """Or why it cannot be read."""
        value, jumps = None, len(self.flow.jumps)
        try:
            with self.flow.trial():
                made = self.value(entry)
                value = made if len(self.flow.jumps) == jumps else None
        except Unsupported as error:
            return str(error)
        match value.items if isinstance(value, Items) else None:
            case (str(name), HalideNode() as tree, Flags(flags)):
                return IntrinsicPattern(name, tree, flags)
            case (str(name), HalideNode() as tree, *rest) if [concrete(each) for each in rest] in ([], [0]):
                return IntrinsicPattern(name, tree, frozenset())
        return str(cannot_read(first_unknown(value) or entry))


class _Visiting(CompilerLibrary):
    def __init__(self, visitors: Visitors, is_pattern: bool = False) -> None:
        super().__init__(visitors.vision)
        self._globals, self._is_pattern = visitors.globals, is_pattern
        self.visit = Visit()

    def owns(self, type: TypeName) -> bool:
        return type.name == "Pattern" or super().owns(type)

    def name(self, name: TypeName, node: Syntax) -> Value:
        return (
            Flags(frozenset({name.name})) if name.parts[-2:-1] == ("Pattern",) else super().name(name, node)
        )

    def operator(self, symbol: str, values: list[Value], node: Syntax) -> Value:
        match values:
            case [Flags(a), Flags(b)] if symbol == "|":
                return Flags(a | b)
            case [DeclaredTable(), *_]:
                self.visit.meddling.append(node)
        return super().operator(symbol, values, node)

    def fit(self, type: CType, value: Value) -> Fit | None:
        if type.name == "Expr" and not type.pointers and _is_visited(value):
            return Fit.EXACT if value is VISITED else Fit.CONSTRUCTED
        return Fit.EXACT if _keeps(type, value) else super().fit(type, value)

    def convert(self, type: CType, value: Value, node: Syntax) -> Value:
        if type.name == "Expr" and not type.pointers and _is_visited(value):
            return VISITED
        return value if _keeps(type, value) else super().convert(type, value, node)

    def construct(self, type: CType, values: list[Value], node: Syntax, name: str) -> Value:
        return (
            Items(BRACES, tuple(values))
            if type.name == "Pattern"
            else super().construct(type, values, node, name)
        )

    def reached(self, value: Value, node: Syntax) -> None:
        if isinstance(value, DeclaredTable):
            self.visit.meddling.append(node)

    def stored(self, place: Location, value: Value, node: Syntax) -> Value:
        self.reached(place.cell.initial, node)
        return value

    def lasting(self, type: CType, declarator: Syntax) -> Value:
        """A wildcard is a global that is not declared constant."""
        if declarator not in self._globals:
            program = self.executor.frame.program
            found = [
                each for each in program.own.named.get(declarator.text, ()) if isinstance(each, Variable)
            ]
            is_global = any(v.declarator is declarator and program.is_namespace(v.scope) for v in found)
            is_fixed = (
                type.name == "Expr" and is_global and declarator.children and not _is_changed(declarator)
            )
            self._globals[declarator] = self.executor.initial_value(type, declarator) if is_fixed else None
        return self._globals[declarator]

    def primitive(self, call: Call) -> Value:
        is_mutator = call.name == "mutate" or (call.name == "visit" and call.qualifier)
        if is_mutator and call.owner is None and [_is_visited(value) for value in call.values] == [True]:
            return VISITED
        return super().primitive(call)

    def member(self, owner: Value, name: str, node: Syntax) -> Value:
        return unknown(node) if owner is VISITED else super().member(owner, name, node)

    def intercept(self, call: Call) -> Value:
        if call.name in (APPLY, APPLY_COMMUTED) and len(call.values) > 1:
            subject, table = self.executor.convert(CType("Expr"), call.values[0], call.node), call.values[1]
            self.visit.applications.append(Application(table, subject, call.name != APPLY, call.node))
            return subject
        if call.owner is VISITED:
            return unknown(call.node)
        if self._is_pattern and call.name in _INSPECTIONS:
            inspected = call.values[0] if call.values else call.owner
            if isinstance(inspected, HalideNode) and _is_open(inspected):
                return unknown(call.node)
        return None


def _is_visited(value: Value) -> bool:
    return value is VISITED or pointee(value) is VISITED


def _is_open(e: HalideNode) -> bool:
    return e.kind in _OPEN_KINDS or (e.kind == "broadcast" and _is_open(e.args[0]))


def _keeps(type: CType, value: Value) -> bool:
    """Whether a variable of that type holds the value as it is."""
    if isinstance(value, Flags):
        return not type.pointers and (
            type.name == "Flags" or (type.scalar is not None and type.scalar.bits >= 32)
        )
    return isinstance(value, DeclaredTable) and type.name == "vector"


def _is_changed(declarator: Syntax) -> bool:
    """Whether any other code of its file assigns to it, swaps it or takes its address."""
    texts = [token.text for token in declarator.everything]
    uses = (k for k, text in enumerate(texts) if text == declarator.text and k != declarator.start)
    return any(
        texts[k + 1] in _ASSIGNMENTS
        or texts[k - 1] == "&"
        or not _TAKERS.isdisjoint(texts[k - 4 : k - 1 : 2])
        for k in uses
    )
