import pytest

from ruleproof.ir.source import InputError
from ruleproof.readers.cpp.checkout import MAX_OPEN_CONDITIONS, Checkout
from tests.readers.cpp.runs import UNDECIDED, Run, program_of
from tests.support.files import write_files


def spelled(program):
    return " ".join(token.text for token in program.file.tokens)


def write(folder, files):
    write_files(folder, files)
    checkout = Checkout([folder / name for name in files])
    return checkout, folder / next(iter(files))


def configurations(folder, text):
    checkout, path = write(folder, {"a.cc": text})
    return checkout.configurations(checkout.source(path), spelled)


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        (
            "#define TWICE(e) e + \\\n e\n#define N 2\nTWICE(f(N, 1))\n#undef N\nN",
            "f ( 2 , 1 ) + f ( 2 , 1 ) N",
        ),
        ("#define F(a) a\nF(F(1)) F", "1 F"),
        ("#define A B\n#define B A\nA B", "A B"),
        ("#define x x + 1\n#define F(a) a\nF(x)", "x + 1"),
        ("#define G F\n#define F(a) a + 1\nG(2)", "2 + 1"),
        ("#define J(a, b) a##b\n#define N 1\nJ(x, N) J(, y) J(N, )", "xN y 1"),
        ('#define S(a) #a\nS(x + "y")', '"x + \\"y\\""'),
        ("#define L(a, ...) f(a, ##__VA_ARGS__)\nL(1) L(1, 2, 3)", "f ( 1 ) f ( 1 , 2 , 3 )"),
        ("#define L(a, rest...) f(rest)\nL(1, 2, 3)", "f ( 2 , 3 )"),
        ("#define P (a)\nP", "( a )"),
        ("#define N 3\n#if N > 2 && !0\na\n#elif 1\nb\n#else\nc\n#endif", "a"),
        ("#if 0\n#if 1\na\n#else\nb\n#endif\n#define c d\n#endif\nc", "c"),
    ],
)
def test_macros_and_conditions(text, expanded, tmp_path):
    assert spelled(program_of(tmp_path, text)) == expanded


def test_every_configuration_is_read(tmp_path):
    text = "#if 0\ndead\n#endif\n#ifdef A\na\n#elif B > 1\nb\n#else\nc\n#endif\n#ifndef A\nnot_a\n#endif"
    assert set(configurations(tmp_path, text)) == {"a", "b not_a", "c not_a"}


def test_a_default_for_a_macro_is_an_open_condition(tmp_path):
    assert set(configurations(tmp_path, "#ifndef N\n#define N 3\n#endif\nN\n#if 1\n#endif")) == {"3", "N"}


def test_too_many_open_conditions_are_refused(tmp_path):
    text = "".join(f"#ifdef A{k}\na\n#endif\n" for k in range(MAX_OPEN_CONDITIONS + 1))
    assert f"more than the limit of {MAX_OPEN_CONDITIONS}" in configurations(tmp_path, text)


def result(folder, files):
    checkout, path = write(folder, files)
    return Run(checkout.program(checkout.source(path)), "f").outcome(3, 4)


def test_headers_and_other_sources_are_followed(tmp_path):
    files = {
        "src/a.cc": '#include <lib/a.h>\n#include "near.h"\nint f(int x, int) { return SCALE(far(x)) + k; }',
        "include/lib/a.h": '#pragma once\n#include "b.h"\nlong far(long v);',
        "include/lib/b.h": '#ifndef B_H\n#define B_H\n#include "a.h"\n#define SCALE(v) v * 10\n#endif',
        "src/near.h": "const int k = 1;",
        "other/near.h": "const int k = 2;",
        "src/far.cc": "#include <lib/a.h>\nlong far(long v) { return v + 1; }",
    }
    assert result(tmp_path, files) == 41


def test_a_file_is_spliced_into_a_function(tmp_path):
    files = {"a.cc": 'long f(long x, long) {\n#include "step.inc"\n#include "step.inc"\nreturn x; }'}
    assert result(tmp_path, files | {"step.inc": "x *= 2;"}) == 12


def test_a_missing_file_in_a_function_is_unknown_code(tmp_path):
    assert result(tmp_path, {"a.cc": 'long f(long x, long) {\n#include "gone.inc"\nreturn x; }'}) == UNDECIDED


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
    ],
    ids=["CRLF", "BOM", "Latin-1"],
)
def test_encodings(encode, tmp_path):
    text = "#define NEXT(v) v + \\\n 1\n// é\nlong f(long x, long) { return NEXT(x); }\n"
    assert result(tmp_path, {"a.cc": encode(text)}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int a;".encode("utf-16"), r"a\.cc:1: not UTF-8 text"),
        ("int a;\n/* b", r"a\.cc:2:1.* comment is never closed"),
        ("\nint f() {", r"a\.cc:2:9.* `\{` is never closed"),
        ("int f(] {}", r"a\.cc:1:6.* closed by a `\]` on line 1"),
        ("int a; }", r"a\.cc:1:8.* closes nothing"),
        ("\n#if 1\n", r"a\.cc:2:1.* no #endif"),
        ("#else\n", r"a\.cc:1:1.* no #if"),
        ("#define F(a\n", r"a\.cc:1:10.* never closed"),
        ('#include "a.cc"\n', r"a\.cc:1:1.* nested deeper"),
        (
            "".join(f"#define M{k} M{k + 1}\n" for k in range(100)) + "M0",
            r"a\.cc:101:1.* too large or too deep",
        ),
    ],
    ids=range(10),
)
def test_errors_have_a_place_and_a_cause(text, message, tmp_path):
    checkout, path = write(tmp_path, {"a.cc": text})
    with pytest.raises(InputError, match=message):
        checkout.program(checkout.source(path))
