"""A selection pattern, with everything that it needs from other records. It can be stored as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple


class Operand(NamedTuple):
    """An operand of an instruction."""

    name: str
    # The value types that it takes, or None for any.
    types: tuple[str, ...] | None
    # The method of LLVM's instruction printer that writes it.
    printer: str


class DagNode(NamedTuple):
    """A node of either side. By kind, `text` is:

    operator: an opcode such as ISD::ADD    intrinsic: its name    instruction: its assembly string
    integer: its digits    condition: its name    transform: C++ code    unknown: a description
    value, which matches anything: the value type that it was written as, if any
    """

    kind: str
    text: str = ""
    children: tuple[DagNode, ...] = ()
    name: str = ""
    # The value types that it may have, or None for any.
    types: tuple[str, ...] | None = None
    # C++ predicates that it must satisfy, each with the type of its `Imm`, if it has one.
    checks: tuple[tuple[str, str], ...] = ()
    # TableGen's type constraints: the class, the operand (0 is the result), and another operand or a type.
    constraints: tuple[tuple[str, int, Any], ...] = ()
    # Of an instruction: its output, and then an input for each child.
    operands: tuple[Operand, ...] = ()

    def walk(self) -> Iterator[DagNode]:
        yield self
        for child in self.children:
            yield from child.walk()

    def restricted(self, types: tuple[str, ...] | None) -> DagNode:
        if types is None or self.types is None:
            return self._replace(types=self.types if types is None else types)
        return self._replace(types=tuple(type for type in self.types if type in types))


class Pattern(NamedTuple):
    # Fragments with alternatives give several left sides.
    sources: tuple[DagNode, ...]
    result: DagNode
    # The C++ conditions of `Requires`.
    conditions: tuple[str, ...]
    # The value types that some register holds.
    legal_types: tuple[str, ...]


def pattern_from_json(data: Any) -> Pattern:
    sources, result, conditions, legal_types = _frozen(data)
    return Pattern(tuple(map(_node, sources)), _node(result), conditions, legal_types)


def _frozen(data: Any) -> Any:
    return tuple(map(_frozen, data)) if isinstance(data, list) else data


def _node(fields: Any) -> DagNode:
    node = DagNode(*fields)
    operands = tuple(Operand(*operand) for operand in node.operands)
    return node._replace(children=tuple(map(_node, node.children)), operands=operands)
