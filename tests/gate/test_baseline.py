import json
import os
import shutil

import pytest

from tests.support.files import REPOSITORY
from tests.support.project import HARD, OTHER_WRONG, RIGHT, TVM, WRONG

BASELINE = "ruleproof.baseline"


@pytest.fixture
def adopted(project):
    project.write("a.rules", RIGHT, WRONG)
    project.run("init", status=0)
    return project


def findings(project):
    return json.loads((project.root / BASELINE).read_text())["findings"]


def test_a_known_fault_keeps_its_verdict(adopted):
    halve = adopted.report(status=0)["rules"][1]
    assert (halve["verdict"], halve["status"]) == ("refuted", "baseline")
    assert adopted.failing("--no-baseline") == ["halve"]
    assert "halve" not in adopted.run("verify", status=0)
    assert "refuted halve (in the baseline)" in adopted.run("verify", "--verbose", status=0)


def test_moving_renaming_and_reformatting_change_nothing(adopted):
    adopted.write("a.rules", RIGHT)
    adopted.write("b.rules", "# moved\r\nrule half\r\n\tvar n:i8 # any\r\n\ttruncdiv((n),2)\r\n\t=> n>>1")
    assert adopted.report(status=0)["stale"] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("x >> 1", "x >> 2"), ("i8\n  trunc", "i16\n  trunc"), ("  trunc", "  when x != 3\n  trunc")],
)
def test_a_changed_fault_fails(adopted, old, new):
    adopted.edit("a.rules", old, new)
    assert adopted.failing() == ["halve"]


def test_a_copy_of_a_known_fault_fails_however_the_run_is_narrowed(adopted):
    adopted.commit()
    adopted.write("0.rules", WRONG.replace("halve", "copy"))
    for narrowing in ([], ["0.rules"], ["--only", "copy"], ["--shard", "1/3"], ["--since", "HEAD"]):
        assert adopted.failing(*narrowing) == ["copy"]
    assert adopted.report("--shard", "3/3", status=0)["stale"] == []


def test_a_fixed_fault_is_stale_and_pruning_accepts_nothing_new(adopted):
    adopted.edit("a.rules", "truncdiv", "floordiv")
    assert "a.rules: stale baseline entry (refuted): halve" in adopted.run("verify", status=1)
    adopted.write("b.rules", OTHER_WRONG)
    assert "dropped (refuted): halve" in adopted.run("baseline", "--prune", status=0)
    assert findings(adopted) == []
    assert "b.rules: added (refuted): grow" in adopted.run("baseline", status=0)
    adopted.run("verify", status=0)


def test_what_a_run_leaves_out_is_not_stale(project):
    project.write("a.rules", WRONG.replace("var x: i8", "for T in u8, i8\n  var x: T"))
    project.write("b.rules", RIGHT)
    project.run("init", status=0)
    for narrowing in (["b.rules"], ["--only", "add_zero"], ["--types", "u8"], ["--types", "i8"]):
        assert project.report(*narrowing, status=0)["stale"] == []


@pytest.mark.slow
def test_an_unknown_stays_in_sight_and_excuses_no_other_verdict(project):
    project.write("a.rules", HARD, WRONG)
    assert "1 rule ran out of budget" in project.run("init", "--timeout", "0.01", status=0)
    assert "unknown hard (in the baseline)" in project.run("verify", status=0)
    assert "::warning file=a.rules,line=1," in project.run("verify", "--format", "github", status=0)
    swapped = {"unknown": "refuted", "refuted": "unknown"}
    entries = [entry | {"verdict": swapped[entry["verdict"]]} for entry in findings(project)]
    project.write(BASELINE, json.dumps({"version": 1, "findings": entries}))
    assert project.failing() == ["hard", "halve"]


