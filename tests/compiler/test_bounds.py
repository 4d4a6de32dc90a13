"""The analysis as a whole: how it joins the proved transfer functions, and what it can establish."""

import random
from itertools import product
from math import inf

import pytest

from ruleproof.compiler.bounds import Analysis, Bounds
from ruleproof.compiler.bounds.congruences import Congruence
from ruleproof.compiler.bounds.domain import both
from ruleproof.compiler.bounds.intervals import Interval
from ruleproof.compiler.bounds.transfer import PAIRS, transfer
from ruleproof.compiler.program import parse_program
from ruleproof.ir.expr import apply, nodes, variable
from ruleproof.ir.types import Type
from ruleproof.semantics.evaluate import Evaluator, evaluate, lanes_of
from tests.support.random_text import Expressions

pytestmark = pytest.mark.slow

UNARY = ("neg", "abs", "bitnot", "popcount", "clz", "ctz")
BINARY = (*(op for op in PAIRS if op not in UNARY), "shl", "shr", "le", "gt", "ge", "eq", "ne")


def every_set(type):
    """Each Bounds within `type`, with its values."""
    values = range(type.lowest, type.highest + 1)
    runs = {range(low, high + 1, step) for low, high, step in product(values, values, range(1, len(values)))}
    return [(both(Interval(run[0], run[-1]), Congruence(run.step, run[0])), run) for run in runs if run]


@pytest.mark.parametrize("type", [Type("i", 3), Type("u", 3)], ids=str)
@pytest.mark.parametrize("op", UNARY + BINARY)
def test_operator_on_all_bounds_of_three_bits(op, type):
    names = "a" if op in UNARY else "ab"
    e = apply(op, *(variable(name, type) for name in names))
    values = range(type.lowest, type.highest + 1)
    table = {
        row: evaluate(e, dict(zip(names, row, strict=True))) for row in product(values, repeat=len(names))
    }
    for operands in product(every_set(type), repeat=len(names)):
        bounds, runs = zip(*operands, strict=True)
        result = transfer(op, e.type, *bounds)
        assert all(map(result.contains, {table[row] for row in product(*runs)} - {None})), (bounds, result)


@pytest.mark.parametrize("type", ["int", "i8", "u8", "i24"])
def test_random_expressions_stay_within_their_bounds(type):
    generator = random.Random(type)
    names = {"x": (type, ""), "y": (type, ""), "i": ("int", ""), "v": (type, "2"), "w": ("i8", "2")}
    for _ in range(150):
        ranges = {
            name: sorted(generator.choices(range(0 if t == "u8" else -9, 12), k=2))
            for name, (t, _) in names.items()
        }
        declared = [f"{name}: {t}{n and f'[{n}]'} in {ranges[name]}" for name, (t, n) in names.items()]
        text = Expressions(generator, names).of(type, generator.choice(("", "2")), 3)
        program = parse_program(text, declared)
        analysis = Analysis(program.ranges)
        for _ in range(4):
            lanes = {
                name: (generator.randint(*ends), generator.randint(*ends)) for name, ends in ranges.items()
            }
            evaluator = Evaluator(
                {name: lanes[name] if n else lanes[name][0] for name, (_, n) in names.items()}
            )
            for e in nodes(program.expr):
                if (value := evaluator.value(e)) is None:
                    assert not analysis.is_defined(e), (text, declared)
                else:
                    assert all(map(analysis.bounds(e).contains, lanes_of(value))), (text, declared)


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("tx * 4 + 1", Bounds(1, 257, 4, 1)),
        ("ramp(tx * 8, 2, 4)", Bounds(0, 518, 2, 0)),
        ("floormod(n * 6 + 1, 4)", Bounds(1, 3, 2, 1)),
        ("floordiv(tx, -16)", Bounds(-4, 0)),
        ("max(n, 0) * 2", Bounds(0, inf, 2, 0)),
        ("cast(u8, tx + 250)", Bounds(0, 255)),
        ("cast(u8, tx + 256)", Bounds(0, 64)),
        ("b & 0xf0", Bounds(0, 240, 16, 0)),
    ],
)
def test_bounds_are_tight(text, bounds):
    program = parse_program(text, ["tx: int in [0, 64], n: int, b: u8"])
    assert Analysis(program.ranges).bounds(program.expr) == bounds


@pytest.mark.parametrize(
    ("condition", "established"),
    [
        ("tx < 65", True),
        ("tx < 64", False),
        ("floormod(n * 8, 4) == 0", True),
        ("n * 2 + 1 != 0", True),
        ("f >= 0.0", True),
        ("g < inf || g >= inf", False),
        # It is true wherever it is defined, which is not enough.
        ("floordiv(1, tx) >= 0", False),
    ],
)
def test_what_is_established(condition, established):
    program = parse_program(condition, ["tx: int in [0, 64], n: int, f: f32 in [0.0, 1.0], g: f32"])
    assert Analysis(program.ranges).establishes(program.expr) == established
