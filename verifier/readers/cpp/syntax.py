"""The syntax tree of C++."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .tokens import Token

_SHOWN_LENGTH = 70
# The names of `T[size]` and `Result(Parameters...)`. What they are made of are their arguments.
BUILT_IN_ARRAY, SIGNATURE = "[]", "()"


class TypeName(NamedTuple):
    """A type as it is written, or any other qualified name. `unsigned long` is one part."""

    parts: tuple[str, ...]
    # Those of the last part that has any.
    arguments: tuple[TypeName | Node, ...] | None = None
    # Whether what is left when the pointers and the reference are taken off is constant.
    const: bool = False
    pointers: int = 0
    reference: str = ""
    # The template arguments of the class that qualifies it, as in `Traits<int>::value`.
    owner_arguments: tuple[TypeName | Node, ...] | None = None

    @property
    def name(self) -> str:
        return self.parts[-1]


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """An expression or a statement.

    Expressions, as kind (text): children
        name (its last part; `type` has the rest), number, string
        unary, postfix, binary, assign (the operator): operands
        chain (`&&` or `||`): two or more operands
        ternary: condition, then, else        throw: a value, if any
        call: callee, arguments               index: object, index
        member (its name; `type` has its template arguments): object. `p->x` is a member of unary `->`.
        braces (`type`, if one is written): items        cast (`type`): operand
        sizeof: an operand, unless it has a `type`
        lambda (`definition`): a capture (its name, `&` or `=`; `type` is a reference or not) for each
    Statements
        block: statements        return: a value, if any        break, continue        expression: it
        if: set-up, condition, then, else        switch: set-up, value, body
        for: set-up, condition, step, body       do: body, condition        each: declarator, range, body
        case: a label, or none for `default`     label, goto (the label)
        try: block, then a catch (its variable, if any): block for each handler
        declaration (`static` or nothing): declarators        types (`definition`)
        declarator (its name, and `type`): an initialiser, if any. That of `T x(a, b)` is a `parentheses`.
        binding (`type`): the initialiser, then a name for each part
    Either
        opaque: text that the parser does not understand
    """

    kind: str
    text: str
    children: tuple[Node, ...]
    # It spans `everything[start:stop]`.
    everything: Sequence[Token]
    start: int
    stop: int
    type: TypeName | None = None
    definition: Function | Declarations | None = None

    @property
    def tokens(self) -> Sequence[Token]:
        return self.everything[self.start : self.stop]

    @property
    def first(self) -> Token:
        return self.everything[self.start]

    @property
    def last(self) -> Token:
        return self.everything[max(self.start, self.stop - 1)]

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def __str__(self) -> str:
        first, last = self.first, self.last
        if first.macro or first.source is not last.source or last.end < first.offset:
            text = " ".join(token.text for token in self.tokens[:_SHOWN_LENGTH])
        else:
            text = " ".join(first.source.text[first.offset : last.end].split())
        return text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}..."


Scope = tuple[str, ...]


class TemplateParameter(str):
    """Its name, with the type of one that is a value."""

    type: TypeName | None = None
    default: TypeName | Node | None = None


Template = tuple[TemplateParameter, ...] | None


@dataclass(eq=False, repr=False)
class Function:
    """A declaration or a definition. Its parts are parsed on first use."""

    name: str
    # The namespaces and classes around it.
    scope: Scope
    # None for a constructor or a destructor.
    result: TypeName | None
    # All of it, as a node without children.
    span: Node
    parse_parameters: Callable[[], tuple[Node, ...]]
    parse_body: Callable[[], Node] | None = None
    # A declarator for each member that a constructor initialises.
    initialisers: tuple[Node, ...] = ()
    # The template's parameters, and the arguments that a specialisation is for.
    template: Template = None
    specialises: tuple[TypeName | Node, ...] | None = None
    # Such as static, const, explicit, virtual, mutable and default.
    marks: frozenset[str] = frozenset()

    @cached_property
    def parameters(self) -> tuple[Node, ...]:
        """A declarator, or an opaque node, for each."""
        return self.parse_parameters()

    @cached_property
    def body(self) -> Node:
        assert self.parse_body
        return self.parse_body()

    @property
    def is_defined(self) -> bool:
        return self.parse_body is not None

    @property
    def is_constrained(self) -> bool:
        """Whether it is a template that may take fewer types than its parameters show."""
        return bool(self.template) and "constrained" in self.marks

    @cached_property
    def signature(self) -> tuple[object, ...]:
        """What a declaration and its definition have in common."""
        types = [p.type and _shape(p.type) for p in self.parameters]
        special = self.specialises and [_shape(argument) for argument in self.specialises]
        return self.scope[-1:], tuple(types), special and tuple(special), "const" in self.marks


def _shape(type: TypeName | Node) -> object:
    if isinstance(type, Node):
        return str(type)
    indirect = bool(type.pointers or type.reference)
    arguments = tuple(map(_shape, type.arguments or ()))
    return type.name, arguments, type.const and indirect, type.pointers, type.reference


class Variable(NamedTuple):
    scope: Scope
    declarator: Node
    marks: frozenset[str]


@dataclass(eq=False, repr=False)
class Class:
    name: str
    scope: Scope
    bases: tuple[TypeName, ...]
    template: Template = None
    specialises: tuple[TypeName | Node, ...] | None = None
    fields: list[Variable] = field(default_factory=list)
    # False for a union, or if a member could not be parsed.
    is_understood: bool = True
    # The members of its bases that `using` keeps from being hidden.
    inherited: set[str] = field(default_factory=set)

    @property
    def path(self) -> Scope:
        return (*self.scope, self.name)


@dataclass(eq=False, repr=False)
class Enum:
    name: str
    scope: Scope
    underlying: TypeName | None
    is_scoped: bool
    # A declarator for each.
    enumerators: tuple[Node, ...]


class Alias(NamedTuple):
    scope: Scope
    type: TypeName
    span: Node
    template: Template = None


class Enumerator(NamedTuple):
    scope: Scope
    enum: Enum
    position: int


Declared = Function | Variable | Class | Enum | Alias | Enumerator


@dataclass(eq=False, repr=False)
class Declarations:
    """What a file or a statement declares, by the last part of its name."""

    named: dict[str, list[Declared]] = field(default_factory=dict)
    namespaces: set[str] = field(default_factory=set)
    # What each `using a::b;` outside a class names.
    imported: dict[str, TypeName] = field(default_factory=dict)

    def add(self, name: str, declared: Declared) -> None:
        self.named.setdefault(name, []).append(declared)

    def functions(self) -> Iterator[Function]:
        return (each for listed in self.named.values() for each in listed if isinstance(each, Function))
