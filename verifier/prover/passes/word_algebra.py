"""The exact values of bit-vector arithmetic, as polynomials with floors."""

from ...ir.expr import Expr
from ...ir.types import Type
from .floors import Floors, is_multiple, times
from .polynomial import ONE, Polynomial

_ALWAYS = frozenset(
    {"add", "sub", "mul", "neg", "bitnot", "bitor", "cast", "select", "not", "and", "or"}
    | {"lt", "le", "gt", "ge", "eq", "ne"}
)
DIVISIONS = ("truncdiv", "truncmod")
_MAX_TERMS = 48


def is_arithmetic(e: Expr) -> bool:
    """Whether its value may follow from those of its operands. Any other node is an unknown."""
    if e.op in ("shl", "shr"):
        return e.args[1].op == "lit" and 0 <= e.args[1].value < e.type.bits
    if e.op in DIVISIONS:
        return e.args[1].op == "lit" and e.args[1].value != 0
    if e.op in ("bitand", "bitxor"):
        return e.args[1].op == "lit"
    return e.op in _ALWAYS


class WordAlgebra:
    def __init__(self, floors: Floors) -> None:
        self._floors = floors
        # For some nodes, polynomials that are equal to them modulo 2 to their width.
        self.given: dict[Expr, Polynomial] = {}
        self._congruent: dict[Expr, Polynomial] = {}

    def used(self) -> list[Expr]:
        """The given nodes on which the answers so far rest."""
        return [e for e in self._congruent if e in self.given]

    def value(self, e: Expr) -> Polynomial:
        """A truth is 0 or 1."""
        return self.wrapped(self.congruent(e), e.type) if e.type.wraps else self.congruent(e)

    def wrapped(self, p: Polynomial, type: Type) -> Polynomial:
        floor, size = self._floors.floor, 1 << type.bits
        p = Polynomial([(atoms, c) for atoms, c in p.terms if c % size])
        turns = floor(p.plus(-type.lowest), size)
        if type.kind == "i" and turns.varying:
            # The same by Hermite's identity, in the floors that unsigned code has too.
            turns = floor(p, size // 2) - floor(p, size)
        return p - times(turns, size)

    def field(self, p: Polynomial, low: int, bits: int) -> Polynomial:
        return self.wrapped(self._floors.floor(p, 1 << low), Type("u", bits))

    def congruent(self, e: Expr) -> Polynomial:
        if e not in self._congruent:
            found = self.given.get(e)
            if found is None and (e.op == "lit" or is_arithmetic(e)):
                found = self._computed(e) if e.type.wraps else self._truth(e)
                found = found if found and len(found.terms) <= _MAX_TERMS else None
            self._congruent[e] = found or self._floors.atom(0, (1 << e.type.bits) - 1)
        return self._congruent[e]

    def _computed(self, e: Expr) -> Polynomial | None:
        if e.op == "lit":
            return Polynomial.number(Type("i", e.type.bits).wrap(e.value))
        a, b, congruent = e.args[0], e.args[-1], self.congruent
        match e.op:
            case "add":
                for half, other in (a, b), (b, a):
                    if (
                        half.op == "shr"
                        and is_arithmetic(half)
                        and half.args[1].value == 1
                        and half not in self.given
                    ):
                        # As one floor, since `(x - t >> 1) + t` is how a mean is taken without overflow.
                        return self._floors.floor(self.value(half.args[0]) + times(congruent(other), 2), 2)
                return congruent(a) + congruent(b)
            case "sub":
                return congruent(a) - congruent(b)
            case "mul":
                return congruent(a) * congruent(b)
            case "neg":
                return -congruent(a)
            case "bitnot":
                return (-congruent(a)).plus(-1)
            case "bitxor" if b.value == b.type.wrap(-1):
                return (-congruent(a)).plus(-1)
            case "cast":
                return congruent(a) if e.type.bits <= a.type.bits else self.value(a)
            case "select":
                return congruent(b) + self.value(a) * (congruent(e.args[1]) - congruent(b))
            case "shl":
                return times(congruent(a), 1 << b.value)
            case "shr":
                return self._floors.floor(self.value(a), 1 << b.value)
            case "bitand":
                return self._masked(congruent(a), b.value % (1 << b.type.bits))
            case "bitor":
                return self._disjoint(a, b) or self._disjoint(b, a)
            case "truncdiv" | "truncmod" if quotient := self._quotient(a, b.value):
                return quotient if e.op == "truncdiv" else congruent(a) - times(quotient, b.value)
        return None

    def _masked(self, p: Polynomial, mask: int) -> Polynomial | None:
        unit = mask & -mask
        if not mask or (mask + unit).bit_count() > 1:
            return None
        return times(self.field(p, unit.bit_length() - 1, mask.bit_count()), unit)

    def _disjoint(self, high: Expr, low: Expr) -> Polynomial | None:
        """A sum, if one has no bit at or above the lowest that the other may have."""
        above, below = self.congruent(high), self.field(self.congruent(low), 0, low.type.bits)
        bits = next(bits for bits in range(low.type.bits, -1, -1) if is_multiple(above, 1 << bits))
        return None if self._floors.floor(below, 1 << bits).terms else above + below

    def _quotient(self, x: Expr, divisor: int) -> Polynomial | None:
        dividend, size = self.value(x), abs(divisor)
        low, high = self._floors.span(dividend)
        low, high = max(low, x.type.lowest), min(high, x.type.highest)
        if low < 0 < high:
            return None
        self._floors.expect_division(dividend, (low, high), size)
        return times(self._floors.floor(dividend.plus((size - 1) * (low < 0)), size), divisor // size)

    def _truth(self, e: Expr) -> Polynomial | None:
        if e.op == "lit":
            return Polynomial.number(int(e.value))
        a, b, value = e.args[0], e.args[-1], self.value

        def is_less(x: Expr, y: Expr) -> Polynomial:
            return -self._floors.floor(value(x) - value(y), 1 << x.type.bits)

        match e.op:
            case "not":
                return ONE - value(a)
            case "and":
                return value(a) * value(b)
            case "or":
                return value(a) + value(b) - value(a) * value(b)
            case "cast" if a.type.kind == "u" and a.type.bits == 1:
                return value(a)
            case "lt" | "gt":
                return is_less(a, b) if e.op == "lt" else is_less(b, a)
            case "ge" | "le":
                return ONE - (is_less(a, b) if e.op == "ge" else is_less(b, a))
            case "ne" | "eq":
                differs = is_less(a, b) + is_less(b, a)
                return differs if e.op == "ne" else ONE - differs
        return None
