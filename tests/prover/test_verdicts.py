"""Each verdict, and the statements of the reference about what makes a rule sound."""

import pytest

from ruleproof.prover.outcome import InternalError
from ruleproof.prover.prove import prove
from ruleproof.semantics.table import OPERATORS
from tests.prover.oracle import breaks, counterexample_of
from tests.support.reading import instances_of

VERDICTS = {
    "proved": [
        # Where the left side is undefined, anything may replace it.
        "var x: int; floordiv(x, x) => 1",
        "var x: i8; truncdiv(x, -1) < 0 => x > 0",
        "var x, k: u8; (x << k) * 0 => k >> 3",
        "var x: f32; cast(u8, x) >= 0 => x < 256",
        # An undefined `when` does not hold, and a vector `when` holds in every lane.
        "var x: int; when floordiv(1, x) < 5; x != 0 => true",
        "var v: i8[4]; when v > 0; lane(v, 2) > 0 => true",
        "var x: int; when x > 0; when x < 2; x => 1",
        # Variables are defined.
        "var a, b: bool; a && b => b && a",
        "var x, y: int; y != 0 && floordiv(x, y) > 0 => select(y == 0, false, floordiv(x, y) > 0)",
        # All NaNs are alike.
        "var x: f16; when x != x; x => nan",
        "var x: f16; x + -0.0 => x",
        "var x, y: f32; min(x, y) => min(y, x)",
        "var x: f32; bitcast(f32, bitcast(u32, x)) => x",
        "var x: f32; bitcast(u32, x) => bitcast(u32, x)",
        "var x: f32; when x == x; bitcast(u32, -x) => bitcast(u32, x) ^ 0x80000000",
        # Lane-wise rules hold at every lane count.
        "lanes L; var v, w: u8[L]; v + w => w + v",
        "lanes L; var x, s: i32; lane(ramp(x, s, L), L - 1) => x + s * cast(i32, L - 1)",
        "lanes L; var v, w: i16[L]; slice(interleave(v, w), 1, 2, L) => w",
        "lanes L; var x: int; broadcast(x, L) => broadcast(x + select(L > 1, 0, 1), L)",
        # One live instance is enough.
        "for T in u8, i8; var x: T; when x < 0; abs(x) => -x",
    ],
    "refuted": [
        "var x: int; x * 0 => floordiv(0, x)",
        "var x: i8; -x => truncdiv(x, -1)",
        "var x, k: u8; x * 0 * k => (x * 0) << k",
        "var x, y: int; y != 0 && floordiv(x, y) > 0 => floordiv(x, y) > 0 && y != 0",
        "var v: int[2]; v * 0 => select(v != 0, floordiv(0, v), 0)",
        "var v: int[2]; when lane(v, 0) == 1; lane(v, 0) => lane(floordiv(v, v), 0)",
        "var x: f16; x + 0.0 => x",
        "var x: f32; x == x => true",
        "var x: f32; bitcast(u32, -x) => bitcast(u32, x) ^ 0x80000000",
        "var x: u32; bitcast(u32, bitcast(f32, x)) => x",
        "var x: f32; bitcast(u32, x) - bitcast(u32, x) => 0",
        "var x: f32; bitcast(u32, x) * 0 => bitcast(u32, x) - bitcast(u32, x)",
        "var n: int; cast(f64, n) => 0",
        "var x: u64; x == 0x123456789abcdef => false",
        "for T in i8, i16, u8; var x: T; x - 1 < x => x != minval(T) || width(T) == 16",
        # Wrong only in the first lane, or in the last.
        "lanes L; var v: u8[L]; v => select(ramp(0, 1, L) == 0, 0, v)",
        "lanes L; var v: u8[L]; v => select(ramp(1 - L, 1, L) == 0, 0, v)",
        # Wrong only at many lanes.
        "lanes L; var x: u8; when x == 0; cast(int[L], ramp(x, 1, L)) => ramp(0, 1, L)",
        "lanes L; var v: u8[L]; v => select(ramp(0, 1, L) == 99, 0, v)",
    ],
    "vacuous": [
        "var x: int; when x > 0 && x < 1; x => 7",
        "var x: int; floordiv(x, 0) => 7",
        "var x: u8; when x >= 8; 1 << x => 7",
        "for T in u8, u16; var x: T; when x < 0; x => 7",
        "lanes L; var v: u8[L]; when L < 2; v => 7",
    ],
    "bounded": ["lanes L; var v: u8[L]; reduce_add(v) => reduce_add(slice(v, L - 1, -1, L))"],
}


