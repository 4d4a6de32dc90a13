import pytest

from verifier.frontends.cpp.preprocessor import MAX_OPEN_CONDITIONS, configurations
from verifier.frontends.cpp.statements import functions, parse_expression
from verifier.frontends.cpp.syntax import number_value
from verifier.frontends.cpp.tokens import tokenize
from verifier.ir.source import InputError, Source


def shape(node):
    return (
        f"({' '.join([node.text or node.kind, *map(shape, node.children)])})" if node.children else node.text
    )


def expanded(text):
    return sorted(" ".join(token.text for token in tokens) for tokens in configurations(Source("a.cc", text)))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a - b - c * d", "(- (- a b) (* c d))"),
        ("a < b == c < d", "(== (< a b) (< c d))"),
        ("a || b && !c", "(|| a (&& b (! c)))"),
        ("a & b == c", "(& a (== b c))"),
        ("a ? b : c ? d : e", "(ternary a b (ternary c d e))"),
        # Neither is a template.
        ("f(x < y, z > (w))", "(call f (< x y) (> z w))"),
        ("x < c1 && c2 > -y", "(&& (< x c1) (> c2 (- y)))"),
        ("a.as<IntImmNode>()->value", "(value (call (as<IntImmNode> a)))"),
    ],
)
def test_expressions(text, tree):
    assert shape(parse_expression(tokenize(text))) == tree


@pytest.mark.parametrize(
    ("text", "value"), [("010", 8), ("0x1F", 31), ("1'000ULL", 1000), ("0b11", 3), ("2.5f", 2.5), ("0xe", 14)]
)
def test_numbers(text, value):
    assert number_value(text) == value


def test_comments_and_strings_hide_code():
    text = 'a /* b( */ "c // d" // e \\\n f\n R"x(g " ))x" \'"\' h'
    assert [token.text for token in tokenize(text)] == ["a", '"c // d"', 'R"x(g " ))x"', "'\"'", "h"]


def test_macros_expand():
    assert expanded("#define TWICE(e) e + \\\n e\n#define N 2\nTWICE(f(N, 1))\n#undef N\nN") == [
        "f ( 2 , 1 ) + f ( 2 , 1 ) N"
    ]


def test_every_configuration_is_read():
    text = "#if 0\ndead\n#endif\n#ifdef A\na\n#elif B > 1\nb\n#else\nc\n#endif\n#ifndef A\nnot_a\n#endif"
    assert set(expanded(text)) == {"a", "b not_a", "c not_a"}


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"#ifdef A{k}\na\n#endif\n" for k in range(MAX_OPEN_CONDITIONS + 1)),
        "".join(f"#define M{k} M{k + 1}\n" for k in range(100)) + "M0",
    ],
)
def test_limits_are_refused(text):
    with pytest.raises(InputError):
        expanded(text)


def test_functions_are_found_in_namespaces_and_classes():
    text = "namespace n { int f(int a) { return a; } class C : public B { void g() const override { } }; }"
    assert [function.name for function in functions(tokenize(text))] == ["f", "g"]
