"""The adapter's own rewriting of terms is trusted, so it is held to the evaluator."""

import math
import operator
import random
from itertools import product

import pytest

from ruleproof.adapters.tinygrad.operators import TYPES
from ruleproof.adapters.tinygrad.sketches import easier, is_evident
from ruleproof.adapters.tinygrad.terms import compare, convert, interval, on_bits
from ruleproof.ir.expr import TRUE, apply, cast, literal, variable
from ruleproof.ir.rule import Instance
from ruleproof.ir.types import BOOL, INT, Type
from ruleproof.prover.problem import Problem
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate
from ruleproof.semantics.floats import format_of

pytestmark = pytest.mark.slow
I3, U3 = Type("i", 3), Type("u", 3)
RING = ("add", "sub", "mul", "floordiv", "floormod", "min", "max", "bitand", "bitor", "bitxor")


def values_of(type):
    if type.is_float:
        finite = (-0.0, 0.5, -3.5, 255, 2049, 70000, 2.0**63, -(2.0**63))
        return [*map(format_of(type).round, finite), math.inf, math.nan]
    if type.wraps:
        return [0, 3, type.lowest, type.highest, type.highest // 2 + 2]
    return [False, True] if type == BOOL else [0, -1, 300, 2**63 - 1]


def test_a_chain_of_conversions_keeps_its_value():
    for source, middle, target in product(TYPES.values(), repeat=3):
        x = variable("x", source)
        plain, short = cast(target, cast(middle, x)), convert(target, convert(middle, x))
        for value in values_of(source):
            got, wanted = evaluate(short, {"x": value}), evaluate(plain, {"x": value})
            # A float becomes a `weakint` only if 64 bits hold it.
            is_far = got is None and INT in (middle, target) and abs(value) >= 2**63 - 512
            assert same_value(got, wanted) or is_far, (source, middle, target, value)


@pytest.mark.parametrize("op", ["lt", "le", "eq", "ne"])
def test_a_comparison_with_a_number_is_pythons(op):
    for type, number in product(TYPES.values(), (0, -1, 255, 2**63 - 1, 1 - 2**63, 2**64 - 1)):
        x = variable("x", type)
        for value in values_of(type):
            python = getattr(operator, op)
            assert evaluate(compare(op, x, literal(number)), {"x": value}) == python(value, number)
            assert evaluate(compare(op, literal(number), x), {"x": value}) == python(number, value)


def exact_term(choose, depth):
    if not depth:
        return choose(
            [cast(INT, variable("x", I3)), cast(INT, variable("y", U3)), literal(choose([-9, -1, 2]))]
        )
    if choose([False, False, True]):
        return apply(
            choose(["mul", "floordiv"]), exact_term(choose, depth - 1), apply("pow2", exact_term(choose, 0))
        )
    return apply(choose(RING), exact_term(choose, depth - 1), exact_term(choose, choose(range(depth))))


def test_exact_integers_keep_their_value_at_any_type():
    choose = random.Random(0).choice
    for _ in range(150):
        e, type = exact_term(choose, 2), choose([I3, U3, Type("i", 8)])
        (bits,), narrow, (low, high) = on_bits([e]), convert(type, e), interval(e)
        for x, y in product((-4, -1, 0, 3), (0, 1, 4, 7)):
            wanted = evaluate(e, values := {"x": x, "y": y})
            assert evaluate(bits, values) == wanted and (wanted is None or low <= wanted <= high)
            assert evaluate(narrow, values) == (wanted and type.wrap(wanted))


def typed_term(choose, type, depth):
    if not depth:
        return choose(
            [cast(type, variable("x", I3)), cast(type, variable("y", U3)), literal(choose([1, 2, 3]), type)]
        )
    if choose([False, False, False, True]):
        return cast(type, typed_term(choose, choose([I3, U3, Type("i", 5)]), depth - 1))
    op = choose([*RING[:8], "truncdiv", "shl", "shr"])
    return apply(op, typed_term(choose, type, depth - 1), typed_term(choose, type, choose(range(depth))))


def test_a_sketch_fails_wherever_its_instance_does():
    choose = random.Random(0).choice
    for _ in range(300):
        type = choose([I3, U3])
        lhs, rhs = (typed_term(choose, type, choose([1, 2])) for _ in "lr")
        instance = Instance(lhs, rhs, (choose([TRUE, apply("lt", typed_term(choose, type, 1), lhs)]),))
        sketch = [Problem(e.when, e.lhs, e.rhs, ()) for e in easier(instance) if not is_evident(e)]
        for x, y in product((-4, -1, 0, 3), (0, 1, 4, 7)):
            if Problem(instance.when, lhs, rhs, ()).solved_by(values := {"x": x, "y": y}):
                assert any(each.solved_by(values) for each in sketch), (instance, values)