@pytest.mark.slow
def test_an_imported_fault_is_known_by_its_meaning(project):
    name = "rewrite_simplify.cc"
    project.write(name, TVM)
    project.run("init", status=0)
    before = (project.root / BASELINE).read_text()
    wrong = "    TVM_TRY_REWRITE_IF(x * c1 - x, x, c1.Eval()->value > 2);\n"
    project.write(name, "// a comment\n", TVM.replace(wrong, "").replace("  }\n", f"{wrong}  }}\n"))
    project.run("baseline", status=0)
    assert (project.root / BASELINE).read_text() == before
    project.edit(name, "x * c1 - x, x, c1.", "y*c2-y,\n y, /* scale */ c2.")
    project.run("verify", status=0)
    project.edit(name, "IsIndexType(op->dtype)", "true")
    assert f"{name}:11" in project.failing()


def test_a_changed_definition_fails_the_rule_in_another_file_with_a_warm_cache(project):
    project.write("isa.rules", "def twice(a: u8) -> u8 = a + a")
    project.write("a.rules", 'use "isa.rules"', RIGHT, "rule double\n  var x: u8\n  twice(x) => x << 1")
    project.run("init", status=0)
    assert project.report(status=0)["summary"]["from_cache"] == 2
    project.edit("isa.rules", "a + a", "a * a")
    assert project.failing() == ["double"]
    project.run("baseline", status=0)
    project.edit("isa.rules", "a * a", "a * a * a")
    assert project.failing() == ["double"]


def test_the_file_is_sorted_and_survives_a_failed_write(adopted, monkeypatch):
    adopted.write("a.rules", WRONG, OTHER_WRONG)
    adopted.run("baseline", status=0)
    assert [entry["rule"] for entry in findings(adopted)] == ["grow", "halve"]
    adopted.write("a.rules", RIGHT)
    files = {path: path.read_bytes() for path in adopted.root.iterdir()}

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in adopted.run("baseline", status=2)
    assert {path: path.read_bytes() for path in adopted.root.iterdir()} == files


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"version": 1, "findings": [\n<<<<<<< HEAD', f"{BASELINE}:2:1: error: not a baseline"),
        ('{"version": 2}', "upgrade ruleproof"),
        ('{"version": 1, "findings": [{}]}', "not a baseline"),
        ("[]", "not a baseline"),
        ("", "not a baseline"),
    ],
)
def test_a_damaged_baseline_is_an_error(adopted, text, expected):
    adopted.write(BASELINE, text)
    assert expected in adopted.run("verify", status=2)


def test_only_new_counterexamples_are_saved(adopted):
    adopted.write("b.rules", OTHER_WRONG)
    adopted.run("verify", "--save-cases", "cases", "--no-edge-cases", status=1)
    assert [path.name.split("-")[0] for path in (adopted.root / "cases").iterdir()] == ["grow"]


def test_cases_are_saved_beside_a_waiver_of_the_configuration(project):
    project.write("a.rules", WRONG, OTHER_WRONG)
    project.write("ruleproof.toml", '[[waivers]]\nrule = "grow"\nreason = "never 255"')
    project.run("verify", "--save-cases", "cases", "--no-edge-cases", status=1)
    assert "halve" in {path.name.split("-")[0] for path in (project.root / "cases").iterdir()}


def test_the_files_of_release_0_2_still_work(project):
    shutil.copytree(REPOSITORY / "tests/formats/0.2/project", project.root, dirs_exist_ok=True)
    report = project.report(status=0)
    assert report["stale"] == []
    assert sum(each["status"] == "baseline" for each in report["rules"]) == 6
    assert project.run("merge", "report.json", status=0).endswith("(1 waived, 6 in the baseline)\n")


def test_the_files_of_release_0_1_still_work(project):
    shutil.copytree(REPOSITORY / "tests/formats/0.1/project", project.root, dirs_exist_ok=True)
    report = project.report(status=0)
    assert report["stale"] == []
    assert sum(each["status"] == "baseline" for each in report["rules"] + report["examples"]) == 6
    assert project.run("merge", "report.json", status=0).endswith("(1 waived, 5 in the baseline)\n")
