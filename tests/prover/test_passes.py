"""A pass never loses a solution, and an exact one never adds any.

Each test fixes the query's variables, and asks Z3 whether the variables that the pass brought in can
be given values. The answer must be the evaluator's on the original query.
"""

import math
import random
from collections import Counter
from itertools import product

import pytest

from ruleproof.ir.expr import Expr, apply, negation, nodes, rebuilder, variable, variables
from ruleproof.ir.printer import show, show_value
from ruleproof.ir.types import INT, scalar_type
from ruleproof.prover.passes import query_of, substituted
from ruleproof.prover.passes.abstraction import without_products
from ruleproof.prover.passes.algebra import Algebra
from ruleproof.prover.passes.cases import split_cases
from ruleproof.prover.passes.choices import choices, chosen_cases
from ruleproof.prover.passes.components import components
from ruleproof.prover.passes.equalities import solve_equalities
from ruleproof.prover.passes.integers import as_integers
from ruleproof.prover.passes.lemmas import product_lemmas
from ruleproof.prover.passes.order import as_order
from ruleproof.prover.passes.polynomial import ZERO, Polynomial, cancel
from ruleproof.semantics.evaluate import Evaluator, evaluate
from ruleproof.semantics.scalarize import Scalarizer
from ruleproof.semantics.smtlib import script
from tests.support.random_text import COMPARISONS, DIVISIONS, Expressions
from tests.support.reading import expression
from tests.support.solving import equals, run
from tests.support.values import random_value

pytestmark = pytest.mark.slow

INTEGERS = {"x": "int", "y": "int", "z": "int"}
WRAPPING = [
    {"x": "i3", "y": "i3", "z": "u2"},
    {"x": "u8", "y": "u8", "z": "i8"},
    {"x": "i64", "y": "u24", "z": "int"},
]
ZERO_DIVISORS = ["eucmod(x, y) == 0", "eucmod(x + 1, y) == 1", "eucdiv(x * y + 1, y) == x"]
# The values that these suggest for x are not the ones that solve them.
POOR_GUESSES = ["x * y > 0 && (x + 1 == 2 || x + 1 == 4)", "cast(u3, y) << cast(u3, abs(x) - 4) == 2"]
BY_PRODUCTS = [
    f"floordiv(x * y + x - {k}, {divisor}) == {k}"
    for divisor in ("2 * y", "x * y", "-3 * x")
    for k in (0, -1)
]
BY_SUMS = [f"floordiv(x * y * 7 + y + {k}, y + x * x) == {k}" for k in (0, 1)]
KNOWN_SIGNS = [
    "2 * x != 4 * y + 1",
    "x >= 2 && x * y < -3",
    "x - x >= 0 && y > 0",
    "eucdiv(x, -2) == y",
    "x < 0 && truncdiv(x, 2) == y",
    "y < 0 && eucmod(x, y) == 0",
]
# More cases than the pass writes out.
MANY_CASES = [
    f"min(x, 1) + max(y, 0) * 2 + abs(x - y) * 4 + min(x + y, 2) * 8 {test}" for test in ("> 9", "< 3")
]
EITHER = ["x == y + 1 || x == 2 * y", "floormod(x, 3) == y || y == -1"]
QUERIES = 120
POINTS = 6


def made_total(e):
    """The language cannot write the divisions that are defined everywhere."""
    names = {"eucdiv": "totaldiv", "eucmod": "totalmod"}
    return rebuilder(lambda e: Expr(names.get(e.op, e.op), e.type, e.args, e.value), {})(e)


def random_fact(generator, types, solution):
    """A fact that holds at `solution`, or None."""
    expressions = Expressions(generator, {name: (type, "") for name, type in types.items()})
    name = generator.choice(list(types))
    a, b, c = (expressions.of(types[name], "", depth) for depth in (generator.randrange(4), 1, 0))
    division, comparison = generator.choice(DIVISIONS), generator.choice(COMPARISONS)
    near = generator.choice((f"{name} - {b}", f"{b} - {name}", f"{b} + -{name}"))
    term = generator.choice(
        (
            a,
            near,
            f"{division}({near}, {c})",
            f"eucmod({near}, {c})",
            f"{division}({a} * {c} + {b}, {c} * {name})",
        )
    )
    value = evaluate(expression(term, **types), solution)
    if value is None:
        return None
    forms = (
        f"{term} == {show_value(value)}",
        f"{show_value(value)} == {term}",
        f"{term} {comparison} {b}",
        f"{name} {comparison} {expressions.number(types[name])}",
        f"{name} == {solution[name]} || {name} == 1",
        f"{name} >= {min(solution[name], 0)} && {name} <= {max(solution[name], 1)}",
        expressions.of("bool", "", 3),
    )
    fact = expression(generator.choice(forms), **types)
    if generator.random() < 0.5:
        fact = made_total(fact)
    return Scalarizer().holds(fact if evaluate(fact, solution) else negation(fact))


