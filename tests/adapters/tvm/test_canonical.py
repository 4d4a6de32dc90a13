"""A canonical simplifier that is right passes, and no slip in it does."""

from pathlib import Path

import pytest

from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from tests.support.command_line import report, ruleproof

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_cache")]

FOLDER = Path(__file__).parent / "canonical"
SOURCE = (FOLDER / "canonical_simplify.cc").read_text()
NEGATIVE_SCALE = "split->scale > 0 &&", "split->scale != 0 &&"


def written(folder, old="", new=""):
    assert old in SOURCE
    path = folder / "canonical_simplify.cc"
    path.write_text(SOURCE.replace(old, new, 1))
    return path


def verdicts(found):
    return {record["text"].strip(): record["verdict"] for record in found["rules"]}


def verdict_of(path, words):
    (verdict,) = (v for text, v in verdicts(report(path)).items() if words in text)
    return verdict


def test_each_result_is_a_record_and_holds(tmp_path):
    found = report(written(tmp_path), "--accept", "bounded", status=0)
    assert {record["kind"] for record in found["rules"]} == {"code"}
    assert verdicts(found) == {
        "return e * make_const(this->dtype, scale);": "proved",
        "return total;": "bounded",
        "return split;  // folded": "proved",
        "return outer;": "proved",
        "return sum;": "bounded",
        "return Plain(a) * op->b;": "bounded",
        "if (is_below) return make_zero(op->dtype);": "bounded",
        "return SplitDivConst(split, divisor->value, kFloorDiv);": "bounded",
    }
    assert [each["function"] for each in found["unread"]] == ["Impl::VisitExpr_(ReduceNode)"]


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        (*NEGATIVE_SCALE, "folded"),
        ("split->div_mode == mode &&", "", "folded"),
        ("node->scale = 1;", "", "folded"),
        ("outer.CopyOnWrite()->div_mode = mode;", "", "return outer"),
        ("size_t k = 0", "size_t k = 1", "return sum"),
        ("base *= by", "base += by", "return sum"),
        ("total + term", "total - term", "return total"),
        ("max_value < divisor", "max_value <= divisor", "make_zero"),
        ("divisor->value <= 0", "divisor->value == 0", "return SplitDivConst"),
        ("node->dtype = e.dtype();", "node->dtype = e.dtype(); node->scale = 2;", "return outer"),
        ("by % split->scale == 0", "by % (split->scale - 1) == 0", "folded"),
        ("node->scale = 1;", "ICHECK_EQ(node->scale, 1);", "folded"),
        ("bound->max_value < divisor", "bound->max_value + 1 <= divisor", "make_zero"),
        ("bool is_below =", "bool is_below = bound->max_value == INT64_MAX ||", "make_zero"),
    ],
)
def test_a_slip_is_refuted_at_its_result(old, new, result, tmp_path):
    assert verdict_of(written(tmp_path, old, new), result) == "refuted"


def test_a_result_must_keep_the_invariant_even_if_its_value_is_right(tmp_path):
    path = written(tmp_path, "split->upper_factor % lower == 0", "true")
    (record,) = (each for each in report(path)["rules"] if each["verdict"] == "refuted")
    assert "folded" in record["text"]
    assert "invariant" in record["reason"]


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("node->scale = 1;", "node->scale = 1; Adjust(node);", "folded"),
        ("node->scale = 1;", "node->scale = Mystery();", "folded"),
        ("node->scale = 1;", "split.CopyOnWrite(); node->scale = 1;", "folded"),
        ("if (!IsIndexType(op->dtype)) return Rewriter::VisitExpr_(op);", "", "return Plain"),
        ("return Plain(a) * op->b;", "return a * op->b;", "return a *"),
        ("return sum;", "if (sum->args.size() == 3) return op->b;\nreturn sum;", "== 3"),
        ("base *= by;", "if (args.size() < 3) base *= by;\nelse base += by;", "base += by"),
    ],
)
def test_what_is_not_followed_does_not_pass(old, new, result, tmp_path):
    assert verdict_of(written(tmp_path, old, new), result) == "unsupported"


