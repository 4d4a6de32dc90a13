"""Restates wrapping arithmetic over the integers, where division does not stall the solver."""

from typing import NamedTuple

from ...ir.expr import COMPARISONS, Expr, apply, between, literal, variable
from ...ir.types import INT, Type
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.evaluate import fold
from . import Query, query_of
from .intervals import ANY, Intervals


class IntegerQuery(NamedTuple):
    query: Query
    # False if some operator was replaced by an arbitrary value of its type.
    exact: bool


def as_integers(query: Query) -> IntegerQuery:
    """`query` must hold no floats and no reals."""
    translation = _Translation()
    facts = [translation.value(fact) for fact in query]
    return IntegerQuery(query_of([*translation.ranges, *facts]), translation.exact)


def _apply(op: str, *args: Expr) -> Expr:
    return fold(apply(op, *args))


class _Translation:
    def __init__(self) -> None:
        self.ranges: list[Expr] = []
        self.exact = True
        self._congruent: dict[Expr, Expr] = {}
        self._intervals = Intervals()

    def value(self, e: Expr) -> Expr:
        """An integer expression equal to `e`."""
        result, type = self.congruent(e), e.type
        if not type.wraps:
            return result
        low, high = self._intervals.of(result)
        if type.lowest <= low and high <= type.highest:
            return result
        lowest = literal(type.lowest)
        wrapped = _apply(
            "add", _apply("floormod", _apply("sub", result, lowest), literal(1 << type.bits)), lowest
        )
        self._intervals.known.setdefault(wrapped, (type.lowest, type.highest))
        return wrapped

    def congruent(self, e: Expr) -> Expr:
        """An integer expression equal to `e` modulo 2 to the width of its type."""
        if e not in self._congruent:
            self._congruent[e] = self._translate(e)
        return self._congruent[e]

    def _translate(self, e: Expr) -> Expr:
        op, type, args = e.op, e.type, e.args
        if op == "lit":
            return literal(e.value) if type.wraps else e
        if op == "var":
            return self._ranged(e.value, type) if type.wraps else e
        if op in ("add", "sub", "mul", "neg"):
            result = _apply(op, *[self.congruent(arg) for arg in args])
            if op == "mul" and all(arg.op == "cast" and arg.args[0].op == "var" for arg in args):
                self._bound_product(result)
            return result
        if op in ("select", "require"):
            return _apply(op, self.value(args[0]), *[self.congruent(arg) for arg in args[1:]])
        if op in ("eq", "ne", "same") and args[0].type.wraps:
            difference = _apply("sub", self.congruent(args[0]), self.congruent(args[1]))
            (low, high), modulus = self._intervals.of(difference), 1 << args[0].type.bits
            if -modulus < low and high < modulus:
                return _apply(op, self.congruent(args[0]), self.congruent(args[1]))
            return _apply(op, _apply("floormod", difference, literal(modulus)), literal(0))
        if op == "cast":
            return self._cast(args[0], type)
        if not type.wraps or op in DIVISIONS or op in ("min", "max", "abs") or op in COMPARISONS:
            return _apply(op, *[self.value(arg) for arg in args])
        return self._bitwise(e)

    def _bound_product(self, product: Expr) -> None:
        """That a widened product fits its type is all that most rules need to know of it."""
        low, high = self._intervals.of(product)
        if (low, high) != ANY:
            self.ranges.append(between(low, product, high))

    def _cast(self, x: Expr, type: Type) -> Expr:
        if type.kind == "bool":
            return _apply("ne", self.value(x), literal(0))
        if x.type.kind == "bool":
            return _apply("select", self.value(x), literal(1), literal(0))
        return self.congruent(x) if type.wraps and type.bits <= x.type.bits else self.value(x)

    def _bitwise(self, e: Expr) -> Expr:
        x, other = e.args[0], e.args[-1]
        if e.op == "bitnot":
            return _apply("sub", literal(-1), self.congruent(x))
        if e.op == "shl":
            return _apply("mul", self.congruent(x), _apply("pow2", self.value(other)))
        if e.op == "shr":
            return _apply("floordiv", self.value(x), _apply("pow2", self.value(other)))
        if e.op == "bitand" and other.op == "lit" and other.value >= 0 and (other.value + 1).bit_count() == 1:
            return _apply("floormod", self.congruent(x), literal(other.value + 1))
        self.exact = False
        return self._ranged(f"opaque {len(self.ranges)}", e.type)

    def _ranged(self, name: str, type: Type) -> Expr:
        result = variable(name, INT)
        self.ranges.append(between(type.lowest, result, type.highest))
        self._intervals.known[result] = (type.lowest, type.highest)
        return result
