"""Turns a parsed rule into its instances."""

import math
from collections.abc import Sequence
from itertools import chain, product

from ...ir.expr import Expr, apply, literal, nodes, variable, variables
from ...ir.rule import Example, Instance, Instances, ReadOptions, Rule, Unsupported
from ...ir.source import InputError
from ...ir.types import INT, Lanes, Type, scalar_type
from ...semantics.evaluate import evaluate
from ...semantics.poison import maybe_poison, refinement
from .expressions import Checker
from .functions import FUNCTIONS
from .literals import Open, integer_value, shared_type
from .parser import MAX_INSTANCES
from .scope import Meaning, Member, Module, Scope
from .syntax import Declaration, RewriteSyntax, RuleSyntax, SyntaxNode
from .tokens import Token

MAX_TOTAL_EXPANSION = 2_000_000
_Row = list[tuple[Token, SyntaxNode]]


def build_rule(syntax: RuleSyntax, module: Module, lines: list[str], options: ReadOptions) -> Rule:
    """Every instance is type-checked, also those that `options` leaves out."""
    name = syntax.name
    if syntax.rewrite is None:
        raise InputError(f"rule {name} rewrites nothing", name.place, "add a line `LEFT => RIGHT`")
    for_lines = _lines(syntax)
    count = math.prod(map(len, for_lines))
    if count > MAX_INSTANCES:
        message = f"rule {name} has more instances than the limit of {MAX_INSTANCES}"
        raise InputError(message, name.place, "shorten its `for` lists, or split it")
    instances = []
    has_poison = False
    for scope in [_chosen(rows, module) for rows in product(*for_lines)]:
        bindings = tuple((n, v if isinstance(v, int) else str(v)) for n, v in scope.names.items())
        admitted = all(options.admits(v) for v in scope.names.values() if isinstance(v, Type))
        checker = Checker(allows_poison=True)
        try:
            parts = _instances(syntax, syntax.rewrite, scope, checker)
        except InputError as error:
            if bindings:
                error.message += f" (with {', '.join(f'{n} = {v}' for n, v in bindings)})"
            raise
        # Every instance takes the same steps, so the first one tells what all would cost.
        if checker.steps * count > MAX_TOTAL_EXPANSION:
            message = f"rule {name} expands past the limit of {MAX_TOTAL_EXPANSION} operations in all"
            raise InputError(message, name.place, "shorten its `for` lists, or split it")
        has_poison = has_poison or parts[0].refinement is not None
        if admitted:
            instances += [part._replace(bindings=bindings) for part in parts]
    if has_poison and syntax.examples:
        hint = "nothing computes with poison or choices, so the rule is never applied"
        raise InputError(f"rule {name} cannot have an example", syntax.examples[0][0].arrow, hint)
    return Rule(
        id=name.text,
        file=name.place.source.path,
        line=name.place.line,
        last_line=syntax.last_line,
        text="\n".join(lines[name.place.line - 1 : syntax.last_line]),
        meaning=Instances(tuple(instances)),
        constants=frozenset(d.name.text for d in syntax.declarations if d.constant),
        waiver=syntax.waiver,
        target=syntax.target,
        examples=tuple(_example(rewrite, declarations, module) for rewrite, declarations in syntax.examples),
        has_poison=has_poison,
    )


def _lines(syntax: RuleSyntax) -> list[list[_Row]]:
    """For each `for` line, its ways to give each of its names an item."""
    followers = {name for names in syntax.in_step for name in names[1:]}
    lines: list[list[_Row]] = []
    for name, items in syntax.choices:
        if name.text in followers and lines and len(lines[-1]) == len(items):
            lines[-1] = [[*row, (name, item)] for row, item in zip(lines[-1], items, strict=True)]
        else:
            lines.append([[(name, item)] for item in items])
    return lines


def _chosen(rows: Sequence[_Row], module: Module) -> Scope:
    scope = Scope(module)
    for name, item in chain.from_iterable(rows):
        scope.declare(name, _item(item, scope))
    return scope


