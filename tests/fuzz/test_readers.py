"""Any text gives a reader's result or a clean error. FUZZ_SCALE=50 tries fifty times as many texts."""

import os
import re
from pathlib import Path
from random import Random

import pytest
from hypothesis import strategies

from ruleproof.executors.interface import Launch
from ruleproof.executors.ptx import Interpreter
from ruleproof.fuzz.generators import draw_each
from ruleproof.ir.expr import variable
from ruleproof.ir.rule import ReadOptions, Unsupported
from ruleproof.ir.source import InputError, Source
from ruleproof.ir.types import Type
from ruleproof.prover.result import decide
from ruleproof.readers.discovery import discover
from ruleproof.readers.machines.ptx.machine import Machine
from ruleproof.replay.cases.reader import parse_case, read_case
from ruleproof.replay.cases.writer import case_text
from ruleproof.support.processes import ExecutionError
from tests.adapters.halide_xtensa import checkout

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parent / "samples"
SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
OPTIONS = ReadOptions(types=frozenset({Type("i", 32), Type("u", 8), Type("i", 16), Type("bool", 1)}))
TOKEN = re.compile(r"\w+|\n|[ \t]+|=>|&&|\|\||::|->|[<>=!]=|.")
ODD = [
    *"()[]{}<>,;:.\"'\\#@%-!~*/=?&|\n\0\t\f\u00e9\u0663\u00b2\u2028\ufeff",
    *["/*", "*/", "//", "\\\n", 'R"(', "()", "{}", "...", "#if", "#else", "#endif", "#define", "(" * 600],
    *["0", "-1", "08", "0x", "1e999", "1.5", "1025", "65536", "9" * 30, "9" * 5000, "1'0", "nan", "true"],
]


def kind(token):
    return "number" if token[0].isdigit() else "word" if token[0].isalpha() else "mark"


@strategies.composite
def damaged(draw, tokens):
    """Mostly a word for a word, which gets past the parser to the code behind it."""

    def pick(items):
        return draw(strategies.sampled_from(items))

    edited, filled = list(tokens), [k for k, token in enumerate(tokens) if not token.isspace()]
    for _ in range(pick((1, 1, 2, 3))):
        at, other, span = pick(filled), pick(filled), pick((1, 1, 2, 3, 5, 20))
        match pick(range(10)):
            case 0 | 1 | 2 | 3:
                edited[at] = pick([tokens[k] for k in filled if kind(tokens[k]) == kind(tokens[at])])
            case 4:
                edited[at] = pick(ODD)
            case 5:
                edited[at] += pick(ODD)
            case 6 | 7:
                edited[at : at + span] = [""] * len(edited[at : at + span])
            case 8:
                edited[at] = "".join(tokens[other : other + span])
            case _:
                edited[at] += pick(("", f", {tokens[other]}")) + "".join(tokens[at : at + span - 1])
    return "".join(edited[: pick(filled)] if pick(range(30)) == 29 else edited)


def survives(read, sample, count, clean=(InputError,)):
    """The sample itself must be read, and the damage must neither always nor never matter."""
    assert read(sample)
    strategy, outcomes = damaged(TOKEN.findall(sample)), set()
    for text in filter(None, draw_each([strategy] * count * SCALE, Random(SCALE))):
        try:
            outcomes.add(repr(read(text)))
        except clean as error:
            assert str(error)
            outcomes.add("refused")
        except Exception as error:
            error.add_note(f"while reading:\n{text}")
            raise
    assert len(outcomes) > 1


def verdict_reader(file, root):
    """An ill-formed rule would only crash the prover, so each new one goes there too."""
    verdicts = {}

    def read(text):
        file.write_text(text, encoding="utf-8")
        meanings = {r.meaning.key(): r.meaning for unit in discover(root) for r in unit.read(OPTIONS).rules}
        verdicts.update(
            {key: decide(meanings[key], 0.01).verdict for key in meanings.keys() - verdicts.keys()}
        )
        return [verdicts[key] for key in meanings]

    return read


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("language.rules", 200),
        ("rewrite_simplify.cc", 80),
        ("Simplify_Max.cpp", 80),
        ("FindIntrinsics.cpp", 60),
        ("rewrites.txt", 100),
    ],
)
def test_rule_sources(name, count, tmp_path):
    read, sample = verdict_reader(tmp_path / name, tmp_path / name), (SAMPLES / name).read_text()
    assert "unsupported" not in read(sample)
    survives(read, sample, count)


