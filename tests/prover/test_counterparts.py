"""Products and quotients against the long arithmetic that computes them."""

import itertools
import math
import random

import pytest

from ruleproof.ir.expr import apply, cast, implies, literal, negation, nodes, rebuilder, variable
from ruleproof.ir.types import Type
from ruleproof.prover.passes import query_of
from ruleproof.prover.passes.divisions import exact_quotients, folded, same_division, size_of, total
from ruleproof.prover.passes.floors import Floors, times
from ruleproof.prover.passes.word_algebra import WordAlgebra
from ruleproof.prover.sweeping import swept
from ruleproof.semantics.evaluate import evaluate
from tests.support.reading import expression
from tests.support.solving import satisfiable

TYPES = [Type(kind, bits) for kind in "ui" for bits in (3, 4, 8)]
SMALL = [type for type in TYPES if type.bits < 8]
OPERATORS = "add sub mul mul neg bitnot bitor bitand bitxor shl shr shr truncdiv truncmod select cast cast"


def random_word(chance, type, depth, leaves):
    def operand(type=type):
        return random_word(chance, type, depth - 1, leaves)

    def number():
        return literal(type.wrap(chance.choice((-1, 1, 3, 6, 12, chance.getrandbits(8) | 1))), type)

    if not depth:
        return cast(type, chance.choice(leaves)) if chance.random() < 0.8 else number()
    match op := chance.choice(OPERATORS.split()):
        case "cast":
            return cast(type, operand(chance.choice(TYPES)))
        case "neg" | "bitnot":
            return apply(op, operand())
        case "shl" | "shr":
            return apply(op, operand(), literal(chance.randrange(type.bits), type))
        case "select":
            test = apply(chance.choice(("lt", "le", "gt", "ge", "eq", "ne")), operand(), operand())
            return apply(op, chance.choice((test, negation(test))), operand(), operand())
    return apply(op, operand(), operand() if op in ("add", "sub", "mul", "bitor") else number())


def value_at(floors, polynomial, known):
    def atom(k):
        if k not in known:
            inner, divisor = floors._floors[k]
            known[k] = value_at(floors, inner, known) // divisor
        low, high = floors._spans[k]
        assert low <= known[k] <= high
        return known[k]

    return sum(c * math.prod(map(atom, atoms)) for atoms, c in polynomial.terms)


@pytest.mark.slow
def test_polynomials_have_the_values_of_their_expressions():
    chance, leaves = random.Random(1), [variable(name, Type("i", 4)) for name in "xy"]
    for _ in range(400):
        e, floors = random_word(chance, chance.choice(TYPES), 3, leaves), Floors(itertools.count())
        algebra, spans = WordAlgebra(floors), [chance.choice(((-8, -1), (0, 7), (-8, 7))) for _ in leaves]
        algebra.given = {leaf: floors.atom(*span) for leaf, span in zip(leaves, spans, strict=True)}
        polynomial = algebra.value(e)
        unknowns = {}
        for node, p in algebra._congruent.items():
            if len(p.terms) == 1 and p.degree == 1 == p.leading and p.terms[0][0][0] not in floors._floors:
                unknowns.setdefault(p.terms[0][0][0], node)
        for _ in range(8):
            values = {leaf.value: chance.randint(*span) for leaf, span in zip(leaves, spans, strict=True)}
            if all(evaluate(node, values) is not None for node in nodes(e)):
                known = {k: evaluate(node, values) % (1 << node.type.bits) for k, node in unknowns.items()}
                known |= dict(enumerate(values.values()))
                assert value_at(floors, polynomial, known) == evaluate(e, values)


