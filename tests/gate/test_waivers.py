import pytest

from tests.support.project import RIGHT, TVM, WRONG

SOURCE = "rewrite_simplify.cc"
NAMESAKE = WRONG.replace("2)", "4)")


def waive(project, *waivers):
    project.write("ruleproof.toml", *(f'[[waivers]]\nreason = "why"\n{keys}' for keys in waivers))


def statuses(project, *arguments):
    rules = project.report(*arguments, status=None)["rules"]
    return [rule["status"] for rule in rules if rule["verdict"] == "refuted"]


def fingerprint(project):
    return next(r["fingerprint"] for r in project.report(status=1)["rules"] if r["verdict"] == "refuted")


@pytest.mark.parametrize("narrowing", [[], ["b.rules"], ["--shard", "2/2"], ["--since", "HEAD"]])
def test_a_namesake_is_not_waived_however_the_run_is_narrowed(project, narrowing):
    project.write("a.rules", WRONG)
    waive(project, 'rule = "halve"')
    project.commit()
    project.write("b.rules", NAMESAKE)
    assert "whether it is halve in " in project.run("verify", *narrowing, status=1)


def test_a_file_or_a_fingerprint_chooses_and_a_glob_covers_all(project):
    project.write("a.rules", WRONG)
    pin = f'fingerprint = "{fingerprint(project)}"'
    project.write("b.rules", NAMESAKE)
    for keys, expected in [
        ('rule = "halve"\nfile = "b.rules"', ["failed", "waived"]),
        (f'rule = "halve"\n{pin}', ["waived", "failed"]),
        ('rule = "halv[e]"', ["waived", "waived"]),
    ]:
        waive(project, keys)
        assert statuses(project) == expected


def test_a_waiver_does_not_pass_to_a_namesake_when_its_rule_is_mended(project):
    project.write("a.rules", RIGHT.replace("add_zero", "halve"))
    project.write("b.rules", WRONG)
    waive(project, 'rule = "halve"')
    assert statuses(project) == ["failed"]


def test_a_copy_takes_a_waiver_of_its_own(project):
    project.write("a.rules", WRONG)
    pin = f'fingerprint = "{fingerprint(project)}"'
    project.write("a.rules", WRONG, WRONG.replace("halve", "copy"))
    waive(project, pin)
    assert statuses(project) == ["failed", "failed"]
    waive(project, pin, pin)
    assert statuses(project) == ["waived", "waived"]


@pytest.mark.parametrize("pattern", [f"{SOURCE}:7", "*:7", f"{SOURCE}:?", f"{SOURCE}:[0-9]*"])
def test_a_line_is_no_rule_and_the_note_gives_the_fingerprint(project, pattern):
    project.write(SOURCE, TVM)
    pin = f'fingerprint = "{fingerprint(project)}"'
    waive(project, f'rule = "{pattern}"')
    assert pin in project.run("verify", status=1)
    for keys in (pin, f'rule = "{SOURCE}:*"'):
        waive(project, keys)
        assert statuses(project) == ["waived"]
