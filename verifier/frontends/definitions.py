"""Calls the `def`s of a shipped instruction set from Python."""

from functools import cache
from pathlib import Path

from verifier.frontends.language.expressions import Checker
from verifier.frontends.language.files import _Loader
from verifier.frontends.language.parser import parse
from verifier.frontends.language.scope import Module
from verifier.ir.expr import Expr
from verifier.ir.rule import Unsupported
from verifier.ir.source import InputError, Source


@cache
def instruction_set(library: str) -> Module:
    """What `use library` gives."""
    return _Loader().module(Path(library), parse(Source(library, f"use {library}")))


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
        return Checker().expand(definition, home, [(arg, place) for arg in args], place)
    except InputError as error:
        raise Unsupported(f"{shown}: {error.message}") from None
