"""What may be to blame for a refutation. Each culprit has a way to take it out of an instance."""

import math
from collections.abc import Callable, Collection, Iterator
from enum import StrEnum

from ..ir.expr import COMPARISONS, Expr, apply, between, cast, literal, nodes, rebuilder, variable, variables
from ..ir.rule import Instance
from ..ir.types import BOOL, INDEX_TYPES, INT, MAX_BITS, REAL, Type, scalar_type
from ..semantics.division import OPERATORS as DIVISIONS
from ..semantics.division import REMAINDERS

_HUGE = 1 << 62
# The operators that mean something over the reals too.
_ON_REALS = frozenset(
    {"var", "lit", "call", "add", "sub", "mul", "div", "neg", "abs", "min", "max", "select", "cast"}
    | {"broadcast", "ramp", "and", "or", "not", *COMPARISONS}
)


class Culprit(StrEnum):
    """The more telling come first, and are tried first."""

    COMPILER_FAULT = "compiler-fault"
    COMPILER_OVERFLOW = "compiler-overflow"
    NARROW_TYPES = "narrow-types"
    NEGATIVE_DIVISOR = "negative-divisor"
    ZERO_DIVISOR = "zero-divisor"
    REMAINDER_RANGE = "remainder-range"
    SHIFT_COUNT = "shift-count"
    NAN = "nan-or-infinity"
    SIGN_OF_ZERO = "sign-of-zero"
    ROUNDING = "rounding"
    FLOAT_TYPES = "float-types"
    WRAPPING = "wrapping"
    UNDEFINED_RESULT = "undefined-result"
    LOWEST_INTEGER = "lowest-integer"
    HUGE_VALUES = "huge-values"
    NEGATIVE_CONSTANT = "negative-constant"
    ZERO_CONSTANT = "zero-constant"
    NEGATIVE_OPERAND = "negative-operand"
    LANES = "lanes"
    # These two say only which claim of an analysis is false.
    WRONG_BOUND = "wrong-bound"
    WRONG_CONGRUENCE = "wrong-congruence"


# An instance says of itself that it has one of these, so they need no proof.
EVIDENT = (Culprit.COMPILER_FAULT, Culprit.COMPILER_OVERFLOW)


def types_of(instance: Instance) -> tuple[str, ...]:
    """The element types that were chosen for it, or else those of its variables."""
    chosen = [scalar_type(name) for _, name in instance.bindings if isinstance(name, str)]
    machine = {value.expr: value.type for value in instance.machine_values}
    own = [machine.get(v, v.type.element) for v in variables(instance.lhs) if not _is_count(v, instance)]
    found = [type for type in chosen if type and type != BOOL] or [type for type in own if type != BOOL]
    return tuple(dict.fromkeys(map(str, found or [instance.lhs.type.element])))


def is_at_index_types(instance: Instance) -> bool:
    return all(name in INDEX_TYPES for name in types_of(instance))


def _is_count(v: Expr, instance: Instance) -> bool:
    return v.value in instance.lane_symbols


def _has_floats(instance: Instance) -> bool:
    return any(type.is_float for type in filter(None, map(scalar_type, types_of(instance))))


