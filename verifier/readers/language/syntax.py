"""The syntax tree of a `.rules` file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir.source import Place
from .tokens import Token


class Node(NamedTuple):
    """An expression or a type. `kind` is number, name, operator, call, index or vector."""

    kind: str
    text: str
    place: Place
    args: tuple[Node, ...] = ()
    depth: int = 1


class Declaration(NamedTuple):
    name: Token
    type: Node
    constant: bool = False
    range: tuple[Node, Node] | None = None


class Definition(NamedTuple):
    name: Token
    generics: list[Token]
    parameters: list[Declaration]
    result: Node
    body: Node


class Rewrite(NamedTuple):
    lhs: Node
    arrow: Place
    rhs: Node


@dataclass
class RuleSyntax:
    name: Token
    last_line: int
    choices: list[tuple[Token, list[Node]]] = field(default_factory=list)
    lanes: list[Token] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    lets: list[tuple[Token, Node]] = field(default_factory=list)
    when: list[Node] = field(default_factory=list)
    examples: list[tuple[Rewrite, list[Declaration]]] = field(default_factory=list)
    rewrite: Rewrite | None = None
    target: str | None = None
    waiver: str | None = None


@dataclass
class FileSyntax:
    uses: list[Token] = field(default_factory=list)
    assumes: list[str] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    rules: list[RuleSyntax] = field(default_factory=list)
