"""Kinds of rules, and what a reader leaves unread, from the reader to each report."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from ruleproof.ir.rule import Reading, ReadOptions, Unread
from ruleproof.readers.discovery import discover
from ruleproof.verification import fingerprint, reading
from ruleproof.verification.results import ProofOptions
from ruleproof.verification.run import Run
from tests.support.command_line import report, ruleproof

pytestmark = pytest.mark.usefixtures("in_empty_folder")


RULES = "rule right\n  var x: i8\n  x + 0 => x\nrule wrong\n  var x: i8\n  x + 1 => x\n"


@pytest.fixture(autouse=True)
def unread(in_empty_folder, monkeypatch):
    """What a reader leaves out. That reader can be cached, and takes the second rule for code."""
    Path("a.rules").write_text(RULES)
    left_out = [Unread("x86.cpp", None, "a table of another target", "1"), Unread("a.cpp", "f", "a loop")]

    def units(path, exclude):
        [unit] = discover(path)

        def read(options):
            table, code = unit.read(options).rules
            return Reading([table, replace(code, kind="code")], unread=left_out)

        return [unit._replace(read=read, inputs=(path,))]

    monkeypatch.setattr(reading, "discover", units)
    return left_out


def test_the_summary_counts_each_kind_apart():
    assert ruleproof("verify", "a.rules").stdout.endswith(
        "table: 1 rule: 1 proved\ncode: 1 rule: 1 refuted\n2 rules: 1 proved, 1 refuted\n"
    )
    found = report("a.rules")
    assert [rule["kind"] for rule in found["rules"]] == ["table", "code"]
    assert [found["summary"]["kinds"][kind]["refuted"] for kind in ("table", "code")] == [0, 1]


@pytest.mark.parametrize(("kinds", "status"), [("table", 0), ("table,code", 1), ("analysis", 2), ("", 2)])
def test_kinds_are_selected_and_none_is_no_pass(kinds, status):
    assert ruleproof("verify", "a.rules", "--kind", kinds).exit_code == status


def test_the_cache_keeps_kinds_former_fingerprints_and_unread_code(unread, monkeypatch):
    monkeypatch.setattr(fingerprint, "former", lambda rule, present: "0123" if rule.kind == "code" else None)
    for from_cache in (False, True):
        run = Run([Path("a.rules")], ReadOptions(), ProofOptions(jobs=1))
        found = run.report(run.matching(()))
        assert (found.records[0].rule is None) == from_cache
        assert [(r.site.kind, r.former) for r in found.records] == [("table", None), ("code", "0123")]
        assert found.unread == unread


def test_a_run_on_some_rules_is_not_read_again_and_hides_none_of_the_others():
    def verdicts(*kinds):
        run = Run([Path("a.rules")], ReadOptions(), ProofOptions(jobs=1))
        return [(r.result.verdict, bool(r.rule)) for r in run.report(run.matching((), kinds)).records]

    assert verdicts("table") == [("proved", True)]
    assert verdicts("table") == [("proved", False)]
    assert verdicts() == [("proved", True), ("refuted", True)]
    assert verdicts() == [("proved", False), ("refuted", False)]


def test_merged_shards_name_unread_code_once():
    for number in (1, 2):
        ruleproof("verify", "a.rules", "--shard", f"{number}/2", "--report", f"json={number}.json")
    merged = json.loads(ruleproof("merge", "1.json", "2.json", "--format", "json").stdout)
    assert [rule["kind"] for rule in merged["rules"]] == ["table", "code"]
    assert merged["unread"] == [
        {"file": "x86.cpp", "function": None, "why": "a table of another target"},
        {"file": "a.cpp", "function": "f", "why": "a loop"},
    ]
    assert "unread: f in a.cpp: a loop\n" in ruleproof("merge", "1.json", "2.json").stdout


def test_much_unread_code_is_named_briefly(unread):
    unread += [Unread("a.cpp", f"g{number}", "a loop") for number in range(20)]
    assert "unread: x86.cpp, 21 functions in a.cpp (" in ruleproof("verify", "a.rules").stdout
    assert ruleproof("verify", "a.rules", "-v", "--no-cache").stdout.count("unread: ") == 22
