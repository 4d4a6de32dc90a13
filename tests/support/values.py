"""Types, and the values of each at which a meaning is most likely to be wrong."""

import math
import random

from ruleproof.ir.types import INT, scalar_type
from ruleproof.semantics.floats import format_of

WIDTHS = (1, 2, 3, 8, 24, 32, 48, 64, 127, 128)
WRAPPING = [scalar_type(f"{kind}{bits}") for bits in WIDTHS for kind in "iu"]
FLOATS = [scalar_type(name) for name in ("f16", "bf16", "f32", "f64")]


def all_values(type):
    return (False, True) if type.kind == "bool" else range(type.lowest, type.highest + 1)


def edge_values(type):
    generator = random.Random(str(type))
    if type.is_float:
        format = format_of(type)
        patterns = (1, format.fraction_mask, format.fraction_mask + 1, generator.getrandbits(type.bits - 2))
        sizes = [0.0, 0.5, 1.0, 2.5, 3.0, format.largest, math.inf, *map(format.from_bits, patterns)]
        return [math.nan, *sizes, *(-size for size in sizes)]
    if type.kind in ("int", "real"):
        return [*range(-4, 5), 7, -7, 128, 129, 2**64 + 1, -(2**130)]
    if type.bits <= 3:
        return list(all_values(type))
    ends = [end + step for end in (0, type.bits, type.lowest, type.highest // 2) for step in (-1, 0, 1)]
    return sorted({type.wrap(n) for n in (*ends, 2, -2, 7, -7, generator.getrandbits(type.bits))})


def rounding_integers(float_type):
    """Integers on both sides of the ties and of the overflow of a float type."""
    format = format_of(float_type)
    last_tie = int(format.largest) + (1 << format.bias - format.precision)
    shifts = (0, 31, 32, 33, 34, 66, 100, 900, 1100)
    ties = [(1 << format.precision) + odd << shift for odd in (1, 3) for shift in shifts]
    return [sign * (tie + step) for tie in (*ties, last_tie) for step in (-1, 0, 1) for sign in (1, -1)]


def floats_near_limits(float_type, integer_type):
    """The floats nearest to where a cast to `integer_type` stops being defined."""
    format = format_of(float_type)
    limits = (integer_type.lowest - 1, integer_type.lowest, integer_type.highest, integer_type.highest + 1)
    patterns = [format.to_bits(format.round(limit)) + step for limit in limits for step in (-1, 0, 1)]
    return [format.from_bits(bits) for bits in patterns if bits >= 0]


def random_value(generator, type, shape=None):
    if type.lanes:
        return tuple(random_value(generator, type.element) for _ in range(type.lanes.at(shape)))
    if type.kind == "int":
        return generator.randint(-6, 6)
    return generator.choice(edge_values(type))


def cast_operands(source, target):
    values = edge_values(source)
    if source.is_float and target.wraps:
        values += floats_near_limits(source, target)
    if source.is_integer and target.is_float:
        values += [n for n in rounding_integers(target) if source == INT or source.wrap(n) == n]
    return values
