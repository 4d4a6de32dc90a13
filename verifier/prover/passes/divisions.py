"""Lemmas about quotients and remainders of bit-vectors. They take a division by zero to give zero."""

from collections.abc import Iterator, Sequence

from ...ir.expr import Expr, all_of, apply, cast, implies, literal, negation
from ...ir.types import Type
from .views import LIMB, Claim, Lemma, field


def _at(value: int, like: Expr) -> Expr:
    return literal(like.type.wrap(value), like.type)


def _is(value: int, x: Expr) -> Expr:
    return apply("eq", x, _at(value, x))


def _is_negative(x: Expr) -> Expr:
    return apply("lt", x, _at(0, x))


def _overflows(division: Expr) -> Expr:
    a, b = division.args
    return apply("and", _is(a.type.lowest, a), _is(-1, b))


def total(division: Expr) -> Expr:
    divisor = division.args[1]
    if divisor.op == "lit" and divisor.value:
        return division
    return apply("select", _is(0, divisor), _at(0, division), division)


def same_division(known: Expr, other: Expr) -> Lemma:
    """The same numbers give the same result at any types."""
    narrow, wide = (known, other) if known.type.bits <= other.type.bits else (other, known)
    bits, bit = Type("u", wide.type.bits), Type("u", 1)
    premises = [Claim(b, cast(bits, a)) for a, b in zip(narrow.args, wide.args, strict=True)]
    result = cast(Type("u", other.type.bits), known)
    if known.type.kind != other.type.kind:
        signed = known if known.type.kind == "i" else other
        premises += [Claim(cast(bit, _is_negative(x)), literal(0, bit)) for x in signed.args]
    elif known.type.kind == "i" and known.op == "truncdiv" and known.type.bits < other.type.bits:
        result = apply(
            "select", _overflows(known), cast(bits, cast(Type("u", known.type.bits), known)), result
        )
    return Lemma(tuple(premises), Claim(other, result))


def size_of(division: Expr) -> Expr:
    """What a compiler knows of it without dividing."""

    def magnitude(x: Expr) -> Expr:
        return cast(Type("u", x.type.bits), apply("abs", x)) if x.type.kind == "i" else x

    (a, b), size, is_remainder = division.args, magnitude(division), division.op == "truncmod"
    is_below, is_level = (apply(test, magnitude(a), magnitude(b)) for test in ("lt", "eq"))
    facts = [
        apply("le", size, magnitude(a)),
        implies(is_below, apply("eq", division, a) if is_remainder else _is(0, division)),
        implies(is_level, apply("or", _is(0, b), _is(not is_remainder, size))),
    ]
    if is_remainder:
        facts.append(implies(negation(_is(0, b)), apply("lt", size, magnitude(b))))
    elif b.op == "lit" and b.value:
        facts.append(apply("le", size, _at(max(a.type.highest, -a.type.lowest) // abs(b.value), size)))
    if division.type.kind == "i":
        has_sign = apply(
            "eq", _is_negative(division), _is_negative(a if is_remainder else apply("bitxor", a, b))
        )
        facts.append(apply("or", apply("or", _is(0, division), _overflows(division)), has_sign))
    return all_of(facts)


def exact_quotients(divisions: Sequence[Expr]) -> Iterator[Lemma]:
    """Without a remainder, a quotient is a product with the divisor's inverse."""
    for remainder in divisions:
        (x, divisor), quotient = remainder.args, apply("truncdiv", *remainder.args)
        if remainder.op == "truncmod" and divisor.op == "lit" and divisor.value and quotient in divisions:
            shift, bits = (divisor.value & -divisor.value).bit_length() - 1, Type("u", x.type.bits)
            inverse = pow(divisor.value >> shift, -1, 1 << x.type.bits)
            product = apply("mul", apply("shr", x, _at(shift, x)) if shift else x, _at(inverse, x))
            yield Lemma((Claim(remainder, literal(0, bits)),), Claim(quotient, cast(bits, product)))


def folded(division: Expr, limb: int = LIMB) -> Lemma | None:
    """If a limb's base leaves the remainder 1, a number of two limbs leaves that of their sum."""
    x, divisor = division.args
    if x.type.kind != "u" or not limb < x.type.bits <= 2 * limb or divisor.op != "lit" or not divisor.value:
        return None
    power = divisor.value & -divisor.value
    if (1 << limb) % (odd := divisor.value // power) != 1:
        return None
    whole = cast(Type("u", 2 * limb), x)
    shift = _at(power.bit_length() - 1, whole)
    y = apply("shr", whole, shift)
    low, high = field(y, 0, limb), field(y, limb, limb)
    wrapped = apply("add", low, high)
    both = apply("add", wrapped, cast(low.type, apply("lt", wrapped, low)))
    rest = cast(y.type, apply("truncmod", both, _at(odd, both)))
    if division.op == "truncdiv":
        value = apply("mul", apply("sub", y, rest), _at(pow(odd, -1, 1 << 2 * limb), y))
    else:
        value = apply("add", apply("shl", rest, shift), apply("bitand", whole, _at(power - 1, y)))
    return Lemma((), Claim(division, cast(x.type, value)))
