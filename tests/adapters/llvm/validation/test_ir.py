"""What the reader takes LLVM IR to mean, against LLVM's own constant folding and its manual."""

import math
import shutil
from pathlib import Path
from random import Random

import pytest

from ruleproof.adapters.llvm.fuzzing.generator import WIDTHS, Generator
from ruleproof.adapters.llvm.terms import functions_text
from ruleproof.adapters.llvm.validation.compiling import with_code
from ruleproof.adapters.llvm.validation.execution import behaviour
from ruleproof.adapters.llvm.validation.module import Module
from ruleproof.adapters.llvm.validation.parser import parse_function
from ruleproof.adapters.llvm.validation.syntax import FLOATS
from ruleproof.fuzz.editing import edited
from ruleproof.fuzz.numbers import number
from ruleproof.ir.expr import apply, literal, variables
from ruleproof.ir.rule import Unsupported
from ruleproof.prover.result import decide
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.derived import concat
from ruleproof.semantics.evaluate import evaluate
from ruleproof.semantics.unpoisoning import Unpoisoner
from tests.support.command_line import run_program

POISON, UNDEFINED, SOME = "poison", "undefined", "some value"


def lanes_of(source):
    """Of a function without arguments."""
    lanes, is_defined, *_ = behaviour(parse_function(source), [])
    found = []
    for lane in lanes:
        value, poisoned = (unpoisoner := Unpoisoner())(apply("require", is_defined, lane))
        values = [evaluate(value, dict.fromkeys([v.value for v in unpoisoner.choices], n)) for n in (0, 1)]
        is_poison = poisoned and evaluate(poisoned, {v.value: 0 for v in unpoisoner.choices})
        is_some = len({str(each) for each in values}) > 1
        found.append(
            UNDEFINED if None in values else POISON if is_poison else SOME if is_some else values.pop()
        )
    return found


@pytest.mark.slow
def test_llvm_folds_random_functions_to_the_values_that_we_give_them(toolchain):
    opt, random = toolchain(shutil.which("opt-22"), "Debian's llvm-22"), Random(1)

    def constant(type):
        lanes = [
            literal(number(random.randrange, type.element), type.element)
            for _ in range(type.lane_count.factor)
        ]
        return concat(lanes) if type.lanes else lanes[0]

    terms = [Generator(random, 22, WIDTHS, list(FLOATS.values())[::2]).composition() for _ in range(600)]
    closed = [edited(term, {v: constant(v.type) for v in variables(term)}) for term in terms]
    text = functions_text({f"f{k}": term for k, term in enumerate(closed)})
    folded = run_program(opt, "-S", "-passes=instsimplify,simplifycfg,instsimplify", input=text).stdout
    compared = 0
    for ours, theirs in zip(Module(text).definitions, Module(folded).definitions, strict=True):
        is_folded = " = " not in theirs.source and "freeze" not in ours.source
        for a, b in zip(lanes_of(ours.source), lanes_of(theirs.source), strict=True) if is_folded else ():
            compared += a not in (POISON, UNDEFINED, SOME)
            assert a in (POISON, UNDEFINED, SOME) or same_value(a, b), ours.source
    assert compared > 500


