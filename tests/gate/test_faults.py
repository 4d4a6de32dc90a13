"""Full disks, huge values and damaged files."""

import json
import os
import resource
from functools import partial

import pytest

import ruleproof as api
from ruleproof.report.formats import FORMATS
from tests.support.command_line import SCRIPT, ruleproof, run_program
from tests.support.files import contents
from tests.support.project import RIGHT, WRONG

pytestmark = pytest.mark.slow

DEEP = "[" * 100_000


def command(*arguments, limit=None, **options):
    """`limit` is the size beyond which no file can grow."""
    cap = limit and partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
    done = run_program(SCRIPT, *arguments, status=None, preexec_fn=cap, **options)
    assert "Traceback" not in done.stderr and "Exception ignored" not in done.stderr, done.stderr
    return done


@pytest.mark.parametrize(
    "arguments",
    [
        ["init", "--no-cache"],
        ["verify", "--no-cache", "--report", "html=old.html"],
        ["verify", "--no-cache", "--save-cases", "."],
        ["repair", "a.rules", "--no-cache", "--write"],
    ],
)
def test_a_full_disk_leaves_every_file_as_it_was(project, arguments):
    project.write("a.rules", WRONG)
    project.write("old.html", "an earlier report")
    before = contents(project.root)
    done = command(*arguments, limit=40)
    assert (done.returncode, "cannot write" in done.stderr) == (2, True), done.stderr
    assert contents(project.root) == before


@pytest.mark.parametrize("arguments", [["--types", "nonsense"], ["--nonsense"], ["gone.rules"]])
def test_a_failed_run_leaves_no_report_to_merge(project, arguments):
    project.write("a.rules", RIGHT)
    project.run("verify", "--report", "json=out.json", status=0)
    project.run("merge", "out.json", "--report", "json=out.json", status=0)
    project.run("verify", "--report=json=out.json", "--help", status=0)
    project.run("merge", "out.json", status=0)
    project.run("verify", *arguments, "--report=json=out.json", "--report", "json=a.rules", status=2)
    assert [path.name for path in project.root.iterdir()] == ["a.rules"]


def test_a_report_may_go_to_a_descriptor_or_through_a_link(project):
    project.write("a.rules", RIGHT)
    (project.root / "link").symlink_to("real.json")
    with (project.root / "log").open("a") as log:
        command("verify", "--report", "json=/dev/stdout", "--report", "json=link", stdout=log)
    assert '1 proved\n{"version": 1' in (project.root / "log").read_text()
    assert (project.root / "link").is_symlink()
    project.run("merge", "real.json", status=0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    "arguments", [["verify"], ["verify", "--format", "sarif"], ["lint"], ["--help"], ["explain", "a.rules:1"]]
)
def test_a_full_stdout_is_an_error(project, arguments):
    project.write("a.rules", RIGHT)
    with open("/dev/full", "w") as full:
        done = command(*arguments, stdout=full)
    assert (done.returncode, "No space left" in done.stderr) == (2, True)


def test_a_huge_value_reaches_every_format_and_command(project):
    product = f" * {'9' * 399}" * 15
    project.write("a.rules", f"rule huge\n  var x: int\n  x{product} => x")
    project.run("verify", *(f"--report={form}={form}" for form in FORMATS), "--save-cases", "c", status=1)
    assert "refuted huge" in project.run("merge", "json", status=1)
    assert "refuted" in project.run("explain", "a.rules:1", status=None)
    assert api.verify("a.rules").rules[0].counterexample["lhs"].bit_length() > 15_000


@pytest.mark.parametrize("seconds", ["5000", "1e300"])
def test_a_budget_beyond_32_bits(project, seconds):
    project.write("a.rules", "rule hard\n  var x, y: u6\n  (x | y) * (x & y) + (x & ~y) * (~x & y) => x * y")
    assert project.run("verify", "--timeout", seconds, "--no-cache", status=0).endswith("1 proved\n")
    assert api.verify("a.rules", timeout=float(seconds)).passed


def test_deep_nesting_is_bad_input(project):
    project.write("a.rules", RIGHT)
    assert "nested too deeply" in project.run("merge", str(project.write("deep.json", DEEP)), status=2)
    for config in ('baseline = "deep.json"', f"sources = {DEEP}"):
        project.write("ruleproof.toml", config)
        assert "nested too deeply" in project.run("verify", status=2)


@pytest.mark.parametrize(
    "value", [5, "a", [[]], {"a": None}, json.loads("[" * 600 + "]" * 600)], ids=range(5)
)
def test_a_report_with_a_field_of_another_shape_gives_no_traceback(project, value):
    project.write("a.rules", RIGHT, WRONG)
    whole = project.report(status=1)
    outputs = [f"--report={form}=../{form}" for form in FORMATS]
    for fields in (*whole["rules"], whole["rules"][1]["counterexample"], whole["summary"], whole):
        for name, right in list(fields.items()):
            fields[name] = value
            project.write("odd.json", json.dumps(whole))
            fields[name] = right
            result = ruleproof("merge", "odd.json", "-v", *outputs)
            assert isinstance(result.exception, SystemExit), (name, result.exception)
