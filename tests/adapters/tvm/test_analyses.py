import json
import shutil
from pathlib import Path

import pytest

from ruleproof.adapters.tvm import TOOLCHAIN
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.types import scalar_type
from ruleproof.prover.result import decide
from ruleproof.readers.discovery import discover
from ruleproof.replay.cases.corpus import read_corpus
from tests.support.command_line import report, ruleproof
from tests.support.verdicts import marked_verdicts, results, verdicts_by_line

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).with_name("analyses")
BOUNDS, MODULAR, INTERVALS = "const_int_bound.cc", "modular_set.cc", "int_set.cc"


@pytest.fixture
def tree(tmp_path):
    return Path(shutil.copytree(FIXTURES, tmp_path / "arith"))


def edit(tree, old, new):
    [path] = [path for path in tree.iterdir() if old in path.read_text()]
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def rules(path, type="i32"):
    options = ReadOptions(types=frozenset({scalar_type(type)}))
    return {rule.operator: rule for unit in discover(path) for rule in unit.read(options).rules}


def result(path, operator, type="i32"):
    return decide(rules(path, type)[operator].meaning, 5)


@pytest.mark.parametrize("name", [BOUNDS, MODULAR, INTERVALS])
def test_every_operator_gets_its_verdict(name):
    assert verdicts_by_line(FIXTURES / name, types="i32") == marked_verdicts(FIXTURES / name)


@pytest.mark.parametrize(
    ("name", "operator", "reason", "code"),
    [
        (BOUNDS, "floormod", "fails a check", "ICHECK_GT(b.min_value, 0)"),
        (BOUNDS, ">>", "shifts by a count that is out of range", "a.min_value >> b.max_value"),
        (MODULAR, "+", "overflows a signed integer", "a.base + b.base"),
    ],
)
def test_a_fault_inside_the_analysis_says_which_it_is(name, operator, reason, code):
    found = result(FIXTURES / name, operator)
    assert found.reason == f"the analysis {reason}"
    assert ["at", f"`{code}`"] in found.counterexample["lines"]


def test_a_type_that_wraps_is_judged_as_it_wraps():
    found = result(FIXTURES / BOUNDS, "+", "u8").counterexample
    values = found["values"]
    assert values["a"] + values["b"] > 255
    assert [label for label, _ in found["lines"]] == ["given", "given", "claimed", "but"]
    assert found["lines"][-1][1] == f"a + b = {values['a'] + values['b'] - 256}"


@pytest.mark.parametrize(
    ("name", "operator", "old", "new", "verdict"),
    [
        (BOUNDS, "+", "a.max_value + b.max_value", "a.max_value + b.max_value + 1", "proved"),
        (BOUNDS, "+", "a.max_value + b.max_value", "a.max_value + b.max_value - 1", "refuted"),
        (BOUNDS, "+", "2147483647LL}", "2147483646LL}", "refuted"),
        (BOUNDS, "any", "if (ExprDeepEqual()(e, each.about)) ", "", "refuted"),
        (BOUNDS, "constraint", "value - 1}});", "value}});", "proved"),
        (BOUNDS, "constraint", "(x < limit)", "(x <= limit)", "refuted"),
        (BOUNDS, "constraint", "noted_.resize(before);", "", "refuted"),
        (BOUNDS, "constraint", "noted_.resize(", "if (before < 8) noted_.resize(", "refuted"),
        (BOUNDS, "constraint", "noted_.resize(", "if (noted_.size() > before) noted_.resize(", "proved"),
        (BOUNDS, "any", "return found;", "return noted_.empty() ? Entry{0, 0} : found;", "refuted"),
        (
            BOUNDS,
            "min",
            "Entry a = VisitExpr(op->a), b = VisitExpr(op->b);\n    return Entry{std",
            "Entry a = VisitExpr(op->b), b = a;\n    return Entry{std",
            "refuted",
        ),
        (MODULAR, "select", "if (a.base != b.base)", "if (a.base != b.base || a.coeff == 7)", "proved"),
        (MODULAR, "select", "if (a.base != b.base)", "if (a.base > b.base)", "refuted"),
        (MODULAR, "select", "rest = p % q;", "rest = p % q / 2;", "refuted"),
        (
            MODULAR,
            "select",
            "while (q != 0) {\n    int64_t rest",
            "while (q > 1) {\n    int64_t rest",
            "refuted",
        ),
        (MODULAR, "min", "rest = p - times * q", "rest = 0", "refuted"),
        (MODULAR, "broadcast", "count < 3", "count < 2", "proved"),
        (MODULAR, "broadcast", "++count", "count += 2", "refuted"),
        (INTERVALS, "*", "(b->min_value, 0)", "(b->min_value, 1)", "proved"),
        (INTERVALS, "*", "(b->min_value, 0)", "(b->min_value, -1)", "refuted"),
        (INTERVALS, "*", " && !is_pos_inf(max_value)", "", "refuted"),
        (MODULAR, "literal", "Entry(0, op->value)", "Entry(4, op->value)", "proved"),
    ],
)
def test_only_an_unsound_edit_is_refuted(tree, name, operator, old, new, verdict):
    edit(tree, old, new)
    assert result(tree / name, operator).verdict == verdict


