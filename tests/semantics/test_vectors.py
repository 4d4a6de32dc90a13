"""The scalar formulas for a vector expression give what the evaluator gives."""

import random
from contextlib import suppress

import pytest

from ruleproof.ir.expr import literal, nodes, variable, variables
from ruleproof.ir.printer import show
from ruleproof.ir.types import INT
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import Evaluator, lanes_of
from ruleproof.semantics.scalarize import Index, NotLaneWise, Scalarizer
from tests.support.random_text import Expressions, written
from tests.support.reading import instances_of
from tests.support.values import random_value

POSITION = variable("position", INT)


def random_expression(generator, element):
    declared = {"x": (element, ""), "i": ("int", ""), "v": (element, "L"), "w": (element, "L")}
    lanes = generator.choice(("", "L", "2 * L"))
    text = Expressions(generator, declared).of(generator.choice((element, element, "bool")), lanes, 3)
    lines = [f"var {name}: {written(*type)}" for name, type in declared.items()]
    # The left side is there to bind the variables.
    binder = "x == x && i == i && lane(v == w, 0)"
    body = f"lanes L; {';'.join(lines)}; let e = {text}; when e == e; {binder} => true"
    (instance,) = instances_of(body)
    return instance.when[-1].args[0]


def scalar_evaluator(scalars, values):
    """An evaluator that also knows the variables which stand for lanes."""
    evaluator = Evaluator(values := dict(values))
    reads = [(index, read, v) for v, known in scalars.reads.items() for index, read in known.items()]
    while reads:
        ready = [entry for entry in reads if all(v.value in values for v in variables(entry[0]))]
        for index, read, vector in ready:
            lanes = values[vector.value]
            values[read.value] = lanes[(evaluator.value(index) or 0) % len(lanes)]
        reads = [entry for entry in reads if entry not in ready]
    return evaluator


def check(e, values, symbolic):
    count = e.type.lane_count.at(values)
    expected = Evaluator(values).value(e)
    scalars = Scalarizer({} if symbolic else {"L": values["L"]})
    defined = scalars.defined(e, lambda lanes: [Index(literal(k), lanes) for k in range(lanes.at(values))])
    lanes = [
        scalars.lane(e, Index(POSITION, e.type.lanes) if symbolic else Index(literal(k)))
        for k in range(count)
    ]
    assert not any(part.type.lanes or part.op == "call" for part in nodes(defined, *lanes))
    for k, lane in enumerate(lanes):
        evaluator = scalar_evaluator(scalars, {**values, "position": k})
        assert evaluator.holds(defined) == (expected is not None), (show(e), values)
        if expected is not None:
            assert same_value(evaluator.value(lane), lanes_of(expected)[k]), (show(e), values, k)
            assert all(evaluator.value(fact) is not False for fact in scalars.consistent_reads())
    return expected is not None


@pytest.mark.slow
@pytest.mark.parametrize("element", ["int", "i3", "u8", "f16"])
@pytest.mark.parametrize("symbolic", [False, True], ids=["given lane count", "any lane count"])
def test_lanes_and_definedness(element, symbolic):
    generator, defined = random.Random(element), []
    for _ in range(120):
        e = random_expression(generator, element)
        for count in (2, 3, 4):
            shape = {"L": count}
            values = {v.value: random_value(generator, v.type, shape) for v in variables(e)}
            with suppress(NotLaneWise):
                defined.append(check(e, values | shape | {"i": generator.randint(-1, count)}, symbolic))
    assert defined.count(True) > 80
    assert defined.count(False) > 20
