"""Halide's integer types. One run serves them all, so a type's sign and width are variables."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....ir.expr import FALSE, TRUE, Expr, all_of, apply, literal, negation, variable
from ....ir.types import BOOL, Type
from ....readers.analyses.domains import whole
from ....readers.cpp import scalars
from ....readers.cpp.scalars import I32
from ....readers.cpp.values import Value

# A counterexample is reported at the first type that has one.
INTEGERS = tuple(Type(n[0], int(n[1:])) for n in ["i32", "i8", "i16", "u8", "u16", "u32", "i64", "u64"])
ONE_LANE = literal(1, I32)
_ZERO, _ONE = literal(0), literal(1)
_NEVER = ("is_float", "is_bfloat", "is_handle")


@dataclass(frozen=True)
class OpenType:
    """A bool is an unsigned integer of one bit."""

    is_signed: Expr
    bits: Expr
    lanes: Expr = ONE_LANE

    @staticmethod
    def named(letter: str, lanes: Expr | None = None) -> "OpenType":
        lanes = lanes or variable(f"lanes of {letter}", I32)
        return OpenType(variable(f"{letter} is signed", BOOL), variable(f"bits of {letter}", I32), lanes)

    def chosen(self, type: Type) -> Iterator[tuple[Expr, Expr]]:
        yield self.is_signed, literal(type.kind == "i", BOOL)
        yield self.bits, literal(type.bits, I32)

    @property
    def never_overflows(self) -> Expr:
        return all_of([self.is_signed, apply("ge", self.bits, literal(32, I32))])

    def _ends(self) -> tuple[Expr, Expr]:
        """The lowest value, and how many there are."""
        half = apply("pow2", apply("sub", whole(self.bits), _ONE))
        return apply("select", self.is_signed, apply("neg", half), _ZERO), apply("add", half, half)

    def holds(self, x: Expr) -> Expr:
        lowest, size = self._ends()
        return all_of(
            [apply("le", lowest, x), apply("le", x, apply("add", lowest, apply("sub", size, _ONE)))]
        )

    def wrapped(self, x: Expr) -> Expr:
        lowest, size = self._ends()
        turned = apply("add", apply("floormod", apply("sub", x, lowest), size), lowest)
        return apply("select", self.holds(x), x, turned)

    def stored(self, x: Expr) -> tuple[Expr, Expr]:
        """Where an operator whose exact result is x is defined, and what it gives."""
        is_defined = apply("select", self.never_overflows, self.holds(x), TRUE)
        return is_defined, apply("select", self.never_overflows, x, self.wrapped(x))

    def clamped(self, x: Expr) -> Expr:
        lowest, size = self._ends()
        return apply("min", apply("max", x, lowest), apply("add", lowest, apply("sub", size, _ONE)))

    def equals(self, other: "OpenType") -> Expr:
        pairs = (self.is_signed, other.is_signed), (self.bits, other.bits), (self.lanes, other.lanes)
        return all_of(apply("eq", a, b) for a, b in pairs if a is not b)

    def method(self, name: str, values: list[Value]) -> Value:
        if name == "with_lanes" and len(values) == 1 and scalars.is_scalar(values[0]):
            return OpenType(self.is_signed, self.bits, scalars.convert(I32, values[0]))
        if values:
            return None
        is_scalar = scalars.binary("==", self.lanes, ONE_LANE) or FALSE
        return {
            "is_int": self.is_signed,
            "is_uint": negation(self.is_signed),
            "is_int_or_uint": TRUE,
            "is_bool": scalars.binary("==", self.bits, literal(1, I32)),
            "is_scalar": is_scalar,
            "is_vector": negation(is_scalar),
            "bits": self.bits,
            "lanes": self.lanes,
            "bytes": apply("floordiv", apply("add", self.bits, literal(7, I32)), literal(8, I32)),
            "element_of": OpenType(self.is_signed, self.bits),
            **dict.fromkeys(_NEVER, FALSE),
        }.get(name)


def fixed(type: Type, lanes: Expr = ONE_LANE) -> OpenType:
    return OpenType(literal(type.kind == "i", BOOL), literal(type.bits, I32), lanes)
