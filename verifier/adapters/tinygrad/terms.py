"""Builds terms that mix Python's exact numbers with machine types, in the narrowest type that is exact."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ...ir.expr import FALSE, TRUE, Expr, all_of, apply, cast, literal, nodes, rebuilder, variable
from ...ir.rule import Instance, Said, Unsupported
from ...ir.types import BOOL, INT, MAX_BITS, Type
from ...semantics.evaluate import fold
from ...semantics.floats import format_of

F64, I64 = Type("f", 64), Type("i", 64)
BITWISE = frozenset({"bitand", "bitor", "bitxor"})
_RING = BITWISE | {"add", "sub", "mul", "neg"}
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1}
_ROUNDED = frozenset({"add", "sub", "mul", "div"})
# It holds a float that has been truncated, and the largest count of a shift is that of the widest type.
TRUNCATED, MAX_SHIFT = Type("i", 66), 64
_WIDEST = 256
_REMEMBERED = 1 << 16


def make(op: str, *args: Expr) -> Expr:
    if op in _NEUTRAL and args[0].type == INT:
        for own, other in (args, args[::-1])[: 1 if op == "sub" else 2]:
            if other.op == "lit" and other.value == _NEUTRAL[op]:
                return own
    return refold(apply(op, *args))


def refold(e: Expr) -> Expr:
    """Folds literals. Unlike `fold`, it leaves what is undefined so."""
    return fold(e) if e.op == "select" or all(arg.op == "lit" for arg in e.args) else e


def number(value: Any) -> Expr:
    return literal(value, BOOL if isinstance(value, bool) else F64 if isinstance(value, float) else INT)


@lru_cache(_REMEMBERED)
def interval(e: Expr) -> tuple[int, int]:
    """Bounds on an integer or a boolean. A variable of type `int` fits 64 bits."""
    if e.op == "lit":
        return int(e.value), int(e.value)
    if e.type != INT:
        return (0, 1) if e.type == BOOL else (e.type.lowest, e.type.highest)
    if e.op == "var":
        return I64.lowest, I64.highest
    if e.op == "pow2":
        return 1, 1 << max(0, min(interval(e.args[0])[1], MAX_SHIFT))
    spans = [interval(arg) for arg in (e.args[1:] if e.op in ("select", "require") else e.args)]
    (a, b), (c, d) = spans[0], spans[-1]
    size = max(-a, b, -c, d)
    if e.op in BITWISE:
        return 0 if min(a, c) >= 0 else -(1 << _bits(a, b, c, d) - 1), (1 << _bits(a, b, c, d) - 1) - 1
    if e.op == "floordiv" and c > 0:
        return min(a, 0), max(b, 0)
    products = a * c, a * d, b * c, b * d
    hull = min(a, c), max(b, d)
    return {
        "add": (a + c, b + d),
        "sub": (a - d, b - c),
        "neg": (-b, -a),
        "mul": (min(products), max(products)),
        **dict.fromkeys(("cast", "select", "require", "min", "max"), hull),
    }.get(e.op, (-size, size))


def _bits(*values: int) -> int:
    """The width of a signed type that holds them."""
    return 1 + max((~value if value < 0 else value).bit_length() for value in values)


def holds(type: Type, e: Expr) -> bool:
    """Whether every value of `e` is a value of the type."""
    if e.type == type:
        return True
    if e.type.is_float:
        if not type.is_float:
            return False
        if e.op == "lit":
            return math.isnan(e.value) or bool(format_of(type).round(e.value) == e.value)
        return all(wide >= own for wide, own in zip(format_of(type), format_of(e.type), strict=True))
    low, high = interval(e)
    if type.is_float:
        exact = e.op == "lit" and format_of(type).round(low) == low
        return exact or max(-low, high) <= 1 << format_of(type).precision
    return type == INT or (type.lowest <= low and high <= type.highest)


def bare(e: Expr) -> Expr:
    """Without the casts that keep its value and its kind."""
    while e.op == "cast" and e.type.is_float == e.args[0].type.is_float and e.type != BOOL:
        if not holds(e.type, e.args[0]):
            break
        e = e.args[0]
    return e


@lru_cache(_REMEMBERED)
def convert(type: Type, e: Expr) -> Expr:
    """`cast`, moved as far towards the leaves as keeps its value."""
    if e.type == type:
        return e
    e = bare(e)
    if e.type == type or e.op == "lit":
        return fold(cast(type, e))
    if type.is_float:
        return _to_float(type, e)
    if type == BOOL:
        return compare("ne", e, literal(0, e.type))
    if e.type.is_float and e.op == "cast" and not e.args[0].type.is_float and holds(e.type, x := e.args[0]):
        if holds(type, x):
            return convert(type, x)
        fits = [compare("le", literal(type.lowest), x), compare("le", x, literal(type.highest))]
        return apply("require", all_of(fits), convert(type, x))
    if e.type.is_float:
        return cast(type, cast(I64, e)) if type == INT else cast(type, e)
    if type.wraps and e.type == INT:
        if (
            e.op in ("mul", "floordiv")
            and e.args[1].op == "pow2"
            and (e.op == "mul" or holds(type, e.args[0]))
        ):
            return _shifted(e.op == "mul", convert(type, e.args[0]), e.args[1].args[0])
        if e.op in _RING:
            return make(e.op, *(convert(type, arg) for arg in e.args))
        if e.op in ("select", "require"):
            return make(e.op, e.args[0], *(convert(type, arg) for arg in e.args[1:]))
        if e.op in ("min", "max") and all(holds(type, arg) for arg in e.args):
            return make(e.op, *(convert(type, arg) for arg in e.args))
    return cast(type, e)


def _shifted(is_left: bool, x: Expr, count: Expr) -> Expr:
    """By any count at which `pow2` is defined."""
    type = x.type
    # It is undefined where `x` is.
    zero = make("bitand", x, literal(0, type))
    beyond = zero if is_left or type.kind == "u" else make("shr", x, literal(type.bits - 1, type))
    inside = make("shl" if is_left else "shr", x, convert(type, count))
    is_defined = all_of([compare("le", literal(0), count), compare("le", count, literal(MAX_BITS))])
    return make(
        "require", is_defined, make("select", compare("lt", count, literal(type.bits)), inside, beyond)
    )


def _to_float(type: Type, e: Expr) -> Expr:
    if e.op == "cast" and e.type.is_float and holds(e.type, e.args[0]):
        return convert(type, e.args[0])
    if e.type == F64 and e.op in _ROUNDED and all(holds(type, bare(arg)) for arg in e.args):
        # With over twice the precision, rounding twice is as rounding once.
        return make(e.op, *(convert(type, arg) for arg in e.args))
    return cast(type, e)


@lru_cache(_REMEMBERED)
def compare(op: str, a: Expr, b: Expr) -> Expr:
    """`lt`, `le`, `eq` or `ne` of two numbers of any types, exactly. Raises Unsupported."""
    a, b = bare(a), bare(b)
    if a.type.is_float or b.type.is_float:
        return _compare_floats(op, a, b)
    (low, high), (other_low, other_high) = interval(a), interval(b)
    if high < other_low or other_high < low:
        return TRUE if op == "ne" or (op != "eq" and high < other_low) else FALSE
    if a is b or (op == "le" and high <= other_low) or (op == "lt" and other_high <= low):
        return TRUE if op in ("le", "eq") else FALSE
    types = (each.type for each in (a, b) if each.type.wraps or (each.type == BOOL and op in ("eq", "ne")))
    common = next((type for type in types if holds(type, a) and holds(type, b)), INT)
    return make(op, convert(common, a), convert(common, b))


def _compare_floats(op: str, a: Expr, b: Expr) -> Expr:
    for own, other in ((a, b), (b, a)):
        if not own.type.is_float and other.op == "lit" and not math.isfinite(other.value):
            zero = literal(0, other.type)
            return make(op, *((zero, b) if own is a else (a, zero)))
        if own.op == "lit" and own.type == INT and other.type.is_float and not holds(F64, own):
            # No float equals it, so the nearest one on the other operand's side will do.
            near = format_of(F64).round(own.value)
            if (near < own.value) == (own is a):
                near = math.nextafter(near, math.inf if own is a else -math.inf)
            pair = (number(near), b) if own is a else (a, number(near))
            return compare("le", *pair) if op in ("lt", "le") else literal(op == "ne", BOOL)
    types = [*(each.type for each in (a, b) if each.type.is_float and each.op != "lit"), F64]
    if not (common := next((type for type in types if holds(type, a) and holds(type, b)), None)):
        raise Unsupported("compares a float with an integer that no float holds")
    return make(op, convert(common, a), convert(common, b))


def needs_bits(roots: list[Expr]) -> bool:
    """Whether exact integers meet what the solver knows only of machine types."""
    parts = nodes(*roots)
    exact = [e for e in parts if e.type == INT]
    is_mixed = any(e.type.is_float or (e.op in (*BITWISE, "shl", "shr") and e.type != BOOL) for e in parts)
    return is_mixed and any(e.op != "lit" for e in exact)


def on_bits(roots: list[Expr]) -> list[Expr]:
    """With one signed type for `int`, in which nothing overflows. Raises Unsupported."""
    ends = [end for e in nodes(*roots) if e.type == INT for end in interval(e)]
    wide = Type("i", _bits(I64.highest, *ends))
    if wide.bits > _WIDEST:
        raise Unsupported(f"bitwise operators or floats on integers of over {_WIDEST} bits")
    # The count of each power of two, with the condition under which it is defined.
    powers: dict[Expr, tuple[Expr, Expr]] = {}

    def step(e: Expr) -> Expr:
        if e.type != INT:
            return convert(e.type, e.args[0]) if e.op == "cast" else e
        if e.op == "lit":
            return literal(e.value, wide)
        if e.op in ("var", "cast"):
            return convert(wide, variable(e.value, I64) if e.op == "var" else e.args[0])
        if e.op == "pow2":
            in_range = make("le", e.args[0], literal(MAX_SHIFT, wide))
            power = make("require", in_range, make("shl", literal(1, wide), e.args[0]))
            powers[power] = e.args[0], in_range
            return power
        if e.op in ("mul", "floordiv") and e.args[1] in powers:
            count, in_range = powers[e.args[1]]
            return make("require", in_range, make("shl" if e.op == "mul" else "shr", e.args[0], count))
        return Expr(e.op, wide, e.args, e.value)

    return list(map(rebuilder(step, {}), roots))


def changed(instance: Instance, change: Callable[[list[Expr]], list[Expr]]) -> Instance:
    """`change` gets all its expressions at once."""
    saids = [*instance.setting.given, *instance.setting.claimed] if instance.setting else []
    shown = [part for line in instance.lines for part in line.parts]
    told = [part for said in saids for part in said if part is not None]
    roots = [instance.lhs, instance.rhs, *instance.when, *shown, *told]
    new = dict(zip(roots, change(roots), strict=True))

    def restated(saids: tuple[Said, ...]) -> tuple[Said, ...]:
        return tuple(Said._make(part and new[part] for part in said) for said in saids)

    setting = instance.setting
    return instance._replace(
        lhs=new[instance.lhs],
        rhs=new[instance.rhs],
        when=tuple(new[each] for each in instance.when),
        lines=tuple(line._replace(parts=tuple(new[part] for part in line.parts)) for line in instance.lines),
        setting=setting
        and setting._replace(given=restated(setting.given), claimed=restated(setting.claimed)),
    )
