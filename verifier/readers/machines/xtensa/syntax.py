"""Reads Xtensa assembly: each function's operations and labels, and the constants that it names."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

_SYMBOL = r'[A-Za-z_.$][\w.$]*|"[^"\n]*"'
_STRING = r'"(?:\\.|[^"\\\n])*"'
_PIECE = re.compile(rf"{_STRING}|/\*.*?\*/|#[^\n]*|[;\n]|[^\"#;\n/]+|.", re.DOTALL)
_LABEL = re.compile(rf"\s*({_SYMBOL})\s*:")
_OPERAND = re.compile(rf'(?:{_STRING}|[^,"])+')
_INTEGER = re.compile(r"([-+]?)(?:(0[0-7]*)|(0[xX][\da-fA-F]+|0[bB][01]+|[1-9]\d{0,20}))", re.ASCII)
_SIZES = {".byte": 1, ".short": 2, ".hword": 2, ".2byte": 2, ".long": 4, ".word": 4, ".4byte": 4, ".quad": 8}
_PADDING = (".align", ".balign", ".p2align")
# These add no bytes, and change the meaning of no other line.
_SILENT = re.compile(
    r"\.(cfi_\w+|file|loc|ident|size|type|globa?l|weak|local|hidden|protected|internal|addrsig\w*"
    r"|literal_position|frequency)"
)
_NAMING = (".set", ".equ", ".comm", ".lcomm")
_MAX_ZEROS = 1 << 16


class Operation(NamedTuple):
    opcode: str
    operands: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.opcode} {', '.join(self.operands)}".strip()


PAST_THE_END = Operation("ill", ("past the end",))


# Bytes, or a word that holds the address of a symbol.
Datum = bytes | str


class Constant(NamedTuple):
    data: tuple[Datum, ...]
    alignment: int


class XtensaFunction(NamedTuple):
    operations: tuple[Operation, ...]
    labels: dict[str, int]
    # The constants that it can reach. None for any other symbol that the text defines.
    constants: dict[str, Constant | None]
    # What keeps it from being read, if anything.
    unreadable: str = ""


def integer(text: str) -> int | None:
    match = _INTEGER.fullmatch(text)
    return int(match[1] + (match[2] or match[3]), 8 if match[2] else 0) if match else None


def symbol(text: str) -> str | None:
    return text.strip('"') if re.fullmatch(_SYMBOL, text) else None


def statements(text: str) -> list[str | Operation]:
    """Labels, and instructions or directives."""
    lines = [""]
    for piece in _PIECE.findall(text):
        if piece in ";\n":
            lines.append("")
        elif not piece.startswith(("#", "/*")):
            lines[-1] += piece
    found: list[str | Operation] = []
    for line in lines:
        while label := _LABEL.match(line):
            found.append(label[1].strip('"'))
            line = line[label.end() :]
        if words := line.split(maxsplit=1):
            operands = map(str.strip, _OPERAND.findall("".join(words[1:])))
            # An underscore only forbids the assembler to choose another encoding.
            found.append(Operation(words[0].lower().removeprefix("_"), tuple(operands)))
    return found


def read_functions(text: str) -> dict[str, XtensaFunction]:
    listed = statements(text)
    declared = {
        item.operands[0].strip('"')
        for item in listed
        if isinstance(item, Operation) and item.opcode in (".type", ".global", ".globl") and item.operands
    }
    reader = _Reader(declared)
    for item in listed:
        if isinstance(item, str):
            reader.label(item)
        else:
            reader.operation(item)
    return {name: reader.function(body) for name, body in reader.bodies.items()}


@dataclass
class _Body:
    operations: list[Operation] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)


class _Reader:
    def __init__(self, declared: set[str]) -> None:
        self.bodies: dict[str, _Body] = {}
        self._declared = declared
        self._section = ".text"
        # What is being added to in each section.
        self._code: dict[str, _Body] = {}
        self._data: dict[str, str] = {}
        self._symbols: dict[str, list[Datum] | None] = {}
        self._alignments: dict[str, int] = {}
        # What the last line asked for, if it was padding.
        self._alignment = 1
        self._repeated: set[str] = set()
        self._unreadable = ""

    def _define(self, name: str, data: list[Datum] | None) -> None:
        if name in self._symbols:
            self._repeated.add(name)
        self._symbols[name] = data

    def label(self, name: str) -> None:
        self._define(name, [] if self._section.startswith((".rodata", ".literal")) else None)
        if not self._section.startswith((".text", ".iram")):
            self._data[self._section], self._alignments[name] = name, self._alignment
            return
        if name in self._declared or not (self._declared or name.startswith(".L")):
            self._code[self._section] = self.bodies[name] = _Body()
        if body := self._code.get(self._section):
            body.labels[name] = len(body.operations)

    def operation(self, operation: Operation) -> None:
        opcode, operands = operation
        if opcode == ".size" and operands and (ended := self.bodies.get(operands[0].strip('"'))):
            # llc lets `unreachable` run off the end.
            ended.operations.append(PAST_THE_END)
        if _SILENT.fullmatch(opcode):
            return
        amount = integer(operands[0]) if opcode in _PADDING and operands else None
        self._alignment = 1 << min(amount, 16) if amount and opcode == ".p2align" else amount or 1
        if opcode in (".text", ".data", ".bss") and not operands:
            self._section = opcode
        elif opcode == ".section" and operands:
            self._section = operands[0].strip('"')
        elif opcode == ".literal" and operands:
            self._define(operands[0], _data(Operation(".long", operands[1:])))
            self._alignments[operands[0]] = 4
        elif opcode in _NAMING and operands:
            self._define(operands[0].strip('"'), None)
        elif operands and operands[0].startswith("="):
            self._unreadable = self._unreadable or f"the assignment `{operation}`"
        elif opcode[:1] == "." and opcode not in _PADDING and not _adds_data(opcode):
            self._unreadable = self._unreadable or f"the directive `{opcode}`"
        elif body := self._code.get(self._section):
            body.operations.append(operation)
        elif (name := self._data.get(self._section)) and (data := self._symbols[name]) is not None:
            if opcode in _PADDING:
                del self._data[self._section]
            else:
                more = _data(operation)
                self._symbols[name] = None if more is None else data + more

    def function(self, body: _Body) -> XtensaFunction:
        constants: dict[str, Constant | None] = {}
        waiting = [text.strip('"') for operation in body.operations for text in operation.operands]
        for name in waiting:
            if name in self._symbols and name not in constants and name not in body.labels:
                data = self._symbols[name]
                constants[name] = (
                    None if data is None else Constant(tuple(data), self._alignments.get(name, 1))
                )
                waiting += [datum for datum in data or () if isinstance(datum, str)]
        repeated = sorted(self._repeated & {*constants, *body.labels})
        unreadable = self._unreadable or (f"`{repeated[0]}`, which is defined twice" if repeated else "")
        return XtensaFunction(tuple(body.operations), body.labels, constants, unreadable)


def _adds_data(opcode: str) -> bool:
    return opcode in _SIZES or opcode in (
        ".ascii",
        ".asciz",
        ".string",
        ".zero",
        ".space",
        ".uleb128",
        ".sleb128",
    )


def _data(operation: Operation) -> list[Datum] | None:
    items = [_datum(operation.opcode, text) for text in operation.operands]
    if operation.opcode in (".zero", ".space") and len(items) != 1:
        return None
    return None if None in items else [item for item in items if item is not None]


def _datum(opcode: str, text: str) -> Datum | None:
    size, value = _SIZES.get(opcode), integer(text)
    if size and value is not None:
        return (value % (1 << 8 * size)).to_bytes(size, "little")
    if opcode in (".zero", ".space") and value is not None and 0 <= value <= _MAX_ZEROS:
        return bytes(value)
    # Python reads these escapes as the assembler does.
    if opcode in (".ascii", ".asciz", ".string") and re.fullmatch(
        r'"(\\[0-3]\d\d|\\[btnfr"\\]|[^"\\])*"', text
    ):
        with suppress(SyntaxError):
            return bytes(ast.literal_eval(f"b{text}")) + b"\0" * (opcode != ".ascii")
    return symbol(text) if size == 4 else None
