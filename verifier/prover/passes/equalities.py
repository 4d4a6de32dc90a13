"""Solves the equalities of an integer query for a variable, and turns `c % d == r` into `c = k * d + r`."""

from ...ir.expr import FALSE, Expr, apply, literal, variable, variables
from ...ir.types import INT
from ...semantics.division import REMAINDERS
from . import Query, query_of, substituted

_MAX_STEPS = 8
_ZERO = literal(0)


def solve_equalities(query: Query) -> list[Query]:
    """Cases that together have the solutions of `query`."""
    return _solve(query, (), _MAX_STEPS)


def _solve(query: Query, solved: Query, steps: int) -> list[Query]:
    if FALSE in query:
        return []
    for fact in query if steps else ():
        if fact.op != "eq" or fact.args[0].type != INT:
            continue
        for left, right in (fact.args, fact.args[::-1]):
            cases, rest = [], query
            if left.op in REMAINDERS:
                dividend, divisor = left.args
                multiple = apply("mul", variable(f"multiple {steps}", INT), divisor)
                solution = isolate(dividend, apply("add", multiple, right))
                if solution and left.op == "totalmod":
                    # A total remainder by zero is 0, and says nothing about the dividend.
                    is_zero = apply("eq", divisor, _ZERO)
                    zero_case = query_of([is_zero, *substituted(query, {left: _ZERO})])
                    cases = _solve(zero_case, solved, steps - 1)
                    rest = (apply("ne", divisor, _ZERO), *query)
            else:
                solution = isolate(left, right)
            if solution:
                # The equation stays, unsubstituted, so that a model gives the variable its value.
                equation = apply("eq", *solution)
                return cases + _solve(substituted(rest, dict([solution])), (*solved, equation), steps - 1)
    for fact in query if steps else ():
        if fact.op == "or" and all(test.op == "eq" and test.args[0].type == INT for test in fact.args):
            others = tuple([other for other in query if other is not fact])
            return [case for test in fact.args for case in _solve((test, *others), solved, steps // 2)]
    return [(*query, *solved)]


def isolate(left: Expr, right: Expr) -> tuple[Expr, Expr] | None:
    """Rearranges `left == right` as `variable == expression without that variable`."""
    if left.op == "var":
        return None if left in variables(right) else (left, right)
    if left.op == "neg":
        return isolate(left.args[0], apply("neg", right))
    if left.op not in ("add", "sub") or left.depth > _MAX_STEPS:
        return None
    a, b = left.args
    if left.op == "add":
        return isolate(a, apply("sub", right, b)) or isolate(b, apply("sub", right, a))
    return isolate(a, apply("add", right, b)) or isolate(b, apply("sub", a, right))
