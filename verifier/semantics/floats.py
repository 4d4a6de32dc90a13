"""IEEE 754 formats. A value of any of them is held as the Python float that equals it."""

import math
from fractions import Fraction
from typing import NamedTuple

from ..ir.types import Type


class Format(NamedTuple):
    exponent_bits: int
    precision: int

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def largest(self) -> float:
        return math.ldexp((1 << self.precision) - 1, self.bias - self.precision + 1)

    @property
    def fraction_mask(self) -> int:
        return (1 << self.precision - 1) - 1

    @property
    def exponent_mask(self) -> int:
        return ((1 << self.exponent_bits) - 1) << self.precision - 1

    @property
    def sign_bit(self) -> int:
        return 1 << self.exponent_bits + self.precision - 1

    def _last_place(self, magnitude: Fraction) -> int:
        """The exponent of the least significant bit at this magnitude."""
        exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
        if magnitude < Fraction(2) ** exponent:
            exponent -= 1
        return max(exponent, 1 - self.bias) - self.precision + 1

    def round(self, value: float | int | Fraction) -> float:
        """Rounds to nearest, ties to even."""
        if value == 0 or (isinstance(value, float) and not math.isfinite(value)):
            return float(value)
        magnitude = abs(Fraction(value))
        unit = Fraction(2) ** self._last_place(magnitude)
        rounded = round(magnitude / unit) * unit
        result = math.inf if rounded > self.largest else float(rounded)
        return -result if value < 0 else result

    def to_bits(self, value: float) -> int:
        if math.isnan(value):
            return self.exponent_mask | 1 << self.precision - 2
        sign = self.sign_bit if math.copysign(1, value) < 0 else 0
        if math.isinf(value):
            return sign | self.exponent_mask
        if value == 0:
            return sign
        last_place = self._last_place(Fraction(abs(value)))
        # The leading bit of a normal significand carries into the exponent field.
        steps = last_place + self.precision + self.bias - 2
        return sign | (steps << self.precision - 1) + int(math.ldexp(abs(value), -last_place))

    def from_bits(self, bits: int) -> float:
        fraction, exponent = bits & self.fraction_mask, (bits & self.exponent_mask) >> self.precision - 1
        if bits & self.exponent_mask == self.exponent_mask:
            magnitude = math.nan if fraction else math.inf
        else:
            significand = fraction | bool(exponent) << self.precision - 1
            magnitude = math.ldexp(significand, max(exponent, 1) - self.bias - self.precision + 1)
        return -magnitude if bits & self.sign_bit else magnitude


_FORMATS = {
    ("f", 16): Format(5, 11),
    ("bf", 16): Format(8, 8),
    ("f", 32): Format(8, 24),
    ("f", 64): Format(11, 53),
}


def format_of(type: Type) -> Format:
    return _FORMATS[type.kind, type.bits]


def divide(a: float, b: float) -> float:
    if b != 0:
        return a / b
    return math.nan if a == 0 or math.isnan(a) else math.copysign(math.inf, a) * math.copysign(1, b)


def minimum(a: float, b: float) -> float:
    if math.isnan(a) or math.isnan(b):
        return b if math.isnan(a) else a
    return min(a, b, key=lambda x: (x, math.copysign(1, x)))


def floor(a: float) -> float:
    return math.copysign(math.floor(a), a) if math.isfinite(a) else a
