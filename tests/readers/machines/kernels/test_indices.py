"""Restating indices, and respelling floats, changes no value."""

import math
import random

import pytest

from ruleproof.ir.expr import TRUE, apply, cast, literal, nodes, variable
from ruleproof.ir.types import INT, Type
from ruleproof.readers.machines.kernels.floats import canonical
from ruleproof.readers.machines.kernels.indices import Indices
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate

I32, U32, I64, F16 = Type("i", 32), Type("u", 32), Type("i", 64), Type("f", 16)
TYPES = [Type("u", 8), Type("i", 16), I32, I32, U32]
VARIABLES = [variable("b", Type("u", 3)), variable("t", Type("u", 6)), variable("s", Type("i", 5))]
DIVISIONS = ["floordiv", "floormod", "truncdiv", "truncmod"]


def divided_by_multiplying(x, divisor, shift):
    product = apply("mul", cast(I64, x), literal(-(-(1 << shift) // divisor), I64))
    return cast(x.type, apply("shr", product, literal(shift, I64)))


def random_index(draw, type, depth):
    def below():
        return random_index(draw, type, depth - 1)

    number = literal(draw.choice([1, 2, 3, 4, 6, 7, 12, 64]), type)
    match draw.randrange(9) if depth else None:
        case 0 | 1:
            return apply(
                draw.choice(["add", "add", "sub", "bitor", "min"]), apply("mul", below(), number), below()
            )
        case 2:
            return apply(draw.choice(DIVISIONS), below(), number)
        case 3:
            return apply(draw.choice(["shl", "shr"]), below(), literal(draw.randrange(8), type))
        case 4:
            mask = literal(type.wrap(draw.randrange(-40, 40)), type)
            return apply(draw.choice(["bitand", "bitor", "add", "mul"]), below(), mask)
        case 5:
            return cast(type, random_index(draw, draw.choice(TYPES), depth - 1))
        case 6 | 7:
            return divided_by_multiplying(below(), number.value, draw.randrange(3, 14))
        case 8:
            return apply("select", apply("lt", below(), number), apply("bitnot", below()), number)
    return cast(type, draw.choice(VARIABLES))


@pytest.mark.slow
def test_random_indices_keep_their_values():
    draw, restated = random.Random(0), 0
    for _ in range(500):
        type, indices = draw.choice(TYPES), Indices()
        index, result = random_index(draw, type, 4), variable("result", type)
        tests = [apply(op, index, result) for op in ("eq", "lt")]
        others = list(map(indices.restated, tests))
        restated += any(e.type == INT for e in nodes(*others))
        for _ in range(6):
            values = {v.value: v.type.wrap(draw.getrandbits(8)) for v in VARIABLES}
            values["result"] = type.wrap(evaluate(index, values) + draw.randrange(2))
            assert [evaluate(e, values) for e in others] == [evaluate(e, values) for e in tests]
    assert restated > 300


@pytest.mark.parametrize(("shift", "is_division"), [(32, True), (12, False)])
def test_a_division_is_recognised_only_where_it_is_exact(shift, is_division):
    x = cast(I32, variable("x", Type("u", 20)))
    claim = apply("eq", divided_by_multiplying(x, 100, shift), apply("floordiv", x, literal(100, I32)))
    assert (Indices().restated(claim) is TRUE) == is_division


def test_respelt_floats_keep_their_values():
    draw = random.Random(0)
    numbers = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 3.0, 2.0**-24, 2.0**15, math.inf, math.nan]

    def random_float(depth):
        if not depth:
            return draw.choice([variable("x", F16), variable("y", F16), literal(draw.choice(numbers), F16)])
        op = draw.choice(["add", "sub", "mul", "mul", "div", "min", "max", "neg"])
        return apply(op, *(random_float(draw.randrange(depth)) for _ in range(1 if op == "neg" else 2)))

    for _ in range(600):
        e, values = random_float(3), {name: draw.choice(numbers) for name in "xy"}
        assert same_value(evaluate(canonical()(e), values), evaluate(e, values))
