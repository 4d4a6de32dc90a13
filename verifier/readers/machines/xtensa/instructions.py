"""The instructions that only compute on registers, each with the `def` of `use xtensa` that it means."""

import re
from functools import cache
from typing import NamedTuple

from ....ir.expr import Expr
from ....ir.rule import Unsupported
from ....ir.types import Type, scalar_type
from ...definitions import instruction_set
from ..words import word
from .syntax import Operation, integer

# The operands as they are written: a register file, or `n` for an immediate. `s` is the shift register,
# which is not written. The first is the destination, which a `+` also reads. A branch has `?` for that.
_SIGNATURES = {
    "a a": "neg abs nsa nsau mov mov.n",
    "a a a": """add add.n addx2 addx4 addx8 sub subx2 subx4 subx8 and or xor min max minu maxu salt saltu
        mul16s mul16u mull mulsh muluh quos quou rems remu""",
    "a a n": "addi addi.n addmi slli srli srai sext clamps",
    "a a n n": "extui",
    "a n": "movi movi.n",
    "+a a a": "moveqz movnez movltz movgez",
    "+a a b": "movt movf",
    "s a": "ssl ssr ssa8l ssa8b",
    "s n": "ssai",
    "a a s": "sll srl sra",
    "a a a s": "src",
    "f f": "abs.s neg.s mov.s",
    "f f f": "add.s sub.s mul.s",
    "+f f f": "madd.s msub.s",
    "+f f a": "moveqz.s movnez.s movltz.s movgez.s",
    "+f f b": "movt.s movf.s",
    "b f f": "oeq.s olt.s ole.s ueq.s ult.s ule.s un.s",
    "f a n": "float.s ufloat.s",
    "a f n": "trunc.s utrunc.s",
    "a f": "rfr",
    "f a": "wfr",
    "? a a": "beq bne blt bge bltu bgeu bany bnone ball bnall bbs bbc",
    "? a n": "beqi bnei blti bgei bltui bgeui bbsi bbci",
    "? a": "beqz bnez bltz bgez beqz.n bnez.n",
    "? b": "bt bf",
}
SIGNATURES = {name: signature for signature, names in _SIGNATURES.items() for name in names.split()}
BRANCHES = frozenset(name for name, signature in SIGNATURES.items() if signature[0] == "?")
_DEFINED_AS = {
    **dict.fromkeys(("mov.n", "mov.s", "rfr", "wfr"), "mov"),
    **{name: name[:-2] for name in ("add.n", "beqz.n", "bnez.n")},
    **{f"mov{test}.s": f"mov{test}" for test in ("eqz", "nez", "ltz", "gez", "t", "f")},
    **{name: f"{name}_sar" for name in ("sll", "srl", "sra", "src")},
}


class Register(NamedTuple):
    name: str
    bits: int = 32


SAR = Register("sar")


class Instruction(NamedTuple):
    definition: str
    # None for a branch, whose `def` says whether it is taken.
    destination: Register | None
    # Registers, and immediates as they are written.
    sources: tuple[Register | str, ...]


def decode(operation: Operation) -> Instruction:
    opcode, operands = operation
    if opcode not in SIGNATURES:
        raise Unsupported(f"the Xtensa instruction `{opcode}`")
    kinds = SIGNATURES[opcode].removeprefix("+").split()
    check_count(operation, len(kinds) - kinds.count("s"))
    written = iter(operands)
    destination = (
        None if opcode in BRANCHES else SAR if kinds[0] == "s" else register(next(written), kinds[0])
    )
    sources = [
        SAR if kind == "s" else next(written) if kind == "n" else register(next(written), kind)
        for kind in kinds[1:]
    ]
    if destination and SIGNATURES[opcode][0] == "+":
        sources.insert(0, destination)
    if opcode == "or" and sources[0] == sources[1]:
        # This is the encoding of `mov`.
        return Instruction("MOV", destination, (sources[0],))
    return Instruction(_DEFINED_AS.get(opcode, opcode).upper().replace(".", "_"), destination, tuple(sources))


def check_count(operation: Operation, count: int) -> None:
    if len(operation.operands) != count:
        raise Unsupported(f"`{operation.opcode}` with {len(operation.operands)} operands; it takes {count}")


def register(text: str, file: str = "a") -> Register:
    name = "a1" if text == "sp" else text
    if not re.fullmatch(rf"{file}(1[0-5]|[0-9])", name):
        raise Unsupported(f"`{text}` in place of one of the Xtensa registers {file}0 to {file}15")
    return Register(name, 1 if file == "b" else 32)


def immediate(text: str) -> Expr:
    value = integer(text)
    if value is None or not -(1 << 31) <= value < 1 << 32:
        raise Unsupported(f"the Xtensa immediate `{text}`")
    return word(value, 32)


@cache
def parameter_types(definition: str) -> tuple[Type, ...]:
    parameters = instruction_set("xtensa").definitions[definition][0].parameters
    return tuple(filter(None, (scalar_type(parameter.type.text) for parameter in parameters)))
