"""What each command does with a rule that has poison."""

import pytest

from tests.support.command_line import report, ruleproof
from tests.support.files import rule_file

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_cache")]

RIGHT = "use poison; rule right; var x: i32 or poison; when x > 0; x < add_nsw(x, 1) => true"
WRONG = "rule wrong; var v: f16[2] or poison; abs(freeze(v)) => freeze(abs(v))"


def test_it_is_not_loaded(tmp_path):
    result = ruleproof(
        "simplify", "y < y + 1", "--var", "y: i32 in [1, 0x7fffffff]", "--rules", rule_file(tmp_path, RIGHT)
    )
    assert (result.stdout, result.stderr) == ("y < y + 1\n", "note: with poison, and so not loaded: right\n")


def test_advice_passes_it_over_and_says_so(tmp_path):
    path = rule_file(tmp_path, f"{RIGHT}; {WRONG}")
    assert "2 rules with poison: checked only for never firing" in ruleproof("lint", path, status=0).output
    assert "no repair is sought for poison" in ruleproof("repair", path, status=1).output
    assert "it has poison or choices" in ruleproof("export", path, "--as", "tvm", status=1).output
    saved = ruleproof("verify", path, "--save-cases", tmp_path / "cases", "--reproduce", status=1)
    assert "no case is saved for wrong: a case cannot hold poison" in saved.output


def test_reports_show_it_as_written(tmp_path):
    path = rule_file(tmp_path, WRONG)
    shown = ruleproof("explain", f"{path}:1").output
    assert "rule     abs(freeze(v)) => freeze(abs(v))" in shown
    assert "abs(v) = [poison, 0.0]" in shown or "abs(v) = [0.0, poison]" in shown
    assert "(check-sat)" in ruleproof("explain", f"{path}:1", "--smt").output
    assert "poison" in report(path, status=1)["rules"][0]["counterexample"]["values"]["v"]
    for form in ("html", "sarif", "junit"):
        assert "poison" in ruleproof("verify", path, "--format", form, status=1).stdout


def test_a_baseline_knows_it_whatever_its_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule_file(tmp_path, WRONG)
    (tmp_path / "ruleproof.toml").write_text('sources = ["my.rules"]\nbaseline = "known.json"\n')
    ruleproof("baseline", status=0)
    rule_file(tmp_path, WRONG.replace("(v)", "(w)").replace(" v:", " w:"))
    ruleproof("verify", status=0)
    rule_file(tmp_path, WRONG.replace("=> freeze(abs(v))", "=> abs(v)"))
    ruleproof("verify", status=1)


def test_it_may_have_no_example(tmp_path):
    path = rule_file(tmp_path, f"{RIGHT}; example 1 => 1")
    assert "cannot have an example" in ruleproof("verify", path, status=2).output
