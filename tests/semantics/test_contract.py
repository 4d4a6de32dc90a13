"""What the language reference says of each operation, in the evaluator and in Z3."""

import math

import pytest

from ruleproof.ir.expr import literal, negation
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate, lanes_of
from ruleproof.semantics.scalarize import Index, Scalarizer
from tests.support.reading import expression
from tests.support.solving import equals, false_claims

UNDEFINED = None
BAD = "floordiv(1, 0)"
ROUNDINGS = {
    "floordiv": (3, -4, -4, 3),
    "floormod": (1, 1, -1, -1),
    "truncdiv": (3, -3, -3, 3),
    "truncmod": (1, -1, 1, -1),
    "eucdiv": (3, -4, -3, 4),
    "eucmod": (1, 1, 1, 1),
    "ceildiv": (4, -3, -3, 4),
}
STATEMENTS = {
    "wrapping": {
        "maxval(u8) + 1": 0,
        "maxval(i8) + 1": -128,
        "maxval(i24) * 2": -2,
        "minval(u128) - 1": 2**128 - 1,
        "-minval(i1)": -1,
        "0xffffffffffffffffffffffffffffffff + 1": 2**128,
        "abs(minval(i8))": -128,
        "abs(maxval(u8))": 255,
    },
    "division": {
        f"{op}(cast({type}[4], [7, -7, 7, -7]), [2, 2, -2, -2])": results
        for op, results in ROUNDINGS.items()
        for type in ("int", "i8")
    },
    "zero divisor": {
        f"{op}(cast({type}, 1), 0)": UNDEFINED for op in ROUNDINGS for type in ("int", "i8", "u8")
    },
    "minimum by -1": {f"{op}(minval(i16), -1)": UNDEFINED for op in ROUNDINGS},
    "shifts": {
        "minval(i8) >> 7": -1,
        "maxval(u8) >> 7": 1,
        "cast(i8, 3) << 7": -128,
        "maxval(u8) >> 8": UNDEFINED,
        "maxval(i8) << 8": UNDEFINED,
        "maxval(i8) << -1": UNDEFINED,
    },
    "bits": {
        "popcount(cast(i8, -1))": 8,
        "clz(cast(u24, 1))": 23,
        "clz(minval(u8))": 8,
        "ctz(cast(i8, -8))": 3,
        "ctz(minval(u8))": 8,
        "~cast(u8, 1)": 254,
    },
    "cast": {
        "cast(u8, 300)": 44,
        "cast(u16, cast(i8, -1))": 65535,
        "cast(i16, maxval(u8))": 255,
        "cast(bool, 256)": True,
        "cast(bool, -0.0)": False,
        "cast(bool, nan)": True,
        "cast(i32, true)": 1,
        "cast(f32, false)": 0.0,
        "cast(i8, -128.9)": -128,
        "cast(u8, -0.9)": 0,
        "cast(u8, 255.9)": 255,
        "cast(u8, 256.0)": UNDEFINED,
        "cast(u8, -1.0)": UNDEFINED,
        "cast(i32, nan)": UNDEFINED,
        "cast(int, inf)": UNDEFINED,
        "cast(f16, 2049)": 2048.0,
        "cast(f16, 2051)": 2052.0,
        "cast(f16, 65520)": math.inf,
    },
    "satcast": {
        "satcast(u8, 300)": 255,
        "satcast(u8, minval(i8))": 0,
        "satcast(i8, -inf)": -128,
        "satcast(i32, nan)": 0,
        "satcast(int, nan)": 0,
        "satcast(f16, nan)": 0.0,
        "satcast(f16, 1e9)": 65504.0,
        "satcast(i1, true)": 0,
        "satcast(u8[2], [1e9, nan])": (255, 0),
    },
    "bitcast": {
        "bitcast(u8[4], cast(u32, 0x04030201))": (1, 2, 3, 4),
        "bitcast(i16, cast(u8[2], [0xfe, 0xff]))": -2,
        "bitcast(f32, cast(u32, 0xbf800000))": -1.0,
        "bitcast(u2, [true, false])": 1,
    },
    "floats": {
        "min(nan, 1.0)": 1.0,
        "max(1.0, nan)": 1.0,
        "min(nan, nan)": math.nan,
        "min(0.0, -0.0)": -0.0,
        "min(-0.0, 0.0)": -0.0,
        "max(-0.0, 0.0)": 0.0,
        "1.0 / -0.0": -math.inf,
        "0.0 / 0.0": math.nan,
        "nan == nan": False,
        "nan != nan": True,
        "0.0 == -0.0": True,
        "floor(-0.5)": -1.0,
        "minval(f16)": -65504.0,
    },
    "needed operands": {
        f"select(true, 1, {BAD})": 1,
        f"select(false, 1, {BAD})": UNDEFINED,
        f"select({BAD} > 0, 1, 1)": UNDEFINED,
        f"false && {BAD} > 0": False,
        f"true && {BAD} > 0": UNDEFINED,
        f"{BAD} > 0 && false": UNDEFINED,
        f"true || {BAD} > 0": True,
        f"false || {BAD} > 0": UNDEFINED,
        f"{BAD} > 0 || true": UNDEFINED,
        f"false & ({BAD} > 0)": UNDEFINED,
        f"0 * {BAD}": UNDEFINED,
        "require(1 < 2, 5)": 5,
        "require(1 > 2, 5)": UNDEFINED,
    },
    "vectors need every operand": {
        f"select([true, true], [1, 2], [3, {BAD}])": UNDEFINED,
        f"select(true, [1, 2], [3, {BAD}])": UNDEFINED,
        f"[false, false] && [3, {BAD}] > 0": UNDEFINED,
        f"[true, true] || [3, {BAD}] > 0": UNDEFINED,
        "lane(floordiv([4, 4], [2, 0]), 0)": UNDEFINED,
    },
    "lanes": {
        "ramp(3, -2, 3)": (3, 1, -1),
        "ramp(maxval(u8), 1, 2)": (255, 0),
        "ramp([0, 10], [1, 2], 3)": (0, 10, 1, 12, 2, 14),
        "broadcast([1, 2], 2)": (1, 2, 1, 2),
        "lane([5, 6, 7], 2)": 7,
        "lane([5, 6, 7], 1 + 2)": UNDEFINED,
        "shuffle([5, 6, 7], 2, 2, 0)": (7, 7, 5),
        "slice(ramp(0, 1, 8), 6, -2, 3)": (6, 4, 2),
        "slice(ramp(0, 1, 8), 6, 1, 3)": UNDEFINED,
        "concat([1, 2], [3, 4])": (1, 2, 3, 4),
        "interleave([1, 2], [3, 4], [5, 6])": (1, 3, 5, 2, 4, 6),
        "reduce_add([1, 2, 3, 4])": 10,
        "reduce_max([1, 2, 4, 3], 2)": (2, 4),
        "reduce_and([true, false])": False,
        "reduce_xor(cast(u8[2], [3, 5]))": 6,
        "reduce_add([1e30, -1e30, 1.0])": 1.0,
    },
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(*case, id=f"{topic}: {case[0]}")
        for topic in STATEMENTS
        for case in STATEMENTS[topic].items()
    ],
)
def test_statement(text, expected):
    e, scalars = expression(text), Scalarizer()
    assert same_value(evaluate(e, {}), expected)
    if expected is UNDEFINED:
        claims = [negation(scalars.defined(e))]
    else:
        lanes = [equals(scalars.lane(e, Index(literal(k))), v) for k, v in enumerate(lanes_of(expected))]
        claims = [scalars.defined(e), *lanes]
    assert false_claims(claims) == []
