"""Reductions whose length is a symbol: proved for every length, or refuted at a long vector."""

import random
from collections import Counter

import pytest

from ruleproof.prover.problem import Problem, any_lanes_query
from ruleproof.prover.prove import prove
from ruleproof.prover.sampling import samples
from ruleproof.prover.solver import UNSAT, Budget
from ruleproof.prover.strategies import Decider
from ruleproof.semantics.scalarize import NotLaneWise
from tests.prover.oracle import breaks, counterexample_of
from tests.support.reading import instances_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "text",
    [
        "var x: int; reduce_add(broadcast(x, L)) => x * L",
        "var x, s: int; reduce_add(ramp(x, s, L)) * 2 => 2 * x * L + s * L * (L - 1)",
        "var x, s: int; reduce_max(ramp(x, s, L)) => x + max(s * (L - 1), 0)",
        "var a, b: i8[L]; var c: i8; reduce_add(a * broadcast(c, L) - b)"
        " => reduce_add(a) * c - reduce_add(b)",
        "var a, b: u8[L]; reduce_xor(a ^ b) => reduce_xor(b) ^ reduce_xor(a)",
        "var v: i16[L]; reduce_min(v) <= reduce_max(v) => true",
        "var v: i16[L]; reduce_min(~v) => ~reduce_max(v)",
        "var v: u8[L]; reduce_max(v) => reduce_max(slice(v, 0, 1, L))",
        "var v: u8[L]; when v > 3; reduce_min(v) > 3 => true",
        "var v: u8[L]; when reduce_max(v) < 16; v >> 4 => broadcast(0, L)",
        "var v: bool[L]; !reduce_and(v) => reduce_or(!v)",
        "var v: u8[4 * L]; var c: u8; reduce_min(max(v, broadcast(c, 4 * L)), 4)"
        " => max(reduce_min(v, 4), broadcast(c, 4))",
    ],
)
def test_proved_at_every_lane_count(text):
    assert prove(instances_of(f"lanes L; {text}")).verdict == "proved"


@pytest.mark.parametrize(
    ("text", "fewest"),
    [
        (
            "var v: u8[L]; when reduce_max(v) < 16; cast(u16, reduce_add(v)) => reduce_add(cast(u16[L], v))",
            18,
        ),
        ("var v: u8[L]; reduce_add(cast(u32[L], v)) => cast(u32, reduce_add(cast(u16[L], v)))", 258),
        ("var v: u8[L]; reduce_add(cast(u32[L], v)) < 260000 => true", 1020),
        ("var x: int; reduce_add(broadcast(x, L)) => x * min(L, 1000)", 1001),
        ("var v: bool[L]; reduce_or(v) => reduce_or(v && ramp(0, 1, L) != 700)", 701),
        ("var x, s: i8; when x == 0 && s == 1; reduce_min(ramp(x, s, L)) => x", 129),
    ],
)
def test_a_fault_that_needs_many_lanes_is_found(text, fewest):
    instances = instances_of(f"lanes L; {text}")
    outcome = prove(instances)
    assert outcome.verdict == "refuted"
    instance, values = counterexample_of(outcome, instances)
    assert breaks(instance, values)
    assert values["L"] >= fewest


def test_a_right_side_with_an_undefined_lane_is_refuted():
    rule = "lanes L; var v: int[L]; reduce_min(v) => reduce_min(floordiv(v * v, v))"
    assert prove(instances_of(rule)).verdict == "refuted"


_LANE_WISE = {
    "add": "{} + {}",
    "mul": "{} * {}",
    "min": "min({}, {})",
    "max": "max({}, {})",
    "sub": "{} - {}",
}
# `p` and `q` are reductions, and `f` and `g` lane-wise. Each shape holds for some choices and not for others.
_NEAR_IDENTITIES = [
    lambda p, q, f, g: (f"{p}({f('v', 'broadcast(x, L * M)')}, L)", g(f"{q}(v, L)", "broadcast(x, L)")),
    lambda p, q, f, g: (f"{p}({f('v', 'v')})", g(f"{q}(v)", f"{p}(v)")),
    lambda p, q, f, g: (f"{p}(broadcast(w, M))", f"{q}(w)"),
    lambda p, q, f, g: (f"{p}(broadcast(w, M))", f(f"{q}(w)", "cast(TYPE, M)")),
    lambda p, q, f, g: (f"{p}(broadcast(w, M), M)", f"broadcast({q}(w), M)"),
    lambda p, q, f, g: (f"{p}(broadcast(w, M), L)", f"broadcast({q}(w), L)"),
    lambda p, q, f, g: (f"{p}(broadcast(v, M), L * M)", f"broadcast({q}(v, L), M)"),
    lambda p, q, f, g: (f"{p}(ramp(x, 3, L))", f("x", "x + 3 * cast(TYPE, L - 1)")),
    lambda p, q, f, g: (f"{p}(ramp(x, 2, L * M), L)", "ramp(x, 2 * cast(TYPE, M), L)"),
    lambda p, q, f, g: (f"{p}(ramp(x, 2, L))", "cast(TYPE, L) * (x + cast(TYPE, L - 1))"),
    lambda p, q, f, g: (f"{p}({q}(v, L))", f"{p}(v)"),
    lambda p, q, f, g: (f"{p}(-w)", f"-{q}(w)"),
    lambda p, q, f, g: (f"{p}(w) <= {q}(w)", "true"),
]


def _random_rule(generator):
    p = generator.choice(("add", "mul", "min", "max"))
    q, f = (generator.choice((p, p, generator.choice(("add", "min", "max")))) for _ in range(2))
    f = generator.choice((f, generator.choice(list(_LANE_WISE))))
    g = generator.choice((f, f, f, generator.choice(list(_LANE_WISE))))
    shape = generator.choice(_NEAR_IDENTITIES)
    left, right = shape(f"reduce_{p}", f"reduce_{q}", _LANE_WISE[f].format, _LANE_WISE[g].format)
    words = set("".join(c if c.isalnum() else " " for c in left).split())
    declared = {"x": "TYPE", "w": "TYPE[L]", "v": "TYPE[L * M]"}
    lanes = "L, M" if words & {"M", "v"} else "L"
    lines = [
        f"lanes {lanes}",
        *(f"var {n}: {t}" for n, t in declared.items() if n in words),
        f"{left} => {right}",
    ]
    return "; ".join(lines).replace("TYPE", generator.choice(("int", "i3")))


def test_the_query_for_any_lane_count_loses_no_counterexample():
    generator, seen = random.Random(0), Counter()
    for text in dict.fromkeys(_random_rule(generator) for _ in range(300)):
        (instance,) = instances_of(text)
        problem = Problem(instance.when, instance.lhs, instance.rhs, instance.lane_symbols)
        shapes = [{"L": a, "M": b} for a, b in ((2, 3), (3, 2), (4, 2), (5, 3), (2, 2), (3, 4))]
        wrong = any(breaks(instance, values) for values in samples(problem.unknowns(), shapes, 40))
        try:
            proved = Decider(Budget(5)).decide(any_lanes_query(problem), 0).answer == UNSAT
        except NotLaneWise:
            continue
        assert not (proved and wrong), text
        seen[proved, wrong] += 1
    assert min(seen[True, False], seen[False, True]) >= 30
