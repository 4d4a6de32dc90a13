"""--since sees a change in anything that a verdict depends on."""

from types import SimpleNamespace

import pytest

from ruleproof.gate import baseline, history
from ruleproof.ir.rule import Unread
from ruleproof.readers import discovery
from ruleproof.support import shipped
from tests.gate.test_since import EXAMPLE, NEEDS_IT, PRODUCT_DIVISION, changes
from tests.support.project import OTHER_WRONG, RIGHT, TVM, WRONG, Project

DOUBLE = "rule double\n  var x: u8\n  twice(x) => x << 1\n"
TWICE, SQUARE = "def twice(a: u8) -> u8 = a + a", "def twice(a: u8) -> u8 = a * a"
WAIVER = '[[waivers]]\nrule = "halve"\nreason = "why"'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ('types = ["u8"]', "", {"halve": "affected"}),
        ('types = ["u8"]', None, {"halve": "affected"}),
        (WAIVER, "", {"halve": "changed"}),
        ('exclude = ["b"]', "", {"halve": "added"}),
        ('sources = ["a"]', 'sources = ["a", "b"]', {"halve": "added"}),
        ("", "timeout = 9", {"add_zero": "affected", "halve": "affected"}),
        ("broken", "", {"add_zero": "added", "halve": "added"}),
        ("", "jobs = 1 # and a comment", {}),
    ],
)
def test_the_configuration(project, before, after, expected):
    project.write("a/a.rules", RIGHT)
    project.write("b/b.rules", WRONG.replace("var x: i8", "for T in u8, i8\n  var x: T"))
    config = project.write("ruleproof.toml", before)
    project.commit()
    config.unlink() if after is None else config.write_text(after)
    assert changes(project, status=1 if expected else 0) == expected


@pytest.mark.slow
def test_an_option_holds_on_both_sides(project):
    project.write("rewrite_simplify.cc", TVM)
    project.write("ruleproof.toml")
    project.commit()
    assert changes(project, "--types", "i32", "--strict-overflow", status=0) == {}
    project.write("ruleproof.toml", "strict-overflow = true")
    assert set(changes(project, status=1).values()) == {"affected"}


def test_an_entry_that_leaves_the_baseline(project):
    project.write("a.rules", f"{RIGHT}  example a + 0 => 0 where a: i8", WRONG, OTHER_WRONG)
    project.run("init", status=0)
    project.commit()
    file = project.root / "ruleproof.baseline"
    lines = file.read_text().splitlines()
    file.write_text("\n".join(line for line in lines if '"grow"' not in line))
    assert changes(project, status=1) == {"grow": "affected"}
    file.write_text("\n".join(line for line in lines if '"add_zero"' not in line))
    assert "failed example of add_zero" in project.run("verify", "--since", "HEAD", status=1)


def test_a_configuration_outside_the_repository(project):
    project.write("a.rules", WRONG)
    project.commit()
    config = project.write("../outside.toml")
    assert changes(project, ".", "--config", str(config), status=1) == {"halve": "affected"}


def test_the_instruction_sets_whether_installed_or_in_the_repository(project, monkeypatch):
    project.write("a.rules", RIGHT)
    project.run("init", status=0)
    project.write("shipped/isa/mine.txt", TWICE)
    project.commit()
    monkeypatch.setattr(
        history, "shipped", SimpleNamespace(CODE=shipped.CODE, RULES=project.root / "shipped")
    )
    assert changes(project, status=0) == {}
    project.write("shipped/isa/mine.txt", SQUARE)
    assert changes(project, status=0) == {"add_zero": "affected"}
    project.commit()
    upgraded = SimpleNamespace(RULES=project.write("../new/isa/a.rules").parents[1])
    monkeypatch.setattr(baseline, "shipped", upgraded)
    assert changes(project, status=0) == {"add_zero": "affected"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "way", ["odd name", "link", "absolute link", "linked folder", "absolute use", "outside", "link outside"]
)
def test_a_used_file(project, way):
    defined = project.write("../defs.txt" if "outside" in way else "lib/defs.txt", TWICE)
    links = {"link": "../lib/defs.txt", "absolute link": defined, "link outside": defined}
    used = {"odd name": "../lib/defs.txt", "linked folder": "near/defs.txt"}.get(way, defined)
    project.write("rules/a.rules", f'use "{"near" if way in links else used}"', DOUBLE)
    (project.root / "rules/near").symlink_to(links.get(way, project.root / "lib"))
    project.commit()
    is_known = way not in ("absolute use", "outside", "link outside")
    assert changes(project, "rules", status=0) == ({} if is_known else {"double": "added"})
    defined.write_text(SQUARE)
    assert changes(project, "rules", status=1) == {"double": "affected" if is_known else "added"}


def test_a_link_that_is_turned_to_another_folder(project):
    project.write("one/a.rules", RIGHT)
    project.write("two/a.rules", WRONG)
    link = project.root / "rules"
    link.symlink_to("one")
    project.commit()
    link.unlink()
    link.symlink_to("two")
    assert changes(project, "rules", status=1) == {"halve": "added", "add_zero": "removed"}


def test_a_submodule(project):
    inner = Project(project.root / "lib")
    inner.write("isa.rules", TWICE, WRONG)
    inner.commit()
    project.write("a.rules", 'use "lib/isa.rules"', DOUBLE)
    project.commit()
    assert changes(project, status=0) == {}
    inner.edit("isa.rules", TWICE, SQUARE)
    inner.commit()
    assert changes(project, status=1) == {"double": "affected"}


def test_an_example_in_one_file_misses_a_rule_of_another(project):
    project.write("add.rules", NEEDS_IT + EXAMPLE)
    project.write("division.rules", PRODUCT_DIVISION, RIGHT)
    project.run("init", status=0)
    project.commit()
    project.write("division.rules", RIGHT)
    assert "failed example" in project.run("verify", "add.rules", "--since", "HEAD", status=1)


def test_unread_code_and_any_header(project, monkeypatch):
    """A reader that leaves out each function that a header far from the rules lists."""
    units = discovery.language.units

    def reader(files):
        def read(unit, path, options):
            header, found = path.parent.parent / "include/far.hpp", unit.read(options)
            listed = [line.split("=") for line in header.read_text().split()]
            found.unread = [Unread(str(header), name, "a loop", body) for name, body in listed]
            return found

        paired = [(unit, path) for path in files for unit in units([path])]
        return [
            u._replace(read=lambda options, u=u, p=p: read(u, p, options), inputs=(p,)) for u, p in paired
        ]

    monkeypatch.setattr(discovery.language, "units", reader)
    project.write("src/a.rules", RIGHT)
    project.write("include/far.hpp", "same=1 edited=1 gone=1")
    project.commit()
    project.write("include/far.hpp", "same=1 edited=2 new=1")
    for _cold_and_warm in range(2):
        assert project.report("src", "--since", "HEAD", status=0)["summary"]["notes"] == [
            "unread code changed: edited in include/far.hpp",
            "unread code added: new in include/far.hpp",
            "unread code removed: gone in include/far.hpp",
        ]
