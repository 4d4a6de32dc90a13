"""Variables: reading, writing, and forgetting what unknown code can reach."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...ir.expr import Expr
from ...ir.rule import Unsupported
from ...ir.source import Source
from ...ir.types import BOOL, Type
from . import scalars
from .flow import Flow, Target
from .library import Library
from .program import Program
from .syntax import Class, Enum, Function, Node, Scope
from .tokens import Token
from .values import (
    ANYWHERE,
    AUTO,
    UNKNOWN,
    Ambient,
    Cell,
    Choice,
    Closure,
    CType,
    Element,
    Items,
    Location,
    Maybe,
    Origin,
    Step,
    Struct,
    Value,
    circumstance,
    is_place,
    is_unknown,
    merge,
    places_in,
    scalar_ctype,
    unknown,
    with_places,
    within,
)

_NO_CODE = Node("opaque", "", (), [Token("end", "", 0, 0, Source("", ""))], 0, 1)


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
    call: Node | None = None


class Access(NamedTuple):
    cell: Cell
    is_write: bool
    value: Value = None


class Memory:
    def __init__(self, program: Program, library: Library) -> None:
        self.library, self.flow = library, Flow()
        self.frames = [Frame(program, ())]
        # The variables that unknown code may know of: globals, members, and those that it was once given.
        self.escaped: dict[Cell, None] = {}
        self.unknown_effects = 0
        # While any code watches: each variable that is touched, with what is written to it.
        self._accesses: list[Access] = []
        self._watchers = self.writes = 0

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

    def watch(self, runs: Iterable[Callable[[], Value]]) -> list[tuple[Value, list[Access]]]:
        """What each gives, and which variables it touches."""
        found = []
        self._watchers += 1
        try:
            for run in runs:
                start = len(self._accesses)
                found.append((run(), self._accesses[start:]))
        finally:
            self._watchers -= 1
            if not self._watchers:
                self._accesses.clear()
        return found

    @contextmanager
    def unevaluated(self, probing: bool) -> Iterator[None]:
        """What runs inside leaves no trace."""
        flow, size = self.flow, len(self._accesses)
        outer = flow.probing, dict(self.escaped), self.unknown_effects
        flow.probing = probing
        try:
            with flow.trial():
                yield
        finally:
            flow.probing, known, self.unknown_effects = outer
            self.escaped = {cell: None for cell in self.escaped if cell in known or not cell.age}
            del self._accesses[size:]

    def split_operands(
        self, operands: list[Value], position: int, run: Callable[[list[Value]], Value]
    ) -> Value:
        """Runs once for each arm of the choice that an operand holds. A variable stays a variable."""
        operand = operands[position]

        def with_arm(arm: Value) -> Value:
            return run(
                [*operands[:position], operand if is_place(operand) else arm, *operands[position + 1 :]]
            )

        return self.flow.split(self.read(operand), with_arm)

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
        if self._watchers:
            self._accesses.append(Access(operand.cell, False))
        value = self.flow.get(operand.cell)
        for step in operand.path:
            value = self._part(self.flow.settle(value), step, node)
        if value is None or (operand.path and operand.type.number and is_unknown(value)):
            return unknown(node or self.current_code(), value, type=operand.type.number or UNKNOWN)
        return self.flow.settle(value)

    def current_code(self) -> Node:
        return next((frame.function.span for frame in reversed(self.frames) if frame.function), _NO_CODE)

    def _part(self, value: Value, step: Step, node: Node | None) -> Value:
        match value, step:
            case Struct(_, fields), str() if step in fields:
                return fields[step]
            case Items(_, items), int() if 0 <= step < len(items):
                return items[step]
            case Maybe(_, held), "value":
                return held
            case _, Element() if step.whole is value and value is not None:
                return step.value
            case Choice(condition, then, otherwise), _:
                self.flow.count_step()
                return merge(condition, self._part(then, step, node), self._part(otherwise, step, node))
        node = node or self.current_code()
        own = self.library.member(value, step, node) if isinstance(step, str) and value is not None else None
        return unknown(node, value) if own is None else self.read(own, node)

    def write(self, place: Value, value: Value, node: Node) -> None:
        if place.__class__ is Choice:
            self.flow.split(place, lambda each: self.write(each, value, node))
            return
        if isinstance(place, Expr) and not is_unknown(place):
            raise Unsupported(f"cannot read `{node}`, which changes a value that others share")
        if place.__class__ is not Location or place.cell.name == ANYWHERE:
            self.forget_reachable([value], node)
            return
        value, old = self.library.stored(place, value, node), self.flow.get(place.cell)
        lost: list[Value] = []
        new = self.flow.store[place.cell] = self._with(old, place.path, value, lost, node)
        if not (_is_forgotten(old) and _is_forgotten(new)):
            self._note_write(place.cell, value)
        if any(map(is_unknown, lost)):
            # The part may be a reference, or lie behind a pointer.
            self.forget_reachable([value], node)
        elif lost:
            self.escape([value, *lost], node)

    def _note_write(self, cell: Cell, value: Value) -> None:
        if self._watchers:
            self._accesses.append(Access(cell, True, value))
            self.writes += 1

    def _with(
        self, whole: Value, path: tuple[Step, ...], value: Value, lost: list[Value], node: Node
    ) -> Value:
        """A value that has no such part becomes unknown, and is added to the `lost`."""
        if not path:
            return value
        whole, step, rest = self.flow.settle(whole), path[0], path[1:]
        match whole, step:
            case Struct(type, fields), str() if step in fields:
                return Struct(type, {**fields, step: self._with(fields[step], rest, value, lost, node)})
            case Items(type, items), int() if 0 <= step < len(items):
                changed = self._with(items[step], rest, value, lost, node)
                return Items(type, (*items[:step], changed, *items[step + 1 :]))
            case Maybe(present, held), "value":
                return Maybe(present, self._with(held, rest, value, lost, node))
            case Choice(condition, then, otherwise), _:
                self.flow.count_step()
                return merge(
                    condition, *(self._with(arm, path, value, lost, node) for arm in (then, otherwise))
                )
            case _, str() if not rest and (new := self.library.with_member(whole, step, value, node)):
                return new
        lost.append(whole)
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
            self.escape([old], node)
            value = unknown(node, old, *sources, type=place.type.number or UNKNOWN, unread=unread)
            self.write(place, value, node)

    def forget_cells(self, written: Mapping[Cell, list[Value]], node: Node) -> None:
        """Each may hold what it does, or anything, such as the values that are `written` to it."""
        self.escape([value for values in written.values() for value in values], node, is_run=False)
        for cell in sorted(written, key=lambda cell: (cell.age, cell.name)):
            if cell in self.flow.store or cell.initial is not None:
                self.forget(Location(cell, (), cell.type), node)

    def forget_reachable(self, given: Iterable[Value], node: Node, unread: tuple[Node, ...] = ()) -> None:
        """Unknown code runs. It can write to each Location that it is given, and through any value."""
        self.unknown_effects += 1
        given = list(given)
        cause = unknown(node, *(self.read(each, node) for each in given), unread=unread)
        self.escape([*given, *map(self.flow.get, self.escaped)], node)
        for cell in list(self.escaped):
            if cell.initial.__class__ is Expr and cell.initial.op == "circumstance":
                self.flow.store[cell] = self.anything(cell.type, cell.initial.value.node)
            elif cell in self.flow.store or cell.initial is not None:
                old = self.flow.get(cell)
                history = (cause, old) if old.__class__ is Expr and old.depth < cause.depth + 2 else (cause,)
                value = Expr("unknown", cell.type.number or UNKNOWN, history, Origin(node))
                self.flow.store[cell] = self.library.stored(Location(cell, (), cell.type), value, node)
                if not _is_forgotten(old):
                    self._note_write(cell, value)

    def lose(self, node: Node, *operands: Value, type: Type = UNKNOWN) -> Expr:
        """An unknown value that is made from the operands, and so may lead wherever they do."""
        self.escape(operands, node, is_run=False)
        return unknown(node, *(self.read(each, node) for each in operands), type=type)

    def escape(self, values: Iterable[Value], node: Node, is_run: bool = True) -> None:
        """From now on, unknown code may reach what these lead to. If it `is_run` now, the library is told."""
        waiting, seen = list(values), set[Location]()
        while waiting:
            whole = waiting.pop()
            if whole.__class__ is Expr and (whole.op == "unknown" or whole.type.bits):
                continue
            for value in within([whole]) if is_run else ():
                if not isinstance(value, Location | Closure):
                    self.library.reached(value, node)
            for place in places_in(whole):
                if place not in seen and place.cell.name != ANYWHERE:
                    seen.add(place)
                    waiting.append(held := self.read(place, node))
                    if (not place.const or _has_mutable_part(held)) and not isinstance(held, Ambient):
                        self.escaped[place.cell] = None


def as_const(operand: Value) -> Value:
    return with_places(operand, lambda place: place if place.const else replace(place, const=True))


def first_choice(values: list[Value]) -> int | None:
    for position, value in enumerate(values):
        if value.__class__ is Choice:
            return position
    return None


def _is_forgotten(value: Value) -> bool:
    return value.__class__ is Expr and value.op == "unknown"


def _has_mutable_part(whole: Value) -> bool:
    if whole.__class__ is Expr:
        return False
    definitions = (value.type.definition for value in within([whole]) if isinstance(value, Struct))
    return any("mutable" in each.marks for d in definitions if isinstance(d, Class) for each in d.fields)


def writes_of(accesses: list[Access]) -> dict[Cell, list[Value]]:
    found: dict[Cell, list[Value]] = {}
    for access in accesses:
        if access.is_write:
            found.setdefault(access.cell, []).append(access.value)
    return found
