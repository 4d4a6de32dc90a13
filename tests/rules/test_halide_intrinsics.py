"""rules/isa/halide.rules against the same arithmetic on Python's integers."""

import itertools

import pytest

from ruleproof.ir.expr import variable
from ruleproof.ir.rule import Unsupported
from ruleproof.ir.types import Lanes, Type, scalar_type
from ruleproof.readers.definitions import call_definition
from ruleproof.semantics.evaluate import evaluate


def clamp(t, value):
    return max(t.lowest, min(t.highest, value))


def shifted(a, left, bits, rounds=False):
    if abs(left) >= bits:
        return None
    return a << left if left >= 0 else (a + (rounds << -left - 1)) >> -left


def scaled_product(t, a, b, n, rounds):
    return None if n >= 2 * t.bits else clamp(t, shifted(a * b, -n, 2 * t.bits, rounds))


# T is the type under test, W is twice as wide, and I and U are its signed and unsigned forms.
MEANINGS = {
    "unsigned_abs T": lambda t, a: abs(a),
    "absd T T": lambda t, a, b: abs(a - b),
    "divide T T": lambda t, a, b: (a - a % abs(b)) // b if b else 0,
    "shift_left T I": lambda t, a, n: shifted(a, n, t.bits),
    "shift_right T I": lambda t, a, n: shifted(a, -n, t.bits),
    "shift_right T U": lambda t, a, n: shifted(a, -n, t.bits),
    "rounding_shift_left T I": lambda t, a, n: shifted(a, n, t.bits, True),
    "rounding_shift_right T I": lambda t, a, n: shifted(a, -n, t.bits, True),
    "widen_right_add W T": lambda t, a, b: a + b,
    "widen_right_sub W T": lambda t, a, b: a - b,
    "widen_right_mul W T": lambda t, a, b: a * b,
    "widening_add T T": lambda t, a, b: a + b,
    "widening_sub T T": lambda t, a, b: a - b,
    "widening_mul T T": lambda t, a, b: a * b,
    "mixed_widening_mul U I": lambda t, a, b: a * b,
    "widening_shift_left T I": lambda t, a, n: shifted(a, n, 2 * t.bits),
    "widening_shift_right T U": lambda t, a, n: shifted(a, -n, 2 * t.bits),
    "saturating_add T T": lambda t, a, b: clamp(t, a + b),
    "saturating_sub T T": lambda t, a, b: clamp(t, a - b),
    "halving_add T T": lambda t, a, b: (a + b) // 2,
    "halving_sub T T": lambda t, a, b: (a - b) // 2,
    "rounding_halving_add T T": lambda t, a, b: (a + b + 1) // 2,
    "sorted_avg T T": lambda t, a, b: (a + b) // 2 if a <= b else None,
    "mul_shift_right T T U": lambda t, a, b, n: scaled_product(t, a, b, n, False),
    "rounding_mul_shift_right T T U": lambda t, a, b, n: scaled_product(t, a, b, n, True),
}


@pytest.mark.parametrize("t", [Type("i", 3), Type("u", 3)], ids=str)
@pytest.mark.parametrize("signature", MEANINGS)
def test_every_value_of_a_small_type(signature, t):
    name, *letters = signature.split()
    named = {"T": t, "W": Type(t.kind, 2 * t.bits), "I": Type("i", t.bits), "U": Type("u", t.bits)}
    operands = [variable(f"x{k}", named[letter]) for k, letter in enumerate(letters)]
    e = call_definition("halide", name, *operands)
    for values in itertools.product(*(range(x.type.lowest, x.type.highest + 1) for x in operands)):
        exact = MEANINGS[signature](t, *values)
        got = evaluate(e, {f"x{k}": value for k, value in enumerate(values)})
        assert got == (None if exact is None else e.type.wrap(exact)), values


def test_vectors_of_any_lane_count():
    x = variable("x", Type("u", 64, Lanes.symbol("L")))
    assert str(call_definition("halide", "widening_sub", x, x).type) == "i128[L]"


@pytest.mark.parametrize(
    ("name", "types", "message"),
    [
        ("lerp", ["u8"], "`lerp` has no definition"),
        ("absd", ["u8"], r"absd\(u8\): it takes 2 arguments"),
        ("absd", ["u8", "i8"], r"absd\(u8, i8\): expected u8, found i8"),
    ],
)
def test_a_call_that_does_not_fit_is_unsupported(name, types, message):
    with pytest.raises(Unsupported, match=message):
        call_definition("halide", name, *(variable("x", scalar_type(t)) for t in types))
