"""The text of a case."""

import random
from pathlib import Path

import pytest

from ruleproof.compiler.program import Program, parse_program
from ruleproof.ir.expr import Expr, apply, literal, rebuilder, variable
from ruleproof.ir.source import InputError, Source
from ruleproof.ir.types import Type
from ruleproof.replay.cases.case import UNDEFINED, Case, CaseOrigin, Firing
from ruleproof.replay.cases.reader import parse_case, read_case
from ruleproof.replay.cases.writer import case_text
from ruleproof.semantics.arithmetic import same_value
from tests.support.random_text import Expressions

SAMPLE = Path(__file__).parents[1] / "formats" / "0.1" / "sample.case"
I8 = Type("i", 8)


def read_back(program, inputs, **fields):
    return parse_case(Source("a.case", case_text(Case(program, inputs, program.value(inputs), **fields))))


def test_a_case_of_release_0_1_opens_and_is_written_the_same():
    case = read_case(SAMPLE)
    assert [case.program.declaration(v) for v in case.program.variables] == ["tx: int in [0, 64]", "v: u8[2]"]
    assert (case.inputs, case.right, case.wrong) == ({"tx": 31, "v": (1, 255)}, (61, 60), (125, 124))
    assert case.origin == CaseOrigin("tvm", "rewrite_simplify.cc:1283#2")
    assert case.fires == (Firing("floormod_aligned_ramp"), Firing("ptx_add", "ptx"))
    assert case.simplified.op == "add"
    assert case_text(case) == SAMPLE.read_text()


def test_the_cases_of_release_0_2_open_and_are_written_the_same():
    paths = sorted((SAMPLE.parents[1] / "0.2").rglob("*.case"))
    assert [case_text(read_case(path)) for path in paths] == [path.read_text() for path in paths]
    assert any(read_case(path).source for path in paths)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "".join(f"\t{line}  \n\n" for line in text.splitlines()),
        lambda text: "# é\n" + text.replace("\nright", "  # so\n  # and so\nright").rstrip(),
        lambda text: text.replace(" + ", "\n    + "),
    ],
)
def test_a_file_as_people_save_it(tmp_path, change):
    path = tmp_path / "my é.case"
    path.write_bytes(change(SAMPLE.read_text()).encode())
    assert read_case(path) == read_case(SAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.case: the case has no `version` line"),
        ("expr 1", "a.case:1:1: error: a case starts with its version"),
        ("version 2;new key", "a.case:1:1: error: this ruleproof reads cases of version 1"),
        ("version 1;expr 1", "has no `right` line"),
        ("version 1;expr 1;rihgt 1", "a.case:3:1: error: unknown key `rihgt`"),
        ("version 1;expr 1;right 1;right 2", "a.case:4:1: error: a case has one `right`"),
        ("version 1;expr x;right 1", "a.case:2:6: error: unknown name `x`"),
        ("version 1;var x: u8;expr x;right 1", "`x` has no value"),
        ("version 1;var x: u8;expr x;input x 1;right 1", "expected NAME = VALUE"),
        ("version 1;var x: u8 in [0, 3];expr x;input x = 4;right 4", "outside x: u8 in [0, 3]"),
        ("version 1;var x: u8;expr x;input x = 1;right 256", "a.case:5:7: error: 256 does not fit u8"),
        ("version 1;expr [1, 2];right [1, 2, 3]", "expected int[2], found int[3]"),
        ("version 1;expr 1;right 1;fires a on x86", "expected `fires RULE` or `fires RULE on TARGET`"),
    ],
)
def test_bad_file(text, message):
    with pytest.raises(InputError) as error:
        parse_case(Source("a.case", text.replace(";", "\n")))
    assert message in str(error.value)


@pytest.mark.parametrize("value", [float("nan"), float("-inf"), -0.0, 2.0**-149, 2.0**127])
def test_floats_are_exact(value):
    case = read_back(parse_program("x", ["x: f32"]), {"x": value}, wrong=UNDEFINED)
    assert same_value((case.inputs["x"], case.right), (value, value))
    assert case.wrong == UNDEFINED


def test_names_and_origins_from_elsewhere_stay_text():
    names = ["in", "undef (1)", "undef_1", "$a", "0"]
    free = tuple(variable(name, I8) for name in names)
    expr = free[0]
    for v in free[1:]:
        expr = apply("sub", expr, v)
    inputs = dict(zip(names, (1, 2, 4, 8, 16), strict=True))
    case = read_back(Program(expr, free, {free[0]: (0, 1)}), inputs, origin=CaseOrigin("llvm", "a\nright 0"))
    assert case.program.value(case.inputs) == case.right == -29
    assert list(case.program.ranges.values()) == [(0, 1)]


def test_shared_parts_are_written_once():
    x = expr = variable("t1", I8)
    for _ in range(60):
        expr = apply("add", apply("mul", expr, expr), x)
    case = Case(Program(expr, (x,), {}), {"t1": 0}, 0)
    assert len(case_text(case)) < 4000
    assert parse_case(Source("a.case", case_text(case))).program.expr is expr


@pytest.mark.parametrize("op", ["totaldiv", "totalmod"])
@pytest.mark.parametrize("divisor", [0, -1, 3])
def test_halides_division_is_spelled_out(op, divisor):
    x, y = variable("x", I8), variable("y", I8)
    for b in y, literal(divisor, I8):
        case = read_back(Program(Expr(op, I8, (x, b)), (x, y), {}), {"x": -128, "y": divisor})
        assert case.program.value(case.inputs) == case.right


@pytest.mark.slow
@pytest.mark.parametrize("type", ["int", "i8", "u48", "f32"])
def test_random_expressions_are_read_back_even_with_their_calls_expanded(type):
    generator = random.Random(type)
    names = {"x": (type, ""), "i": ("int", ""), "v": (type, "2"), "w": ("u8", "2")}
    number = float if type == "f32" else int
    inputs = {"x": number(3), "i": 1, "v": (number(2), number(5)), "w": (1, 200)}
    expanded = rebuilder(lambda e: e.args[0] if e.op == "call" else e, {})
    texts = [
        Expressions(generator, names).of(type, generator.choice(("", "2", "2 * 2")), 3) for _ in range(60)
    ]
    for text in [*texts, "bitcast(u16, w)", "bitcast(u8[4], cast(f32, x))", "bitcast(f16, w)"]:
        program = parse_program(text, [f"x: {type}, i: int, v: {type}[2], w: u8[2]"])
        for expr in (program.expr, expanded(program.expr)) if program.value(inputs) is not None else ():
            case = read_back(program._replace(expr=expr), inputs)
            assert case.program.expr.type == expr.type, text
            assert same_value(case.program.value(case.inputs), case.right), text
