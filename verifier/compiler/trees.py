"""Expressions and rules as plain values, for a compiler that has a matcher of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..ir.expr import Expr, bottom_up, rebuilder
from ..ir.printer import BINARY_LEVELS, UNARY, show_value, shown_operands
from ..ir.source import InputError
from . import matching
from .terms import folded

_INFIX = {op: symbol for level in BINARY_LEVELS for symbol, op in level.items()}
_PREFIX = {op: symbol for symbol, op in UNARY.items()}
_NAMED = ("var", "const", "lanes")


@dataclass(frozen=True)
class Tree:
    """`str` gives it in the rule language."""

    op: str
    operands: tuple[Tree, ...] = ()
    # The name of a `var`, `const` or `lanes`, the number or truth of a `lit`, or a function's lane count.
    value: Any = None
    # Where it is empty, the context gives it.
    type: str = ""

    def leaves(self) -> Iterator[Tree]:
        if not self.operands:
            yield self
        for operand in self.operands:
            yield from operand.leaves()

    def __str__(self) -> str:
        op, parts = self.op, list(map(str, self.operands))
        if op in _NAMED:
            return str(self.value)
        if op == "lit":
            text = show_value(self.value)
            return text if self.type in ("", "int", "bool") else f"cast({self.type}, {text})"
        if op in _INFIX and len(parts) == 2:
            return f"({parts[0]} {_INFIX[op]} {parts[1]})"
        if op in _PREFIX and len(parts) == 1:
            return f"{_PREFIX[op]}({parts[0]})"
        if op in ("cast", "satcast", "bitcast") or op.startswith("cast_r"):
            parts.insert(0, self.type)
        elif self.value is not None:
            parts.append(str(self.value))
        return f"[{', '.join(parts)}]" if op == "vector" else f"{op}({', '.join(parts)})"


@dataclass(frozen=True)
class Rewrite:
    """A proved rule at one choice of types and operators. It may fire only where all of `when` hold."""

    rule: str
    left: Tree
    right: Tree
    when: tuple[Tree, ...]
    # The target of a selection rule.
    target: str | None


def typed_variables(expressions: Iterable[object]) -> list[Tree]:
    leaves = (leaf for tree in expressions if isinstance(tree, Tree) for leaf in tree.leaves())
    return list(dict.fromkeys(leaf for leaf in leaves if leaf.op in _NAMED and leaf.type))


def written(expression: object) -> str:
    if not isinstance(expression, str | Tree):
        raise InputError(f"an expression is text or a Tree, and not a {type(expression).__name__}")
    return str(expression)


def as_trees(rewrite: matching.Rewrite, target: str | None) -> Iterator[Rewrite]:
    """A rule that is proved only at some lane counts gives one for each of those."""

    def step(e: Expr, operands: list[Tree]) -> Tree:
        op, value = e.op, None
        if op == "var":
            kinds = (("lanes", rewrite.lane_symbols), ("const", rewrite.constants))
            op, value = next((kind for kind, names in kinds if e.value in names), op), str(e.value)
        elif op == "lit":
            value = e.value
        elif op == "call":
            op = e.value
        elif op in ("ramp", "broadcast"):
            value = str(e.type.lane_count.over(e.args[0].type.lane_count))
        elif op in ("slice", "reduce"):
            value = e.type.lanes and str(e.type.lanes)
            op = f"reduce_{e.value.removeprefix('bit')}" if op == "reduce" else op
        elif op == "concat" and not e.args[0].type.lanes:
            op = "vector"
        return Tree(op, tuple(operands), value, str(e.type))

    # As in `width(T) - 1`, which no expression would match.
    fold = rebuilder(lambda e: e if e.has_vectors or e.op == "call" else folded(e), {})
    for shape in [None] if rewrite.shapes is None else rewrite.shapes:
        roots = [rewrite.lhs, rewrite.rhs, *rewrite.when]
        if shape is not None:
            roots = [matching.substitute(root, {}, shape) for root in roots]
        left, right, *when = (bottom_up(fold(root), step, shown_operands) for root in roots)
        yield Rewrite(rewrite.rule, left, right, tuple(when), target)
