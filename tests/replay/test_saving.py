"""`verify --save-cases`, and `replay` on what it writes."""

import json
from pathlib import Path

import pytest

from ruleproof.adapters.llvm.programs import TBLGEN
from ruleproof.replay.cases.case import Firing
from ruleproof.replay.cases.corpus import read_corpus
from tests.adapters.halide_xtensa import checkout
from tests.support.command_line import ruleproof
from tests.support.files import contents, rule_file

pytestmark = pytest.mark.usefixtures("shared_cache")

TESTS = Path(__file__).parents[1]
HALVE = "rule halve; var x: i8; truncdiv(x, 2) => x >> 1"


def save(folder, *arguments):
    result = ruleproof("verify", *arguments, "--save-cases", folder, "--jobs", "1", "--format", "json")
    assert "warning" not in result.stderr
    return json.loads(result.stdout)["rules"]


def statuses(folder, *arguments):
    result = ruleproof("replay", folder, "--target", "ptx", "--format", "json", *arguments)
    return {record["status"] for record in json.loads(result.stdout)["cases"]}


def test_counterexamples_pass_with_the_shipped_rules_and_fail_with_their_own(tmp_path):
    wrong = TESTS / "cases" / "wrong.rules"
    rules = save(tmp_path, wrong)
    assert {id.partition("-")[0] for id in read_corpus(tmp_path)} == {rule["id"] for rule in rules}
    assert statuses(tmp_path) == {"passed"}
    assert statuses(tmp_path, "--rules", wrong, "--load-unproved") == {"failed"}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["tvm", "halide", "xtensa", "llvm"])
def test_each_front_ends_counterexamples_are_saved_and_replay(source, tmp_path, toolchain):
    if source == "llvm":
        toolchain(TBLGEN.find(), TBLGEN.package)
    pattern = checkout.entry("mean", "halving_add(wild_i16x, wild_i16x)")
    fixtures = TESTS / "adapters" / ("llvm/checkout" if source == "llvm" else source)
    path = checkout.write(tmp_path / "halide", pattern) if source == "xtensa" else fixtures
    rules = save(tmp_path / "cases", path, "--kind", "table")
    cases = read_corpus(tmp_path / "cases").values()
    refuted = {rule["fingerprint"] for rule in rules if rule["counterexample"]}
    assert {fault for case in cases for fault in case.faults} == refuted
    assert {case.origin.source for case in cases} == {source}
    assert all(repr(case.wrong) != repr(case.right) and case.status for case in cases)
    # No target has the 16-bit floats of some LLVM patterns.
    assert statuses(tmp_path / "cases") - ({"skipped"} if source == "llvm" else set()) == {"passed"}


@pytest.mark.slow
@pytest.mark.parametrize("rewrite", ["cast(i8, x) > cast(i8, y) => ptx_setp_gt(x, y)", "x + y - y => y"])
def test_a_wrong_selection_rule_is_caught_although_the_library_would_reshape_its_input(tmp_path, rewrite):
    path = rule_file(tmp_path, f"use ptx; rule wrong; target ptx; var x, y: i32; {rewrite}")
    save(folder := tmp_path / "cases", path)
    assert statuses(folder) == {"passed"}
    assert statuses(folder, "--rules", path, "--load-unproved") == {"failed"}


def test_a_case_that_could_not_be_read_back_is_not_saved(tmp_path):
    path = rule_file(tmp_path, f"rule huge; var x: int; x{f' * {10**398}' * 2} => x")
    assert "no case is saved for huge" in ruleproof("verify", path, "--save-cases", tmp_path / "c").stderr
    assert not list((tmp_path / "c").iterdir())


@pytest.mark.slow
def test_an_imported_case_has_the_ranges_that_its_guard_asks_for(tmp_path):
    path = TESTS / "adapters" / "tvm" / "rewrite_simplify.cc"
    line = next(n for n, text in enumerate(path.read_text().split("\n"), 1) if "4), x + 1, CanProve" in text)
    save(tmp_path, path, "--only", f"*:{line}")
    (case,) = read_corpus(tmp_path).values()
    assert [low for low, _ in case.program.ranges.values()] == [0, 0]


def test_saving_twice_makes_no_duplicate_and_overwrites_nothing(tmp_path):
    folder = tmp_path / "new" / "cases"
    save(folder, rule_file(tmp_path, HALVE))
    first = contents(folder)
    save(folder, rule_file(tmp_path, f"# It moves down.;{HALVE}", "renamed.rules"))
    assert contents(folder) == first

    (path,) = folder.iterdir()
    path.write_text("my notes")
    save(folder, tmp_path / "my.rules")
    assert contents(folder) == {path.name: b"my notes"}

    path.unlink()
    (folder / "kept.case").write_bytes(b"# A comment.\n" + first[path.name])
    save(folder, tmp_path / "my.rules")
    assert list(contents(folder)) == ["kept.case"]


def test_a_folder_that_cannot_be_made_is_bad_input(tmp_path):
    path = rule_file(tmp_path, HALVE)
    result = ruleproof("verify", path, "--save-cases", path / "cases")
    assert result.exit_code == 2
    assert "cannot save cases" in result.stderr


def test_a_value_that_hangs_on_the_bits_of_a_nan_is_not_saved(tmp_path):
    path = rule_file(tmp_path, "rule nan; var x: f32; when x != x; bitcast(u32, x) => 0x7fc0_0000")
    result = ruleproof("verify", path, "--save-cases", tmp_path / "cases")
    assert "no case is saved for nan" in result.stderr
    assert list((tmp_path / "cases").iterdir()) == []


def test_edge_cases_touch_each_end_and_fail_without_their_rule(tmp_path):
    path = rule_file(tmp_path, "rule small; var x: int; when -3 <= x && x < 10; floordiv(x + 3, 13) => 0")
    save(folder := tmp_path / "cases", path)
    cases = read_corpus(folder).values()
    assert sorted(case.inputs["x"] for case in cases) == [-3, 9]
    assert {(*case.program.ranges.values(), *case.fires) for case in cases} == {((-3, 9), Firing("small"))}
    assert statuses(folder, "--rules", path) == {"passed"}

    for rules in (), ("--rules", rule_file(tmp_path, path.read_text().replace("x < 10", "x < 9"))):
        result = ruleproof("replay", folder, "--target", "ptx", *rules)
        assert result.exit_code == 1
        assert result.stdout.count("rule small did not fire") == 2


@pytest.mark.slow
def test_edge_cases_of_a_selection_rule_name_its_target(tmp_path):
    rule = "rule double; target ptx; var x: u32; x & x + 1 => ptx_and(ptx_add(x, 1), x)"
    path = rule_file(tmp_path, f"use ptx; {rule}")
    save(folder := tmp_path / "cases", path)
    assert {case.fires for case in read_corpus(folder).values()} == {(Firing("double", "ptx"),)}
    assert statuses(folder, "--rules", path) == {"passed"}
    assert statuses(folder) == {"failed"}
