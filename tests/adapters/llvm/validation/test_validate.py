"""`ruleproof validate`, on real releases of llc and on code that is given."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.support.command_line import ruleproof
from tests.support.files import REPOSITORY

pytestmark = pytest.mark.slow

CASES = REPOSITORY / "tests/cases/validate"
WANTED = list(csv.DictReader((CASES / "functions.tsv").read_text().splitlines(), delimiter="\t"))
SUM = "define i32 @sum(i32 %a, i32 %b) {\n  %r = add i32 %a, %b\n  ret i32 %r\n}\n"
PTX = """.visible .func (.param .b32 func_retval0) sum(.param .b32 p0, .param .b32 p1) {
  .reg .b32 %r<4>;
  ld.param.b32 %r1, [p0];
  ld.param.b32 %r2, [p1];
  add.s32 %r3, %r1, %r2;
  st.param.b32 [func_retval0], %r3;
  ret;
}
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def records(*arguments, status=None):
    output = ruleproof("validate", *arguments, "--format", "json", "--jobs", 1, status=status).stdout
    return {record["id"]: record for record in json.loads(output)["rules"]}


def verdicts(*arguments):
    return {name: record["verdict"] for name, record in records(*arguments).items()}


@pytest.mark.parametrize(("release", "target"), sorted({(row["llc"], row["target"]) for row in WANTED}))
def test_what_each_llc_makes_of_the_cases(release, target, request):
    wanted = {r["file"]: r["wanted"] for r in WANTED if (r["llc"], r["target"]) == (release, target)}
    llc = request.getfixturevalue(f"llc_{release}")
    found = verdicts(*(CASES / file for file in wanted), "--llc", llc, "--target", target)
    assert found == {file.removesuffix(".ll"): verdict for file, verdict in wanted.items()}


@pytest.mark.parametrize("target", ["ptx", "xtensa"])
def test_ordinary_functions_are_proved(target, llc_22):
    file = Path(__file__).with_name("ordinary.ll")
    found = verdicts(file, "--llc", llc_22, "--target", target)
    assert list(found.values()) == ["proved"] * file.read_text().count("\ndefine ")


def test_given_code_is_judged_and_the_cache_knows_when_it_changes():
    Path("sum.ll").write_text(SUM + SUM.replace("@sum", "@other"))
    Path("sum.ptx").write_text(PTX)
    assert verdicts("sum.ll", "--code", "sum.ptx") == {"sum": "proved", "other": "unsupported"}
    Path("sum.ptx").write_text(PTX.replace("add.s32", "or.b32"))
    record = records("sum.ll", "--code", "sum.ptx", status=1)["sum"]
    assert (record["kind"], record["line"], record["verdict"]) == ("function", 1, "refuted")
    found = record["counterexample"]
    a, b = found["values"]["a"], found["values"]["b"]
    assert (found["lhs"], found["rhs"]) == ((a + b) % 2**32, a | b)
    # Where the sum has no carry, it is the same.
    Path("sum.ll").write_text(SUM.replace("add", "or disjoint"))
    Path("sum.ptx").write_text(PTX)
    assert verdicts("sum.ll", "--code", "sum.ptx") == {"sum": "proved"}


def test_a_case_fails_on_the_faulty_llc_alone(llc_19, llc_22):
    ruleproof("validate", CASES / "shl_nsw_sext.ll", "--llc", llc_22, "--save-cases", "cases", status=1)
    (case,) = Path("cases").iterdir()
    assert "status reproduced on llc 22" in case.read_text()
    assert "2147483648" in ruleproof("replay", "cases", "--llc", llc_22, status=1).output
    assert "1 passed" in ruleproof("replay", "cases", "--llc", llc_19, status=0).output
    test = ruleproof("export", "cases", "--as", "llvm", "--llc", llc_22, status=0).stdout
    assert "shl nsw i32 %a, 31" in test and "-NOT: " in test and "mul.wide" in test


def test_a_crash_or_an_error_of_llc_stays_with_its_function(llc_18, llc_22):
    crashing = "define i65 @odd(i65 %a) {\n  ret i65 %a\n}\n"
    newer = "define i8 @newer(i32 %a) {\n  %r = trunc nuw i32 %a to i8\n  ret i8 %r\n}\n"
    Path("three.ll").write_text(crashing + SUM + newer)
    found = records("three.ll", "--llc", llc_18, "--save-cases", "cases", status=1)
    assert [record["verdict"] for record in found.values()] == ["refuted", "proved", "unsupported"]
    assert "llc crashes" in found["odd"]["reason"] and "llc refuses" in found["newer"]["reason"]
    ruleproof("replay", "cases", "--llc", llc_18, status=1)
    ruleproof("replay", "cases", "--llc", llc_22, status=0)


def test_a_baseline_excuses_a_known_fault_and_no_other(llc_18):
    shutil.copy(CASES / "rotate64.ll", "known.ll")
    Path("ruleproof.toml").write_text(f'sources = ["known.ll"]\nbaseline = "known"\nllc = "{llc_18}"\n')
    ruleproof("validate", "known.ll", "--no-baseline", status=1)
    ruleproof("baseline", status=0)
    assert "in the baseline" in ruleproof("validate", "known.ll", status=0).output
    with Path("known.ll").open("a") as file:
        file.write((CASES / "byte_compare.ll").read_text())
    assert "1 in the baseline, 1 new" in ruleproof("verify", status=1).output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty.ll"], "no rules found"),
        (["sum.ptx"], "no functions found"),
        (["sum.ll", "--llc", "missing"], "not an llc that runs"),
        (["sum.ll", "--code", "missing.ptx"], "missing.ptx"),
        (["sum.ll", "empty.ll", "--code", "sum.ptx"], "one file"),
        (["sum.ll", "--llc-options", "-o written"], "llc is not given"),
    ],
)
@pytest.mark.usefixtures("llc_19")
def test_bad_input_is_no_pass(arguments, message):
    for name, text in {"empty.ll": "declare i32 @f()", "sum.ll": SUM, "sum.ptx": PTX}.items():
        Path(name).write_text(text)
    assert message in ruleproof("validate", *arguments, status=2).output
