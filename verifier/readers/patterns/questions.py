"""What a guard asks of types, constants and analyses."""

from ...ir.expr import Expr, any_of, apply, between, cast, lanes_expr, negation, rebuilder, variable
from ...ir.types import BOOL, INT, ONE_LANE, REAL, Lanes, Type
from ...semantics.evaluate import fold
from . import terms
from .arithmetic import IllTyped, Value, as_number, is_exact_literal, limit, number, operate, typed
from .elements import unsupported
from .leaves import Leaves, answer
from .terms import Term


class Questions(Leaves):
    def truth(self, term: Term) -> Value:
        value = self.value(term)
        if value.expr.op == "lit" and not (self.mode.checks and value.type not in (None, BOOL)):
            return answer(bool(value.expr.value))._replace(is_scalar=value.is_scalar)
        if value.type not in (None, BOOL):
            raise IllTyped(f"{terms.show(term)} is {value.type}, and is used as a condition")
        return typed(value, BOOL, self.model)

    def claim(self, term: Term) -> Expr:
        """What an analysis has proved. It does not evaluate anything."""
        with self.within(is_lazy=True, checks=False):
            return self.truth(term).expr

    def _question(self, term: Term) -> Value:
        match term.op, term.args:
            case "is", (type,):
                return answer(self.type(type).kind in term.name.split())
            case "code", (type,):
                kind, table = self.type(type).kind, terms.kinds_of_code(term.name)
                return number(next(k for k, kinds in table.items() if kind in kinds.split()))
            case "same type", (a, b):
                return self._same_type(a, b) if self.type(a) == self.type(b) else answer(False)
            case "same", (a, b):
                p, q = self.value(a), self.value(b)
                if p.type != q.type or p.expr.type != q.expr.type:
                    return answer(p.type == q.type)
                return Value(apply("same" if p.expr.type.is_float else "eq", p.expr, q.expr), BOOL, False)
            case "is constant", (x,):
                return (
                    answer(True)
                    if self.is_literal(x)
                    else Value(variable(f"is_const({terms.show(x)})", BOOL), BOOL, False)
                )
            case "bits", (type,):
                return number(self.type(type).bits)
            case "lanes", (type,) if self._lanes or not self._vectors:
                return Value(lanes_expr(self._count(term) if self._lanes else ONE_LANE), None, True)
            case "scalar", (type,) if self._has_more_lanes(type):
                return answer(False)
            case "scalar", (type,):
                lanes, is_scalar = self._lanes_of_type(type)
                return (
                    self._scalar(lanes or ONE_LANE) if self._lanes else answer(is_scalar or not self._vectors)
                )
            case "holds", (type, other) if other.op in terms.TYPES:
                outer, inner = self.type(type), self.type(other)
                return answer(_can_represent(outer, inner))
            case "holds", (type, Term("lossless", (_, x)) as converted):
                value = self.value(x)
                if value.expr.type.kind != "real":
                    return self._holds(self.type(type), value, term)
                whole = self.value(converted).expr
                same = whole if whole.type.kind == "real" else cast(REAL, cast(INT, whole))
                return Value(apply("eq", same, value.expr), BOOL, value.constant)
            case "holds", (type, x):
                return self._holds(self.type(type), self.value(x), term)
            case "equal", (a, b):
                return self._equal(self.value(a), self.value(b))
            case "at limit", (x,):
                value = self.value(x)
                if value.expr.type.kind == "real":
                    return answer(False)
                return operate("eq", [value, limit(term.name, self._type_of(x), self.model)], self.model)
            case "overflows", (x,):
                return Value(self.overflows(x), BOOL, True)
            case "analysis", (x,) if term.number:
                with self.within(checks=False):
                    subject = as_number(self.value(x)).expr
                if subject.type.kind != "int":
                    raise unsupported(term)
                found = self.analyses.derived(term.name, subject, int(term.number))
                return Value(found, BOOL if found.type == BOOL else None, False)
            case "analysis", (x,) if not self._type_of(x).is_float:
                with self.within(checks=False):
                    subject = as_number(self.value(x)).expr
                return Value(self.analyses.field(term.name, subject, self._type_of(x)), None, False)
            case "common divisor", (a, b):
                return Value(
                    self.analyses.common_divisor(self.value(a).expr, self.value(b).expr), None, False
                )
            case "proves", (condition,) if not (holds := self.claim(condition)).type.lanes:
                return Value(self.analyses.proof_of(holds), BOOL, False)
        raise unsupported(term)

    def _has_more_lanes(self, type: Term) -> bool:
        """Of the two sides of a reinterpretation, the one with narrower elements is a vector."""
        if not terms.contains(self._lhs, "reinterpret"):
            return False
        sides = [terms.ROOT, *terms.by_operand([None])]
        if self._lhs.op != "reinterpret" or type.op != "typeof" or type.args[0] not in sides:
            raise unsupported(type)
        return self.type(type).bits < max(self._typing[side].bits for side in sides)

    def _holds(self, outer: Type, value: Value, term: Term) -> Value:
        inner = value.type or outer
        if outer.is_float or inner.is_float or value.expr.type.kind == "real":
            raise unsupported(term)
        low, high = max(outer.lowest, inner.lowest), min(outer.highest, inner.highest)
        number = as_number(value).expr if inner == BOOL else value.expr
        return Value(between(low, number, high), BOOL, value.constant)

    def _same_type(self, a: Term, b: Term) -> Value:
        (first, is_scalar), (second, is_other_scalar) = map(self._lanes_of_type, (a, b))
        if not self._lanes:
            return answer(not self._vectors or is_scalar == is_other_scalar)
        counts = [lanes_expr(lanes or ONE_LANE) for lanes in (first, second)]
        return answer(True) if first == second else Value(fold(apply("eq", *counts)), BOOL, True)

    def _scalar(self, lanes: Lanes) -> Value:
        assert self._lanes
        if lanes.factor > 1 or any(lanes.over(count) for count in self._lanes.repeats()):
            return answer(False)
        return Value(fold(apply("eq", lanes_expr(lanes), lanes_expr(ONE_LANE))), BOOL, True)

    def _equal(self, a: Value, b: Value) -> Value:
        type = a.type or b.type
        if type and (
            b.type not in (None, type)
            or (type.is_float and not self._dialect.untyped_constants and None in (a.type, b.type))
            or not (is_exact_literal(a, type) and is_exact_literal(b, type))
        ):
            return answer(False)
        return operate("eq", [a, b], self.model)

    def overflows(self, term: Term) -> Expr:
        """Whether folding the constants of `term` overflows a type that is assumed not to."""
        exact = type(self)(
            self._lhs,
            self._typing,
            self._lanes,
            self._vectors,
            self._dialect,
            self.model._replace(exact_signed=True),
        )
        exact.value(term)
        computed = [v for v, constant in exact.unchecked if constant and v.type.wraps and v.expr.op != "var"]
        result = any_of(negation(between(v.type.lowest, v.expr, v.type.highest)) for v in computed)
        if self.model.exact_signed:
            return result
        wrapping = {
            v.expr: cast(INT, variable(v.expr.value, v.type))
            for v, _ in exact.unchecked
            if v.expr.op == "var" and v.type.wraps
        }
        return rebuilder(lambda e: e, wrapping)(result)


def _can_represent(outer: Type, inner: Type) -> bool:
    if outer.is_float:
        return inner == outer or (outer.kind == "f" and inner.bits <= outer.bits // 2)
    return not inner.is_float and outer.lowest <= inner.lowest and inner.highest <= outer.highest
