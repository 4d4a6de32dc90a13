"""Restates a problem over the integers, so that one proof serves every width and signedness.

An expression that only compares and chooses has the same value over the integers. One that adds and
multiplies has the same low bits. Where all bits of such a value matter, a new variable stands for it.
"""

from contextlib import suppress

from ..ir.expr import COMPARISONS, Expr, variable
from ..ir.types import INT
from .problem import Problem

# Each of these is defined everywhere, so that a variable can stand for any part.
_RING = frozenset({"add", "sub", "mul", "neg", "ramp"})
_MOVES = frozenset({"select", "broadcast"})
_EXACT = COMPARISONS | {"var", "lit", "min", "max", "and", "or", "not"}


class _OtherOperator(Exception):
    pass


def at_any_width(problem: Problem) -> Problem | None:
    """A problem without wrapping types, which has a solution if this one has. None if there is none such."""
    restater = _Restater()
    try:
        lhs, rhs = restater.low_bits(problem.lhs), problem.rhs and restater.low_bits(problem.rhs)
    except _OtherOperator:
        return None
    if lhs is problem.lhs:
        return None
    conditions = []
    for condition in problem.conditions:
        # To leave out a condition loses no solution.
        with suppress(_OtherOperator):
            conditions.append(restater.low_bits(condition))
    return Problem(tuple(conditions), lhs, rhs, problem.lane_symbols)


class _Restater:
    def __init__(self) -> None:
        self._done: dict[Expr, Expr] = {}
        # Those whose restatement has only the right low bits.
        self._inexact: set[Expr] = set()
        self._unknowns: dict[Expr, Expr] = {}

    def low_bits(self, e: Expr) -> Expr:
        if e not in self._done:
            self._done[e] = self._restate(e)
        return self._done[e]

    def _exact(self, e: Expr) -> Expr:
        restated = self.low_bits(e)
        if e not in self._inexact:
            return restated
        if e not in self._unknowns:
            self._unknowns[e] = variable(f"wrapped {len(self._unknowns)}", restated.type)
        return self._unknowns[e]

    def _restate(self, e: Expr) -> Expr:
        op, args, wraps = e.op, e.args, e.type.wraps
        type = INT.with_lanes(e.type.lanes) if wraps else e.type
        if op in _EXACT:
            return Expr(op, type, tuple(map(self._exact, args)), e.value)
        if op not in _RING and op not in _MOVES:
            raise _OtherOperator
        restated = Expr(op, type, tuple(map(self.low_bits, args)))
        if wraps and (op in _RING or not self._inexact.isdisjoint(args)):
            self._inexact.add(e)
        return restated
