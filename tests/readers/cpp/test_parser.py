import random
import re
from contextlib import suppress

import pytest

from ruleproof.ir.rule import Unsupported
from ruleproof.ir.source import InputError, Source
from ruleproof.readers.cpp import scalars
from ruleproof.readers.cpp.parser import Parser, parse_expression
from ruleproof.readers.cpp.syntax import Class, Function
from ruleproof.readers.cpp.tokens import tokenize
from tests.readers.cpp.generator import PRELUDE, Generator
from tests.readers.cpp.runs import Run, program_of


def shape(node):
    if node.kind == "opaque":
        return f"<{node}>"
    parts = [node.text or node.kind, *map(shape, node.children)]
    return f"({' '.join(parts)})" if node.children else parts[0]


def declarations(text):
    return Parser(tokenize(Source("a.cc", text))).file()


def functions(text):
    return ["::".join((*each.scope, each.name)) for each in declarations(text).functions()]


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a - b - c * d", "(- (- a b) (* c d))"),
        ("a < b == c < d", "(== (< a b) (< c d))"),
        ("a || b && !c || d", "(|| a (&& b (! c)) d)"),
        ("a & b == c", "(& a (== b c))"),
        ("a ? b : c ? d : e", "(ternary a b (ternary c d e))"),
        ("a = b += c", "(= a (+= b c))"),
        ("not a and b", "(&& (! a) b)"),
        # Neither is a template.
        ("f(x < y, z > (w))", "(call f (< x y) (> z w))"),
        ("x < c1 && c2 > -y", "(&& (< x c1) (> c2 (- y)))"),
        ("a.as<IntImmNode>()->value", "(value (-> (call (as a))))"),
        ("std::get<0>(t)", "(call get t)"),
        ("(int)-x - (y) - z", "(- (- (cast (- x)) y) z)"),
        ("f(a, new T(b), c)", "(call f a <new T(b)> c)"),
        ("f(a @ b, c)", "(call f <a @ b> c)"),
    ],
)
def test_expressions(text, tree):
    assert shape(parse_expression(text)) == tree


@pytest.mark.parametrize(
    ("text", "value", "type"),
    [
        ("010", 8, "i32"),
        ("0xe", 14, "i32"),
        ("0b11", 3, "i32"),
        ("1'000ULL", 1000, "u64"),
        ("2147483648", 2**31, "i64"),
        ("0x80000000", 2**31, "u32"),
        ("2.5f", 2.5, "f32"),
        ("1e2", 100, "f64"),
    ],
)
def test_numbers(text, value, type):
    number = scalars.number(text)
    assert (number.value, str(number.type)) == (value, type)


@pytest.mark.parametrize("text", ["09", "1.5L", "18446744073709551616", "10_km"])
def test_other_numbers_are_not_guessed(text):
    assert scalars.number(text) is None


def test_comments_and_strings_hide_code():
    text = 'a /* b( */ "c // d" // e \\\n f\n R"x(g " ))x" \'"\' h'
    assert [token.text for token in tokenize(Source("", text))] == [
        "a",
        '"c // d"',
        'R"x(g " ))x"',
        "'\"'",
        "h",
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("namespace n::m { class C : public B { void g() const override {} }; }", ["n::m::C::g"]),
        ("class X : Functor<Entry(const Expr&)> { Entry Visit(const Add* op) final {} };", ["X::Visit"]),
        (
            "Expr Impl::Visit(const Add* op) {} Impl::Impl() : a(1), b{2} {} Impl::~Impl() {}",
            ["Impl::Visit", "Impl::Impl", "Impl::~Impl"],
        ),
        (
            "struct S { S operator+(S); int operator()(); operator bool(); friend S operator-(S); };",
            ["S::operator+", "S::operator()", "S::operator bool", "operator-"],
        ),
        ("template <> inline Optional<Expr> Fold<Add>(Expr a) {}", ["Fold"]),
        ("template <class T, class = std::enable_if_t<!is<T>::value && A<T>>> T f(T) {}", ["f"]),
        ('extern "C" { [[nodiscard]] TVM_DLL static auto f() noexcept -> int {} }', ["f"]),
        ("SOME_MACRO(a) int f() {} static_assert(true); int g();", ["f", "g"]),
        ("int f(); auto lambda = [] { using T = int; }; int g();", ["f", "g"]),
        ("int @ broken; int g();", ["g"]),
    ],
)
def test_functions_are_found(text, names):
    assert functions(text) == names


def test_parameters_keep_their_marks():
    (function,) = declarations(
        "void f(const Expr& a, int* b, T&& c = {}, long d[2], unsigned long);"
    ).functions()
    types = [
        (p.text, p.type.name, p.type.const, p.type.pointers, p.type.reference) for p in function.parameters
    ]
    assert types == [
        ("a", "Expr", True, 0, "&"),
        ("b", "int", False, 1, ""),
        ("c", "T", False, 0, "&&"),
        ("d", "long", False, 1, ""),
        ("", "unsigned long", False, 0, ""),
    ]


@pytest.mark.parametrize(
    ("member", "is_understood"),
    [
        ("int a, b = 1;", True),
        ("int a : 3;", False),
        ("int (*f)(int);", False),
        ("struct { int a; } b;", False),
    ],
)
def test_a_member_that_is_not_read_spoils_its_class(member, is_understood):
    (found,) = declarations(f"struct S {{ {member} }};").named["S"]
    assert isinstance(found, Class)
    assert found.is_understood == is_understood


def test_a_statement_that_does_not_parse_leaves_its_neighbours():
    (function,) = declarations("void f() { a(); EACH(x) { b(); } c @ d; return; }").functions()
    assert shape(function.body) == "(block (expression (call a)) <EACH(x) { b(); }> <c @ d;> return)"


@pytest.mark.slow
def test_damaged_code_raises_only_our_own_errors(tmp_path):
    rng, ran = random.Random(0), 0
    generator = Generator(rng)
    for _ in range(40):
        words = re.findall(r"#.*\n|\w+|\s+|.", PRELUDE + generator.function("f"))
        spots = [k for k, word in enumerate(words) if not word.isspace() and word not in "()[]{}"]
        for spot in rng.sample(spots, 25):
            words[spot] = rng.choice(["", words[rng.choice(spots)]])
        with suppress(InputError, Unsupported):
            program = program_of(tmp_path, "".join(words))
            if any(isinstance(each, Function) for each in program.lookup(("f",), ())[:1]):
                Run(program, "f")
                ran += 1
    assert ran > 20
