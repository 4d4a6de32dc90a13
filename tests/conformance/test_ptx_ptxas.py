"""Our PTX definitions give the values that NVIDIA's assembler folds constants to."""

import re

import pytest

from ruleproof.ir.rule import Unsupported
from ruleproof.readers.machines.ptx.instructions import all_instructions, instruction
from ruleproof.readers.machines.ptx.machine import Machine
from ruleproof.semantics.evaluate import evaluate
from ruleproof.support.toolchains import NVDISASM, PTXAS
from tests.conformance.ptx_cases import mismatches, rows_for
from tests.conformance.ptxas import ARCHITECTURE, assemble, fold, kernel, rejected, stored

pytestmark = pytest.mark.slow

INTEGER = r"[bsu]\d+"
WORD = r"f(32|64)"
# The opcodes that ptxas folds, and how many cases each gets. CONTRIBUTING.md has the same list.
FOLDED = {
    rf"(add|sub|abs|neg|min|max|mul\.(lo|wide)|mad\.(lo|wide)|sad)(\.sat)?\.{INTEGER}": 40,
    r"mul\.hi\.[su](16|32)|mad\.hi\.[su]16|(mul|mad)24\..*": 40,
    rf"(and|or|xor|not|cnot|mov|selp)\.({INTEGER}|pred|{WORD})|slct\..*": 12,
    r"(shl|shr|shf|bfe|bfi|popc|clz|brev|bfind|fns)\..*": 60,
    r"(szext|dp4a|dp2a)\..*|addc\.[su]32|subc\.[su]32|(add|sub)c?\.cc\.[su]32": 120,
    rf"setp\.\w+(\.ftz)?\.({INTEGER}|{WORD})|testp\..*": 24,
    rf"setp\.(lt|neu)\.(and|or|xor)\.({INTEGER}|{WORD})|set\.(lt|neu)(\.xor)?\.\w+\.[suf]32": 12,
    rf"cvt(\.sat)?\.{INTEGER}\.{INTEGER}": 16,
    rf"(add|sub|mul)(\.rn)?(\.ftz)?\.f32|(add|sub|mul)\.f64|(abs|neg|min|max)(\.ftz)?\.{WORD}": 40,
}
# It folds these for some operands only.
SOMETIMES = r"cvt(\.r\w+)?(\.ftz|\.sat|\.relu)?(?!\.[su]\d+\.[su]\d+)\.\w+\.\w+"


@pytest.fixture
def tools(toolchain):
    return toolchain(PTXAS.find(), PTXAS.package), toolchain(NVDISASM.find(), NVDISASM.package)


def compare(tools, folder, opcodes, count):
    """The number of cases that were compared, by opcode."""
    cases = [
        (known, rows_for(known, count)) for known in all_instructions() if re.fullmatch(opcodes, known.opcode)
    ]
    compared, wrong = {}, []
    # Only the later family folds sad, and it folds less of the rest.
    for architecture in (ARCHITECTURE, "sm_120"):
        chosen = [case for case in cases if (case[0].name == "sad") == (architecture != ARCHITECTURE)]
        results = fold(*tools, folder, chosen, architecture) if chosen else []
        for (known, rows), values in zip(chosen, results, strict=True):
            compared[known.opcode], found = mismatches(known, rows, values)
            wrong += found
    assert wrong == []
    return compared


@pytest.mark.parametrize("opcodes", FOLDED)
def test_folded_instructions(tools, tmp_path, opcodes):
    compared = compare(tools, tmp_path, opcodes, FOLDED[opcodes])
    assert compared
    assert [opcode for opcode, count in compared.items() if not count] == []


def test_flushing_next_to_the_smallest_normal(tools, tmp_path):
    assert compare(tools, tmp_path, r"mul\.rn\.ftz\.f32|cvt\.rn\.ftz\.f32\.f64", 0) == {
        "mul.rn.ftz.f32": 12,
        "cvt.rn.ftz.f32.f64": 8,
    }


def test_float_conversions(tools, tmp_path):
    compared = compare(tools, tmp_path, SOMETIMES, 8)
    assert sum(map(bool, compared.values())) > len(compared) // 4


@pytest.mark.parametrize(
    ("opcode", "like"),
    [
        ("sub.s16x2", "add.s16x2"),
        ("set.gt.s32", "set.gt.u32.s32"),
        ("setp.lt.b32", "setp.lt.u32"),
        ("setp.lo.s32", "setp.lo.u32"),
        ("setp.gt.ftz.bf16", "setp.gt.bf16"),
        ("add.ftz.bf16", "add.bf16"),
        ("neg.ftz.bf16", "neg.bf16"),
        ("min.ftz.bf16x2", "min.bf16x2"),
        ("fma.rn.ftz.bf16", "fma.rn.bf16"),
        ("fma.rn.sat.bf16", "fma.rn.bf16"),
        ("min.NaN.f64", "min.f64"),
        ("cvt.sat.s32.s16", "cvt.s32.s16"),
        ("cvt.f32.s32", "cvt.rn.f32.s32"),
        ("cvt.rn.f64.f32", "cvt.f64.f32"),
    ],
)
def test_what_ptxas_rejects_has_no_meaning(tools, tmp_path, opcode, like):
    known = instruction(like)
    text = kernel(0, known, rows_for(known, 1))
    assert assemble(tools[0], tmp_path, text).returncode == 0
    assert rejected(assemble(tools[0], tmp_path, text.replace(f"\n{like} ", f"\n{opcode} ")))
    with pytest.raises(Unsupported, match=opcode):
        instruction(opcode)


@pytest.mark.parametrize("first", ["add", "sub"])
@pytest.mark.parametrize("second", ["addc", "subc"])
def test_a_flag_passes_between_additions_and_subtractions(tools, tmp_path, first, second):
    # ptxas folds the second only where the first leaves the machine's carry clear.
    text = f"{first}.cc.u32 %x, {1 if first == 'add' else 0}, 1; {second}.u32 %y, 10, 0;"
    registers = ".reg .b32 %x, %y;"
    store = ".reg .b64 %p; ld.param.u64 %p, [p]; st.volatile.global.b32 [%p], %y; ret;"
    entry = f".visible .entry k0(.param .u64 p) {{ {registers} {text} {store} }}"
    machine = Machine()
    machine.run(registers + text)
    assert stored(*tools, tmp_path, entry, ARCHITECTURE)[0] == {0: evaluate(machine.read("%y"), {})}
