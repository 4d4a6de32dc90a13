"""Finds the PTX opcode of a `def` of `use ptx`, by asking the PTX reader which one means it."""

import re
from functools import cache

from ....ir.expr import Expr, variable
from ....ir.printer import shown_operands
from ....ir.rule import Unsupported
from ....ir.types import Type
from ....readers.machines.ptx.instructions import instruction
from ..program import is_half


def type_name(type: Type) -> str:
    return "pred" if type.kind == "bool" else f"{'s' if type.kind == 'i' else type.kind}{type.bits}"


def opcode(e: Expr) -> str | None:
    """Of a call or an instruction."""
    return _opcode(e.value, e.type, tuple(operand.type for operand in shown_operands(e)))


@cache
def _opcode(name: str, result: Type, operands: tuple[Type, ...]) -> str | None:
    types = (result, *operands)
    if not operands or any(type.lanes for type in types):
        return None
    stem, first = name.removeprefix("ptx_").replace("_", "."), type_name(operands[0])
    spellings = [f"{stem}.{first}", f"{stem}.b{operands[0].bits}", stem]
    # Two operand types, as dp4a has, and an exact conversion, which takes no rounding.
    spellings += [f"{stem}.{first}.{type_name(second)}" for second in operands[1:2]]
    spellings += [f"{stem}.{first}.{first}", f"{stem.replace('.rn.', '.')}.{first}"]
    return next(filter(None, (_meaning(spelling, name, types) for spelling in spellings)), None)


def _meaning(spelling: str, name: str, types: tuple[Type, ...]) -> str | None:
    try:
        known = instruction(spelling)
        if not _has_types(known.opcode, (known.result, *known.operands), types):
            return None
        operands = [variable(str(k), type) for k, type in enumerate(known.operands)]
        meaning = known.compute(*operands)[0]
    except Unsupported:
        return None
    return known.opcode if meaning.value == name and list(meaning.args[1:]) == operands else None


def _has_types(opcode: str, declared: tuple[Type, ...], types: tuple[Type, ...]) -> bool:
    """The sign does not matter to an instruction on bits, or in the sum of a dot product."""
    if opcode == "selp.b16":
        types = tuple(Type("u", 16) if is_half(type) else type for type in types)
    if len(declared) != len(types):
        return False
    sums = (0, len(types) - 1) if opcode.startswith("dp") else ()
    unsigned = range(len(types)) if re.search(r"\.b\d+", opcode) else sums
    return all(
        a == b or (k in unsigned and a.wraps and b.wraps and a.bits == b.bits)
        for k, (a, b) in enumerate(zip(declared, types, strict=True))
    )