@pytest.mark.parametrize(("verdict", "text"), [(v, text) for v in VERDICTS for text in VERDICTS[v]])
def test_verdict(verdict, text):
    instances = instances_of(text)
    outcome = prove(instances)
    assert outcome.verdict == verdict
    assert verdict != "refuted" or breaks(*counterexample_of(outcome, instances))


@pytest.mark.parametrize(
    "text",
    [
        "lanes L; var v: u8[L]; v => select(ramp(0, 1, L) == 5000, 0, v)",
        "lanes L; var x: int; reduce_add(broadcast(x, L)) => x * min(L, 40)",
    ],
)
def test_a_rule_that_fails_past_the_lane_counts_tried_is_not_proved(text):
    (instance,) = instances = instances_of(text)
    outcome = prove(instances)
    assert outcome.verdict in ("bounded", "refuted")
    for shape in outcome.shapes:
        assert breaks(instance, {**shape, "x": 1, "v": (1,) * shape["L"]}) is False


def test_a_bounded_verdict_lists_only_lane_counts_that_the_rule_admits():
    outcome = prove(
        instances_of("lanes L; var v: u8[L]; when L > 4; reduce_add(v) => reduce_add(slice(v, L - 1, -1, L))")
    )
    assert outcome.verdict == "bounded"
    assert {5, 8} <= {shape["L"] for shape in outcome.shapes}
    assert min(shape["L"] for shape in outcome.shapes) == 5


def test_a_spent_budget_is_unknown():
    # Wrong only at the two factors of a product of large primes.
    product = (2**61 - 1) * (2**59 - 55)
    instances = instances_of(f"var x, y: u64; cast(u128, x) * cast(u128, y) == {product} => false")
    outcome = prove(instances, timeout=0.05)
    assert outcome.verdict == "unknown"
    assert outcome.reason


@pytest.mark.parametrize(
    ("text", "smallest"),
    [
        ("var x: i64; truncdiv(x, 2) => x >> 1", {"x": -1}),
        ("var x, y: u32; x + y > 1000000 => x + y > 1000001", {"x": 0, "y": 1000001}),
        ("var x, y: int; when y > 70; min(x * y, 100) => x * y", {"x": 2, "y": 71}),
        ("var v: i32[4]; reduce_max(v) => max(lane(v, 0), max(lane(v, 1), lane(v, 3)))", {"v": (0, 0, 1, 0)}),
        ("var x, y: f32; x * 0 + y => y", {"x": 0.0, "y": 0.0}),
    ],
)
def test_counterexamples_are_small(text, smallest):
    def size(values):
        lanes = [
            lane for value in values.values() for lane in (value if isinstance(value, tuple) else [value])
        ]
        return sum(abs(lane) for lane in lanes if abs(lane) < float("inf"))

    instances = instances_of(text)
    _, values = counterexample_of(prove(instances), instances)
    assert size(values) <= 2 * size(smallest)


def test_a_solver_that_disagrees_with_the_evaluator_is_an_internal_error(monkeypatch):
    monkeypatch.setitem(OPERATORS, "bitor", OPERATORS["bitor"]._replace(smt=OPERATORS["bitxor"].smt))
    with pytest.raises(InternalError, match="disagree"):
        prove(instances_of("var x, y: u8; (x | y) + (x & y) => x + y"))
