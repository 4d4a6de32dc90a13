"""One rule for a family of operators."""

import pytest

from ruleproof.ir.printer import show
from ruleproof.ir.source import InputError
from tests.support.command_line import report, ruleproof
from tests.support.files import rule_file
from tests.support.reading import instances_of


def test_operators_functions_and_definitions_are_members():
    found = instances_of(
        "for op in -, <, min, f; var x, y: u8; op(x, y) => op(y, x)", "def f(a: u8, b: u8) -> u8 = a"
    )
    assert [(i.bindings[0][1], show(i.lhs)) for i in found] == [
        ("-", "x - y"),
        ("<", "x < y"),
        ("min", "min(x, y)"),
        ("f", "f(x, y)"),
    ]


def test_names_on_one_line_go_in_step():
    found = instances_of(
        "for T in u8, i8; for op, n, W in (-, 1, T), (~, 2, widen(T)); var x: W; op(x) => x + n"
    )
    assert [f"{show(i.lhs)} {show(i.rhs)} {i.lhs.type}" for i in found] == [
        "-x x + 1 u8",
        "~x x + 2 u16",
        "-x x + 1 i8",
        "~x x + 2 i16",
    ]


def test_a_member_joins_with_a_modifier_as_if_it_were_written_out():
    definitions = "def f(a: u8) -> u8 = a; def g(a: u8) -> u8 = a; def f__g(a: u8) -> u8 = a + 1"
    (member,) = instances_of("for op in g; var x: u8; f(op(x)) => x", definitions)
    assert member.lhs is instances_of("var x: u8; f(g(x)) => x", definitions)[0].lhs


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for op in +, /; var x: u8; op(x, x) => x", r"integers have no `/` \(with op = /\)"),
        ("for op in *; var x: u8; op(x) => x", "does not take 1 argument"),
        ("for op in +; var x: u8; op => x", "found the operator `\\+`"),
        ("for op in +; var x: op; x => x", "unknown type `op`"),
        ("for op, n in (+, 0), (*); 1 => 1", "expected 2 items"),
        ("for op, n in +, 0; 1 => 1", "the form is"),
    ],
)
def test_errors(body, message):
    with pytest.raises(InputError, match=message):
        instances_of(body)


@pytest.mark.slow
@pytest.mark.usefixtures("shared_cache")
def test_a_counterexample_names_the_member_and_each_member_loads(tmp_path):
    wrong = rule_file(tmp_path, "rule r; for op in +, -, max; var x, y: i8; op(x, y) => op(y, x)")
    assert report(wrong, status=1)["rules"][0]["counterexample"]["with"] == {"op": "-"}
    right = rule_file(tmp_path, "rule r; for op in +, max; var x, y: i8; op(x, y) - op(y, x) => 0")
    for text in ("a + b - (b + a)", "max(a, b) - max(b, a)"):
        assert (
            ruleproof("simplify", text, "--var", "a: i8, b: i8", "--rules", right, status=0).stdout == "0\n"
        )
