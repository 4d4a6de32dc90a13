"""Easier instances, whose proof is one of the original. A rule has hundreds, and most are alike."""

import math
from collections.abc import Callable, Iterator
from itertools import product

from ...ir.expr import (
    COMPARISONS,
    FALSE,
    TRUE,
    Expr,
    all_of,
    any_of,
    between,
    cast,
    literal,
    negation,
    nodes,
    rebuilder,
    variable,
    variables,
)
from ...ir.rule import Instance
from ...ir.types import BOOL, INT, Type
from ...semantics.conversions import float_fits
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.scalarize import Scalarizer
from .operators import required
from .terms import BITWISE, MAX_SHIFT, TRUNCATED, convert, make, refold

_RING = frozenset({"add", "sub", "mul", "neg"})
_SHIFTS = frozenset({"shl", "shr"})
_KNOWN = _RING | _SHIFTS | {"var", "lit", "cast", "call", "select", "require", "min", "max", *DIVISIONS}
_MAX_FLAGS = 3
# Up to this width a shift by a variable is quick to prove as it is.
_NARROW = 32
# The rank of infinity, which leaves one for every float below.
_INFINITY = 1 << 64


def is_evident(instance: Instance) -> bool:
    """Whether the sides are one expression, at each value of the boolean variables."""
    if FALSE in instance.when:
        return True
    if instance.fault or instance.lhs is instance.rhs:
        return not instance.fault
    parts = nodes(instance.lhs, instance.rhs)
    return any(e.op in ("select", "require", "cast") for e in parts) and all(
        map(_has_equal_sides, _by_flags(instance._replace(when=())))
    )


def _has_equal_sides(instance: Instance) -> bool:
    lhs, rhs = instance.lhs, instance.rhs
    while lhs is not rhs and lhs.op == "require" and lhs.args[0] is not FALSE:
        lhs = lhs.args[1]
    return lhs is rhs or (lhs.op == "require" and lhs.args[0] is FALSE)


def _by_flags(instance: Instance) -> Iterator[Instance]:
    flags = [e for e in variables(instance.lhs, instance.rhs) if e.type == BOOL][:_MAX_FLAGS]
    for values in product((FALSE, TRUE), repeat=len(flags)):
        yield _rebuilt(instance, rebuilder(_normal, dict(zip(flags, values, strict=True))))


def _normal(e: Expr) -> Expr:
    if e.op == "call":
        return e.args[0]
    if e.op == "require":
        return required(*e.args)
    if e.op != "cast":
        return refold(e)
    if (x := e.args[0]).type.is_float and e.type.wraps and e.type != TRUNCATED:
        return required(float_fits(x, e.type), cast(e.type, cast(TRUNCATED, x)))
    return convert(e.type, x)


def easier(instance: Instance) -> list[Instance]:
    sides = instance.lhs, instance.rhs
    if all(e.op == "cast" and e.type.is_float and e.args[0].type.is_integer for e in sides):
        # Equal integers give equal floats.
        instance = instance._replace(lhs=convert(INT, sides[0].args[0]), rhs=convert(INT, sides[1].args[0]))
    parts = _parts(instance)
    if any(e.type.is_float for e in parts):
        return [_without_floats(instance._replace(lines=()), parts)]
    if not _counts(parts):
        return [_for_integers(instance)]
    is_wide = any(e.op in BITWISE and e.type.bits > _NARROW for e in parts) and not _counts(parts)[1:]
    return list(map(_for_integers, (_by_count if instance.lines or is_wide else _by_flags)(instance)))


def has_nested_quotients(instance: Instance) -> bool:
    def quotients(root: Expr) -> list[Expr]:
        return [e for e in nodes(root) if e.op in DIVISIONS and e.type == INT and e.args[1].op != "lit"]

    return any(quotients(e.args[0]) for e in quotients(instance.lhs))


def _parts(instance: Instance) -> list[Expr]:
    return nodes(instance.lhs, instance.rhs, *instance.when)


def _rebuilt(instance: Instance, change: Callable[[Expr], Expr]) -> Instance:
    when = tuple(dict.fromkeys(each for each in map(change, instance.when) if each is not TRUE))
    lhs, rhs = change(instance.lhs), change(instance.rhs)
    return _pruned(instance._replace(lhs=lhs, rhs=rhs, when=when))


def _pruned(instance: Instance) -> Instance:
    """Without the ranges of variables that are gone."""
    left = set(_parts(instance)) if instance.machine_values else set()
    return instance._replace(machine_values=tuple(v for v in instance.machine_values if v.expr in left))


