"""The passes that prepare a query about floats and bits lose no solution. The evaluator is the judge."""

import random
from collections import Counter
from itertools import product

import pytest

from ruleproof.ir.expr import FALSE, apply, cast, literal, negation, nodes, variable, variables
from ruleproof.ir.printer import show
from ruleproof.ir.types import INT, scalar_type
from ruleproof.prover.passes import query_of
from ruleproof.prover.passes.choices import chosen_cases, conditions, with_equal_operands
from ruleproof.prover.passes.identities import simplifier
from ruleproof.prover.passes.order import plain_test
from ruleproof.prover.passes.words import as_bits
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import Evaluator, evaluate
from ruleproof.semantics.floats import format_of
from ruleproof.semantics.scalarize import Scalarizer
from tests.support.random_text import COMPARISONS, Expressions
from tests.support.reading import expression
from tests.support.solving import equals, satisfiable
from tests.support.values import edge_values, random_value

pytestmark = pytest.mark.slow
F16 = scalar_type("f16")
NAN = float("nan")


def test_identities_keep_every_bit():
    operands = ["x", "y", "(-x)", "(-(-y))", "1.0", "-1.0", "0.0", "-0.0", "-2.0", "3.0", "abs(x)"]
    operands.append(repr(2.0**-24))
    points = list(product((0.0, -0.0, 1.5, -65504.0, 2.0**-24, float("inf"), NAN), (-0.0, 3.0, NAN)))
    simplify, changed = simplifier({}), 0
    for a, op, b in product(operands, ("+", "-", "*", "/", *COMPARISONS), operands):
        e = expression(f"cast(f16, {a}) {op} {b}", x="f16", y="f16")
        if (simpler := simplify(e)) is not e:
            changed += 1
            for x, y in points:
                assert same_value(*(evaluate(each, {"x": x, "y": y}) for each in (e, simpler))), show(e)
    assert changed > 300


@pytest.mark.parametrize(("narrow", "wide"), list(product(("f16", "bf16", "f32"), ("f16", "f32", "f64"))))
def test_an_operation_is_narrowed_only_where_rounding_twice_cannot_show(narrow, wide):
    type, chance = scalar_type(narrow), random.Random(0)
    values = [
        *edge_values(type),
        *(format_of(type).from_bits(chance.getrandbits(type.bits)) for _ in range(30)),
    ]
    for op in ("add", "sub", "mul", "div", "sqrt", "fma") if narrow != wide else ():
        operands = [variable(name, type) for name in {"sqrt": "x", "fma": "xyx"}.get(op, "xy")]
        e = cast(type, apply(op, *(cast(scalar_type(wide), v) for v in operands)))
        simpler = simplifier({})(e)
        assert (simpler is not e) == (op != "fma" and wide != "f16")
        for _ in range(100):
            point = {"x": chance.choice(values), "y": chance.choice(values)}
            assert same_value(evaluate(e, point), evaluate(simpler, point)), (op, point)


@pytest.mark.parametrize(("type", "values"), [("f16", (0.0, -0.0, 1.0, NAN)), ("i8", (-1, 0, 1))])
def test_a_plain_test_says_the_same(type, values):
    for op, form, (x, y) in product(COMPARISONS, ("x {} y", "!(x {} y)"), product(values, repeat=2)):
        e = expression(form.format(op), x=type, y=type)
        test, sense = plain_test(e)
        assert evaluate(e, {"x": x, "y": y}) == (evaluate(test, {"x": x, "y": y}) == sense)


@pytest.mark.parametrize(("type", "values"), [("f16", (0.0, -0.0, 1.0, -3.0, NAN)), ("i16", (0, 1, -3, 300))])
def test_cases_by_condition_and_equation_have_just_the_solutions(type, values):
    choose, seen = random.Random(0).choice, Counter()

    def term(depth):
        if not depth:
            return choose("xyz")
        a, b = term(depth - 1), choose((term(depth - 1), "1", "0"))
        test = f"{choose('xyz')} {choose((*COMPARISONS, '==', '=='))} {choose(('x', 'y', '0', '-z', a))}"
        quotient = f"(1 / {a})" if type == "f16" else f"({a} - {b})"
        return choose((f"select({test}, {a}, {b})", f"select({test}, {b}, {a})", f"({a} * {b})", quotient))

    for _ in range(60):
        left, right = (expression(term(depth), x=type, y=type, z=type) for depth in (3, 2))
        query = (choose((apply("same", left, right), negation(apply("same", left, right)))),)
        split = chosen_cases(query, conditions(nodes(*query)))
        cases = [each for case in split for each in with_equal_operands(case)]
        seen["pushed"] += cases != [case for case in split if FALSE not in case]
        for _ in range(25):
            holds = Evaluator({name: choose(values) for name in "xyz"}).holds
            seen[holds(query[0])] += 1
            assert any(all(map(holds, case)) for case in cases) == holds(query[0]), show(query[0])
    assert min(seen[True], seen[False], 10 * seen["pushed"]) > 100


def admits(case, point):
    """A narrowed variable must still hold its value. One with no bounds keeps its low bits."""
    own = [v for v in variables(*case) if v.value in point]
    if any(v.type.wraps and v.type.bits < 128 and v.type.wrap(point[v.value]) != point[v.value] for v in own):
        return False
    if len(own) == len(variables(*case)):
        return all(map(Evaluator(point).holds, case))
    return satisfiable([*(equals(v, point[v.value]) for v in own), *case])


@pytest.mark.parametrize("other", ["i8", "u64", "f32"])
def test_as_bits(other):
    types = {"x": "int", "y": "int", "z": other}
    chance, seen = random.Random(0), Counter()
    expressions = Expressions(chance, {name: (type, "") for name, type in types.items()})
    bounds = [
        "{v} >= {n} && {v} <= {n}",
        "abs({v}) <= abs({n})",
        "!({v} < {n} - 3) && {n} + 1 > {v}",
        "{v} == {n}",
    ]
    for _ in range(150):
        point = {name: random_value(chance, scalar_type(type)) for name, type in types.items()}
        point["x"] = chance.choice((point["x"], -128, 127, 128, -(2**63)))
        texts = [chance.choice(bounds).format(v=v, n=point[v]) for v in "xy" if chance.random() < 0.8]
        facts = [simplifier({})(Scalarizer().holds(expression(text, **types))) for text in texts]
        term = expression(expressions.of(chance.choice(("int", "int", other)), "", 3), **types)
        if (value := evaluate(term, point)) is None:
            continue
        scalars = Scalarizer()
        claim = apply("same", scalars.lane(term), literal(value, term.type))
        cases = as_bits(query_of([*facts, scalars.defined(term), claim]))
        assert all(e.type != INT for case in cases for e in nodes(*case))
        assert any(admits(case, point) for case in cases), (show(term), texts, point)
        if len(facts) == 2 and other != "f32":
            seen["exact"] += 1
            assert not admits(as_bits(query_of([*facts, negation(claim)]))[0], point), (show(term), point)
    assert seen["exact"] > 30 or other == "f32"


def test_as_bits_keeps_a_float_that_is_too_large_for_its_word():
    query = (expression("cast(int, z) > 100000000000000000000000", z="f64"),)
    assert any(admits(case, {"z": 2.0**90}) for case in as_bits(query))
