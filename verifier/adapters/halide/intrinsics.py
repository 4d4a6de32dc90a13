"""The types that Halide's intrinsics take. Their meanings are the `def`s of `use halide`."""

from collections.abc import Sequence

from ...ir.expr import Expr, apply, call
from ...ir.rule import Unsupported
from ...ir.types import Type

_SAME = (
    "saturating_add",
    "saturating_sub",
    "halving_add",
    "halving_sub",
    "rounding_halving_add",
    "sorted_avg",
)
_SHIFTS = ("shift_left", "shift_right", "rounding_shift_left", "rounding_shift_right")
_WIDEN_RIGHT = ("widen_right_add", "widen_right_sub", "widen_right_mul")
_MULTIPLY_SHIFT = ("mul_shift_right", "rounding_mul_shift_right")
_WIDENING = ("widening_add", "widening_sub", "widening_mul", "widening_shift_left", "widening_shift_right")
_COUNTS = {"popcount": "popcount", "count_leading_zeros": "clz", "count_trailing_zeros": "ctz"}
NAMES = frozenset((*_SAME, *_SHIFTS, *_WIDEN_RIGHT, *_MULTIPLY_SHIFT, *_WIDENING, *_COUNTS, "abs", "absd"))


def arity(name: str) -> int:
    return 1 if name in ("abs", *_COUNTS) else 3 if name in _MULTIPLY_SHIFT else 2


def signatures(name: str, type: Type) -> Sequence[tuple[Type, ...]]:
    """The operand types at which the intrinsic has this type."""
    if not type.wraps:
        takes_floats = name in ("abs", "absd", *_WIDENING[:3])
        operand = Type("f", type.bits // 2) if name in _WIDENING else type
        return [(operand,) * arity(name)] if type.is_float and takes_floats and operand.bits >= 16 else []
    either_sign = [Type(kind, type.bits) for kind in "ui"]
    if name in (*_SAME, *_COUNTS):
        return [(type,) * arity(name)]
    if name in _SHIFTS:
        return [(type, count) for count in either_sign]
    if name in _MULTIPLY_SHIFT:
        return [(type, type, either_sign[0])]
    if name in ("abs", "absd"):
        return [(operand,) * (1 + (name == "absd")) for operand in either_sign if type.kind == "u"]
    if type.bits < 16:
        return []
    narrow, (unsigned, signed) = (
        Type(type.kind, type.bits // 2),
        (Type(kind, type.bits // 2) for kind in "ui"),
    )
    if name in _WIDEN_RIGHT:
        return [(type, narrow)]
    if name == "widening_sub":
        return [(signed, signed), (unsigned, unsigned)] if type.kind == "i" else []
    if name == "widening_mul" and type.kind == "i":
        return [(signed, signed), (signed, unsigned), (unsigned, signed)]
    return [(narrow, unsigned), (narrow, signed)] if "shift" in name else [(narrow, narrow)]


def float_type(name: str, operand: Type) -> Type:
    return Type("f", 2 * operand.bits) if name in _WIDENING else operand


def meaning(name: str, operands: Sequence[Expr]) -> Expr:
    from ...readers.definitions import call_definition

    if any(not operand.type.wraps for operand in operands):
        if name in _WIDENING[:3] and all(operand.type.kind == "real" for operand in operands):
            return apply(name.removeprefix("widening_"), *operands)
        if name not in ("abs", "absd"):
            raise Unsupported(f"it does not know what `{name}` means on {operands[0].type.element}")
        return apply("abs", apply("sub", *operands) if name == "absd" else operands[0])
    if name in _COUNTS:
        return call(name, apply(_COUNTS[name], *operands), *operands)
    if name == "widening_mul" and operands[0].type != operands[-1].type:
        name = "mixed_widening_mul"
    return call_definition("halide", "unsigned_abs" if name == "abs" else name, *operands)
