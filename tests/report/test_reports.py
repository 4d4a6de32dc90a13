import json
import shlex
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ruleproof.report.formats import FORMATS
from tests.support.command_line import ruleproof
from tests.support.project import HOSTILE, HOSTILE_FILE, OTHER_WRONG, RIGHT, WRONG, WRONG_IN_LANE_2


def written(project, form, *arguments):
    return project.run("verify", "--format", form, *arguments, status=1)


def test_annotations_mark_only_new_faults_and_cannot_be_forged(mixed):
    error, notice = written(mixed, "github").splitlines()
    properties, message = error.removeprefix("::error ").split("::", 1)
    fields = dict(field.split("=", 1) for field in properties.split(","))
    assert {name: unquote(value) for name, value in fields.items()} == {
        "file": HOSTILE_FILE,
        "line": "1",
        "endLine": "3",
        "title": "refuted: steps",
    }
    assert HOSTILE in unquote(message)
    assert "first in lane" in message
    assert notice.startswith("::notice title=ruleproof::4 rules: 1 proved, 3 refuted")


def test_paths_are_relative_to_the_workspace(mixed, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(mixed.root.parent))
    assert written(mixed, "github").startswith(f"::error file={mixed.root.name}/")


def test_markdown_holds_users_text_only_as_code(mixed):
    tokens = MarkdownIt("commonmark").enable("table").parse(written(mixed, "markdown"))
    tokens += [child for token in tokens for child in token.children or ()]
    assert not {"html_block", "html_inline", "link_open", "image", "em_open"} & {t.type for t in tokens}
    assert any(HOSTILE in token.content for token in tokens if token.type == "fence")
    spans = [token.content for token in tokens if token.type == "code_inline"]
    assert HOSTILE_FILE.replace("\n", "\\n") in spans
    assert f"refuted: grow (waived: {HOSTILE})" in spans
    assert "ruleproof: 1 failure" in [token.content for token in tokens]


def test_sarif_has_no_result_for_what_is_excused(mixed):
    log = json.loads(written(mixed, "sarif"))
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    (new,) = run["results"]
    assert new["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert new["level"] == "error"
    place = new["locations"][0]["physicalLocation"]
    assert unquote(place["artifactLocation"]["uri"]) == HOSTILE_FILE
    assert not set(place["artifactLocation"]["uri"]) & set(' <>"\n:')
    assert place["region"] == {"startLine": 1, "endLine": 3}
    assert "{{0}}" in new["message"]["text"]
    assert "](" not in new["message"]["text"]
    known, waived, *_ = (
        note["message"]["text"] for note in run["invocations"][0]["toolExecutionNotifications"]
    )
    assert known == "a.rules:5: refuted: halve (in the baseline)"
    assert "grow (waived: </script>" in waived


def test_junit_has_a_test_for_each_rule_and_example(mixed):
    root = ElementTree.fromstring(written(mixed, "junit"))
    assert [root.get(name) for name in ("tests", "failures", "skipped")] == ["5", "1", "2"]
    assert len(root.findall(".//testcase")) == 5
    (failed,) = root.findall(".//testcase[failure]")
    assert (failed.get("file"), failed.get("name")) == (HOSTILE_FILE, "steps")
    assert HOSTILE in failed[0].text


def test_text_keeps_each_heading_on_one_line_and_points_at_repair(mixed):
    lines = written(mixed, "text").splitlines()
    assert not [line for line in lines if line.startswith("::") or "\x1b" in line]
    mixed.write("my rules.rules", WRONG.replace("2)", "4)"))
    output = mixed.run("verify", "my rules.rules", "--types", "i8", status=1)
    (hint,) = [shlex.split(line)[1:] for line in output.splitlines() if line.startswith("  hint")]
    assert hint == ["ruleproof", "repair", "my rules.rules", "--only", "halve", "--types", "i8"]


def test_a_terminal_without_utf_8_gets_question_marks(mixed):
    result = ruleproof("verify", mixed.write("é→.rules", WRONG), charset="latin-1")
    assert "é?.rules:1: refuted" in result.stdout


def test_one_run_writes_several_reports(mixed):
    mixed.run("verify", *(f"--report={form}=out/a={form}" for form in FORMATS), status=1)
    for form in FORMATS:
        assert (mixed.root / f"out/a={form}").read_text(encoding="utf-8") == written(mixed, form)
    assert "FORMAT=FILE" in mixed.run("verify", "--report", "report.html", status=2)
    assert "cannot write the report" in mixed.run("verify", "--report", "html=out", status=2)


def shards(project, count):
    names = [f"../{number}-of-{count}.json" for number in range(1, count + 1)]
    for number, name in enumerate(names, 1):
        project.run("verify", "--shard", f"{number}/{count}", "--report", f"json={name}", status=None)
    return names


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 3, 6])
def test_merged_shards_are_the_whole_run_in_every_format(mixed, count):
    mixed.edit(
        "ruleproof.baseline", "[\n", '[{"file": "a", "rule": "b", "verdict": "c", "fingerprint": "d"},'
    )
    written(mixed, "json")
    names = shards(mixed, count)[::-1]
    for form in FORMATS:
        assert mixed.run("merge", *names, "--format", form, status=1) == written(mixed, form)


def test_a_merge_needs_every_shard_of_one_run(project):
    project.write("ruleproof.toml")
    project.write("a.rules", RIGHT, WRONG, OTHER_WRONG, WRONG_IN_LANE_2)
    first, second, *rest = shards(project, 4)
    assert "no report of shard 2/4, 3/4, 4/4" in project.run("merge", first, status=2)
    assert "both shard 1/4" in project.run("merge", first, first, *rest, status=2)
    assert "different runs" in project.run("merge", first, shards(project, 2)[1], *rest, status=2)
    whole = (project.root / second).read_text()
    emptied = json.dumps(json.loads(whole) | {"rules": []})
    for damaged in ("", whole[:200], "[]", '{"version": 1}', emptied):
        project.write(second, damaged)
        assert "not a report" in project.run("merge", first, second, *rest, status=2)
    project.edit("a.rules", "truncdiv", "floordiv")
    project.run("verify", "--shard", "2/4", "--report", f"json={second}", status=0)
    assert "different runs" in project.run("merge", first, second, *rest, status=2)
