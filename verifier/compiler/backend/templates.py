"""The lowering rules, which are too many to prove ahead: there are 256 integer types alone.

A `for` line of theirs lists samples. A rule is built at the types that an expression has, and is proved at
just those before the kernel is printed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ...ir.expr import Expr
from ...ir.printer import shown_operands
from ...ir.rule import ReadOptions, Rule
from ...ir.source import Source, read_source
from ...ir.types import Type, scalar_type
from ...prover.outcome import DEFAULT_TIMEOUT, Verdict
from ...prover.result import decide
from ...readers.language.expressions import Checker
from ...readers.language.files import read_module
from ...readers.language.parser import parse, parse_expression
from ...readers.language.rules import build_rule
from ...readers.language.syntax import RuleSyntax, SyntaxNode
from ...support import shipped
from ...support.store import Store, digest
from .. import admission
from ..errors import RulesRefused
from ..index import head
from ..matching import Rewrite


class Specialized(NamedTuple):
    rule: Rule
    rewrite: Rewrite


class _Template(NamedTuple):
    syntax: RuleSyntax
    # The operator of the left side's first operand, or `var` for any.
    first: str
    # For each `for` line, the kinds of type that its samples stand for.
    kinds: dict[str, set[str]]


def _kinds(samples: Sequence[SyntaxNode]) -> set[str]:
    """A sample such as `widen(T)` has either sign."""
    named = [scalar_type(sample.text) for sample in samples]
    return {type.kind for type in named if type} or {"i", "u"}


def _first_head(e: Expr) -> str:
    return head(shown_operands(e)[0]) if e.args else "var"


class Templates:
    """The rules of one file of the folder `lower`."""

    def __init__(self, name: str) -> None:
        path = shipped.RULES / "lower" / f"{name}.rules"
        source = read_source(path)
        self._module, self._lines = read_module(path), source.lines()
        self._by_head: dict[str, list[_Template]] = {}
        self._built: dict[tuple[str, tuple[Type, ...]], Specialized] = {}
        for syntax in parse(source).rules:
            kinds = {token.text: _kinds(items) for token, items in syntax.choices}
            lhs = self._build(syntax, [items[0] for _, items in syntax.choices]).rewrite.lhs
            template = _Template(syntax, _first_head(lhs), kinds)
            self._by_head.setdefault(head(lhs), []).append(template)

    def _build(self, syntax: RuleSyntax, types: Sequence[SyntaxNode]) -> Specialized:
        choices = [(token, [type]) for (token, _), type in zip(syntax.choices, types, strict=True)]
        rule = build_rule(replace(syntax, choices=choices), self._module, self._lines, ReadOptions())
        return Specialized(rule, next(admission.rewrites(rule, None)))

    def candidates(self, e: Expr, types: Mapping[str, Type]) -> Iterator[Specialized]:
        """The rules that may match `e`, with `types` for the names of their `for` lines."""
        for syntax, first, kinds in [*self._by_head.get(head(e), ()), *self._by_head.get("var", ())]:
            if first not in ("var", _first_head(e)):
                continue
            if all(name in types and types[name].kind in kinds[name] for name in kinds):
                key = syntax.name.text, tuple(types[name] for name in kinds)
                if key not in self._built:
                    nodes = [parse_expression(Source("a type", str(type))) for type in key[1]]
                    self._built[key] = self._build(syntax, nodes)
                yield self._built[key]

    def call(self, name: str, *operands: Expr) -> Expr:
        """A call of one of the file's definitions."""
        definition, home = self._module.definitions[name]
        place = definition.name.place
        return Checker().expand(definition, home, [(operand, place) for operand in operands], place)


templates = cache(Templates)
_proved: set[Rewrite] = set()


def require_proofs(used: Mapping[Rewrite, Rule]) -> None:
    """Raises RulesRefused unless each rule is proved at every lane count."""
    new = {digest("lowering", rule.meaning.key()): rule for r, rule in used.items() if r not in _proved}
    if not new:
        return
    store = Store()
    missing = {key: new[key] for key in new.keys() - store.get(new).keys()}
    for rule in missing.values():
        # In this process, since most take a few milliseconds, and a pool for each kernel would take far more.
        if (verdict := decide(rule.meaning, DEFAULT_TIMEOUT).verdict) != Verdict.PROVED:
            types = ", ".join(f"{name} = {type}" for name, type in rule.meaning.instances()[0].bindings)
            raise RulesRefused(f"error: the lowering rule {rule.id} is {verdict}, not proved, with {types}")
    store.put(dict.fromkeys(missing, True))
    _proved.update(used)
