"""What a compiler's analyses promise. Each result is a variable, tied to its subject by a fact."""

from verifier.ir.expr import Expr, all_of, apply, implies, literal, variable
from verifier.ir.printer import show
from verifier.ir.types import BOOL, INT

_ZERO = literal(0)


class Analyses:
    def __init__(self) -> None:
        self.facts: dict[Expr, None] = {}
        self._results: dict[tuple[str, Expr], Expr] = {}

    def _result(self, field: str, subject: Expr) -> Expr:
        if (field, subject) not in self._results:
            shown = subject.args[0] if subject.op == "cast" else subject
            name = f"{field}({show(shown)})"
            taken = any(result.value == name for result in self._results.values())
            self._results[field, subject] = variable(f"{name}{len(self._results)}" if taken else name, INT)
        return self._results[field, subject]

    def field(self, field: str, subject: Expr) -> Expr:
        """`min` or `max` of the bounds of an `int`, or `coeff` or `base` of its congruence."""
        result = self._result(field, subject)
        if field in ("min", "max"):
            self._promise(apply("le" if field == "min" else "ge", _like(result, subject), subject))
            return result
        coeff, base = self._result("coeff", subject), self._result("base", subject)
        self._promise(apply("ge", coeff, _ZERO))
        in_range = all_of([apply("le", _ZERO, base), apply("lt", base, coeff)])
        self._promise(implies(apply("gt", coeff, _ZERO), in_range))
        multiple = variable(self._result("multiple", subject).value, subject.type)
        self._promise(
            apply(
                "eq",
                subject,
                apply("add", apply("mul", _like(coeff, subject), multiple), _like(base, subject)),
            )
        )
        return result

    def common_divisor(self, a: Expr, b: Expr) -> Expr:
        """Any common divisor stands for the greatest."""
        result = self._result("gcd", apply("add", a, b))
        self._promise(apply("ge", result, _ZERO))
        for name, multiple in (("first", a), ("second", b)):
            quotient = variable(f"{name} quotient of {result.value}", INT)
            self._promise(apply("eq", multiple, apply("mul", result, quotient)))
        return result

    def proof_of(self, holds: Expr) -> Expr:
        """Whether an analysis could prove it. It may fail to prove what is true."""
        result = variable(self._result("can prove", holds).value, BOOL)
        self._promise(implies(result, holds))
        return result

    def _promise(self, fact: Expr) -> None:
        self.facts[fact] = None


def _like(scalar: Expr, subject: Expr) -> Expr:
    return Expr("broadcast", subject.type, (scalar,)) if subject.type.lanes else scalar
