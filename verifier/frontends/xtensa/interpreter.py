"""Runs the compiler's C++ on concrete values: what builds a pattern, guards a rewrite or prints a call."""

from __future__ import annotations

import operator
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from verifier.frontends.cpp.statements import Function, Parser, parse_expression
from verifier.frontends.cpp.syntax import Node as Syntax
from verifier.frontends.cpp.syntax import last_part, number_value, template_argument
from verifier.frontends.cpp.tokens import tokenize
from verifier.frontends.xtensa import halide_api as api
from verifier.frontends.xtensa.halide_ir import Node
from verifier.ir.rule import Unsupported
from verifier.ir.source import Source

Scope = ChainMap[str, Any]

MAX_STEPS = 200_000
# A loop goes over operands or lanes.
MAX_ITERATIONS = 2048
MAX_CALL_DEPTH = 40
_SHOWN_LENGTH = 80
_ON_NUMBERS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "<<": operator.lshift, ">>": operator.rshift},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"/": operator.floordiv, "%": operator.mod},
}
_SHIFTS = {"<<": "shift_left", ">>": "shift_right"}
_WHOLE_NUMBERS = frozenset({"int", "size_t", "int64_t", "uint64_t"})
# What Python raises when the C++ gives a function of `halide_api` something that it does not take.
_MISUSE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Later(NamedTuple):
    """An initialiser that is evaluated when its variable is read."""

    syntax: Syntax


class Return(NamedTuple):
    statement: Syntax
    scope: Scope


def not_understood(source: Source, syntax: Syntax) -> Unsupported:
    text = " ".join(source.text[syntax.offset : syntax.end].split())
    shown = text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH] + "..."
    return Unsupported(f"cannot read `{shown}`")


def is_table(statement: Syntax) -> bool:
    return statement.kind == "declaration" and "Pattern" in (
        statement.text,
        template_argument(statement.text),
    )


