"""The scalar instructions of `use xtensa` against QEMU."""

import struct
from typing import NamedTuple

import pytest

from ruleproof.ir.expr import literal, variable
from ruleproof.ir.types import Type
from ruleproof.readers.definitions import call_definition, instruction_set
from ruleproof.readers.machines.xtensa.instructions import parameter_types
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate
from ruleproof.support.toolchains import QEMU_XTENSA, XTENSA_GCC
from tests.conformance.operands import operand_rows
from tests.support.command_line import run_program

WORD = Type("u", 32)
# Every core that QEMU has traps on these.
NOT_RUN = {"MULSH", "MULUH"}


class Form(NamedTuple):
    """Assembly that reads its registers from a2 on, and leaves the result in a2."""

    registers: int
    assembly: str
    immediates: tuple[int, ...] = ()


def encoded(op2, op1, t=3, r=2, s=2):
    """`op r, s, t` in the RRR format, for the instructions that the lx106 assembler lacks."""
    return f".byte {t << 4}, {r << 4 | s}, {op2 << 4 | op1}"


def on_floats(count, assembly, *immediates):
    """`wfr` copies the registers to f2 and up. It comes before the code, and `rfr` after it."""
    copies = [encoded(15, 10, 5, k, k) for k in range(2, 2 + count)]
    return Form(count, "; ".join([*copies, assembly, encoded(15, 10, 4)]), immediates)


def float_test(op2):
    """The flag b0 goes to a2 by `movt`."""
    copies = [encoded(15, 10, 5, k, k) for k in (2, 3)]
    return Form(
        2, "; ".join([*copies, encoded(op2, 11, r=0), "movi a2, 0; movi a3, 1", encoded(13, 3, 0, s=3)])
    )


def branch(count, start, *immediates):
    """a2 tells whether it was taken."""
    return Form(count, f"{start}, 1f; movi a2, 0; ret; 1: movi a2, 1", immediates)


def set_flags(register):
    """`wsr` to the special register 4, which holds b0 to b15."""
    return encoded(1, 3, register, 0, 4)


def flag_branch(sense):
    return Form(1, f"{set_flags(2)}; movi a2, 1; .byte 0x76, {sense << 4}, 2; _movi a2, 0")


