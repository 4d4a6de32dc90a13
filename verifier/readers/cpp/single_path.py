"""A flow that follows one path, for code whose states are too unlike to merge. `explore` gives the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from ...ir.expr import Expr
from .flow import Flow, Jump, Target
from .logic import is_choice
from .syntax import Node
from .values import Choice, Value


class SinglePath(Flow):
    """`decide` says which way a condition goes. A choice in a variable is made when it is first read."""

    def __init__(self, decide: Callable[[Expr], bool], jumped: Callable[[Jump], None]) -> None:
        super().__init__()
        self._decide, self._jumped = decide, jumped

    def branch(self, condition: Expr, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        if self.probing:
            return super().branch(condition, then, otherwise)
        return then() if self._decide(condition) else otherwise()

    def settle(self, value: Value) -> Value:
        while not self.probing:
            if value.__class__ is Choice:
                value = value.then if self._decide(value.condition) else value.otherwise
            elif value.__class__ is Expr and is_choice(value):
                value = value.args[1 if self._decide(value.args[0]) else 2]
            else:
                break
        return value

    def jump(self, target: Target, node: Node, value: Value = None) -> NoReturn:
        if not self.probing:
            self._jumped(Jump(target, (), (), {}, value, node))
        super().jump(target, node, value)
