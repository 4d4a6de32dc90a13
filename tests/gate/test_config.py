import pytest

from tests.support.project import OTHER_WRONG, RIGHT, TVM, WRONG

AT_ONE_TYPE = "rule halve\n  for T in u8, i8\n  var x: T\n  truncdiv(x, 2) => x >> 1\n"


@pytest.mark.slow
def test_init_covers_the_whole_folder_and_the_gate_then_passes(project):
    project.write("src/arith/rewrite_simplify.cc", TVM)
    project.write("extra/a.rules", WRONG)
    project.write("extra/more/b.rules", RIGHT)
    project.run("init", status=0)
    assert "6 rules: 4 proved, 2 refuted (2 in the baseline)" in project.run("verify", status=0)
    project.write("elsewhere/new.rules", OTHER_WRONG)
    assert project.failing() == ["grow"]


def test_init_keeps_its_options(project, monkeypatch):
    project.write("a.rules", AT_ONE_TYPE)
    monkeypatch.chdir(project.root.parent)
    project.run("init", project.root.name, "--types", "u8", "--strict-float", "--timeout", "5", status=0)
    report = project.report(project.root.name, status=0)
    assert report["summary"]["options"] == ["--types", "u8", "--strict-float"]
    assert "timeout = 5.0" in (project.root / "ruleproof.toml").read_text()


def test_init_overwrites_nothing_and_writes_nothing_without_rules(project):
    assert "no rules found" in project.run("init", status=2)
    assert not list(project.root.iterdir())
    project.write("a.rules", WRONG)
    config = project.write("ruleproof.toml", "jobs = 1")
    assert "already configured" in project.run("init", status=2)
    assert config.read_text() == "jobs = 1"


@pytest.mark.parametrize(
    ("name", "header"), [("ruleproof.toml", "\ufeff# rêgles\r"), ("pyproject.toml", "[tool.ruleproof]")]
)
def test_the_configuration_is_found_from_below_and_options_override_it(project, monkeypatch, name, header):
    project.write(name, header, 'sources = ["my rules"]', 'types = ["u8"]')
    project.write("my rules/a.rules", AT_ONE_TYPE)
    project.write("docs/ignored.rules", WRONG)
    monkeypatch.chdir(project.root / "docs")
    assert [rule["file"] for rule in project.report(status=0)["rules"]] == ["../my rules/a.rules"]
    assert project.failing("--types", "all") == project.failing("--types", "i8") == ["halve"]


def test_the_search_stops_at_the_repository_and_skips_other_tools(project):
    project.write("../ruleproof.toml", "nonsense = 1")
    project.write("pyproject.toml", "[broken")
    project.write("a.rules", RIGHT)
    project.commit()
    project.run("verify", "a.rules", status=0)
    assert "ruleproof init" in project.run("verify", "--config", ".", status=2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('# sorces\nsorces = ["a"]', "ruleproof.toml:2:1: error: unknown key 'sorces'"),
        ('sorces = ["a"]', "did you mean `sources`?"),
        ("strict_float = true", "did you mean `strict-float`?"),
        ("zzz = 1", "the keys are version, sources,"),
        ('sources = "a"', "`sources` must be a list"),
        ("sources = []", "`sources` must be a list"),
        ('sources = ["gone"]', "gone: no such file"),
        ('types = ["i32", "int32"]', "ruleproof.toml:1:18: error: 'int32' is not a type"),
        ("timeout = nan", "positive number"),
        ("timeout = true", "positive number"),
        ("jobs = 0", "from 1 up"),
        ('strict-float = "no"', "true or false"),
        ('targets = ["opencll"]', "did you mean `opencl`?"),
        ("version = 2", "reads version 1"),
        ("jobs = ", "not valid TOML"),
        ('baseline = "gone.json"', "the configured baseline is missing"),
        ('[[waivers]]\nrule = "halve"\nreason = " "', "waiver 1 has no `reason`"),
        ('[[waivers]]\nrule = "halve"\nreasn = "a"', "did you mean `reason`?"),
        ('[[waivers]]\nreason = "a"', "needs either `rule` or `fingerprint`"),
        ('[waivers]\nhalve = "a"', "[[waivers]]"),
    ],
)
def test_a_mistake_is_named(project, text, expected):
    project.write("a.rules", RIGHT)
    project.write("ruleproof.toml", text)
    assert expected in project.run("verify", status=2)


def test_a_waiver_changes_the_exit_status_and_not_the_verdict(project):
    project.write("a.rules", WRONG, OTHER_WRONG)
    grow = project.report("a.rules", status=1)["rules"][1]["fingerprint"]
    project.write(
        "ruleproof.toml",
        '[[waivers]]\nrule = "hal*"\nreason = "never negative"',
        f'[[waivers]]\nfingerprint = "{grow}"\nreason = "never 255"',
        '[[waivers]]\nrule = "gone"\nreason = "old"',
    )
    report = project.report(status=0)
    assert [(r["verdict"], r["status"], r["waiver"]) for r in report["rules"]] == [
        ("refuted", "waived", "never negative"),
        ("refuted", "waived", "never 255"),
    ]
    assert report["summary"]["notes"] == ["the waiver for gone matches no rule"]
    project.edit("a.rules", "x + 1", "x + 2")
    assert project.failing() == ["grow"]
