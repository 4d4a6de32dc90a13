"""Bitwise operators, shifts and `gcd` on `int`."""

import random
import re
from itertools import product

import pytest

from ruleproof.ir.expr import apply, between, literal, variable, variables
from ruleproof.ir.types import INT
from ruleproof.prover.passes.unbounded_bits import _Translation
from ruleproof.prover.passes.words import as_bits
from ruleproof.prover.prove import prove
from ruleproof.semantics.evaluate import Evaluator, evaluate
from tests.support.reading import instances_of, value_of

pytestmark = pytest.mark.slow

RIGHT = [
    "x & x => x",
    "x ^ y ^ x => y",
    "~(x & y) => ~x | ~y",
    "x & (y | z) => x & y | x & z",
    "(x & y) + (x | y) => x + y",
    "(x ^ y) == 0 => x == y",
    "~x + 1 => -x",
    "x & 255 => floormod(x, 256)",
    "x & -16 => x >> 4 << 4",
    "x & 0xf0 | x & 0x0f => x & 255",
    "x & y & z => x & (y & z)",
    "(x & y) >> 3 => x >> 3 & y >> 3",
    "(x | y) << k => x << k | y << k",
    "x << 3 => x * 8",
    "x << k => x * (1 << k)",
    "x >> k => floordiv(x, 1 << k)",
    "x << k >> k => x",
    "x << j << k => x << j + k",
    "x >> j >> k => x >> j + k",
    "x & (1 << k) - 1 => floormod(x, 1 << k)",
    "x & -(1 << k) => x >> k << k",
    "(x & 1 << k) != 0 => (x >> k & 1) == 1",
    "when c == 1 << k; floordiv(x, c) + k => (x >> k) + k",
    "when c == 1 << k; floormod(x, c) => x & c - 1",
    "when 0 <= y && y < 256; x << 8 | y => x * 256 + y",
    "when 0 <= y && y < 1 << k; x << k | y => (x << k) + y",
    "when x >= 0; (x & y) <= x => true",
    "when 0 <= x && x < 256 && 0 <= y && y < 256; (x ^ y) < 256 => true",
    "when 0 < x && x < 1000; (x & x - 1) < x => true",
    "when 0 <= x && x < 1000; (x & -x) + (x & x - 1) => x",
    "when j <= k; 1 << j <= 1 << k => true",
    "floormod(x, gcd(x, y)) => 0",
    "floordiv(y, gcd(x, y)) * gcd(x, y) => y",
    "floormod(x * j + y * k, gcd(x, y)) => 0",
    "gcd(x, y) => gcd(y, x)",
    "gcd(x, 0) => abs(x)",
    "gcd(x, -x) => abs(x)",
    "gcd(x ^ 1, -y) => gcd(y | y, 1 ^ x)",
    "gcd(x * 12, 4) => 4",
    "when floormod(x, c) == 0 && floormod(y, c) == 0; floormod(gcd(x, y), c) => 0",
]
WRONG = [
    "x | y => x + y",
    "x & 254 => floormod(x, 255)",
    "x >> 1 => truncdiv(x, 2)",
    "x >> k << k => x",
    "x * k * 0 => 0 << k",
    "(x & y) <= x => true",
    "1 << k < 1 << 200 => true",
    "when k < 41; 1 << k < 1 << 40 => true",
    "(x & y) == 0x12345 => false",
    "when x > 1000 && y > 2000; (x ^ y) > 0 => true",
    "gcd(x, 0) => x",
    "gcd(x, y) * 0 + gcd(x, 91) != 13 => true",
]


def outcome(text):
    names = ", ".join(sorted(set(re.findall(r"\b[a-z]\b", text))))
    return prove(instances_of(f"var {names}: int; {text}"), 3)


@pytest.mark.parametrize("text", RIGHT)
def test_right(text):
    assert outcome(text).verdict == "proved"


@pytest.mark.parametrize("text", WRONG)
def test_wrong(text):
    assert outcome(text).verdict == "refuted"


def test_a_shift_too_long_to_compute_is_no_counterexample():
    assert outcome("when k > 14; x + k * 0 => x << (1 << k) >> (1 << k)").verdict == "proved"
    assert outcome("when k > 5000; 1 << k => 2 << k").verdict == "unknown"


def test_literals_under_a_cast_are_still_bits_of_its_type():
    assert [value_of(text) for text in ("cast(u8, ~0 >> 1)", "~0 >> 1", "satcast(i8, 1 << 7)")] == [
        127,
        -1,
        127,
    ]


X, Y, K = (variable(name, INT) for name in "xyk")


def random_expression(generator, depth, ops):
    if depth == 0:
        return generator.choice([X, Y, X, Y, K, literal(generator.choice((1, 1, 3, 6, -4, 8, -1)))])
    op = generator.choice(ops)
    a, b = (random_expression(generator, generator.randrange(depth), ops) for _ in "ab")
    if op in ("shl", "shr"):
        b = generator.choice([K, literal(2), apply("add", K, literal(1)), apply("sub", K, literal(1))])
    return apply(op, a) if op in ("bitnot", "neg") else apply(op, a, b)


OPS = ["bitand", "bitor", "bitxor", "bitnot", "shl", "shr", "add", "sub", "neg"]
POINTS = [
    dict(zip("xyk", row, strict=True)) for row in product((-9, -1, 0, 3, 8), (-4, -1, 0, 1, 7), (-1, 1, 3))
]


def test_arithmetic_keeps_each_value_and_its_lemmas_are_true():
    generator = random.Random(0)
    for _ in range(60):
        e = random_expression(generator, 4, [*OPS, "gcd"])
        translation = _Translation((e,))
        value, lemmas = translation.value(e), list(translation.lemmas())
        meanings = {
            name: apply("shl", literal(1), apply("max", k, literal(0)))
            for k, name in translation._powers.items()
        }
        meanings |= {both: apply("bitand", a, b) for a, b, both in translation._pairs}
        for a, b, g in translation._gcds.values():
            meanings[g] = apply("gcd", a, b)
            for name, x in (("first", a), ("second", b)):
                meanings[variable(f"{name} cofactor of {g.value}", INT)] = apply("totaldiv", x, g)
        for point in POINTS:
            values = dict(point)
            while left := [v for v in meanings if v.value not in values]:
                ready = next(v for v in left if all(x.value in values for x in variables(meanings[v])))
                values[ready.value] = evaluate(meanings[ready], values)
            evaluator = Evaluator(values)
            assert evaluator.value(e) in (None, evaluator.value(value))
            assert all(map(evaluator.holds, lemmas))


def test_words_keep_each_solution():
    generator = random.Random(1)
    for _ in range(120):
        e = random_expression(generator, 4, [*OPS, "mul", "floordiv", "floormod"])
        limits = [part for v in (X, Y, K) for part in between(-9, v, 8).args]
        for point in POINTS[::7]:
            if (value := evaluate(e, point)) is not None:
                (words,) = as_bits((*limits, apply("le", e, literal(value)), apply("ge", e, literal(value))))
                assert all(map(Evaluator(point).holds, words))
