"""Corners of the language, judged by g++, and what is left when code is not understood."""

import re
import shutil

import pytest

from tests.readers.cpp.generator import SAMPLES
from tests.readers.cpp.runs import UNDECIDED, Run, by_compiler, program_of

POINTS = [(0, 0), (1, 0), (9, 1), (-1, 300), (255, 2)]


def cases(sample):
    return re.findall(r"^CASE\((\w+)\)", (SAMPLES / sample).read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, toolchain):
    """For a case, each outcome that the executor gives, with the real one."""
    compiler, samples = toolchain(shutil.which("g++"), "g++"), {}

    def of(sample, name):
        if sample not in samples:
            folder, text = tmp_path_factory.mktemp("cpp"), (SAMPLES / sample).read_text()
            program = program_of(folder, text)
            calls = [(each, *point) for each in cases(sample) for point in POINTS]
            real = by_compiler(compiler, folder, (SAMPLES / "foreign.h").read_text() + text, calls)
            samples[sample] = program, dict(zip(calls, real, strict=True))
        program, real = samples[sample]
        symbolic = Run(program, name)
        runs = [(run, point) for point in POINTS for run in (symbolic, Run(program, name, *point))]
        return [(run.outcome(*point), real[name, *point]) for run, point in runs]

    return of


@pytest.mark.parametrize("name", cases("exact.cc"))
def test_what_is_modelled_is_exact(name, outcomes):
    predicted, real = zip(*outcomes("exact.cc", name), strict=True)
    assert predicted == real


@pytest.mark.parametrize("name", cases("closed.cc"))
def test_what_is_not_modelled_gives_no_wrong_answer(name, outcomes):
    assert [pair for pair in outcomes("closed.cc", name) if pair[0] not in (pair[1], UNDECIDED)] == []


@pytest.mark.parametrize(
    "statement",
    [
        "unknown(other);",
        "unknown(v + 1, &other);",
        "by_value(v); by_constant(v); by_constant_pointer(&v);",
        "const int& alias = v; unknown(alias);",
        "unknown([=] { return v; });",
        "Unknown object(other); object << v;",
        "new Unknown(other);",
        "while (unknown()) other += v;",
        "try { other = unknown(); } catch (...) { other = v; }",
    ],
)
def test_unknown_code_spares_what_it_cannot_reach(statement, tmp_path):
    declared = "void by_value(int); void by_constant(const int&); void by_constant_pointer(const int*);"
    text = f"{declared} long f(long x, long y) {{ int v = x, other = 0; {statement} return v; }}"
    assert Run(program_of(tmp_path, text), "f").outcome(7, 0) == 7


DOUBLING = "".join(f"int g{k + 1}(int v) {{ return g{k}(v) + g{k}(v + 1); }}" for k in range(40))


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "long f(long x, long y) { return f(x + 1, y); }",
        "long f(long x, long y) { while (g()) while (g()) while (g()) x++; return x; }",
        "long f(long x, long y) { long n = 0; while (n < 5000) n++; return n; }",
        "int g0(int v) { return v; }" + DOUBLING + "long f(long x, long y) { return g40(1); }",
        "struct A : A { int n; }; long f(long x, long y) { A a{}; return a.n; }",
        "using A = B; using B = A; long f(long x, long y) { A a = 1; return a; }",
        "const int k = k + 1; long f(long x, long y) { return k; }",
        "long f(long x, long y) { int a[1000000000] = {}; return a[x]; }",
        "long f(long x, long y) { return " + "(" * 3000 + "x" + ")" * 3000 + "; }",
        "long f(long x, long y) { " + "A<" * 60 + "int; return A; }",
        "long f(long x, long y) { return 1" + "0" * 5000 + "; }",
        "long f(long x, long y) { return ~1.5 + x.y + x(1) + x[2] + *x; }",
    ],
    ids=range(12),
)
def test_code_without_an_answer_ends_undecided(text, tmp_path):
    assert Run(program_of(tmp_path, text), "f").outcome(1, 2) == UNDECIDED


def test_a_sum_of_choices_stays_small(tmp_path):
    terms = "".join(f"s += x >> {k} & 1 ? {2**k} : 0;" for k in range(40))
    run = Run(program_of(tmp_path, f"long f(long x, long y) {{ long s = 0; {terms} return s; }}"), "f")
    assert run.outcome(123456789012, 0) == 123456789012
