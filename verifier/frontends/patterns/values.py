"""Evaluates C++ expressions to terms. A front end adds what its own names, members and calls mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

from verifier.frontends.cpp.statements import Function
from verifier.frontends.cpp.syntax import Node, last_part, number_value
from verifier.frontends.patterns import terms
from verifier.frontends.patterns.exits import Exits, ways
from verifier.frontends.patterns.terms import FALSE, MAYBE, NOTHING, TRUE, Term
from verifier.ir.printer import BINARY_LEVELS

_SYMBOLS = {symbol: op for level in BINARY_LEVELS for symbol, op in level.items()}
_NAMED = {"true": TRUE, "false": FALSE, "nullptr": NOTHING, "nullopt": NOTHING, "NullOpt": NOTHING}
# Conversions to these keep the value of every literal that a rule meets.
_WIDE_TYPES = frozenset({"int", "int64_t", "long", "long long", "int32_t"})
# In the header of a loop: a name that is assigned, stepped or has its address taken.
_WRITTEN = re.compile(r"(?:(?<=\+\+ )|(?<=-- )|(?<=& ))\w+|\w+(?= (?:[-+*/%&|^]?=|<<=|>>=|\+\+|--) )")
_MAX_INLINED_STEPS = 400
_MAX_TERM_SIZE = 3000
_SHOWN_LENGTH = 70


class Values:
    # The operators that `/` and `%` stand for.
    DIVISION: ClassVar[dict[str, str]]

    def __init__(self, text: str, functions: Mapping[str, Function]) -> None:
        self.text, self.functions = text, functions
        self.names: dict[str, Term] = {}
        # What holds on the way to here, and the ways in which control could have left before.
        self.guards: list[Term] = []
        self.exits = Exits()
        self.lambdas: list[Node] = []
        self._serial = 0
        self._inlining = 0
        self._steps = 0
        # Keeps apart the pattern variables of two calls of one function.
        self.suffix = ""

    def unbound(self, name: str, node: Node) -> Term | None:
        return None

    def member(self, owner: Term, name: str) -> Term | None:
        return None

    def method(self, owner: Term, name: str, node: Node) -> Term | None:
        return None

    def call(self, name: str, node: Node) -> Term | None:
        """A call of a function or a constructor. `name` has its namespaces and template arguments."""
        return None

    def uninitialised(self, type: str, name: str) -> Term | None:
        return None

    def binary(self, op: str, a: Term, b: Term) -> Term:
        if MAYBE in (a, b):
            return MAYBE
        if op in ("eq", "ne") and NOTHING in (a, b):
            present = self.truth(b if a == NOTHING else a)
            return present if op == "ne" else ("not", present)
        if a[0] == "lanes" and (op, b[1:]) in (("eq", (1,)), ("ne", (1,)), ("gt", (1,))) and b[0] == "lit":
            return ("scalar", a[1]) if op == "eq" else ("not", ("scalar", a[1]))
        return (op, a, b)

    def truth(self, term: Term) -> Term:
        """The term as a C++ condition."""
        if term[0] == "some":
            return TRUE
        if term[0] == "select":
            return ("select", term[1], self.truth(term[2]), self.truth(term[3]))
        return FALSE if term == NOTHING else term

    def opaque(self, node: Node) -> Term:
        self._serial += 1
        text = " ".join(self.text[node.offset : node.end].split())
        return ("opaque", text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}...", self._serial)

    def arguments(self, node: Node) -> list[Term]:
        return [self.value(child) for child in node.children[node.kind == "call" :]]

    def value(self, node: Node) -> Term:
        return self._value(node) or self.opaque(node)

    def _value(self, node: Node) -> Term | None:
        kind, text, children, _, _ = node
        if kind == "name":
            return self.names.get(text) or _NAMED.get(last_part(text)) or self.unbound(text, node)
        if kind == "binary":
            op = self.DIVISION.get(text) or _SYMBOLS[text]
            return self.binary(op, self.value(children[0]), self.value(children[1]))
        if kind in ("call", "braces"):
            return self._call(node)
        if kind == "number":
            return None if (number := number_value(text)) is None else ("lit", number)
        if kind == "chain":
            return self._chain(node)
        if kind == "member":
            return self.member(self.value(children[0]), text)
        if kind == "ternary":
            test, then, otherwise = map(self.value, children)
            return then if then == otherwise else ("select", self.truth(test), then, otherwise)
        if kind == "lambda":
            self.forget(node, changed(node))
            self.lambdas.append(node)
            return ("lambda", len(self.lambdas) - 1)
        if kind == "cast":
            return self.value(children[0]) if text in _WIDE_TYPES else self.call(text, node)
        if kind == "assign" or (kind in ("unary", "postfix") and text in ("++", "--", "&")):
            return self._assign(node)
        return self._unary(text, self.value(children[0])) if kind == "unary" else None

    def _unary(self, symbol: str, operand: Term) -> Term | None:
        if symbol == "!":
            return ("not", self.truth(operand))
        if symbol == "-":
            return ("lit", -operand[1]) if operand[0] == "lit" else ("neg", operand)
        return {"+": operand, "*": unwrapped(operand)}.get(symbol)

    def _assign(self, node: Node) -> Term | None:
        target = node.children[0]
        value = self.value(node.children[1]) if node.kind == "assign" else None
        if value is None or target.kind != "name" or node.text not in ("=", "+=", "-=", "*="):
            self.forget(node, changed(node))
            return None
        if node.text != "=":
            value = self.binary(_SYMBOLS[node.text[0]], self.value(target), value)
        self.assign(target.text, value, node)
        return value

    def assign(self, name: str, value: Term, node: Node) -> None:
        # Terms share their parts, so a run of assignments could double their size at each step.
        too_large = any(size == _MAX_TERM_SIZE for size, _ in enumerate(terms.subterms(value)))
        self.names[name] = self.opaque(node) if too_large else value

    def forget(self, node: Node, names: Sequence[str]) -> None:
        for name in names:
            if name in self.names and self.names[name] != terms.ROOT:
                self.names[name] = self.opaque(node)

    @contextmanager
    def branch(self) -> Iterator[None]:
        """Guards and exits that are added inside hold only there."""
        guards, exits = len(self.guards), len(self.exits.stack)
        yield
        del self.guards[guards:]
        self.exits.cut(exits)

    def _chain(self, node: Node) -> Term:
        operands = []
        if not self.short_circuits(node):
            operands = [self.truth(self.value(child)) for child in node.children]
            result = operands[0]
            for operand in operands[1:]:
                result = (_SYMBOLS[node.text], result, operand)
            return result
        with self.branch():
            for child in node.children:
                operands.append(self.truth(self.value(child)))
                if node.text == "&&":
                    self.guards.append(operands[-1])
                else:
                    self.exits.extend(ways(operands[-1]))
        return (_SYMBOLS[node.text], *operands)

    def short_circuits(self, chain: Node) -> bool:
        """Whether rules may be met inside this `&&` or `||`. If not, it may be part of a pattern."""
        return False

    def _call(self, node: Node) -> Term | None:
        callee = node if node.kind == "braces" else node.children[0]
        if callee.kind == "member" and callee.children[0].text != "this":
            return self.method(self.value(callee.children[0]), callee.text, node)
        local = self.value(callee) if callee.kind == "lambda" else self.names.get(callee.text)
        if local and local[0] == "lambda":
            *parameters, body = self.lambdas[local[1]].children
            return self.inline(parameters, body, self.arguments(node), self.names)
        if callee.kind not in ("name", "member", "braces"):
            return None
        known = self.call(callee.text, node)
        name = last_part(callee.text)
        if known is None and (function := self.functions.get(name)):
            return self.inline(function.parameters, function.body, self.arguments(node), {})
        return known or self._standard_call(callee.text, node)

    def _standard_call(self, name: str, node: Node) -> Term | None:
        arguments = self.arguments(node)
        plain = name.removeprefix("static_cast<").removesuffix(">")
        if len(arguments) == 1 and (plain in _WIDE_TYPES or name == "std::move"):
            return arguments[0]
        if last_part(name) in ("", "tuple", "make_tuple", "pair", "make_pair") and len(arguments) > 1:
            return ("tuple", *arguments)
        if (last_part(name), len(arguments)) in (("min", 2), ("max", 2), ("abs", 1)):
            return (last_part(name), *arguments)
        return None

    def declare(self, node: Node) -> None:
        for declarator in node.children:
            name, given = declarator.text, declarator.children
            value = self.value(given[0]) if given else self.uninitialised(node.text, name)
            if value and "," in name:
                self.names.update(
                    (part, _item(value, k) or self.opaque(node)) for k, part in enumerate(name.split(","))
                )
            else:
                self.assign(name, value or self.opaque(declarator), declarator)

    def inline(
        self, parameters: Sequence[Node], body: Node, arguments: list[Term], outer: dict[str, Term]
    ) -> Term | None:
        """What a function returns, if it only declares, branches and returns."""
        if len(parameters) != len(arguments) or any(p.kind != "declaration" for p in parameters):
            return None
        saved = self.names, self.suffix
        self._steps = self._steps if self._inlining else 0
        self._inlining += 1
        self._serial += 1
        self.names = outer | {p.children[0].text: a for p, a in zip(parameters, arguments, strict=True)}
        self.suffix = f"@{self._serial}"
        result = self._returned([body])
        self._inlining -= 1
        self.names, self.suffix = saved
        if result and any(part == NOTHING for part in _arms(result)):
            return _optional(result)
        return result

    def _returned(self, statements: Sequence[Node]) -> Term | None:
        for position, statement in enumerate(statements):
            self._steps += 1
            kind, children, rest = statement.kind, statement.children, statements[position + 1 :]
            if self._steps > _MAX_INLINED_STEPS or self._inlining > 8:
                break
            if kind == "return" and children:
                return self.value(children[0])
            if kind == "block":
                # A local that hides another must not outlive its block.
                hides = any(
                    d.text in self.names for s in children if s.kind == "declaration" for d in s.children
                )
                return None if hides and rest else self._returned([*children, *rest])
            if kind == "if" and not children[0].children:
                condition, names = self.truth(self.value(children[1])), dict(self.names)
                then = self._returned([children[2], *rest])
                self.names = names
                otherwise = then and self._returned([children[3], *rest])
                return otherwise and ("select", condition, then, otherwise)
            if kind != "declaration":
                break
            self.declare(statement)
        return None


def changed(node: Node) -> list[str]:
    """The names that may be given a new value inside `node`."""
    found: list[str] = []
    for part in node.walk():
        if part.kind == "opaque":
            is_header = node.kind != "opaque" and part.text.startswith(("(", "while ("))
            found += _WRITTEN.findall(part.text) if is_header else part.text.split()
        elif part.kind == "assign" or (part.kind in ("unary", "postfix") and part.text in ("++", "--", "&")):
            found.append(base_name(part.children[0]))
    return found


def base_name(node: Node) -> str:
    """The `a` of `a.b[c]` or `*a`."""
    while node.kind != "name" and node.children:
        node = node.children[0]
    return node.text


def _arms(term: Term) -> list[Term]:
    return [*_arms(term[2]), *_arms(term[3])] if term[0] == "select" else [term]


def _optional(term: Term) -> Term:
    if term[0] == "select":
        return ("select", term[1], _optional(term[2]), _optional(term[3]))
    return term if term == NOTHING else ("some", term)


def unwrapped(term: Term) -> Term:
    """The value in an optional. An arm that has none takes the other's, since it is never read."""
    if term[0] == "select":
        then, otherwise = unwrapped(term[2]), unwrapped(term[3])
        return (
            otherwise
            if then == NOTHING
            else then
            if otherwise == NOTHING
            else ("select", term[1], then, otherwise)
        )
    return term[1] if term[0] == "some" else term


def _item(term: Term, position: int) -> Term | None:
    if term[0] == "select":
        then, otherwise = _item(term[2], position), _item(term[3], position)
        return then and otherwise and ("select", term[1], then, otherwise)
    return term[position + 1] if term[0] == "tuple" and position + 1 < len(term) else None
