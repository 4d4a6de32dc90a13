from pathlib import Path

import pytest

from tests.support.verdicts import marked_verdicts, results, verdicts_by_line

FIXTURE = Path(__file__).with_name("rewrite_simplify.cc")


def visitor(tmp_path, node, body):
    path = tmp_path / "rewrite_simplify.cc"
    path.write_text(
        f"PrimExpr RewriteSimplifier::Impl::VisitExpr_(const {node}Node* op) {{\n"
        "PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);\n"
        f"PVar<PrimExpr> x, y, z; PVar<IntImm> c1, c2;\n{body}\nreturn ret;\n}}\n"
    )
    return path


@pytest.mark.slow
def test_every_rule_gets_its_verdict():
    assert verdicts_by_line(FIXTURE) == marked_verdicts(FIXTURE)


@pytest.mark.slow
def test_the_file_is_found_anywhere_and_however_it_was_saved(tmp_path):
    path = tmp_path / "my fork é" / "src" / "sym" / "rewrite_simplify.cc"
    path.parent.mkdir(parents=True)
    text = FIXTURE.read_text().replace("  ", "\t").replace("Rules of", "Règles of")
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert verdicts_by_line(tmp_path, types="i32") == verdicts_by_line(FIXTURE, types="i32")


@pytest.mark.parametrize(
    ("option", "types", "node", "rule", "assumption"),
    [
        ("strict_overflow", "i32", "LT", "x + y < x + z, y < z", "no overflow"),
        ("strict_float", "f32", "Sub", "x - x, ZeroWithTypeLike(x)", "finite floats"),
        ("strict_context", "i32", "Add", "x * c1 + c2, floordiv(x * c1, c1) * c1 + c2", "simplified"),
    ],
)
def test_an_assumption_is_stated_and_can_be_dropped(tmp_path, option, types, node, rule, assumption):
    path = visitor(tmp_path, node, f"TVM_TRY_REWRITE({rule});")
    [(_, usual)] = results(path, types)
    [(_, strict)] = results(path, types, **{option: True})
    assert (usual.verdict, strict.verdict) == ("proved", "refuted")
    assert any(assumption in text for text in usual.assumes)


def test_narrow_and_unsigned_types_wrap(tmp_path):
    path = visitor(tmp_path, "LT", "TVM_TRY_REWRITE(x + y < x + z, y < z);")
    verdicts = {types: results(path, types)[0][1].verdict for types in ("i8", "i16", "u32", "i32", "i64")}
    assert verdicts == {"i8": "refuted", "i16": "refuted", "u32": "refuted", "i32": "proved", "i64": "proved"}


@pytest.mark.parametrize(
    "body",
    [
        "TVM_TRY_SOMETHING_NEW(x + y, x);",
        "TVM_TRY_REWRITE(x + y, x +);",
        "if (Unknown(op)) { TVM_TRY_REWRITE(x + y, x); }",
        "bool found = (x + y).Match(ret); Use(found);",
        "if ((x + y).Match(ret)) return Helper(x.Eval());",
        "TVM_TRY_REWRITE(x + y, z);",
    ],
)
def test_what_cannot_be_read_is_unsupported_with_a_reason(tmp_path, body):
    [(rule, result)] = results(visitor(tmp_path, "Add", body))
    assert (rule.line, result.verdict) == (4, "unsupported")
    assert result.reason


def test_moving_a_rule_keeps_its_key_and_a_guard_changes_it(tmp_path):
    def key(body):
        return results(visitor(tmp_path, "Add", body), "i32")[-1][0].meaning.key()

    rule = "TVM_TRY_REWRITE(x + x, x * 2);"
    assert key(rule) == key("\n\n// moved\nTVM_TRY_REWRITE(x+x,\n x*2);")
    assert key(rule) != key(f"if (IsIndexType(op->dtype)) {{ {rule} }}")
    assert key(rule) != key(f"TVM_TRY_REWRITE(x + y, y + x); {rule}")
