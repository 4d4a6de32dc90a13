"""Restates what C++ computes over `int`, where a product or a quotient does not stall the solver."""

from collections.abc import Mapping

from ...ir.expr import (
    COMPARISONS,
    FALSE,
    TRUE,
    Expr,
    all_of,
    any_of,
    apply,
    between,
    cast,
    literal,
    negation,
    rebuilder,
)
from ...ir.types import BOOL, INT, Type
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.evaluate import fold
from ...semantics.table import OPERATORS
from ..cpp.logic import choose
from ..cpp.scalars import holds_all

# Wraps an operation of which it has been recorded that to overflow is a fault.
EXACT = "exact"
# The value of an operation before it wraps.
UNWRAPPED = "unwrapped"
_NEVER_WRAPS = frozenset({"min", "max", "gcd", "bezout"})
_WRAPS_ONCE = frozenset({"add", "sub", "neg", "abs"})
_ZERO = literal(0)


def _apply(op: str, *args: Expr) -> Expr:
    return fold(apply(op, *args))


def _total(e: Expr, is_code: bool = True) -> Expr:
    """What C++ leaves undefined is a fault apart. If it stayed so, it would take inputs out of the claim."""
    domain = OPERATORS[e.op].domain if is_code and e.op in OPERATORS and e.op != "require" else None
    if domain is None or e.type.lanes:
        return e
    return choose_number(
        rebuilder(fold, {arg: arg for arg in e.args})(domain(e)), e, literal(e.op == "pow2", e.type)
    )


def _power(count: Expr) -> Expr:
    return _total(_apply("pow2", count))


def wrapped(type: Type, x: Expr) -> Expr:
    """The `int` that a value of the type holds, if it is given the `int` x."""
    if x.op == "lit":
        return literal(type.wrap(x.value))
    lowest = literal(type.lowest)
    turned = apply("add", apply("floormod", apply("sub", x, lowest), literal(1 << type.bits)), lowest)
    return apply("select", between(type.lowest, x, type.highest), x, turned)


def masked(type: Type, x: Expr, mask: Expr, otherwise: Expr) -> Expr:
    """`x & mask`, as a remainder if the mask is all the low bits."""
    is_low = any_of(apply("eq", mask, literal((1 << k) - 1)) for k in range(type.bits))
    return apply("select", is_low, apply("floormod", x, apply("add", mask, literal(1))), otherwise)


def _wrapped_once(type: Type, x: Expr) -> Expr:
    size = literal(1 << type.bits)
    below = choose_number(_apply("lt", x, literal(type.lowest)), _apply("add", x, size), x)
    return choose_number(_apply("gt", x, literal(type.highest)), _apply("sub", x, size), below)


