"""What selection hands to an emitter."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from ...ir.expr import Expr
from ...ir.types import Type
from .kernel import Buffer

# A selected call of an instruction set's `def`: its name and operands, without the body.
INSTRUCTION = "instruction"
# These name the bits of a register as another type, and compute nothing.
REINTERPRETATIONS = ("float_bits", "bits_float")


def is_machine_type(type: Type) -> bool:
    """Whether targets have registers for it."""
    return not type.lanes and (type.kind == "bool" or type.bits in (8, 16, 32, 64))


def is_half(type: Type) -> bool:
    """Whether it is `f16` or `bf16`, which emitters hold as 16 bits."""
    return type.is_float and type.bits == 16


def holder(type: Type) -> Type:
    """The type that holds a lane of `type` in memory."""
    if type.kind == "bool":
        return Type("u", 8)
    if is_machine_type(type.element):
        return type.element
    return Type(type.kind, next(bits for bits in (32, 64, 128) if bits >= type.bits))


def word_type(buffer: Buffer) -> Type:
    return buffer.stored if buffer.stored.bits <= 64 else Type("u", 64)


def row_words(buffer: Buffer) -> int:
    return buffer.row_bytes * 8 // word_type(buffer).bits


class Word(NamedTuple):
    buffer: Buffer
    # Its place in a row.
    position: int


class SelectedProgram(NamedTuple):
    """Its nodes are instructions, literals, variables that are words of the inputs, reinterpretations,
    the `concat` of scalars that an instruction takes as a vector, and a literal `lane` of one that it gives.
    """

    # ASCII text, on one line.
    title: str
    inputs: tuple[Buffer, ...]
    output: Buffer
    words: Mapping[str, Word]
    # The words of a row of the output.
    results: tuple[Expr, ...]

    def parameter(self, buffer: Buffer) -> str:
        """The prefix keeps a user's name apart from every keyword and from our own names."""
        if buffer is self.output:
            return "out"
        plain = re.fullmatch(r"\w+", buffer.name, re.ASCII)
        return f"in_{buffer.name}" if plain else f"in{self.inputs.index(buffer)}"

    def whole_row(self, vector: Expr) -> Buffer | None:
        """The input whose row `vector` is, if it is one."""
        words = [self.words[lane.value] for lane in vector.args if lane.op == "var"]
        if vector.op != "concat" or len(words) != len(vector.args):
            return None
        buffer = words[0].buffer
        return buffer if words == [Word(buffer, k) for k in range(row_words(buffer))] else None


def whole_vector(lanes: Sequence[Expr]) -> Expr | None:
    """The vector that has just these lanes, if they are read from one."""
    vector = lanes[0].args[0] if lanes[0].op == "lane" else None
    if vector is None or vector.type.lane_count.factor != len(lanes):
        return None
    in_order = all(
        e.op == "lane" and (e.args[0], e.args[1].value) == (vector, k) for k, e in enumerate(lanes)
    )
    return vector if in_order else None


class Emitter(Protocol):
    """A module that prints programs for one target."""

    def lacks(self, call: Expr) -> bool:
        """Whether the machine has no such instruction, so that a rule that selects it must not fire."""

    def prints(self, call: Expr) -> bool:
        """Whether this call of a `def` is an instruction. Any other stands for its body."""

    def emit(self, program: SelectedProgram) -> tuple[Sequence[str], str]:
        """The prelude and the code."""
