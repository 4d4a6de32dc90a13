"""Each scalar operator means the same to Z3 as to the evaluator, and is defined at the same values."""

import math
from itertools import product

import pytest

from ruleproof.ir.expr import Expr, apply, cast, literal, negation, variable
from ruleproof.ir.types import BOOL, INT, REAL, Type, scalar_type
from ruleproof.semantics import division
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate, fold
from ruleproof.semantics.rounding import DIRECTIONS
from ruleproof.semantics.scalarize import Scalarizer
from ruleproof.semantics.smtlib import read_value, script
from ruleproof.semantics.table import OPERATORS
from tests.support.solving import equals, false_claims, run, satisfiable
from tests.support.values import FLOATS, WRAPPING, cast_operands, edge_values

pytestmark = pytest.mark.slow

INTEGERS = [INT, *WRAPPING]
NUMBERS = [*INTEGERS, REAL, *FLOATS]
# The operators, the operands of each (`T` is the type under test), and those types.
SIGNATURES = [
    ("add sub mul min max lt le gt ge", "TT", NUMBERS),
    ("eq ne same", "TT", [BOOL, *NUMBERS]),
    ("neg abs", "T", NUMBERS),
    (" ".join(division.OPERATORS), "TT", INTEGERS),
    ("div", "TT", [REAL, *FLOATS]),
    ("floor", "T", [REAL, *FLOATS]),
    ("sqrt sqrt_rz sqrt_rm sqrt_rp", "T", FLOATS),
    (" ".join(f"{op}_{d}" for op in ("add", "mul", "div") for d in DIRECTIONS), "TT", FLOATS),
    ("pow2", "T", [INT]),
    ("gcd bezout", "TT", [INT]),
    ("and or", "TT", [BOOL]),
    ("not", "T", [BOOL]),
    ("bitand bitor bitxor", "TT", [BOOL, *INTEGERS]),
    ("shl", "TT", WRAPPING),
    ("shr", "TT", INTEGERS),
    ("bitnot", "T", INTEGERS),
    ("popcount clz ctz", "T", WRAPPING),
    ("select", "BTT", [BOOL, INT, WRAPPING[4], FLOATS[0]]),
    ("require", "BT", [BOOL, INT, WRAPPING[4], FLOATS[0]]),
]
FUSED = ["fma", *(f"fma_{direction}" for direction in DIRECTIONS)]
DIRECTED_CASTS = [f"cast_{direction}" for direction in DIRECTIONS]
CASES = {op: (operands, types) for ops, operands, types in SIGNATURES for op in ops.split()}


def disagreements(node, rows):
    """Where the evaluator, Z3, constant folding and the two forms of definedness differ."""
    claims, wrong = [], []
    defined = Scalarizer().defined(node)
    for row in rows:
        closed = node.with_args(tuple(literal(v, arg.type) for arg, v in zip(node.args, row, strict=True)))
        values = {arg.value: operand.value for arg, operand in zip(node.args, closed.args, strict=True)}
        value = evaluate(node, values)
        if {evaluate(defined, values), evaluate(Scalarizer().defined(closed), {})} != {value is not None}:
            wrong.append(f"definedness of {closed}")
        if value is not None:
            claims.append(equals(closed, value))
            if fold(closed) is not literal(value, node.type):
                wrong.append(f"folding of {closed}")
    return wrong + false_claims(claims)


def test_no_operator_is_left_out():
    assert set(OPERATORS) == {*CASES, *FUSED, *DIRECTED_CASTS, "cast", "float_bits", "bits_float"}


@pytest.mark.parametrize("op", CASES)
def test_operator(op):
    operands, types = CASES[op]
    for type in types:
        args = [variable(f"x{k}", type if letter == "T" else BOOL) for k, letter in enumerate(operands)]
        assert disagreements(apply(op, *args), product(*(edge_values(arg.type) for arg in args))) == []


def test_left_shift_of_an_int():
    node = apply("shl", variable("x", INT), variable("k", INT))
    assert disagreements(node, product(edge_values(INT), (-1, 0, 1, 7, 129))) == []


