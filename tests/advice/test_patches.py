"""The patch of `repair` is one that git applies, and after which `verify` passes."""

import json
from pathlib import Path

import pytest

from tests.support.command_line import report, ruleproof, run_program
from tests.support.files import contents, tvm_visitor, write_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder")]

TYPES = ("--types", "i32,u8", "--jobs", 1)


def patched(path, root=".", options=TYPES):
    """Applies the patch, and returns what `repair` said."""
    patch, before = Path("fix.patch").resolve(), contents(Path(root))
    found = json.loads(ruleproof("repair", path, *options, "--format", "json", "--patch", patch).stdout)
    assert {name: contents(Path(root))[name] for name in before} == before
    run_program("git", "apply", patch, cwd=root)
    return found


def verdicts(path):
    return [rule["verdict"] for rule in report(path, *TYPES)["rules"]]


def test_a_macro_gets_its_condition_and_every_other_byte_stays(tmp_path):
    body = [
        "  TVM_TRY_REWRITE(matches_one_of(floordiv(x * 2, 2),  // caf\xe9",
        "                                 floordiv(2 * x, 2)),",
        "                  x);",
    ]
    text = tvm_visitor(tmp_path, "FloorDiv", "\n".join(body)).read_text("utf-8").rstrip()
    (tmp_path / "rewrite_simplify.cc").unlink()
    saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode("latin-1")
    path = write_files(tmp_path, {'my tvm/src/"é" arith/rewrite_simplify.cc': saved})
    [path] = path.rglob("*.cc")
    # The checkout lies inside another repository.
    run_program("git", "init", "-q")
    found = patched(path, "my tvm")
    assert [repair["id"][-2:] for repair in found["repairs"]] == ["#1", "#2"]
    assert path.read_bytes() == (
        saved.replace(b"REWRITE(", b"REWRITE_IF(")
        .replace(b"floordiv(2 * x", b"   floordiv(2 * x")
        .replace(b" x);", b"    x, IsIndexTypedExpr(x.Eval()));")
    )
    assert verdicts(path) == ["proved", "proved"]


def test_a_guard_goes_before_what_traps_and_keeps_alternatives_together(tmp_path):
    old = "c2.Eval()->value == 1 || c1.Eval()->value % c2.Eval()->value == 0"
    rule = (
        f"if (IsIndexTypedExpr(ret)) {{\n  TVM_TRY_REWRITE_IF(floormod(x * c1, c2), x * 0,\n    {old});\n}}"
    )
    path, options = tvm_visitor(tmp_path, "FloorMod", rule), ("--types", "i64", "--jobs", 1)
    patched(path, options=options)
    assert f"\n    c2.Eval()->value > 0 && ({old}));\n" in path.read_text()
    ruleproof("verify", path, *options, status=0)


def test_results_under_one_match_share_a_guard_in_the_words_of_an_older_release(tmp_path):
    body = """if (floordiv(x * c1, c1).Match(ret)) {
      if (op->dtype.bits() == 8) return x.Eval();
      return (x + 0).Eval();
    }"""
    path = tvm_visitor(tmp_path, "FloorDiv", body.replace("== 8", "== 8 || c1.Eval()->value == 3"))
    patched(path)
    assert ".Match(ret) && IsIndexType(x.Eval().dtype())) {" in path.read_text()
    assert set(verdicts(path)) == {"proved"}


def test_halide_keeps_to_types_as_its_own_rules_do(halide):
    name = halide("Max", "rewrite(max(x + 1, x), x + 1)", "rewrite(max(min(x, c0), c1), c1, c1 > 0)")
    text = ruleproof("repair", name, *TYPES).stdout
    assert "  + (no_overflow_int(op->type) && rewrite(max(x + 1, x), x + 1)) ||\n" in text
    patched(name)
    assert "rewrite(max(min(x, c0), c1), c1, c0 <= c1 && c1 > 0) ||" in Path(name).read_text()
    assert verdicts(name) == ["proved", "proved"]


def test_a_guard_that_uncovers_a_later_fault_is_not_offered(halide):
    name = halide("Max", "rewrite(max(x + 1, x), x + 1)", "rewrite(max(x + 1, x), x + 1)")
    assert verdicts(name) == ["refuted", "proved"]
    result = ruleproof("repair", name, *TYPES, "--patch", "fix.patch")
    assert f"no patch with it {name}:6 is refuted" in result.stdout
    assert ("no patch was written" in result.stderr, Path("fix.patch").exists()) == (True, False)


def test_a_macro_without_a_form_for_conditions_gets_no_patch(tmp_path):
    own = "#define TRY(from, to) if ((from).Match(ret)) return (to).Eval();"
    path = tvm_visitor(tmp_path, "FloorDiv", "TRY(floordiv(x * 2, 2), x);", above=own)
    [found] = json.loads(ruleproof("repair", path, *TYPES, "--format", "json").stdout)["repairs"]
    assert (found["guard"], "no_patch" in found, "patched" in found) == (
        "IsIndexTypedExpr(x.Eval())",
        True,
        False,
    )


def test_a_rules_file_is_patched_too(rules):
    name = rules("rule r; const n: u8; cast(u16, 64 - n) <= 64 => true")
    assert [repair["when"] for repair in patched(name, options=())["repairs"]] == ["n <= 64"]
    ruleproof("verify", name, status=0)
