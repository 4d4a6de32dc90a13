"""Turns terms into expressions, at one typing of a rule's left side."""

import math
from collections.abc import Sequence

from ...ir.expr import COMPARISONS, Expr, any_of, apply, broadcast, call, cast, literal, nodes, ramp, variable
from ...ir.rule import MachineValue
from ...ir.types import BOOL, ONE_LANE, Type
from ...semantics.evaluate import evaluate, fold
from ...semantics.table import OPERATORS
from . import terms
from .arithmetic import (
    IllTyped,
    Value,
    aligned,
    are_scalars,
    as_number,
    limit,
    number,
    operate,
    stretched,
    typed,
    unified,
)
from .bit_vectors import ON_WORDS, on_words
from .elements import ARITHMETIC, unsupported
from .folding import folded, narrowed
from .lanes import LaneMismatch
from .leaves import OVERFLOW, plural
from .questions import Questions
from .terms import ROOT, Op, Term, make, opaque

_LANE_WISE = ARITHMETIC | COMPARISONS | {"div"}
_DOUBLE = Type("f", 64)
_AT_MOST_ONE_BIT = (0, *(1 << k for k in range(63)), -(1 << 63))
_CAN_OVERFLOW = frozenset[Op](
    {"add", "sub", "mul", "neg", "abs", "shl", "ramp", "reduce", "totaldiv", "truncdiv", "floordiv"}
)