BINARY = "ADD ADDX2 ADDX4 ADDX8 SUB SUBX2 SUBX4 SUBX8 AND OR XOR MUL16S MUL16U MULL"
OPCODES = {
    "SALTU": (6, 2),
    "SALT": (7, 2),
    "QUOU": (12, 2),
    "QUOS": (13, 2),
    "REMU": (14, 2),
    "REMS": (15, 2),
    "MIN": (4, 3),
    "MAX": (5, 3),
    "MINU": (6, 3),
    "MAXU": (7, 3),
}
IMMEDIATES = {"ADDI": range(-128, 128, 5), "SLLI": range(1, 32), "SRLI": range(16), "SRAI": range(32)}
SHARED_CONSTANTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256)
BRANCH_IMMEDIATES = {
    **dict.fromkeys(("BEQI", "BNEI", "BLTI", "BGEI"), (-1, 1, *SHARED_CONSTANTS)),
    **dict.fromkeys(("BLTUI", "BGEUI"), (32768, 65536, *SHARED_CONSTANTS)),
    **dict.fromkeys(("BBSI", "BBCI"), (0, 1, 7, 16, 31)),
}
BRANCHES = "BEQ BNE BLT BGE BLTU BGEU BANY BNONE BALL BNALL BBS BBC"
FLOAT_TESTS = "UN_S OEQ_S UEQ_S OLT_S ULT_S OLE_S ULE_S"
SCALES = (0, 1, 15)
FIELDS = [(start, bits) for start in (0, 1, 8, 15, 16, 17, 31) for bits in (1, 7, 8, 15, 16)]
FORMS = {
    **{name: [Form(1, f"{name} a2, a2")] for name in ("NEG", "ABS", "NSA", "NSAU")},
    **{name: [Form(2, f"{name} a2, a2, a3")] for name in BINARY.split()},
    **{name: [Form(2, encoded(*opcode))] for name, opcode in OPCODES.items()},
    **{name: [Form(3, f"{name} a2, a3, a4")] for name in ("MOVEQZ", "MOVNEZ", "MOVLTZ", "MOVGEZ")},
    **{name: [Form(1, f"_{name} a2, a2, {n}", (n,)) for n in ns] for name, ns in IMMEDIATES.items()},
    "SLL": [Form(2, "ssl a3; sll a2, a2")],
    "SRL": [Form(2, "ssr a3; srl a2, a2")],
    "SRA": [Form(2, "ssr a3; sra a2, a2")],
    "SRC": [Form(3, "ssr a4; src a2, a2, a3")],
    "SRC_LEFT": [Form(3, "ssl a4; src a2, a2, a3")],
    "EXTUI": [Form(1, f"extui a2, a2, {s}, {n}", (s, n)) for s, n in FIELDS if s + n <= 32],
    "SEXT": [Form(1, encoded(2, 3, sign - 7), (sign,)) for sign in range(7, 23)],
    "CLAMPS": [Form(1, encoded(3, 3, sign - 7), (sign,)) for sign in range(7, 23)],
    "MOV": [Form(1, "mov.n a3, a2; movi a2, 0; mov.n a2, a3")],
    "MOVI": [Form(0, f"_movi a2, {n}", (n,)) for n in (-2048, -1, 0, 2047)],
    "MOVI_N": [Form(0, f"_movi.n a2, {n}", (n,)) for n in (-32, -1, 0, 95)],
    "ADDI_N": [Form(1, f"_addi.n a2, a2, {n}", (n,)) for n in (-1, 1, 15)],
    "ADDMI": [Form(1, f"_addmi a2, a2, {n}", (n,)) for n in (-32768, -256, 256, 32512)],
    **{name: [Form(1, f"{name} a2; rsr a2, sar")] for name in ("SSL", "SSR", "SSA8L", "SSA8B")},
    "SSAI": [Form(0, f"ssai {n}; rsr a2, sar", (n,)) for n in (0, 1, 31)],
    **{f"{name}_SAR": [Form(2, f"wsr a3, sar; {name} a2, a2")] for name in ("SLL", "SRL", "SRA")},
    "SRC_SAR": [Form(3, "wsr a4, sar; src a2, a2, a3")],
    **{name: [branch(2, f"{name} a2, a3")] for name in BRANCHES.split()},
    **{name: [branch(1, f"{name} a2")] for name in ("BEQZ", "BNEZ", "BLTZ", "BGEZ")},
    **{name: [branch(1, f"_{name} a2, {n}", n) for n in ns] for name, ns in BRANCH_IMMEDIATES.items()},
    "BF": [flag_branch(0)],
    "BT": [flag_branch(1)],
    "MOVF": [Form(3, f"{set_flags(4)}; {encoded(12, 3, 0, s=3)}")],
    "MOVT": [Form(3, f"{set_flags(4)}; {encoded(13, 3, 0, s=3)}")],
    **{name: [on_floats(2, encoded(k, 10))] for k, name in enumerate(("ADD_S", "SUB_S", "MUL_S"))},
    **{name: [on_floats(3, encoded(k, 10, 4, s=3))] for k, name in enumerate(("MADD_S", "MSUB_S"), 4)},
    **{name: [on_floats(1, encoded(15, 10, t))] for name, t in (("ABS_S", 1), ("NEG_S", 6))},
    **{name: [float_test(k)] for k, name in enumerate(FLOAT_TESTS.split(), 1)},
    **{
        name: [on_floats(1, encoded(op2, 10, n), n) for n in SCALES]
        for name, op2 in (("FLOAT_S", 12), ("UFLOAT_S", 13))
    },
    **{
        name: [Form(1, f"{encoded(15, 10, 5)}; {encoded(op2, 10, n)}", (n,)) for n in SCALES]
        for name, op2 in (("TRUNC_S", 9), ("UTRUNC_S", 14))
    },
}

DRIVER = """
struct row { unsigned (*code)(unsigned, unsigned, unsigned); unsigned a, b, c; };
extern struct row rows[], rows_end[];

static void system_call(int number, int first, void *second, int third) {
    register int a2 asm("a2") = number, a6 asm("a6") = first, a4 asm("a4") = third;
    register void *a3 asm("a3") = second;
    asm volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
}

void _start(void) {
    for (struct row *row = rows; row < rows_end; row++) {
        unsigned result = row->code(row->a, row->b, row->c);
        system_call(13, 1, &result, 4);
    }
    system_call(118, 0, 0, 0);
}
"""


