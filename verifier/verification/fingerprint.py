"""Digests of what a rule says. Baselines store them, so a change here makes every known fault new."""

from collections.abc import Iterable

from ..ir.expr import Expr, conjuncts
from ..ir.rule import Instance, Rule
from ..support.store import digest

_LENGTH = 16


def short_digest(parts: Iterable[str]) -> str:
    return digest(*sorted(set(parts)))[:_LENGTH]


def fingerprint(rule: Rule) -> str:
    """Leaves out the rule's name, place and layout, its variables' names, and the rules before it.

    The rule must have been read without --types if its meaning is a list of instances.
    """
    if rule.meaning.is_listed:
        return short_digest(instance_digest(each, rule.constants) for each in rule.meaning.instances())
    return short_digest(rule.meaning.identity(rule.text))


def former(rule: Rule, present: str) -> str | None:
    """The fingerprint under which a baseline of 0.1.0 knows the rule, if that is not the present one."""
    identity = rule.meaning.former_identity(rule.text)
    older = None if identity is None else short_digest(identity)
    return older if older and older != present else None


def instance_digest(instance: Instance, constants: frozenset[str]) -> str:
    instance = instance.as_written()
    numbers: dict[str, int] = {}
    digests: dict[Expr, str] = {}

    def number(name: str) -> int:
        return numbers.setdefault(name, len(numbers))

    def visit(e: Expr) -> str:
        if e.op == "call":
            return visit(e.args[0])
        if e not in digests:
            lanes = e.type.lanes and (e.type.lanes.factor, sorted(map(number, e.type.lanes.symbols)))
            value = (number(e.value), e.value in constants) if e.op == "var" else e.value
            digests[e] = digest(f"{e.op} {e.type.element} {lanes} {value}", *map(visit, e.args))
        return digests[e]

    sides = visit(instance.lhs), visit(instance.rhs)
    return digest(*sides, *sorted({visit(part) for c in instance.when for part in conjuncts(c)}))
