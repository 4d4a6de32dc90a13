"""Boundary and random operands for the Xtensa and OpenCL conformance tests."""

import itertools
import math
import random

from ruleproof.semantics.floats import format_of
from tests.support.values import edge_values


def boundary_values(type):
    if type.kind == "bool":
        return [False, True]
    powers = [sign * 2**bits + step for bits in (7, 8, 15, 16, 23) for sign in (1, -1) for step in (-1, 0)]
    if type.is_float:
        limits = [sign * 2.0**bits for bits in (31, 32, 63, 64) for sign in (1, -1)]
        return [*edge_values(type), *map(float, powers), *limits]
    return sorted({*edge_values(type), *map(type.wrap, powers)})


def random_scalar(generator, type):
    """Small magnitudes are as likely as large ones."""
    if type.kind == "bool":
        return generator.random() < 0.5
    if type.is_float:
        return format_of(type).round(math.ldexp(generator.uniform(-1, 1), generator.randint(-2, 66)))
    return type.wrap(generator.choice((1, -1)) * generator.getrandbits(generator.randint(1, type.bits)))


def operand_rows(types, boundary, randoms):
    """At most `boundary` combinations of boundary values, and then `randoms` random ones."""
    generator = random.Random(str(types))
    rows = list(itertools.product(*map(boundary_values, types)))
    rows = generator.sample(rows, min(boundary, len(rows)))
    return rows + [tuple(random_scalar(generator, type) for type in types) for _ in range(randoms)]
