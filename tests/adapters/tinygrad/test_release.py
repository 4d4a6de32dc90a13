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
USES_PROVED = """\
from tinygrad.dtype import dtypes
from tinygrad.uop.ops import UOp, graph_rewrite
from tinygrad.uop.symbolic import symbolic
from ruleproof.adapters.tinygrad.proved import proved_matcher

if __name__ == "__main__":
    safe = proved_matcher(symbolic, types=["u8", "int"], jobs=1)
    x, i, other = (UOp.variable("x", 0, 200, t, param=True) for t in (dtypes.uint8, dtypes.weakint, dtypes.int16))
    assert graph_rewrite(x - 48 < 10, symbolic) is (x < 58) is not graph_rewrite(x - 48 < 10, safe)
    assert graph_rewrite(i - 48 < 10, safe) is (i < 58)
    assert graph_rewrite(x + 0, safe) is x and graph_rewrite(other + 0, safe) is other + 0
    # The bounds of a product are proved for `weakint`, and not where it wraps.
    assert graph_rewrite((i + 1) * 2 < 1, safe).arg is False
    assert graph_rewrite((x | 1) < 0, safe).arg is False and graph_rewrite(x * x < 0, safe) is (x * x < 0)
    assert graph_rewrite(x.maximum(300), safe) is x.maximum(300)
"""


def test_the_faults_of_the_release_are_found_and_reproduced(release):
    found = report(release, "--run-python", "--types", "u8,i8", "--reproduce", "-j1", status=1)

    def about(text):
        (rule,) = (rule for rule in found["rules"] if text in rule["text"] or text == rule.get("operator"))
        return rule

    for text in ("lambda x,c0,c1: x<(c1-c0)", "x//(c1*c2)", "cast", "+"):
        assert (about(text)["verdict"], about(text)["reproduction"]["status"]) == ("refuted", "reproduced")
    for text in ("floordiv_to_idiv", "x*(c0+c1)),", "floormod", ">>"):
        assert all(r["verdict"] == "proved" for r in found["rules"] if text in (r.get("operator"), *r["text"].split()))
    verdicts = [rule["verdict"] for rule in found["rules"]]
    assert verdicts.count("proved") > 95 and "unknown" not in verdicts
    assert "pm_lower_weak" in {each["function"] for each in found["unread"]}


def test_a_case_fails_on_its_passes_its_ptx_and_as_its_own_test(release, tmp_path):
    (case := tmp_path / "wraps.case").write_text(WRAPS)
    assert "true" in ruleproof("replay", tmp_path, "--against", "tinygrad", "--target", "ptx", status=1).output
    (tmp_path / "test_it.py").write_text(ruleproof("export", case, "--as", "tinygrad", status=0).stdout)
    assert "'True' != 'False'" in run_program(sys.executable, tmp_path / "test_it.py", status=1).stderr


def test_a_matcher_of_proved_rules_fires_only_where_they_are_proved(release, tmp_path):
    (script := tmp_path / "user.py").write_text(USES_PROVED)
    run_program(sys.executable, script)
