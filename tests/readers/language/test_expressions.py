"""Precedence, literals, types and definitions, and printing them back."""

import math
import random

import pytest

from ruleproof.ir.printer import show
from ruleproof.ir.source import InputError
from ruleproof.semantics.arithmetic import same_value
from tests.support.random_text import Expressions, written
from tests.support.reading import expression, instances_of, value_of

TYPES = {"a": "u8", "b": "u8", "c": "u8", "p": "bool", "q": "bool", "f": "f32", "n": "int", "v": "i16[4]"}


@pytest.mark.parametrize(
    ("text", "grouped"),
    [
        ("p || q && p", "p || (q && p)"),
        ("p && a < b", "p && (a < b)"),
        ("a == b | c", "a == (b | c)"),
        ("a | b ^ c", "a | (b ^ c)"),
        ("a ^ b & c", "a ^ (b & c)"),
        ("a & b << c", "a & (b << c)"),
        ("a >> b + c", "a >> (b + c)"),
        ("a - b * c", "a - (b * c)"),
        ("-a * ~b", "(-a) * (~b)"),
        ("!p == q", "(!p) == q"),
        ("a - b - c", "(a - b) - c"),
        ("a << b >> c", "(a << b) >> c"),
        ("f / f * f", "(f / f) * f"),
    ],
)
def test_precedence(text, grouped):
    e = expression(grouped, **TYPES)
    assert expression(text, **TYPES) is e
    assert show(e) == text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0xFf + 0b101 + 1_000 + 010", 255 + 5 + 1000 + 10),
        ("0xfe+1", 255),
        ("0x1e-1", 29),
        ("3 -1", 2),
        ("3 - -1", 4),
        ("maxval(i8) + -128", -1),
        ("1e-3", 0.001),
        ("2.", 2.0),
        ("1 + 0.5", 1.5),
        ("-0 * 1.0", -0.0),
        ("-inf", -math.inf),
        ("minval(f32) * 0 + 0.1", 0.10000000149011612),
        ("width(i24) + width(bool) + width(f16[4])", 24 + 1 + 16),
        ("cast(u8, 1 << 3)", 8),
        ("cast(u8, floordiv(200 + 100, 2))", 150),
        ("[1, 2] + 1", (2, 3)),
        ("[[1, 2], [3, 4],]", (1, 2, 3, 4)),
    ],
)
def test_literals(text, value):
    assert same_value(value_of(text), value)


@pytest.mark.parametrize(
    ("text", "type"),
    [
        ("1", "int"),
        ("1.5", "f64"),
        ("0.5 * maxval(f16)", "f16"),
        ("1 + 2 * a", "u8"),
        ("1 << a", "u8"),
        ("v + 1", "i16[4]"),
        ("v < 0 && true", "bool[4]"),
        ("select(v < 0, -1, 0) + v", "i16[4]"),
        ("select(v < 0, -1, 0)", "int[4]"),
        ("select(p, v, 0)", "i16[4]"),
        ("v + ramp(0, 1, 4)", "i16[4]"),
        ("min(v, maxval(i16))", "i16[4]"),
        ("cast(widen(i16[4]), v)", "i32[4]"),
        ("cast(unsigned(narrow(i16))[2 * 2], v)", "u8[4]"),
        ("cast(signed(u128), n)", "i128"),
        ("bitcast(u8[floordiv(64, width(u8))], v)", "u8[8]"),
        ("broadcast(v, 5 - 2)", "i16[12]"),
        ("lane(v, a)", "i16"),
        ("reduce_add(v, 1)", "i16[1]"),
    ],
)
def test_types(text, type):
    assert str(expression(text, **TYPES).type) == type


@pytest.mark.parametrize(
    ("definitions", "text", "value"),
    [
        (
            "def mean(a: u8, b: u8) -> u8 = cast(u8, (cast(u16, a) + cast(u16, b)) >> 1)",
            "mean(255, 253)",
            254,
        ),
        ("def f() -> int = g() + 1; def g() -> int =; 2", "f()", 3),
        ("def wide[T](a: T) -> widen(T) = cast(widen(T), a) << width(T)", "wide(maxval(u8))", 0xFF00),
        ("def add[T](a: T, b: T) -> T = a + b", "add(1, maxval(u8))", 0),
        ("def last[T, N](v: T[N]) -> T = lane(v, N - 1)", "last([4, 5, 6])", 6),
        (
            "def evens[N](v: int[N]) -> int[floordiv(N, 2)] = slice(v, 0, 2, floordiv(N, 2))",
            "evens([4, 5])",
            (4,),
        ),
        ("def first(a: int, b: int) -> int = a", "first(1, floordiv(1, 0))", 1),
        ("def popcount(a: int) -> int = 9", "popcount(1)", 9),
    ],
)
def test_definitions(definitions, text, value):
    assert same_value(value_of(text, definitions), value)


@pytest.mark.parametrize(
    "text",
    [
        "satcast(u8[4], v)",
        "bitcast(u64, v)",
        "shuffle(v, 3, n)",
        "reduce_xor(v, 2)",
        "reduce_or(v)",
        "[v]",
        "[a, 1]",
        "(a < b) == p",
        "-(a + b)",
        "a - (b - c)",
        "f * 1e+30 - -0.0",
    ],
)
def test_printed_text_reads_back(text):
    e = expression(text, **TYPES)
    assert expression(show(e), **TYPES) is e


@pytest.mark.slow
@pytest.mark.parametrize("element", ["int", "i8", "f16"])
def test_random_expressions_read_back_as_printed(element):
    declared = {"x": (element, ""), "y": ("u4", ""), "v": (element, "2")}
    types = {name: written(*type) for name, type in declared.items()}
    generator = random.Random(element)
    for _ in range(200):
        text = Expressions(generator, declared).of(element, generator.choice(("", "2")), 3)
        e = expression(text, **types)
        assert expression(show(e), **types) is e, text


def test_symbolic_lane_counts_print_as_written():
    text = "slice(concat(v, ramp(x, x, L)), 0, 1, 2 * L)"
    (instance,) = instances_of(f"lanes L; var x: u8; var v: u8[L]; {text} => 0")
    assert (show(instance.lhs), show(instance.rhs)) == (text, "broadcast(0, 2 * L)")


def test_a_joint_definition_gives_the_meaning_of_two_nested_calls():
    parts = "def f(a: int) -> int = a + 1; def g(a: int, b: int) -> int = a * b; "
    joint = parts + "def f__g(a: int, b: int) -> int = a - b"
    assert [value_of(text, joint) for text in ("f(g(5, 3))", "f(g(5, 3) + 0)", "g(f(5), 3)")] == [2, 16, 18]
    with pytest.raises(InputError, match="must take the arguments of `g`"):
        value_of("f(g(5, 3))", parts + "def f__g(a: int) -> int = a")
