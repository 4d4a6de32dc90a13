"""Arithmetic, comparisons and logic."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from ..ir.expr import TRUE, Expr, apply, between, literal
from ..ir.types import INT, MAX_BITS
from . import floats
from .operator import Operator, by_kind, operand_type, smt_literal


def _plain(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda e, *operands: function(*operands)


def _ring(function: Callable[..., Any], symbol: str, name: str) -> Operator:
    smt = by_kind(
        int=f"({symbol} {{0}} {{1}})", bv=f"(bv{name} {{0}} {{1}})", f=f"(fp.{name} RNE {{0}} {{1}})"
    )
    return Operator(_plain(function), smt)


def _order(function: Callable[..., Any], symbol: str, name: str, float_name: str) -> Operator:
    names = {"int": symbol, "i": f"bvs{name}", "u": f"bvu{name}", "f": f"fp.{float_name}"}
    return Operator(_plain(function), by_kind(**{kind: f"({n} {{0}} {{1}})" for kind, n in names.items()}))


def _extreme(smaller: bool) -> Operator:
    def concrete(e: Expr, a: Any, b: Any) -> Any:
        if e.type.is_float:
            return floats.minimum(a, b) if smaller else -floats.minimum(-a, -b)
        return min(a, b) if smaller else max(a, b)

    arms = "{0} {1}" if smaller else "{1} {0}"
    # Z3's own fp.min leaves the choice between -0 and +0 open.
    below = "(or (fp.lt {0} {1}) (and (fp.isNegative {0}) (fp.isPositive {1})))"
    return Operator(
        concrete,
        by_kind(
            int=f"(ite (< {{0}} {{1}}) {arms})",
            i=f"(ite (bvslt {{0}} {{1}}) {arms})",
            u=f"(ite (bvult {{0}} {{1}}) {arms})",
            f=f"(ite (fp.isNaN {{0}}) {{1}} (ite (fp.isNaN {{1}}) {{0}} (ite {below} {arms})))",
        ),
    )


def _divide(e: Expr, a: Any, b: Any) -> Any:
    if e.type.is_float:
        return floats.divide(a, b)
    return a / b if b else None


def _divide_domain(e: Expr) -> Expr:
    return TRUE if e.type.is_float else apply("ne", e.args[1], literal(0, e.type))


def same_value(a: Any, b: Any) -> bool:
    """Equality bit for bit, with all NaNs alike."""
    if isinstance(a, float):
        return isinstance(b, float) and a.hex() == b.hex()
    if isinstance(a, tuple):
        return isinstance(b, tuple) and len(a) == len(b) and all(map(same_value, a, b))
    return bool(a == b)


def _pow2_smt(e: Expr, exponent: str) -> str:
    text = "1"
    for k in range(MAX_BITS, 0, -1):
        text = f"(ite (= {exponent} {k}) {smt_literal(1 << k, INT)} {text})"
    return text


def _equality(e: Expr, a: str, b: str) -> str:
    return f"({'fp.eq' if operand_type(e).is_float else '='} {a} {b})"


def _bezout(a: int, b: int) -> int:
    """The `u` of Euclid's extended algorithm, with which `u * a + v * b` is the greatest common divisor."""
    a, b, u, following = abs(a), abs(b), -1 if a < 0 else 1, 0
    while b:
        a, b, u, following = b, a % b, following, u - a // b * following
    return u


OPERATORS = {
    "add": _ring(operator.add, "+", "add"),
    "sub": _ring(operator.sub, "-", "sub"),
    "mul": _ring(operator.mul, "*", "mul"),
    "div": Operator(_divide, by_kind(real="(/ {0} {1})", f="(fp.div RNE {0} {1})"), _divide_domain),
    "neg": Operator(_plain(operator.neg), by_kind(int="(- {0})", bv="(bvneg {0})", f="(fp.neg {0})")),
    "abs": Operator(
        _plain(abs),
        by_kind(int="(abs {0})", i="(ite (bvslt {0} {zero}) (bvneg {0}) {0})", u="{0}", f="(fp.abs {0})"),
    ),
    "floor": Operator(
        lambda e, a: floats.floor(a) if e.type.is_float else Fraction(math.floor(a)),
        by_kind(real="(to_real (to_int {0}))", f="(fp.roundToIntegral RTN {0})"),
    ),
    "pow2": Operator(
        lambda e, k: 1 << k if 0 <= k <= MAX_BITS else None,
        _pow2_smt,
        lambda e: between(0, e.args[0], MAX_BITS),
    ),
    "gcd": Operator(_plain(math.gcd), lambda e, a, b: f"(euclid (abs {a}) (abs {b}))"),
    "bezout": Operator(
        _plain(_bezout), lambda e, a, b: f"(cofactor (abs {a}) (abs {b}) (ite (< {a} 0) (- 1) 1) 0)"
    ),
    "min": _extreme(smaller=True),
    "max": _extreme(smaller=False),
    "lt": _order(operator.lt, "<", "lt", "lt"),
    "le": _order(operator.le, "<=", "le", "leq"),
    "gt": _order(operator.gt, ">", "gt", "gt"),
    "ge": _order(operator.ge, ">=", "ge", "geq"),
    "eq": Operator(_plain(operator.eq), _equality),
    "ne": Operator(_plain(operator.ne), lambda e, a, b: f"(not {_equality(e, a, b)})"),
    "same": Operator(_plain(same_value), lambda e, a, b: f"(= {a} {b})"),
    "not": Operator(_plain(operator.not_), lambda e, a: f"(not {a})"),
    "and": Operator(_plain(operator.and_), lambda e, a, b: f"(and {a} {b})"),
    "or": Operator(_plain(operator.or_), lambda e, a, b: f"(or {a} {b})"),
    "select": Operator(lambda e, c, a, b: a if c else b, lambda e, c, a, b: f"(ite {c} {a} {b})"),
    "require": Operator(lambda e, c, a: a if c else None, lambda e, c, a: a, lambda e: e.args[0]),
}
