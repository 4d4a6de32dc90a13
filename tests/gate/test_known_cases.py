"""A project's corpus: the compiler that it runs on, and the failures that the baseline expects."""

import json
import sys

import pytest

from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.adapters.tvm import driver
from tests.support.command_line import ruleproof, run_program
from tests.support.files import REPOSITORY, tvm_visitor
from tests.support.project import WRONG

RIGHT_COMPILER = (REPOSITORY / "examples/compiler.py").read_text()
WRONG_COMPILER = RIGHT_COMPILER.replace('SHIFTS = ("floordiv",', 'SHIFTS = ("truncdiv",')
# The first is a fault that the installed TVM has, and the second one that it has not.
TVM_RULES = """PVar<PrimExpr> b1, lanes;
TVM_TRY_REWRITE_IF(div(ramp(b1, c1, lanes), broadcast(c2, lanes)), ramp(div(b1, c2), div(c1, c2), lanes),
                   c2.Eval()->value > 0 && c1.Eval()->value % c2.Eval()->value == 0);
TVM_TRY_REWRITE(div(x - y, z), div(x, z));"""

pytestmark = pytest.mark.slow


def statuses(project, *options, status):
    return [
        c["status"]
        for c in json.loads(project.run("replay", "--format", "json", *options, status=status))["cases"]
    ]


@pytest.fixture
def with_command(project):
    project.write("a.rules", WRONG)
    project.write("tools/c c.py", WRONG_COMPILER)
    project.run("init", status=0)
    project.edit(
        "ruleproof.toml", "version = 1", f"version = 1\ncompiler = \"'{sys.executable}' 'tools/c c.py'\""
    )
    project.run("verify", "--save-cases", "ruleproof-corpus", status=0)
    return project


def test_a_recorded_fault_fails_as_expected_until_it_is_fixed_and_then_guards(with_command, monkeypatch):
    project = with_command
    monkeypatch.chdir(project.root / "tools")
    assert statuses(project, status=0) == ["known"]
    assert statuses(project, "--no-baseline", status=1) == ["failed"]
    assert statuses(project, "--against", "ruleproof", status=0) == ["passed"]
    project.write("tools/c c.py", "import sys; sys.exit(3)")
    assert statuses(project, status=1) == ["failed"]
    project.write("tools/c c.py", RIGHT_COMPILER)
    assert statuses(project, status=1) == ["fixed"]
    assert statuses(project, "--prune", status=0) == ["passed"]
    project.run("baseline", status=0)
    project.write("tools/c c.py", WRONG_COMPILER)
    assert statuses(project, "--prune", status=1) == ["failed"]


def test_mending_the_rule_makes_its_case_a_guard(with_command):
    with_command.edit("a.rules", "truncdiv", "floordiv")
    with_command.run("baseline", "--prune", status=0)
    assert statuses(with_command, status=1) == ["failed"]


def test_any_failure_can_be_recorded(with_command):
    project = with_command
    project.write(
        "ruleproof-corpus/own.case", "version 1\nvar x: i16\nexpr truncdiv(x, 4)\ninput x = -1\nright 0"
    )
    assert statuses(project, status=1) == ["known", "failed"]
    assert statuses(project, "--record", status=0) == ["known", "known"]
    project.run("verify", status=0)
    assert (
        "2 xfailed"
        in run_program(sys.executable, "-m", "pytest", "-q", "--ruleproof", "ruleproof-corpus").stdout
    )
    project.write("tools/c c.py", RIGHT_COMPILER)
    assert statuses(project, status=1) == ["fixed", "fixed"]


def test_a_project_that_gates_tvm_tests_tvm(project, toolchain, monkeypatch):
    toolchain(TVM.find(), TVM.package)
    tvm_visitor(project.root, "Div", TVM_RULES)
    project.run("init", status=0)
    saving = ruleproof("verify", "--save-cases", "ruleproof-corpus", status=0)
    assert "note: 1 of them may pass" in saving.stderr
    seen, unseen = sorted((project.root / "ruleproof-corpus").iterdir())
    assert "status reproduced on apache-tvm 0.26.0\npass rewrite_simplify\n" in seen.read_text()
    assert "status not reproduced on apache-tvm" in unseen.read_text()
    assert "this test may pass" in project.run("export", unseen, status=0)
    assert project.run("replay", status=0) == "apache-tvm 0.26.0: 1 known, 1 passed\n"

    fuzzed = json.loads(
        project.run(
            "fuzz", "--seed", 1, "--rounds", 1, "-j", 1, "--types", "i32", "--format", "json", status=None
        )
    )
    assert [known["from"] for known in fuzzed["known"] if known["cause"] == "rule rewrite_simplify.cc:7"] == [
        "the baseline"
    ]

    monkeypatch.setattr(driver, "TOOLCHAIN", TVM._replace(find=lambda: None))
    assert "testing TVM needs TVM" in project.run("replay", status=2)
