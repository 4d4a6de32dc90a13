"""Follows all paths at once. Both arms of a branch run, and their states merge where they meet.

Control is here where all the `guards` hold and none of the pending `jumps` was taken.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NoReturn

from ...ir.expr import FALSE, TRUE, Expr, negation
from .logic import Known, both, is_choice
from .syntax import Node
from .values import Cell, Choice, Value, merge

Store = dict[Cell, Value]
MAX_STEPS = 200_000


class Gone(Exception):
    """No path goes on from here."""


class TooLong(Exception):
    pass


@dataclass(eq=False, slots=True)
class Target:
    """Where jumps go: the end of a call or a loop, or a label. The numbers are sizes at its start."""

    guards: int = 0
    jumps: int = 0
    known: int = 0
    cleanups: int = 0


# The program stops, as it does at a failed assertion.
STOP = Target()
# The program does something undefined. The jump's value says what.
FAULT = Target()
NULL_POINTER = "follows a null pointer"


@dataclass(eq=False, slots=True)
class Jump:
    target: Target
    guards: tuple[Expr, ...]
    # The jumps that were pending.
    earlier: tuple[Jump, ...]
    store: Store
    value: Value
    node: Node


@dataclass(eq=False)
class Flow:
    store: Store = field(default_factory=dict)
    guards: list[Expr] = field(default_factory=list)
    jumps: list[Jump] = field(default_factory=list)
    known: Known = field(default_factory=Known)
    # What runs when a scope is left, such as a destructor.
    cleanups: list[Callable[[], object]] = field(default_factory=list)
    # What a library has seen on the way. A trial leaves none behind.
    events: list[Any] = field(default_factory=list)
    # While it is set, only the type of a value matters, so nothing fails.
    probing: bool = False
    # The innermost `try`, up to which a stop runs the cleanups.
    catcher: Target | None = None
    steps: int = 0
    step_limit: int = MAX_STEPS

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > self.step_limit:
            raise TooLong

    def get(self, cell: Cell) -> Value:
        return self.store.get(cell, cell.initial)

    def settle(self, value: Value) -> Value:
        """The value without the choices that the path has already made."""
        while True:
            if value.__class__ is Choice:
                condition, then, otherwise = value.condition, value.then, value.otherwise
            elif value.__class__ is Expr and is_choice(value):
                condition, then, otherwise = value.args
            else:
                return value
            if (truth := self.known.truth(condition)) is None:
                return value
            value = then if truth else otherwise

    def here(self, value: Value, node: Node, target: Target = STOP) -> Jump:
        return Jump(target, tuple(self.guards), tuple(self.jumps), dict(self.store), value, node)

    def target(self) -> Target:
        return Target(len(self.guards), len(self.jumps), self.known.mark(), len(self.cleanups))

    def jump(self, target: Target, node: Node, value: Value = None) -> NoReturn:
        end = self.catcher if target is STOP else target
        if end and end is not FAULT and len(self.cleanups) > end.cleanups:
            pending = list(self.cleanups)
            try:
                self.clean_up(end.cleanups)
            finally:
                self.cleanups = pending
        self.jumps.append(self.here(value, node, target))
        raise Gone

    def clean_up(self, size: int) -> None:
        while len(self.cleanups) > size:
            self.cleanups.pop()()

    def require(self, condition: Expr, node: Node) -> None:
        """The program stops unless it holds."""
        if condition is not TRUE and not self.probing:
            self.branch(negation(condition), lambda: self.jump(STOP, node), lambda: None)

    def fault(self, condition: Expr, why: str, node: Node) -> None:
        if condition is not FALSE and not self.probing:
            self.branch(condition, lambda: self.jump(FAULT, node, why), lambda: None)

    def branch(self, condition: Expr, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        if (truth := self.known.truth(condition)) is not None:
            return then() if truth else otherwise()
        before, mark = self.store, self.known.mark()
        self.store = dict(before)
        first = self._arm(condition, then)
        after_first, learnt = self.store, self.known.undo(mark)
        self.store = before
        second = self._arm(negation(condition), otherwise)
        if not first:
            if not second:
                raise Gone
            return second[0]
        self.known.undo(mark)
        if not second:
            self.store = after_first
            self.known.redo(learnt)
            return first[0]
        self._merge_in(condition, after_first)
        return merge(condition, first[0], second[0])

    def perhaps(self, condition: Expr, run: Callable[[], Value]) -> None:
        """Code that seldom changes anything, so that its state always merges with that of skipping it."""
        Flow.branch(self, condition, run, lambda: None)

    def _arm(self, condition: Expr, run: Callable[[], Value]) -> tuple[Value] | None:
        size = len(self.guards)
        self.guards.append(condition)
        self.known.learn(condition)
        try:
            return (run(),)
        except Gone:
            return None
        finally:
            del self.guards[size:]

    def _merge_in(self, condition: Expr, other: Store) -> None:
        store = self.store
        for cell in store.keys() - other.keys():
            store[cell] = merge(condition, cell.initial, store[cell])
        for cell, value in other.items():
            if value is not (own := store.get(cell, cell.initial)):
                store[cell] = merge(condition, value, own)

    def split(self, value: Value, run: Callable[[Value], Value]) -> Value:
        """Runs once for each value that a choice leaves open. A choice of numbers is a number."""
        if value.__class__ is Choice:
            condition, then, otherwise = value.condition, value.then, value.otherwise
        elif value.__class__ is Expr and value.op == "either":
            condition, then, otherwise = value.args
        else:
            return run(value)
        self.count_step()
        return self.branch(condition, lambda: self.split(then, run), lambda: self.split(otherwise, run))

    def until(self, target: Target, run: Callable[[], Value]) -> Value:
        """Runs code that ends at the target."""
        try:
            arrived: tuple[Value] | None = (run(),)
        except Gone:
            arrived = None
        return self.join(target, arrived)

    def join(self, target: Target, arrived: tuple[Value] | None) -> Value:
        """Merges the jumps to here with the path that `arrived` without one."""
        taken: list[tuple[Expr, Jump]] = []
        others = []
        for jump in self.jumps[target.jumps :]:
            if jump.target is target:
                taken.append((reduce(both, jump.guards[target.guards :], TRUE), jump))
            else:
                passed = tuple(negation(c) for c, earlier in taken if not _exclusive(earlier, jump))
                others.append(replace(jump, guards=jump.guards + passed) if passed else jump)
        if not taken:
            if not arrived:
                raise Gone
            return arrived[0]
        self.jumps[target.jumps :] = others
        self.known.undo(target.known)
        if not arrived:
            last = taken.pop()[1]
            self.store, arrived = dict(last.store), (last.value,)
        (value,) = arrived
        for condition, jump in reversed(taken):
            self._merge_in(condition, jump.store)
            value = merge(condition, jump.value, value)
        return value

    def snapshot(self) -> Callable[[], None]:
        """A way back to this moment."""
        store, mark = dict(self.store), self.known.mark()
        guards, jumps, cleanups, events = (
            list(self.guards),
            list(self.jumps),
            list(self.cleanups),
            len(self.events),
        )

        def restore() -> None:
            self.store, self.guards, self.jumps, self.cleanups = store, guards, jumps, cleanups
            self.known.undo(mark)
            del self.events[events:]

        return restore

    @contextmanager
    def trial(self) -> Iterator[dict[Cell, list[Value]]]:
        """Undoes what runs inside. Afterwards it has what any path left in each older variable."""
        before, first, restore = dict(self.store), len(self.jumps), self.snapshot()
        changed: dict[Cell, list[Value]] = {}
        now = Cell("").age
        try:
            yield changed
        except Gone:
            pass
        finally:
            for store in (self.store, *(jump.store for jump in self.jumps[first:])):
                for cell, value in store.items():
                    is_alive = cell.age < now and (cell in before or cell.initial is not None)
                    if is_alive and value is not before.get(cell, cell.initial):
                        changed.setdefault(cell, []).append(value)
            restore()


def _exclusive(a: Jump, b: Jump) -> bool:
    """Whether they lie in different arms of one branch."""
    parted = next(((x, y) for x, y in zip(a.guards, b.guards, strict=False) if x is not y), None)
    return parted is not None and negation(parted[0]) is parted[1]
