"""Bitwuzla gives our scripts the meaning that the evaluator does, within a budget of work."""

import random
from itertools import product

import pytest

from ruleproof.ir.expr import Expr, any_of, apply, cast, literal, negation, variable
from ruleproof.ir.printer import show
from ruleproof.ir.types import BOOL, Type, scalar_type
from ruleproof.prover import bitwuzla
from ruleproof.prover.solver import UNKNOWN, UNSAT, Budget
from ruleproof.semantics import division
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate
from ruleproof.semantics.floats import format_of
from ruleproof.semantics.smtlib import read_value, script
from ruleproof.support.toolchains import BITWUZLA
from tests.support.solving import equals
from tests.support.values import FLOATS, cast_operands, edge_values

pytestmark = pytest.mark.slow
F16, BF16, F32, U16 = map(scalar_type, ("f16", "bf16", "f32", "u16"))


@pytest.fixture(autouse=True)
def installed(toolchain):
    toolchain(BITWUZLA.find(), BITWUZLA.package)


def check(*facts, work=10**8):
    return bitwuzla.check(facts, work, Budget(60))


def wrong_rows(node, rows):
    """Its circuit gets each row as an assumption, since constants would be folded by other code."""
    import bitwuzla as library

    result = variable("result", node.type)
    query = script([apply("same", node, result)], standard=True)
    terms, options = library.TermManager(), library.Options()
    options.set(library.Option.PRODUCE_MODELS, True)
    parser = library.Parser(terms, options)
    parser.parse(f"(set-logic ALL){query.text}", True, False)
    solver, declared = parser.bitwuzla(), {term.symbol(): term for term in parser.get_declared_funs()}
    term_of = {v: declared[f"v{k}"] for k, v in enumerate(query.variables)}

    def pinned(v, value):
        bits = format_of(v.type).to_bits(value) if v.type.is_float else value % (1 << v.type.bits)
        constant = terms.mk_bv_value(term_of[v].sort(), str(bits), 10)
        return terms.mk_term(library.Kind.EQUAL, [term_of[v], constant])

    wrong = []
    for row in rows:
        wanted = evaluate(node, {arg.value: value for arg, value in zip(node.args, row, strict=True)})
        # An undefined result must rule out no operands.
        status = str(solver.check_sat(*map(pinned, node.args, row)))
        found = status == "sat" and read_value(str(solver.get_value(term_of[result])), node.type)
        if status != "sat" or (wanted is not None and not same_value(found, wanted)):
            wrong.append((show(node), row, found))
    return wrong


def some_rows(types, count):
    chance = random.Random(1)
    rows = list(product(*map(edge_values, types)))
    floats = [format_of(type).from_bits for type in types if type.is_float]
    drawn = [[read(chance.getrandbits(types[0].bits)) for read in floats] for _ in range(count // 2)]
    return chance.sample(rows, min(count, len(rows))) + (drawn if len(floats) == len(types) else [])


def on_variables(op, type, count):
    return apply(op, *(variable(name, type) for name in "xyz"[:count]))


ARITY = {"neg": 1, "abs": 1, "floor": 1, "sqrt": 1, "fma": 3}
FLOAT_OPERATORS = ["add", "sub", "mul", "div", "min", "max", "lt", "le", "eq", "same", "neg", "abs", "floor"]


@pytest.mark.parametrize("type", [F16, BF16], ids=str)
def test_float_operators(type):
    for op in (*FLOAT_OPERATORS, "fma", "sqrt", "add_rm", "mul_rz", "div_rp"):
        count = ARITY.get(op.partition("_")[0], 2)
        rows = some_rows([type] * count, 100 if op in ("min", "max") else 12)
        assert wrong_rows(on_variables(op, type, count), rows) == []


@pytest.mark.parametrize("name", ["i1", "u1", "i8", "u24"])
def test_division_by_zero_and_other_corners_of_bits(name):
    type = scalar_type(name)
    for op in (*division.OPERATORS, "shl", "shr", "mul", "min", "clz", "ctz", "popcount", "abs"):
        count = 1 if op in ("clz", "ctz", "popcount", "abs") else 2
        assert wrong_rows(on_variables(op, type, count), some_rows([type] * count, 100)) == []


@pytest.mark.parametrize("type", [F16, BF16], ids=str)
def test_conversions_in_range_and_out_of_it(type):
    for other in (*map(scalar_type, ("i1", "u1", "i8", "u16", "i32")), *FLOATS):
        for source, target in ((type, other), (other, type)) if other != type else ():
            x, rows = variable("x", source), [(value,) for value in cast_operands(source, target)]
            assert wrong_rows(cast(target, x), rows) == []
            for op in ("cast_rz", "cast_rm", "cast_rp") if target == type else ():
                assert wrong_rows(Expr(op, target, (x,)), rows) == []


@pytest.mark.parametrize("type", [BF16, F32], ids=str)
def test_bits_of_floats_and_of_nans(type):
    unsigned = Type("u", type.bits)
    bits = variable("bits", unsigned)
    to_bits = Expr("float_bits", unsigned, (variable("x", type), bits))
    assert wrong_rows(to_bits, product(edge_values(type), edge_values(unsigned))) == []
    assert wrong_rows(Expr("bits_float", type, (bits,)), product(edge_values(unsigned))) == []


@pytest.mark.parametrize("op", ["floor", "mul"])
def test_bf16_which_is_no_ieee_format_agrees_with_f32_everywhere(op):
    node = on_variables(op, BF16, ARITY.get(op, 2))
    wide = cast(BF16, apply(op, *(cast(F32, arg) for arg in node.args)))
    assert check(negation(apply("same", node, wide))) == UNSAT


@pytest.mark.parametrize("type", [BOOL, scalar_type("i8"), scalar_type("u128"), *FLOATS], ids=str)
def test_values_come_back_from_a_model(type):
    for value in edge_values(type):
        assert same_value(check(equals(variable("x", type), value)).model["x"], value)


def test_a_query_without_facts_is_satisfied():
    assert check().status == "sat"


def test_a_search_stops_after_the_same_work_each_time():
    x, y, z = (variable(name, U16) for name in "xyz")
    hard = apply("ne", *(apply("totaldiv", apply("totaldiv", x, a), b) for a, b in ((y, z), (z, y))))
    budgets = [Budget(60), Budget(60)]
    assert [bitwuzla.check([hard], 100_000, budget) for budget in budgets] == [UNKNOWN, UNKNOWN]
    assert budgets[0].work == budgets[1].work
    assert 100_000 < Budget(60).work - budgets[0].work < 110_000


def test_it_takes_neither_integers_nor_a_circuit_that_would_fill_the_memory():
    def quotients(type, count):
        values = [apply("floordiv", variable("x", type), variable(f"y{k}", type)) for k in range(count)]
        return [any_of(apply("eq", value, literal(3, type)) for value in values)]

    assert bitwuzla.takes(quotients(scalar_type("u128"), 1))
    assert not bitwuzla.takes(quotients(scalar_type("u128"), 20))
    assert not bitwuzla.takes(quotients(scalar_type("int"), 1))
