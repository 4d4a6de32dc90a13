import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from ruleproof.support import store
from ruleproof.verification import results
from tests.support.command_line import SCRIPT, report, ruleproof

pytestmark = pytest.mark.usefixtures("in_empty_folder")


DEFINITION = "def twice(a: i8) -> i8 = a + a\n"
RULES = """use "twice.rules"
rule uses_it
  var x: i8
  twice(x) => x * 2
rule other
  for T in u8, i8
  var x: T
  truncdiv(x, 2) => x >> 1
"""
HALIDE = """Expr Simplify::visit(const Div *op, ExprInfo *info) {
  auto rewrite = IRMatcher::rewriter(IRMatcher::div(a, b), op->type);
  if (no_overflow_int(op->type) && (
      rewrite(x / 0, 0) ||
      rewrite((x * c0) / c0, x) ||
      rewrite((x * 4) / 2, x * 2))) { return rewrite.result; }
}"""


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    Path("twice.rules").write_text(DEFINITION)
    Path("a.rules").write_text(RULES)


@pytest.fixture
def check():
    def verdicts_and_hits(*words):
        found = report(*(words or ["a.rules"]))
        return [rule["verdict"] for rule in found["rules"]], found["summary"]["from_cache"]

    return verdicts_and_hits


def test_a_second_run_proves_nothing_and_says_the_same(check):
    first, second = report("a.rules"), report("a.rules")
    assert first["rules"] == second["rules"]
    assert (first["summary"]["from_cache"], second["summary"]["from_cache"]) == (0, 2)
    assert check("a.rules", "--no-cache")[1] == 0


def test_a_changed_definition_reaches_the_rule_that_uses_it(check):
    check()
    Path("twice.rules").write_text(DEFINITION.replace("a + a", "a + 1"))
    assert check() == (["refuted", "refuted"], 1)


def test_a_narrowed_proof_does_not_stand_for_all_types(check):
    assert check("a.rules", "--types", "u8") == (["proved", "proved"], 0)
    assert check()[0] == ["proved", "refuted"]


def test_strict_options_are_part_of_the_key(check):
    Path("rules.txt").write_text("rewrite(x + 1 < x, false)")
    assert check("rules.txt") == (["proved"], 0)
    assert check("rules.txt", "--strict-overflow") == (["refuted"], 0)


def test_only_an_edited_rule_and_those_that_relied_on_it_are_proved_again(check):
    source = Path("Simplify_Div.cpp")
    source.write_text(HALIDE)
    assert check(source, "--strict-context") == (["proved"] * 3, 0)
    source.write_text(HALIDE.replace("x / 0, 0", "x / 1, x"))
    assert check(source, "--strict-context") == (["proved", "refuted", "proved"], 1)


def test_another_build_finds_nothing(check, monkeypatch):
    check()
    monkeypatch.setattr(store, "build_digest", lambda: "another")
    assert check()[1] == 0


@pytest.mark.slow
@pytest.mark.parametrize("keep", [0, 100, 5000])
def test_a_corrupt_file_is_replaced(check, private_cache, keep):
    check()
    [path] = private_cache.iterdir()
    path.write_bytes(path.read_bytes()[:keep] + b"\xff" * 20000)
    assert check() == (["proved", "refuted"], 0)
    assert check()[1] == 2


def test_a_changed_value_is_not_believed(check, private_cache):
    check()
    with closing(sqlite3.connect(next(private_cache.iterdir()))) as connection, connection:
        connection.execute("UPDATE entries SET value = replace(value, 'refuted', 'proved')")
    assert check() == (["proved", "refuted"], 1)


def test_a_cache_that_cannot_be_written_costs_only_time(monkeypatch):
    monkeypatch.setenv("RULEPROOF_CACHE", "a.rules/cache")
    result = ruleproof("verify", "a.rules", "--only", "uses_it")
    assert (result.exit_code, "without the cache" in result.stderr) == (0, True)


def test_what_was_proved_before_ctrl_c_is_kept(check, monkeypatch):
    def interrupted(*arguments, real=results.prove_all):
        yield next(real(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(results, "prove_all", interrupted)
        assert ruleproof("verify", "a.rules").exit_code == 130
    assert check() == (["proved", "refuted"], 1)


@pytest.mark.slow
def test_runs_at_once_agree(check):
    command = [SCRIPT, "verify", "a.rules", "--format", "json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(3)]
    outputs = {(out.partition(b'"summary"')[0], err) for out, err in (run.communicate() for run in runs)}
    assert [err for _, err in outputs] == [b""]
    assert check()[0] == ["proved", "refuted"]


def test_the_oldest_values_go_when_the_file_is_at_its_limit(private_cache, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 200_000)
    for number in range(100):
        store.Store().put({str(number): "x" * 10_000})
        assert (private_cache / "cache.sqlite3").stat().st_size <= 200_000
    kept = sorted(map(int, store.Store().get(map(str, range(100)))))
    assert len(kept) >= 8
    assert kept == list(range(kept[0], 100))
