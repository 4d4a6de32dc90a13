"""Splits a hand-written rule into one case for each way that its `Match` calls can go."""

from collections.abc import Iterator
from typing import NamedTuple

from verifier.frontends.patterns import terms
from verifier.frontends.patterns.exits import Exit, ways
from verifier.frontends.patterns.terms import FALSE, ROOT, TRUE, Term
from verifier.ir.rule import Unsupported

_ARITY = {"not": 1, "select": 3}
_INSIDE_MATCH = frozenset({"match"})


class Path(NamedTuple):
    lhs: Term
    rhs: Term
    guard: Term
    # The matches that succeeded, and what was tried before them.
    matched: tuple[Term, ...] = ()
    missed: tuple[Exit, ...] = ()


def any_node(operator: str | None) -> Term:
    if operator is None:
        return ROOT
    return (operator, *[("var", f"op.{name}") for name in "abc"[: _ARITY.get(operator, 2)]])


def paths(path: Path, node: Term) -> Iterator[Path]:
    """`node` is the left side before any match."""
    path = path._replace(guard=terms.simplified(path.guard), rhs=terms.simplified(path.rhs))
    guards = terms.conjuncts(path.guard)
    if FALSE in guards:
        return
    for position, guard in enumerate(guards):
        if guard[0] == "or" and terms.contains(guard, "match"):
            for choice in guard[1:]:
                yield from paths(
                    path._replace(guard=("and", *guards[:position], choice, *guards[position + 1 :])), node
                )
                path = path._replace(missed=(*path.missed, *ways(choice)))
            return
    found = terms.subterms(("and", path.guard, path.rhs), _INSIDE_MATCH)
    match = next((part for part in found if part[0] == "match"), None)
    if match is None:
        yield path
        return
    _, subject, pattern, _, _ = match
    taken, passed = (
        path._replace(
            guard=terms.replaced(path.guard, {match: truth}), rhs=terms.replaced(path.rhs, {match: truth})
        )
        for truth in (TRUE, FALSE)
    )
    yield from paths(
        taken._replace(lhs=_refined(path.lhs, node, subject, pattern), matched=(*path.matched, match)), node
    )
    missed = Exit((), _refined(node, node, subject, pattern))
    yield from paths(passed._replace(missed=(*path.missed, missed)), node)


def _refined(lhs: Term, node: Term, subject: Term, pattern: Term) -> Term:
    if subject == ROOT and lhs == node:
        return pattern
    if subject[0] == "operand":
        operand, bound = node[subject[1] + 1], set(terms.variables(lhs))
        if operand in bound and bound.isdisjoint(terms.variables(pattern)):
            return terms.replaced(lhs, {operand: pattern})
    raise Unsupported(
        f"cannot follow the match of {terms.show(pattern)}: its subject is not the node or an operand"
    )