# LLVM's folding ignores most flags, so these come from its manual.
MEANINGS = [
    ("i8", "add nsw i8 126, 1", 127),
    ("i8", "add nsw i8 127, 1", POISON),
    ("i8", "add nuw nsw i8 -1, 1", POISON),
    ("i96", "mul nuw i96 u0x1000000000000, u0x800000000000", 2**95),
    ("i96", "mul nsw i96 u0x1000000000000, u0x800000000000", POISON),
    ("i8", "or disjoint i8 5, 2", 7),
    ("i8", "or disjoint i8 5, 4", POISON),
    ("i16", "zext nneg i8 127 to i16", 127),
    ("i16", "zext nneg i8 -128 to i16", POISON),
    ("i8", "trunc nsw i16 -128 to i8", 128),
    ("i8", "trunc nsw i16 128 to i8", POISON),
    ("i8", "trunc nuw i16 255 to i8", 255),
    ("i8", "trunc nuw i16 -1 to i8", POISON),
    ("i1", "icmp samesign ult i8 -2, -1", 1),
    ("i1", "icmp samesign ult i8 0, -1", POISON),
    ("i5", "shl i5 1, 4", 16),
    ("i5", "shl i5 1, 5", POISON),
    ("i8", "sdiv exact i8 -6, 3", 254),
    ("i8", "sdiv exact i8 -7, 3", POISON),
    ("i8", "srem i8 -128, -1", UNDEFINED),
    ("i8", "udiv i8 1, poison", UNDEFINED),
    ("i8", "select i1 true, i8 1, i8 poison", 1),
    ("i8", "select i1 poison, i8 1, i8 1", POISON),
    ("i8", "and i8 poison, 0", POISON),
    ("i8", "and i8 undef, 0", 0),
    ("i8", "add i8 undef, 1", SOME),
    ("i8", "call i8 @llvm.abs.i8(i8 -128, i1 false)", 128),
    ("i8", "call i8 @llvm.abs.i8(i8 -128, i1 true)", POISON),
    ("i8", "call i8 @llvm.ctlz.i8(i8 0, i1 true)", POISON),
    ("i8", "call i8 @llvm.fshl.i8(i8 1, i8 poison, i8 0)", POISON),
    ("i8", "call range(i8 -1, 3) i8 @llvm.ctpop.i8(i8 3)", 2),
    ("i8", "call range(i8 -1, 3) i8 @llvm.ctpop.i8(i8 7)", POISON),
    ("i8", "call noundef i8 @llvm.ctpop.i8(i8 poison)", UNDEFINED),
    ("i8", "extractelement <2 x i8> <i8 poison, i8 4>, i64 1", 4),
    ("i8", "extractelement <2 x i8> splat (i8 4), i64 2", POISON),
    ("i16", "bitcast <2 x i8> <i8 1, i8 poison> to i16", POISON),
    ("i8", "fptoui float 255.5 to i8", 255),
    ("i8", "fptoui float 256.0 to i8", POISON),
    ("half", "fadd nnan half 0xH7C00, 1.0", math.inf),
    ("half", "fadd ninf half 0xH7C00, 1.0", POISON),
    ("float", "fsub nnan float 0x7FF0000000000000, 0x7FF0000000000000", POISON),
    ("float", "fadd nsz float -1.0, 1.0", SOME),
    ("float", "call float @llvm.round.f32(float -2.5)", -3.0),
    ("i1", "fcmp ord float 0x7FF8000000000000, poison", POISON),
    ("i1", "call i1 @llvm.is.fpclass.f32(float -0.0, i32 32)", 1),
    ("i1", "call i1 @llvm.is.fpclass.f32(float 0x7FF8000000000000, i32 1)", 0),
    ("i32", "bitcast float 0xFFF8000020000000 to i32", 0xFFC00001),
]


@pytest.mark.parametrize(("type", "instruction", "wanted"), MEANINGS, ids=[row[1] for row in MEANINGS])
def test_an_instruction_means_what_the_manual_says(type, instruction, wanted):
    assert lanes_of(f"define {type} @f() {{ %r = {instruction}\n ret {type} %r }}") == [wanted]


def judged(body, operation, type="float", attributes="", rest=""):
    """Against PTX that puts the operation's result in `%r3`."""
    text = f"define {type} @f({type} %a, {type} %b) {attributes} {{\n{body}\nret {type} %r\n}}\n{rest}"
    code = f""".func (.param .b32 out) f(.param .b32 a, .param .b32 b) {{ .reg .b32 %r<4>;
        ld.param.b32 %r1, [a]; ld.param.b32 %r2, [b]; {operation}; st.param.b32 [out], %r3; ret; }}"""
    (validation,) = with_code(Module(text).definitions, code, ("ptx",))
    return decide(validation, 10)


