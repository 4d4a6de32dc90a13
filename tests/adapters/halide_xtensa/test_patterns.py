"""Pattern tables: their operators, flags and context."""

import pytest

from ruleproof.adapters.halide_xtensa.meaning import NO_OVERFLOW
from ruleproof.ir.types import scalar_type
from tests.adapters.halide_xtensa.checkout import called, entry, read, results, write

MEAN = entry("mean", "halving_add(wild_u16x, wild_u16x)")
PRODUCT = called("product", "wild_i48x", "wild_i16x", "wild_i16x")
SIGNED_BY_UNSIGNED = "widening_mul(wild_i16x, wild_u16x)"
OUTPUT = "AccumulatorOutput48"


def low_words(index):
    return called("slice_to_native", "wild_i32x", "i32(wild_i48x)", index, "words", "words * 2")


DEFINITIONS = """
inline shorts halide_xtensa_nought(const shorts &unused) { return 0; }
inline shorts halide_xtensa_doubled_less(const shorts &a, const shorts &b) { return a - b - b; }
inline shorts halide_xtensa_second(const shorts &b) { return b; }
inline shorts halide_xtensa_less_two(const shorts &a, const shorts &b, const shorts &c) { return a - b + c; }
inline shorts halide_xtensa_odd(const shorts_x2 &v) {
    return IVP_SELNX16I(v.native_vector[1], v.native_vector[0], IVP_SELI_16B_EXTRACT_1_OF_2_OFF_1);
}
"""
TWO_JOINED = called("concat_from_native", "wild_i16x", "wild_i16x", "wild_i16x")
UPPER_HALF = called("slice_to_native", "wild_i16x", TWO_JOINED, 1, "words * 2", "words * 4")

