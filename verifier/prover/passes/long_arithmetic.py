"""Gives costly products and quotients of bit-vectors arbitrary values, and keeps what ties them together."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from ...ir.expr import TRUE, Expr, all_of, apply, cast, implies, literal, negation, nodes, variable
from ...ir.types import Type
from . import Query, query_of, substituted
from .counterparts import Counterparts, is_product_or_quotient
from .word_algebra import DIVISIONS

_CHEAP_BITS, _CHEAP_TERMS = 8, 4
_MAX_COSTLY = 200


def _is_costly(e: Expr) -> bool:
    if not is_product_or_quotient(e) or e.type.bits <= _CHEAP_BITS:
        return False
    if e.op in DIVISIONS:
        return e.args[1].op != "lit" or abs(e.args[1].value).bit_count() > 1
    factors = [abs(Type("i", e.type.bits).wrap(arg.value)) for arg in e.args if arg.op == "lit"]
    return all(factor.bit_count() > _CHEAP_TERMS for factor in factors)


@lru_cache(maxsize=16)
def with_lemmas(query: Query) -> Query | None:
    """None unless the query is about bit-vectors alone, and has products or quotients that are related."""
    parts = nodes(*query)
    if any(not e.type.wraps and e.type.kind != "bool" for e in parts):
        return None
    if not 0 < sum(is_product_or_quotient(e) and e.type.bits > _CHEAP_BITS for e in parts) <= _MAX_COSTLY:
        return None
    divisions = [e for e in parts if e.op in DIVISIONS]
    lemmas = list(_exact_quotients(divisions))
    lemmas += Counterparts(nodes(*query, *lemmas)).lemmas()
    lemmas += [_same_division(*pair) for pair in combinations(divisions, 2)]
    lemmas += map(_size, filter(_is_costly, divisions))
    whole = query_of([*query, *lemmas])
    costly = filter(_is_costly, nodes(*whole))
    return substituted(whole, {e: variable(f"arbitrary {k}", e.type) for k, e in enumerate(costly)})


def _at(value: int, like: Expr) -> Expr:
    return literal(like.type.wrap(value), like.type)


def _is_defined(e: Expr) -> Expr:
    a, b = e.args
    overflows = apply("and", apply("eq", a, _at(a.type.lowest, a)), apply("eq", b, _at(-1, b)))
    return all_of([apply("ne", b, _at(0, b)), negation(overflows) if a.type.kind == "i" else TRUE])


def _same_number(a: Expr, b: Expr) -> Expr:
    bits = max(a.type.bits, b.type.bits) + (a.type.kind != b.type.kind)
    return TRUE if a is b else apply("eq", cast(Type("u", bits), a), cast(Type("u", bits), b))


def _same_division(a: Expr, b: Expr) -> Expr:
    """The same numbers give the same result at any types."""
    divisors = [e.args[1].value for e in (a, b) if e.args[1].op == "lit"]
    if a.op != b.op or len(set(divisors)) == 2:
        return TRUE
    return implies(all_of([_is_defined(a), _is_defined(b), *map(_same_number, a.args, b.args)]), _same_number(a, b))


def _size(e: Expr) -> Expr:
    """What a compiler knows of the leading bits."""

    def magnitude(x: Expr) -> Expr:
        return cast(Type("u", x.type.bits), apply("abs", x)) if x.type.kind == "i" else x

    def is_negative(x: Expr) -> Expr:
        return apply("lt", x, _at(0, x))

    (a, b), size = e.args, magnitude(e)
    facts = [apply("le", size, magnitude(a))]
    if e.op == "truncmod":
        facts.append(apply("lt", size, magnitude(b)))
    elif b.op == "lit" and b.value:
        facts.append(apply("le", size, _at(max(a.type.highest, -a.type.lowest) // abs(b.value), size)))
    if e.type.kind == "i":
        sign = is_negative(a if e.op == "truncmod" else apply("bitxor", a, b))
        facts.append(implies(apply("ne", e, _at(0, e)), apply("eq", is_negative(e), sign)))
    return implies(_is_defined(e), all_of(facts))


def _exact_quotients(divisions: Sequence[Expr]) -> Iterator[Expr]:
    """Without a remainder, a quotient is a product with the divisor's inverse."""
    for remainder in divisions:
        (x, divisor), quotient = remainder.args, apply("truncdiv", *remainder.args)
        if remainder.op == "truncmod" and divisor.op == "lit" and divisor.value and quotient in divisions:
            shift = (divisor.value & -divisor.value).bit_length() - 1
            inverse = pow(divisor.value >> shift, -1, 1 << x.type.bits)
            product = apply("mul", apply("shr", x, _at(shift, x)) if shift else x, _at(inverse, x))
            is_exact = all_of([_is_defined(remainder), apply("eq", remainder, _at(0, x))])
            yield implies(is_exact, apply("eq", quotient, product))
