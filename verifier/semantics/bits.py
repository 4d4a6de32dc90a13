"""Bitwise operators, shifts and bit counts."""

import operator
from collections.abc import Callable, Iterable

from ..ir.expr import Expr, apply, between, literal
from .operator import Operator, by_kind, smt_bits

# The evaluator does not compute a left shift of an `int` by more.
LONGEST_SHIFT = 1 << 12
LOGIC = frozenset({"bitand", "bitor", "bitxor", "bitnot"})


def is_on_unbounded_bits(e: Expr) -> bool:
    return e.type.kind == "int" and (e.op in LOGIC or e.op in ("shl", "shr"))


def _bitwise(function: Callable[[int, int], int], name: str, on_int: str) -> Operator:
    smt = by_kind(bv=f"(bv{name} {{0}} {{1}})", bool=f"({name} {{0}} {{1}})", int=on_int)
    return Operator(lambda e, a, b: function(a, b), smt)


def _shift(function: Callable[[int, int], int], **templates: str) -> Operator:
    def concrete(e: Expr, a: int, count: int) -> int | None:
        if e.type.wraps:
            return function(a, count) if 0 <= count < e.type.bits else None
        return function(a, count) if count >= 0 and not is_too_long(e, a, count) else None

    def domain(e: Expr) -> Expr:
        if e.type.wraps:
            return between(0, e.args[1], e.type.bits - 1)
        return apply("le", literal(0, e.type), e.args[1])

    return Operator(concrete, by_kind(**templates), domain)


def is_too_long(e: Expr, a: int, count: int) -> bool:
    """Whether it is a shift that is defined, and that the evaluator gives up on."""
    return e.op == "shl" and e.type.kind == "int" and a != 0 and count > LONGEST_SHIFT


def _pattern(e: Expr, a: int) -> int:
    return a % (1 << e.type.bits)


def _bit(a: str, position: int) -> str:
    return f"((_ extract {position} {position}) {a})"


def _zeros_smt(e: Expr, a: str, positions: Iterable[int]) -> str:
    """How many of the bits at `positions` come before the first that is set."""
    text = smt_bits(e.type.bits, e.type.bits)
    for count, position in reversed(list(enumerate(positions))):
        text = f"(ite (= {_bit(a, position)} #b1) {smt_bits(count, e.type.bits)} {text})"
    return text


def _popcount_smt(e: Expr, a: str) -> str:
    """By halves, as compilers count, so that a solver finds the same sums in their code."""

    def count(low: int, size: int, bits: int) -> str:
        own, half = size.bit_length(), 1 << (size - 1).bit_length() >> 1
        text = (
            f"(bvadd {count(low, half, own)} {count(low + half, size - half, own)})" if half else _bit(a, low)
        )
        return f"((_ zero_extend {bits - own}) {text})"

    return count(0, e.type.bits, e.type.bits)


OPERATORS = {
    "bitand": _bitwise(operator.and_, "and", "(int_and {0} {1})"),
    "bitor": _bitwise(operator.or_, "or", "(- (+ {0} {1}) (int_and {0} {1}))"),
    "bitxor": _bitwise(operator.xor, "xor", "(- (+ {0} {1}) (* 2 (int_and {0} {1})))"),
    "bitnot": Operator(lambda e, a: ~a, by_kind(bv="(bvnot {0})", int="(- (- {0}) 1)")),
    "shl": _shift(operator.lshift, bv="(bvshl {0} {1})", int="(int_shl {0} {1})"),
    "shr": _shift(operator.rshift, i="(bvashr {0} {1})", u="(bvlshr {0} {1})", int="(int_shr {0} {1})"),
    "popcount": Operator(lambda e, a: _pattern(e, a).bit_count(), _popcount_smt),
    "clz": Operator(
        lambda e, a: e.type.bits - _pattern(e, a).bit_length(),
        lambda e, a: _zeros_smt(e, a, reversed(range(e.type.bits))),
    ),
    "ctz": Operator(
        lambda e, a: (a & -a).bit_length() - 1 if a else e.type.bits,
        lambda e, a: _zeros_smt(e, a, range(e.type.bits)),
    ),
}
