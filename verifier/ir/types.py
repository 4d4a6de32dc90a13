"""Value types and lane counts."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

MAX_BITS = 128
MAX_LANES = 1024


class Lanes(NamedTuple):
    """A lane count: a number times a product of symbols, each of which is at least 1."""

    factor: int = 1
    symbols: tuple[str, ...] = ()

    @staticmethod
    def symbol(name: str) -> Lanes:
        return Lanes(1, (name,))

    def times(self, other: Lanes) -> Lanes:
        return Lanes(self.factor * other.factor, tuple(sorted(self.symbols + other.symbols)))

    def over(self, other: Lanes) -> Lanes | None:
        """The quotient, if it is whole for every value of the symbols."""
        rest = list(self.symbols)
        for name in other.symbols:
            if name not in rest:
                return None
            rest.remove(name)
        return None if self.factor % other.factor else Lanes(self.factor // other.factor, tuple(rest))

    def at(self, values: Mapping[str, Any]) -> int:
        count = self.factor
        for name in self.symbols:
            count *= values[name]
        return count

    def __str__(self) -> str:
        numbers = [str(self.factor)] if self.factor != 1 or not self.symbols else []
        return " * ".join([*numbers, *self.symbols])


ONE_LANE = Lanes()


class Type(NamedTuple):
    """`kind` is bool, int (unbounded), real, i or u (wrapping), or f or bf (IEEE)."""

    kind: str
    bits: int = 0
    lanes: Lanes | None = None

    @property
    def element(self) -> Type:
        return Type(self.kind, self.bits) if self.lanes else self

    @property
    def lane_count(self) -> Lanes:
        return self.lanes or ONE_LANE

    def with_lanes(self, lanes: Lanes | None) -> Type:
        return Type(self.kind, self.bits, lanes)

    @property
    def wraps(self) -> bool:
        return self.kind in ("i", "u")

    @property
    def is_integer(self) -> bool:
        return self.kind in ("i", "u", "int")

    @property
    def is_wide_signed(self) -> bool:
        """Whether TVM and Halide take overflow in this type to be absent."""
        return self.kind == "i" and self.bits >= 32

    @property
    def is_float(self) -> bool:
        return self.kind in ("f", "bf")

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1) if self.kind == "i" else 0

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1

    def wrap(self, value: int) -> int:
        lowest = self.lowest
        return (value - lowest) % (1 << self.bits) + lowest

    def __str__(self) -> str:
        name = self.kind if self.kind in ("bool", "int", "real") else f"{self.kind}{self.bits}"
        return f"{name}[{self.lanes}]" if self.lanes else name


BOOL = Type("bool", 1)
INT = Type("int")
REAL = Type("real")
# The names of the types in which compilers compute addresses.
INDEX_TYPES = ("i32", "i64", "int")

_NAMED = {str(t): t for t in (BOOL, INT, Type("f", 16), Type("bf", 16), Type("f", 32), Type("f", 64))}
TYPE_NAMES = f"bool, int, i1 to i{MAX_BITS}, u1 to u{MAX_BITS}, f16, bf16, f32 and f64"


def scalar_type(name: str) -> Type | None:
    """The type that the rule language calls `name`."""
    if re.fullmatch(r"[iu][1-9][0-9]{0,2}", name) and int(name[1:]) <= MAX_BITS:
        return Type(name[0], int(name[1:]))
    return _NAMED.get(name)
