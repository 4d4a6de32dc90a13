"""Looks for a solution of a query with hard operations, by fixing their operands one at a time."""

from collections.abc import Mapping
from typing import Any

from ..ir.expr import Expr, all_of, apply, between, cast, implies, literal, nodes, variables
from ..ir.types import BOOL, INT
from ..semantics.division import OPERATORS as DIVISIONS
from ..semantics.evaluate import Evaluator, fold
from .passes import Query
from .passes.monotone import Monotone, is_hard
from .problem import zero_of
from .solver import Session

_SMALL = 12


class Model(dict[str, Any]):
    """Of the linear form of a query."""

    def __missing__(self, name: str) -> int:
        return 0

    def solution_of(self, query: Query) -> dict[str, Any] | None:
        values = {v.value: self.get(v.value, zero_of(v.type)) for v in variables(*query)}
        return values if all(map(Evaluator(values).holds, query)) else None


def pinned_solution(
    query: Query, linear: Monotone, session: Session, tries: int, work: int
) -> dict[str, Any] | None:
    hard = [e for e in nodes(*query) if is_hard(e) and e.type in (INT, BOOL) and _operands(e)]
    facts = list(linear.query(query))
    small = [between(-_SMALL, linear(x), _SMALL) for e in hard for x in _operands(e)]
    for bias in (small, []):
        for _ in range(tries):
            session.start([*facts, *bias])
            known = len(facts)
            while (found := session.check(work).model) is not None:
                if values := Model(found).solution_of(query):
                    return values
                if not (pin := next(filter(None, (_pin(e, linear, Model(found)) for e in hard)), None)):
                    return None
                session.add(pin)
                facts.append(implies(*pin))
            if known == len(facts):
                break
    return None


def _operands(e: Expr) -> tuple[Expr, ...]:
    """Those that make it linear if they are fixed."""
    if e.op == "cast":
        typed = variables(e)
        return tuple(cast(INT, v) for v in typed) if all(v.type.wraps for v in typed) else ()
    return e.args[1:] if e.op == "mul" or e.op in DIVISIONS else e.args


def _pin(e: Expr, linear: Monotone, model: Mapping[str, Any]) -> tuple[Expr, Expr] | None:
    """If the model has the operation wrong: that its operands are as they are, and what it is then."""
    evaluator = Evaluator(model)
    numbers = [evaluator.value(linear(x)) for x in _operands(e)]
    if None in numbers:
        return None
    fixed = [literal(number) for number in numbers]
    if e.op == "cast":
        exact = literal(value) if (value := evaluator.value(e)) is not None else None
    else:
        exact = fold(e.with_args((*map(linear, e.args[: -len(fixed)]), *fixed)))
    if exact is None or evaluator.value(exact) in (None, evaluator.value(linear(e))):
        return None
    return all_of(
        apply("eq", linear(x), number) for x, number in zip(_operands(e), fixed, strict=True)
    ), apply("eq", linear(e), exact)