class Interpreter:
    """`given` holds the variables and the Python functions that the code can see besides its own."""

    def __init__(
        self, source: Source, helpers: Mapping[str, Sequence[Function]], given: Mapping[str, Any]
    ) -> None:
        self._source, self._helpers, self._given = source, helpers, given
        self._steps = self._depth = 0

    def run(self, function: Function, *values: object) -> Return | None:
        """The `return` at which the function ends."""
        if not _takes(function, len(values)) or any(p.kind != "declaration" for p in function.parameters):
            raise Unsupported(f"cannot read the parameters of `{function.name}`")
        scope: Scope = ChainMap()
        for position, parameter in enumerate(function.parameters):
            (declarator,) = parameter.children
            value = (
                values[position] if position < len(values) else self.evaluate(declarator.children[0], scope)
            )
            scope[declarator.text] = api.as_node(value) if parameter.text == "Expr" else value
        return self._execute(function.body, scope)

    def result(self, end: Return) -> Any:
        return self.evaluate(end.statement.children[0], end.scope)

    def value_of(self, function: Function, *values: object) -> Any:
        end = self.run(function, *values)
        if end is None:
            raise Unsupported(f"`{function.name}` ends without a `return`")
        return self.result(end)

    def _execute(self, statement: Syntax, scope: Scope) -> Return | None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise Unsupported(f"cannot read code that runs for more than {MAX_STEPS} statements")
        match statement.kind:
            case "block":
                inner = scope.new_child()
                return next(filter(None, (self._execute(s, inner) for s in statement.children)), None)
            case "if":
                setup, condition, then, otherwise = statement.children
                scope = scope.new_child()
                self._set_up(setup, scope)
                return self._execute(then if self._truth(condition, scope) else otherwise, scope)
            case "loop":
                return self._loop(statement, scope.new_child())
            case "return":
                return Return(statement, scope)
            case "declaration":
                for declarator in statement.children:
                    scope[declarator.text] = self._initial(statement, declarator, scope)
            case "expression":
                self._effect(statement.children[0], scope)
            case _:
                raise not_understood(self._source, statement)
        return None

    def _set_up(self, setup: Syntax, scope: Scope) -> None:
        if setup.kind != "block":
            self._execute(setup, scope)
            return
        for statement in setup.children:
            self._set_up(statement, scope)

    def _loop(self, loop: Syntax, scope: Scope) -> Return | None:
        header, body = loop.children
        clauses = header.text[1:-1].split(";")
        if len(clauses) != 3:
            raise not_understood(self._source, loop)
        condition, step = (parse_expression(tokenize(clause)) for clause in clauses[1:])
        # The header's tokens have lost their places, so an error in it is told of the whole loop.
        try:
            self._set_up(Parser(tokenize(f"{{{clauses[0]};}}")).block(), scope)
            for _ in range(MAX_ITERATIONS):
                if not self.evaluate(condition, scope):
                    return None
                if end := self._execute(body, scope):
                    return end
                self._effect(step, scope)
        except Unsupported:
            raise not_understood(self._source, loop) from None
        raise not_understood(self._source, loop)

    def _initial(self, declaration: Syntax, declarator: Syntax, scope: Scope) -> Any:
        type = last_part(declaration.text)
        if is_table(declaration):
            return declarator
        if not declarator.children:
            return {"ostringstream": api.Stream(), "vector": [], "string": ""}.get(type, Later(declarator))
        (initialiser,) = declarator.children
        if initialiser.kind == "braces" and initialiser.text:
            match [self.evaluate(item, scope) for item in initialiser.children]:
                case [int(size)] if template_argument(declaration.text) == "string":
                    return [""] * size
                case _:
                    raise not_understood(self._source, declaration)
        value = self.evaluate(initialiser, scope)
        if type == "map":
            return self._given.get(declarator.text, Later(declarator))
        return list(value) if isinstance(value, list) else value

    def _effect(self, syntax: Syntax, scope: Scope) -> None:
        leftmost = syntax
        while leftmost.kind in ("binary", "call"):
            leftmost = leftmost.children[0]
        if leftmost.text in ("internal_assert", "debug"):
            return
        if syntax.text == "++" and syntax.children:
            self._assign(syntax.children[0], self.evaluate(_plus_one(syntax), scope), scope)
        elif (syntax.kind, syntax.text) == ("assign", "="):
            self._assign(syntax.children[0], self.evaluate(syntax.children[1], scope), scope)
        else:
            self.evaluate(syntax, scope)

    def _assign(self, target: Syntax, value: object, scope: Scope) -> None:
        if target.kind == "index":
            items, index = (self.evaluate(child, scope) for child in target.children)
            if isinstance(items, list) and index in range(len(items)):
                items[index] = value
                return
        elif target.kind == "name" and target.text in scope:
            next(names for names in scope.maps if target.text in names)[target.text] = value
            return
        raise not_understood(self._source, target)

    def evaluate(self, syntax: Syntax, scope: Scope) -> Any:
        try:
            return self._evaluate(syntax, scope)
        except _MISUSE:
            raise not_understood(self._source, syntax) from None

    def _evaluate(self, syntax: Syntax, scope: Scope) -> Any:
        kind, text, children = syntax.kind, syntax.text, syntax.children
        if kind == "name":
            return self._variable(text, scope)
        if kind == "call":
            return self._call(children[0], [self.evaluate(child, scope) for child in children[1:]], scope)
        if kind == "chain":
            return (all if text == "&&" else any)(self._truth(child, scope) for child in children)
        if kind == "ternary":
            return self.evaluate(children[1 if self._truth(children[0], scope) else 2], scope)
        match kind, text, [self.evaluate(child, scope) for child in children]:
            case "number", _, _ if isinstance(number := number_value(text), int):
                return number
            case "string", _, _ if text[0] == '"' and "\\" not in text:
                return text.replace('"', "")
            case "braces", "", items:
                return items
            case "member", _, [owner]:
                return api.MEMBERS[type(owner)][text](owner)
            case "index", _, [list(items), int(index)] if index >= 0:
                return items[index]
            case "index", _, [dict(table), str(key)]:
                return table[key]
            case "binary", _, [a, b]:
                return self._binary(text, a, b)
            case "unary", "!", [operand] if not isinstance(operand, Node):
                return not operand
            case "unary", "-", [int(number)]:
                return -number
            case "unary", "*", [api.Pointer(target)]:
                return target
            case "cast", _, [int(number)] if text in _WHOLE_NUMBERS and 0 <= number < 2**31:
                return number
        raise TypeError

    def _truth(self, syntax: Syntax, scope: Scope) -> bool:
        value = self.evaluate(syntax, scope)
        # A node is true as a pointer, but `&&` on Boolean expressions would build another.
        if isinstance(value, Node) and value.type.kind == "bool":
            raise not_understood(self._source, syntax)
        return bool(value)

    def _variable(self, name: str, scope: Scope) -> Any:
        if name.startswith("Call::"):
            return last_part(name)
        value = next((names for names in (scope, self._given) if name in names), api.CONSTANTS)[name]
        return self._nested(self.evaluate, value.syntax, scope) if isinstance(value, Later) else value

    def _nested(self, action: api.Function, *arguments: object) -> Any:
        if self._depth >= MAX_CALL_DEPTH:
            raise Unsupported(f"cannot read calls nested deeper than {MAX_CALL_DEPTH} levels")
        self._depth += 1
        try:
            return action(*arguments)
        finally:
            self._depth -= 1

    def _call(self, callee: Syntax, values: list[Any], scope: Scope) -> Any:
        name = callee.text
        if callee.kind == "member":
            owner = self.evaluate(callee.children[0], scope)
            template = {"template": template_argument(name)} if "<" in name else {}
            return api.MEMBERS[type(owner)][last_part(name)](owner, *values, **template)
        if name in self._given:
            return self._given[name](*values)
        if name not in self._helpers:
            return api.FUNCTIONS[name](*values)
        (helper,) = [f for f in self._helpers[name] if _takes(f, len(values))]
        return self._nested(self.value_of, helper, *values)

    def _binary(self, symbol: str, a: Any, b: Any) -> Any:
        if isinstance(a, Node) or isinstance(b, Node):
            if symbol in _SHIFTS:
                return api.intrinsic(_SHIFTS[symbol], a, b)
            return api.arithmetic(api.ARITHMETIC[symbol], a, b)
        match symbol, a, b:
            case (("==" | "!="), _, _):
                return (a == b) == (symbol == "==")
            case "<<", api.Stream(), str() | int():
                a.text += str(b)
                return a
            case "+", str(), str():
                return a + b
            # Python and C++ round a negative quotient differently.
            case _, int(), int() if symbol not in "/%" or min(a, b) >= 0:
                return _ON_NUMBERS[symbol](a, min(b, 64) if symbol == "<<" else b)
        raise TypeError


def _takes(function: Function, count: int) -> bool:
    required = [p for p in function.parameters if not (p.children and p.children[0].children)]
    return len(required) <= count <= len(function.parameters)


def _plus_one(increment: Syntax) -> Syntax:
    one = increment._replace(kind="number", text="1", children=())
    return increment._replace(kind="binary", text="+", children=(*increment.children, one))
