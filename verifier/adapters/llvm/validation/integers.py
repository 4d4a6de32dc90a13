"""What LLVM's integer instructions and intrinsics do to one lane. All operands are unsigned."""

from collections.abc import Callable, Collection
from functools import partial, reduce

from ....ir.expr import FALSE, Expr, apply, cast, literal, negation, rebuilder
from ....ir.rule import Unsupported
from ....ir.types import Type
from ....readers.definitions import call_definition
from ....semantics.derived import saturating_cast
from ....semantics.evaluate import fold
from ....semantics.poison import is_poison, poison_if
from ....semantics.table import OPERATORS
from .syntax import BIT

_PLAIN = {"add": "add", "sub": "sub", "mul": "mul", "and": "bitand", "or": "bitor", "xor": "bitxor"}
DIVISIONS = {"udiv": "truncdiv", "sdiv": "truncdiv", "urem": "truncmod", "srem": "truncmod"}
# The shipped `def`s of a product with a flag reach no further.
_WIDEST_DEFINED_PRODUCT = 64


def signed(x: Expr) -> Expr:
    return fold(cast(Type("i", x.type.bits), x))


def unsigned(x: Expr) -> Expr:
    return cast(Type("u", x.type.bits), x)


def with_sign(sign: str, x: Expr) -> Expr:
    """`sign` is `s` or `u`, as names in LLVM start."""
    return signed(x) if sign == "s" else x


def is_set(bit: Expr) -> Expr:
    if bit.op == "cast" and bit.args[0].type.kind == "bool":
        return bit.args[0]
    return fold(apply("ne", bit, literal(0, bit.type)))


def _tidied(e: Expr) -> Expr:
    if e.op == "call" or (e.op == "poison_if" and e.args[0] is FALSE):
        return e.args[e.op == "poison_if"]
    return fold(e) if e.op in OPERATORS else e


def defined_as(library: str, name: str, *operands: Expr) -> Expr:
    """The body of a `def`, without the checks that constant operands settle."""
    return rebuilder(_tidied, {x: x for x in operands})(call_definition(library, name, *operands))


def is_negative(x: Expr) -> Expr:
    return apply("lt", signed(x), literal(0, signed(x).type))


def _exactly(op: str, sign: str, a: Expr, b: Expr) -> Expr:
    """In a type that is wide enough."""
    bits = 2 * a.type.bits if op == "mul" else a.type.bits + 1
    wide = Type("i" if sign == "s" or op == "sub" else "u", bits)
    return apply(op, *(fold(cast(wide, with_sign(sign, x))) for x in (a, b)))


def overflows(op: str, sign: str, a: Expr, b: Expr) -> Expr:
    exact = _exactly(op, sign, a, b)
    return apply("ne", exact, cast(exact.type, with_sign(sign, apply(op, a, b))))


def binary(opcode: str, flags: Collection[str], a: Expr, b: Expr) -> Expr:
    """A division traps where LLVM's has undefined behaviour."""
    if "disjoint" in flags:
        return poison_if(is_set(apply("bitand", a, b)), apply("bitor", a, b))
    if flags:
        first, *others = (_flagged(opcode, flag, a, b) for flag in sorted(flags))
        return reduce(lambda x, other: poison_if(is_poison(other), x), others, first)
    if opcode in _PLAIN:
        return fold(apply(_PLAIN[opcode], a, b))
    if opcode in DIVISIONS:
        return unsigned(apply(DIVISIONS[opcode], with_sign(opcode[0], a), with_sign(opcode[0], b)))
    return defined_as("poison", opcode, a, b)


def _flagged(opcode: str, flag: str, a: Expr, b: Expr) -> Expr:
    if opcode == "mul" and a.type.bits > _WIDEST_DEFINED_PRODUCT:
        return poison_if(overflows("mul", flag[1], a, b), apply("mul", a, b))
    return defined_as("poison", f"{opcode}_{flag}", a, b)


