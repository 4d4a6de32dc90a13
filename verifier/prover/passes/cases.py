"""Splits a query on a variable that has few values, such as a shift count."""

from collections.abc import Iterator, Sequence

from ...ir.expr import FALSE, Expr, apply, conjuncts, literal, negation, nodes, variables
from ...ir.types import MAX_BITS
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.evaluate import evaluate
from . import Query, query_of, substituted

_MAX_VALUES = 260
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def split_cases(query: Query) -> Iterator[tuple[dict[str, int], Query]] | None:
    """One query for each likely value, and one for all the others, so a poor guess loses nothing."""
    choices = _likely_values(query)
    if not choices:
        return None
    chosen = min(choices, key=lambda v: len(choices[v]))
    return _cases(query, chosen, choices[chosen])


def _cases(query: Query, chosen: Expr, values: Sequence[int]) -> Iterator[tuple[dict[str, int], Query]]:
    def test(op: str, value: int) -> Expr:
        return apply(op, chosen, literal(value, chosen.type))

    if isinstance(values, range):
        others = [apply("or", test("lt", values[0]), test("gt", values[-1]))]
    else:
        others = [test("ne", value) for value in values]
    for value in sorted(values, key=abs):
        case = substituted(query, {chosen: literal(value, chosen.type)})
        if FALSE not in case:
            yield {chosen.value: value}, case
    yield {}, query_of([*others, *query])


def _likely_values(query: Query) -> dict[Expr, Sequence[int]]:
    low: dict[Expr, int] = {}
    high: dict[Expr, int] = {}
    for e in nodes(*query):
        if e.op in ("shl", "shr", "pow2") and len(counts := variables(e.args[-1])) == 1:
            reach = (e.type.bits or MAX_BITS) + 1
            low[counts[0]], high[counts[0]] = -reach, reach
    hard = [e for e in nodes(*query) if e.op in ("mul", "shl", "shr", "pow2") or e.op in DIVISIONS]
    involved = [v for v in variables(*(e for e in hard if is_nonlinear(e))) if v.type.is_integer]
    choices: dict[Expr, Sequence[int]] = {}
    for e in nodes(*query):
        if (x := _tested_for_one_bit(e)) and len(named := variables(x)) == 1 and named[0] in involved:
            v, offset = named[0], evaluate(x, {named[0].value: 0}) or 0
            guesses = (power - offset for power in (0, *(1 << k for k in range(x.type.bits))))
            choices[v] = [guess for guess in guesses if not v.type.wraps or _fits(v, guess)]
    for fact in query:
        if fact.op in _MIRRORED:
            for op, (v, bound) in ((fact.op, fact.args), (_MIRRORED[fact.op], fact.args[::-1])):
                if v in involved and bound.op == "lit" and op in ("gt", "ge"):
                    low[v] = max(low.get(v, bound.value), bound.value + (op == "gt"))
                elif v in involved and bound.op == "lit":
                    high[v] = min(high.get(v, bound.value), bound.value - (op == "lt"))
        elif fact.op == "or":
            tests = [negation(part) for part in conjuncts(negation(fact))]
            if (
                all(t.op == "eq" and t.args[1].op == "lit" for t in tests)
                and len(named := variables(fact)) == 1
            ):
                v = named[0]
                if v in involved:
                    choices[v] = [
                        t.args[1].value for t in tests if not v.type.wraps or _fits(v, t.args[1].value)
                    ]
    for v in involved:
        if v.type.wraps:
            low[v] = max(low.get(v, v.type.lowest), v.type.lowest)
            high[v] = min(high.get(v, v.type.highest), v.type.highest)
        if v in low and v in high and 0 <= high[v] - low[v] < _MAX_VALUES:
            choices.setdefault(v, range(low[v], high[v] + 1))
    return choices


def _tested_for_one_bit(e: Expr) -> Expr | None:
    """The x of `x & (x - 1)`."""
    is_test = e.op == "bitand" and e.type.wraps and e.args[1] is apply("sub", e.args[0], literal(1, e.type))
    return e.args[0] if is_test else None


def _fits(v: Expr, value: int) -> bool:
    return v.type.wrap(value) == value


def is_nonlinear(e: Expr) -> bool:
    if e.op == "mul":
        return e.args[0].op != "lit" and e.args[1].op != "lit"
    return (e.op in DIVISIONS or e.op in ("shl", "shr", "pow2", "div")) and e.args[-1].op != "lit"


def shifts_by_variable(query: Query) -> bool:
    return any(e.op in ("shl", "shr", "pow2") and is_nonlinear(e) for e in nodes(*query))
