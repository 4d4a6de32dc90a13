"""An intrinsic means what its C++ definition computes."""

import pytest

from tests.adapters.halide_xtensa.checkout import entry, results, write

pytestmark = pytest.mark.slow

WIDEN = """
template<>
inline words_x2 convert<words_x2, shorts>(const shorts &v) {
    const shorts signs = IVP_SRANX16(v, @15|14@);
    shorts_x2 mixed;
    IVP_DSELNX16I(mixed.native_vector[1], mixed.native_vector[0], signs, v, IVP_DSELI_INTERLEAVE_1);
    return words_x2(words_x2::from_native_vector, IVP_MOVN_2X32_FROMNX16(mixed.native_vector[0]),
                    IVP_MOVN_2X32_FROMNX16(mixed.native_vector[1]));
}
inline words_x2 halide_xtensa_f(const shorts &v) { return convert<words_x2, shorts>(v); }
"""
BRANCH = """
inline shorts halide_xtensa_f(const shorts &v, int16_t count) {
    if (count @<|>@ 0) {
        return IVP_SLANX16(v, -count);
    }
    return IVP_SRANX16(v, count & 15);
}
"""
OVERLOADS = """
inline sums halide_xtensa_f(const xb_vecNx16U &a, const xb_vecNx16U &b) { return a - a; }
inline sums halide_xtensa_f(const shorts &a, const shorts &b) { return a * @b|(shorts)1@; }
"""
PACKED = """
inline xb_vec2Nx24 halide_xtensa_f(const xb_vec2Nx24 &start, const xb_vec2Nx8 &v, int8_t factor) {
    const int8_t bytes[] = {@factor, 0|0, factor@, 0, 0};
    const xb_int32pr *__restrict packed = (const xb_int32pr *)bytes;
    xb_vec2Nx24 running(start);
    IVP_MULQA2N8XR8(running, 0, 0, 0, v, packed[0]);
    return running;
}
"""
# A count of 0 makes the second one shift by -1, which C++ leaves undefined.
SHIFT = """
inline words halide_xtensa_f(const words &v, uint32_t count) {
    return IVP_PACKLN_2X64W(v * (words)(@1U << count|2U << (count - 1)@));
}
"""
I24 = "cast(wild_i24x.type(), {})".format


@pytest.mark.parametrize(
    ("pattern", "definitions"),
    [
        ("i32(wild_i16x)", WIDEN),
        ("wild_i16x >> wild_i16", BRANCH),
        ("i48(wild_i16x) * i48(wild_i16x)", OVERLOADS),
        (f"wild_i24x + {I24('wild_i8x')} * {I24('wild_i8')}", PACKED),
        ("wild_i32x << wild_u32", SHIFT),
    ],
    ids=["layout", "branch", "overloads", "packed scalars", "C shift"],
)
def test_a_fault_in_the_definition_refutes_the_pattern(tmp_path, pattern, definitions):
    before, choices, after = definitions.split("@")
    verdicts = [
        results(write(tmp_path, entry("f", pattern), before + choice + after))[0].verdict
        for choice in choices.split("|")
    ]
    assert verdicts == ["proved", "refuted"]


def defined_as(body):
    return f"inline shorts halide_xtensa_f(const shorts &a, const shorts &b) {{\n{body}\n}}\n"


RIGHT = defined_as("return a + b;")


