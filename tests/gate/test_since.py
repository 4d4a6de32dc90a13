import pytest

from tests.support.project import OTHER_WRONG, RIGHT, TVM, WRONG, Project

PRODUCT_DIVISION = "rule product_division\n  var x, y: int\n  floormod(x * y, y) => 0\n"
NEEDS_IT = "rule add_nothing\n  var x: int\n  x + 0 => x\n"
EXAMPLE = "  example a + floormod(b * 32 * c, c) => a where a: int, b: int, c: int in [1, 9]\n"


def changes(project, *arguments, status, ref="HEAD"):
    report = project.report(*arguments, "--since", ref, status=status)
    removed = {rule["id"]: "removed" for rule in report["removed"]}
    return {rule["id"]: rule["change"] for rule in report["rules"]} | removed


def test_each_kind_of_change_is_named_and_old_faults_are_left_out(project):
    double = "rule double\n  var x: u8\n  twice(x) => x << 1\n"
    negate = "rule negate\n  var x: i8\n  -(-x) => x\n"
    project.write("lib/isa.rules", "def twice(a: u8) -> u8 = a + a")
    project.write("rules/a.rules", 'use "../lib/isa.rules"', RIGHT, WRONG, double)
    project.write("rules/gone.rules", negate)
    project.write(".gitattributes", "* export-ignore")
    project.commit()
    assert changes(project, "rules", status=0) == {}
    project.edit("lib/isa.rules", "a + a", "a * a")
    project.edit("rules/a.rules", "x + 0", "0 + x")
    project.edit("rules/a.rules", WRONG, "")
    (project.root / "rules/gone.rules").unlink()
    project.write("rules/untracked.rules", OTHER_WRONG, WRONG.replace(" => ", "\n  =>  "))
    status = project.git("status", "--porcelain")
    assert changes(project, "rules", status=1) == {
        "add_zero": "changed",
        "double": "affected",
        "grow": "added",
        "negate": "removed",
    }
    assert project.git("status", "--porcelain") == status


@pytest.mark.slow
def test_a_guard_affects_the_rules_under_it(project):
    project.write("src/rewrite_simplify.cc", TVM)
    project.commit()
    project.edit("src/rewrite_simplify.cc", "x, y, z;\n", "x, y, z;\n\n")
    assert changes(project, ".", status=0) == {}
    project.edit("src/rewrite_simplify.cc", "(x - y), y)", "(x - y), x)")
    assert changes(project, ".", status=1) == {"rewrite_simplify.cc:9": "changed"}
    project.write("src/rewrite_simplify.cc", TVM.replace("IsIndexType(op->dtype)", "true"))
    assert list(changes(project, ".", status=1).values()) == ["affected"] * 4


@pytest.mark.slow
def test_removing_an_earlier_rule_exposes_a_later_one(project):
    earlier = "    TVM_TRY_REWRITE_IF(x * c1 - x, x * (c1 - 1), c1.Eval()->value > 2);\n"
    project.write("rewrite_simplify.cc", TVM.replace("    TVM_TRY_REWRITE((x + y) - y, x);\n", earlier))
    project.commit()
    project.run("verify", ".", status=0)
    project.edit("rewrite_simplify.cc", earlier, "\n")
    expected = {"rewrite_simplify.cc:6": "removed", "rewrite_simplify.cc:7": "affected"}
    assert changes(project, ".", status=1) == expected


def test_a_link_out_of_the_repository_hides_no_change(project):
    (project.root / "a.rules").symlink_to(project.write("../outside.rules", RIGHT))
    project.commit()
    project.write("../outside.rules", WRONG)
    assert changes(project, ".", status=1) == {"halve": "added"}


def test_taking_a_waiver_away_is_a_change(project):
    project.write("a.rules", WRONG + '  waive "for now"')
    project.commit()
    project.write("a.rules", WRONG)
    assert changes(project, ".", status=1) == {"halve": "changed"}


def test_a_release_branch_that_takes_an_example_without_its_rule_fails(project):
    project.write("add.rules", NEEDS_IT)
    project.run("init", status=0)
    project.commit()
    project.git("branch", "release")
    project.write("division.rules", PRODUCT_DIVISION)
    project.commit()
    project.write("add.rules", NEEDS_IT + EXAMPLE)
    project.commit()
    project.run("verify", status=0)
    project.run("verify", "add.rules", status=0)

    project.git("checkout", "--quiet", "release")
    project.git("cherry-pick", "main")
    for since in ([], ["--since", "HEAD~1"], ["--since", "main"]):
        output = project.run("verify", *since, status=1)
        assert "add.rules:4: failed example of add_nothing" in output
        assert "a + floormod(b * 32 * c, c) => a" in output
    assert "division.rules:1: removed product_division" in output
    # Like a wrong rule, an example that already failed is no news.
    project.run("verify", "--since", "HEAD", status=0)

    project.git("cherry-pick", "main~1")
    project.run("verify", "--since", "HEAD~2", status=0)


def test_rules_that_could_not_be_read_then_count_as_added(project):
    project.write("a.rules", WRONG, "rule")
    project.commit()
    project.write("a.rules", WRONG)
    project.write("new/b.rules", RIGHT)
    assert changes(project, "a.rules", "new", status=1) == {"halve": "added", "add_zero": "added"}
    assert "count as added: a.rules:5" in project.run("verify", ".", "--since", "HEAD", status=1)


@pytest.mark.parametrize(
    "ref", ["nowhere", "", "--output=stolen", "-h", "HEAD:a.rules", "HEAD..HEAD", "^HEAD"]
)
def test_a_bad_ref_is_named_and_is_never_an_option(project, ref):
    project.write("a.rules", RIGHT)
    project.commit()
    assert f"--since: {ref!r} is not a" in project.run("verify", ".", f"--since={ref}", status=2)
    assert project.git("status", "--porcelain") == ""


def test_a_missing_history_is_named(project, tmp_path):
    project.write("a.rules", RIGHT)
    assert "needs a git checkout" in project.run("verify", ".", "--since", "HEAD", status=2)
    project.commit()
    project.write("b.rules", WRONG)
    project.commit()
    clone = Project(tmp_path / "clone")
    project.git("clone", "--quiet", "--depth=1", project.root.as_uri(), clone.root)
    message = project.run("verify", str(clone.root), "--since", "HEAD~1", status=2)
    assert "shallow clone" in message
    assert "git fetch --unshallow" in message
    assert changes(project, str(clone.root), status=0) == {}
