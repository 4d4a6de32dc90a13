"""Numbers of the kinds at which rules go wrong: small ones, round ones, and the ends of a type."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..compiler.program import Range
from ..ir.types import Type
from ..semantics.floats import format_of

# Chooses a number from 0 to one less than its argument.
Below = Callable[[int], int]
Item = TypeVar("Item")

_SMALL = (0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, -1, -1, -2, -3, -4)
_ROUND = (8, 9, 10, 12, 15, 16, 24, 31, 32, 48, 63, 64, 100, 127, 128, 255, 256, -5, -7, -8, -16, -128)
_FLOATS = (0.0, -0.0, 0.5, -0.5, 1.5, 2.5, 0.1, math.inf, -math.inf, math.nan)
# The widest `int` that is drawn. Products of a few of them still fit a kernel's registers.
_INT = Type("i", 34)


def pick(below: Below, items: Sequence[Item]) -> Item:
    return items[below(len(items))]


def number(below: Below, type: Type, tame: bool = False) -> Any:
    """A value of a scalar type. A `tame` integer is near zero."""
    if type.kind == "bool":
        return bool(below(2))
    if type.is_float:
        return _float(below, type)
    machine = type if type.wraps else _INT
    match below(6 if tame else 10):
        case 0 | 1 | 2 | 3:
            value = pick(below, _SMALL)
        case 4 | 5:
            value = pick(below, _ROUND)
        case 6:
            value = pick(below, (machine.lowest, machine.highest, machine.lowest + 1, machine.highest - 1))
        case 7:
            value = pick(below, (1, 1, -1)) * (1 << below(machine.bits)) + pick(below, (0, 0, -1, 1))
        case 8:
            value = below(machine.bits + 1)
        case _:
            value = below(1 << machine.bits)
    return machine.wrap(value)


def _float(below: Below, type: Type) -> float:
    format = format_of(type)
    match below(4):
        case 0:
            return format.round(pick(below, (*_FLOATS, format.largest, format.from_bits(1))))
        case 1:
            return format.from_bits(below(1 << type.bits))
        case 2:
            return format.round(number(below, Type("i", 64)) / pick(below, (1, 2, 3)))
    return format.round(pick(below, _SMALL))


def number_within(below: Below, type: Type, ends: Range | None, tame: bool = False) -> Any:
    value = number(below, type, tame)
    if ends is None:
        return value
    low, high = ends
    if low <= value <= high and below(2):
        return value
    if type.is_float:
        return pick(below, ends)
    return pick(below, (low, high, low + below(high - low + 1), low + below(high - low + 1)))
