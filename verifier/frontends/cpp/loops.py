"""Loops. One runs exactly while its condition is known. After that, what it changes is unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from verifier.frontends.cpp.flow import STOP
from verifier.frontends.cpp.syntax import Node
from verifier.frontends.cpp.values import (
    AUTO,
    Cell,
    CType,
    Items,
    Location,
    Value,
    place_of,
    unknown,
)
from verifier.frontends.cpp.variables import Variables
from verifier.ir.expr import TRUE, Expr
from verifier.ir.types import BOOL

MAX_ITERATIONS = 4096
# While paths leave it on open conditions, a loop that counts still runs this often.
MAX_OPEN_ITERATIONS = 64


class Loops(Variables):
    def run(self, node: Node) -> None:
        raise NotImplementedError

    def body(self, node: Node) -> None:
        raise NotImplementedError

    def test(self, node: Node) -> Expr:
        raise NotImplementedError

    def scoped(self, run: Callable[[], object]) -> None:
        raise NotImplementedError

    def with_target(self, word: str, run: Callable[[], object]) -> None:
        """Runs code in which `break` or `continue` goes to its end."""
        targets = self.frame.targets
        outer, targets[word] = targets.get(word), self.flow.target()
        try:
            self.flow.until(targets[word], run)
        finally:
            del targets[word]
            targets.update({word: outer} if outer else {})

    def forget_cells(self, cells: Iterable[Cell], node: Node) -> None:
        for cell in cells:
            if cell.name:
                self.forget(Location(cell, (), cell.type), node)
            else:
                self.flow.store[cell] = unknown(node)

    def loop(self, node: Node) -> None:
        if node.kind == "for":
            self.run(node.children[0])
        self.with_target("break", partial(self._over_items if node.kind == "each" else self._repeat, node))

    def _leave_unless(self, condition: Expr, node: Node) -> None:
        self.flow.branch(condition, lambda: None, partial(self.flow.jump, self.frame.targets["break"], node))

    def _repeat(self, node: Node) -> None:
        test, body = (node.children[1], node.children[3]) if node.kind == "for" else node.children[::-1]
        is_endless = test.kind == "block" or (test.kind in ("name", "number") and test.text in ("true", "1"))
        is_open = is_endless

        def check() -> None:
            nonlocal is_open
            condition = TRUE if test.kind == "block" else self.test(test)
            is_open = is_open or self.flow.known.truth(condition) is None
            self._leave_unless(condition, node)

        def once() -> None:
            if node.kind == "for":
                check()
            self.with_target("continue", partial(self.body, body))
            if node.kind == "do":
                check()
            elif node.children[2].kind != "block":
                self.operand(node.children[2])

        open_iterations = 0
        for _ in range(MAX_ITERATIONS):
            pending = len(self.flow.jumps)
            self.scoped(once)
            open_iterations += len(self.flow.jumps) > pending
            if open_iterations >= (self.library.unrolled if is_open else MAX_OPEN_ITERATIONS):
                break
        self._any_more(partial(self.scoped, once), node)

    def _any_more(self, once: Callable[[], None], node: Node) -> None:
        """The last iteration starts from a state in which all that the loop changes is unknown."""
        forgotten: set[Cell] = set()
        while True:
            with self.flow.trial() as changed:
                once()
            if changed <= forgotten:
                break
            self.forget_cells(sorted(changed - forgotten, key=lambda cell: cell.name), node)
            forgotten |= changed
        once()
        self.flow.jump(STOP, node)

    def _over_items(self, node: Node) -> None:
        declarator, given, body = node.children
        operand = self.operand(given)

        def once(item: Value) -> None:
            self.declaration(declarator, given=item)
            self.with_target("continue", partial(self.body, body))

        def over(value: Value) -> None:
            items = self.library.items(value)
            if isinstance(value, Items):
                element = next((t for t in value.type.arguments[:1] if isinstance(t, CType)), AUTO)
                whole = operand if operand.__class__ is Location else place_of(value)
                items = [whole.part(k, element) for k in range(len(value.items))]
            for item in items or ():
                self.scoped(partial(once, item))
            if items is None:
                self._any_more(partial(self.scoped, partial(any_item, value)), node)

        def any_item(value: Value) -> None:
            self._leave_unless(unknown(given, value, type=BOOL), node)
            once(operand.part("[]") if operand.__class__ is Location else unknown(given, value))

        self.flow.split(self.read(operand, given), over)