def queries(types):
    """Queries, each with values at which to check it: one solution, and its neighbours."""
    generator = random.Random(str(types))

    def value(name):
        return random_value(generator, scalar_type(types[name]))

    for _ in range(QUERIES):
        solution = {name: value(name) for name in types}
        facts = [random_fact(generator, types, solution) for _ in range(generator.randint(1, 4))]
        changed = generator.choices(list(types), k=POINTS - 1)
        yield query_of(filter(None, facts)), [solution, *({**solution, n: value(n)} for n in changed)]


def corner_queries(texts):
    """Queries over `x` and `y` of shapes that chance seldom gives, each with a grid of values."""
    grid = [{"x": x, "y": y} for x in range(-6, 7) for y in range(-2, 3)]
    return [
        (query_of([Scalarizer().holds(made_total(expression(text, **INTEGERS)))]), grid) for text in texts
    ]


def admits(query, point):
    pinned = [equals(v, point[v.value]) for v in variables(*query) if v.value in point]
    answer = run(script([*pinned, *query]).text + "(check-sat-using (then propagate-values solve-eqs smt))")
    assert answer in ("sat", "unsat")
    return answer == "sat"


def check_pass(types, transform, corners=()):
    """`transform` gives the cases that replace a query, and whether they are exact."""
    seen = Counter()
    for query, points in [*queries(types), *corner_queries(corners)]:
        cases, exact = transform(query)
        if cases == [query]:
            continue
        for point in points:
            solves = all(map(Evaluator(point).holds, query))
            seen[solves] += 1
            if solves or exact:
                admitted = any(admits(case, point) for case in cases)
                assert admitted == solves, ([show(fact) for fact in query], point)
    assert min(seen[True], seen[False]) >= 25


@pytest.mark.parametrize("types", WRAPPING, ids=lambda types: types["x"])
def test_as_integers(types):
    def transform(query):
        integers, exact = as_integers(query)
        assert not any(v.type.wraps for v in variables(*integers))
        return [integers], exact

    check_pass(types, transform)


@pytest.mark.parametrize("operator", [*DIVISIONS, "min", "max", "abs", "+", "-", "*", "<<", ">>"])
def test_as_integers_wraps_wherever_a_result_may_not_fit(operator):
    """The pass drops a wrap on the strength of an interval, so each operator gets lopsided ones."""
    operands = ["{}", "min({}, 0)", "max({}, 0)", "cast(i3, cast(u2, {}))"]
    form = f"{operator}({{}}, {{}})" if operator.isalpha() else f"{{}} {operator} {{}}"
    form = "abs({})" if operator == "abs" else form
    points = [{"x": x, "y": y} for x in range(-4, 4) for y in range(-4, 4)]
    for a, b, type in product(operands, operands, ("i2", "u3", "i5")):
        text = f"cast(int, cast({type}, {form.format(a.format('x'), b.format('y'))}))"
        term = expression(text, x="i3", y="i3")
        integers, exact = as_integers((apply("eq", term, variable("result", INT)),))
        assert exact
        for point in points:
            if (result := evaluate(term, point)) is not None:
                assert all(map(Evaluator({**point, "result": result}).holds, integers)), (text, point)


def test_solve_equalities():
    check_pass(INTEGERS, lambda query: (solve_equalities(query), True), ZERO_DIVISORS + EITHER)


def test_algebra():
    def transform(query):
        algebra = Algebra(query)
        return [(*algebra.linear, *algebra.forms.products())], True

    check_pass(INTEGERS, transform, ZERO_DIVISORS + KNOWN_SIGNS + MANY_CASES)


@pytest.mark.parametrize("new_products", [0, 2])
def test_product_lemmas(new_products):
    def transform(query):
        algebra = Algebra(query)
        lemmas = product_lemmas(algebra, new_products)
        return [(*algebra.linear, *lemmas, *algebra.forms.products()) if lemmas else query], True

    check_pass(INTEGERS, transform)


@pytest.mark.parametrize("types", [INTEGERS, WRAPPING[0]], ids=lambda types: types["x"])
def test_split_cases(types):
    def transform(query):
        named = {v.value: v for v in variables(*query)}
        cases = split_cases(query) or [({}, query)]
        return [(*(equals(named[n], v) for n, v in chosen.items()), *case) for chosen, case in cases], True

    check_pass(types, transform, POOR_GUESSES)


