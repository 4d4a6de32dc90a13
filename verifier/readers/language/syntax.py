"""The syntax tree of a `.rules` file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir.source import Place
from .tokens import Token


class SyntaxNode(NamedTuple):
    """An expression or a type. `kind` is number, name, operator, call, index, vector or symbol."""

    kind: str
    text: str
    place: Place
    args: tuple[SyntaxNode, ...] = ()
    depth: int = 1


class Declaration(NamedTuple):
    name: Token
    type: SyntaxNode
    constant: bool = False
    range: tuple[SyntaxNode, SyntaxNode] | None = None
    may_be_poison: bool = False


class Definition(NamedTuple):
    name: Token
    generics: list[Token]
    parameters: list[Declaration]
    result: SyntaxNode
    body: SyntaxNode


class RewriteSyntax(NamedTuple):
    lhs: SyntaxNode
    arrow: Place
    rhs: SyntaxNode


@dataclass
class RuleSyntax:
    name: Token
    last_line: int
    choices: list[tuple[Token, list[SyntaxNode]]] = field(default_factory=list)
    # The names of each `for` line that has several. They take their items in step.
    in_step: list[list[str]] = field(default_factory=list)
    lanes: list[Token] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    lets: list[tuple[Token, SyntaxNode]] = field(default_factory=list)
    when: list[SyntaxNode] = field(default_factory=list)
    examples: list[tuple[RewriteSyntax, list[Declaration]]] = field(default_factory=list)
    rewrite: RewriteSyntax | None = None
    target: str | None = None
    waiver: str | None = None


@dataclass
class FileSyntax:
    uses: list[Token] = field(default_factory=list)
    assumes: list[str] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    rules: list[RuleSyntax] = field(default_factory=list)
