"""`import ruleproof`. What these tests name must keep working."""

import doctest
import re
from pathlib import Path

import pytest

import ruleproof
from tests.support.files import REPOSITORY, rule_file

pytestmark = pytest.mark.usefixtures("shared_cache")

PAGE = REPOSITORY / "docs" / "api.md"


def test_the_documented_session_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = PAGE.read_text()
    for name, rules in re.findall(r"```rules\n# (\S+)\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(f"# {name}\n{rules}")
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(session, {}, PAGE.name, None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert results.attempted > 10
    assert results.failed == 0


def test_every_public_name_is_documented():
    assert [name for name in ruleproof.__all__ if not re.search(rf"`{name}\b", PAGE.read_text())] == []


@pytest.mark.parametrize("variables", ["i: int in [0, 7]", ["i: int in [0, 7]"], {"i": "int in [0, 7]"}])
def test_ways_to_declare_variables(variables):
    assert ruleproof.simplify("floormod(i, 8)", variables).result == "i"


@pytest.mark.parametrize("variables", ["", [], {}])
def test_no_variables(variables):
    assert ruleproof.simplify("1 + 2", variables).result == "3"


def test_load_refuses_a_wrong_rule_and_verify_reports_it(tmp_path):
    path = rule_file(tmp_path, "rule halve; var x: i8; truncdiv(x, 2) => x >> 1")
    with pytest.raises(ruleproof.RulesRefused, match="x = -1"):
        ruleproof.load(str(path))
    report = ruleproof.verify(path, jobs=1)
    assert not report.passed
    assert [(r.id, r.line, r.verdict, r.counterexample["values"]) for r in report.rules] == [
        ("halve", 1, "refuted", {"x": -1})
    ]


def test_rules_come_from_the_loader_alone():
    with pytest.raises(TypeError, match=r"ruleproof\.load"):
        ruleproof.simplify("1", rules="my.rules")


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: ruleproof.simplify("x +", "x: int"), ruleproof.InputError),
        (lambda: ruleproof.compile("x", "x: u8", target="x86"), ruleproof.InputError),
        (lambda: ruleproof.compile("x * 2", "x: int", target="ptx"), ruleproof.CannotCompile),
        (lambda: ruleproof.verify("missing.rules"), ruleproof.InputError),
        (lambda: ruleproof.verify(timeout=0), ruleproof.InputError),
    ],
)
def test_bad_input(call, error):
    with pytest.raises(error):
        call()
