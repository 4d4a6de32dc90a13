"""What a compiler's analyses promise. Each result is a variable, tied to its subject by a fact."""

import math

from ...ir.expr import Coefficient, Expr, all_of, apply, between, cast, implies, literal, negation, variable
from ...ir.printer import show
from ...ir.types import BOOL, INT, REAL, Type
from .numbers import Range, value_range

_ZERO = literal(0)
_WORD, _BITS = Type("i", 64), Type("u", 64)
# A bound that stands for none.
_INFINITY = 2**63 - 1


class Analyses:
    def __init__(self, ranges: dict[Expr, Range]) -> None:
        """It adds the range of each result to `ranges`."""
        self._ranges = ranges
        self.facts: dict[Expr, None] = {}
        self._results: dict[tuple[str, Expr], Expr] = {}

    def _result(self, field: str, subject: Expr) -> Expr:
        if (field, subject) not in self._results:
            shown = subject.args[0] if subject.op == "cast" else subject
            name = f"{field}({show(shown)})"
            taken = any(result.value == name for result in self._results.values())
            name += str(len(self._results)) if taken else ""
            self._results[field, subject] = variable(Coefficient(name) if field == "coeff" else name, INT)
        return self._results[field, subject]

    def field(self, field: str, subject: Expr, type: Type) -> Expr:
        """`min` or `max` of the bounds of an `int`, or `coeff` or `base` of its congruence."""
        if field not in ("min", "max"):
            return self._congruence(field, subject, subject, min(1 << type.bits, _INFINITY))
        result = self._result(field, subject)
        self._ranges[result] = (-_INFINITY, _INFINITY)
        self._promise(apply("le" if field == "min" else "ge", _like(result, subject), subject))
        return result

    def _congruence(self, field: str, subject: Expr, label: Expr, size: int) -> Expr:
        result, coeff, base = (self._result(name, label) for name in (field, "coeff", "base"))
        self._ranges.update({coeff: (0, size), base: (-size, size)})
        self._promise(apply("ge", coeff, _ZERO))
        in_range = all_of([apply("le", _ZERO, base), apply("lt", base, coeff)])
        self._promise(implies(apply("gt", coeff, _ZERO), in_range))
        multiple = variable(self._result("multiple", label).value, subject.type)
        self._promise(
            apply(
                "eq",
                subject,
                apply("add", apply("mul", _like(coeff, subject), multiple), _like(base, subject)),
            )
        )
        return result

    def derived(self, field: str, subject: Expr, version: int) -> Expr:
        """The same of an exact value, which may lie beyond any end. `min_defined` says if `min` holds."""
        # Two analyses of one value need not agree.
        label = variable(f"step {version}", INT)
        if field in ("coeff", "base"):
            return self._congruence(field, subject, label, _INFINITY)
        if field in ("mask", "known bits"):
            mask, bits = (variable(self._result(name, label).value, _BITS) for name in ("mask", "known bits"))
            masked = apply("bitand", (word := cast(_BITS, subject)), _like(mask, word))
            self._promise(apply("eq", masked, _like(bits, word)))
            return cast(INT, mask if field == "mask" else bits)
        end = self._result(field[:3], label)
        self._ranges[end] = (_WORD.lowest, _WORD.highest)
        self._promise(between(_WORD.lowest, end, _WORD.highest))
        is_defined = variable(f"{end.value} is defined", BOOL)
        holds = apply("le" if field[:3] == "min" else "ge", _like(end, subject), subject)
        self._promise(apply("or", _like(negation(is_defined), holds), holds))
        return is_defined if field.endswith("defined") else end

    def common_divisor(self, a: Expr, b: Expr) -> Expr:
        """Any common divisor stands for the greatest."""
        result = self._result("gcd", apply("add", a, b))
        self._ranges[result] = (0, max(abs(end) for e in (a, b) for end in value_range(e, self._ranges)))
        self._promise(apply("ge", result, _ZERO))
        both_zero = all_of(apply("eq", e, _ZERO) for e in (a, b))
        self._promise(implies(both_zero, apply("eq", result, _ZERO)))
        for name, multiple in (("first", a), ("second", b)):
            quotient = variable(f"{name} quotient of {result.value}", INT)
            self._promise(apply("eq", multiple, apply("mul", result, quotient)))
        return result

    def within(self, name: str, type: Type) -> Expr:
        """A number of which nothing is known."""
        result = variable(name, INT)
        self._ranges[result] = (type.lowest, type.highest)
        self._promise(between(type.lowest, result, type.highest))
        return result

    def as_integer(self, real: Expr, type: Type) -> Expr:
        """Any value of the type, but always the same one."""
        return variable(self._result(str(type), real).value, type.with_lanes(real.type.lanes))

    def whole_part(self, real: Expr) -> Expr:
        result, zero = self._result("whole part", real), literal(0, real.type)
        up = apply("neg", apply("floor", apply("neg", real)))
        self._promise(
            apply(
                "eq",
                cast(real.type, result),
                apply("select", apply("lt", real, zero), up, apply("floor", real)),
            )
        )
        return result

    def nearest_float(self, whole: Expr, exact: int) -> Expr:
        """It is `whole` up to the size `exact`, and beyond that within one part in `exact` of it."""
        result, size = self._result("as a float", whole), apply("abs", whole)
        error = apply("mul", apply("abs", apply("sub", result, whole)), literal(exact))
        self._promise(apply("le", error, apply("select", apply("le", size, literal(exact)), _ZERO, size)))
        return cast(REAL, result)

    def limits(self) -> list[Expr]:
        """That the results fit the numbers that hold them."""
        ranges = [(e, *self._ranges[e]) for e in self._results.values() if e in self._ranges]
        return [between(low, e, high) for e, low, high in ranges if high < math.inf]

    def proof_of(self, holds: Expr) -> Expr:
        """Whether an analysis could prove it. It may fail to prove what is true."""
        result = variable(self._result("can prove", holds).value, BOOL)
        self._promise(implies(result, holds))
        return result

    def _promise(self, fact: Expr) -> None:
        self.facts[fact] = None


def _like(scalar: Expr, subject: Expr) -> Expr:
    return Expr("broadcast", subject.type, (scalar,)) if subject.type.lanes else scalar
