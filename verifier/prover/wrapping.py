"""Restates an instance over the integers or the reals as a machine computes it: wrapping and rounding."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..ir.expr import COMPARISONS, TRUE, Expr, all_of, any_of, apply, call, implies, literal, negation, nodes
from ..ir.rule import FINITE_FLOATS, Assumption, Basis, Instance, MachineValue
from ..ir.types import MAX_BITS, Type
from ..semantics.division import OPERATORS as DIVISIONS
from .machine import fits
from .outcome import Cause

# Operators whose result modulo a power of two depends only on their operands modulo the same.
_RING = frozenset({"add", "sub", "mul", "neg", "ramp"})
# Operators that hand on the values of the operands which have their own kind.
_MOVES = frozenset({"select", "require", "broadcast", "concat", "transpose"})
_EXACT = 2 * MAX_BITS


class Wrapped(NamedTuple):
    instance: Instance
    # If each of these holds wherever the rule fires, wrapping changes nothing.
    harmless_if: tuple[Expr, ...]


def on_machine(instance: Instance, cause: str) -> Instance:
    """The instance without the assumption that `cause` names."""
    if cause == Cause.OVERFLOW:
        return wrapped(instance).instance if instance.computed else instance
    if not (floats := instance.on_floats):
        return instance
    finite = {
        e: apply("lt", apply("abs", e), literal(math.inf, e.type))
        for e in nodes(floats.lhs)
        if e.type.is_float and e.op != "lit"
    }
    return floats._replace(
        when=(*floats.when, *(fact for e, fact in finite.items() if not e.args)),
        context=(
            *floats.context,
            *(Assumption(Basis.NO_OVERFLOW, FINITE_FLOATS, finite[e]) for e in finite if e.args),
        ),
        doubt=instance.doubt,
    )


def wrapped(instance: Instance) -> Wrapped:
    """The left side does not overflow, nor does a fold that the compiler checks. All else wraps."""
    wrapper = _Wrapper(instance)
    when = tuple(wrapper.value(condition, _EXACT) for condition in instance.when)
    assumed = [v for v in instance.machine_values if v not in instance.computed]
    # The proof over the integers took the constants of the guard to fit.
    wrapper.seen |= dict.fromkeys(v for v in instance.machine_values if v in instance.computed)
    in_guard = [v.expr for v in wrapper.seen]
    # The right side equals the left, which fits its type, so only its low bits can go wrong.
    widest = max((v.type.bits for v in (*assumed, *instance.computed) if v.type.wraps), default=_EXACT)
    wrapper.value(instance.rhs, widest)
    needed = _where_needed(instance.rhs, in_guard)
    harmless_if = tuple(implies(needed.get(v.expr, TRUE), _fits(v)) for v in wrapper.seen)
    rhs = wrapper.value(instance.rhs, _EXACT)
    return Wrapped(
        instance._replace(
            when=when, rhs=rhs, machine_values=(*assumed, *instance.folds), computed=(), folds=()
        ),
        harmless_if,
    )


def _where_needed(root: Expr, always: Iterable[Expr]) -> dict[Expr, Expr]:
    """For the scalars that only an arm of a `select` holds, when that arm is taken."""
    ways: dict[Expr, list[Expr]] = {e: [TRUE] for e in (root, *always)}
    needed = {}
    for e in reversed(nodes(root)):
        needed[e] = here = any_of(ways[e])
        tests = [TRUE] * len(e.args)
        if e.op == "select" and not root.has_vectors and _is_plain(e.args[0]):
            tests[1:] = e.args[0], negation(e.args[0])
        for arg, test in zip(e.args, tests, strict=True):
            ways.setdefault(arg, []).append(all_of([here, test]))
    return needed


def _is_plain(test: Expr) -> bool:
    """Whether it is always defined, and no wrap can change it."""
    return test.op == "var" or (test.op in COMPARISONS and not any(arg.args for arg in test.args))


def wrapped_difference(instance: Instance) -> Expr | None:
    """It is zero where the right side wraps to the left. The solver finds that far easier than a wrap."""
    types = [v.type for v in instance.computed if v.expr is instance.rhs]
    if not types:
        return None
    low_bits = _Wrapper(instance).value(instance.rhs, types[0].bits)
    modulus = literal(1 << types[0].bits, low_bits.type)
    return apply("floormod", apply("sub", instance.lhs, low_bits), modulus)


class _Wrapper:
    def __init__(self, instance: Instance) -> None:
        widest_first = sorted(instance.computed, key=lambda v: -v.type.bits)
        self._types = {e: type for e, type in widest_first if not _never_overflows(e)}
        # The values of which more than the low bits were needed.
        self.seen: dict[MachineValue, None] = {}
        self._done: dict[tuple[Expr, int], Expr] = {}

    def value(self, e: Expr, bits: int) -> Expr:
        """What the machine computes for `e`, in at least this many low bits."""
        if not e.args:
            return e
        if (e, bits) not in self._done:
            type = self._types.get(e)
            if e.op in _MOVES:
                needed = bits
            elif type and (e.op in _RING or (e.op == "reduce" and e.value in _RING)):
                needed = type.bits
            else:
                needed = _EXACT
            result = e.with_args(tuple([self.value(arg, needed) for arg in e.args]))
            if type and type.bits < bits:
                self.seen[MachineValue(e, type)] = None
                result = call("wrap", _wrap(result, type), result)
            self._done[e, bits] = result
        return self._done[e, bits]


def _never_overflows(e: Expr) -> bool:
    if e.op == "reduce":
        return e.value not in _RING
    return e.op in DIVISIONS and e.args[1].op == "lit" and e.args[1].value != -1


def _quotient_overflows(e: Expr, type: Type) -> Expr:
    """Only one quotient of values of a type does not fit it. To say so keeps the question linear."""
    a, b = e.args
    return apply("and", apply("eq", a, literal(type.lowest, e.type)), apply("eq", b, literal(-1, e.type)))


def _fits(value: MachineValue) -> Expr:
    return negation(_quotient_overflows(*value)) if value.expr.op in DIVISIONS else fits(value)


def _wrap(e: Expr, type: Type) -> Expr:
    lowest = literal(type.lowest, e.type)
    if e.op in DIVISIONS:
        return apply("select", _quotient_overflows(e, type), lowest, e)
    return apply("add", apply("floormod", apply("sub", e, lowest), literal(1 << type.bits, e.type)), lowest)