def added(folder, method):
    return written(
        folder, "  PrimExpr VisitExpr_(const ReduceNode", f"{method}\nPrimExpr VisitExpr_(const ReduceNode"
    )


@pytest.mark.parametrize(
    ("index", "verdict"), [("cast(op->dtype, split->index)", "proved"), ("split->index", "refuted")]
)
def test_the_parts_of_a_form_must_have_its_type(index, verdict, tmp_path):
    method = f"""PrimExpr VisitExpr_(const CastNode* op) final {{
      PrimExpr a = Rewriter::VisitExpr(op->value);
      if (!IsIndexType(op->dtype) || !a.as<SplitExprNode>()) return Rewriter::VisitExpr_(op);
      if (op->dtype.bits() < a.dtype().bits()) return Rewriter::VisitExpr_(op);
      SplitExpr split = Downcast<SplitExpr>(a);
      PrimExpr index = {index};
      split.CopyOnWrite()->index = index;
      split.CopyOnWrite()->dtype = op->dtype;
      return split;  // widened
    }}"""
    assert verdict_of(added(tmp_path, method), "widened") == verdict


def test_a_modulus_may_be_the_number_that_stands_for_none(tmp_path):
    method = """SplitExpr SplitModConst(SplitExpr split, int64_t by, DivMode mode) {
      SplitExpr wrapped = Wrap(split);
      wrapped.CopyOnWrite()->upper_factor = by;
      wrapped.CopyOnWrite()->div_mode = mode;
      return wrapped;
    }"""
    path = added(tmp_path, method)
    found = [verdicts(report(path, "--types", type))["return wrapped;"] for type in ("i32", "i64")]
    assert found == ["proved", "refuted"]


def test_overflow_is_not_judged(tmp_path):
    assert set(verdicts(report(written(tmp_path), "--strict-overflow")).values()) == {"unsupported"}


def test_other_commands_take_the_records(tmp_path):
    path = written(tmp_path, *NEGATIVE_SCALE)
    (name,) = (each["id"] for each in report(path)["rules"] if each["verdict"] == "refuted")
    assert "floordiv" in ruleproof("explain", tmp_path / name).stdout
    assert ruleproof("repair", path, "--only", name).exit_code in (0, 1)
    assert ruleproof("lint", path).exit_code in (0, 1)
    ruleproof("verify", path, "--save-cases", tmp_path / "cases", status=1)
    (case,) = (tmp_path / "cases").iterdir()
    assert ") * -1, " in case.read_text()


def test_a_baseline_knows_the_fault_after_it_has_moved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = written(tmp_path, *NEGATIVE_SCALE)
    ruleproof("init", ".")
    path.write_text("\n\n" + path.read_text())
    ruleproof("verify", status=0)


def test_the_real_canonical_simplifier_has_the_fault(tmp_path, toolchain):
    toolchain(TVM.find(), TVM.package)
    found = report(written(tmp_path, *NEGATIVE_SCALE), "--reproduce")
    (tried,) = (each["reproduction"] for each in found["rules"] if each["verdict"] == "refuted")
    assert tried["status"] == "reproduced"


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("", "", ["bounded", "proved"]),
        ("sum->args.Set(k, term);", "", ["refuted", "proved"]),
        ("!CanProveDivisible(split->extent, by)", "false", ["bounded", "refuted"]),
        ("node->extent = count", "node->extent = lower", ["bounded", "refuted"]),
    ],
)
def test_the_splits_of_an_iterator_map(old, new, wanted, tmp_path):
    path = tmp_path / "iter_affine_map.cc"
    path.write_text((FOLDER / path.name).read_text().replace(old, new))
    found = report(path)
    assert [each["verdict"] for each in found["rules"] if "PrimExpr()" not in each["text"]] == wanted
    assert [each["function"] for each in found["unread"]] == ["IterMapRewriter::VisitExpr_(VarNode)"]


def test_a_helper_that_loses_its_contract_is_listed_as_unread(tmp_path):
    path = tmp_path / "iter_affine_map.cc"
    path.write_text((FOLDER / path.name).read_text().replace("const PrimExpr& by) {", "int64_t by) {"))
    assert "IterMapRewriter::MulToLhs()" in [each["function"] for each in report(path)["unread"]]
