"""What LLVM's float instructions and intrinsics do to one lane."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial

from ....ir.expr import FALSE, TRUE, Expr, any_of, apply, cast, literal, negation
from ....ir.rule import Unsupported
from ....ir.types import Type
from ....semantics.conversions import float_fits
from ....semantics.floats import format_of
from ....semantics.poison import either, freeze, poison, poison_if
from .attributes import FLOAT_CLASSES
from .integers import defined_as, is_negative, is_set, unsigned, with_sign
from .syntax import BIT

# Flags that allow another value, and do not say which. Equal code is proved, and other code is not judged.
APPROXIMATIONS = ("reassoc", "arcp", "afn", "contract", "!fpmath")
ANY_NAN = "any NaN: a float that is NaN may get another sign and payload"
CONTRACTION = "contraction: a product and a sum may round once, where the IR allows it"
_FUSED = "contraction"
_OTHER = {"min": "max", "max": "min"}


def is_contraction(e: Expr) -> bool:
    return e.op == "either" and e.value.startswith(_FUSED)


def is_nan(x: Expr) -> Expr:
    return apply("ne", x, x)


def from_bits(type: Type, bits: Expr) -> Expr:
    if not type.is_float:
        return bits
    if bits.op == "lit" and not math.isnan(value := format_of(type).from_bits(bits.value)):
        return literal(value, type)
    if bits.op == "float_bits" and bits.args[0].type == type:
        return bits.args[0]
    return Expr("bits_float", type, (bits,))


def to_bits(x: Expr, name: str) -> Expr:
    """A NaN that was computed has some sign and payload. `name` tells that choice from others."""
    type = Type("u", x.type.bits)
    if not x.type.is_float:
        return x
    if x.op == "lit":
        return literal(format_of(x.type).to_bits(x.value), type)
    return x.args[0] if x.op == "bits_float" else Expr("float_bits", type, (x, freeze(poison(type), name)))


def is_in_classes(x: Expr, mask: int, name: str) -> Expr:
    format, size, at = format_of(x.type), apply("abs", x), partial(literal, type=x.type)
    least_normal = at(format.from_bits(format.fraction_mask + 1))
    sizes = {
        "inf": apply("eq", size, at(math.inf)),
        "norm": apply("and", apply("le", least_normal, size), apply("lt", size, at(math.inf))),
        "sub": apply("and", apply("lt", at(0), size), apply("lt", size, least_normal)),
        "zero": apply("eq", size, at(0)),
    }
    bits = to_bits(x, name)
    is_quiet = is_set(apply("bitand", bits, literal(format.fraction_mask // 2 + 1, bits.type)))
    # Each class has two halves.
    classes = [("snan", "qnan", is_nan(x), negation(is_quiet))]
    classes += [(f"n{kind}", f"p{kind}", test, _has_minus(x)) for kind, test in sizes.items()]
    tests = []
    for first, second, test, is_first in classes:
        match bool(mask & FLOAT_CLASSES[first]), bool(mask & FLOAT_CLASSES[second]):
            case True, True:
                tests.append(test)
            case wanted, other if wanted or other:
                tests.append(apply("and", test, is_first if wanted else negation(is_first)))
    return any_of(tests)


def _has_minus(x: Expr) -> Expr:
    return apply("or", apply("lt", x, literal(0, x.type)), apply("same", x, literal(-0.0, x.type)))


def binary(opcode: str, a: Expr, b: Expr) -> Expr:
    if opcode == "frem":
        raise Unsupported("the instruction `frem`")
    return apply(opcode[1:], a, b)


def compared(test: str, a: Expr, b: Expr) -> Expr:
    is_unordered = apply("or", is_nan(a), is_nan(b))
    fixed = {"true": TRUE, "false": FALSE, "uno": is_unordered, "ord": negation(is_unordered)}
    if test in fixed:
        return cast(BIT, fixed[test])
    holds = apply("or", apply("lt", a, b), apply("gt", a, b)) if test[1:] == "ne" else apply(test[1:], a, b)
    return cast(BIT, apply("or", is_unordered, holds) if test[0] == "u" else holds)


def converted(opcode: str, flags: Collection[str], type: Type, x: Expr) -> Expr:
    if opcode in ("fptosi", "fptoui"):
        whole = Type("i" if opcode == "fptosi" else "u", type.bits)
        return unsigned(cast(whole, poison_if(negation(float_fits(x, whole)), x)))
    result = cast(type, with_sign(opcode[0], x))
    return poison_if(is_negative(x), result) if "nneg" in flags else result


def under_flags(flags: Collection[str], result: Expr, operands: Sequence[Expr]) -> Expr:
    """`nnan` and `ninf` speak of the operands too."""
    mask = FLOAT_CLASSES["nan"] * ("nnan" in flags) | FLOAT_CLASSES["inf"] * ("ninf" in flags)
    if result.type.is_float and "nsz" in flags:
        result = either_zero(result)
    broken = any_of(is_in_classes(x, mask, "") for x in (*operands, result) if x.type.is_float and mask)
    return result if broken is FALSE else poison_if(broken, result)


def either_zero(x: Expr) -> Expr:
    return defined_as("poison", "nsz", x) if x.type.is_float and (x.op != "lit" or not x.value) else x


def _node(name: str, *operands: Expr) -> Expr:
    return defined_as("llvm", f"ISD_{name}", *operands)


def _loose_extreme(op: str, a: Expr, b: Expr) -> Expr:
    """Releases differ on which of two zeros `minnum` gives, so either will do."""
    return apply(
        "select", apply("eq", a, b), either(apply(op, a, b), apply(_OTHER[op], a, b), op), apply(op, a, b)
    )


def _copysign(x: Expr, sign: Expr) -> Expr:
    size = apply("abs", x)
    minus = apply("select", is_nan(sign), either(FALSE, TRUE, "the sign of a NaN"), _has_minus(sign))
    return apply("select", minus, apply("neg", size), size)


def _round(x: Expr) -> Expr:
    """Ties go away from zero."""
    whole, at = _node("FTRUNC", x), partial(literal, type=x.type)
    away = apply("add", whole, apply("select", apply("lt", x, at(0)), at(-1), at(1)))
    return apply("select", apply("ge", apply("abs", apply("sub", x, whole)), at(0.5)), away, whole)


def _fused_or_not(a: Expr, b: Expr, c: Expr) -> Expr:
    return either(apply("fma", a, b, c), apply("add", apply("mul", a, b), c), _FUSED)


def contracted(opcode: str, a: Expr, b: Expr, factors: Callable[[Expr], Sequence[Expr]]) -> Expr:
    """A sum or a difference, into which the product of either side may be fused."""
    result = binary(opcode, a, b)
    signed = partial(apply, "neg") if opcode == "fsub" else lambda x: x
    if found := factors(a):
        result = either(apply("fma", *found, signed(b)), result, _FUSED)
    if found := factors(b):
        result = either(apply("fma", signed(found[0]), found[1], a), result, _FUSED)
    return result


_NODES = {1: "floor ceil trunc rint nearbyint roundeven sqrt", 2: "minimum maximum minimumnum maximumnum"}
# As those of integers.
INTRINSICS: dict[str, tuple[int, int, Callable[..., Expr]]] = {
    **{
        name: (n, 0, partial(_node, f"F{name.upper()}"))
        for n, names in _NODES.items()
        for name in names.split()
    },
    **{f"{op}num": (2, 0, partial(_loose_extreme, op)) for op in _OTHER},
    **dict.fromkeys(("canonicalize", "arithmetic.fence"), (1, 0, lambda x: x)),
    "fabs": (1, 0, partial(apply, "abs")),
    "round": (1, 0, _round),
    "copysign": (2, 0, _copysign),
    "fma": (3, 0, partial(apply, "fma")),
    "fmuladd": (3, 0, _fused_or_not),
}