FUSED = "fma.rn.f32 %r3, %r1, %r2, %r2"
UNROUNDED, SUM_OF_P = "mul.f32 %r3, %r1, %r2; add.f32 %r3, %r3, %r2", "%r = fadd float %p, %b"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("type", "body", "operation", "verdict"),
    [
        ("float", "%p = fmul float %a, %b\n%r = fadd float %p, %b", FUSED, "refuted"),
        ("float", "%p = fmul contract float %a, %b\n%r = fadd contract float %p, %b", FUSED, "proved"),
        ("float", "%r = call float @llvm.fmuladd.f32(float %a, float %b, float %b)", FUSED, "proved"),
        (
            "float",
            "%r = fdiv arcp float %a, %b",
            "rcp.rn.f32 %r3, %r2; mul.rn.f32 %r3, %r1, %r3",
            "unsupported",
        ),
        ("float", "%r = fadd float %a, 0.0", "mov.b32 %r3, %r1", "refuted"),
        ("float", "%r = fadd nsz float %a, 0.0", "mov.b32 %r3, %r1", "proved"),
        ("i32", "%f = freeze i32 poison\n%r = and i32 %f, 1", "and.b32 %r3, %r1, 1", "proved"),
        ("i32", "%f = freeze i32 poison\n%r = and i32 %f, 1", "and.b32 %r3, %r1, 3", "refuted"),
        ("i32", "%u = or i32 undef, %a\n%r = sub i32 %u, %u", "mov.b32 %r3, %r2", "unsupported"),
        ("i32", "%r = xor i32 undef, %a", "mov.b32 %r3, %r2", "proved"),
        ("float", f"%p = fmul float %a, %b\n{SUM_OF_P}", UNROUNDED, "refuted"),
        ("float", f"%p = fmul float %a, %b\n{SUM_OF_P}", UNROUNDED.replace("mul.", "mul.rn."), "proved"),
        ("float", "%r = call float @llvm.fmuladd.f32(float %a, float %b, float %b)", UNROUNDED, "proved"),
        (
            "float",
            "%w = fmul contract float %a, %b\n%p = fmul float %a, %b\n%r = fadd contract float %p, %b",
            FUSED,
            "unsupported",
        ),
        (
            "i32",
            "%z = icmp eq i32 %b, 0 br i1 %z, label %end, label %go, !unpredictable !{}"
            " go: %q = udiv i32 %a, %b ret i32 %q end: %r = add i32 0, 0",
            "div.u32 %r3, %r1, %r2; min.u32 %r2, %r2, 1; mul.lo.u32 %r3, %r3, %r2",
            "proved",
        ),
        ("i32", "%r = udiv i32 %a, 0", "mov.b32 %r3, %r2", "vacuous"),
        (
            "i32",
            "%r = call i32 @llvm.nvvm.mulhi.ui(i32 %a, i32 %b)",
            "mul.hi.s32 %r3, %r1, %r2",
            "refuted",
        ),
        ("i8", "%r = add i8 %a, %b", "add.s32 %r3, %r1, %r2", "proved"),
        ("i8", "%r = lshr i8 %a, 1", "shr.u32 %r3, %r1, 1", "refuted"),
    ],
)
def test_code_has_just_the_freedom_that_the_ir_gives(type, body, operation, verdict):
    assert judged(body, operation, type).verdict == verdict


def of_one_argument(header, body, operation, size="b32", release=0):
    code = f""".func (.param .{size} out) f(.param .{size} a) {{ .reg .b32 %r; .reg .b64 %d;
        .local .align 4 .b8 slot[4]; ld.param.u8 %r, [a]; {operation} st.param.b8 [out], %r;
        {"st.param.b32 [out], %r;" * (size != "b8")} ret; }}"""
    (validation,) = with_code(Module(f"define {header} {{ {body} }}").definitions, code, ("ptx",), release)
    return decide(validation, 10)


def test_a_frozen_result_is_still_extended():
    function = "zeroext i8 @f(i8 %a)", "%x = add nuw i8 %a, 1 %r = freeze i8 %x ret i8 %r"
    assert of_one_argument(*function, "add.u32 %r, %r, 1;").verdict == "refuted"
    assert of_one_argument(*function, "add.u32 %r, %r, 1; and.b32 %r, %r, 255;").verdict == "proved"


@pytest.mark.parametrize(("limit", "verdict"), [(0, "refuted"), (1, "proved"), (2, "refuted")])
def test_code_traps_just_where_the_ir_does(limit, verdict):
    body = "switch i8 %a, label %on [i8 0, label %no] no: call void @llvm.trap() unreachable on: ret i8 %a"
    operation = f".reg .pred p; setp.lt.u32 p, %r, {limit}; @p trap;"
    assert of_one_argument("i8 @f(i8 %a)", body, operation).verdict == verdict


def test_filled_bytes_are_assumed_only_of_an_old_llc_and_an_odd_argument():
    odd = "i32 @f(i1 %a)", "%r = zext i1 %a to i32 ret i32 %r"
    old, given, new = (of_one_argument(*odd, "", release=release) for release in (19, 0, 21))
    assert (old.verdict, given.verdict, new.verdict) == ("proved", "unsupported", "refuted")
    assert "filled bytes" in old.assumes[0]
    masked = of_one_argument(*odd, "and.b32 %r, %r, 1;")
    for result in (masked, of_one_argument("i8 @f(i8 %a)", "ret i8 %a", "", release=19)):
        assert (result.verdict, result.assumes) == ("proved", ())


