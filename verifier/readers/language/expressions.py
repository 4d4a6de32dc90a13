"""Type-checks expressions and expands calls of `def`s."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...ir.expr import COMPARISONS, MAX_DEPTH, Expr, NanBits, call, lanes_expr, variable
from ...ir.printer import BINARY_LEVELS, UNARY
from ...ir.source import InputError, Place
from ...ir.types import INT, Lanes, Type, scalar_type
from ...semantics.poison import poison
from ...semantics.unpoisoning import POISON_OPERATORS
from . import literals
from .functions import FUNCTIONS, Arguments, checked, wrong_count
from .literals import Open, Value, close, with_one_type
from .parser import suggestion, too_deep
from .scope import Member, Module, Scope
from .syntax import Definition, SyntaxNode

MAX_EXPANSION = 200_000
_BINARY = {symbol: op for level in BINARY_LEVELS for symbol, op in level.items()}


class Undeclared(InputError):
    def __init__(self, name: str, place: Place) -> None:
        super().__init__(f"unknown name `{name}`", place, f"declare it, as in `var {name}: int`")
        self.name = name


class Checker:
    """Checks one instance of a rule."""

    def __init__(self, allows_poison: bool = False) -> None:
        self._allows_poison = allows_poison
        self.steps = 0
        self.assumes: dict[str, None] = {}
        self._nesting = 0
        self._expanding: list[Definition] = []
        self._bitcasts: Counter[Expr] | None = None
        self._choices: dict[tuple[Expr, int], Expr] = {}
        self._chosen: Counter[str] = Counter()

    def start_side(self) -> None:
        """The n-th bitcast of a NaN on the right may repeat the bits of the n-th on the left."""
        self._bitcasts = Counter()

    def nan_choice(self, operand: Expr, type: Type) -> Expr:
        fresh = variable(NanBits(f"NaN bits {len(self._choices) + 1}"), type)
        # Before the sides, in a `let` or a `when`, each bitcast makes a choice of its own.
        if self._bitcasts is None:
            return self._choices.setdefault((fresh, 0), fresh)
        self._bitcasts[operand] += 1
        return self._choices.setdefault((operand, self._bitcasts[operand]), fresh)

    def choice_name(self, function: str) -> str:
        """Each `freeze` and `either` that is written makes a choice of its own."""
        self._chosen[function] += 1
        return f"{function} {self._chosen[function]}"

    def check(self, node: SyntaxNode, scope: Scope, type: Type | None = None) -> Expr:
        return close(self.infer(node, scope), type, node.place)

    def infer(self, node: SyntaxNode, scope: Scope) -> Value:
        self.steps += 1
        self._nesting += 1
        if self.steps > MAX_EXPANSION:
            hint = "use `let` for repeated parts, or split the rule"
            raise InputError(f"expands past the limit of {MAX_EXPANSION} operations", node.place, hint)
        if self._nesting > MAX_DEPTH:
            raise too_deep(node.place)
        value = self._infer(node, scope)
        self._nesting -= 1
        if value.depth > MAX_DEPTH:
            raise too_deep(node.place)
        return value

    def _infer(self, node: SyntaxNode, scope: Scope) -> Value:
        node = _with_member(node, scope)
        match node.kind:
            case "number":
                return literals.number(node.text, node.place)
            case "name":
                return self._name(node, scope)
            case "operator":
                op = (UNARY if len(node.args) == 1 else _BINARY)[node.text]
                operands = [(self.infer(arg, scope), arg.place) for arg in node.args]
                value = with_one_type(operands, checked(op, node))
                return close(value, None, node.place) if op in COMPARISONS else value
            case "call" if node.text in scope.module.definitions:
                return self._call(node, scope)
            case "call" | "vector" if node.text in FUNCTIONS:
                self._check_poison(node)
                return FUNCTIONS[node.text].apply(
                    Arguments(node, scope, self.infer, self.nan_choice, self.choice_name)
                )
            case "call":
                known = [*FUNCTIONS, *scope.module.definitions]
                hint = suggestion(node.text, known, "define it with `def`, or `use` the file that does")
                raise InputError(f"unknown function `{node.text}`", node.place, hint)
        raise InputError(
            "expected a value, found a type or an index", node.place, "lane(v, i) reads one lane"
        )

    def _check_poison(self, node: SyntaxNode) -> None:
        if node.text in POISON_OPERATORS and not self._allows_poison:
            hint = "poison and choices can be proved in a rule, but nothing computes with them"
            raise InputError(f"`{node.text}` cannot be used here", node.place, hint)

    def _name(self, node: SyntaxNode, scope: Scope) -> Value:
        meaning = scope.names.get(node.text)
        if isinstance(meaning, Expr | Open):
            return meaning
        if isinstance(meaning, Lanes):
            return lanes_expr(meaning)
        if isinstance(meaning, int):
            return literals.integer(meaning, node.place)
        if isinstance(meaning, Member):
            raise InputError(
                f"expected a value, found the operator `{meaning}`", node.place, f"write {node.text}(a, b)"
            )
        if meaning or scalar_type(node.text):
            raise InputError(
                f"expected a value, found the type `{node.text}`", node.place, "write cast(T, x)"
            )
        if node.text in ("true", "false"):
            return literals.truth(node.text == "true", node.place)
        if node.text in ("inf", "nan"):
            return literals.floating(node.text, node.place)
        if node.text == "poison":
            self._check_poison(node)
            return Open(poison, INT)
        if hint := suggestion(node.text, scope.names, ""):
            raise InputError(f"unknown name `{node.text}`", node.place, hint)
        raise Undeclared(node.text, node.place)

    def _call(self, node: SyntaxNode, scope: Scope) -> Expr:
        definition, module = scope.module.definitions[node.text]
        if len(node.args) != len(definition.parameters):
            names = ", ".join(parameter.name.text for parameter in definition.parameters)
            raise wrong_count(node, names)
        arguments = [(self.infer(arg, scope), arg.place) for arg in node.args]
        result = self.expand(definition, module, arguments, node.place)
        # `f__g` says what `f(g(...))` means, where the value of `g(...)` does not tell `f` enough.
        operand = _with_member(node.args[0], scope) if len(node.args) == 1 else None
        inner = operand if operand and operand.kind == "call" else None
        joint = inner and scope.module.definitions.get(f"{node.text}__{inner.text}")
        if not (inner and joint and inner.text in scope.module.definitions):
            return result
        operands = [(x, inner.place) for x in result.args[1].args[1:]]
        if len(operands) != len(joint[0].parameters):
            raise InputError(
                f"{joint[0].name} must take the arguments of `{inner.text}`", joint[0].name.place
            )
        body = close(self.expand(*joint, operands, node.place), result.type, node.place)
        return call(node.text, body, *result.args[1:])

    def expand(
        self, definition: Definition, module: Module, arguments: Sequence[tuple[Value, Place]], place: Place
    ) -> Expr:
        if any(definition is outer for outer in self._expanding):
            raise InputError(f"{definition.name} calls itself", place, "a `def` cannot be recursive")
        inner = _bind_generics(definition, module, [value for value, _ in arguments], place)
        operands = [
            close(value, inner.type(parameter.type), where)
            for parameter, (value, where) in zip(definition.parameters, arguments, strict=True)
        ]
        for parameter, operand in zip(definition.parameters, operands, strict=True):
            inner.declare(parameter.name, operand)
        self.assumes.update(dict.fromkeys(module.assumes))
        self._expanding.append(definition)
        try:
            body = self.check(definition.body, inner, inner.type(definition.result))
        except InputError as error:
            # A generic body is checked only when it is called, so the call is as likely to be at fault.
            if definition.generics and not any(outer.generics for outer in self._expanding[:-1]):
                error.message += f" (in the call of {definition.name} at {place})"
            raise
        finally:
            self._expanding.pop()
        return call(definition.name.text, body, *operands)


def _with_member(node: SyntaxNode, scope: Scope) -> SyntaxNode:
    """A call of a name from a `for` line, as if its operator or function were written there."""
    member = scope.names.get(node.text) if node.kind == "call" else None
    if not isinstance(member, Member):
        return node
    if member.text.isidentifier():
        return node._replace(text=member.text)
    if member.text not in {1: UNARY, 2: _BINARY}.get(len(node.args), ()):
        raise wrong_count(node, "a, b" if member.text in _BINARY else "x")
    return node._replace(kind="operator", text=member.text)


def _bind_generics(definition: Definition, module: Module, arguments: list[Value], place: Place) -> Scope:
    """Each generic name takes its meaning from the first typed argument that shows it."""
    found: dict[str, Type | Lanes] = {}
    pairs = list(zip(definition.parameters, arguments, strict=True))
    for parameter, value in sorted(pairs, key=lambda pair: literals.looseness(pair[1])):
        type, written = value.default if isinstance(value, Open) else value.type, parameter.type
        if written.kind == "name":
            found.setdefault(written.text, type)
        elif written.kind == "index" and type.lanes:
            found.setdefault(written.args[0].text, type.element)
            found.setdefault(written.args[1].text, type.lanes)
    scope = Scope(module)
    for generic in definition.generics:
        if generic.text not in found:
            name = generic.text
            hint = f"give a parameter a type such as {name}, {name}[4] or u8[{name}]"
            raise InputError(f"cannot tell what {generic} is in this call of {definition.name}", place, hint)
        scope.declare(generic, found[generic.text])
    return scope
