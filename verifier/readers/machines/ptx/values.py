"""The contents of registers, which have a width and no type."""

import re
from collections.abc import Callable

from ....ir.expr import FALSE, Expr, NanBits, apply, call, cast, literal, variable
from ....ir.rule import Unsupported
from ....ir.types import BOOL, Lanes, Type
from ....semantics import derived

_TYPE = re.compile(r"([bsu])(8|16|32|64|128)|(f)(16|32|64)|(bf)(16)")


def ptx_type(name: str) -> Type | None:
    """A type such as s32, b16, pred or f16x2."""
    match = _TYPE.fullmatch(name.removesuffix("x2"))
    if not match:
        return BOOL if name == "pred" else None
    kind, bits = filter(None, match.groups())
    return Type({"b": "u", "s": "i"}.get(kind, kind), int(bits), Lanes(2) if name.endswith("x2") else None)


def total_bits(type: Type) -> int:
    return type.bits * type.lane_count.factor


def undefined(reason: str, type: Type) -> Expr:
    """A value that is never defined, shown as `reason()`."""
    return call(reason, apply("require", literal(False, FALSE.type.with_lanes(type.lanes)), literal(0, type)))


def lanes(x: Expr) -> list[Expr]:
    if x.op == "concat" and not x.args[0].type.lanes:
        return list(x.args)
    return [derived.lane(x, literal(k)) for k in range(x.type.lane_count.factor)]


def lane_by_lane(function: Callable[..., Expr], *operands: Expr) -> Expr:
    if not operands[0].type.lanes:
        return function(*operands)
    return derived.concat([function(*lane) for lane in zip(*map(lanes, operands), strict=True)])


class Bits:
    """Views values as other types of the same width. A NaN has the same bits every time."""

    def __init__(self) -> None:
        self._origins: dict[Expr, Expr] = {}
        self._nan_bits: dict[Expr, Expr] = {}

    def named(self, name: str, x: Expr, *operands: Expr) -> Expr:
        """`x`, shown as a call. It keeps the bits that `x` has as a NaN."""
        result = call(name, x, *operands)
        self._origins[result] = self._origins.get(x, x)
        return result

    def view(self, x: Expr, type: Type) -> Expr:
        if total_bits(x.type) != total_bits(type):
            raise Unsupported(f"a {total_bits(x.type)}-bit value used as {type}")
        # Starting again from the first view keeps bits that a float in between would lose.
        origin = self._origins.get(x, x)
        if type in (x.type, origin.type):
            return x if type == x.type else origin
        if origin.type.is_float or type.is_float or origin.type.lanes != type.lanes:
            result = call("bitcast", derived.bitcast(type, origin, self._choose_nan), origin)
        else:
            result = cast(type.element, origin)
        self._origins[result] = origin
        return result

    def _choose_nan(self, x: Expr, type: Type) -> Expr:
        name = f"NaN bits of {x.value if x.op == 'var' else f'value {len(self._nan_bits) + 1}'}"
        return self._nan_bits.setdefault(x, variable(NanBits(name), type))
