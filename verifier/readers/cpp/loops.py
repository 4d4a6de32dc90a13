"""Loops. One runs exactly while its condition is known. After that, what it changes is unknown."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...ir.expr import TRUE, Expr
from ...ir.types import BOOL
from .flow import STOP
from .syntax import Node
from .values import (
    AUTO,
    Cell,
    Element,
    Items,
    Location,
    Struct,
    Value,
    anywhere,
    circumstance,
    is_place,
    type_argument,
    unknown,
    with_places,
)
from .variables import Variables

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

        self.library.repeat(partial(self.scoped, once), node)
        open_iterations = 0
        for _ in range(MAX_ITERATIONS):
            pending, effects = len(self.flow.jumps), self.unknown_effects
            self.scoped(once)
            # Unknown code may be what ends the loop, by throwing.
            open_iterations += len(self.flow.jumps) > pending or self.unknown_effects > effects
            if open_iterations >= (self.library.unrolled if is_open else MAX_OPEN_ITERATIONS):
                break
        self._any_more(partial(self.scoped, once), node)

    def _any_more(self, once: Callable[[], None], node: Node) -> None:
        """The last iteration starts from a state in which all that the loop changes is unknown."""
        forgotten, start = set[Cell](), Cell("").age
        while True:
            escaped = set(self.escaped)
            with self.flow.trial() as changed:
                once()
            self.forget_cells(changed, node)
            # A variable that has only now escaped may be changed by the next iteration.
            has_escaped = any(cell.age < start for cell in self.escaped.keys() - escaped)
            if changed.keys() <= forgotten and not has_escaped:
                break
            forgotten |= changed.keys()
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
                element = type_argument(value.type)
                whole = operand if is_place(operand) else self.new_cell("", AUTO, value)
                steps = (partial(Location.part, step=k, type=element) for k in range(len(value.items)))
                items = [with_places(whole, step) for step in steps]
            elif isinstance(value, Struct):
                # Its `begin` and `end` are not run.
                self.forget_reachable([operand], given)
            for item in items or ():
                self.scoped(partial(once, item))
            if items is None:
                self._any_more(partial(self.scoped, partial(any_item, value)), node)

        def any_item(value: Value) -> None:
            if (item := self.library.any_item(value)) is not None:
                self._leave_unless(circumstance(given, BOOL), node)
                once(item)
                return
            self._leave_unless(unknown(given, value, type=BOOL), node)
            step = partial(Location.part, step=Element(None, None))
            once(with_places(operand, step) if is_place(operand) else anywhere(self.lose(given, value)))

        self.flow.split(self.read(operand, given), over)
