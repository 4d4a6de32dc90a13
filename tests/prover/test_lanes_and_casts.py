"""What the lowering rules need of the prover, each beside a wrong twin."""

import pytest

from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import Source
from ruleproof.prover.prove import prove
from ruleproof.readers.language.files import read_rules

ONE_LANE = "lanes L\nvar x, y: u8[L]\nconst i: int\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (ONE_LANE + "lane(floordiv(x, y), i) => floordiv(lane(x, i), lane(y, i))", "proved"),
        (
            ONE_LANE + "lane(floordiv(x, y), i) => floordiv(lane(x, i), lane(y, i)) + 0 * lane(y, i + 1)",
            "refuted",
        ),
        (
            ONE_LANE + "lane(x + y, i) => lane(x, i) + floordiv(lane(y, i), lane(y, i)) * lane(y, i)",
            "refuted",
        ),
        ("var x: i64\ncast(f32, cast(int, x)) => cast(f32, x)", "proved"),
        ("var x: i63\ncast(f64, x) => cast(f64, cast(i64, x))", "proved"),
        ("var x: i63\ncast(f64, x) => cast(f64, cast(u64, x))", "refuted"),
        ("var x: u32\ncast(f32, cast(int, x)) => cast(f32, cast(i32, x))", "refuted"),
        ("var x: f32\ncast(f32, cast(int, x)) => x", "refuted"),
    ],
)
def test_verdict(text, verdict):
    (rule,) = read_rules(Source("test.rules", f"rule r\n{text}"), ReadOptions()).rules
    assert prove(rule.meaning.instances()).verdict == verdict