def choose_number(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    return then if then is otherwise else fold(apply("select", condition, then, otherwise))


def _as_one_quotient(x: Expr) -> tuple[Expr, int]:
    """A loop that halves a number leaves a chain of divisions."""
    divisor = 1
    while x.op == "floordiv" and x.args[1].op == "lit" and x.args[1].value > 0:
        x, divisor = x.args[0], divisor * x.args[1].value
    return x, divisor


def _compared(op: str, a: Expr, b: Expr) -> Expr:
    dividend, divisor = _as_one_quotient(a)
    if op in ("eq", "ne") and b is _ZERO and divisor > 1:
        is_zero = between(0, dividend, divisor - 1)
        return is_zero if op == "eq" else negation(is_zero)
    return (TRUE if op in ("eq", "le", "ge") else FALSE) if a is b else _apply(op, a, b)


def _gcd(a: Expr, b: Expr) -> Expr:
    """Without the signs and the order that code gives the operands first."""
    if a.op == b.op == "select" and a.args[0] is b.args[0] and a.args[1:] == b.args[:0:-1]:
        return _gcd(a.args[2], a.args[1])
    return _apply("gcd", _unsigned(a), _unsigned(b))


def _chosen(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    """Code treats a gcd with zero apart. That is no new path, unless the other number is negative."""
    is_of_zero = otherwise.op == "gcd" and condition.op == "eq" and condition.args[1] is _ZERO
    if is_of_zero and _gcd(then, condition.args[0]) is otherwise:
        condition = all_of([_apply("lt", then, _ZERO), condition])
    return choose_number(condition, then, otherwise)


def _unsigned(x: Expr) -> Expr:
    if x.op in ("neg", "abs"):
        return _unsigned(x.args[0])
    if x.op == "select" and (arm := _unsigned(x.args[1])) is _unsigned(x.args[2]):
        return arm
    return x


class AsIntegers:
    """`given` replaces some variables. The others keep their machine types, under a cast."""

    def __init__(self, given: Mapping[Expr, Expr]) -> None:
        self._done = {v: fold(cast(INT, e)) if e.type.wraps else e for v, e in given.items()}

    def __call__(self, e: Expr) -> Expr:
        if e not in self._done:
            self._done[e] = self._translate(e)
        return self._done[e]

    def _translate(self, e: Expr) -> Expr:
        op, type = e.op, e.type
        if not e.args:
            return fold(cast(INT, e)) if type.wraps else e
        if op in (EXACT, UNWRAPPED):
            exact = self._unwrapped(e.args[0])
            return _wrapped_once(type, exact) if op == EXACT and e.args[0].op == "shl" else exact
        if op in ("select", "and", "or") and (first := self(e.args[0])).op == "lit":
            # What is not chosen may make no sense at this type.
            if op == "select":
                return self(e.args[1 if first.value else 2])
            return first if first.value == (op == "or") else self(e.args[1])
        if op == "cast":
            return self._cast(type, e.args[0])
        args = [self(arg) for arg in e.args]
        if op == "select":
            return choose(*args) if type == BOOL else _chosen(*args)
        if op == "not":
            return negation(args[0])
        if op in COMPARISONS and args[0].type == INT:
            return _compared(op, *args)
        if op == "gcd":
            return _gcd(*args)
        if type.wraps and op in DIVISIONS:
            return _total(_apply(op, *args))
        if not type.wraps or op in _NEVER_WRAPS or op == "require":
            return _apply(op, *args)
        if op in ("mul", "shl") or op in _WRAPS_ONCE:
            return (_wrapped_once if op in _WRAPS_ONCE else wrapped)(type, self._unwrapped(e))
        return self._bitwise(e, args)

    def _unwrapped(self, e: Expr) -> Expr:
        args = [self(arg) for arg in e.args]
        if e.op != "shl":
            return _apply(e.op, *args)
        power = _power(args[1])
        return power if args[0] is literal(1) else _apply("mul", args[0], power)

    def _cast(self, type: Type, x: Expr) -> Expr:
        source, value = x.type, self(x)
        if source.is_float or type.is_float:
            made = _total(fold(cast(type, fold(cast(source, value)))))
            return fold(cast(INT, made)) if type.wraps else made
        if source == BOOL:
            return choose_number(value, literal(1), _ZERO)
        if type == BOOL:
            return _compared("ne", value, _ZERO)
        if type == INT or (source.wraps and holds_all(type, source)):
            return value
        return (_wrapped_once if source.wraps and source.bits <= type.bits else wrapped)(type, value)

    def _bitwise(self, e: Expr, args: list[Expr]) -> Expr:
        x, other = args[0], args[-1]
        if e.op == "shr":
            return _apply("floordiv", x, _power(other))
        if e.op == "bitnot":
            return _apply("sub", literal(e.type.highest + e.type.lowest), x)
        for mask, rest in ((other, x), (x, other)) if e.op in ("bitand", "bitor", "bitxor") else ():
            if mask.op == "lit" and mask.value in (0, -1):
                if e.op == "bitxor":
                    return _apply("sub", mask, rest) if mask.value else rest
                return mask if (e.op == "bitor") == bool(mask.value) else rest
        if e.op == "bitand" and other.op == "lit" and other.value >= 0 and (other.value + 1).bit_count() == 1:
            return _apply("floormod", x, literal(other.value + 1))
        return fold(cast(INT, _apply(e.op, *(_typed(e.type, arg) for arg in args))))


def _typed(type: Type, x: Expr) -> Expr:
    return x.args[0] if x.op == "cast" and x.args[0].type == type else fold(cast(type, x))


class AsBits:
    """Keeps the machine types, for an analysis of bits."""

    def __init__(self, given: Mapping[Expr, Expr]) -> None:
        self._done = dict(given)

    def __call__(self, e: Expr) -> Expr:
        if e not in self._done:
            self._done[e] = self._translate(e)
        return self._done[e]

    def _translate(self, e: Expr) -> Expr:
        if e.op == UNWRAPPED:
            inner = e.args[0]
            a, *rest = (fold(cast(INT, self(arg))) for arg in inner.args)
            return _apply("mul", a, _power(*rest)) if inner.op == "shl" else _apply(inner.op, a, *rest)
        return (
            self(e.args[0])
            if e.op == EXACT
            else _total(fold(e.with_args(tuple(map(self, e.args)))), e.type != INT)
        )
