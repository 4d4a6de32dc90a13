"""An expression with typed and bounded variables: what the compiler takes."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..ir.expr import Expr, variable
from ..ir.printer import show_value
from ..ir.source import InputError, Place, Source
from ..ir.types import Type
from ..readers.language.expressions import Checker, Undeclared
from ..readers.language.parser import parse_declarations, parse_expression
from ..readers.language.scope import Module, Scope
from ..readers.language.syntax import Declaration, SyntaxNode
from ..semantics.evaluate import lanes_of
from .terms import value_at

Range = tuple[Any, Any]


class Program(NamedTuple):
    expr: Expr
    # In the order of their declarations. The expression need not use them all.
    variables: tuple[Expr, ...]
    # The lowest and highest value of each lane of a variable, for those that have a range.
    ranges: Mapping[Expr, Range]

    def value(self, inputs: Mapping[str, Any]) -> Any:
        """The evaluator's value, or None where the expression is undefined."""
        return value_at(self.expr, inputs)

    def declaration(self, v: Expr) -> str:
        ends = f" in {show_value(self.ranges[v])}" if v in self.ranges else ""
        return f"{v.value}: {v.type}{ends}"

    def admits(self, v: Expr, value: Any) -> bool:
        return v not in self.ranges or all(
            self.ranges[v][0] <= lane <= self.ranges[v][1] for lane in lanes_of(value)
        )


class Declared(NamedTuple):
    variables: tuple[Expr, ...]
    ranges: Mapping[Expr, Range]

    def of(self, expr: Expr) -> Program:
        return Program(expr, *self)


def parse_program(
    text: str, declarations: Iterable[str] = (), module: Module | None = None, type: Type | None = None
) -> Program:
    """`declarations` look like `tx: int in [0, 64]`. `module` holds the definitions that `text` may call."""
    scope = Scope(module or Module())
    declared = declare((d for line in declarations for d in parse_declarations(Source("--var", line))), scope)
    try:
        return declared.of(Checker().check(parse_expression(Source("EXPR", text)), scope, type))
    except Undeclared as error:
        error.hint = f"declare it, as in --var '{error.name}: int'"
        raise


def declare(declarations: Iterable[Declaration], scope: Scope) -> Declared:
    declared, ranges = [], {}
    for declaration in declarations:
        v = variable(declaration.name.text, scope.type(declaration.type))
        scope.declare(declaration.name, v)
        declared.append(v)
        if declaration.range:
            low, high = (constant_value(end, v.type.element) for end in declaration.range)
            if v.type.kind == "bool" or not low <= high:
                message = f"the range of {declaration.name} is empty"
                raise InputError(message, declaration.name.place, "write two numbers, the lower first")
            ranges[v] = low, high
    return Declared(tuple(declared), ranges)


def constant_value(node: SyntaxNode, type: Type) -> Any:
    """The value of a literal, or of an expression of literals."""
    value = value_at(Checker().check(node, Scope(Module()), type), {})
    if value is None:
        raise InputError("this value is undefined", node.place, "write a number")
    return value


def parse_inputs(program: Program, assignments: Iterable[str]) -> dict[str, Any]:
    """Values for all the variables, from texts such as `x=3` and `v=[1,2,3,4]`."""
    nodes = []
    for text in assignments:
        source = Source("--input", text)
        name, equals, _ = text.partition("=")
        if not equals:
            raise InputError("expected NAME=VALUE", Place(source, 1), "write x=3 or 'v=[1,2,3,4]'")
        nodes.append((name.strip(), parse_expression(source, len(name) + 1)))
    return build_inputs(program, nodes, None)


def build_inputs(
    program: Program, nodes: Iterable[tuple[str, SyntaxNode]], place: Place | None
) -> dict[str, Any]:
    declared = {v.value: v for v in program.variables}
    values: dict[str, Any] = {}
    for name, node in nodes:
        if name not in declared:
            hint = f"the variables are {', '.join(declared)}" if declared else "there are no variables"
            raise InputError(f"`{name}` is not a variable", node.place, hint)
        if name in values:
            raise InputError(f"`{name}` has two values", node.place, "remove one of them")
        values[name] = constant_value(node, declared[name].type)
        if not program.admits(declared[name], values[name]):
            message = f"the value is outside {program.declaration(declared[name])}"
            raise InputError(message, node.place, "the compiler relies on the range; widen it")
    if missing := [name for name in declared if name not in values]:
        raise InputError(f"`{missing[0]}` has no value", place, f"give it an input, as in {missing[0]}=3")
    return values
