from pathlib import Path

import pytest

from ruleproof.ir.source import InputError
from tests.support.verdicts import marked_verdicts, results, verdicts_by_line

FIXTURE = Path(__file__).with_name("Simplify_Sample.cpp")


def plain(tmp_path, text):
    path = tmp_path / "rules.txt"
    path.write_text(text)
    return path


@pytest.mark.slow
def test_every_rule_gets_its_verdict():
    assert verdicts_by_line(FIXTURE) == marked_verdicts(FIXTURE)


@pytest.mark.slow
def test_types_narrow_the_check():
    [line] = [
        n for n, text in enumerate(FIXTURE.read_text().splitlines(), 1) if "max(x + z, y + z) - z" in text
    ]
    assert verdicts_by_line(FIXTURE, types="i32")[line] == "proved"
    assert verdicts_by_line(FIXTURE, types="i16")[line] == "refuted"


def test_a_fold_that_can_overflow_is_a_hazard_and_strictly_a_fault(tmp_path):
    path = plain(
        tmp_path,
        "rewrite(x + c0 < c1, x < fold(c1 - c0))\nrewrite(min(min(x, c0), c1), min(x, fold(min(c0, c1))))",
    )
    (_, risky), (_, safe) = results(path)
    assert (risky.verdict, safe.verdict, safe.hazards) == ("proved", "proved", ())
    assert "c1 - c0 overflows i32 at" in risky.hazards[0]
    assert verdicts_by_line(path, strict_overflow=True) == {1: "refuted", 2: "proved"}


@pytest.mark.parametrize(
    ("fold", "condition", "hazard"),
    [
        ("c0 / c1", "c1 > 0", False),
        ("c0 / c1", "c1 < 0", True),
        ("c0 + c1", "!overflows(c0 + c1)", False),
        ("c0 + c1", "c0 == 1000 && c1 > 0", True),
    ],
)
def test_a_hazard_respects_the_predicate(tmp_path, fold, condition, hazard):
    rule = f"rewrite(min(x, c0) - min(y, c1), min(x, c0) - min(y, c1) + fold({fold}) * 0, {condition})"
    [(_, result)] = results(plain(tmp_path, rule))
    assert (result.verdict, bool(result.hazards)) == ("proved", hazard)


def test_a_plain_file_has_rules_that_stand_alone(tmp_path):
    text = """# A comment.
rewrite((x / c0) * c0 + x % c0, x, c0 != 0) ||
rewrite((x / c0) * c0 + x % c0, x)
rewrite(max(x + 1, x), x + 1)
rewrite(max((int8)x + 1, x), x + 1)
"""
    assert verdicts_by_line(plain(tmp_path, text)) == {2: "proved", 3: "refuted", 4: "proved", 5: "refuted"}


@pytest.mark.parametrize("line", ["rewrite(x, y", "rewrite(x)", "rewirte(x, x)"])
def test_a_plain_file_with_a_slip_is_refused_at_its_place(tmp_path, line):
    with pytest.raises(InputError, match=r"rules.txt:2:1"):
        results(plain(tmp_path, f"rewrite(x + 0, x)\n{line}\n"))


def test_intrinsics(tmp_path):
    path = tmp_path / "FindIntrinsics.cpp"
    path.write_text("""
class FindIntrinsics : public IRMutator {
    Expr visit(const Cast *op) override {
        Expr value = mutate(op->value);
        auto rewrite = IRMatcher::rewriter(value, op->type);
        auto same = op->type.is_uint() && is_uint(x, op->type.bits());
        if (rewrite(widening_add(x, y) / 2, halving_add(x, y), same) ||  //= proved
            rewrite((widening_add(x, y) + 1) / 2, halving_add(x, y), same)) {  //= refuted
            return mutate(rewrite.result);
        }
        return op;
    }
};
""")
    assert verdicts_by_line(path, types="u8,u16") == marked_verdicts(path)
