"""A function of LLVM IR, as it was parsed."""

from dataclasses import dataclass
from typing import NamedTuple

from ....ir.types import Type


@dataclass(frozen=True)
class Aggregate:
    """A struct or an array."""

    fields: tuple["IrType", ...]


# LLVM's integers have no sign, and are unsigned here.
IrType = Type | Aggregate
VOID = Aggregate(())
# Only a stack slot's address has a meaning.
POINTER = Type("pointer")
BIT = Type("u", 1)
FLOATS = {"half": Type("f", 16), "bfloat": Type("bf", 16), "float": Type("f", 32), "double": Type("f", 64)}


def type_text(type: IrType) -> str:
    if isinstance(type, Aggregate):
        return f"{{{', '.join(map(type_text, type.fields))}}}" if type.fields else "void"
    names = {**{known: name for name, known in FLOATS.items()}, POINTER: "ptr"}
    element = names.get(type.element, f"i{type.bits}")
    return f"<{type.lanes} x {element}>" if type.lanes else element


def lane_types(type: IrType) -> list[Type]:
    """Every value is a row of scalars."""
    if isinstance(type, Aggregate):
        return [lane for field in type.fields for lane in lane_types(field)]
    return [type.element] * type.lane_count.factor


class Promises(NamedTuple):
    """What attributes and metadata say of a value."""

    noundef: bool = False
    # Each entry lists half-open intervals, which may wrap. A value that lies in none of them is poison.
    ranges: tuple[tuple[tuple[int, int], ...], ...] = ()
    # The classes of `nofpclass`, as a mask.
    excluded: int = 0
    # `signext`, `zeroext` or empty.
    extension: str = ""


class Operand(NamedTuple):
    type: IrType
    # The name of a local, or for a constant the bits of each lane, or `poison` or `undef` in their place.
    value: str | tuple[int | str, ...]
    promises: Promises = Promises()


class Instruction(NamedTuple):
    # For a call, the name of the function, with its `@`.
    opcode: str
    type: IrType
    operands: tuple[Operand, ...] = ()
    # With the predicate of a comparison.
    flags: frozenset[str] = frozenset()
    # Where a terminator goes, the default first, or where each operand of a `phi` comes from.
    labels: tuple[str, ...] = ()
    indices: tuple[int, ...] = ()
    promises: Promises = Promises()
    name: str = ""


class Function(NamedTuple):
    name: str
    parameters: tuple[Operand, ...]
    type: IrType
    promises: Promises
    # The entry comes first. Each ends in its terminator.
    blocks: dict[str, list[Instruction]]
    # Those of its attributes that change what floats do, and that are not modelled.
    float_modes: tuple[str, ...]