class Exclusions:
    """Takes culprits out of the instances of one rule."""

    def __init__(
        self, instances: Collection[Instance], constants: Callable[[Instance], Collection[str]]
    ) -> None:
        self._constants = constants
        ordinary = [instance for instance in instances if not (instance.fault or instance.doubt)]
        self._has_index_types = any(map(is_at_index_types, ordinary))
        self._has_integers = not all(map(_has_floats, ordinary))
        self._has_scalars = not all(instance.lhs.has_vectors for instance in ordinary)

    def without(self, culprit: Culprit, instance: Instance) -> Instance | None:
        """None if all of the instance has the culprit."""
        if self._is_all(culprit, instance):
            return None
        if culprit is Culprit.ROUNDING:
            return _over_the_reals(instance)
        facts = tuple(dict.fromkeys(self._facts(culprit, instance)))
        return instance._replace(when=(*instance.when, *facts)) if facts else instance

    def _is_all(self, culprit: Culprit, instance: Instance) -> bool:
        match culprit:
            case Culprit.COMPILER_FAULT:
                return bool(instance.fault)
            case Culprit.COMPILER_OVERFLOW:
                # Nearly every instance of an analysis is called a corner.
                return instance.is_corner and not instance.lines and bool(instance.machine_values)
            case Culprit.NARROW_TYPES:
                return self._has_index_types and not (is_at_index_types(instance) or _has_floats(instance))
            case Culprit.FLOAT_TYPES:
                return self._has_integers and _has_floats(instance)
            case Culprit.LANES:
                return self._has_scalars and instance.lhs.has_vectors
        return False

    def _facts(self, culprit: Culprit, instance: Instance) -> Iterator[Expr]:
        lhs, rhs = instance.lhs, instance.rhs
        # An analysis has no second expression: its right side is the claim.
        parts = [e for e in (nodes(lhs) if instance.lines else nodes(lhs, rhs)) if e.op != "lit"]
        divisors = [e.args[1] for e in nodes(lhs) if e.op in DIVISIONS and variables(e.args[1])]
        inputs = [v for v in variables(lhs) if v.type != BOOL and not _is_count(v, instance)]
        constants = [v for v in inputs if v.value in self._constants(instance)]
        match culprit:
            case Culprit.NEGATIVE_DIVISOR:
                yield from _not_negative(divisors)
            case Culprit.ZERO_DIVISOR:
                yield from (_against_zero("ne", divisor) for divisor in divisors)
            case Culprit.REMAINDER_RANGE:
                yield from _within_remainders(lhs)
            case Culprit.SHIFT_COUNT:
                counts = (e.args[1] for e in parts if e.op in ("shl", "shr") and e.type.wraps)
                yield from (
                    between(0, n, n.type.bits - 1) for n in counts if variables(n) and n.type.bits > 2
                )
            case Culprit.NAN:
                floats = (e for e in parts if e.type.is_float)
                yield from (apply("lt", apply("abs", e), literal(math.inf, e.type)) for e in floats)
            case Culprit.SIGN_OF_ZERO if lhs.type.is_float:
                yield apply("or", _against_zero("ne", lhs), _against_zero("ne", rhs))
            case Culprit.WRAPPING:
                yield from (fact for e in parts if e.type.wraps for fact in _does_not_wrap(e))
            case Culprit.UNDEFINED_RESULT if not instance.lines:
                yield apply("same", rhs, rhs)
            case Culprit.LOWEST_INTEGER:
                machine = {value.expr: value.type for value in instance.machine_values}
                signed = ((v, type) for v in inputs if (type := machine.get(v, v.type)).kind == "i")
                yield from (apply("ne", v, literal(type.lowest, v.type)) for v, type in signed)
            case Culprit.HUGE_VALUES if "i64" in types_of(instance):
                # With the ends of the bounds that an analysis is given.
                numbers = (
                    v for v in variables(lhs, *instance.when) if v.type.element in (INT, Type("i", 64))
                )
                yield from (between(-_HUGE, v, _HUGE) for v in numbers if not _is_count(v, instance))
            case Culprit.NEGATIVE_CONSTANT:
                yield from _not_negative(constants)
            case Culprit.ZERO_CONSTANT:
                yield from (_against_zero("ne", v) for v in constants if v.type.kind != "bool")
            case Culprit.NEGATIVE_OPERAND:
                yield from _not_negative([v for v in inputs if v not in constants])
            case Culprit.LANES:
                yield from (apply("le", variable(name, INT), literal(2)) for name in instance.lane_symbols)


def _against_zero(op: str, e: Expr) -> Expr:
    return apply(op, e, literal(0, e.type))


def _not_negative(numbers: Collection[Expr]) -> Iterator[Expr]:
    return (_against_zero("ge", e) for e in numbers if e.type.kind in ("i", "int", "real"))


def _within_remainders(root: Expr) -> Iterator[Expr]:
    """That what a remainder is compared with lies where the remainder does, for a positive divisor."""
    for e in nodes(root):
        for remainder, other in (e.args, e.args[::-1]) if e.op in COMPARISONS else ():
            if remainder.op in REMAINDERS and variables(other):
                divisor = remainder.args[1]
                inside = apply("and", _against_zero("ge", other), apply("lt", other, divisor))
                yield apply("or", _against_zero("lt", divisor), inside)


def _does_not_wrap(e: Expr) -> Iterator[Expr]:
    bits = max([e.type.bits, *(arg.type.bits for arg in e.args)])
    needed = 2 * bits + 1 if e.op == "mul" else bits + 12 if e.op == "ramp" else bits + 2
    wide = Type("i", needed) if needed <= MAX_BITS and all(arg.type.wraps for arg in e.args) else INT
    if e.op in ("add", "sub", "mul", "neg", "abs", "ramp"):
        exact = Expr(e.op, wide.with_lanes(e.type.lanes), tuple(cast(wide, arg) for arg in e.args))
        yield apply("eq", cast(wide, e), exact)
    elif e.op == "cast" and e.args[0].type.is_integer:
        yield apply("eq", cast(wide, e), cast(wide, e.args[0]))
    elif e.op == "shl":
        yield apply("eq", apply("shr", e, e.args[1]), e.args[0])


def _over_the_reals(instance: Instance) -> Instance:
    """As it is, if it has no floats, or does something with them that reals cannot."""
    roots = instance.lhs, instance.rhs, *instance.when, *(fact.condition for fact in instance.context)
    on_floats = [e for e in nodes(*roots) if any(x.type.is_float for x in (e, *e.args))]

    def has_meaning(e: Expr) -> bool:
        if e.op == "cast":
            return e.type.is_float and e.args[0].type.is_float
        return e.op in _ON_REALS and (e.op != "lit" or math.isfinite(e.value))

    def step(e: Expr) -> Expr:
        if not e.type.is_float:
            return e
        real = REAL.with_lanes(e.type.lanes)
        if e.op == "lit":
            return literal(e.value, real)
        return e.args[0] if e.op == "cast" else Expr(e.op, real, e.args, e.value)

    if not on_floats or instance.refinement or instance.lines or not all(map(has_meaning, on_floats)):
        return instance
    restated = rebuilder(step, {})
    return instance._replace(
        lhs=restated(instance.lhs),
        rhs=restated(instance.rhs),
        when=tuple(map(restated, instance.when)),
        context=tuple(fact._replace(condition=restated(fact.condition)) for fact in instance.context),
    )
