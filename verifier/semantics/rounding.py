"""Fused multiply-add, square root, and float arithmetic that rounds in a chosen direction."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from ..ir.expr import Expr
from . import floats
from .operator import Operator, operand_type, to_fp

# Toward zero, minus infinity and plus infinity, with their names in SMT-LIB.
DIRECTIONS = {"rz": "RTZ", "rm": "RTN", "rp": "RTP"}
# Finer than the last place of the root of any double.
_ROOT_SCALE = 1 << 600

# A Fraction is not zero, and has yet to be rounded. A float is final.
Exact = Fraction | float


def _sum(a: Exact, b: float, direction: str) -> Exact:
    if not math.isfinite(b) or (isinstance(a, float) and not math.isfinite(a)):
        return b if isinstance(a, Fraction) else a + b
    if total := Fraction(a) + Fraction(b):
        return total
    alike = b == 0 and math.copysign(1, a) == math.copysign(1, b)
    return b if alike else -0.0 if direction == "rm" else 0.0


def _is_ordinary(*values: float) -> bool:
    return all(value and math.isfinite(value) for value in values)


def _product(a: float, b: float) -> Exact:
    return Fraction(a) * Fraction(b) if _is_ordinary(a, b) else a * b


def _root(a: float) -> Exact:
    if a < 0 or not _is_ordinary(a):
        return math.nan if a < 0 else a
    scaled = int(Fraction(a) * _ROOT_SCALE**2)
    root = math.isqrt(scaled)
    # Half a step stands for the digits that were cut off.
    return Fraction(2 * root + (root * root != scaled), 2 * _ROOT_SCALE)


_EXACT: dict[str, Callable[..., Exact]] = {
    "add": lambda direction, a, b: _sum(a, b, direction),
    "mul": lambda _, a, b: _product(a, b),
    "div": lambda _, a, b: Fraction(a) / Fraction(b) if _is_ordinary(a, b) else floats.divide(a, b),
    "fma": lambda direction, a, b, c: _sum(_product(a, b), c, direction),
    "sqrt": lambda _, a: _root(a),
    "cast": lambda _, a: Fraction(a) if _is_ordinary(a) else float(a),
}


def _concrete(name: str, direction: str, e: Expr, *operands: float) -> float:
    exact, format = _EXACT[name](direction, *operands), floats.format_of(e.type)
    nearest = format.round(exact)
    if direction == "rn" or isinstance(exact, float) or nearest == exact:
        return nearest
    outward = direction == ("rp" if exact > 0 else "rm")
    if outward == (abs(nearest) > abs(exact)):
        return nearest
    return format.from_bits(format.to_bits(nearest) + (1 if outward else -1))


def _smt(name: str, mode: str, e: Expr, *operands: str) -> str:
    function = to_fp(e.type) if name == "cast" else f"fp.{name}"
    if operand_type(e).kind == "u":
        function = function.replace("to_fp", "to_fp_unsigned")
    return f"({function} {mode} {' '.join(operands)})"


def _operator(name: str, direction: str, mode: str) -> Operator:
    return Operator(partial(_concrete, name, direction), partial(_smt, name, mode))


OPERATORS = {
    **{name: _operator(name, "rn", "RNE") for name in ("fma", "sqrt")},
    **{f"{name}_{d}": _operator(name, d, mode) for name in _EXACT for d, mode in DIRECTIONS.items()},
}
