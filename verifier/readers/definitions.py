"""Calls the `def`s of a shipped instruction set from Python."""

from functools import cache

from ..ir.expr import Expr, nodes
from ..ir.rule import Unsupported
from ..ir.source import InputError
from .language.expressions import Checker
from .language.files import shipped_module
from .language.scope import Module


@cache
def instruction_set(library: str) -> Module:
    """What `use library` gives."""
    return shipped_module(library)


def call_definition(library: str, name: str, *args: Expr) -> Expr:
    """Raises Unsupported if there is no such `def`, or if it does not take these arguments."""
    if name not in instruction_set(library).definitions:
        raise Unsupported(f"`{name}` has no definition in `use {library}`")
    definition, home = instruction_set(library).definitions[name]
    shown = f"{name}({', '.join(str(arg.type) for arg in args)})"
    if len(args) != len(definition.parameters):
        raise Unsupported(f"{shown}: it takes {len(definition.parameters)} arguments")
    place = definition.name.place
    try:
        return Checker(allows_poison=True).expand(definition, home, [(arg, place) for arg in args], place)
    except InputError as error:
        raise Unsupported(f"{shown}: {error.message}") from None


def assumptions(library: str, *roots: Expr) -> tuple[str, ...]:
    """The `assume` lines of the library's `def`s that these expressions call."""
    known = instruction_set(library).definitions
    homes = [known[e.value][1] for e in nodes(*roots) if e.op == "call" and e.value in known]
    return tuple(dict.fromkeys(text for home in homes for text in home.assumes))
