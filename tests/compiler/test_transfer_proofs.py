"""Z3 proves the transfer functions of the bounds analysis, whose own code runs here on symbolic numbers."""

from functools import partial
from itertools import product
from math import inf

import pytest

from ruleproof.compiler.bounds import congruences, domain, intervals
from ruleproof.compiler.bounds.congruences import Congruence
from ruleproof.compiler.bounds.intervals import Interval
from ruleproof.compiler.bounds.transfer import PAIRS
from ruleproof.ir.expr import all_of
from ruleproof.ir.types import MAX_BITS, Type
from tests.compiler.symbolic import Number, Path, operate, term, verdicts

BITWISE = ("bitand", "bitor", "bitxor")
each_operator = pytest.mark.parametrize("op", [op for op in PAIRS if op not in BITWISE])
# Every interval has one of these forms. The solver does better with a point than with equal ends.
FORMS = ("point", "between", "from", "up to", "everything")


def _without_branches(builtin, a, b):
    if isinstance(a, float) or isinstance(b, float) or Number not in (type(a), type(b)):
        return builtin(a, b)
    return operate(builtin.__name__, a, b)


@pytest.fixture(autouse=True)
def symbolic_builtins(monkeypatch):
    for builtin in (min, max):
        monkeypatch.setattr(intervals, builtin.__name__, partial(_without_branches, builtin), raising=False)
    monkeypatch.setattr(congruences, "gcd", lambda *numbers: Path.current.gcd(*numbers))


def outcome(*claims):
    found = {verdict for claim in claims for verdict in verdicts(claim)} - {"vacuous"}
    return "refuted" if "refuted" in found else " ".join(sorted(found))


def meaning(path, op, values):
    if op.endswith(("div", "mod")):
        path.assume(values[1] != 0)
    return operate("select", operate(op, *values), 1, Number(term(0))) if op == "lt" else operate(op, *values)


def arity(op):
    return 1 if op in ("neg", "abs") else 2


def inside(value, interval):
    return all_of([term(interval.low <= value), term(value <= interval.high)])


def in_interval(path, form):
    value = path.fresh()
    if form == "point":
        return value, Interval(value, value)
    low = path.fresh() if form in ("between", "from") else -inf
    high = path.fresh() if form in ("between", "up to") else inf
    path.assume(low < high, inside(value, Interval(low, high)))
    return value, Interval(low, high)


def in_congruence(path):
    modulus, residue = path.fresh(), path.fresh()
    path.assume(modulus >= 0)
    return modulus * path.fresh() + residue, Congruence(modulus, residue)


def member(value, congruence):
    modulus, offset = congruence.modulus, value - congruence.residue
    return offset == 0 if modulus == 0 else all_of([term(modulus > 0), term(offset % modulus == 0)])


def interval_outcome(op, function):
    def claim(forms, path):
        values, operands = zip(*(in_interval(path, form) for form in forms), strict=True)
        return inside(meaning(path, op, values), function(*operands))

    return outcome(*(partial(claim, forms) for forms in product(FORMS, repeat=arity(op))))


def congruence_outcome(op, function):
    def claim(path):
        values, operands = zip(*(in_congruence(path) for _ in range(arity(op))), strict=True)
        return member(meaning(path, op, values), function(*operands))

    return outcome(claim)


@pytest.mark.slow
@each_operator
def test_interval_holds_every_value(op):
    assert interval_outcome(op, PAIRS[op][0]) == "proved"


@pytest.mark.slow
@each_operator
def test_congruence_holds_every_value(op):
    assert congruence_outcome(op, PAIRS[op][1]) == "proved"


@pytest.mark.slow
@pytest.mark.parametrize("op", BITWISE)
def test_bitwise_interval_holds_every_value_of_the_widest_type(op):
    def claim(path):
        a, b, *ends = (path.fresh(Type("i", MAX_BITS + 3)) for _ in range(6))
        operands = Interval(*ends[:2]), Interval(*ends[2:])
        path.assume(inside(a, operands[0]), inside(b, operands[1]))
        path.assume(*(inside(end, Interval(-(2**MAX_BITS), 2**MAX_BITS - 1)) for end in ends))
        return inside(operate(op, a, b), PAIRS[op][0](*operands))

    assert outcome(claim) == "proved"


def test_bitand_keeps_the_zeros_at_the_end_of_a_byte(monkeypatch):
    """`or` and `xor` give no congruence."""
    assert PAIRS["bitor"][1]() == PAIRS["bitxor"][1]() == congruences.EVERYTHING
    byte = Type("u", 8)

    def claim(path):
        # Each operand is a multiple of the divisor that `gcd` finds for it.
        divisors = [path.fresh(byte), path.fresh(byte)]
        a, b = (divisor * path.fresh(byte) for divisor in divisors)
        monkeypatch.setattr(congruences, "gcd", lambda *numbers: divisors.pop(0))
        return member(a & b, congruences.bitand(congruences.EVERYTHING, congruences.EVERYTHING))

    assert outcome(claim) == "proved"


def test_join_holds_the_values_of_both():
    def of_intervals(forms, path):
        values, operands = zip(*(in_interval(path, form) for form in forms), strict=True)
        return all_of(inside(value, intervals.join(*operands)) for value in values)

    def of_congruences(side, path):
        values, operands = zip(in_congruence(path), in_congruence(path), strict=True)
        return member(values[side], congruences.join(*operands))

    assert outcome(*(partial(of_intervals, forms) for forms in product(FORMS, repeat=2))) == "proved"
    assert outcome(partial(of_congruences, 0), partial(of_congruences, 1)) == "proved"


def test_wrapping_holds_every_value_at_any_width():
    def of_interval(form, path):
        (value, interval), lowest, size = in_interval(path, form), path.fresh(), path.fresh()
        wrapped = value - size * path.fresh()
        path.assume(lowest <= wrapped, wrapped < lowest + size)
        return inside(wrapped, intervals.wrap(interval, lowest, size))

    def of_congruence(path):
        (value, congruence), size = in_congruence(path), path.fresh()
        return member(value - size * path.fresh(), congruences.wrap(congruence, size))

    assert outcome(*(partial(of_interval, form) for form in FORMS), of_congruence) == "proved"


def test_tightening_loses_no_value():
    def claim(form, path):
        (value, congruence), (same, interval) = in_congruence(path), in_interval(path, form)
        path.assume(value == same)
        return inside(value, domain.tightened(interval, congruence))

    assert outcome(*(partial(claim, form) for form in FORMS)) == "proved"


def test_a_wrong_transfer_function_is_refuted():
    def ends_divided(a, b):
        """Right only for operands that are not negative."""
        if any(isinstance(end, float) for end in (*a, *b)) or b.low <= 0:
            return intervals.EVERYTHING
        return Interval(a.low // b.high, a.high // b.low)

    assert interval_outcome("floordiv", ends_divided) == "refuted"
    assert congruence_outcome("truncdiv", congruences.floordiv) == "refuted"
