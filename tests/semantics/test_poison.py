import itertools
import re
from pathlib import Path

import pytest

from ruleproof.ir.source import InputError
from ruleproof.prover.result import decide
from ruleproof.semantics.evaluate import Evaluator
from tests.support.reading import expression, instances_of, rules_in, rules_of

RULES = {rule.id: rule for rule in rules_in(Path(__file__).with_name("poison.rules"))}


@pytest.mark.slow
@pytest.mark.parametrize("name", RULES)
def test_verdicts(name):
    rule = RULES[name]
    result = decide(rule.meaning, 10)
    assert result.verdict == re.search(r"# (\w+)", rule.text)[1], result


def test_a_counterexample_says_where_poison_is():
    result = decide(RULES["select_to_or"].meaning, 10)
    assert result.counterexample == {
        "with": {},
        "values": {"b": False, "c": "poison"},
        "lhs": True,
        "rhs": "poison",
    }
    assert result.refuted[1:] == ("select(b, c, true)", "!b | c")


def test_a_counterexample_names_a_lane_that_is_not_poison_on_the_left():
    (rule,) = rules_of("rule r\nvar x: u8\n[poison, x] => [x, poison]")
    found = decide(rule.meaning, 10).counterexample
    assert (found["lhs"], found["rhs"], found["lane"]) == (["poison", 0], [0, "poison"], 1)


def _signed(a):
    return a - 8 * (a >= 4)


def _exact(a, b):
    return a // b if a % b == 0 else None


FLAGGED = {
    "add": lambda a, b, n: a + b,
    "sub": lambda a, b, n: a - b,
    "mul": lambda a, b, n: a * b,
    "shl": lambda a, b, n: a << n if n < 3 else None,
}
DEFINITIONS = {
    **{f"{name}_nsw": (True, function) for name, function in FLAGGED.items()},
    **{f"{name}_nuw": (False, function) for name, function in FLAGGED.items()},
    "sdiv_exact": (True, lambda a, b, n: _exact(a, b)),
    "udiv_exact": (False, lambda a, b, n: _exact(a, b)),
    "ashr_exact": (True, lambda a, b, n: _exact(a, 1 << n) if n < 3 else None),
    "lshr_exact": (False, lambda a, b, n: _exact(a, 1 << n) if n < 3 else None),
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_flag_gives_poison_just_where_the_exact_result_does_not_fit(name):
    is_signed, exact = DEFINITIONS[name]
    left = instances_of(f"var a, b: u3; {name}(a, b) => a", "use poison")[0].refinement.left
    for a, b in itertools.product(range(8), repeat=2):
        x, y = (_signed(a), _signed(b)) if is_signed else (a, b)
        evaluator = Evaluator({"a": a, "b": b})
        if "div" in name and (y == 0 or (x, y) == (-4, -1)):
            assert evaluator.value(left.value) is None
            continue
        wanted = exact(x, y, b)
        fits = wanted in (range(-4, 4) if is_signed else range(8))
        assert evaluator.value(left.poison) == (not fits)
        assert evaluator.value(left.value) in ([wanted % 8] if fits else range(8))


def test_a_rule_without_poison_is_one_ordinary_instance():
    (instance,) = instances_of("var poison: u8; poison + 0 => poison")
    assert instance.refinement is None


def test_only_a_rule_may_hold_poison_and_no_precondition_chooses():
    with pytest.raises(InputError, match="`freeze` cannot be used here"):
        expression("freeze(x)", x="u8")
    with pytest.raises(InputError, match="a precondition holds"):
        instances_of("var x: u8 or poison; when freeze(x) > 0; x => x")
