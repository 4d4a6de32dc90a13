"""Which files a run reads."""

import pytest

from tests.support.command_line import ruleproof
from tests.support.project import OTHER_WRONG, RIGHT, WRONG, Project

UDEV = 'SUBSYSTEM=="usb", MODE="0666"\n'


def files(project, *arguments):
    return sorted({rule["file"] for rule in project.report(*arguments, status=None)["rules"]})


def test_only_what_git_ignores_and_does_not_track_is_left_out(project):
    project.write(".gitignore", "build/", "*.tmp.rules", "forced/")
    for name in ("a", ".hidden/b", "build/c", "é d.tmp", "forced/e", "forced/f", ".#a", "._a", "env/g"):
        project.write(f"{name}.rules", RIGHT)
    project.write("env/pyvenv.cfg")
    project.git("init", "--quiet")
    project.git("add", "--force", "forced/e.rules")
    assert files(project) == [".hidden/b.rules", "a.rules", "forced/e.rules"]
    assert files(project, "build", "é d.tmp.rules") == ["build/c.rules", "é d.tmp.rules"]


def test_a_nested_repository_has_its_own_ignored_files(project):
    inner = Project(project.root / "inner")
    inner.write("a.rules", RIGHT)
    inner.write("out/b.rules", WRONG)
    inner.write(".gitignore", "out")
    inner.commit()
    project.git("init", "--quiet")
    assert files(project) == ["inner/a.rules"]


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["etc", "./etc/", "etc/*", "**/udev", "**/etc/**", "*/99-*.rules"])
def test_a_foreign_file_names_exclude_and_exclude_leaves_it_out(project, monkeypatch, pattern):
    project.write("a.rules", RIGHT)
    project.write("etc/udev/99-usb.rules", UDEV)
    assert "`exclude`" in project.run("init", status=2)
    project.run("init", "--exclude", pattern, status=0)
    for command in ("verify", "baseline", "lint", "repair"):
        project.run(command, status=0)
    monkeypatch.chdir("etc")
    assert files(project) == ["../a.rules"]


def test_a_mistake_in_a_file_of_ours_does_not_suggest_hiding_it(project):
    project.write("a.rules", RIGHT.replace("=>", "="))
    assert "exclude" not in project.run("verify", status=2)


def test_a_folder_named_like_a_glob_is_no_glob(project):
    project.write("[a]/ruleproof.toml", 'exclude = ["b.rules"]')
    project.write("[a]/a.rules", RIGHT)
    project.write("[a]/b.rules", WRONG)
    assert files(project, "[a]") == ["[a]/a.rules"]
    assert project.failing("[a]/b.rules") == ["halve"]


def test_rules_beside_the_sources_are_named(project):
    project.write("rules/a.rules", RIGHT)
    project.write("later/b.rules", WRONG)
    project.write("ruleproof.toml", 'sources = ["rules"]')
    assert "leaves out 1 .rules file, such as later/b.rules" in project.run("verify", status=0)
    project.write("ruleproof.toml", 'sources = ["rules"]', 'exclude = ["later"]')
    assert "leaves out" not in project.run("verify", status=0)


def test_without_a_configuration_the_folder_or_its_repository_is_checked(project, monkeypatch):
    project.write("rules/a.rules", WRONG)
    project.write("other/b.rules", OTHER_WRONG)
    project.write("docs/page.md")
    project.commit()
    monkeypatch.chdir("other")
    assert project.failing() == ["grow"]
    monkeypatch.chdir("../docs")
    assert project.failing() == ["grow", "halve"]


@pytest.mark.slow
def test_the_shipped_rules_stand_in_only_where_there_is_no_other_and_say_so(project):
    result = ruleproof("verify", "--only", "add_zero")
    assert (result.exit_code, "that ruleproof ships" in result.stderr) == (0, True)
    assert "no rules found" in project.run("verify", "--since", "HEAD", status=2)


CASE = "version 1\nvar x: i32\nexpr x * 3\ninput x = 2\nright {}\n"


@pytest.mark.parametrize("name", ["a.CASE", ".old/a.case", ".a.case", "ignored/a.case"])
def test_replay_runs_every_case(project, name):
    project.write(".gitignore", "ignored")
    project.write("c/a.case", CASE.format(6))
    project.commit()
    project.write(f"c/{name}", CASE.format(7))
    assert "1 failed, 1 passed" in project.run("replay", "c", status=1)


@pytest.mark.slow
def test_replay_works_straight_after_init_and_a_misspelt_corpus_is_an_error(project):
    project.write("a.rules", RIGHT)
    project.run("init", status=0)
    result = ruleproof("replay")
    assert (result.exit_code, "the shipped cases" in result.stderr) == (0, True)
    project.write("ruleproof-corpus/a.case", CASE.format(7))
    assert project.run("replay", status=1).endswith(": 1 failed\n")
    project.edit("ruleproof.toml", "ruleproof-corpus", "corpsu")
    assert "corpsu: no such file" in project.run("replay", status=2)


def test_a_broken_link_among_cases_is_an_error(project):
    project.write("c/a.case", CASE.format(6))
    (project.root / "c/more").symlink_to("../moved")
    assert "c/more: this link leads nowhere" in project.run("replay", "c", status=2)