# Each right pattern stands beside a near miss.
PAIRS = {
    "intrinsic": (MEAN, entry("mean", "rounding_halving_add(wild_u16x, wild_u16x)")),
    "signedness": (MEAN, entry("mean", "halving_add(wild_i16x, wild_i16x)")),
    "accumulator output": (
        entry("product", "widening_mul(wild_i16x, wild_i16x)", OUTPUT),
        entry("product", "widening_mul(wild_u16x, wild_u16x)", OUTPUT),
    ),
    "swap 0 and 1": (
        entry("mixed_product", SIGNED_BY_UNSIGNED, OUTPUT, "SwapOps01"),
        entry("mixed_product", SIGNED_BY_UNSIGNED, OUTPUT),
    ),
    "swap 1 and 2": (
        entry("less_two", "wild_i16x + wild_i16x - wild_i16x", "SwapOps12"),
        entry("less_two", "wild_i16x + wild_i16x - wild_i16x"),
    ),
    "narrow": (
        entry("product", "wild_i32x * wild_i32x", OUTPUT, "NarrowOps"),
        entry("product", "wild_i32x * wild_i32x", OUTPUT, "NarrowUnsignedOps"),
    ),
    "narrow one": (
        entry("mixed_product", "wild_i32x * wild_i32x", OUTPUT, "NarrowUnsignedOp0", "NarrowOp1"),
        entry("mixed_product", "wild_i32x * wild_i32x", OUTPUT, "NarrowOp0", "NarrowUnsignedOp1"),
    ),
    "exact log2": (
        entry("scale", "i16(wild_i48x / wild_i32)", "ExactLog2Op1"),
        entry("scale", "i16(wild_i48x * wild_i32)", "ExactLog2Op1"),
    ),
    "a signed count may be negative": (
        entry("scale", "i16(i32(wild_i48x) >> wild_u32)"),
        entry("scale", "i16(i32(wild_i48x) >> wild_i32)"),
    ),
    "same 0 and 1": (
        entry("nought", "wild_i16x - wild_i16x", "SameOp01"),
        entry("nought", "wild_i16x - wild_i16x", "PassOnlyOp0"),
    ),
    "same 1 and 2": (
        entry("doubled_less", "wild_i16x - wild_i16x - wild_i16x", "SameOp12"),
        entry("doubled_less", "wild_i16x - wild_i16x + wild_i16x", "SameOp12"),
    ),
    "pass only": (entry("second", UPPER_HALF, "PassOnlyOp1"), entry("second", UPPER_HALF, "PassOnlyOp0")),
    "slice": (entry("low_words", low_words(0)), entry("low_words", low_words(1))),
    "shuffle": (entry("odd", "every_other(two_registers, 1)"), entry("odd", "every_other(two_registers, 0)")),
    "intrinsic on the left": (
        entry("accumulate", f"wild_i48x + {PRODUCT}"),
        entry("accumulate", f"wild_i48x - {PRODUCT}"),
    ),
    "broadcast": (
        entry("product", "i48(wild_i16x) * splat(i48(wild_i16))"),
        entry("product", "i48(wild_i16x) * splat(i48(wild_u16))"),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PAIRS)
def test_right_and_nearly_right(tmp_path, name):
    (right,), (wrong,) = (results(write(tmp_path, text, DEFINITIONS)) for text in PAIRS[name])
    assert (right.verdict, right.shadowed, wrong.verdict) == ("proved", False, "refuted")
    assert wrong.counterexample["lhs"] != wrong.counterexample["rhs"]


def test_a_reduction_follows_its_guard(tmp_path):
    total = entry("total", "sum_of(wild_i32x)", "NarrowOps")
    (whole,) = results(write(tmp_path, total, guard="op->type.is_scalar()"))
    (pairwise,) = results(write(tmp_path, total, guard="op->value.type().lanes() == 2 * op->type.lanes()"))
    assert (whole.verdict, pairwise.verdict) == ("proved", "unsupported")


def test_a_guard_that_is_not_understood_excludes_nothing(tmp_path):
    (result,) = results(write(tmp_path, PAIRS["intrinsic"][1], guard="is_worthwhile(op)"))
    assert result.verdict == "refuted"


def test_a_table_that_is_tried_both_ways_round_must_commute(tmp_path):
    minus = entry("minus", "wild_i16x - wild_i16x")
    (once,) = results(write(tmp_path, minus))
    (both,) = results(write(tmp_path, minus, apply="apply_commutative_patterns"))
    assert (once.verdict, both.verdict) == ("proved", "refuted")


def test_both_generations_are_checked(tmp_path):
    (rule,) = read(write(tmp_path, MEAN)).rules
    assert [dict(instance.bindings) for instance in rule.meaning.instances()] == [
        {"vision": "Q7", "type": "u16[32]"},
        {"vision": "Q8", "type": "u16[64]"},
    ]


@pytest.mark.slow
def test_a_verdict_names_the_model_and_the_overflow_that_it_rests_on(tmp_path):
    path = write(tmp_path, MEAN + entry("low_words", low_words(0)))
    mean, words = results(path)
    assert "Vision" in mean.assumes[0]
    assert NO_OVERFLOW not in mean.assumes
    assert NO_OVERFLOW in words.assumes
    assert [result.verdict for result in results(path, strict_overflow=True)] == ["proved", "refuted"]


def test_a_pattern_that_an_earlier_one_covers_is_shadowed(tmp_path):
    general = entry("minus", "wild_i16x - wild_i16x")
    special = entry("mean", "wild_i16x - splat(wild_i16)")
    _, covered = results(write(tmp_path, general + special))
    exposed, _ = results(write(tmp_path, special + general))
    assert (covered.verdict, covered.shadowed, exposed.verdict) == ("proved", True, "refuted")


@pytest.mark.slow
@pytest.mark.parametrize(
    "earlier",
    [
        # A constant can be narrowed too, and is no cast.
        entry("product", "i32(wild_i16x) * i32(wild_i16x)", OUTPUT),
        entry("product", "wild_i32x * wild_i32x", OUTPUT, "NarrowUnsignedOps"),
        entry("product", "wild_i32x * wild_i32x", OUTPUT, "OnlyOnTuesdays"),
    ],
)
def test_an_earlier_pattern_that_may_not_fire_hides_nothing(tmp_path, earlier):
    wrong = entry("mixed_product", "wild_i32x * wild_i32x", OUTPUT, "NarrowOps")
    assert results(write(tmp_path, earlier + wrong))[1].verdict == "refuted"


@pytest.mark.parametrize(("operator", "verdict"), [("*", "proved"), ("+", "refuted")])
def test_an_intermediate_is_checked_where_it_is_consumed(tmp_path, operator, verdict):
    producer = entry("pending", f"i48(wild_i16x) {operator} i48(wild_i16x)")
    consumer = entry("accumulate", "wild_i48x + " + called("pending", "wild_i48x", "wild_i16x", "wild_i16x"))
    made, used = results(write(tmp_path, producer + consumer))
    assert (made.verdict, used.verdict) == ("proved", verdict)
    assert any("halide_xtensa_pending has no definition" in text for text in made.assumes)


def test_an_intermediate_has_one_meaning(tmp_path):
    producers = [entry("pending", f"i48(wild_i16x) {operator} i48(wild_i16x)") for operator in "*-"]
    consumer = entry("accumulate", "wild_i48x + " + called("pending", "wild_i48x", "wild_i16x", "wild_i16x"))
    found = results(write(tmp_path, "".join(producers) + consumer))
    assert [result.verdict for result in found] == ["proved", "refuted", "proved"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (entry("absent", "wild_i16x + wild_i16x"), "`halide_xtensa_absent` has no definition in"),
        (entry("unheard_of", "wild_i16x + wild_i16x"), "the Vision model has no IVP_FROBNX16"),
        (entry("minus", "wild_i16x - wild_i16x", "InterleaveResult"), "the flag InterleaveResult"),
        (entry("minus", "wild_i16x - wild_i16x", "NarrowOp3"), "an operand that the pattern does not have"),
        (entry("minus", "lerp(wild_i16x, wild_i16x, 3)"), "cannot read `lerp(wild_i16x, wild_i16x, 3)`"),
        (entry("minus", "wild_i16x - wild_f16x"), "cannot read `wild_f16x`"),
        (entry("minus", "wild_i32x - wild_i32x"), "does not convert to i16[32]"),
        (entry("accumulate", "wild_i48x + wild_i48x"), "no definition of `halide_xtensa_accumulate` takes"),
        (entry("scale", f"i16({called('ghost', 'wild_i48x', 'wild_i16x')})"), "no pattern produces"),
        (entry("loop", called("loop", "wild_i16x", "wild_i16x") + " + 1"), "no pattern produces"),
        ('{"halide_xtensa_minus" wild_i16x},', "cannot read"),
        ("make_pattern(3),", "cannot read `make_pattern(3)`"),
    ],
)
def test_what_is_not_understood_is_named_and_spoils_nothing_else(tmp_path, text, reason):
    unread, other = results(write(tmp_path, text + MEAN))
    assert (unread.verdict, other.verdict) == ("unsupported", "proved")
    assert reason in unread.reason


def test_types_narrow_the_patterns(tmp_path):
    path = write(tmp_path, MEAN + entry("minus", "wild_i16x - wild_i16x"))
    found = results(path, types=frozenset({scalar_type("i16")}))
    assert [result.verdict for result in found] == ["outside types", "proved"]