@pytest.mark.slow
@pytest.mark.parametrize("span", [(0, 63), (-32, -1), (1, 31), (5, 9)])
def test_a_product_is_taken_for_a_quotient_only_where_it_is_one(span):
    recognised = 0
    for divisor, bits, error, sign in itertools.product((3, 5, 6, 7, 25), (5, 7, 9), (-1, 0, 1, 2), (1, -1)):
        floors = Floors(itertools.count())
        x, factor = floors.atom(*span), sign * ((1 << bits) // divisor + error)
        floors.expect_division(x, span, divisor)
        result = floors.floor(times(x, factor), 1 << bits)
        recognised += any(m.bit_count() > 1 for _, m in floors._floors.values())
        for value in range(span[0], span[1] + 1):
            assert value_at(floors, result, {0: value}) == value * factor >> bits
    assert recognised


def holds(lemma):
    premises = [premise.holds() for premise in lemma.premises]
    claim = lemma.conclusion.holds()
    for premise in premises:
        claim = implies(premise, claim)
    return claim


@pytest.mark.slow
def test_the_lemmas_about_divisions_hold():
    claims = []
    for op in "truncdiv", "truncmod":
        divisions = [apply(op, variable(f"a{type}", type), variable(f"b{type}", type)) for type in SMALL]
        claims += [holds(same_division(a, b)) for a, b in itertools.permutations(divisions, 2)]
        claims += map(size_of, divisions)
    for type, number in itertools.product(TYPES[1::3], (1, 3, 4, 6, 8, 13, 15)):
        operands = variable(f"a{type}", type), literal(type.wrap(number), type)
        pair = [apply(op, *operands) for op in ("truncdiv", "truncmod")]
        claims += [*map(holds, exact_quotients(pair)), *map(size_of, pair)]
    for op, bits, number in itertools.product(("truncdiv", "truncmod"), (5, 8), (3, 5, 12, 15, 20)):
        type = Type("u", bits)
        claims.append(holds(folded(apply(op, variable(f"a{type}", type), literal(number, type)), limb=4)))
    made_total = rebuilder(lambda e: total(e) if e.op in ("truncdiv", "truncmod") else e, {})
    assert [claim for claim in claims if satisfiable([negation(made_total(claim))])] == []


HALVES = """
def lo(x: u64) -> u32 = cast(u32, x)
def hi(x: u64) -> u32 = cast(u32, x >> 32)
def upper(a: u32, b: u32) -> u32 = hi(cast(u64, a) * cast(u64, b))
def pair(high: u32, low: u32) -> u64 = cast(u64, high) << 32 | cast(u64, low)
def by_7(x: u32, t: u32) -> u32 = ((x - t >> 1) + t) >> 2
def rounded(q: i32) -> i32 = q + cast(i32, cast(u32, q) >> 31)
""".strip()
PRODUCT = "pair(upper(lo(x), lo(y)) + lo(x) * hi(y) + hi(x) * {}(y), lo(x) * lo(y))"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lhs", "rhs", "right", "wrong"),
    [
        ("x * y", PRODUCT, "lo", "hi"),
        ("truncdiv(a, 7)", "by_7(a, upper(a, {}))", "0x24924925", "0x24924926"),
        ("truncdiv(a, 3)", "upper(a, {}) >> 1", "0xaaaaaaab", "0xaaaaaaaa"),
        ("truncdiv(a, 19)", "by_7(a, upper(a, {})) >> 2", "0xaf286bcb", "0xaf286bca"),
        ("truncmod(a + b, 10)", "b + a - (upper(b + a, {}) >> 3) * 10", "0xcccccccd", "0xccccccce"),
        ("truncdiv(s, -5)", "rounded(cast(i32, cast(i64, s) * {} >> 33))", "-0x66666667", "-0x66666668"),
        ("truncdiv(h, k) + h", "cast(i16, truncdiv(cast(i32, h), cast(i32, {}))) + h", "k", "cast(u16, k)"),
        ("h * k", "cast(i16, (cast(u32, k) ^ a << {}) * cast(u32, h))", "16", "15"),
    ],
)
def test_sweeping_rules_out_only_right_arithmetic(lhs, rhs, right, wrong):
    def is_ruled_out(choice):
        types = {"x": "u64", "y": "u64", "a": "u32", "b": "u32", "s": "i32", "h": "i16", "k": "i16"}
        sides = [expression(text, HALVES, **types) for text in (lhs, rhs.format(choice))]
        query = query_of([negation(apply("same", *map(inlined, sides)))])
        return not satisfiable(swept(query, lambda question: not satisfiable(question)))

    inlined = rebuilder(lambda e: e.args[0] if e.op == "call" else e, {})
    assert is_ruled_out(right)
    assert not is_ruled_out(wrong)
