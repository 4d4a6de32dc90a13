"""The API for a compiler that has its own rules and its own matcher."""

import random
import sys
from itertools import product

import pytest

import ruleproof
from ruleproof import Rule, RuleText, Tree
from ruleproof.compiler.terms import BUILT_IN_CALLS, folded
from ruleproof.ir.expr import nodes, rebuilder
from tests.support.command_line import run_program
from tests.support.files import REPOSITORY, rule_file
from tests.support.reading import rules_of

pytestmark = [pytest.mark.usefixtures("shared_cache"), pytest.mark.slow]

X = Tree("var", value="x", type="i8")
MIXED = """
def double(a: u8) -> u8 = a + a
rule right
  var x: u8
  double(x) => x << 1
  example double(y) => y << 1 where y: u8
rule wrong
  var x: u8
  x * 3 => x
rule waived
  waive "not yet"
  var x: u8
  x + 0 => x
rule poisoned
  var x: u8 or poison
  x => freeze(x)
"""


def test_files_texts_and_built_rules_are_verified_together_in_order(tmp_path):
    halve = Rule("halve", Tree("truncdiv", (X, Tree("lit", value=2))), Tree("shr", (X, Tree("lit", value=1))))
    report = ruleproof.verify(halve, rule_file(tmp_path, "rule a; 1 => 1"), RuleText(MIXED), jobs=1)
    assert [(r.id, r.verdict) for r in report.rules][:4] == [
        ("halve", "refuted"),
        ("a", "proved"),
        ("right", "proved"),
        ("wrong", "refuted"),
    ]
    assert [(e.file, e.line, e.failure) for e in report.examples] == [("<text 3>", 6, None)]
    assert not report.passed


def test_examples_run_in_a_text_alone():
    report = ruleproof.verify(RuleText("rule a\nvar x: u8\nx + 0 => x\nexample y * 1 => y where y: u8"))
    assert "did not fire" in report.examples[0].failure


def test_two_rules_of_one_name_are_both_judged():
    report = ruleproof.verify(Rule("r", "1", "1"), Rule("r", "1", "2"), jobs=1)
    assert [r.verdict for r in report.rules] == ["proved", "refuted"]


def test_only_the_proved_part_is_loaded():
    loaded = ruleproof.load_proved(RuleText(MIXED), shipped=False, jobs=1)
    assert [(r.id, r.verdict, r.reason) for r in loaded.refused] == [
        ("wrong", "refuted", ""),
        ("waived", "proved", "it is waived"),
        ("poisoned", "proved", "it has poison or choices"),
    ]
    assert [(r.rule, str(r.left)) for r in ruleproof.rewrites(loaded.rules)] == [
        ("right", "double(x)"),
        ("right", "(x + x)"),
    ]
    assert ruleproof.simplify("double(y * 3) + 0", "y: u8", rules=loaded.rules).result == "(y * 3 << 1) + 0"
    with pytest.raises(ruleproof.RulesRefused, match="<text 1>:7: refuted wrong"):
        ruleproof.load(RuleText(MIXED))


def test_a_bounded_rule_is_given_only_at_its_lane_counts():
    text = "rule r\nlanes L\nvar v: int[L]\nreduce_add(slice(v, L - 1, -1, L)) => reduce_add(v)"
    found = ruleproof.rewrites(ruleproof.load(RuleText(text), shipped=False))
    assert [r.right.operands[0].type for r in found] == [f"int[{n}]" for n in (2, 3, 4, 5, 6, 7, 8, 16)]


