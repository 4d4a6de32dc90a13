"""Operators that are built from the primitive ones."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

from ..ir.expr import Expr, apply, broadcast, cast, literal
from ..ir.types import ONE_LANE, Lanes, Type
from .conversions import float_fits
from .floats import format_of


def limits(type: Type) -> tuple[int | float, int | float]:
    """The lowest and highest finite values."""
    if type.is_float:
        return -format_of(type).largest, format_of(type).largest
    return type.lowest, type.highest


def clamp(x: Expr, low: int | float, high: int | float) -> Expr:
    return apply("min", apply("max", x, literal(low, x.type)), literal(high, x.type))


def saturating_cast(element: Type, x: Expr) -> Expr:
    if x.type.kind == "bool":
        x = cast(Type("u", 1), x)
    source, target = x.type, element.with_lanes(x.type.lanes)
    if element.kind == "int":
        number = apply("select", apply("ne", x, x), literal(0, source), x) if source.is_float else x
        return cast(element, number)
    low, high = limits(element)
    if element.is_float:
        result = clamp(cast(element, x), low, high)
    elif source.is_float:
        fits, zero = float_fits(x, element), literal(0, source)
        # The cast gets a value that fits, because a vector `select` needs both of its arms.
        inside = cast(
            element, cast(Type("u", 1) if element.kind == "bool" else element, apply("select", fits, x, zero))
        )
        outside = apply("select", apply("lt", x, zero), literal(low, target), literal(high, target))
        result = apply("select", fits, inside, outside)
    else:
        if source.wraps:
            low, high = max(low, source.lowest), min(high, source.highest)
        result = cast(element, clamp(x, low, high))
    return apply("select", apply("ne", x, x), literal(0, target), result) if source.is_float else result


def concat(parts: Sequence[Expr]) -> Expr:
    """The parts' lane counts must have the same symbols."""
    counts = [part.type.lane_count for part in parts]
    lanes = Lanes(sum(count.factor for count in counts), counts[0].symbols)
    return Expr("concat", parts[0].type.with_lanes(lanes), tuple(parts))


def interleave(parts: Sequence[Expr]) -> Expr:
    joined = concat(parts)
    return Expr("transpose", joined.type, (joined,), parts[0].type.lane_count)


def slice_of(x: Expr, start: Expr, stride: Expr, count: Lanes) -> Expr:
    return Expr("slice", x.type.with_lanes(count), (x, start, stride))


def lane(x: Expr, index: Expr) -> Expr:
    return Expr("lane", x.type.element, (x, index))


def _split(x: Expr, bits: int) -> Expr:
    shifts = range(0, x.type.bits, bits)
    return interleave([cast(Type("u", bits), apply("shr", x, literal(k, x.type))) for k in shifts])


def _combine(x: Expr, bits: int) -> Expr:
    ratio = bits // x.type.bits
    count = x.type.lane_count.over(Lanes(ratio))
    assert count
    parts = [cast(Type("u", bits), slice_of(x, literal(k), literal(ratio), count)) for k in range(ratio)]
    shifted = [apply("shl", part, literal(k * x.type.bits, part.type)) for k, part in enumerate(parts)]
    return reduce(lambda a, b: apply("bitor", a, b), shifted)


def bitcast(target: Type, x: Expr, nan_choice: Callable[[Expr, Type], Expr]) -> Expr:
    """The same bits as another type of the same total width. Lane 0 is the low bits."""
    unsigned = Type("u", x.type.bits, x.type.lanes)
    bits = (
        Expr("float_bits", unsigned, (x, nan_choice(x, unsigned))) if x.type.is_float else cast(unsigned, x)
    )
    if target.lanes != unsigned.lanes:
        bits = bits if unsigned.lanes else broadcast(bits, ONE_LANE)
        piece = math.gcd(unsigned.bits, target.bits)
        if piece < unsigned.bits:
            bits = _split(bits, piece)
        if piece < target.bits:
            bits = _combine(bits, target.bits)
        bits = bits if target.lanes else lane(bits, literal(0))
    return Expr("bits_float", target, (bits,)) if target.is_float else cast(target.element, bits)
