"""Prints PTX."""

from collections import Counter
from collections.abc import Sequence

from ....ir.expr import Expr, nodes
from ....ir.types import Type
from ....semantics.floats import format_of
from ..kernel import ENTRY, Buffer
from ..program import REINTERPRETATIONS, SelectedProgram, Word, is_half, word_type
from . import architectures
from .opcodes import opcode, type_name

# By the width of the value. A byte sits in a 16-bit register, which only ld, st and cvt read.
_PREFIXES = {1: "%p", 8: "%h", 16: "%h", 32: "%r", 64: "%d"}
_REGISTER_TYPES = {"%p": "pred", "%h": "b16", "%r": "b32", "%d": "b64"}
# A grid may have more than 2^32 threads. Only one that is below `count` fits 32 bits.
_FIND_ROW = (
    "mov.u32 %row, %ctaid.x;",
    "mov.u32 %size, %ntid.x;",
    "mov.u32 %thread, %tid.x;",
    "cvt.u64.u32 %index, %thread;",
    "mad.wide.u32 %index, %row, %size, %index;",
    "ld.param.u32 %size, [count];",
    "cvt.u64.u32 %count, %size;",
    "setp.ge.u64 %past, %index, %count;",
    "@%past bra done;",
    "cvt.u32.u64 %row, %index;",
)
_SIGN_CHANGES = {f"cvt.{a}{bits}.{b}{bits}" for bits in (8, 16, 32, 64) for a, b in ("su", "us")}

lacks = architectures.has_newer_modifier


def prints(call: Expr) -> bool:
    return opcode(call) is not None


def is_immediate(e: Expr) -> bool:
    """A predicate or a half must be in a register."""
    return e.op == "lit" and e.type.kind != "bool" and not is_half(e.type)


def _moved_as(type: Type) -> str:
    return "b16" if is_half(type) else type_name(type)


def immediate(e: Expr) -> str:
    if is_half(e.type):
        return f"0x{format_of(e.type).to_bits(e.value):04X}"
    if e.type.is_float:
        return (
            f"0{'f' if e.type.bits == 32 else 'd'}{format_of(e.type).to_bits(e.value):0{e.type.bits // 4}X}"
        )
    return str(int(e.value))


class _Body:
    def __init__(self, program: SelectedProgram) -> None:
        self.program = program
        self.lines: list[str] = []
        self.counts: Counter[str] = Counter()
        self._registers: dict[Expr, str] = {}
        self._rows: set[str] = set()

    def _define(self, type: Type, operation: str, *operands: str) -> str:
        prefix = _PREFIXES[type.bits]
        register = f"{prefix}{self.counts[prefix]}"
        self.counts[prefix] += 1
        self.lines.append(f"{operation} {', '.join([register, *operands])};")
        return register

    def _address(self, buffer: Buffer, position: int) -> str:
        name = self.program.parameter(buffer)
        if name not in self._rows:
            self._rows.add(name)
            self.lines += [
                f"ld.param.u64 %{name}, [{name}];",
                f"cvta.to.global.u64 %{name}, %{name};",
                f"mad.wide.u32 %{name}, %row, {buffer.row_bytes}, %{name};",
            ]
        return f"[%{name}+{position * word_type(buffer).bits // 8}]" if position else f"[%{name}]"

    def _register(self, e: Expr) -> str:
        if e not in self._registers:
            kind = "b16" if e.type.bits == 8 else _moved_as(e.type)
            self._registers[e] = self._define(e.type, f"mov.{kind}", immediate(e))
        return self._registers[e]

    def _operand(self, e: Expr) -> str:
        return immediate(e) if is_immediate(e) else self._register(e)

    def compute(self, e: Expr) -> None:
        if e.op == "var":
            address = self._address(*self.program.words[e.value])
            self._registers[e] = self._define(e.type, f"ld.global.{_moved_as(e.type)}", address)
        elif e.op in REINTERPRETATIONS or (e.args and opcode(e) in _SIGN_CHANGES):
            self._registers[e] = self._register(e.args[0])
        elif e.op != "lit":
            self._registers[e] = self._define(e.type, str(opcode(e)), *map(self._operand, e.args))

    def store(self, word: Word, e: Expr) -> None:
        address, register = self._address(*word), self._register(e)
        self.lines.append(f"st.global.{_moved_as(e.type)} {address}, {register};")


def emit(program: SelectedProgram) -> tuple[Sequence[str], str]:
    body = _Body(program)
    for e in nodes(*program.results):
        body.compute(e)
    for position, e in enumerate(program.results):
        body.store(Word(program.output, position), e)
    names = [program.parameter(buffer) for buffer in (*program.inputs, program.output)]
    parameters = [*(f".param .u64 {name}" for name in names), ".param .u32 count"]
    declarations = [
        ".reg .pred %past;",
        ".reg .b32 %row, %size, %thread;",
        f".reg .b64 %index, %count, {', '.join(f'%{name}' for name in names)};",
        *(f".reg .{_REGISTER_TYPES[prefix]} {prefix}<{count}>;" for prefix, count in body.counts.items()),
    ]
    sections = ["\n".join(f"    {line}" for line in lines) for lines in (declarations, _FIND_ROW, body.lines)]
    head = f"// {program.title}\n.visible .entry {ENTRY}({', '.join(parameters)})"
    header = architectures.ptx_header(architectures.needed_by(program))
    return [header], head + "\n{\n" + "\n\n".join(sections) + "\ndone:\n    ret;\n}"
