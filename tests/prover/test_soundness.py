"""The places where a slip would turn doubt into a proof, or a sound rule into a refutation."""

from fractions import Fraction

import pytest

from ruleproof.ir.expr import FALSE, apply, broadcast, literal, variable
from ruleproof.ir.rule import Assumption, Basis, Instance, MachineValue
from ruleproof.ir.types import INT, REAL, Lanes, Type
from ruleproof.prover import bitwuzla, strategies
from ruleproof.prover import instance as instance_module
from ruleproof.prover.machine import in_range, is_exact, range_facts
from ruleproof.prover.passes import query_of
from ruleproof.prover.problem import Problem, any_lanes_query
from ruleproof.prover.prove import prove
from ruleproof.prover.reformulations import Reformulation
from ruleproof.prover.solver import UNKNOWN, UNSAT, Budget
from ruleproof.prover.strategies import Decider
from ruleproof.semantics.evaluate import Evaluator, evaluate
from ruleproof.semantics.scalarize import Scalarizer, any_index
from tests.support.reading import expression, instances_of

I8, F16 = Type("i", 8), Type("f", 16)
TRUE_RULES = [
    "var x, y: int; x + y => y + x",
    "var x, y: u8; when x > 3 && y > 3; x * y => y * x",
    "lanes L; var x, y: i8[L]; min(x, y) => min(y, x)",
    "var x: int; const c: int; when c > 0; floordiv(x * c, c) => x",
    "var x, k: u8; (x << k) >> k => x & (255 >> k)",
]
# Each is wrong at one point alone, which samples do not find.
NEEDLES = [
    "var x: int; x * 3 == 37035 => false",
    "var x, y: int; when y * 7 > 7000; x * 3 + (y - y) == 37035 => false",
    "var x: u16; const k: u16; when k < 16; (x << k) == 24690 && k == 1 => false",
    "lanes L; var v: i16[L]; lane(v, L - 1) * 3 == 12345 => false",
    "lanes L; var x: int; broadcast(x, L) => broadcast(x + select(L * 3 == 111, 1, 0), L)",
    "for T in u8, u16; var x: T; x * 3 > 250 => x * 3 > 250 && cast(int, x) * 7 != 86415",
    "var x: f16; x * 3 == 333 => false",
]


def ints(text):
    return expression(text, x="int", y="int")


@pytest.fixture
def giving_up(monkeypatch):
    """Makes the solver answer `unknown` to the checks that `when` picks by their true answer."""

    def patch(when):
        for name in ("quick_check", "full_check"):
            solver = getattr(strategies, name)

            def check(*arguments, real=solver):
                answer = real(*arguments)
                return UNKNOWN if when(answer) else answer

            monkeypatch.setattr(strategies, name, check)
        monkeypatch.setattr(bitwuzla, "_library", lambda: None)
        monkeypatch.setattr(strategies, "_refuted", {})
        monkeypatch.setattr(instance_module, "_COUNTEREXAMPLE_SAMPLES", (6,))
        monkeypatch.setattr(instance_module.InstanceProof, "sample", lambda *arguments: None)

    return patch


@pytest.mark.parametrize("rule", NEEDLES)
def test_the_solver_finds_a_lone_counterexample(rule):
    assert prove(instances_of(rule)).verdict == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize("rule", NEEDLES)
def test_a_counterexample_that_the_solver_misses_gives_no_proof(giving_up, rule):
    giving_up(lambda answer: answer.status == "sat")
    outcome = prove(instances_of(rule), 1)
    assert outcome.verdict == "unknown" or (outcome.verdict == "bounded" and "111" in rule)
    assert {"L": 37} not in outcome.shapes


@pytest.mark.parametrize("rule", TRUE_RULES[:3])
def test_a_solver_that_never_answers_proves_nothing(giving_up, monkeypatch, rule):
    giving_up(lambda answer: True)
    monkeypatch.setattr(
        strategies, "reformulations", lambda query, *_: [Reformulation("direct", [query], True)]
    )
    assert prove(instances_of(rule), 1).verdict == "unknown"


