"""Abstract values. Their fields are C++ numbers, and what they contain are `int`s."""

from typing import NamedTuple, Protocol

from ...ir.expr import FALSE, TRUE, Expr, all_of, apply, cast, implies, literal, negation
from ...ir.types import INT

_ZERO = literal(0)
# A template with a `{}` for each expression.
Text = tuple[str, tuple[Expr, ...]]


def whole(number: Expr) -> Expr:
    return cast(INT, number)


class Abstract(Protocol):
    """A tuple of expressions."""

    def contains(self, x: Expr) -> Expr: ...

    def text(self) -> Text: ...

    def parts(self) -> dict[str, Expr]: ...


class Bounds(NamedTuple):
    low: Expr
    high: Expr
    has_low: Expr = TRUE
    has_high: Expr = TRUE
    is_empty: Expr = FALSE

    def contains(self, x: Expr) -> Expr:
        above, below = apply("le", whole(self.low), whole(x)), apply("le", whole(x), whole(self.high))
        return all_of([implies(self.has_low, above), implies(self.has_high, below), negation(self.is_empty)])

    def _ends(self) -> tuple[Expr, ...]:
        """An end that is missing is undefined."""
        ends = (self.has_low, self.low), (self.has_high, self.high)
        return tuple(apply("require", has, whole(end)) for has, end in ends)

    def text(self) -> Text:
        return "[{}, {}]", self._ends()

    def parts(self) -> dict[str, Expr]:
        """As `Said` names them."""
        return dict(zip(("low", "high"), self._ends(), strict=True))


class Congruence(NamedTuple):
    """With a modulus of zero, the remainder alone."""

    modulus: Expr
    remainder: Expr

    def contains(self, x: Expr) -> Expr:
        modulus, remainder = whole(self.modulus), whole(self.remainder)
        divides = apply("eq", apply("floormod", apply("sub", whole(x), remainder), modulus), _ZERO)
        return apply("select", apply("eq", modulus, _ZERO), apply("eq", whole(x), remainder), divides)

    def is_reduced(self) -> Expr:
        modulus, remainder = whole(self.modulus), whole(self.remainder)
        is_below = all_of([apply("le", _ZERO, remainder), apply("lt", remainder, modulus)])
        return all_of([apply("le", _ZERO, modulus), implies(apply("ne", modulus, _ZERO), is_below)])

    def text(self) -> Text:
        return "{} * k + {}", (whole(self.modulus), whole(self.remainder))

    def parts(self) -> dict[str, Expr]:
        return {"modulus": whole(self.modulus), "remainder": whole(self.remainder)}


class Bits(NamedTuple):
    """The bits in `mask` are those of `value`."""

    mask: Expr
    value: Expr

    def contains(self, x: Expr) -> Expr:
        differs = apply("bitxor", cast(self.mask.type, x), self.value)
        return apply("eq", apply("bitand", differs, self.mask), literal(0, self.mask.type))

    def text(self) -> Text:
        return "the values whose bits {} are those of {}", (self.mask, self.value)

    def parts(self) -> dict[str, Expr]:
        return {}
