"""Reads `.rules` files, with the files that they `use`."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...ir.expr import variable
from ...ir.rule import Reading, ReadOptions
from ...ir.source import InputError, Source, is_rule_file, path_of, read_source
from ...support import shipped
from ..unit import Unit
from .expressions import Checker
from .functions import CORE_FUNCTIONS
from .parser import parse
from .rules import build_rule
from .scope import Module, Scope
from .syntax import Definition, FileSyntax
from .tokens import Token

MAX_USE_DEPTH = 100
_OURS = re.compile(r"^[ \t]*(rule[ \t]+\w|def[ \t]+\w.*->)", re.MULTILINE)
_FOREIGN = "if this file is another tool's, list it under `exclude` in ruleproof.toml, or give --exclude"
# They are long, many files use them, and they do not change while we run.
_instruction_sets: dict[Path, Module] = {}


def read_module(path: Path | Source) -> Module:
    """The definitions that `use` of this file brings in."""
    return _Loader().module(path_of(path), parse(path if isinstance(path, Source) else read_source(path)))


def shipped_module(name: str) -> Module:
    return read_module(shipped.RULES / "isa" / f"{name}.rules")


def units(files: Sequence[Path]) -> list[Unit]:
    # Makefile.rules, which LLVM has, is a makefile.
    chosen = [path for path in files if is_rule_file(path) and path.stem != "Makefile"]
    return [Unit(partial(_read_file, path), inputs=None) for path in chosen]


def _read_file(path: Path, options: ReadOptions) -> Reading:
    text = ""
    try:
        text = (source := read_source(path)).text
        return read_rules(source, options)
    except InputError as error:
        # udev, Snort and Go have .rules files too.
        if path.is_file() and not _OURS.search(text):
            error.hint = "; ".join(filter(None, (error.hint, _FOREIGN)))
        raise


def read_rules(source: Source, options: ReadOptions) -> Reading:
    syntax = parse(source)
    module = _Loader().module(Path(source.path), syntax)
    reading, lines = Reading(), source.lines()
    first_lines: dict[str, int] = {}
    for rule_syntax in syntax.rules:
        name = rule_syntax.name
        if first_lines.setdefault(name.text, name.place.line) != name.place.line:
            message = f"rule {name} is already defined on line {first_lines[name.text]}"
            raise InputError(message, name.place, "rename one of them")
        reading.rules.append(build_rule(rule_syntax, module, lines, options))
    return reading


class _Loader:
    def __init__(self) -> None:
        self._loaded: dict[Path, Module] = {}
        self._loading: list[Path] = []

    def module(self, path: Path, syntax: FileSyntax) -> Module:
        self._loading.append(path.resolve())
        module = Module(assumes=tuple(syntax.assumes))
        for use in syntax.uses:
            for definition, home in self._used(use, path).definitions.values():
                _define(module, definition, home, use)
        for definition in syntax.definitions:
            _define(module, definition, module, definition.name)
        for definition in syntax.definitions:
            if not definition.generics:
                _check_definition(definition, module)
        self._loading.pop()
        return module

    def _used(self, use: Token, user: Path) -> Module:
        path = _locate(use, user)
        key = path.resolve()
        if key in self._loading:
            cycle = " -> ".join(p.name for p in [*self._loading[self._loading.index(key) :], key])
            raise InputError(
                f"`use` cycle: {cycle}", use.place, "move the shared definitions to a file of their own"
            )
        if len(self._loading) > MAX_USE_DEPTH:
            raise InputError(f"`use` is nested deeper than the limit of {MAX_USE_DEPTH} files", use.place)
        known = _instruction_sets if key.is_relative_to(shipped.RULES / "isa") else self._loaded
        if key not in known:
            known[key] = self.module(path, parse(read_source(path)))
        return known[key]


def _locate(use: Token, user: Path) -> Path:
    if use.kind == "string":
        path = user.parent / use.text[1:-1]
        if not os.path.isfile(path):
            raise InputError(
                f"no such file: {path}", use.place, "the path is relative to the file that uses it"
            )
        return path
    libraries = {path.stem: path for path in sorted(shipped.RULES.glob("isa/*.rules"))}
    if use.text not in libraries:
        hint = (
            f'shipped: {", ".join(libraries) or "none"}; for a file of your own write use "{use.text}.rules"'
        )
        raise InputError(f"no shipped instruction set is called {use}", use.place, hint)
    return libraries[use.text]


def _define(module: Module, definition: Definition, home: Module, blamed: Token) -> None:
    name = definition.name
    if name.text in CORE_FUNCTIONS:
        raise InputError(f"{name} is a built-in function", blamed.place, "choose another name")
    earlier, _ = module.definitions.setdefault(name.text, (definition, home))
    if earlier is not definition:
        raise InputError(
            f"{name} is already defined at {earlier.name.place}", blamed.place, "rename one of them"
        )


def _check_definition(definition: Definition, module: Module) -> None:
    arguments = [
        (variable(p.name.text, Scope(module).type(p.type)), p.name.place) for p in definition.parameters
    ]
    Checker(allows_poison=True).expand(definition, module, arguments, definition.name.place)
