"""What the results of TVM's two analyses mean."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ....ir.expr import TRUE, Expr, all_of, any_of, apply, literal
from ....ir.types import Type
from ....readers.analyses.claim import Fact
from ....readers.analyses.domains import Bounds, Congruence
from ....readers.cpp.scalars import I64

INFINITY = 2**63 - 1


def is_crossed(fields: Mapping[str, Expr]) -> Expr:
    """Whether an end of the bounds is at the other end's infinity, so that they hold no number."""
    ends = (("min_value", INFINITY), ("max_value", -INFINITY))
    return any_of(apply("eq", fields[end], literal(far, I64)) for end, far in ends if end in fields)


def _bounds(name: str, value: Expr, type: Type, low: Expr, high: Expr) -> Fact:
    has_low, has_high = apply("ne", low, literal(-INFINITY, I64)), apply("ne", high, literal(INFINITY, I64))
    # Only a literal gives the one number that lies below the lower infinity.
    usual = TRUE if type == I64 else all_of(apply("ge", end, literal(-INFINITY, I64)) for end in (low, high))
    is_empty = is_crossed({"min_value": low, "max_value": high})
    return Fact(name, value, Bounds(low, high, has_low, has_high, is_empty), usual)


def _congruence(name: str, value: Expr, type: Type, coeff: Expr, base: Expr) -> Fact:
    congruence = Congruence(coeff, base)
    return Fact(name, value, congruence, congruence.is_reduced())


class Domain(NamedTuple):
    # The member of the analyzer that gives it, and the class of its result.
    method: str
    result: str
    fields: tuple[str, str]
    make: Callable[[str, Expr, Type, Expr, Expr], Fact]

    def fact(self, name: str, value: Expr, type: Type, fields: Mapping[str, Expr]) -> Fact:
        return self.make(name, value, type, fields[self.fields[0]], fields[self.fields[1]])


BOUNDS = Domain("const_int_bound", "ConstIntBound", ("min_value", "max_value"), _bounds)
MODULAR = Domain("modular_set", "ModularSet", ("coeff", "base"), _congruence)
DOMAINS = (BOUNDS, MODULAR)
