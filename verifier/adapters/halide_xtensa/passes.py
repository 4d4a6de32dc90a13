"""The classes of the pattern file, with their visitors, helpers and pattern tables."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...readers.cpp.program import Program
from ...readers.cpp.syntax import Function, TypeName
from ...readers.cpp.syntax import Node as Syntax

APPLY, APPLY_COMMUTED = "apply_patterns", "apply_commutative_patterns"


class MutatorPass(NamedTuple):
    # Empty for the functions outside classes.
    name: str
    methods: list[Function]

    def visitors(self) -> list[Function]:
        return [method for method in self.methods if visited_kind(method)]

    def selects(self) -> bool:
        return any(any(tables(method)) or applies_patterns(method) for method in self.methods)


def passes(program: Program) -> list[MutatorPass]:
    found: dict[str, list[Function]] = defaultdict(list)
    for function in sorted(program.own.functions(), key=lambda function: function.span.start):
        # What these two do is built in.
        if function.is_defined and function.name not in (APPLY, APPLY_COMMUTED):
            found["" if program.is_namespace(function.scope) else function.scope[-1]].append(function)
    return [MutatorPass(name, methods) for name, methods in found.items()]


def visited_kind(method: Function) -> str:
    if method.name != "visit" or not method.parameters:
        return ""
    type = method.parameters[0].type
    return type.name if type else str(method.parameters[0])


def mentions(function: Function, *words: str) -> bool:
    return any(token.text in words for token in function.span.tokens)


def applies_patterns(function: Function) -> bool:
    return mentions(function, APPLY, APPLY_COMMUTED)


def is_table(declarator: Syntax) -> bool:
    match declarator.type:
        case TypeName(arguments=(TypeName(name="Pattern"), *_), reference="") if (
            declarator.kind == "declarator"
        ):
            return True
    return False


def tables(function: Function) -> Iterator[Syntax]:
    """The declarator of each."""
    if mentions(function, "Pattern"):
        yield from filter(is_table, function.body.walk())


def entries_of(table: Syntax) -> Iterator[Syntax]:
    for initialiser in table.children:
        is_list = initialiser.kind == "braces"
        yield from initialiser.children if is_list else [initialiser]