def test_shipped_rules_as_trees_read_back_as_the_same_rules():
    rules = ruleproof.load()
    pairs = zip(rules.simplifier_passes()[-1].rewrites(), ruleproof.rewrites(rules), strict=True)
    plain = rebuilder(lambda e: e if e.has_vectors or e.op == "call" else folded(e), {})
    for given, tree in {(given.rule): (given, tree) for given, tree in pairs}.values():
        if any(
            e.op == "call" and e.value not in BUILT_IN_CALLS for e in nodes(given.lhs, given.rhs, *given.when)
        ):
            continue
        (rule,) = rules_of(str(Rule(tree.rule, tree.left, tree.right, when=tree.when)))
        (read,) = rule.meaning.instances()
        assert (plain(read.lhs), plain(read.rhs), rule.constants) == (
            plain(given.lhs),
            plain(given.rhs),
            given.constants,
        )
        assert set(map(plain, read.when)) == set(map(plain, given.when))


@pytest.mark.parametrize(
    ("left", "right", "options", "expected"),
    [
        ("floordiv(x, 4) * 4", "x & -4", {}, ("proved", None, None, None)),
        ("abs(x)", "x", {}, ("refuted", {"x": -1}, 1, -1)),
        ("abs(x)", "x", {"when": "x >= 0"}, ("proved", None, None, None)),
        ("floordiv(x, x)", "1", {}, ("refuted", {"x": 0}, None, 1)),
        ("x", "x + 1", {"when": ["x > 5", "x < 5"]}, ("vacuous", None, None, None)),
    ],
)
def test_equal(left, right, options, expected):
    found = ruleproof.equal(left, right, "x: int in [-9, 9]", **options)
    assert (found.verdict, found.values, found.left, found.right) == expected
    assert bool(found) == (expected[0] == "proved")


def test_a_tree_declares_its_variables_unless_they_are_given_ranges():
    assert ruleproof.equal(Tree("abs", (X,)), X).values == {"x": -1}
    assert ruleproof.equal(Tree("abs", (X,)), X, {"x": "i8 in [0, 100]"})


def test_a_rule_keeps_conditions_that_came_from_a_generator():
    rule = Rule("r", "abs(x)", "x", "x: int", when=(text for text in ["x > 0"]))
    assert ["when x > 0" in str(rule) for _ in range(2)] == [True, True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ruleproof.verify("rule r\n1 => 1"), "RuleText"),
        (lambda: ruleproof.verify(RuleText("# nothing")), "<text 1>: no rules found"),
        (lambda: ruleproof.load_proved(Rule("r", "x +", "x", "x: int")), "<text 1>:3"),
        (lambda: ruleproof.equal("x", "y", "x: int"), "declare it, as in 'y: int'"),
        (lambda: ruleproof.equal("x", "y", "x: int, y: u8"), "one type"),
        (lambda: ruleproof.equal("x", 3, "x: int"), "text or a Tree"),
        (lambda: ruleproof.equal("x", "x", "x: int", when="x"), "takes bool"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ruleproof.InputError, match=message):
        call()


def test_the_example_compiler_keeps_values_and_leaves_out_its_wrong_rule():
    generator = random.Random(0)

    def expression(depth):
        if depth == 0:
            return generator.choice("xy")
        op = generator.choice(["+", "-", "*", "*", "//", "%", "&", "|"])
        other = generator.choice("1248") if op in "//%" or generator.random() < 0.7 else expression(depth - 1)
        return f"({expression(depth - 1)} {op} {other})"

    sources = [
        "(x * 8 + y) // 8 % 4",
        "x // 2 * 2",
        "x * 6 % 3",
        "x * 6 % 4",
        *(expression(4) for _ in range(100)),
    ]
    done = run_program(sys.executable, REPOSITORY / "examples" / "proved_compiler.py", *sources)
    outputs = done.stdout.splitlines()
    assert done.stderr == "not loaded: undo is refuted\n"
    assert outputs[:4] == ["((x + (y >> 3)) & 3)", "((x >> 1) * 2)", "0", "((x * 6) & 3)"]
    for (source, output), x, y in product(zip(sources, outputs, strict=True), (-7, 0, 13), (-1, 6)):
        assert eval(source, {"x": x, "y": y}) == eval(output, {"x": x, "y": y})