def _without_floats(instance: Instance, parts: list[Expr]) -> Instance:
    """Floats that are only compared become ranks. One that the path has tested becomes any float."""
    floats = [e for e in parts if e.type.is_float]
    tests = [e for e in parts if any(arg.type.is_float for arg in e.args)]
    is_order = all(e.op == "var" or (e.op == "lit" and math.isinf(e.value)) for e in floats)
    if is_order and not instance.lhs.type.is_float and all(e.op in COMPARISONS for e in tests):
        ranks = [between(-_INFINITY, _rank(e), _INFINITY) for e in floats if e.op == "var"]
        ranked = _rebuilt(instance, rebuilder(refold, {e: _compared_by_rank(e) for e in tests}))
        return _for_integers(ranked._replace(when=(*ranked.when, *ranks)))
    tested = {e.args[0] for e in tests if e.op == "ne" and e.args[0] is e.args[1] and e.args[0].op in _RING}
    shared = [e for e in nodes(instance.lhs) if e in tested]
    return _rebuilt(
        instance, rebuilder(refold, {e: variable(f"part {k}", e.type) for k, e in enumerate(shared)})
    )


def _rank(e: Expr) -> Expr:
    return variable(e.value, INT) if e.op == "var" else literal(math.copysign(_INFINITY, e.value))


def _compared_by_rank(e: Expr) -> Expr:
    are_numbers = [variable(f"{arg.value} is a number", BOOL) for arg in e.args if arg.op == "var"]
    holds = all_of([*are_numbers, make("eq" if e.op == "ne" else e.op, *map(_rank, e.args))])
    return negation(holds) if e.op == "ne" else holds


def _counts(parts: list[Expr]) -> list[Expr]:
    """The variables in the counts of shifts."""
    return variables(*(e.args[-1] for e in parts if e.op in (*_SHIFTS, "pow2")))


def _by_count(instance: Instance) -> list[Instance]:
    """One for each count, and one for the case that the variables in the counts are not one such number."""
    counts = _counts(_parts(instance))
    fixed = [{v: literal(k, v.type) for v in counts} for k in range(MAX_SHIFT + 1)]
    alike = [make("eq", convert(INT, v), convert(INT, counts[0])) for v in counts[1:]]
    is_fixed = all_of([*alike, between(0, counts[0], MAX_SHIFT)])
    # That case must not arise, which is quick to show without the shifts.
    unshifted = [each for each in instance.when if not _counts(nodes(each))]
    when = (*unshifted, Scalarizer().defined(instance.lhs), negation(is_fixed))
    rest = _pruned(instance._replace(lhs=TRUE, rhs=FALSE, when=when, lines=()))
    return [rest, *(_rebuilt(instance, rebuilder(_normal, each))._replace(lines=()) for each in fixed)]


def _for_integers(instance: Instance) -> Instance:
    parts = _parts(instance)
    typed = [e for e in parts if e.type.wraps]
    if _counts(parts) or not all(e.op in _KNOWN or _modulus(e) for e in typed):
        return _rebuilt(instance, rebuilder(_shift_for_quotient, {}))._replace(lines=())
    divides = any(e.op in DIVISIONS for e in parts)
    multiplies = any(e.op == "mul" and "lit" not in (e.args[0].op, e.args[1].op) for e in typed)
    is_mixed = any(e.op in (*_SHIFTS, "cast") for e in parts)
    if divides or instance.lines or (is_mixed and not multiplies):
        exact = _rebuilt(_OverIntegers(instance).restated(), rebuilder(_by_signs, {}))
        return exact._replace(lines=instance.lines if divides else ())
    return instance


def _by_signs(e: Expr) -> Expr:
    """States the sign of a product, and a quotient of sizes, as the prover best knows them."""
    zero = literal(0)

    def are_signs(a: Expr, b: Expr, alike: bool) -> Expr:
        sides = [(make("lt", zero, x), make("lt", x, zero)) for x in (a, b)]
        return any_of(all_of(pair) for pair in zip(sides[0], sides[1][:: 1 if alike else -1], strict=True))

    if e.op == "lt" and zero in e.args and (product := e.args[e.args[0] is zero]).op == "mul":
        return are_signs(product.args[0], product.args[1], alike=e.args[0] is zero)
    if e.op == "floordiv" and all(arg.op == "abs" for arg in e.args):
        quotient = make("truncdiv", a := e.args[0].args[0], b := e.args[1].args[0])
        return make("select", are_signs(a, b, alike=False), make("neg", quotient), quotient)
    return e


def _shift_for_quotient(e: Expr) -> Expr:
    divisor = e.args[1].value if e.op == "floordiv" and e.type.wraps and e.args[1].op == "lit" else 0
    if divisor > 0 and divisor.bit_count() == 1:
        return make("shr", e.args[0], literal(divisor.bit_length() - 1, e.type))
    return e


