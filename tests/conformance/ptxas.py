"""Has ptxas fold instructions on constants, and reads the results out of the machine code."""

import re

from ruleproof.ir.types import Type
from ruleproof.semantics.floats import format_of
from tests.conformance.ptx_cases import body, table_of, to_bits
from tests.support.command_line import run_program

# It has every instruction that we define.
ARCHITECTURE = "sm_100"
HEADER_LINES = 3
F16 = Type("f", 16)
CASE_BYTES = 16


def kernel(number, known, rows):
    cases = [
        f"""{body(known, map(hex, row), table_of(known, row))}
        mov.b64 {{%low, %high}}, %out;
        st.volatile.global.b32 [%p+{k * CASE_BYTES}], %low;
        st.volatile.global.b32 [%p+{k * CASE_BYTES + 4}], %high;
        st.volatile.global.b32 [%p+{k * CASE_BYTES + 8}], %flag;"""
        for k, row in enumerate(rows)
    ]
    registers = ".reg .b64 %p, %out; .reg .b32 %flag, %low, %high;"
    entry = f".visible .entry k{number}(.param .u64 p)"
    return f"{entry} {{ {registers} ld.param.u64 %p, [p];\n{''.join(cases)}\nret; }}\n"


def assemble(ptxas, folder, text, architecture=ARCHITECTURE):
    (folder / "cases.ptx").write_text(f".version 8.8\n.target {architecture}\n.address_size 64\n{text}")
    command = [ptxas, f"-arch={architecture}", "cases.ptx", "-o", "cases.cubin"]
    return run_program(*command, cwd=folder, status=None)


def rejected(run):
    """The numbers, from 0, of the lines of the text that ptxas found fault with."""
    return {int(line) - HEADER_LINES - 1 for line in re.findall(r"line (\d+); error", run.stderr)}


def fold(ptxas, nvdisasm, folder, cases, architecture):
    """For each instruction and its rows: each row's result, or None if ptxas left it to the hardware."""
    text = "".join(kernel(k, *case) for k, case in enumerate(cases))
    stores = stored(ptxas, nvdisasm, folder, text, architecture)
    return [[_result(stores[number], k) for k in range(len(rows))] for number, (_, rows) in enumerate(cases)]


def stored(ptxas, nvdisasm, folder, text, architecture):
    """For the number of each kernel, the constant that it stores at each offset."""
    run = assemble(ptxas, folder, text, architecture)
    assert run.returncode == 0, run.stderr[:3000]
    command = [nvdisasm, "--print-code", "--no-dataflow", folder / "cases.cubin"]
    listing = run_program(*command).stdout
    pieces = re.split(r"^\.text\.k(\d+):", listing, flags=re.MULTILINE)
    return {int(number): _stores(code) for number, code in zip(pieces[1::2], pieces[2::2], strict=True)}


def _result(stores, case):
    low, high, flag = (stores.get(case * CASE_BYTES + offset) for offset in (0, 4, 8))
    return None if None in (low, high, flag) else (high << 32 | low, flag)


def _stores(code):
    """The constant that is stored at each offset. It follows moves, and computes nothing."""
    registers, stores = {"RZ": 0, "URZ": 0, "SRZ": 0}, {}

    def value(operand):
        return int(operand, 16) % 2**64 if re.fullmatch(r"-?0x\w+", operand) else registers.get(operand)

    for guard, opcode, text in re.findall(r"/\*\w{4,}\*/\s+(@\S+)?\s*([\w.]+)([^;]*);", code):
        operands = [operand.strip().removesuffix(".reuse") for operand in text.split(",")]
        if opcode.startswith(("BRA", "CALL", "EXIT")):
            break
        if opcode.startswith("STG"):
            offset = re.search(r"\+(0x\w+)\]$", operands[0])
            stores[int(offset[1], 16) if offset else 0] = None if guard else value(operands[1])
            continue
        moved, wide = None, any(word in opcode for word in ("64", "WIDE", "CS2R")) or opcode[0] == "D"
        if opcode in ("MOV", "MOV.64", "UMOV", "UMOV.64", "CS2R") or (
            opcode.startswith("IMAD") and operands[1:3] == ["RZ", "RZ"] and not wide and ".X" not in opcode
        ):
            moved = value(operands[-1])
        elif opcode == "HFMA2" and operands[1:3] == ["-RZ", "RZ"] and "NAN" not in text:
            halves = [format_of(F16).round(float(half)) for half in reversed(operands[3:])]
            moved = to_bits(tuple(halves), F16)
        written = next(
            (re.fullmatch(r"(U?R)(\d+)", o) for o in operands if not re.fullmatch(r"U?P[\dT]", o)), None
        )
        for k in range(1 + wide if written else 0):
            known = moved is not None and not guard
            registers[f"{written[1]}{int(written[2]) + k}"] = moved >> 32 * k & 0xFFFFFFFF if known else None
    return stores
