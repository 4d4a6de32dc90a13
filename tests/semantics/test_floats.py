"""Float formats and arithmetic, against `struct` and against exact fractions."""

import math
import operator
import random
import struct
from bisect import bisect_left
from fractions import Fraction
from functools import cache

import pytest

from ruleproof.ir.expr import apply, cast, literal
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate
from ruleproof.semantics.floats import format_of
from tests.support.values import FLOATS, edge_values, rounding_integers

F16, BF16, F32, F64 = FLOATS
CODES = {F16: "<e", F32: "<f", F64: "<d"}


def unpack(type, bits):
    if type == BF16:
        return unpack(F32, bits << 16)
    return struct.unpack(CODES[type], bits.to_bytes(type.bits // 8, "little"))[0]


def nearest(type, exact):
    """Rounds by searching the bit patterns, which are in the order of their values."""
    infinity = infinity_bits(type)
    above = bisect_left(range(infinity), abs(exact), key=lambda bits: unpack(type, bits))

    def distance(bits):
        # Infinity stands where the next float would be.
        last, before = (Fraction(unpack(type, infinity - k)) for k in (1, 2))
        return abs((2 * last - before if bits == infinity else Fraction(unpack(type, bits))) - abs(exact))

    chosen = unpack(type, min({max(above - 1, 0), above}, key=lambda bits: (distance(bits), bits % 2)))
    return -chosen if exact < 0 else chosen


@cache
def infinity_bits(type):
    return {F16: 0x7C00, BF16: 0x7F80, F32: 0x7F80_0000, F64: 0x7FF0 << 48}[type]


def finite_pairs(type, count):
    """Unrelated operands, and neighbours, whose sums cancel and tie."""
    generator = random.Random(1)
    for _ in range(count):
        a = generator.randrange(1, infinity_bits(type))
        near = a + generator.randint(-4, 4) * generator.choice((1, 1 << type.bits * 2 // 3))
        b = near if 0 < near < infinity_bits(type) else a
        for other in (b, generator.randrange(1, infinity_bits(type))):
            yield unpack(type, a), generator.choice((1, -1)) * unpack(type, other)


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_bit_patterns(type):
    format, generator = format_of(type), random.Random(0)
    patterns = [generator.getrandbits(type.bits) for _ in range(4000)]
    for bits in [*patterns, *map(format.to_bits, edge_values(type))]:
        value = unpack(type, bits)
        assert same_value(format.from_bits(bits), value)
        assert math.isnan(value) or format.to_bits(value) == bits


@pytest.mark.slow
@pytest.mark.parametrize("type", FLOATS, ids=str)
@pytest.mark.parametrize("op", ["add", "sub", "mul", "div"])
def test_arithmetic_rounds_the_exact_result_once(type, op):
    function = getattr(operator, op, operator.truediv)
    for a, b in finite_pairs(type, 150):
        result = evaluate(apply(op, literal(a, type), literal(b, type)), {})
        assert same_value(result, nearest(type, function(Fraction(a), Fraction(b)))), (a, b)


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_conversions_round_to_nearest_even(type):
    for n in rounding_integers(type):
        assert same_value(evaluate(cast(type, literal(n)), {}), nearest(type, Fraction(n)))
    for a, b in finite_pairs(type, 100):
        halfway = a / 2 + abs(b) / 2
        assert same_value(evaluate(cast(type, literal(halfway, F64)), {}), nearest(type, Fraction(halfway)))