def _item(item: SyntaxNode, scope: Scope) -> Meaning:
    if item.kind == "number" and (number := integer_value(item.text)) is not None:
        return number
    earlier = scope.names.get(item.text) if item.kind == "name" else None
    if isinstance(earlier, Member):
        return earlier
    is_function = item.text in FUNCTIONS or item.text in scope.module.definitions
    is_type = earlier is not None or scalar_type(item.text)
    if item.kind == "symbol" or (item.kind == "name" and is_function and not is_type):
        return Member(item.text)
    return scope.type(item)


def checked_conditions(written: Sequence[SyntaxNode], scope: Scope, checker: Checker) -> list[Expr]:
    when = []
    for node in written:
        when.append(checker.check(node, scope))
        if when[-1].type.kind != "bool":
            raise InputError(f"`when` takes bool, not {when[-1].type}", node.place, "compare, as in `x != 0`")
    return when


def checked_sides(rewrite: RewriteSyntax, scope: Scope, checker: Checker) -> tuple[Expr, Expr]:
    checker.start_side()
    left = checker.infer(rewrite.lhs, scope)
    checker.start_side()
    right = checker.infer(rewrite.rhs, scope)
    type = shared_type([left, right])
    lhs, rhs = (side.at(type) if isinstance(side, Open) else side for side in (left, right))
    if rhs.type != lhs.type:
        message = f"the left side is {lhs.type} and the right side is {rhs.type}"
        raise InputError(
            message, rewrite.arrow, "both sides need one type; convert one with cast or broadcast"
        )
    return lhs, rhs


def _instances(syntax: RuleSyntax, rewrite: RewriteSyntax, scope: Scope, checker: Checker) -> list[Instance]:
    """One, unless the rule has poison or choices."""
    for name in syntax.lanes:
        scope.declare(name, Lanes.symbol(name.text))
    for declaration in syntax.declarations:
        v = variable(declaration.name.text, scope.type(declaration.type))
        scope.declare(declaration.name, maybe_poison(v) if declaration.may_be_poison else v)
    for name, node in syntax.lets:
        scope.declare(name, checker.infer(node, scope))
    when = [apply("ge", variable(name.text, INT), literal(2)) for name in syntax.lanes]
    when += checked_conditions(syntax.when, scope, checker)
    lhs, rhs = checked_sides(rewrite, scope, checker)

    left = nodes(lhs)
    bound = {e.value for e in left if e.op == "var"} | {s for e in left for s in e.type.lane_count.symbols}
    # Such a variable stands for what an analysis says. Only a constant can put that number in code.
    constants = {d.name.text for d in syntax.declarations if d.constant}
    facts = {v.value for v in variables(*when)} - ({v.value for v in variables(rhs)} - constants)
    for name in [*syntax.lanes, *(d.name for d in syntax.declarations if d.name.text not in facts)]:
        if name.text not in bound:
            raise InputError(
                f"the left side does not bind {name}", name.place, "use it on the left, or remove it"
            )
    symbols = tuple(name.text for name in syntax.lanes)
    try:
        return [part._replace(assumes=tuple(checker.assumes)) for part in refinement(lhs, rhs, when, symbols)]
    except Unsupported as error:
        raise InputError(str(error), syntax.name.place, "move it to one of the sides") from None


def _example(rewrite: RewriteSyntax, declarations: list[Declaration], module: Module) -> Example:
    scope, checker, ranges = Scope(module), Checker(), []
    for declaration in declarations:
        name, type = declaration.name, scope.type(declaration.type)
        if declaration.range:
            low, high = (checker.check(end, Scope(module), type.element) for end in declaration.range)
            if type.kind == "bool" or variables(low, high) or not evaluate(apply("le", low, high), {}):
                raise InputError(
                    f"the range of {name} is empty", name.place, "write two numbers, the lower first"
                )
            ranges.append((variable(name.text, type), low, high))
        scope.declare(name, variable(name.text, type))
    return Example(rewrite.lhs.place.line, *checked_sides(rewrite, scope, checker), tuple(ranges))