@pytest.mark.parametrize("rule", TRUE_RULES)
def test_no_budget_no_proof(rule):
    assert prove(instances_of(rule), 0).verdict == "unknown"
    assert prove(instances_of(rule)).verdict == "proved"


def test_a_precondition_that_may_be_impossible_is_no_proof(giving_up):
    giving_up(lambda answer: answer.status == "sat")
    assert (
        prove(instances_of("var x: int; when x * 3 > 37035 && x * 3 < 37039; x => x"), 1).verdict == "unknown"
    )


def test_a_query_holds_only_if_all_its_parts_do():
    decider, x, y = Decider(Budget(5)), ints("x > 0"), ints("y > 0")
    assert decider.decide((x, y, ints("y < 0")), 1).answer == UNSAT
    assert decider.decide((x, FALSE), 1).answer == UNSAT
    assert all(value > 0 for value in decider.decide((x, y), 1).answer.model.values())


def test_a_query_that_was_satisfied_is_not_remembered_as_refuted():
    query = (ints("x * 5 > y + 123"),)
    assert [Decider(Budget(5)).decide(query, effort).answer.status for effort in (0, 0, 1, 1)] == ["sat"] * 4


def in_context(lhs, rhs, *facts, **fields):
    context = tuple(Assumption(basis, text, ints(text)) for basis, text in facts)
    return prove([Instance(ints(lhs), ints(rhs), context=context, **fields)])


def test_only_the_context_that_a_proof_needs_is_reported():
    facts = (Basis.EARLIER_RULE, "x != 5"), (Basis.SIMPLIFIED_OPERANDS, "x != 0")
    needed, unneeded = in_context("x == 0", "false", *facts), in_context("x + 0", "x", *facts)
    assert (needed.verdict, needed.shadowed, unneeded.used) == ("proved", False, ())
    assert "x != 0" in needed.used
    assert in_context("x * 3 == 37035", "false", *facts).verdict == "refuted"


def test_shadowed_takes_all_inputs_and_needs_some():
    covered = (Basis.EARLIER_RULE, "x < 0")
    assert in_context("x", "y", covered, when=(ints("x > 0"),)).shadowed
    assert in_context("x", "y", covered, when=(ints("x > -2"),)).verdict == "refuted"
    assert in_context("x", "y", covered, when=(ints("x > x"),)).verdict == "vacuous"


@pytest.mark.parametrize(
    ("edge", "verdict"), [(127, "refuted"), (-128, "refuted"), (128, "proved"), (-129, "proved")]
)
def test_a_counterexample_fits_the_machine_type(edge, verdict):
    assert (
        in_context(f"x == {edge}", "false", machine_values=(MachineValue(ints("x"), I8),)).verdict == verdict
    )


def test_an_arm_that_is_not_chosen_need_not_be_defined_to_fit():
    quotient = ints("floordiv(x, y)")
    outcome = in_context(
        "y != 0 && floordiv(x, y) > 0 || y == 0",
        "y != 0 && floordiv(x, y) > 0",
        machine_values=(MachineValue(quotient, I8),),
    )
    assert outcome.counterexample[1]["y"] == 0


def test_the_two_statements_of_the_ranges_agree():
    vector = expression("ramp(x, y, 2)", x="int", y="int")
    values = (MachineValue(vector, I8), MachineValue(ints("floordiv(x, y)"), I8))
    instance = Instance(vector, vector, machine_values=values)
    for x in (-129, -128, 0, 127, 128):
        for y in (-1, 0, 1):
            evaluator = Evaluator({"x": x, "y": y})
            assert in_range(instance, evaluator) == all(
                evaluator.holds(f.condition) for f in range_facts(instance)
            )


