"""The claim that two expressions are equal wherever their variables are in range."""

from collections.abc import Iterable

from ..ir.expr import between
from ..ir.rule import Instance, Instances
from ..ir.source import InputError, Source
from ..readers.language.expressions import Checker, Undeclared
from ..readers.language.parser import parse_declarations, parse_expression
from ..readers.language.rules import checked_conditions, checked_sides
from ..readers.language.scope import Module, Scope
from ..readers.language.syntax import RewriteSyntax
from .program import declare


def equality(
    left: str, right: str, declarations: Iterable[str], when: Iterable[str], module: Module
) -> Instances:
    """The first instance rewrites `left` to `right`. The second goes back, so that both are defined alike."""
    scope, checker = Scope(module), Checker()
    parsed = [each for line in declarations for each in parse_declarations(Source("variables", line))]
    ranges = declare(parsed, scope).ranges
    lhs, rhs = parse_expression(Source("left", left)), parse_expression(Source("right", right))
    try:
        given = checked_conditions([parse_expression(Source("when", text)) for text in when], scope, checker)
        a, b = checked_sides(RewriteSyntax(lhs, rhs.place, rhs), scope, checker)
    except Undeclared as error:
        raise InputError(error.message, error.place, f"declare it, as in '{error.name}: int'") from None
    given += [between(low, v, high) for v, (low, high) in ranges.items()]
    forward = Instance(a, b, tuple(given), assumes=tuple(checker.assumes))
    return Instances((forward, forward._replace(lhs=b, rhs=a)))
