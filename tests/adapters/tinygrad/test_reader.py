import re
from pathlib import Path

import pytest

import ruleproof as api
from ruleproof.adapters.tinygrad.checkout import checkouts
from ruleproof.adapters.tinygrad.reader import read
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.types import BOOL
from tests.support.command_line import report, ruleproof

OWN_RULES = Path(__file__).with_name("own_rules.txt").read_text()
LABEL = re.compile(r"# ((?:proved|refuted|bounded|conditional|unsupported)[\w, ]*)(?:: (.*))?$")
HELPED = """\
from tinygrad.dtype import dtypes
from tinygrad.uop.ops import PatternMatcher, UPat
def twice(x): return x + x
own = PatternMatcher([
  (UPat.var("x", dtypes.uint8) * 2, lambda x: twice(x)),
  (UPat.var("x", dtypes.uint8) * 3, lambda x: x),
])
"""


@pytest.fixture
def broken(tmp_path):
    """A checkout that leaves a mark when it is imported, and then fails."""
    (tmp_path / "tinygrad/uop").mkdir(parents=True)
    (tmp_path / "tinygrad/__init__.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n1 / 0\n")
    (tmp_path / "tinygrad/uop/ops.py").write_text("# tinygrad\nclass UPat:\n  def _min_max(self): pass\n")
    (tmp_path / "own.rules").write_text("rule same\n  var x: i8\n  x + 0 => x\n")
    return tmp_path


@pytest.mark.parametrize("command", ["verify", "lint", "repair", "init"])
def test_nothing_is_imported_without_leave_and_nothing_passes(broken, command):
    assert "--run-python" in ruleproof(command, broken, status=2).output
    assert not (broken / "ran").exists()


def test_it_can_be_left_out_or_asked_for_in_python(broken, monkeypatch):
    monkeypatch.chdir(broken)
    ruleproof("verify", ".", "--exclude", "tinygrad", status=0)
    with pytest.raises(api.InputError, match="--run-python"):
        api.verify(broken)
    assert not (broken / "ran").exists()


@pytest.mark.slow
def test_a_checkout_that_does_not_import_is_told(broken):
    (broken / "ruleproof.toml").write_text("run-python = true\n")
    assert (
        "does not import: ZeroDivisionError: division by zero (__init__.py:2)"
        in ruleproof("verify", broken, status=2).output
    )
    with pytest.raises(api.InputError, match="does not import"):
        api.verify(broken, run_python=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "told"),
    [("import os; os._exit(0)", "ended without an answer"), ("raise KeyboardInterrupt", "KeyboardInterrupt")],
)
def test_a_checkout_that_ends_its_process_is_told(broken, code, told):
    (broken / "tinygrad/__init__.py").write_text(code)
    output = ruleproof("verify", broken, "--run-python", status=2).output
    assert told in output and "Traceback" not in output


@pytest.mark.slow
def test_joined_matchers_and_bounds_of_other_operations_have_records(with_rules):
    package = with_rules(HELPED + "apart = PatternMatcher([(UPat.var('x') + 1, lambda x: x)])\n").parent
    ops = (package / "uop/ops.py").read_text()
    last = "    return self.dtype.min, self.dtype.max\n"
    (package / "uop/ops.py").write_text(
        ops.replace(last, f"    if self.op in GroupOp.Movement: return 0, 0\n{last}")
    )
    with (package / "uop/divandmod.py").open("a") as file:
        file.write("from tinygrad.own import own\ndiv_and_mod_symbolic += own\n")
    files = (package / name for name in ("own.py", "uop/ops.py", "uop/divandmod.py"))
    (checkout,) = checkouts(list(files), is_one_file=False)
    reading = read(checkout, ReadOptions(frozenset([BOOL]), run_python=True))
    assert [rule.id for rule in reading.rules if rule.id.startswith("own")] == ["own.py:5", "own.py:6"]
    assert [each.function for each in reading.unread if each.file.endswith("own.py")] == ["apart"]
    assert {"reshape", "flip"} <= {rule.operator for rule in reading.rules}


@pytest.mark.slow
def test_each_rule_is_found_to_be_what_its_comment_says(with_rules):
    found = report(with_rules(OWN_RULES), "--run-python", "--types", "u8,int,f32,bool", "-j1", status=1)[
        "rules"
    ]
    labels = {n: label for n, line in enumerate(OWN_RULES.split("\n"), 1) if (label := LABEL.search(line))}
    verdicts = {n: ", ".join(rule["verdict"] for rule in found if rule["line"] == n) for n in labels}
    assert verdicts == {n: label[1] for n, label in labels.items()}
    for rule in found:
        assert (labels[rule["line"]][2] or "") in (rule["reason"] or "")


@pytest.mark.slow
def test_an_edit_of_a_helper_is_a_change(project, with_rules):
    path = with_rules(HELPED, project.root)
    project.commit()
    with_rules(HELPED.replace("x + x", "x + x + x"), project.root)
    found = report(path, "--run-python", "--types", "u8", "--since", "HEAD", "-j1", status=1)["rules"]
    assert [(rule["line"], rule["verdict"]) for rule in found if rule["change"] == "affected"] == [
        (5, "refuted")
    ]
