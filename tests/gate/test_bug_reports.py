import sys
from pathlib import Path

import pytest

from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from tests.support.command_line import ruleproof, run_program
from tests.support.files import contents, rule_file, tvm_visitor

pytestmark = pytest.mark.usefixtures("in_empty_folder")

# The installed TVM has the first fault, and not the second.
RULES = """TVM_TRY_REWRITE(floordiv(x, c2) == c1 && floormod(x, c2) < 0, c1 * c2 <= x && x < c1 * c2);
TVM_TRY_REWRITE(x < y && y < z, x < z);"""


@pytest.mark.slow
def test_a_reproduced_cause_gets_a_report_whose_reproducer_fails(tmp_path, toolchain):
    toolchain(TVM.find(), TVM.package)
    path = tvm_visitor(tmp_path, "And", RULES)
    options = (path.name, "--types", "i32", "--jobs", 1, "--to", "out")
    text = ruleproof("bug-report", *options, status=0).stdout
    assert "no report of tvm-rewrite_simplify.cc-7: not reproduced on apache-tvm" in text
    [folder] = Path("out").iterdir()
    assert (folder.name, sorted(contents(folder))) == (
        "tvm-negative-divisor",
        ["fix.patch", "report.md", "reproducer.py"],
    )
    said = (folder / "report.md").read_text()
    assert (
        "apache-tvm" in said and "\nright    " in said and "\nwrong    " in said and str(tmp_path) not in said
    )
    assert "import ruleproof" not in (folder / "reproducer.py").read_text()
    assert (
        "rewrite_simplify made" in run_program(sys.executable, "reproducer.py", cwd=folder, status=1).stderr
    )

    (folder / "report.md").write_text("my notes")
    assert "--force" in ruleproof("bug-report", *options, status=2).stderr
    assert (folder / "report.md").read_text() == "my notes"
    run_program("git", "apply", folder / "fix.patch")
    ruleproof("verify", *options[:5], "--only", "*:6", "--accept", "overflow", status=0)


def test_a_rule_of_no_compiler_gets_none(tmp_path):
    path = rule_file(tmp_path, "rule r; var x: u8; x + 1 => x")
    assert "no compiler can be run for 1 finding" in ruleproof("bug-report", path, status=1).stdout
    assert not Path("bug-reports").exists()
