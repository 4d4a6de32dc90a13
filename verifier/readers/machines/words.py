"""Scalar expressions over machine words, kept small as they are built.

Everything here keeps the value wherever it was defined, and may define more: `x & 0` is 0 for any `x`.
That suits a value which a machine leaves unspecified. It does not suit a trap.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from ...ir.expr import Expr, NanBits, apply, cast, literal, negation, rebuilder, variable
from ...ir.types import BOOL, Type
from ...semantics.evaluate import fold
from ...semantics.table import OPERATORS

_COMMUTATIVE = frozenset({"add", "mul", "bitand", "bitor", "bitxor"})
# These give the same bits at either signedness, so they are always built unsigned.
_SIGNLESS = _COMMUTATIVE | {"sub", "neg", "bitnot", "shl"}
_ZERO_IS_NEUTRAL = frozenset({"add", "sub", "bitor", "bitxor", "shl", "shr"})


def unsigned(bits: int) -> Type:
    return Type("u", bits)


def word(value: int, bits: int) -> Expr:
    return literal(value % (1 << bits), unsigned(bits))


def build(op: str, *operands: Expr) -> Expr:
    return _step(apply(op, *operands))


def convert(type: Type, x: Expr) -> Expr:
    return _step(cast(type, x)) if type != x.type else x


def from_bits(type: Type, x: Expr) -> Expr:
    """The unsigned `x` as another type of its width."""
    return _step(Expr("bits_float", type, (x,))) if type.is_float else convert(type, x)


def to_bits(x: Expr, name: str) -> Expr:
    """If `x` is a NaN, a variable that is named after `name` picks its bits."""
    bits = unsigned(x.type.bits)
    if not x.type.is_float:
        return convert(bits, x)
    return _step(Expr("float_bits", bits, (x, variable(NanBits(f"NaN bits of {name}"), bits))))


def simplified(e: Expr, known: Mapping[Expr, Expr] | None = None) -> Expr:
    """`e`, which has no vectors, with what is in `known` replaced."""
    return simplifier(known or {})(e)


def simplifier(known: Mapping[Expr, Expr]) -> Callable[[Expr], Expr]:
    """`simplified`, with a memory. `known` may gain variables that have not been met yet."""
    return rebuilder(
        lambda e: _step(e) if e.args else known.get(e, e), {e: x for e, x in known.items() if e.args}
    )


def extract(x: Expr, low: int, bits: int) -> Expr:
    """`bits` bits of the integer `x`, from bit `low` up, unsigned."""
    window = ((1 << bits) - 1) << low
    if x.op == "lit":
        return word(x.value >> low, bits)
    if not possible_bits(x) & window:
        return word(0, bits)
    if bits == x.type.bits:
        return convert(unsigned(bits), x)
    if x.op == "cast" and (inner := x.args[0]).type.wraps:
        if low + bits <= inner.type.bits:
            return extract(inner, low, bits)
        if low == 0:
            return convert(unsigned(bits), inner)
    if x.op in ("shl", "shr") and (count := _count(x)) is not None:
        start = low - count if x.op == "shl" else low + count
        if 0 <= start <= x.type.bits - bits:
            return extract(x.args[0], start, bits)
    if x.op in ("bitor", "bitxor"):
        for this, other in (x.args, x.args[::-1]):
            if not possible_bits(other) & window:
                return extract(this, low, bits)
    if x.op == "bitand" and x.args[1].op == "lit" and x.args[1].value & window == window:
        return extract(x.args[0], low, bits)
    whole = convert(unsigned(x.type.bits), x)
    return cast(unsigned(bits), apply("shr", whole, literal(low, whole.type)) if low else whole)


def join(parts: Sequence[Expr]) -> Expr:
    """The unsigned parts side by side, the first as the low bits. It undoes `extract`."""
    if len(parts) == 1:
        return parts[0]
    if all(part.op == "select" and part.args[0] is parts[0].args[0] for part in parts):
        return build("select", parts[0].args[0], *(join([part.args[k] for part in parts]) for k in (1, 2)))
    low, high = join(parts[: len(parts) // 2]), join(parts[len(parts) // 2 :])
    size = low.type.bits
    type = unsigned(size + high.type.bits)
    for part, position in ((high, size), (low, 0)):
        source, start = _origin(part)
        if 0 <= start - position <= source.type.bits - type.bits:
            whole = extract(source, start - position, type.bits)
            if extract(whole, 0, size) is low and extract(whole, size, high.type.bits) is high:
                return whole
    return build("bitor", convert(type, low), build("shl", convert(type, high), literal(size, type)))


def _origin(part: Expr) -> tuple[Expr, int]:
    """What `part` was extracted from, and where."""
    if part.op != "cast" or not (inner := part.args[0]).type.wraps:
        return part, 0
    count = _count(inner) if inner.op == "shr" else None
    return (inner, 0) if count is None else (inner.args[0], count)


def _count(shift: Expr) -> int | None:
    count = shift.args[1]
    return count.value if count.op == "lit" and 0 <= count.value < shift.type.bits else None


@lru_cache(maxsize=1 << 12)
def possible_bits(x: Expr) -> int:
    """A mask of the bits that the integer `x` may have set."""
    every = (1 << x.type.bits) - 1
    if x.op == "lit":
        return int(x.value) & every
    if x.op == "cast" and not x.args[0].type.is_float and x.args[0].type.bits:
        source, mask = x.args[0].type, possible_bits(x.args[0]) if x.args[0].type.wraps else 1
        return source.wrap(mask) & every
    if x.op in ("shl", "shr") and (count := _count(x)) is not None:
        mask = possible_bits(x.args[0])
        return (mask << count if x.op == "shl" else x.type.wrap(mask) >> count) & every
    if x.op == "bitand":
        return possible_bits(x.args[0]) & possible_bits(x.args[1])
    if x.op in ("bitor", "bitxor", "select"):
        return possible_bits(x.args[-2]) | possible_bits(x.args[-1])
    if x.op in ("add", "mul"):
        a, b = map(possible_bits, x.args)
        largest, unit = (a + b, (a | b) & -(a | b)) if x.op == "add" else (a * b, (a & -a) * (b & -b))
        return ((1 << largest.bit_length()) - 1) & -unit & every
    return every


def _step(e: Expr) -> Expr:
    """Simplifies a node whose operands are simplified."""
    if e.op == "call":
        return e.args[0] if e.args[0].op == "lit" else e
    if e.op not in OPERATORS:
        return e
    if (folded := fold(e)) is not e:
        return folded
    first = e.args[0]
    match e.op:
        case "require" if first.op == "lit" and first.value:
            return e.args[1]
        case "not":
            return negation(first)
        case "select":
            return _select(e)
        case "cast":
            return _cast(e)
        case "bits_float" if first.op == "float_bits" and first.args[0].type == e.type:
            return first.args[0]
        case "bits_float" if first.op == "select":
            return build("select", first.args[0], *(from_bits(e.type, arm) for arm in first.args[1:]))
        case "float_bits" if first.op == "lit" and first.value == first.value:
            return fold(e.with_args((first, word(0, e.type.bits))))
        case "eq" | "ne" | "same" | "lt" | "le" if first.type.wraps:
            return _comparison(e)
    return _arithmetic(e) if e.type.wraps and (e.op in _SIGNLESS or e.op == "shr") else e


def _select(e: Expr) -> Expr:
    condition, a, b = e.args
    if a is b:
        return a
    if e.type == BOOL and a.op == b.op == "lit":
        return condition if a.value else negation(condition)
    if e.type.kind == "i":
        bits = unsigned(e.type.bits)
        return convert(e.type, build("select", condition, convert(bits, a), convert(bits, b)))
    return build("select", condition.args[0], b, a) if condition.op == "not" else e


def _cast(e: Expr) -> Expr:
    (x,) = e.args
    if x.op == "cast" and x.type.wraps and (e.type.wraps or e.type == BOOL):
        inner = x.args[0].type
        keeps_value = x.type.lowest <= inner.lowest and inner.highest <= x.type.highest
        if (inner.wraps or inner == BOOL) and (keeps_value or (e.type.wraps and e.type.bits == x.type.bits)):
            if e.type.kind == "i" and x.type.kind == "u" and e.type.bits == x.type.bits != inner.bits:
                return e
            return convert(e.type, x.args[0])
    if not (e.type.wraps and x.type.wraps) or e.type.bits == x.type.bits:
        return e
    # A change of width gives an unsigned value, so that equal bits are one expression.
    resized = extract(x, 0, e.type.bits) if e.type.bits < x.type.bits else cast(unsigned(e.type.bits), x)
    return convert(e.type, resized) if resized.op != "cast" or e.type.kind == "i" else resized


def _comparison(e: Expr) -> Expr:
    a, b = e.args
    if a is b:
        return literal(e.op not in ("ne", "lt"), BOOL)
    if e.op in ("lt", "le") and b.op == "lit" and a.type.kind == "u" and possible_bits(a) < b.value:
        return literal(True, BOOL)
    return e


def _arithmetic(e: Expr) -> Expr:
    op, type = e.op, e.type
    if type.kind == "i" and op in _SIGNLESS:
        return convert(type, build(op, *(convert(unsigned(type.bits), arg) for arg in e.args)))
    a, b = e.args[0], e.args[-1]
    if op in _COMMUTATIVE and a.op == "lit":
        return build(op, b, a)
    if b.op != "lit":
        return e
    if (b.value == 0 and op in _ZERO_IS_NEUTRAL) or (b.value == 1 and op == "mul"):
        return a
    if not possible_bits(e):
        return literal(0, type)
    if op == "bitand" and not possible_bits(a) & ~b.value:
        return a
    if op == a.op and op in _COMMUTATIVE and a.args[1].op == "lit":
        return build(op, a.args[0], build(op, a.args[1], b))
    return e