@pytest.mark.parametrize("source", [BOOL, *INTEGERS, *FLOATS], ids=str)
def test_cast(source):
    targets = [BOOL, *INTEGERS, *FLOATS, *([REAL] if source in (BOOL, INT) else [])]
    for target in targets:
        if target != source:
            rows = [(value,) for value in cast_operands(source, target)]
            assert disagreements(cast(target, variable("x", source)), rows) == []


@pytest.mark.parametrize("op", FUSED)
def test_fused_multiply_add(op):
    for type in FLOATS:
        rows = list(product(edge_values(type), repeat=3))[::29]
        assert disagreements(apply(op, *(variable(name, type) for name in "abc")), rows) == []


@pytest.mark.parametrize("op", DIRECTED_CASTS)
def test_directed_cast(op):
    for source, target in product([*WRAPPING, *FLOATS], FLOATS):
        rows = [(value,) for value in cast_operands(source, target)]
        assert disagreements(Expr(op, target, (variable("x", source),)), rows) == []


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_bits_of_floats(type):
    unsigned = Type("u", type.bits)
    bits = variable("bits", unsigned)
    to_bits = Expr("float_bits", unsigned, (variable("x", type), bits))
    assert disagreements(to_bits, product(edge_values(type), edge_values(unsigned))) == []
    assert disagreements(Expr("bits_float", type, (bits,)), product(edge_values(unsigned))) == []
    for choice in edge_values(unsigned):
        pattern = evaluate(to_bits, {"x": math.nan, "bits": choice})
        assert math.isnan(evaluate(Expr("bits_float", type, (bits,)), {"bits": pattern}))


def circuit_disagrees(node, row):
    """Z3 folds constants with one implementation of floats, and solves for unknowns with another."""
    value = evaluate(node, {arg.value: v for arg, v in zip(node.args, row, strict=True)})
    if value is None:
        return False
    facts = [*map(equals, node.args, row), negation(equals(node, value))]
    return satisfiable(facts, "(check-sat-using (then fpa2bv simplify propagate-values solve-eqs smt))")


@pytest.mark.parametrize("type", FLOATS, ids=str)
@pytest.mark.parametrize("name", ["i1", "u1", "i8", "u16", "i32", "u64", "i128"])
def test_the_circuits_of_casts(type, name):
    for source, target in ((type, scalar_type(name)), (scalar_type(name), type)):
        node = cast(target, variable("x", source))
        assert [v for v in cast_operands(source, target) if circuit_disagrees(node, [v])] == []


@pytest.mark.parametrize("source", FLOATS, ids=str)
def test_the_circuits_of_casts_between_floats(source):
    for target in FLOATS:
        node = cast(target, variable("x", source))
        if target != source:
            assert [v for v in edge_values(source) if circuit_disagrees(node, [v])] == []


@pytest.mark.parametrize("type", FLOATS[:2], ids=str)
@pytest.mark.parametrize("op", ["add", "mul", "div", "min", "floor"])
def test_the_circuits_of_arithmetic(type, op):
    args = [variable(name, type) for name in "xy"[: len(CASES[op][0])]]
    rows = list(product(edge_values(type), repeat=len(args)))[:: 1 if op == "floor" else 13]
    assert [row for row in rows if circuit_disagrees(apply(op, *args), row)] == []


@pytest.mark.parametrize("type", [BOOL, *NUMBERS], ids=str)
def test_values_come_back_from_a_model(type):
    for value in edge_values(type):
        expected = literal(value, type).value / 3 if type == REAL else value
        answer = run(script([equals(variable("x", type), expected)]).text + "(check-sat)(eval v0)")
        assert same_value(read_value(answer.removeprefix("sat").strip(), type), expected)


def test_a_large_int_rounds_to_f64_on_its_last_bit():
    ties = [(1 << size) + (odd << size - 53) for size in range(84, 90) for odd in (1, 3)]
    node = cast(Type("f", 64), variable("x", INT))
    assert disagreements(node, [(tie + step,) for tie in ties for step in (-1, 1)]) == []
