"""An intrinsic means what its C++ definition computes."""

import pytest

from tests.xtensa.checkout import entry, results, write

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
        (defined_as("for (int k = 0; k < 1; k++) { return a; } return a + b;"), "cannot read `for (int k"),
        (defined_as("a = a + b; return a;"), "changes its parameter"),
        (defined_as("tweak(a); return a + b;"), "cannot read `tweak(a);`"),
        (defined_as("return halide_xtensa_f(a, b);"), "calls itself"),
        (defined_as("shorts r = a + b;"), "ends without a `return`"),
        (defined_as("words r = a; return a + b;"), "i16[32] does not convert to i32[16]"),
        (defined_as("#if FAST\nreturn a;\n#endif\nreturn a + b;"), "defined under an #if"),
        (f"#ifdef FAST\n{RIGHT}#endif\n", "defined under an #if"),
        ("#define IVP_ADDNX16(a, b) a\n" + defined_as("return IVP_ADDNX16(a, b);"), "is a macro"),
        (RIGHT + RIGHT, "several definitions"),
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
