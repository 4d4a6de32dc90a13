"""What the emitters of CUDA C, OpenCL C and C share."""

import math
from collections.abc import Callable, Sequence

from ....ir.types import Type
from ....semantics.floats import format_of
from ..kernel import ENTRY
from ..program import SelectedProgram, Word, row_words, word_type

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long long"}
COMPARISON_SYMBOLS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
BITWISE_SYMBOLS = {"and": "&", "or": "|", "xor": "^"}


def c_type(type: Type) -> str:
    if type.kind == "bool":
        return "bool"
    if type.is_float:
        # A half is its bits, since no header is included.
        return {16: "unsigned short", 32: "float", 64: "double"}[type.bits]
    sign = "unsigned " if type.kind == "u" else "signed " if type.bits == 8 else ""
    return f"{sign}{_INTEGERS[type.bits]}".replace("unsigned int", "unsigned")


def integer_literal(value: int, type: Type, long_suffix: str = "ll") -> str:
    """Of exactly this type if it has 32 or 64 bits, and otherwise an int."""
    suffix = "u" * (type.kind == "u" and type.bits >= 32) + long_suffix * (type.bits == 64)
    # C has no negative literals, and the lowest value has no negation.
    if value == type.lowest < 0 and type.bits >= 32:
        return f"({value + 1}{suffix} - 1)"
    return f"({value}{suffix})" if value < 0 else f"{value:{'#x' if value > 0xFFFF else 'd'}}{suffix}"


def float_literal(value: float, type: Type) -> str | None:
    """None if C has no literal for it."""
    if type.bits == 16:
        return f"{format_of(type).to_bits(value):#06x}"
    return f"({value!r}{'f' * (type.bits == 32)})" if math.isfinite(value) else None


class Statements:
    """The body of a function that computes row `i`."""

    def __init__(self, program: SelectedProgram, spell: Callable[[Type], str] = c_type) -> None:
        self.program = program
        self.lines: list[str] = []
        self._spell = spell
        self._temporaries = 0

    def fresh(self) -> str:
        self._temporaries += 1
        return f"t{self._temporaries}"

    def define(self, type: Type, value: str) -> str:
        name = self.fresh()
        self.lines.append(f"{self._spell(type)} {name} = {value};")
        return name

    def place(self, word: Word) -> str:
        count = row_words(word.buffer)
        index = "i" if count == 1 else f"{count} * i + {word.position}".removesuffix(" + 0")
        return f"{self.program.parameter(word.buffer)}[{index}]"

    def function(self, qualifiers: str, body: Sequence[str], space: str = "") -> str:
        program, spell = self.program, self._spell
        parameters = [
            f"{space}{'const ' * (b is not program.output)}{spell(word_type(b))} *{program.parameter(b)}"
            for b in (*program.inputs, program.output)
        ]
        head = f"{qualifiers} {ENTRY}({', '.join(parameters)}, {spell(Type('u', 32))} count) {{"
        return "\n".join([f"// {program.title}", head, *indented(body), "}"])


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]