@pytest.mark.parametrize(
    ("operation", "size", "verdict", "said"),
    [
        ("", "b8", "unsupported", "callers use [32, 32]"),
        ("", "b64", "unsupported", "callers use [32, 32]"),
        ("st.local.b32 [slot+4], %r;", "b32", "refuted", "outside `slot`"),
        ("rem.s32 %r, %r, 256;", "b32", "proved", "sign of the dividend"),
    ],
)
def test_the_verdict_says_what_the_machine_noted(operation, size, verdict, said):
    result = of_one_argument("i8 @f(i8 %a)", "ret i8 %a", operation, size)
    assert result.verdict == verdict and said in " ".join([result.reason, *result.assumes])


def test_an_unclosed_quote_hides_no_function():
    text = 'source_filename = "x\ndefine i8 @f() { ret i8 0 }\nattributes #0 = { "a" }'
    assert [each.name for each in Module(text).definitions] == ["f"]


def test_each_lane_makes_its_own_choices():
    text = """define <2 x half> @f() {
        %r = call <2 x half> @llvm.copysign.v2f16(<2 x half> splat (half 1.0),
            <2 x half> splat (half 0xH7E00))
        ret <2 x half> %r }"""
    unpoisoner = Unpoisoner()
    unpoisoner(concat(behaviour(parse_function(text), []).lanes))
    assert len(unpoisoner.choices) == 2


SUM = "%r = fadd float %a, %b"


@pytest.mark.parametrize(
    ("body", "attributes", "named"),
    [
        (SUM, '"unsafe-fp-math"="true"', "unsafe-fp-math"),
        (SUM, "#0", "denormal-fp-math"),
        (SUM, "strictfp", "strictfp"),
        (SUM, "noreturn", "noreturn"),
        (SUM, '"new-fangled"', "new-fangled"),
        (f"{SUM}, !novel !0", "", "!novel"),
        ("%r = fadd eager float %a, %b", "", "eager"),
        ("%r = frem float %a, %b", "", "frem"),
        ("%r = call float @other(float %a)", "", "@other"),
        ("%r = call float @llvm.sin.f32(float %a)", "", "llvm.sin"),
        ("%r = load float, ptr @global", "", "pointer"),
        (f"br label %again\nagain:\n{SUM}\nbr i1 true, label %again, label %end\nend:", "", "loop"),
        ("%r = add float %a, %b", "", "`add`"),
        ("%r = call range(i32 1) float @llvm.fabs.f32(float %a)", "", "`)`"),
        ("%r = fadd float %a, %missing", "", "%missing"),
    ],
)
def test_what_is_not_modelled_is_unsupported_by_name(body, attributes, named):
    rest = 'attributes #0 = { nounwind "denormal-fp-math"="preserve-sign" }\n!0 = !{}'
    result = judged(body, "add.rn.f32 %r3, %r1, %r2", attributes=attributes, rest=rest)
    assert result.verdict == "unsupported" and named in result.reason


def test_debug_information_and_a_broken_neighbour_change_nothing():
    text = """define i8 @broken(i8 %a { ret
        define i8 @"a b"() #0 !dbg !1 {  ; define i8 @not_this()
          #dbg_value(i8 1, !2, !DIExpression(DW_OP_plus_uconst, 1), !3)
          tail call void @llvm.dbg.value(metadata i8 1, metadata !2, metadata !DIExpression()) #0, !dbg !3
          add i8 1, 2, !dbg !3
          ret i8 %1, !dbg !3
        }
        attributes #0 = { nounwind }"""
    broken, whole = Module(text).definitions
    assert (broken.name, whole.name, lanes_of(whole.source)) == ("broken", "a b", [3])
    with pytest.raises(Unsupported):
        parse_function(broken.source)


@pytest.mark.slow
def test_damaged_ir_is_read_or_unsupported():
    random, source = Random(1), Path(__file__).with_name("ordinary.ll").read_text()
    functions, refused = [each.source.split(" ") for each in Module(source).definitions], 0
    for _ in range(600):
        words = list(random.choice(functions))
        words[random.randrange(len(words))] = random.choice(["", *random.choice(functions)])
        for validation in with_code(Module(" ".join(words)).definitions, "", ("ptx",)):
            with pytest.raises(Unsupported) as error:
                validation.instances()
            refused += "lacks" not in str(error.value)
    assert 400 < refused < 600