def test_a_loop_that_is_wrong_at_one_number_does_not_keep_its_contract(tree):
    edit(tree, "rest = p % q;", "rest = p == 987654321 ? 0 : p % q;")
    assert result(tree / MODULAR, "select").verdict in ("refuted", "unsupported")


def test_a_division_that_is_not_reached_takes_no_input_out_of_the_claim(tree):
    helper = """static int64_t Checked(int64_t n) {
      if (n == 0) return 0;
      ICHECK_LE(100 / n, 100);
      return n;
    }
    static Entry Meet("""
    edit(tree, "static Entry Meet(", helper)
    wrong = "if (Checked(a.min_value) == 0) return Entry{1, 0};"
    edit(tree, "return Entry{std::min(a.min", f"{wrong} return Entry{{std::min(a.min")
    assert result(tree / BOUNDS, "min").counterexample["values"]["a.min_value"] == 0


def with_variables(tree):
    edit(
        tree,
        "std::vector<Noted> noted_;",
        "std::vector<Noted> noted_; std::unordered_map<Var, Entry> known_;",
    )


def test_a_visit_may_not_keep_what_a_constraint_told_it(tree):
    with_variables(tree)
    edit(tree, "return found;", "if (auto var = e.as<Var>()) known_[var.value()] = found; return found;")
    assert "scope will end" in result(tree / BOUNDS, "any").reason


@pytest.mark.parametrize(("is_early", "verdict"), [(True, "proved"), (False, "refuted")])
def test_a_scope_must_restore_what_was_known_before_it(tree, is_early, verdict):
    with_variables(tree)
    look, note = "Entry old = VisitExpr(x.Eval());", "noted_.push_back(Noted{x.Eval()"
    edit(tree, "PVar<PrimExpr> x;", "PVar<Var> x;")
    edit(tree, note, f"Var var = x.Eval(); {look * is_early} {note}")
    edit(tree, "return [this, before]() {", f"{look * (not is_early)} return [=]() {{ known_[var] = old;")
    assert result(tree / BOUNDS, "constraint").verdict == verdict


@pytest.mark.parametrize(("is_shared", "verdict"), [(False, "proved"), (True, "unsupported")])
def test_one_part_of_a_constraint_may_not_hand_a_bound_to_the_next(tree, is_shared, verdict):
    start = "int64_t low = kNegInf;"
    loop = f"""size_t before = noted_.size();
    {start * is_shared}
    for (const auto& part : ExtractConstraints(condition)) {{
      {start * (not is_shared)}
      if ((limit <= x).Match(part)) low = limit.Eval()->value;
      else if (!(limit != x).Match(part)) continue;
      noted_.push_back(Noted{{x.Eval(), Entry{{low, kPosInf}}}});
    }}
    """
    text = (tree / BOUNDS).read_text()
    edit(tree, text[text.index("if (!(x < limit)") : text.index("return [this")], loop)
    assert result(tree / BOUNDS, "constraint").verdict == verdict