def _modulus(e: Expr) -> int:
    """The power of two from which a mask clears all bits, or 0."""
    mask = e.args[1].value if e.op == "bitand" and e.args[1].op == "lit" else -1
    return mask + 1 if mask >= 0 and (mask + 1).bit_count() == 1 else 0


class _OverIntegers:
    """Over exact integers division is quick to prove, and one proof serves many widths."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._given = set(nodes(instance.lhs, *instance.when))
        self._values: dict[Expr, Expr] = {}
        self._limits: set[int] = set()
        # The operands of the left side's quotients. Where it is defined, these do not overflow.
        self._quotients = {e.args for e in _always_computed(instance.lhs) if e.op in DIVISIONS}

    def restated(self) -> Instance:
        instance = self._instance
        # Sides that are equal before they wrap are equal after.
        side = self._value if instance.setting else self._congruent
        when = tuple(map(self._value, instance.when))
        exact = instance._replace(
            lhs=side(instance.lhs), rhs=side(instance.rhs), when=when, machine_values=()
        )
        typed = [(self._value(e), e.type) for e in _parts(instance) if e.op == "var" and e.type.wraps]
        held = [*typed, *instance.machine_values]
        # Where it names no limit of a type, it is likely to hold at any width.
        limits = {end for _, type in held for end in (type.highest, 1 << type.bits)} | self._limits
        if any(e.op == "lit" and e.type == INT and e.value in limits for e in _parts(exact)):
            ranges = [between(type.lowest, v, type.highest) for v, type in held]
        else:
            ranges = [make("le", literal(0), v) for v, type in held if type.kind == "u"]
        return exact._replace(when=(*when, *ranges))

    def _value(self, e: Expr) -> Expr:
        if e not in self._values:
            self._values[e] = self._wrapped(e) if _may_wrap(e) else self._exact(e)
        return self._values[e]

    def _wrapped(self, e: Expr) -> Expr:
        exact, type = self._congruent(e), e.type
        self._limits |= {type.highest, 1 << type.bits}
        if e not in self._given:
            # To show that the right side does not wrap is mostly easier than to follow it.
            return required(between(type.lowest, exact, type.highest), exact)
        lowest = literal(type.lowest)
        return make("add", make("floormod", make("sub", exact, lowest), literal(1 << type.bits)), lowest)

    def _congruent(self, e: Expr) -> Expr:
        """Equal to its value in the bits of its type."""
        if e.op == "lit" and e.type.kind == "u" and e.value == e.type.highest:
            return literal(-1)
        if not _may_wrap(e):
            return self._value(e)
        if e.op == "cast":
            is_narrowed = e.args[0].type.bits >= e.type.bits
            return self._congruent(e.args[0]) if is_narrowed else self._value(e.args[0])
        if e.op == "shl":
            return self._shifted(e, "mul", self._congruent(e.args[0]))
        return make(e.op, *map(self._congruent, e.args))

    def _shifted(self, e: Expr, op: str, x: Expr) -> Expr:
        count = self._value(e.args[1])
        inside = rebuilder(refold, {})(between(0, count, e.type.bits - 1))
        return required(inside, make(op, x, make("pow2", count)))

    def _exact(self, e: Expr) -> Expr:
        type, args = e.type, [self._value(arg) for arg in e.args]
        if e.op == "cast":
            if type == BOOL:
                return make("ne", args[0], literal(0))
            return make("select", args[0], literal(1), literal(0)) if e.args[0].type == BOOL else args[0]
        if not type.wraps:
            return refold(e.with_args(tuple(args)))
        if e.op in ("var", "lit"):
            return variable(e.value, INT) if e.op == "var" else literal(e.value)
        if e.op == "bitand":
            return make("floormod", args[0], literal(_modulus(e)))
        if e.op == "shr":
            return self._shifted(e, "floordiv", args[0])
        result = refold(Expr(e.op, INT, tuple(args), e.value))
        if e.op not in DIVISIONS or type.kind == "u" or e.args in self._quotients:
            return result
        return required(_fits(args[0], args[1], type), result)


def _may_wrap(e: Expr) -> bool:
    if not e.type.wraps or e.op != "cast":
        return e.type.wraps and (e.op in _RING or e.op == "shl")
    source = e.args[0].type
    return source == INT or e.type.lowest > source.lowest or e.type.highest < source.highest


def _fits(dividend: Expr, divisor: Expr, type: Type) -> Expr:
    return any_of([make("ne", dividend, literal(type.lowest)), make("ne", divisor, literal(-1))])


def _always_computed(root: Expr) -> list[Expr]:
    return nodes(root, operands=lambda e: e.args[:1] if e.op in ("select", "and", "or") else e.args)
