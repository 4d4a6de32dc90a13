"""Saturating casts and bitcasts, against what they mean in plain arithmetic."""

import math
import random

import pytest

from ruleproof.ir.types import BOOL, INT
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate, lanes_of
from ruleproof.semantics.floats import format_of
from tests.support.reading import expression
from tests.support.values import FLOATS, WRAPPING, edge_values, floats_near_limits, random_value

LAYOUTS = ["u48", "i48[1]", "i24[2]", "u16[3]", "i8[6]", "u3[16]", "bool[48]", "f16[3]", "bf16[3]"]


def saturated(value, target):
    if value != value:
        value = 0
    if target.is_float:
        format = format_of(target)
        return format.round(min(max(value, -format.largest), format.largest))
    return int(min(max(value, target.lowest), target.highest))


@pytest.mark.parametrize("source", [BOOL, INT, *WRAPPING, *FLOATS], ids=str)
def test_satcast_gives_the_nearest_value(source):
    for target in [BOOL, *WRAPPING, *FLOATS]:
        values = edge_values(source)
        if source.is_float and target.wraps:
            values += floats_near_limits(source, target)
        count = len(values)
        e = expression(f"satcast({target}[{count}], x)", x=f"{source}[{count}]")
        expected = tuple(saturated(value, target) for value in values)
        assert same_value(evaluate(e, {"x": tuple(values)}), expected), target


def packed(value, type):
    bits = [format_of(type).to_bits(v) if type.is_float else v % 2**type.bits for v in lanes_of(value)]
    return sum(lane << k * type.bits for k, lane in enumerate(bits))


@pytest.mark.parametrize("source", LAYOUTS)
def test_bitcast_keeps_the_bits_with_lane_0_lowest(source):
    generator, compared = random.Random(0), 0
    for target in LAYOUTS:
        e = expression(f"bitcast({target}, x)", x=source)
        type = e.args[1].type
        for _ in range(12):
            value = random_value(generator, type)
            result = evaluate(e, {"x": value, "NaN bits 1": (0, 0, 0)})
            if not any(map(math.isnan, lanes_of(value) + lanes_of(result))):
                assert packed(result, e.type) == packed(value, type), (target, value)
                compared += 1
    assert compared > 50
