"""The scalar instructions of `use xtensa` against QEMU."""

import struct
from typing import NamedTuple

import pytest

from ruleproof.ir.expr import literal, variable
from ruleproof.ir.types import Type
from ruleproof.readers.definitions import call_definition, instruction_set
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


def encoded(op2, op1, t=3):
    """`op a2, a2, t` in the RRR format, for the instructions that the lx106 assembler lacks."""
    return f".byte {t << 4}, 0x22, {op2 << 4 | op1}"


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
    operands = [variable(str(k), WORD) for k in range(form.registers)]
    e = call_definition("xtensa", name, *operands, *(literal(WORD.wrap(n), WORD) for n in form.immediates))
    rows = operand_rows([WORD] * form.registers, boundary=1000, randoms=40 if form.immediates else 300)
    values = {row: evaluate(e, {str(k): value for k, value in enumerate(row)}) for row in rows}
    return {row: value for row, value in values.items() if value is not None}


@pytest.fixture(scope="module")
def results(toolchain, tmp_path_factory):
    """For each form, the operands with the definition's value and with QEMU's."""
    gcc, qemu = (toolchain(tool.find(), tool.package) for tool in (XTENSA_GCC, QEMU_XTENSA))
    expected = {form: modelled(name, form) for name, forms in FORMS.items() for form in forms}
    code, table = [".text"], [".data", ".balign 4", ".global rows, rows_end", "rows:"]
    for number, (form, rows) in enumerate(expected.items()):
        code += [".balign 4", f"form{number}: {form.assembly.lower()}", "ret"]
        table += [f".word form{number}, {', '.join(map(str, (*row, 0, 0)[:3]))}" for row in rows]
    folder = tmp_path_factory.mktemp("xtensa")
    (folder / "driver.c").write_text(DRIVER)
    (folder / "forms.s").write_text("\n".join([*code, *table, "rows_end:", ""]))
    flags = ["-O2", "-mabi=call0", "-ffreestanding", "-nostdlib", "-static"]
    run_program(gcc, *flags, "driver.c", "forms.s", "-o", "forms", cwd=folder)
    command = [qemu, "-xtensa-abi-call0", "-cpu", "de233_fpu", "./forms"]
    output = run_program(*command, cwd=folder, text=False).stdout
    words = (word for (word,) in struct.iter_unpack("<I", output))
    return {
        form: [(row, value, next(words)) for row, value in rows.items()] for form, rows in expected.items()
    }


@pytest.mark.parametrize("name", FORMS)
def test_definition_agrees_with_qemu(results, name):
    for form in FORMS[name]:
        assert len(results[form]) >= 50
        assert [case for case in results[form] if case[1] != case[2]] == [], form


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
