"""The variables, literals and types of a rule, at one typing of its left side."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from ...ir.expr import FALSE, TRUE, Expr, apply, broadcast, call, cast, lanes_expr, literal, variable
from ...ir.rule import MachineValue
from ...ir.types import BOOL, INT, ONE_LANE, REAL, Lanes, Type
from ...semantics.derived import saturating_cast
from ...semantics.evaluate import fold
from ...semantics.floats import format_of
from . import terms
from .analyses import Analyses
from .arithmetic import BIT, NotReal, NumberModel, Value, as_number, typed
from .bit_vectors import wrapped_to
from .dialect import Dialect
from .elements import Typing, type_value, unsupported
from .lanes import LaneCounts
from .numbers import MAX_LANES_IN_A_TYPE, Numbers, value_range
from .terms import Term, opaque

OVERFLOW = Term("overflow")


class Mode(NamedTuple):
    in_left: bool = False
    # Whether the term is one of the two sides, which the compiled code evaluates.
    is_run: bool = False
    # Whether operands must agree in type, as those of a node that the rule builds.
    checks: bool = False
    # Whether constants are computed as Halide folds them.
    folds: bool = False
    # Whether the compiled code may skip the term.
    is_lazy: bool = False


class Leaves:
    """Without `lanes`, the rule works lane by lane. It is built at scalars, which may stand for `vectors`."""

    def __init__(
        self,
        lhs: Term,
        typing: Typing,
        lanes: LaneCounts | None,
        vectors: bool,
        dialect: Dialect,
        model: NumberModel,
    ) -> None:
        self._lhs, self._typing, self._lanes, self._vectors = lhs, typing, lanes, vectors
        self._dialect, self.model = dialect, model
        self.is_by_hand = dialect.is_by_hand
        # A cast wraps, and so does a literal that is made in its place.
        self._replaces_wrapping_cast = dialect.is_by_hand and dialect.checks_folds and lhs.op == "cast"
        self._counts = lanes.counts() if lanes else {}
        self._marks_overflow = OVERFLOW in lhs.args
        self.numbers = Numbers(model.wraps_numbers)
        self.numbers.ranges.update(
            {variable(name, INT): (1, MAX_LANES_IN_A_TYPE) for name in (lanes.symbols() if lanes else ())}
        )
        self.analyses = Analyses(self.numbers.ranges)
        self.literals: dict[MachineValue, None] = {}
        self.mode = Mode()
        # An operand that `if_then_else` may skip may be one that cannot be evaluated.
        self._skippable = _skippable(lhs)
        # The operands of the left side that may be undefined, and that the compiler may evaluate anyway.
        self.evaluated: dict[Expr, None] = {}
        # The values built so far that could leave their machine type, with whether each is a constant.
        self.unchecked: list[tuple[MachineValue, bool]] = []
        # Whether an overflow makes a wrapping signed value undefined.
        self.trap_overflow = False

    def value(self, term: Term) -> Value:
        raise NotImplementedError

    @contextmanager
    def within(self, **changes: bool) -> Iterator[None]:
        outer, self.mode = self.mode, self.mode._replace(**changes)
        try:
            yield
        finally:
            self.mode = outer

    def is_literal(self, term: Term) -> bool:
        if term.op == "operand":
            term = self._operand(term)
        return term.op in ("const", "lit")

    def _operand(self, place: Term) -> Term:
        return self._lhs.operands[int(place.number)]

    def _lanes_of(self, term: Term) -> Lanes | None:
        return plural(self._lanes.of(term)) if self._lanes else None

    def _count(self, term: Term) -> Lanes:
        count = self._lanes.count(term) if self._lanes else None
        if count is None:
            raise unsupported(opaque(f"{terms.show(term)} as a lane count"))
        return count

    def _variable(self, term: Term) -> Value:
        if term in self._counts:
            return Value(lanes_expr(self._counts[term]), None, True)
        if term in self._typing:
            type = self._typing[term]
            e = variable(term.name, self.model.of(type).with_lanes(self._lanes_of(term)))
            if term in self._skippable and self.mode.is_run:
                e = apply("require", variable(f"{term.name} is defined", BOOL.with_lanes(e.type.lanes)), e)
            is_rebuilt = (
                self.mode.checks
                and not self.mode.folds
                and self._dialect.untyped_constants
                and not self._dialect.broadcasts
            )
            if is_rebuilt and self._lanes and (lanes := self._lanes.matched_by(term)):
                return Value(broadcast(e, lanes) if plural(lanes) else e, type, True, keeps_lanes=True)
            return Value(e, type, term.op != "var")
        if term.op == "const" and term in terms.variables(self._lhs):
            # The start or the stride of a slice.
            return Value(variable(term.name, INT), None, True)
        raise unsupported(opaque(f"{term.name}, which the left side does not bind"))

    def type(self, term: Term) -> Type:
        return type_value(term, self._type_of)

    def _type_of(self, term: Term) -> Type:
        type = self._typing.get(term) or self.value(term).type
        if type is None:
            raise unsupported(opaque(f"the type of {terms.show(term)}"))
        return type

    def _lanes_of_type(self, type: Term) -> tuple[Lanes | None, bool]:
        """With whether it is scalar even where scalars stand for vectors."""
        match type:
            case Term("with lanes", (_, Term("lanes", (other,)))) | Term("choice", (_, other, _)):
                return self._lanes_of_type(other)
            case Term("with kind" | "with kind of" | "with bits", (other, *_)):
                return self._lanes_of_type(other)
            case Term("type") | Term("with lanes", (_, terms.TRUE)):
                return None, True
            case Term("with lanes", (_, count)):
                return plural(self._count(count)), False
        if self._lanes and self.is_by_hand and (matched := self._lanes.matched_by(type.args[0])):
            return plural(matched), False
        if type.args[0] in self._typing:
            return self._lanes_of(type.args[0]), False
        with self.within(checks=False):
            value = self.value(type.args[0])
        return value.expr.type.lanes, value.is_scalar

    def _made(self, type: Term, x: Term) -> Value:
        """A literal of the type, in each of its lanes."""
        number = self.value(x)
        element = self.type(type)
        if number.type not in (None, element):
            number = self._convert("cast", element, number)
        elif (
            element == BOOL
            and number.expr.type == INT
            and number.expr.op != "lit"
            and self._dialect.untyped_constants
        ):
            number = number._replace(expr=cast(BIT, number.expr))
        elif self._replaces_wrapping_cast and element.wraps and number.expr.type == INT:
            number = number._replace(expr=self.numbers.as_type(number.expr, element))
        self._note_literal(number, element)
        value = typed(number, element, self.model)
        lanes, is_scalar = self._lanes_of_type(type)
        e = broadcast(value.expr, lanes) if lanes and not value.expr.type.lanes else value.expr
        return Value(e, element, value.constant and not self._dialect.untyped_constants, is_scalar)

    def _note_literal(self, number: Value, type: Type | None) -> None:
        """A number that C++ computed may not fit the type of the literal that is made of it."""
        e = number.expr
        if (
            self.mode.checks
            and not self.mode.folds
            and number.type is None
            and e.type == INT
            and type
            and type.wraps
        ):
            low, high = value_range(e, self.numbers.ranges)
            if e.args and not (type.lowest <= low and high <= type.highest):
                self.literals[MachineValue(e, type)] = None

    def _as_type(self, type: Type, value: Value) -> Value:
        """A C++ number, converted to a C++ type."""
        e = value.expr
        if type.is_float:
            if self.model.exact_floats:
                return Value(e if e.type.kind == "real" else self._as_real(e, type), None, value.constant)
            return Value(_rounded(e, type), type, value.constant)
        if e.type.kind == "real" or e.type.is_float:
            e = self.analyses.whole_part(e) if e.type.kind == "real" else cast(INT, cast(type, _unwidened(e)))
            return Value(e, None, value.constant)
        if self.model.has_bits:
            return Value(wrapped_to(type, as_number(value).expr), None, value.constant)
        return Value(self.numbers.as_type(as_number(value).expr, type), None, value.constant)

    def _as_real(self, whole: Expr, type: Type) -> Expr:
        """A float holds every integer only up to the size of its significand."""
        exact = 1 << (53 if type.bits == 64 else 24)
        low, high = value_range(whole, self.numbers.ranges)
        may_round = self.is_by_hand and self._dialect.fast_maths and self.mode.is_run
        if max(-low, high) > exact and not may_round:
            if self.is_by_hand:
                raise NotReal(f"cannot read the rounding of an integer to {type}")
            return self.analyses.nearest_float(whole, exact)
        return literal(whole.value, REAL) if whole.op == "lit" else cast(REAL, whole)

    def _convert(self, op: str, type: Type, value: Value) -> Value:
        if value.type is None or value.type == type:
            return typed(value, type, self.model)
        return self._converted(op, type, value)._replace(is_scalar=value.is_scalar)

    def _lossless(self, type: Type, value: Value) -> Value:
        """Of a real, an integer is only told apart by `holds`, which says that the two are equal."""
        if value.expr.type.kind != "real" or type.is_float:
            return self._convert("cast", type, value)
        whole = self.analyses.as_integer(value.expr, self.model.of(type))
        return Value(whole, type, value.constant, value.is_scalar)

    def _converted(self, op: str, type: Type, value: Value) -> Value:
        assert value.type
        e, target = value.expr, self.model.of(type)
        if op == "satcast":
            return Value(call("satcast", saturating_cast(type, e), e), type, value.constant)
        if e.type.kind == target.kind == "real":
            return Value(e, type, value.constant)
        if e.type.kind == "real" or (e.type.is_float and target.kind == "real"):
            raise NotReal(f"cannot read `a cast from {value.type} to {type}`")
        if e.type.is_float and target.is_float:
            return Value(_rounded(e, target), type, value.constant)
        if target == INT and not (type.lowest <= value.type.lowest and value.type.highest <= type.highest):
            e = cast(type, e)
        if target == BOOL and self._dialect.untyped_constants:
            e = cast(BIT, e)
        if target.kind == "real":
            e = cast(INT, e)
        e = cast(target, e)
        return Value(e if e.has_vectors else fold(e), type, value.constant)


def _rounded(e: Expr, type: Type) -> Expr:
    return literal(format_of(type).round(e.value), type) if e.op == "lit" else cast(type, _unwidened(e))


def _unwidened(e: Expr) -> Expr:
    """A float that has been widened is still the same number."""
    while (
        e.op == "cast" and e.args[0].type.is_float and e.type.is_float and e.type.bits > e.args[0].type.bits
    ):
        e = e.args[0]
    return e


@lru_cache(maxsize=64)
def _skippable(lhs: Term) -> frozenset[Term]:
    def always(term: Term) -> set[Term]:
        parts = term.args[:1] if term.op == "if_then_else" else term.args
        return {term} if term.op == "var" else set[Term]().union(*map(always, parts))

    return frozenset({v for v in terms.variables(lhs) if v.op == "var"} - always(lhs))


def plural(lanes: Lanes | None) -> Lanes | None:
    return None if lanes == ONE_LANE else lanes


def answer(truth: bool) -> Value:
    return Value(TRUE if truth else FALSE, BOOL, True)