def modelled(name, form):
    """The operands at which the definition has a value, each with that value."""
    types = parameter_types(name)[: form.registers]
    operands = [variable(str(k), type) for k, type in enumerate(types)]
    e = call_definition("xtensa", name, *operands, *(literal(WORD.wrap(n), WORD) for n in form.immediates))
    rows = operand_rows(types, boundary=600, randoms=40 if form.immediates else 200)
    values = [(row, evaluate(e, {str(k): value for k, value in enumerate(row)})) for row in rows]
    return [(row, value) for row, value in values if value is not None]


def to_word(value):
    return struct.unpack("<I", struct.pack("<f", value))[0] if isinstance(value, float) else int(value)


def agrees(value, word):
    if isinstance(value, float):
        return same_value(value, struct.unpack("<f", struct.pack("<I", word))[0])
    return value == word


@pytest.fixture(scope="module")
def results(toolchain, tmp_path_factory):
    """For each form, the operands with the definition's value and with QEMU's."""
    gcc, qemu = (toolchain(tool.find(), tool.package) for tool in (XTENSA_GCC, QEMU_XTENSA))
    expected = {form: modelled(name, form) for name, forms in FORMS.items() for form in forms}
    code, table = [".text"], [".data", ".balign 4", ".global rows, rows_end", "rows:"]
    for number, (form, rows) in enumerate(expected.items()):
        code += [".balign 4", f"form{number}: {form.assembly.lower()}", "ret"]
        table += [
            f".word form{number}, {', '.join(str(to_word(x)) for x in (*row, 0, 0, 0)[:3])}"
            for row, _ in rows
        ]
    folder = tmp_path_factory.mktemp("xtensa")
    (folder / "driver.c").write_text(DRIVER)
    (folder / "forms.s").write_text("\n".join([*code, *table, "rows_end:", ""]))
    flags = ["-O2", "-mabi=call0", "-ffreestanding", "-nostdlib", "-static"]
    run_program(gcc, *flags, "driver.c", "forms.s", "-o", "forms", cwd=folder)
    command = [qemu, "-xtensa-abi-call0", "-cpu", "de233_fpu", "./forms"]
    output = run_program(*command, cwd=folder, text=False).stdout
    words = (word for (word,) in struct.iter_unpack("<I", output))
    return {form: [(row, value, next(words)) for row, value in rows] for form, rows in expected.items()}


@pytest.mark.parametrize("name", FORMS)
def test_definition_agrees_with_qemu(results, name):
    for form in FORMS[name]:
        assert len(results[form]) >= (50 if WORD in parameter_types(name)[: form.registers] else 1)
        assert [case for case in results[form] if not agrees(*case[1:])] == [], form


def test_every_scalar_instruction_is_run():
    names = instruction_set("xtensa").definitions
    assert {name for name in names if name.isupper() and not name.startswith("IVP_")} == {*FORMS, *NOT_RUN}


@pytest.mark.parametrize(
    ("name", "operands", "value"),
    [
        ("MULUH", (0xFFFFFFFF, 0xFFFFFFFF), 0xFFFFFFFE),
        ("MULSH", (0xFFFFFFFF, 0xFFFFFFFF), 0),
        ("MULSH", (0x80000000, 2), 0xFFFFFFFF),
        ("ADDI", (0, 128), None),
        ("ADDI_N", (0, 0), None),
        ("ADDMI", (0, 257), None),
        ("MOVI", (2048,), None),
        ("BEQI", (0, 9), None),
        ("BLTUI", (0, 1), None),
        ("SRL_SAR", (1, 33), None),
        ("SLLI", (1, 0), None),
        ("SRLI", (1, 16), None),
        ("EXTUI", (1, 0, 17), None),
        ("EXTUI", (1, 17, 16), None),
        ("SEXT", (1, 6), None),
        ("CLAMPS", (1, 23), None),
        ("QUOU", (1, 0), None),
    ],
)
def test_what_qemu_cannot_run(name, operands, value):
    assert evaluate(call_definition("xtensa", name, *(literal(n, WORD) for n in operands)), {}) == value
