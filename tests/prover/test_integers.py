"""The translation to integers drops a wrap on the strength of an interval, so it is checked exhaustively."""

from itertools import combinations_with_replacement, product

import pytest

from ruleproof.ir.expr import apply, literal, variable
from ruleproof.ir.types import BOOL, INT, scalar_type
from ruleproof.prover.passes.integers import as_integers
from ruleproof.prover.passes.intervals import Intervals
from ruleproof.semantics.division import OPERATORS as DIVISIONS
from ruleproof.semantics.evaluate import Evaluator, evaluate
from tests.support.reading import expression

X, Y, C = variable("x", INT), variable("y", INT), variable("c", BOOL)
INTERVALS = list(combinations_with_replacement((-7, -3, -1, 0, 1, 2, 6), 2))


@pytest.mark.parametrize("op", [*DIVISIONS, "add", "sub", "mul", "min", "max", "neg", "abs", "select"])
def test_an_interval_holds_every_value(op):
    node = apply(op, *{"neg": [X], "abs": [X], "select": [C, X, Y]}.get(op, [X, Y]))
    span = range(-7, 7)
    table = {
        (x, y): {evaluate(node, {"x": x, "y": y, "c": c}) for c in (False, True)} for x in span for y in span
    }
    for (a, b), (c, d) in product(INTERVALS, repeat=2):
        intervals = Intervals()
        intervals.known |= {X: (a, b), Y: (c, d)}
        low, high = intervals.of(node)
        values = {v for point in product(range(a, b + 1), range(c, d + 1)) for v in table[point]} - {None}
        assert all(low <= value <= high for value in values), ((a, b), (c, d))


def test_nothing_is_known_of_an_unbounded_operand():
    intervals = Intervals()
    intervals.known[X] = (0, 1)
    low, high = intervals.of(apply("min", X, apply("mul", Y, literal(2))))
    assert low < -(10**200) and high >= 1


@pytest.mark.parametrize("name", ["i3", "u3"])
@pytest.mark.parametrize(
    "text",
    [
        *(f"x + 1 {op} y" for op in ("==", "!=", "<")),
        *(f"x {op} y - 1" for op in ("==", "!=", "<")),
        *(f"(x & {mask}) < y" for mask in range(4)),
        "cast(u3, x) == cast(u3, y) + 1",
        "cast(u2, x) == cast(u2, y)",
    ],
)
def test_a_fact_keeps_every_solution_at_the_edge_of_a_wrap(name, text):
    type, fact = scalar_type(name), expression(text, x=name, y=name)
    integers, exact = as_integers((fact,))
    values = range(type.lowest, type.highest + 1)
    for x, y in product(values, repeat=2):
        # A mask that is no run of low bits becomes an arbitrary value.
        points = [{"x": x, "y": y, "opaque 0": any_value} for any_value in values]
        admitted = any(all(map(Evaluator(point).holds, integers)) for point in points)
        assert admitted == evaluate(fact, points[0]) or (admitted and not exact), (x, y)