def real_rule(value):
    """x == value => false, over the reals, for an x that stands for an f16."""
    x = variable("x", REAL)
    return Instance(apply("eq", x, literal(value, REAL)), FALSE, machine_values=(MachineValue(x, F16),))


def test_a_counterexample_over_the_reals_is_exact_as_a_float():
    assert prove([real_rule(Fraction(13, 4))]).verdict == "refuted"
    assert prove([real_rule(Fraction(1, 3))]).verdict == "unknown"
    assert not is_exact(real_rule(Fraction(1, 3)), {"x": Fraction(1)})
    assert is_exact(Instance(variable("n", INT), literal(0)), {"n": 1 << 70})


@pytest.mark.parametrize("value", [0, 5, 15])
def test_a_split_is_refuted_only_if_every_case_is(value):
    fact = expression(
        f"k < 16 && (x << k) == x * 3 + 1 && k == {value} || k == 77 && x == 1", x="u16", k="u16"
    )
    for query in ((fact,), (expression(f"k < 16 && (cast(u16, 1) << k) == {1 << value}", k="u16"),)):
        answer = Decider(Budget(5)).decide(query_of(query), 2).answer
        assert all(map(Evaluator(answer.model).holds, query))


def test_the_case_split_looks_at_every_case_and_at_the_rest():
    def status(text):
        return Decider(Budget(5))._split(query_of([expression(text, k="int")]), 1).answer.status

    assert status("k >= 0 && k <= 9 && k * k == 49") == "sat"
    assert status("k >= 0 && k <= 9 && k * k == 50") == "unsat"


@pytest.mark.parametrize("lanes", [1, 2, 3])
@pytest.mark.parametrize("wrong_lane", ["0", "L - 1"])
def test_the_query_about_any_lane_has_every_solution(lanes, wrong_lane):
    """The condition holds in the lanes that exist, and in no other."""
    text = f"""lanes L; var x: int; when x == 0 && L == {lanes}
        when ramp(x, 1, L) >= 0 && ramp(x, 1, L) < {lanes}
        ramp(x, 1, L) != broadcast({wrong_lane}, L) => true"""
    [instance] = instances_of(text)
    # An imported rule may have one lane.
    when = tuple(fact for fact in instance.when if fact is not apply("ge", variable("L", INT), literal(2)))
    query = any_lanes_query(Problem(when, instance.lhs, instance.rhs, ("L",)))
    assert Decider(Budget(5)).decide(query, 1).answer.status == "sat"


def test_a_bounded_verdict_covers_only_what_every_instance_does():
    rule = "for N in 5, 3; lanes L; var v: u8[L]; when L < N; "
    rule += "reduce_add(v) => reduce_add(slice(v, L - 1, -1, L))"
    outcome = prove(instances_of(rule.replace("L < N", "L < N || L == 7")))
    assert (outcome.verdict, [shape["L"] for shape in outcome.shapes]) == ("bounded", [2, 7])


def test_a_rule_is_shadowed_only_if_all_its_instances_are():
    plain = Instance(ints("x + 0"), ints("x"))
    covered = plain._replace(context=(Assumption(Basis.EARLIER_RULE, "", ints("x < x")),))
    assert (prove([covered, covered]).shadowed, prove([covered, plain]).shadowed) == (True, False)


def test_a_cast_through_int_is_not_skipped_for_a_float():
    node = expression("cast(f16, cast(int, x))", x="f32")
    assert evaluate(Scalarizer().lane(node), {"x": 1.5}) == 1.0


def test_a_lane_of_nested_broadcasts_at_any_lane_count():
    vector, lanes = variable("v", INT.with_lanes(Lanes.symbol("L"))), Lanes.symbol("L")
    scalars, index = Scalarizer(), any_index(Lanes(6).times(lanes))
    scalars.lane(broadcast(broadcast(vector, Lanes(2)), Lanes(3)), index)
    [position] = scalars.reads[vector]
    assert [evaluate(position, {"L": 3, index.expr.value: k}) for k in range(18)] == [0, 1, 2] * 6
