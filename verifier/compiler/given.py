"""Rules and declarations as a Python program gives them, and their text in the rule language."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from ..ir.source import InputError, Source, text_source
from . import trees
from .trees import Tree

Variables = Mapping[str, str] | Iterable[str] | str
Expression = str | Tree


@dataclass(frozen=True)
class RuleText:
    """What a `.rules` file would hold."""

    text: str


@dataclass(frozen=True)
class Rule:
    """A rule built in Python. The variables of a Tree that have types declare themselves."""

    name: str
    left: Expression
    right: Expression
    variables: Variables = ()
    _: KW_ONLY
    constants: Variables = ()
    when: Expression | Iterable[Expression] = ()
    # The `for` lines, as in {"T": ["u8", "u16"], "op": ["+", "min"]}.
    each: Mapping[str, Iterable[str | int]] = field(default_factory=dict)
    # What stands above the rule, such as `def` and `use` lines.
    definitions: str = ""

    def __post_init__(self) -> None:
        # A generator would be empty the second time, and the rule would lose its preconditions.
        object.__setattr__(self, "when", several(self.when))
        object.__setattr__(self, "each", {name: _items(items) for name, items in self.each.items()})
        for name in ("variables", "constants"):
            object.__setattr__(self, name, tuple(_declarations(getattr(self, name))))

    def __str__(self) -> str:
        when = several(self.when)
        lines = [f"for {name} in {', '.join(map(str, items))}" for name, items in self.each.items()]
        for keyword, declared in (("var", self.variables), ("const", self.constants)):
            lines += [f"{keyword} {each}" for each in _declarations(declared)]
        for v in trees.typed_variables([self.left, self.right, *when]):
            lines.append(f"lanes {v.value}" if v.op == "lanes" else f"{v.op} {v.value}: {v.type}")
        lines += [f"when {trees.written(condition)}" for condition in when]
        lines.append(f"({trees.written(self.left)}) => ({trees.written(self.right)})")
        return "\n  ".join([f"{self.definitions}\nrule {self.name}".lstrip(), *lines])


Rules = str | os.PathLike[str] | RuleText | Rule


def _declarations(variables: Variables) -> list[str]:
    if isinstance(variables, Mapping):
        return [f"{name}: {declared}" for name, declared in variables.items()]
    lines = [variables] if isinstance(variables, str) else variables
    return [each for line in lines if line.strip() for each in _apart(line)]


def _items(items: Iterable[str | int]) -> tuple[str | int, ...]:
    return (items,) if isinstance(items, str) else tuple(items)


def _apart(declarations: str) -> list[str]:
    """One for each name. As in a rule, `x, y: int` declares both."""
    parts: list[str] = []
    type = ""
    # A comma in brackets is part of a range.
    for part in reversed(re.split(r",(?![^\[]*\])", declarations)):
        name, colon, own = part.partition(":")
        type = colon + own or type
        parts.insert(0, name.strip() + type)
    return parts


def several(expressions: Expression | Iterable[Expression]) -> tuple[Expression, ...]:
    return (expressions,) if isinstance(expressions, str | Tree) else tuple(expressions)


def sources_of(paths: Iterable[Rules]) -> list[Path | Source]:
    sources: list[Path | Source] = []
    for number, given in enumerate(paths, 1):
        if isinstance(given, RuleText | Rule):
            sources.append(text_source(number, given.text if isinstance(given, RuleText) else str(given)))
        elif isinstance(given, str) and "=>" in given and not os.path.exists(given):
            raise InputError(
                "a string names a file or a folder", hint="give rules as ruleproof.RuleText(text)"
            )
        else:
            sources.append(Path(given))
    return sources


def with_own_variables(variables: Variables, *expressions: Expression) -> list[str]:
    """The declarations, and one for each variable of a Tree that they lack."""
    declared = _declarations(variables)
    names = {each.partition(":")[0].strip() for each in declared}
    own = trees.typed_variables(expressions)
    return declared + list(dict.fromkeys(f"{v.value}: {v.type}" for v in own if v.value not in names))