def test_a_result_that_no_run_comes_to_is_a_record(tree):
    wrong = "if (op->a.as<LTNode>()) return Entry{1, 1};"
    edit(tree, "return Entry{std::min(a.min", f"{wrong} return Entry{{std::min(a.min")
    reasons = [each.reason for rule, each in results(tree / BOUNDS, "i32") if rule.operator == "other"]
    assert "no run comes to `return Entry{1, 1};`" in reasons


def test_a_field_that_is_never_set_is_not_proved(tree):
    meet = "return Entry{std::max(a.min_value, b.min_value), std::min(a.max_value, b.max_value)};"
    edit(tree, meet, "Entry half; half.max_value = a.max_value; return half;")
    assert result(tree / BOUNDS, "any").verdict == "unsupported"


def test_a_result_that_breaks_what_the_other_proofs_assume_is_not_proved(tree):
    edit(tree, "if (step != 0 && base < 0) base += step;", "")
    found = result(tree / MODULAR, "broadcast"), result(tree / MODULAR, "literal")
    assert [each.verdict for each in found] == ["proved", "proved"]
    edit(tree, "Entry(0, op->value)", "Entry(4, op->value)")
    assert "invariant" in result(tree / MODULAR, "literal").reason


def test_an_edit_changes_only_the_records_that_run_it(tree):
    before = {operator: rule.meaning.key() for operator, rule in rules(tree / MODULAR).items()}
    edit(tree, "count < 3", "\n\ncount < 2")
    after = {operator: rule.meaning.key() for operator, rule in rules(tree / MODULAR).items()}
    assert [operator for operator in before if before[operator] != after[operator]] == ["broadcast"]


def test_the_report_names_the_operator_and_what_was_not_read():
    found = report(FIXTURES / BOUNDS, "--types", "i32", "--jobs", 1, status=1)
    assert {rule["kind"] for rule in found["rules"]} == {"analysis"}
    assert {"+", "floormod", ">>", "constraint"} <= {rule["operator"] for rule in found["rules"]}
    assert [each["function"] for each in found["unread"]] == ["Impl::Trust()"]


def test_a_wrong_bound_is_saved_as_a_truth_that_it_denies(tmp_path):
    only = ["--only", rules(FIXTURES / BOUNDS)["-"].id]
    ruleproof(
        "verify", FIXTURES / BOUNDS, *only, "--types", "i32", "--jobs", 1, "--save-cases", tmp_path, status=1
    )
    [case] = read_corpus(tmp_path).values()
    assert (case.program.value(case.inputs), case.right, case.wrong) == (True, True, False)


def test_only_the_fault_that_tvm_shares_is_reproduced(toolchain):
    toolchain(TOOLCHAIN.find(), "needs the tvm extra")

    def reproduction(operator, type):
        only = ["--only", rules(FIXTURES / BOUNDS)[operator].id]
        run = ruleproof(
            "verify",
            FIXTURES / BOUNDS,
            *only,
            "--types",
            type,
            "--reproduce",
            "--jobs",
            1,
            "--format",
            "json",
        )
        return json.loads(run.stdout)["rules"][0]["reproduction"]

    shared = reproduction("+", "u8")
    assert (shared["status"], shared["right"], shared["wrong"]) == ("reproduced", True, False)
    assert reproduction("-", "i32")["status"] == "not reproduced"


def test_wide_types_wrap_too_if_overflow_is_strict():
    found = results(FIXTURES / BOUNDS, "i32", strict_overflow=True)
    assert next(each.verdict for rule, each in found if rule.operator == "+") == "refuted"


def test_the_other_commands_take_these_records(tree):
    path, line = tree / BOUNDS, rules(tree / BOUNDS)["-"].line
    assert "claimed  a - b in" in ruleproof("explain", f"{path}:{line}", "--types", "i32").stdout
    options = (path, "--types", "i32", "--jobs", 1)
    assert "0 with a repair" in ruleproof("repair", *options).stdout
    for format in ("html", "sarif"):
        assert "a - b in" in ruleproof("verify", *options, "--format", format, status=1).stdout