@pytest.mark.parametrize("types", [INTEGERS, WRAPPING[1]], ids=lambda types: types["x"])
def test_substitution_folds_without_changing_the_truth(types):
    for query, points in queries(types):
        for point in points:
            known = {v: equals(v, point[v.value]).args[1] for v in variables(*query)[:2]}
            holds = Evaluator(point).holds
            assert all(map(holds, substituted(query, known))) == all(map(holds, query))


def random_polynomial(generator):
    monomials = [sorted(generator.choices(range(3), k=generator.randrange(3))) for _ in range(3)]
    terms = [(tuple(monomial), generator.randint(-6, 6)) for monomial in monomials]
    return Polynomial(terms[: generator.randint(1, 3)])


def test_polynomial_arithmetic():
    generator = random.Random(0)
    for _ in range(1000):
        atoms = [generator.randint(-50, 50) for _ in range(3)]

        def at(p, atoms=atoms):
            return sum(c * math.prod(atoms[atom] for atom in monomial) for monomial, c in p.terms)

        a, b, c = (random_polynomial(generator) for _ in range(3))
        assert at(a * b - c + -a) == at(a) * at(b) - at(c) - at(a)
        assert a.plus(3) == a + Polynomial.number(3) and -a == ZERO - a
        if b != ZERO:
            quotient, rest = (a * b + c).divide(b)
            assert quotient * b + rest == a * b + c
            top, bottom = cancel(a * c, b)
            assert top * b == bottom * a * c
            assert at(bottom) or not at(b)


def test_nested_quotients():
    def transform(query):
        algebra = Algebra(query, nested=True)
        return [(*algebra.linear, *algebra.forms.products())], True

    check_pass(INTEGERS, transform, BY_PRODUCTS + BY_SUMS)


def test_abstraction():
    check_pass({"x": "u9", "y": "u9", "z": "i12"}, lambda query: ([without_products(query)], False))


@pytest.mark.parametrize(
    "text",
    [
        "select(p, x, y) + select(q, y, 1) == 3",
        "select(p, x, 2) < select(p, 1, y) || q",
        "p && select(q, x, y) > 1",
    ],
)
def test_chosen_cases_have_just_the_solutions_of_the_query(text):
    query = (expression(text, p="bool", q="bool", x="u2", y="u2"),)
    cases = chosen_cases(query, choices(nodes(*query)))
    assert len(cases) > 1
    for row in product((False, True), (False, True), range(4), range(4)):
        holds = Evaluator(dict(zip("pqxy", row, strict=True))).holds
        assert sum(all(map(holds, case)) for case in cases) == holds(query[0])


@pytest.mark.parametrize("x", [0.0, -0.0, 1.5, 65504.0, math.inf, -math.inf, math.nan])
@pytest.mark.parametrize("y", [0.0, -0.0, math.nan])
def test_chosen_cases_keep_the_difference_of_a_float_from_itself(x, y):
    left, right = (expression(text, p="bool", x="f16", y="f16") for text in ("select(p, x, y) - x", "y"))
    query = (apply("same", left, right),)
    cases = chosen_cases(query, choices(nodes(*query)))
    for p in (False, True):
        holds = Evaluator({"p": p, "x": x, "y": y}).holds
        assert any(all(map(holds, case)) for case in cases) == holds(query[0])


@pytest.mark.parametrize(
    ("text", "ordering"),
    [
        ("min(x, y) < select(x > 2, y, 3)", True),
        ("max(x, y) == 7", True),
        ("x + 1 < x", False),
        ("-x > y", False),
    ],
)
def test_as_order_keeps_the_truth_and_leaves_arithmetic_alone(text, ordering):
    query = (expression(text, x="u3", y="u3"),)
    assert (as_order(query) != query) == ordering
    for x, y in product(range(8), repeat=2):
        holds = Evaluator({"x": x, "y": y}).holds
        assert holds(as_order(query)[0]) == holds(query[0])


def test_components_hold_every_fact_and_share_no_variable():
    split = 0
    for query, _ in queries(INTEGERS):
        parts = components(query)
        assert Counter(fact for part in parts for fact in part) == Counter(query)
        names = [v for part in parts for v in variables(*part)]
        assert len(names) == len(set(names))
        split += len(parts) > 1
    assert split >= 10


@pytest.mark.parametrize(("left", "right"), list(product(("i3", "u3"), repeat=2)))
def test_as_integers_bounds_a_widened_product(left, right):
    term = expression("cast(int, cast(i6, x) * cast(i6, y))", x=left, y=right)
    integers, _ = as_integers((apply("eq", term, variable("result", INT)),))
    for x, y in product(*(range(t.lowest, t.highest + 1) for t in map(scalar_type, (left, right)))):
        point = {"x": x, "y": y}
        assert all(map(Evaluator({**point, "result": evaluate(term, point)}).holds, integers))
