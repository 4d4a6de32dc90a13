import sys

import pytest

from tests.support.command_line import report, ruleproof, run_program

pytestmark = pytest.mark.slow

WRAPS = """\
version 1
var x: u32
expr x - 48 < 10
input x = 40
right false
"""
OWN = """\
from tinygrad.dtype import dtypes
from tinygrad.uop.ops import Ops, PatternMatcher, UPat
x, c, d = UPat.var("x"), UPat.cvar("c"), UPat.cvar("d")
own = PatternMatcher([
  (x + 0, lambda x: x),
  (x + 7, lambda x: x),
  (x + c < d, lambda x,c,d: x < d.arg - c.arg),
  (UPat(Ops.CMPLT, name="x"), lambda x: x.const_like(x.vmin) if x.vmin == x.vmax else None),
  (x // c, lambda x,c: x.const_like(0) if 0 <= x.vmin and x.vmax < c.arg else None),
  (UPat.var("x", dtypes.uint8).cast().cast(dtypes.uint8), lambda x: x),
  (UPat(Ops.MUL, src=(UPat(), UPat.const(0)), name="x"), lambda x: x.const_like(0)),
  (x | 1, lambda x: x.const_like(1) if 0 <= x.vmin and x.vmax < 2 and (x + x).vmax < 9 else None),
])
"""
USES_PROVED = """\
from tinygrad.dtype import dtypes
from tinygrad.own import own
from tinygrad.uop.ops import UOp
from ruleproof.adapters.tinygrad.proved import proved_matcher

if __name__ == "__main__":
    safe = proved_matcher(own, types=["u8", "int"], jobs=1)
    types = dtypes.uint8, dtypes.weakint, dtypes.int16
    x, i, wide = (UOp.variable("x", 0, 200, t, param=True) for t in types)
    assert len(safe.patterns) == 7
    assert safe.rewrite(x + 0) is x and safe.rewrite(i + 48 < 60) is (i < 12)
    assert safe.rewrite(i * 2 < 0).arg is False and safe.rewrite(x // 201).arg == 0
    # A type not asked for, a wrong rule, a wrong type, bounds that wrap, a constant that does not fit.
    wrong = wide + 0, i + 7, x + 100 < 150, x * 2 < 0, x // 257
    assert safe.rewrite(x.cast(dtypes.weakint).cast(x.dtype)) is x and safe.rewrite(x * 0).arg == 0
    # A wrong type inside the pattern, a vector, and `Invalid`.
    untried = x.cast(dtypes.bool).cast(x.dtype), UOp.stack(x, x) + 0, x.valid(i < 3) * 0
    # It takes the bounds of a sum that it builds, which may wrap.
    built = UOp.variable("b", 0, 1, dtypes.uint8, param=True) | 1
    for node in (*wrong, *untried, built):
        assert own.rewrite(node) is not None and safe.rewrite(node) is None, node
"""


def test_the_faults_of_the_release_are_found_and_reproduced(release):
    found = report(release, "--run-python", "--types", "u8,i8", "--reproduce", "-j1", status=1)

    def about(text):
        (rule,) = (
            rule
            for rule in found["rules"]
            if text == rule.get("operator") or (len(text) > 4 and text in rule["text"])
        )
        return rule

    for text in ("lambda x,c0,c1: x<(c1-c0)", "x//(c1*c2)", "cast", "+"):
        assert (about(text)["verdict"], about(text)["reproduction"]["status"]) == ("refuted", "reproduced")
    for text in ("floordiv_to_idiv", "lambda x,c0,c1: x*(c0+c1)", "<", ">>"):
        assert about(text)["verdict"] == "proved"
    verdicts = [rule["verdict"] for rule in found["rules"]]
    assert verdicts.count("proved") > 95 and "unknown" not in verdicts
    assert "pm_lower_weak" in {each["function"] for each in found["unread"]}


def test_a_case_fails_on_its_passes_its_ptx_and_as_its_own_test(release, tmp_path):
    (case := tmp_path / "wraps.case").write_text(WRAPS)
    assert (
        "true" in ruleproof("replay", tmp_path, "--against", "tinygrad", "--target", "ptx", status=1).output
    )
    (tmp_path / "test_it.py").write_text(ruleproof("export", case, "--as", "tinygrad", status=0).stdout)
    assert "'True' != 'False'" in run_program(sys.executable, tmp_path / "test_it.py", status=1).stderr


def test_a_matcher_of_proved_rules_fires_only_where_they_are_proved(with_rules, tmp_path):
    with_rules(OWN)
    (script := tmp_path / "user.py").write_text(USES_PROVED)
    run_program(sys.executable, script)
