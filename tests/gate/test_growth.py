"""What a baseline's entry excuses, once the code around its rule changes."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.project import HARD, OTHER_WRONG, RIGHT, TVM, WRONG

SOURCE, BASELINE = "rewrite_simplify.cc", "ruleproof.baseline"
# Wrong for every c1 above 2.
FAULT = "    TVM_TRY_REWRITE_IF(x * c1 - x, x, c1.Eval()->value >= 2);\n"


def hiding(condition):
    return f"    TVM_TRY_REWRITE_IF(x * c1 - x, x * (c1 - 1), c1.Eval()->value {condition});\n"


def write(project, *rules):
    head, _, _ = TVM.partition("    TVM_TRY")
    project.write(SOURCE, head + "".join(rules) + "  }\n  return ret;\n}\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (["> 9"], [], 1),
        (["> 9"], ["> 99"], 1),
        (["> 9", "== 5"], ["> 9"], 1),
        (["> 9", "== 5"], ["== 5", "> 9"], 0),
        (["> 9"], ["> 9", "== 5"], 0),
        # These hide only inputs at which the rule is right, or does not fire.
        (["> 9", "== 2"], ["> 9"], 0),
        (["< 0"], [], 0),
    ],
)
def test_an_earlier_rule_counts_if_it_hides_a_part_of_the_fault(project, before, after, status):
    write(project, *map(hiding, before), FAULT)
    project.run("init", status=0)
    project.commit()
    write(project, *map(hiding, after), FAULT)
    for options in ([], ["--since", "HEAD"], ["--types", "i32"]):
        assert ("reaches further" in project.run("verify", *options, status=status)) == bool(status)


def test_pruning_accepts_no_growth_and_recording_does(project):
    write(project, hiding("> 9"), FAULT)
    project.run("init", status=0)
    recorded = (project.root / BASELINE).read_text()
    write(project, FAULT)
    project.run("baseline", "--prune", status=0)
    assert (project.root / BASELINE).read_text() == recorded
    assert "added (refuted)" in project.run("baseline", status=0)
    project.run("verify", status=0)


@pytest.mark.parametrize(("more", "status"), [("u8", 0), ("i16", 1)])
def test_a_fault_at_another_type_is_growth(project, more, status):
    project.write("a.rules", WRONG.replace("var x: i8", "for T in u8, i8, i16\n  var x: T"))
    project.run("init", "--types", "i8", status=0)
    project.edit("ruleproof.toml", '"i8"', f'"i8", "{more}"')
    project.run("verify", status=status)


def drop_extents(project):
    """As 0.1.0 wrote it."""
    entries = json.loads((project.root / BASELINE).read_text())["findings"]
    old = [{name: value for name, value in entry.items() if name != "extent"} for entry in entries]
    project.write(BASELINE, json.dumps({"version": 1, "findings": old}))


@pytest.mark.parametrize("is_old", [True, False])
def test_only_an_entry_of_0_1_goes_by_a_former_fingerprint(project, monkeypatch, is_old):
    project.write("a.rules", WRONG)
    project.run("init", status=0)
    former = project.report(status=0)["rules"][0]["fingerprint"]
    if is_old:
        drop_extents(project)
    monkeypatch.setattr("ruleproof.verification.fingerprint.former", lambda rule, present: former)
    project.edit("a.rules", ">> 1", ">> 2")
    output = project.run("verify", status=0 if is_old else 1)
    assert ("does not say how far 1 finding" in output) == is_old
    project.run("baseline", "--prune", status=0)
    assert former not in (project.root / BASELINE).read_text()
    project.run("verify", status=0 if is_old else 1)


@pytest.mark.slow
@pytest.mark.parametrize("mended", [WRONG.replace("truncdiv", "floordiv"), ""])
def test_a_mended_fault_cannot_return(project, mended):
    project.write("a.rules", RIGHT, WRONG)
    project.run("init", status=0)
    project.commit()
    project.write("a.rules", RIGHT, mended)
    for narrowing in (["--since", "HEAD"], ["a.rules"], ["--types", "i8"]):
        assert "baseline --prune" in project.run("verify", *narrowing, status=1)
    assert "::error title=The baseline is stale" in project.run("verify", "--format", "github", status=1)
    junit = ElementTree.fromstring(project.run("verify", "--format", "junit", status=1))
    assert (junit.get("failures"), len(junit.findall(".//failure"))) == ("1", 1)
    for number in (1, 2):
        project.run("verify", "--shard", f"{number}/2", "--report", f"json=../{number}.json", status=None)
    project.run("merge", "../1.json", "../2.json", status=1)
    project.run("baseline", "--prune", status=0)
    project.run("verify", status=0)
    project.write("a.rules", RIGHT, WRONG)
    assert project.failing() == ["halve"]


def test_a_fault_that_is_waived_or_has_moved_out_of_sight_fails_nothing(project):
    project.write("a.rules", RIGHT, WRONG, OTHER_WRONG)
    project.run("init", status=0)
    project.write("a.rules", RIGHT, f'{OTHER_WRONG}  waive "never 255"')
    project.write("b.rules", WRONG)
    assert project.report(status=0)["stale"] == []
    project.run("verify", "a.rules", status=0)
    assert "dropped (refuted): grow" in project.run("baseline", "--prune", status=0)


def test_an_unknown_that_one_machine_decides_is_not_stale(project):
    project.write("a.rules", HARD, RIGHT)
    project.run("init", "--timeout", "0.01", status=0)
    hard, right = (rule["fingerprint"] for rule in project.report(status=0)["rules"])
    project.write("a.rules", RIGHT)
    project.run("verify", status=1)
    project.edit(BASELINE, hard, right)
    project.run("verify", status=0)
