"""What the child process is asked and answers, and a rule's meaning as the paths of its function."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...ir.expr import COMPARISONS, FALSE, TRUE, Expr, apply, literal, nodes, rebuilder, variables
from ...ir.rule import Instance, MachineValue, Meaning, Said, Unsupported, structure
from ...ir.types import INT, REAL
from ...semantics.evaluate import fold
from ...support.store import digest
from .probing import counterexample, fails, fires
from .sketches import easier, has_nested_quotients, is_evident
from .terms import changed, convert, on_bits

# A module, a line and a column.
Place = tuple[str, int, int]
BOUNDS_HOLD = "built-in meaning: the bounds of an operand hold, and lie in its type"
SCALARS = "simplified operands: they are scalars and not Invalid, and only a constant has a weak type"
# How many times as many samples are spent on telling rounding from other faults.
_EFFORTS = (1, 3, 10)
_FOR_REPRODUCTION = 8
_BITS = ("float_bits", "bits_float")


class Request(NamedTuple):
    package: Path
    ops_module: str
    # The modules whose rules are read, each with its functions that make matchers.
    builders: dict[str, list[str]]
    # Those that the transfer function names.
    operations: list[str]
    # The modules of which a rule is read if it is joined to a matcher of those.
    asked: list[str]


class Case(NamedTuple):
    instance: Instance
    constants: frozenset[str]
    # Each variable whose bounds were read, with the variables that hold them.
    ranges: tuple[tuple[str, str, str], ...]
    # The signatures of the nodes that the function builds and takes the bounds of.
    built: tuple[str, ...] = ()
    # The types of the matches that it stands for.
    signatures: tuple[str, ...] = ()


class Traced(NamedTuple):
    cases: tuple[Case, ...] = ()
    # Why it cannot pass, whatever the cases say.
    unread: str = ""
    # The shapes of operands to which a proof is limited.
    limits: tuple[str, ...] = ()
    # The signatures of the operations that earlier rules take.
    earlier: tuple[str, ...] = ()
    # Whether its function opens nodes that the pattern does not.
    looks_inside: bool = False
    # What tells the rule from others in a process that has imported the same files.
    known_as: str = ""


class Found(NamedTuple):
    # Each with text that tells apart the rules of one place.
    rules: list[tuple[Place, str, Traced]]
    # By the operation's name, which is empty for all that the function does not name.
    transfers: list[tuple[str, Traced]]
    # Where a matcher was made.
    matchers: frozenset[Place]


@dataclass(frozen=True)
class Paths(Meaning):
    traced: Traced
    # A digest of its text, and of the helpers that it names.
    code: str
    strict_float: bool = False

    def key(self) -> str:
        return self._key

    @cached_property
    def _key(self) -> str:
        cases = tuple((case.instance, tuple(sorted(case.constants))) for case in self.traced.cases)
        traced = self.traced
        return digest(
            structure((cases, traced.unread, traced.limits, traced.earlier, self.code, self.strict_float))
        )

    def identity(self, text: str) -> Iterable[str]:
        return [self.code]

    def instances(self) -> tuple[Instance, ...]:
        if self.traced.unread and not self._stated[0]:
            raise Unsupported(self.traced.unread)
        return self._stated[0]

    def sketch(self) -> tuple[Instance, ...]:
        stated, may_hold = self._stated
        if not may_hold or any(each.on_floats for each in stated):
            return ()
        sketch = tuple(each for instance in stated for each in easier(instance))
        if sketch == stated:
            return ()
        # With a doubt, no time goes on making a counterexample small.
        return _ordered([each._replace(doubt="it is a sketch") for each in _open(sketch)])

    @cached_property
    def _stated(self) -> tuple[tuple[Instance, ...], bool]:
        """The instances, and whether they may all hold. One that is seen to fail makes the rest needless."""
        traced = self.traced
        taken = dict.fromkeys(f"{op} at {last}" for op, *_, last in map(str.split, traced.earlier))
        earlier = [f"earlier rule: one always rewrites {what}" for what in taken]
        assumes = (SCALARS, *earlier, *(f"bounded: {limit}" for limit in traced.limits))
        stated = _open(
            [
                each._replace(assumes=(*assumes, *each.assumes), longest_list=int(bool(traced.limits)))
                for each in sorted((case.instance for case in traced.cases), key=lambda e: bool(e.doubt))
            ]
        )
        first = next(filter(fails, stated), None)
        if not self.strict_float and (rounding := _rounding(stated, is_failing=first is not None)):
            # It cannot be proved, and may be conditional. Any other is judged with infinities and NaN.
            real = (_over_reals(each) or each for each in dict.fromkeys([rounding, *stated]))
            stated = tuple(each for each in real if FALSE not in each.when)
            first = next((each for each in stated if not each.on_floats and fails(each)), None)
        if first is None:
            return ((), False) if traced.unread else (_ordered(stated), True)
        if first.doubt:
            return (_pinned(first),), False
        # A fault may be reproduced only at another type.
        later = (each for each in stated[stated.index(first) :] if not each.on_floats and not each.doubt)
        at_types = {each.bindings: each for each in islice(filter(fails, later), _FOR_REPRODUCTION)}
        failing = map(_for_refuting, (at_types | {first.bindings: first}).values())
        return (*failing, _for_refuting(_pinned(first))), False

    def constants(self, instance: Instance) -> frozenset[str]:
        def likeness(case: Case) -> tuple[bool, ...]:
            own = case.instance
            return own.lhs is instance.lhs, own.rhs is instance.rhs, set(own.when) <= set(instance.when)

        return max(self.traced.cases, key=likeness).constants

    def as_given(self, expr: Expr, values: Mapping[str, Any]) -> tuple[Expr, dict[str, tuple[int, int]]]:
        free = {v.value for v in variables(expr) if v.type.is_integer}
        ranges = {each for case in self.traced.cases for each in case.ranges}
        return expr, {
            x: (values[low], values[high]) for x, low, high in ranges if x in free and low in values
        }


def _rounding(instances: Sequence[Instance], is_failing: bool) -> Instance | None:
    """One that has a form over the reals, and fails at finite floats."""
    real = [each for each in instances if _over_reals(each)]
    efforts = _EFFORTS if is_failing else _EFFORTS[:2]
    return next((e for effort in efforts for e in real if fails(e, is_finite=True, effort=effort)), None)


def _pinned(instance: Instance) -> Instance:
    """At the sample at which it fails, so that the prover cannot miss that."""
    values = counterexample(instance) or {}
    free = variables(instance.lhs, instance.rhs, *instance.when)
    return instance._replace(
        when=(*instance.when, *(apply("same", v, literal(values[v.value], v.type)) for v in free))
    )


def _for_refuting(instance: Instance) -> Instance:
    """The search for paths finds little where exact integers are mixed with machine types."""
    if not instance.setting:
        return instance
    if any(v.type.wraps for v in variables(instance.lhs)):
        with suppress(Unsupported):
            instance = changed(instance, on_bits)
    setting = instance.setting
    if not setting or any(said.value.type.is_float for said in (*setting.given, *setting.claimed)):
        return instance._replace(setting=None)

    def exact(saids: tuple[Said, ...]) -> tuple[Said, ...]:
        return tuple(
            Said(
                s.subject,
                convert(INT, s.value),
                TRUE,
                *(end and convert(INT, end) for end in (s.low, s.high)),
            )
            for s in saids
        )

    return instance._replace(
        setting=setting._replace(given=exact(setting.given), claimed=exact(setting.claimed))
    )


def _ordered(instances: Sequence[Instance]) -> tuple[Instance, ...]:
    """One must be able to fire. If a sample shows which, no time goes on asking that of the others."""
    firing = next((each for each in instances if not each.fault and fires(each)), None)
    if firing is None:
        return tuple(each._replace(is_corner=False) for each in instances)
    # A path is decided by normal forms, which are slower but know nested quotients.
    is_path = any(map(has_nested_quotients, instances))
    others = (each._replace(is_corner=True, is_path=is_path) for each in instances if each is not firing)
    return firing._replace(is_corner=False), *others


def _open(instances: Sequence[Instance]) -> tuple[Instance, ...]:
    """Without repeats and without those that evidently hold, but for the first under each assumption."""
    first = {each.assumes: each for each in reversed(instances)}
    distinct = {(e.lhs, e.rhs, e.when, e.machine_values, e.fault, e.assumes): e for e in reversed(instances)}
    kept = set(map(id, distinct.values()))
    found = []
    for each in (each for each in instances if id(each) in kept):
        if not is_evident(each):
            found.append(each)
        elif first[each.assumes] is each:
            found.append(each if each.fault else each._replace(rhs=each.lhs, machine_values=()))
    return tuple(found)


def _over_reals(instance: Instance) -> Instance | None:
    """The instance as mathematics, from which the prover goes on to floats. None if it has no such form."""
    floats = [e for e in nodes(instance.lhs, instance.rhs, *instance.when) if e.type.is_float]
    if not floats or instance.doubt or instance.fault or instance.lines:
        return None
    exact = rebuilder(_real, {})
    when = tuple(each for each in map(exact, instance.when) if each is not TRUE)
    if FALSE in when:
        return instance._replace(when=when)
    lhs, rhs = exact(instance.lhs), exact(instance.rhs)
    parts = nodes(lhs, rhs, *when)
    is_truncated = any(e.op == "cast" and e.args[0].type == REAL and e.type.is_integer for e in parts)
    if is_truncated or any(e.type.is_float or e.op in _BITS for e in parts):
        return None
    held = tuple(MachineValue(exact(e), e.type) for e in floats if e.op == "var")
    return instance._replace(lhs=lhs, rhs=rhs, when=when, machine_values=held, on_floats=instance)


def _real(e: Expr) -> Expr:
    """Infinities and NaN are left as they are, unless a comparison with them has one answer."""
    if e.op == "lit":
        return literal(e.value, REAL) if e.type.is_float and math.isfinite(e.value) else e
    if e.op in COMPARISONS and e.args[0] is e.args[1] and e.args[0].type == REAL:
        return FALSE if e.op in ("ne", "lt", "gt") else TRUE
    if e.op in COMPARISONS and {arg.type.kind for arg in e.args} > {"real"}:
        type = next(arg.type for arg in e.args if arg.type != REAL)
        return fold(e.with_args(tuple(literal(0, type) if arg.type == REAL else arg for arg in e.args)))
    if not e.type.is_float:
        return fold(e) if e.op in ("and", "or", "not") else e
    if any(arg.type.is_float for arg in e.args):
        return e
    return e.args[0] if e.op == "cast" and e.args[0].type == REAL else Expr(e.op, REAL, e.args, e.value)