class ExprBuilder(Questions):
    def value(self, term: Term) -> Value:
        op = term.op
        if op in terms.VARIABLES:
            value = self._variable(term)
        elif op == "lit":
            is_infinite = abs(term.number) == math.inf and not self.model.exact_floats
            return Value(literal(term.number, _DOUBLE), None, True) if is_infinite else number(term.number)
        elif op in _LANE_WISE:
            value = self._lane_wise(term)
        elif op in terms.VECTOR_OPS:
            value = self._vector(term)
        else:
            return self._other(term)
        return self._noted(op, value)

    def _noted(self, op: Op, value: Value) -> Value:
        kind = value.expr.type.kind
        if self.trap_overflow and op in ("add", "sub", "mul", "ramp") and value.expr.type.is_wide_signed:
            return value._replace(expr=_without_overflow(value.expr))
        if value.expr.op == "require" and op in terms.VARIABLES:
            self._noted(op, value._replace(expr=value.expr.args[1]))
            return value
        if value.type and kind == "int" and op in terms.VARIABLES:
            self.numbers.ranges[value.expr] = (value.type.lowest, value.type.highest)
        if value.type and kind in ("int", "real") and (op in _CAN_OVERFLOW or op in terms.VARIABLES):
            self.unchecked.append((MachineValue(value.expr, value.type), value.constant))
        return value

    def left(self) -> Expr:
        with self.within(in_left=True, is_run=True):
            return self._side(self._lhs)

    def right(self, term: Term) -> Expr:
        """Raises IllTyped or LaneMismatch if it cannot be built, or cannot replace the left side."""
        with self.within(checks=True, is_run=True):
            return self._side(term)

    def _side(self, term: Term) -> Expr:
        root = self._typing[ROOT]
        value = given = self.value(OVERFLOW if self._is_overflow(term) else term)
        if (value := typed(value, root, self.model)).type != root:
            raise IllTyped(f"it is {value.type}, and replaces {root}")
        lanes = self._lanes_of(ROOT)
        if self.mode.checks and self._vectors and value.is_scalar:
            raise IllTyped("it is a scalar, and replaces a vector")
        if self._has_own_lanes(given) and (value.expr.type.lanes or None) != lanes:
            raise LaneMismatch(lanes or ONE_LANE, value.expr.type.lane_count)
        return stretched(value, lanes)

    def _has_own_lanes(self, value: Value) -> bool:
        """False for a constant that takes the lanes of what it meets."""
        is_elastic = value.constant and self._dialect.untyped_constants and not value.keeps_lanes
        return value.type is not None and not is_elastic

    def _agreeing(self, operands: Sequence[Term], is_loose: bool = False) -> list[Value]:
        values = [self.value(operand) for operand in operands]
        for value in values:
            self._note_literal(value, next((v.type for v in values if v.type), None))
        if is_loose:
            return self._promoted(values)
        self._check_alike(values)
        return values

    def _check_alike(self, values: list[Value]) -> None:
        if not self.mode.checks or self.mode.folds:
            return
        if len(types := {v.type for v in values if v.type}) > 1 and not (
            self._dialect.untyped_constants and all(v.constant for v in values)
        ):
            raise IllTyped(f"operands have different types, {' and '.join(sorted(map(str, types)))}")
        sized = [] if self._dialect.broadcasts else [v for v in values if self._has_own_lanes(v)]
        if self._vectors and len({v.is_scalar for v in sized}) > 1:
            raise IllTyped("one operand is a scalar, and another a vector")
        if len(counts := list(dict.fromkeys(v.expr.type.lane_count for v in sized))) > 1:
            raise LaneMismatch(counts[0], counts[1])

    def _promoted(self, values: list[Value]) -> list[Value]:
        """An operator function widens the narrower of two operands."""
        types = {v.type for v in values if v.type}
        if len(types) < 2:
            return values
        widest = max(types, key=lambda type: (type.is_float, type.bits))
        if not all(type.kind == widest.kind or (widest.is_float and type.wraps) for type in types):
            raise unsupported(opaque(f"an operator on {' and '.join(sorted(map(str, types)))}"))
        return [self._convert("cast", widest, v) for v in values]

    def _is_overflow(self, term: Term) -> bool:
        """Whatever has Halide's mark of an overflow in it has that one value."""
        if not self._marks_overflow:
            return False
        return terms.contains(terms.replaced(term, terms.by_operand(self._lhs.args)), "overflow")

    def _lane_wise(self, term: Term, is_loose: bool = False) -> Value:
        if (x := _tested_for_one_bit(term)) and (tested := self.value(x)).type is None:
            # The test for a power of two, which as a list needs no bits.
            listed = any_of(apply("eq", tested.expr, number(power).expr) for power in _AT_MOST_ONE_BIT)
            return Value(call("at_most_one_bit", listed, tested.expr), BOOL, tested.constant)
        operands = self._agreeing(term.args, is_loose)
        if self.mode.folds and (wide := folded(term.op, operands)):
            return wide
        if self.model.has_bits and term.op in ON_WORDS and not any(v.type for v in operands):
            return on_words(term.op, operands, None)
        value = operate(term.op, operands, self.model)
        e = value.expr
        return value._replace(expr=fold(e)) if value.type in (None, BOOL) and not e.has_vectors else value

    def _vector(self, term: Term) -> Value:
        op, count = term.op, self._count(term.args[-1])
        first = self.value(term.args[-2 if op == "reduce" else 0])
        e = first.expr
        if op == "broadcast":
            if e.type.lanes and not self._dialect.nested_vectors:
                raise IllTyped("a vector is broadcast")
            return first if count == ONE_LANE else first._replace(expr=broadcast(e, count))
        if op == "ramp":
            values, type = unified(self._agreeing(term.args[:2]), self.model)
            base, stride = aligned(values)
            return Value(base if count == ONE_LANE else ramp(base, stride, count), type, False)
        if op != "slice" and e.type.lane_count.over(count) is None:
            raise LaneMismatch(e.type.lane_count, count, multiple=True)
        if not e.type.lanes:
            e = broadcast(e, ONE_LANE)
        if op == "transpose":
            return first._replace(expr=Expr("transpose", e.type, (e,), count))
        if op == "reduce":
            return Value(Expr("reduce", e.type.with_lanes(plural(count)), (e,), term.name), first.type, False)
        start, stride = (as_number(self.value(part)).expr for part in term.args[1:3])
        return Value(Expr("slice", e.type.with_lanes(plural(count)), (e, start, stride)), first.type, False)

    def _other(self, term: Term) -> Value:
        op, args, name, _ = term
        match op:
            case "root":
                with self.within(checks=False, folds=False):
                    return self.value(self._lhs)
            case "operand":
                with self.within(checks=False, folds=False):
                    return typed(self.value(self._operand(term)), self._typing[term], self.model)
            case "as" | "marked":
                return self.value(args[-1])
            case "host" | "fold":
                with self.within(folds=op == "fold"):
                    return narrowed(self.value(*args)) if op == "fold" else self.value(*args)
            case "loosely":
                (x,) = args
                if x.op in _LANE_WISE:
                    return self._noted(x.op, self._lane_wise(x, is_loose=True))
                return self._logic(x.op, x.args, True) if x.op in ("and", "or") else self.value(x)
            case "number":
                with self.within(checks=False):
                    value = self.value(*args)
                while value.constant and value.expr.op == "broadcast":
                    value = value._replace(expr=value.expr.args[0])
                value = as_number(value)
                is_double = value.constant and value.expr.type.is_float
                return self._as_type(_DOUBLE, value) if is_double else value
            case "wrapped":
                if args[0].op in ON_WORDS and (self.model.has_bits or args[0].op not in _LANE_WISE):
                    return on_words(args[0].op, [self.value(part) for part in args[0].args], term.type)
                return self._as_type(term.type, self.value(*args))
            case "floor":
                return operate(op, [self.value(*args)], self.model)
            case "like":
                return self._made(make("typeof", args[1]), args[0])
            case "made":
                return self._made(*args)
            case "and" | "or" | "not":
                return self._logic(op, args)
            case "select" | "choice" | "if_then_else":
                return self._select(op, args[0], args[1:])
            case "anything":
                value = self.value(*args)
                return value._replace(expr=variable(name, value.expr.type), constant=False)
            case "any number":
                return Value(self.analyses.within(name, args[0].type), None, False)
            case "maybe" if term != terms.MAYBE:
                return Value(variable(name, BOOL), BOOL, False)
            case "undefined":
                raise IllTyped("it is an undefined expression")
            case "cast" | "satcast":
                value = narrowed(self.value(args[1]))
                if args[0].op == "with lanes" and self._lanes and value.expr.type.lanes:
                    stretched(value, plural(self._lanes.of_type(args[0])))
                return self._convert(op, self.type(args[0]), value)
            case "reinterpret":
                type, value = self.type(args[0]), self.value(args[1])
                source = value.type or type
                if source != type and not (source.wraps and type.wraps and source.bits == type.bits):
                    raise unsupported(opaque(f"{source} reinterpreted as {type}"))
                return self._convert("cast", type, value)
            case "lossless":
                return self._lossless(self.type(args[0]), self.value(args[1]))
            case "intrinsic" if intrinsics := self._dialect.intrinsics:
                values = [narrowed(self.value(operand)) for operand in args]
                type = next((v.type for v in values if v.type), self._typing[ROOT])
                e = intrinsics.meaning(name, aligned([typed(v, type, self.model) for v in values]))
                type = intrinsics.float_type(name, type) if e.type.kind == "real" else e.type.element
                return Value(e, type, all(v.constant for v in values))
            case "overflow":
                type = self._typing[ROOT]
                return Value(variable("overflow", self.model.of(type)), type, True)
            case "limit":
                return limit(name, self.type(*args), self.model)
        return self._question(term)

    def _logic(self, op: Op, parts: Sequence[Term], is_loose: bool = False) -> Value:
        operands = [self.truth(part) for part in parts]
        if not is_loose:
            self._check_alike(operands)
        first, *rest = aligned(operands)
        e = apply("not", first) if op == "not" else first
        for operand in rest:
            e = self._strictly(apply(op, e, operand), [operand])
        if all(part.op == "lit" for part in (first, *rest)):
            e = literal(evaluate(e, {}), BOOL)
        return Value(e, BOOL, all(operand.constant for operand in operands), are_scalars(operands))

    def _select(self, op: Op, test: Term, arms: tuple[Term, ...]) -> Value:
        with self.within(
            checks=self.mode.checks and op != "choice", is_run=self.mode.is_run and op != "choice"
        ):
            condition = self.truth(test)
        is_strict = op == "select" and self._dialect.is_strict
        if condition.expr.op == "lit" and not is_strict and not self._in_pattern(arms):
            return self.value(arms[0 if condition.expr.value else 1])
        with self.within(is_lazy=self.mode.is_lazy or op != "select"):
            values = self._agreeing(arms, op == "if_then_else")
        values, type = unified(values, self.model)
        exprs = aligned([condition, *values])
        e = self._strictly(apply("select", *exprs), exprs[1:]) if is_strict else apply("select", *exprs)
        return Value(e, type, all(v.constant for v in (condition, *values)), are_scalars(values))

    def _strictly(self, e: Expr, skippable: list[Expr]) -> Expr:
        """It is undefined if an operand is, although the IR's operator would skip that one."""
        if not self._dialect.is_strict or not (self.mode.in_left or self.mode.checks):
            return e
        partial = [p for p in nodes(*skippable) if _may_be_undefined(p) and p not in self.evaluated]
        if self.mode.in_left:
            self.evaluated.update(dict.fromkeys([] if self.mode.is_lazy else partial))
            return e
        for operand in (operand for operand in skippable if not set(partial).isdisjoint(nodes(operand))):
            e = apply("require", apply("same" if operand.type.is_float else "eq", operand, operand), e)
        return e

    def _in_pattern(self, arms: tuple[Term, ...]) -> bool:
        return self._lhs.op == "select" and self._lhs.args[1:] == arms


def _tested_for_one_bit(term: Term) -> Term | None:
    """The x of `(x & (x - 1)) == 0`."""
    if term.op != "eq" or term.args[0].op != "bitand":
        return None
    x = term.args[0].args[0]
    usual = make("eq", make("bitand", x, make("sub", x, terms.TRUE)), terms.FALSE)
    return x if terms.as_written(term) == usual else None


def _without_overflow(e: Expr) -> Expr:
    wide = Type("i", 2 * e.type.bits)
    exact = Expr(e.op, wide.with_lanes(e.type.lanes), tuple([cast(wide, arg) for arg in e.args]))
    return call("no_overflow", apply("require", apply("eq", exact, cast(wide, e)), e), e)


def _may_be_undefined(e: Expr) -> bool:
    operator = OPERATORS.get(e.op)
    is_safe = (
        len(e.args) == 2 and e.args[1].op == "lit" and e.args[1].value > 0 and e.op not in ("shl", "shr")
    )
    return e.op == "require" or bool(operator and operator.domain and not is_safe and not e.type.is_float)