def can_divide(opcode: str, a: Expr, b: Expr) -> Expr:
    if opcode[0] == "u":
        return is_set(b)
    ends = literal(b.type.highest, b.type), literal(a.type.highest // 2 + 1, a.type)
    fits = fold(apply("or", fold(apply("ne", b, ends[0])), apply("ne", a, ends[1])))
    return fold(apply("and", is_set(b), fits))


def compared(flags: Collection[str], a: Expr, b: Expr) -> Expr:
    (test,) = set(flags) - {"samesign"}
    holds = apply(test[-2:], with_sign(test[0], a), with_sign(test[0], b))
    if "samesign" in flags:
        holds = poison_if(is_negative(apply("bitxor", a, b)), holds)
    return cast(BIT, holds)


def resized(opcode: str, flags: Collection[str], type: Type, x: Expr) -> Expr:
    """`trunc`, `zext` or `sext`."""
    result = fold(cast(type, signed(x) if opcode == "sext" else x))
    for flag in sorted(flags):
        if flag == "nneg":
            result = poison_if(is_negative(x), result)
        else:
            result = poison_if(apply("ne", cast(x.type, with_sign(flag[1], cast(type, x))), x), result)
    return result


def _extreme(op: str, sign: str, a: Expr, b: Expr) -> Expr:
    return unsigned(apply(op, with_sign(sign, a), with_sign(sign, b)))


def _saturating(op: str, sign: str, a: Expr, b: Expr) -> Expr:
    return unsigned(saturating_cast(with_sign(sign, a).type, _exactly(op, sign, a, b)))


def _saturating_shift(sign: str, a: Expr, count: Expr) -> Expr:
    shifted, type = binary("shl", (), a, count), with_sign(sign, a).type
    limit = literal(type.highest, a.type)
    if sign == "s":
        limit = apply("select", is_negative(a), literal(a.type.wrap(type.lowest), a.type), limit)
    is_kept = apply("eq", binary("ashr" if sign == "s" else "lshr", (), shifted, count), a)
    return apply("select", is_kept, shifted, limit)


def _funnel(side: str, high: Expr, low: Expr, count: Expr) -> Expr:
    bits = count.type.bits
    op, operand = ("bitand", bits - 1) if bits.bit_count() == 1 else ("truncmod", bits)
    return defined_as(
        "llvm", f"funnel_{side}", high, low, fold(apply(op, count, literal(operand, count.type)))
    )


def _reversed(size: int, x: Expr) -> Expr:
    """The groups of `size` bits in the opposite order."""
    bits, at = x.type.bits, partial(literal, type=x.type)
    if bits % size:
        raise Unsupported(f"a byte swap of i{bits}")
    groups = [apply("bitand", apply("shr", x, at(k)), at((1 << size) - 1)) for k in range(0, bits, size)]
    return joined("bitor", [apply("shl", group, at(k * size)) for k, group in enumerate(reversed(groups))])


def joined(op: str, parts: list[Expr]) -> Expr:
    """Balanced, so that many parts stay shallow."""
    half = len(parts) // 2
    return apply(op, joined(op, parts[:half]), joined(op, parts[half:])) if half else parts[0]


def _zeros(op: str, x: Expr, zero_is_poison: int) -> Expr:
    return poison_if(negation(is_set(x)), apply(op, x)) if zero_is_poison else apply(op, x)


def _magnitude(x: Expr, lowest_is_poison: int) -> Expr:
    result = unsigned(apply("abs", signed(x)))
    return poison_if(is_negative(result), result) if lowest_is_poison else result


def three_way(sign: str, type: Type, a: Expr, b: Expr) -> Expr:
    above, below = (cast(type, apply(test, with_sign(sign, a), with_sign(sign, b))) for test in ("gt", "lt"))
    return apply("sub", above, below)


# Each takes that many operands of its result's type, and then that many constants.
INTRINSICS: dict[str, tuple[int, int, Callable[..., Expr]]] = {
    **{sign + op: (2, 0, partial(_extreme, op, sign)) for sign in "su" for op in ("min", "max")},
    **{f"{sign}{op}.sat": (2, 0, partial(_saturating, op, sign)) for sign in "su" for op in ("add", "sub")},
    **{f"{sign}shl.sat": (2, 0, partial(_saturating_shift, sign)) for sign in "su"},
    "fshl": (3, 0, partial(_funnel, "left")),
    "fshr": (3, 0, partial(_funnel, "right")),
    "bswap": (1, 0, partial(_reversed, 8)),
    "bitreverse": (1, 0, partial(_reversed, 1)),
    "ctpop": (1, 0, partial(apply, "popcount")),
    "ctlz": (1, 1, partial(_zeros, "clz")),
    "cttz": (1, 1, partial(_zeros, "ctz")),
    "abs": (1, 1, _magnitude),
    "expect": (2, 0, lambda x, _: x),
}
