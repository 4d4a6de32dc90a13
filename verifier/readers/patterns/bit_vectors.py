"""Restates the integers of C++ on bit-vectors, where the rest of a rule is on bits too."""

import math
from functools import lru_cache

from ...ir.expr import COMPARISONS, Expr, apply, cast, literal, rebuilder
from ...ir.types import INT, Type
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.evaluate import fold
from .arithmetic import Value, aligned, as_number
from .numbers import value_range

# The low bits of their results depend only on the low bits of their operands.
_MODULAR = frozenset({"add", "sub", "mul", "neg"})
_EXACT = frozenset({"min", "max", "abs", *DIVISIONS})
ON_WORDS = frozenset({"shl", "shr", "bitand", "bitor", "bitxor", "bitnot", "popcount", "clz", "ctz"})


class _Unbounded(Exception):
    """No bit-vector holds the integer."""


def on_words(op: str, values: list[Value], type: Type | None) -> Value:
    """An operator on the bits of C++ numbers. Without a type, it is one that cannot wrap."""
    operands = aligned([as_number(value) for value in values])
    if type is None:
        is_natural = all(value_range(e, {})[0] >= 0 for e in operands[: 1 if op == "shr" else 2])
        type = Type("u" if is_natural and op != "bitnot" else "i", 64)
    result = _folded(apply(op, *(_folded(cast(type, e)) for e in operands)))
    return Value(_folded(cast(INT, result)), None, all(value.constant for value in values))


def wrapped_to(type: Type, e: Expr) -> Expr:
    low, high = value_range(e, {})
    return e if type.lowest <= low and high <= type.highest else _folded(cast(INT, _folded(cast(type, e))))


def _folded(e: Expr) -> Expr:
    return e if e.has_vectors else fold(e)


def on_bit_vectors(e: Expr) -> Expr:
    """The same value. Integers stay only where they are not made of bit-vectors."""
    return rebuilder(_restated, {})(e)


def _restated(e: Expr) -> Expr:
    if not e.args or e.args[0].type != INT:
        return e
    try:
        if e.op in COMPARISONS:
            type = _holding(*e.args)
            return apply(e.op, *(_low_bits(arg, type) for arg in e.args))
        if e.op == "cast" and e.type.wraps:
            return _low_bits(e.args[0], e.type)
        if e.op == "cast" and e.type.is_float:
            return cast(e.type, _low_bits(e.args[0], _holding(*e.args)))
    except _Unbounded:
        pass
    return e


def _holding(*values: Expr) -> Type:
    ends = [end for e in values for end in value_range(e, {})]
    if not all(abs(end) < math.inf for end in ends):
        raise _Unbounded
    is_signed = min(ends) < 0
    bits = max(int(end if end >= 0 else ~int(end)).bit_length() for end in ends) + is_signed
    return Type("i" if is_signed else "u", max(bits, 8))


@lru_cache(maxsize=4096)
def _low_bits(e: Expr, type: Type) -> Expr:
    if e.op == "lit":
        return literal(type.wrap(e.value), type)
    if e.op == "cast" and not e.args[0].type.is_float:
        return _resized(e.args[0], type)
    if e.op in _MODULAR:
        return apply(e.op, *(_low_bits(arg, type) for arg in e.args))
    if e.op in ("select", "require"):
        return apply(e.op, e.args[0], *(_low_bits(arg, type) for arg in e.args[1:]))
    if e.op not in _EXACT:
        raise _Unbounded
    wide = _holding(e, *e.args)
    return _resized(apply(e.op, *(_low_bits(arg, wide) for arg in e.args)), type)


def _resized(e: Expr, type: Type) -> Expr:
    while e.op == "cast" and e.type.wraps and e.args[0].type.wraps and e.type.bits >= type.bits:
        e = e.args[0]
    return cast(type, e)
