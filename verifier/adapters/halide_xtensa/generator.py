"""What CodeGen_Xtensa.cpp prints for a call of an intrinsic."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ...ir.expr import literal
from ...ir.rule import Unsupported
from ...readers.cpp.executor import Executor
from ...readers.cpp.flow import FAULT, STOP
from ...readers.cpp.library import Call, Fit
from ...readers.cpp.program import Program
from ...readers.cpp.results import first_unknown
from ...readers.cpp.scalars import U64
from ...readers.cpp.syntax import Function, TypeName
from ...readers.cpp.syntax import Node as Syntax
from ...readers.cpp.values import NULL, CType, Items, Value
from .compiler_library import CompilerLibrary, cannot_read, pointer_to
from .halide_ir import HalideNode
from .runtime import Runtime

PRINTER = "print_xtensa_call"
_MAPS = ("map", "unordered_map")


class Printed(NamedTuple):
    """A C++ expression in `operand0`, `operand1` and so on, and what each of them stands for."""

    text: str
    operands: tuple[HalideNode, ...]


class _AnyCall(NamedTuple):
    """A call of which only the name and the number of operands are known."""

    name: str
    size: int


class _AnyOperand(NamedTuple):
    position: int


class _Map(NamedTuple):
    """A map between strings that never changes."""

    entries: dict[str, str]


def printers(program: Program) -> list[Function]:
    found = program.own.named.get(PRINTER, ())
    return [f for f in found if isinstance(f, Function) and f.is_defined and len(f.parameters) == 1]


class Generator:
    """The code generator and its runtime, for one generation of the vector unit."""

    def __init__(self, program: Program, runtime: Runtime) -> None:
        self.program, self.runtime = program, runtime
        self._printed: dict[HalideNode | _AnyCall, tuple[str, list[HalideNode | _AnyOperand]] | None] = {}
        self.maps: dict[str, Value] = {}

    @cached_property
    def _words(self) -> set[str]:
        written = " ".join(self.program.file.words | self.runtime.program.file.words)
        return set(re.findall(r"\w+", written))

    def mentions(self, name: str) -> bool:
        return name in self._words

    @cached_property
    def printer(self) -> Function:
        found = printers(self.program)
        if len(found) != 1:
            raise Unsupported(f"`{PRINTER}` has {len(found)} definitions")
        return found[0]

    def member_initialisers(self, name: str) -> list[Syntax | None]:
        """What each constructor of the code generator gives this member."""
        found = self.program.named("".join(self.printer.scope[-1:]))
        constructors = [each for each in found if isinstance(each, Function) and each.is_defined]
        return [next((d for d in each.initialisers if d.text == name), None) for each in constructors]

    def print_call(self, call: HalideNode) -> Printed:
        """The calls of one name share a run, unless their types or operands are looked at."""
        for subject in (_AnyCall(call.value, len(call.args)), call):
            if subject not in self._printed:
                try:
                    self._printed[subject] = self._print(subject)
                except Unsupported:
                    if subject is call:
                        raise
                    self._printed[subject] = None
            if found := self._printed[subject]:
                break
        assert found
        text, operands = found
        return Printed(
            text, tuple(call.args[x.position] if isinstance(x, _AnyOperand) else x for x in operands)
        )

    def _print(self, call: HalideNode | _AnyCall) -> tuple[str, list[HalideNode | _AnyOperand]]:
        library = _Printing(self)
        first, *others = Executor(self.program, library).outcomes(self.printer, [pointer_to(call)])
        if origin := first_unknown(*first.guards, first.value):
            raise cannot_read(origin)
        if first.target is STOP or first.target is FAULT:
            raise Unsupported(f"the code generator stops at `{first.node}`")
        if others or not isinstance(first.value, str):
            raise cannot_read(first.node)
        return first.value, library.operands


class _Printing(CompilerLibrary):
    def __init__(self, generator: Generator) -> None:
        super().__init__(generator.runtime.vision)
        self._generator = generator
        self.operands: list[HalideNode | _AnyOperand] = []

    def reached(self, value: Value, node: Syntax) -> None:
        # It may print statements of its own.
        raise cannot_read(node)

    def intercept(self, call: Call) -> Value:
        match call.owner, call.name, call.values:
            case None, "print_expr", [HalideNode() | _AnyOperand() as operand]:
                self.operands.append(operand)
                return f"operand{len(self.operands) - 1}"
            case _AnyCall() | _AnyOperand(), _, _:
                raise cannot_read(call.node)
            case str(text), "find", [str(wanted)]:
                return literal(U64.wrap(text.find(wanted)), U64)
            case _Map(entries), "find", [str(key)]:
                return pointer_to(Items(CType("pair"), (key, entries[key]))) if key in entries else NULL
            case _Map(), "end", []:
                return NULL
            case _Map(entries), "count", [str(key)]:
                return literal(int(key in entries), U64)
            case _Map(entries), "at", [str(key)]:
                return entries.get(key)
        return None

    def member(self, owner: Value, name: str, node: Syntax) -> Value:
        if not isinstance(owner, _AnyCall):
            return super().member(owner, name, node)
        if name == "args":
            return Items(CType("vector"), tuple(map(_AnyOperand, range(owner.size))))
        if name != "name":
            raise cannot_read(node)
        return owner.name

    def name(self, name: TypeName, node: Syntax) -> Value:
        return literal(U64.highest, U64) if name.name == "npos" else super().name(name, node)

    def operator(self, symbol: str, values: list[Value], node: Syntax) -> Value:
        match values:
            case [_Map(entries), str(key)] if symbol == "[]":
                return entries.get(key)
        return super().operator(symbol, values, node)

    def fit(self, type: CType, value: Value) -> Fit | None:
        return Fit.EXACT if isinstance(value, _Map) and type.name in _MAPS else super().fit(type, value)

    def convert(self, type: CType, value: Value, node: Syntax) -> Value:
        if type.name not in _MAPS:
            return super().convert(type, value, node)
        return _map(value.items) if isinstance(value, Items) else value

    def construct(self, type: CType, values: list[Value], node: Syntax, name: str) -> Value:
        return _map(values) if type.name in _MAPS else super().construct(type, values, node, name)

    def lasting(self, type: CType, declarator: Syntax) -> Value:
        return self._member_map(declarator.text) if type.const and type.name in _MAPS else None

    def undeclared(self, name: TypeName, node: Syntax) -> Value:
        """Without the class's header, a member is known by its initialiser."""
        return self._member_map(name.name)

    def _member_map(self, name: str) -> Value:
        maps = self._generator.maps
        if name not in maps:
            match self._generator.member_initialisers(name):
                case [Syntax() as only]:
                    maps[name] = self.executor.initial_value(CType("map"), only)
        return maps.get(name)


def _map(pairs: Sequence[Value]) -> _Map | None:
    """As in a std::map, the first entry for a key counts."""
    listed = [pair.items if isinstance(pair, Items) else () for pair in pairs]
    is_read = all([type(item) for item in pair] == [str, str] for pair in listed)
    return _Map({pair[0]: pair[1] for pair in reversed(listed)}) if is_read else None
