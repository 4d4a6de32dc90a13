"""Runs generated functions: their PTX on the interpreter, their Xtensa code on QEMU, and their IR on lli."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.ir_functions import Function, IrType, module_text, number
from ruleproof.adapters.llvm.programs import llc_options
from ruleproof.adapters.llvm.validation.execution import behaviour
from ruleproof.adapters.llvm.validation.parser import parse_function
from ruleproof.executors import executor_for
from ruleproof.executors.interface import DEFAULT_SECONDS, Launch
from ruleproof.ir.expr import variable
from ruleproof.ir.types import Type
from ruleproof.semantics.evaluate import Evaluator
from ruleproof.semantics.unpoisoning import Unpoisoner
from ruleproof.support.processes import run_program

# The lanes of all arguments, or of a result.
Lanes = tuple[int, ...]
Runs = Sequence[tuple[Function, Lanes]]

_SLOT = 16
# QEMU traps on the instructions of `mul32high`.
_OPTIONS = {"ptx": (), "xtensa": ("-mattr=+mul32,+div32,+minmax,+sext,+nsa,+density",)}


def _count(type: IrType) -> int:
    return type.lanes or 1


def defined_rows(function: Function, wanted: int) -> dict[Lanes, Lanes]:
    """Seeded inputs at which nothing traps and no poison is returned or frozen, each with our result."""
    source = re.sub(r"freeze (.*)", r"or \1, zeroinitializer", function.text)
    given = [
        [variable(f"{p.text}.{k}", Type("u", p.type.bits)) for k in range(_count(p.type))]
        for p in function.parameters
    ]
    lanes, is_defined, *_ = behaviour(parse_function(source), given)
    unpoisoned = list(map(Unpoisoner(), [is_defined, *lanes]))
    inputs, chance, rows = [v for each in given for v in each], random.Random(function.text), {}
    for _ in range(8 * wanted):
        # Shifts and flags leave little defined but small numbers.
        is_small = chance.random() < 0.3
        row = tuple(
            chance.randrange(min(8, 1 << v.type.bits)) if is_small else number(chance, v.type.bits)
            for v in inputs
        )
        evaluator = Evaluator({v.value: x for v, x in zip(inputs, row, strict=True)})
        values = [evaluator.value(x.value) for x in unpoisoned]
        if (
            values[0]
            and None not in values
            and not any(x.poison and evaluator.value(x.poison) for x in unpoisoned)
        ):
            rows[row] = tuple(values[1:])
        if len(rows) == wanted:
            break
    return rows


def _caller(function: Function, convention: str) -> str:
    """`run_NAME(in, out)`, which keeps each lane in a slot of its own."""
    lines: list[str] = []

    def emit(text: str) -> str:
        lines.append(f"  %t{len(lines)} = {text}")
        return f"%t{len(lines) - 1}"

    def slot(buffer: str, number: int) -> str:
        return f"ptr {emit(f'getelementptr i8, ptr {buffer}, i32 {_SLOT * number}')}, align {_SLOT}"

    arguments, taken = [], 0
    for type, _ in function.parameters:
        value = "poison"
        for k in range(_count(type)):
            lane = emit(f"load i128, {slot('%in', taken + k)}")
            lane = emit(f"trunc i128 {lane} to i{type.bits}") if type.bits < 128 else lane
            value = (
                emit(f"insertelement {type} {value}, i{type.bits} {lane}, i32 {k}") if type.lanes else lane
            )
        arguments.append(f"{type} {value}")
        taken += _count(type)
    type = function.type
    result = emit(f"call {type} @{function.name}({', '.join(arguments)})")
    for k in range(_count(type)):
        lane = emit(f"extractelement {type} {result}, i32 {k}") if type.lanes else result
        lane = emit(f"zext i{type.bits} {lane} to i128") if type.bits < 128 else lane
        place = slot("%out", k)
        lines.append(f"  store i128 {lane}, {place}")
    header = f"define {convention} void @run_{function.name}(ptr %in, ptr %out) {{"
    return "\n".join([header, *lines, "  ret void", "}", ""])


def _packed(lanes: Lanes) -> bytes:
    return b"".join(lane.to_bytes(_SLOT, "little") for lane in lanes)


def _unpacked(data: bytes) -> Lanes:
    return tuple(int.from_bytes(data[k : k + _SLOT], "little") for k in range(0, len(data), _SLOT))


class Runner:
    """lli and llvm-mc are those beside `llc`."""

    def __init__(self, llc: str, target: str) -> None:
        self._llc, self._target = Path(llc).resolve(), target

    def _tool(self, name: str, *options: str, given: str) -> bytes:
        return run_program([str(self._llc.with_name(name)), *options], DEFAULT_SECONDS, given=given.encode())

    def code(self, functions: list[Function]) -> str:
        """With a caller for each."""
        callers = [_caller(each, "ptx_kernel" if self._target == "ptx" else "") for each in functions]
        options = llc_options((self._target, *_OPTIONS[self._target]))
        return self._tool("llc", *options, given=module_text(functions) + "".join(callers)).decode()

    def results(self, code: str, runs: Runs) -> list[Lanes]:
        """Raises ExecutionError."""
        launches = [
            Launch(f"run_{function.name}", (_packed(row), bytes(_SLOT * _count(function.type))), 1, 1)
            for function, row in runs
        ]
        assembling = "-triple=xtensa", "-mcpu=esp32", "-filetype=obj"
        # llvm-mc cannot read the unwinding directives that llc prints, and does not align its literals.
        assembly = '.section .literal, "ax"; .p2align 2\n' + re.sub(r"\.cfi_.*", "", code)
        # After a table of constants, it would put the next function's literals beside that.
        assembly = assembly.replace(".literal_position", ".text; .literal_position")
        source = code if self._target == "ptx" else self._tool("llvm-mc", *assembling, given=assembly)
        return list(map(_unpacked, executor_for(self._target).execute(source, launches, DEFAULT_SECONDS)))

    def on_lli(self, function: Function, row: Lanes) -> Lanes:
        size = _SLOT * _count(function.type)
        main = f"""
            @in = constant [{len(row)} x i128] [{", ".join(f"i128 {lane}" for lane in row)}], align 16
            @out = global [{size} x i8] zeroinitializer, align 16
            declare i64 @write(i32, ptr, i64)
            define i32 @main() {{
              call void @run_{function.name}(ptr @in, ptr @out)
              call i64 @write(i32 1, ptr @out, i64 {size})
              ret i32 0
            }}"""
        return _unpacked(
            self._tool("lli", "-O0", given=module_text([function]) + _caller(function, "") + main)
        )
