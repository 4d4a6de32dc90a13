"""The hook, the CMake snippet, the pytest plugin and the action, each run by its own tool."""

import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml

from tests.support.command_line import run_program
from tests.support.files import REPOSITORY
from tests.support.project import OTHER_WRONG, RIGHT, WRONG, Project, guide_block

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
CASE = "version 1\nvar x: i32\nexpr x * 3\ninput x = 2\nright {}\n"


@pytest.fixture
def adopted(project):
    project.write("rules/a.rules", RIGHT, WRONG)
    project.run("init", status=0)
    project.commit()
    return project


def shell(*command, status, **variables):
    done = run_program(*command, status=None, stderr=subprocess.STDOUT, env=os.environ | variables)
    assert (done.returncode == 0) == (status == 0), done.stdout
    return done.stdout


def test_the_hook_stops_a_commit_with_a_new_fault(adopted, tmp_path, monkeypatch):
    hooks = Project(tmp_path / "hooks")
    hooks.write(".pre-commit-hooks.yaml", (REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    hooks.commit()
    config = yaml.safe_load(guide_block("yaml", "hooks:"))
    config["repos"][0] |= {"repo": str(hooks.root), "rev": hooks.git("rev-parse", "HEAD")}
    # The ruleproof under test, and not a fresh installation.
    config["repos"][0]["hooks"][0]["language"] = "system"
    adopted.write(".pre-commit-config.yaml", yaml.safe_dump(config))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    shell("pre-commit", "install", status=0)
    adopted.commit()
    adopted.write("rules/b.rules", OTHER_WRONG)
    adopted.git("add", "--all")
    assert "rules/b.rules:1: refuted grow" in shell("git", "commit", "--message=Add", status=1)
    assert adopted.git("rev-list", "--count", "HEAD") == "2"


def test_the_cmake_snippet_stops_the_build(adopted, toolchain):
    toolchain(shutil.which("cmake"), "cmake")
    adopted.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(compiler NONE)",
        "add_custom_target(my_compiler ALL COMMAND ${CMAKE_COMMAND} -E touch built)",
        guide_block("cmake", "ruleproof"),
    )
    built = adopted.root / "../build/built"
    shell("cmake", "-S", ".", "-B", "../build", status=0)
    shell("cmake", "--build", "../build", status=0)
    built.unlink()
    adopted.write("rules/b.rules", OTHER_WRONG)
    assert "rules/b.rules:1: refuted grow" in shell("cmake", "--build", "../build", status=1)
    assert not built.exists()


def test_pytest_collects_each_rule_and_case(adopted):
    example = "rule sub_zero\n  var x: i8\n  x - 0 => x\n  example (a + 0) - 0 => {} where a: i8\n"
    adopted.write("rules/b.rules", OTHER_WRONG, example.format("a"))
    adopted.write("rules/more/c.rules", example.format("a + 1"))
    adopted.write("ruleproof-corpus/good.case", CASE.format(6))
    adopted.write("ruleproof-corpus/bad.case", CASE.format(7))
    adopted.write("broken.rules", "rule")
    command = ["pytest", "--ruleproof", "--junitxml=out.xml", "--continue-on-collection-errors"]
    output = shell(*command, status=1)
    tests = ElementTree.parse("out.xml").iter("testcase")
    assert sorted((test.get("name"), *(child.tag for child in test)) for test in tests) == [
        ("add_zero",),
        ("bad", "failure"),
        ("broken.rules", "error"),
        ("good",),
        ("grow", "failure"),
        ("halve", "skipped"),
        ("sub_zero",),
        ("sub_zero", "failure"),
    ]
    assert "x = 255" in output
    assert "the right value is 7" in output
    assert "Traceback" not in output
    assert "no tests ran" in shell("pytest", status=5)


def test_the_action_and_the_guides_workflow_are_well_formed(project, toolchain):
    tools = f"{REPOSITORY / '.actionlint/bin'}{os.pathsep}{os.environ['PATH']}"
    actionlint = toolchain(shutil.which("actionlint", path=tools), "actionlint")
    toolchain(shutil.which("shellcheck", path=tools), "shellcheck")
    shutil.copy(REPOSITORY / "action.yml", project.root)
    shell("check-jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml", status=0)
    workflow = guide_block("yaml", "jobs:").replace("OWNER/ruleproof@REF", "./")
    project.write(".github/workflows/guide.yml", workflow)
    # actionlint reads no steps of an action, so they are given to it as those of a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    project.write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    project.commit()
    shell(actionlint, status=0, PATH=tools)


def test_the_actions_scripts_report_save_and_replay(adopted, tmp_path):
    home = tmp_path / "runner/ruleproof"
    home.mkdir(parents=True)
    (home / "venv").symlink_to(sys.prefix)
    (home / "cache").symlink_to(os.environ["RULEPROOF_CACHE"])
    runner = {
        "RUNNER_TEMP": str(home.parent),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_SHA": adopted.git("rev-parse", "HEAD"),
        "SINCE": "HEAD",
    }

    def step(name, status):
        (script,) = [step["run"] for step in ACTION["runs"]["steps"] if step.get("id") == name]
        return shell("bash", "-eo", "pipefail", "-c", script, status=status, **runner)

    assert "nothing was replayed" in step("replay", status=0)
    adopted.write("rules/b.rules", OTHER_WRONG)
    output = step("verify", status=1)
    assert "::error file=rules/b.rules,line=1," in output
    assert "This checkout is a merge" in output
    assert (tmp_path / "summary").read_text().startswith("## ruleproof: 1 failure")
    reports = {path.name for path in (home / "reports").iterdir()}
    assert reports == {"report.html", "report.json", "report.sarif", "junit.xml", "cases"}
    shutil.copytree(home / "reports/cases", "ruleproof-corpus")
    adopted.write("ruleproof-corpus/bad.case", CASE.format(7))
    assert "1 failed, 1 passed" in step("replay", status=1)


def test_pytest_leaves_out_what_verify_does_and_fails_on_a_stale_entry(adopted):
    adopted.write(".gitignore", "out")
    adopted.write("out/a.rules", OTHER_WRONG)
    assert "1 passed, 1 xfailed" in shell("pytest", "--ruleproof", status=0)
    assert "refuted: grow" in shell("pytest", "--ruleproof", "out/a.rules", status=1)
    adopted.edit("rules/a.rules", "truncdiv", "floordiv")
    assert "stale baseline entry: halve" in shell("pytest", "--ruleproof", status=1)


def test_the_action_tells_its_python_where_its_library_is(project, tmp_path):
    python = project.write("tool cache/bin/python", '#!/bin/sh\necho "found $LD_LIBRARY_PATH"; exit 1')
    python.chmod(0o755)
    steps = {step.get("id"): step for step in ACTION["runs"]["steps"]}
    runner = {"PYTHON": str(python), "GITHUB_OUTPUT": str(tmp_path / "output"), "LD_LIBRARY_PATH": "/own"}
    libraries = f"{python.parents[1]}/lib:/own"
    assert shell("bash", "-ec", steps["install"]["run"], status=1, **runner) == f"found {libraries}\n"
    assert (tmp_path / "output").read_text() == f"libraries={libraries}\n"
    for name in ("verify", "replay"):
        assert steps[name]["env"]["LD_LIBRARY_PATH"] == "${{ steps.install.outputs.libraries }}"