@pytest.mark.parametrize(
    ("definitions", "reason"),
    [
        (defined_as("shorts r; return r + a + b;"), "cannot read `r`"),
        (defined_as("tweak(a); return a + b;"), "`tweak` has no definition"),
        (defined_as('asm volatile("nop"); return a + b;'), "cannot read `asm"),
        (defined_as("return halide_xtensa_f(a, b);"), "cannot read `halide_xtensa_f(a, b)`"),
        (defined_as("shorts r = a + b;"), "cannot read `halide_xtensa_f("),
        (defined_as("if (IVP_RADDNX16(a)) { return a + b; }"), "cannot read `halide_xtensa_f("),
        (defined_as("shorts r; if (IVP_RADDNX16(a)) { r = a + b; } return r;"), "cannot read `r`"),
        (defined_as("words r = a; return a + b;"), "i16[32] does not convert to i32[16]"),
        (
            defined_as("sums s = a * b; return IVP_PACKLNX48(IVP_MULANX16(s, a, b));"),
            "cannot read `IVP_PACKL",
        ),
        (defined_as("shorts r = a; *(words *)&r = 0; return r + b;"), "cannot read `(words *)&r`"),
        (defined_as("short s[] = {1, 0}; int *p = (int *)s; s[0] = 0; return a + b * p[0];"), "`s[0] = 0`"),
        (f"#ifdef FAST\n{RIGHT}#endif\n", "has no definition"),
        (RIGHT + RIGHT, "cannot read `halide_xtensa_f("),
    ],
)
def test_a_definition_that_is_not_understood_is_named(tmp_path, definitions, reason):
    (result,) = results(write(tmp_path, entry("f", "wild_i16x + wild_i16x"), definitions))
    assert result.verdict == "unsupported"
    assert reason in result.reason


@pytest.mark.parametrize("missing", ["CodeGen_Xtensa.cpp", "CodeGen_Xtensa_vectors.template.cpp"])
def test_without_the_definitions_nothing_is_proved(tmp_path, missing):
    path = write(tmp_path, entry("f", "wild_i16x + wild_i16x"), RIGHT)
    (tmp_path / missing).unlink()
    (result,) = results(path)
    assert result.verdict == "unsupported"
    assert missing in result.reason


@pytest.mark.parametrize(
    ("helpers", "body"),
    [
        ("", "shorts r = a; for (int k = 0; k < @1|2@; k++) { r = r + b; } return r;"),
        ("void add(shorts @&|@to, shorts v) { to = to + v; }", "shorts r = a; add(r, b); return r;"),
        ("void put(shorts *to, shorts v) { *to = v; }", "shorts r = a; put(&r, @a + b|b@); return r;"),
        ("template<typename T> T sum(T x, T y) { return x @+|-@ y; }", "return sum(a, b);"),
        ("", "@uint8_t|int@ nought = 256; return a + b + nought;"),
        ("", "shorts r = a + b; @IVP_ADDNX16(r, b)|r += b@; return r;"),
        ("", "#if FAST\nreturn @b + a|a@;\n#endif\nreturn a + b;"),
        ("", "#if XCHAL_VISION_TYPE == @9|8@\nreturn a;\n#endif\nreturn a + b;"),
        ("#define IVP_ADDNX16(x, y) (x @+|^@ y)", "return IVP_ADDNX16(a, b);"),
        ("", "shorts_x2 p(shorts_x2::from_native_vector, a, b); return a + p.native_vector[@1|0@];"),
    ],
)
def test_a_definition_has_the_meaning_of_its_c_plus_plus(tmp_path, helpers, body):
    before, choices, after = f"{helpers}\n{defined_as(body)}".split("@")
    pattern = entry("f", "wild_i16x + wild_i16x")
    found = [results(write(tmp_path, pattern, before + choice + after))[0] for choice in choices.split("|")]
    assert [result.verdict for result in found] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("int unused = 8 / n;", "`8 / n` divides by zero"),
        ("if ((1 << n) == 0) { return a + n; }", "`1 << n` shifts by a count that is out of range"),
        ("int unused = n ? 8 / n : 0;", None),
    ],
)
def test_a_fault_refutes_even_where_its_value_is_not_used(tmp_path, statement, reason):
    definition = f"inline shorts halide_xtensa_f(shorts a, int16_t n) {{ {statement} return a + n; }}"
    (result,) = results(write(tmp_path, entry("f", "wild_i16x + splat(wild_i16)"), definition))
    assert result.verdict == ("refuted" if reason else "proved")
    assert not reason or reason in result.reason


def test_the_class_of_several_registers_is_read_too(tmp_path):
    path = write(tmp_path, entry("f", "i32(wild_i16x)"), WIDEN.replace("@15|14@", "15"))
    runtime = tmp_path / "CodeGen_Xtensa_vectors.template.cpp"
    runtime.write_text(runtime.read_text().replace("[1] = high", "[1] = low"))
    assert results(path)[0].verdict == "refuted"