@pytest.mark.parametrize(
    "name", ["XtensaOptimize.cpp", "CodeGen_Xtensa.cpp", "CodeGen_Xtensa_vectors.template.cpp"]
)
def test_xtensa_sources(name, tmp_path):
    patterns = [
        checkout.entry("mean", "u16((u32(wild_u16x) + u32(wild_u16x)) / 2)"),
        checkout.entry("gap", "absd(wild_i16x, wild_i16x)"),
        checkout.entry("accumulate", "wild_i48x + i48(wild_i16x) * i48(wild_i16x)"),
        checkout.entry("product", "wild_i32x * wild_i32x", "NarrowOps", "AccumulatorOutput48"),
    ]
    checkout.write(tmp_path, "".join(patterns))
    read, sample = verdict_reader(tmp_path / name, tmp_path), (tmp_path / name).read_text()
    assert "unsupported" not in read(sample)
    survives(read, sample, 30)


def test_cases(tmp_path):
    def read(text):
        (tmp_path / "a.case").write_text(text, encoding="utf-8")
        written = case_text(read_case(tmp_path / "a.case"))
        try:
            return parse_case(Source("written", written)).right
        except InputError as error:
            raise AssertionError(f"what was read cannot be written back: {error}") from None

    survives(read, (SAMPLES / "sample.case").read_text(), 400)


def test_ptx_modules():
    launch = Launch("compute", (bytes(range(8)), bytes(8), 2), threads=2, result=1)
    survives(
        lambda text: Interpreter().execute(text, [launch], seconds=10),
        (SAMPLES / "kernel.ptx").read_text(),
        200,
        ExecutionError,
    )


def test_ptx_instructions():
    def read(text):
        machine = Machine()
        machine.bind("%a", variable("a", Type("u", 32)))
        machine.declare("%d", 32)
        machine.run(text)
        return machine.read("%d", Type("u", 32)).depth

    sample = """
    .reg .pred p, q; .reg .b16 l, h; .reg .f32 f; .reg .b64 %w<2>;
    mov.b32 {l, h}, %a; setp.lt.and.s16 p|q, l, 0x7f, 1; cvt.rn.f32.s16 f, h; mul.rz.ftz.f32 f, f, 0f40000000;
    { .reg .b32 t; add.cc.u32 t, %a, -1; addc.u32 t, t, 0b1; mul.wide.u32 %w0, t, 010; }
    cvt.rzi.sat.u32.f32 %d, f; shf.l.wrap.b32 %d, %d, %a, 3; lop3.b32 %d, %d, %a, 5, 0x96;
    @!p cvt.u32.u64 %d, %w0; dp4a.u32.s32 %d, %a, %d, 1; selp.b32 %d, %d, 0, q; // done
    """
    survives(read, sample, 400, Unsupported)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("rewrites.txt", "c0 != 0", "c0 * 2"),
        ("Simplify_Max.cpp", "c0 > 0", "c0 >> 0"),
        ("rewrite_simplify.cc", "CanProve(p.Eval() < k1.Eval())", "CanProve(p.Eval())"),
    ],
)
def test_a_number_as_a_condition_is_unsupported(name, old, new, tmp_path):
    verdicts = verdict_reader(tmp_path / name, tmp_path / name)(
        (SAMPLES / name).read_text().replace(old, new)
    )
    assert verdicts.count("unsupported") == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("rewrites.txt", "ramp(x, 1,", "ramp(x, 1e999,"),
        ("Simplify_Max.cpp", "&b_info)", "&, b_info)"),
        ("rewrite_simplify.cc", "floormod(p, q), lanes", "floormod(&, q), lanes"),
    ],
)
def test_text_that_once_crashed_a_reader(name, old, new, tmp_path):
    assert verdict_reader(tmp_path / name, tmp_path / name)((SAMPLES / name).read_text().replace(old, new))


def test_an_xtensa_printer_that_prints_no_expression_is_unsupported(tmp_path):
    checkout.write(tmp_path, checkout.entry("gap", "absd(wild_i16x, wild_i16x)"))
    read = verdict_reader(tmp_path / "CodeGen_Xtensa.cpp", tmp_path)
    assert read(checkout.GENERATOR.replace("print_expr(op->args[k])", "print_expr(printed)")) == [
        "unsupported"
    ]
