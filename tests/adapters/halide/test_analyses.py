import shutil
from pathlib import Path

import pytest

from ruleproof.adapters.halide import TOOLCHAIN
from ruleproof.ir.rule import Kind, ReadOptions
from ruleproof.ir.types import scalar_type
from ruleproof.prover.result import decide
from ruleproof.readers.discovery import discover
from ruleproof.replay.cases.corpus import read_corpus
from tests.support.command_line import report
from tests.support.verdicts import marked_verdicts

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).with_name("analyses")
SUM, ALIGNED_SUM, NEGATION = "Domains.cpp:6", "Domains.cpp:46", "Domains.cpp:17"
ADD = "Visitors.cpp:6#bounds"


@pytest.fixture
def tree(tmp_path):
    return Path(shutil.copytree(FIXTURES, tmp_path / "src"))


def edit(tree, old, new):
    [path] = [path for path in tree.iterdir() if old in path.read_text()]
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def reading(path):
    [unit] = discover(path)
    return unit.read(ReadOptions(types=frozenset(map(scalar_type, ["i32", "u8"]))))


def rules(path):
    return {rule.id: rule for rule in reading(path).rules if rule.kind is Kind.ANALYSIS}


def result(path, id):
    return decide(rules(path)[id].meaning, 10)


@pytest.mark.parametrize("name", ["Domains.cpp", "Support.h", "Visitors.cpp"])
def test_every_function_gets_its_verdict(name):
    found = {}
    for rule in rules(FIXTURES / name).values():
        found.setdefault(rule.line, []).append(decide(rule.meaning, 10).verdict)
    assert {line: " ".join(each) for line, each in found.items()} == marked_verdicts(FIXTURES / name)


def test_records_name_their_operators_and_the_rest_is_unread():
    assert {rule.operator for rule in rules(FIXTURES).values()} == {"+", "-", "<", "union", "cast", "select"}
    unread = {each.function for each in reading(FIXTURES).unread}
    assert unread == {"Internal::squared(ConstantInterval)", "Simplify::visit(Shuffle)"}


def test_a_function_that_draws_a_number_from_an_alignment_is_unread(tree):
    draws = "bool rest_of(const ModulusRemainder &m, int64_t *rest) { *rest = m.remainder; return true; }"
    edit(tree, "Expr Simplify::visit(const Shuffle", f"{draws}\nExpr Simplify::visit(const Shuffle")
    assert "Internal::rest_of(ModulusRemainder)" in {each.function for each in reading(tree).unread}


def test_an_overflow_inside_the_analysis_says_where_it_is():
    found = result(FIXTURES, NEGATION)
    assert found.reason == "the analysis overflows a signed integer"
    assert found.counterexample["lines"][-1] in (["at", "`-max`"], ["at", "`-min`"])


@pytest.mark.parametrize(
    ("id", "old", "new", "verdict"),
    [
        (SUM, "sum_fits(a.max, b.max", "sum_fits(a.max, b.min", "refuted"),
        (SUM, "sum.max_defined = a.max_defined &&", "sum.max_defined = false &&", "proved"),
        (SUM, "!__builtin_add_overflow(a, b, sum)", "(__builtin_add_overflow(a, b, sum), true)", "refuted"),
        (SUM, "return sum;", "return widened(sum);", "unsupported"),
        (ALIGNED_SUM, "rest = p % q", "rest = p % q / 2", "refuted"),
        (ALIGNED_SUM, "rest - b : rest + b", "rest - b : -rest", "refuted"),
        (ALIGNED_SUM, "step ? mod_imp(total, step) : total", "total", "refuted"),
        (ADD, "        info->cast_to(op->type);\n    }", "    }", "refuted"),
        (ADD, "left.bounds + right.bounds", "left.bounds + left.bounds", "refuted"),
        (ADD, "left.bounds + right.bounds", "ConstantInterval{}", "proved"),
        (ADD, "*info = left", "*info = right", "refuted"),
        (ADD, "if (info) *info = left", "*info = left", "refuted"),
        (ADD, "*info = left", "sharpen(info)", "unsupported"),
        (ADD, "mutate(op->a, &left);", "(scoped_truth(op->a > 0), mutate(op->a, &left));", "unsupported"),
        (ADD, "mutate(op->a, &left);", "mutate(op->a, &right); left = right;", "refuted"),
        (ADD, "mutate(op->a, &left);", "mutate(op->a, &right); left = right; right = ExprInfo{};", "proved"),
        (
            ADD,
            "return Add::make(a, b);",
            'bounds_and_alignment_info.push("x", left); return op;',
            "unsupported",
        ),
    ],
)
def test_an_edit_is_judged_by_what_it_does(tree, id, old, new, verdict):
    edit(tree, old, new)
    assert result(tree, id).verdict == verdict


def test_a_constant_made_from_a_wrong_info_does_not_vouch_for_it(tree):
    folds = "if (info) { *info = left; if (left.bounds.min_defined && left.bounds.max_defined && "
    folds += "left.bounds.min == left.bounds.max) return make_const(op->type, left.bounds.min); "
    edit(tree, "    return Add::make(a, b);", f"{folds} *info = ExprInfo{{}}; }} return op;")
    assert result(tree, ADD).verdict == "refuted"


def test_a_fault_shows_in_its_own_record_and_not_in_its_callers(tree):
    edit(tree, "sum_fits(a.max, b.max", "sum_fits(a.max, b.min")
    found = result(tree, ADD)
    assert found.verdict == "proved"
    assert any(text.startswith("transfer functions") for text in found.assumes)


def test_an_edit_changes_only_the_records_that_depend_on_it(tree):
    before = {id: rule.meaning.key() for id, rule in rules(tree).items()}
    edit(tree, "std::max(max, other.max)", "std::max(other.max, max)")
    changed = {rule.operator for id, rule in rules(tree).items() if rule.meaning.key() != before[id]}
    assert changed == {"union", "select"}


def test_a_refutation_is_saved_and_tried_on_halide(tree, tmp_path, toolchain):
    toolchain(TOOLCHAIN.find(), "halide")
    edit(tree, "sum_fits(a.max, b.max", "sum_fits(a.max, b.min")
    options = ["--only", SUM, "--reproduce", "--save-cases", tmp_path / "cases"]
    [record] = report(tree / "Domains.cpp", *options, status=1)["rules"]
    # The real Halide does not have this fault.
    assert (record["reproduction"]["status"], record["operator"]) == ("not reproduced", "+")
    assert record["reproduction"]["tried"]
    [case] = read_corpus(tmp_path / "cases").values()
    assert (case.right, case.wrong) == (True, False)
