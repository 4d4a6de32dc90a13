"""Variables: reading, writing, and forgetting what unknown code can reach."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from verifier.frontends.cpp import scalars
from verifier.frontends.cpp.flow import Flow, Target
from verifier.frontends.cpp.library import Library
from verifier.frontends.cpp.program import Program
from verifier.frontends.cpp.syntax import Enum, Function, Node, Scope
from verifier.frontends.cpp.values import (
    ANYWHERE,
    AUTO,
    UNKNOWN,
    Ambient,
    Cell,
    Choice,
    Closure,
    CType,
    Items,
    Location,
    Maybe,
    Pointer,
    Struct,
    Value,
    circumstance,
    is_place,
    merge,
    parts,
    scalar_ctype,
    unknown,
)
from verifier.ir.expr import Expr
from verifier.ir.types import BOOL


@dataclass(eq=False)
class Frame:
    program: Program
    scope: Scope
    function: Function | None = None
    # A Location for a variable, a CType or a value for a template parameter, Declarations for local types.
    names: ChainMap[str, Any] = field(default_factory=ChainMap)
    this: Location | None = None
    result: CType = AUTO
    # By "return", "break", "continue" or a label.
    targets: dict[str, Target] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)


class Memory:
    def __init__(self, program: Program, library: Library) -> None:
        self.library, self.flow = library, Flow()
        self.frames = [Frame(program, ())]
        # The variables that unknown code may know of: globals, members, and those that it was once given.
        self.escaped: dict[Cell, None] = {}
        self.unknown_effects = 0

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()

    def new_cell(self, name: str, type: CType, value: Value, const: bool = False) -> Location:
        if type.name == "auto" and not type.pointers and scalars.is_scalar(value):
            type = scalar_ctype(value.type)
        cell = Cell(name, type)
        self.flow.store[cell] = value
        self.frame.cells.append(cell)
        return Location(cell, (), type, const)

    def read(self, operand: Value, node: Node | None = None) -> Value:
        """The value of an operand, which may be a value already."""
        if operand.__class__ is not Location:
            if operand.__class__ is Choice and is_place(operand := self.flow.settle(operand)):
                return self.flow.split(operand, lambda place: self.read(place, node))
            return operand
        if operand.cell.name == ANYWHERE:
            return unknown(node or self.current_code(), operand.cell.initial)
        value = self.flow.get(operand.cell)
        for step in operand.path:
            value = self._part(self.flow.settle(value), step, node)
        if value is None:
            return unknown(node or self.current_code(), type=operand.type.number or UNKNOWN)
        return self.flow.settle(value)

    def current_code(self) -> Node:
        return next(frame.function.span for frame in reversed(self.frames) if frame.function)

    def _part(self, value: Value, step: str | int, node: Node | None) -> Value:
        match value, step:
            case Struct(_, fields), str() if step in fields:
                return fields[step]
            case Items(_, items), int() if 0 <= step < len(items):
                return items[step]
            case Maybe(_, held), "value":
                return held
            case Choice(condition, then, otherwise), _:
                return merge(condition, self._part(then, step, node), self._part(otherwise, step, node))
        node = node or self.current_code()
        own = self.library.member(value, step, node) if isinstance(step, str) and value is not None else None
        return unknown(node, value) if own is None else self.read(own, node)

    def write(self, place: Value, value: Value, node: Node) -> None:
        if place.__class__ is Choice:
            self.flow.split(place, lambda each: self.write(each, value, node))
        elif place.__class__ is not Location or place.cell.name == ANYWHERE:
            self.forget_reachable([value], node)
        else:
            value = self.library.stored(place, value, node)
            self.flow.store[place.cell] = self._with(self.flow.get(place.cell), place.path, value, node)

    def _with(self, whole: Value, path: tuple[str | int, ...], value: Value, node: Node) -> Value:
        if not path:
            return value
        step, rest = path[0], path[1:]
        match whole, step:
            case Struct(type, fields), str() if step in fields:
                return Struct(type, {**fields, step: self._with(fields[step], rest, value, node)})
            case Items(type, items), int() if 0 <= step < len(items):
                return Items(
                    type, (*items[:step], self._with(items[step], rest, value, node), *items[step + 1 :])
                )
            case Maybe(present, held), "value":
                return Maybe(present, self._with(held, rest, value, node))
            case Choice(condition, then, otherwise), _:
                return merge(condition, *(self._with(arm, path, value, node) for arm in (then, otherwise)))
        self._escape(value, node, set())
        return unknown(node)

    def anything(self, type: CType, node: Node) -> Expr:
        """What a variable holds that other code sets. A flag may really be set either way."""
        if type.number and (type.number == BOOL or isinstance(type.definition, Enum)):
            return circumstance(node, type.number)
        return unknown(node, type=type.number or UNKNOWN)

    def forget(self, place: Location, node: Node, *sources: Value, unread: tuple[Node, ...] = ()) -> None:
        if place.cell.name != ANYWHERE:
            old = self.read(place, node)
            # Whatever it pointed to may still be written through it.
            self._escape(old, node, set())
            value = unknown(node, old, *sources, type=place.type.number or UNKNOWN, unread=unread)
            self.write(place, value, node)

    def forget_reachable(self, given: Iterable[Value], node: Node, unread: tuple[Node, ...] = ()) -> None:
        """Unknown code runs. It can write to each Location that it is given, and through any value."""
        self.unknown_effects += 1
        given = list(given)
        sources = [self.read(each, node) for each in given]
        seen: set[object] = set()
        for each in given:
            self._escape(each, node, seen)
        for cell in list(self.escaped):
            if cell.initial.__class__ is Expr and cell.initial.op == "circumstance":
                self.flow.store[cell] = self.anything(cell.type, cell.initial.value.node)
            elif cell in self.flow.store or cell.initial is not None:
                self.forget(Location(cell, (), cell.type), node, *sources, unread=unread)

    def _escape(self, value: Value, node: Node, seen: set[object]) -> None:
        reached: Iterable[Value] = parts(value)
        match value:
            case Location() if value not in seen and value.cell.name != ANYWHERE:
                seen.add(value)
                reached = [self.read(value, node)]
                if not value.const and not isinstance(reached[0], Ambient):
                    self.escaped[value.cell] = None
            case Pointer(target) if target:
                reached = [target]
            case Closure() if value not in seen:
                seen.add(value)
                # It may be called any number of times, now or later.
                words = {token.text for token in value.function.span.tokens}
                reached = [place for name, place in value.names.items() if name in words]
            case _:
                self.library.reached(value, node)
        for each in reached:
            self._escape(each, node, seen)


def as_const(operand: Value) -> Value:
    if operand.__class__ is Choice:
        return Choice(operand.condition, as_const(operand.then), as_const(operand.otherwise))
    return replace(operand, const=True) if operand.__class__ is Location and not operand.const else operand
