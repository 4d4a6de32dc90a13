"""Turns terms into expressions, at one typing of a rule's left side."""

from verifier.frontends.patterns import terms
from verifier.frontends.patterns.analyses import Analyses
from verifier.frontends.patterns.arithmetic import (
    Model,
    Value,
    aligned,
    as_number,
    is_exact_literal,
    limit,
    number,
    operate,
    stretched,
    typed,
    unified,
)
from verifier.frontends.patterns.dialect import Dialect, assumes_no_overflow
from verifier.frontends.patterns.elements import ARITHMETIC, Typing, type_value, unsupported
from verifier.frontends.patterns.lanes import LaneCounts, LaneMismatch
from verifier.frontends.patterns.terms import ROOT, Term
from verifier.ir.expr import (
    COMPARISONS,
    FALSE,
    TRUE,
    Expr,
    any_of,
    apply,
    between,
    broadcast,
    call,
    cast,
    lanes_expr,
    negation,
    ramp,
    rebuilder,
    variable,
)
from verifier.ir.rule import MachineValue
from verifier.ir.types import BOOL, INT, ONE_LANE, Lanes, Type
from verifier.semantics.derived import saturating_cast
from verifier.semantics.evaluate import fold

_LANE_WISE = ARITHMETIC | COMPARISONS | {"bitand", "bitor", "bitxor", "shl", "shr"}
_OVERFLOW: Term = ("overflow",)
_AT_MOST_ONE_BIT = (0, *(1 << k for k in range(63)), -(1 << 63))
_CAN_OVERFLOW = frozenset(
    {"add", "sub", "mul", "neg", "shl", "ramp", "reduce", "totaldiv", "truncdiv", "floordiv"}
)


class Builder:
    """Without `lanes`, the rule works lane by lane. It is built at scalars, which may stand for `vectors`."""

    def __init__(
        self,
        lhs: Term,
        typing: Typing,
        lanes: LaneCounts | None,
        vectors: bool,
        dialect: Dialect,
        model: Model,
    ) -> None:
        self._lhs, self._typing, self._lanes, self._vectors = lhs, typing, lanes, vectors
        self._dialect, self.model = dialect, model
        self._counts = lanes.counts() if lanes else {}
        self._marks_overflow = _OVERFLOW in lhs
        self.analyses = Analyses()
        # The values built so far that could leave their machine type, with whether each is a constant.
        self.unchecked: list[tuple[MachineValue, bool]] = []
        # Whether an overflow makes a wrapping signed value undefined.
        self.trap_overflow = False

    def value(self, term: Term) -> Value:
        op = term[0]
        if op in terms.VARIABLES:
            value = self._variable(term)
        elif op == "lit":
            return number(term[1])
        elif op in _LANE_WISE:
            value = self._lane_wise(term)
        elif op in terms.VECTOR_OPS:
            value = self._vector(term)
        else:
            return self._other(term)
        kind = value.expr.type.kind
        if (
            self.trap_overflow
            and op in ("add", "sub", "mul", "ramp")
            and assumes_no_overflow(value.expr.type)
        ):
            return value._replace(expr=_without_overflow(value.expr))
        if value.type and kind in ("int", "real") and (op in _CAN_OVERFLOW or op in terms.VARIABLES):
            self.unchecked.append((MachineValue(value.expr, value.type), value.constant))
        return value

    def side(self, term: Term) -> Expr:
        """The term at the root's type."""
        value = typed(
            self.value(_OVERFLOW if self._is_overflow(term) else term), self._typing[ROOT], self.model
        )
        if value.type != self._typing[ROOT]:
            raise unsupported(
                ("opaque", f"{terms.show(term)}, which is {value.type} and not {self._typing[ROOT]}")
            )
        lanes = self._lanes_of(ROOT)
        if lanes and not value.expr.type.lanes and not value.constant:
            raise LaneMismatch(lanes, ONE_LANE)
        return stretched(value, lanes)

    def _is_overflow(self, term: Term) -> bool:
        """Whatever has Halide's mark of an overflow in it has that one value."""
        if not self._marks_overflow:
            return False
        operands = {("operand", k): part for k, part in enumerate(terms.parts(self._lhs))}
        return terms.contains(terms.replaced(term, operands), "overflow")

    def truth(self, term: Term) -> Value:
        value = self.value(term)
        if value.expr.op == "lit":
            return _answer(bool(value.expr.value))
        if value.type not in (None, BOOL):
            raise unsupported(("opaque", f"{terms.show(term)}, which is {value.type}, as a condition"))
        return typed(value, BOOL, self.model)

    def _lanes_of(self, term: Term) -> Lanes | None:
        return _plural(self._lanes.of(term)) if self._lanes else None

    def _variable(self, term: Term) -> Value:
        if term in self._counts:
            return Value(lanes_expr(self._counts[term]), None, True)
        if term in self._typing:
            type = self._typing[term]
            return Value(
                variable(term[1], self.model.of(type).with_lanes(self._lanes_of(term))),
                type,
                term[0] != "var",
            )
        if term[0] == "const" and term in terms.variables(self._lhs):
            # The start or the stride of a slice.
            return Value(variable(term[1], INT), None, True)
        raise unsupported(("opaque", f"{term[1]}, which the left side does not bind"))

    def _lane_wise(self, term: Term) -> Value:
        match term:
            case ("eq", ("bitand", x, ("sub", y, ("lit", 1))), ("lit", 0)) if (
                x == y and self.value(x).type is None
            ):
                # The test for a power of two, which as a list needs no bits.
                tested = self.value(x)
                listed = any_of(apply("eq", tested.expr, number(power).expr) for power in _AT_MOST_ONE_BIT)
                return Value(call("at_most_one_bit", listed, tested.expr), BOOL, tested.constant)
        operands = [self.value(operand) for operand in term[1:]]
        value = operate(term[0], operands, self.model)
        e = value.expr
        return value._replace(expr=fold(e)) if value.type in (None, BOOL) and not e.has_vectors else value

    def _count(self, term: Term) -> Lanes:
        count = self._lanes.count(term) if self._lanes else None
        if count is None:
            raise unsupported(("opaque", f"{terms.show(term)} as a lane count"))
        return count

    def _vector(self, term: Term) -> Value:
        op, count = term[0], self._count(term[-1])
        first = self.value(term[2 if op == "reduce" else 1])
        e = first.expr
        if op == "broadcast":
            return first if count == ONE_LANE else first._replace(expr=broadcast(e, count))
        if op == "ramp":
            values, type = unified([first, self.value(term[2])], self.model)
            base, stride = aligned(values)
            return Value(base if count == ONE_LANE else ramp(base, stride, count), type, False)
        if op != "slice" and e.type.lane_count.over(count) is None:
            raise LaneMismatch(e.type.lane_count, count, multiple=True)
        if not e.type.lanes:
            e = broadcast(e, ONE_LANE)
        if op == "transpose":
            return first._replace(expr=Expr("transpose", e.type, (e,), count))
        if op == "reduce":
            return Value(Expr("reduce", e.type.with_lanes(_plural(count)), (e,), term[1]), first.type, False)
        start, stride = (as_number(self.value(part)).expr for part in term[2:4])
        return Value(Expr("slice", e.type.with_lanes(_plural(count)), (e, start, stride)), first.type, False)

    def _other(self, term: Term) -> Value:
        match term:
            case ("root",):
                return self.value(self._lhs)
            case ("operand", position):
                operand = terms.parts(self._lhs)[position + (self._lhs[0] == "cast")]
                return typed(self.value(operand), self._typing[term], self.model)
            case ("host" | "fold", x) | ("marked", _, x):
                return self.value(x)
            case ("number", x):
                return as_number(self.value(x))
            case ("like", x, model_of):
                return typed(self.value(x), self._type_of(model_of), self.model)
            case ("and" | "or" | "not" as op, *operands):
                return self._logic(op, [self.truth(operand) for operand in operands])
            case ("select", condition, *arms):
                return self._select(self.truth(condition), arms)
            case ("cast" | "satcast" as op, type, x):
                value = self.value(x)
                if type[:2] == ("with", "lanes") and self._lanes and value.expr.type.lanes:
                    stretched(value, _plural(self._lanes.of_type(type)))
                return self._convert(op, self.type(type), value)
            case ("intrinsic", name, *operands) if self._dialect.intrinsics:
                values = [self.value(operand) for operand in operands]
                type = next((v.type for v in values if v.type), self._typing[ROOT])
                e = self._dialect.intrinsics.meaning(
                    name, aligned([typed(v, type, self.model) for v in values])
                )
                return Value(e, e.type.element, all(v.constant for v in values))
            case ("overflow",):
                type = self._typing[ROOT]
                return Value(variable("overflow", self.model.of(type)), type, True)
            case ("limit", which, type):
                return limit(which, self.type(type), self.model)
        return self._question(term)

    def _logic(self, op: str, operands: list[Value]) -> Value:
        first, *rest = aligned(operands)
        e = apply("not", first) if op == "not" else first
        for operand in rest:
            e = apply(op, e, operand)
        return Value(e, BOOL, all(operand.constant for operand in operands))

    def _select(self, condition: Value, arms: list[Term]) -> Value:
        if condition.expr.op == "lit" and len(arms) == 2 and not self._in_pattern(arms):
            return self.value(arms[0 if condition.expr.value else 1])
        values, type = unified([self.value(arm) for arm in arms], self.model)
        values.insert(0, condition)
        return Value(apply("select", *aligned(values)), type, all(v.constant for v in values))

    def _in_pattern(self, arms: list[Term]) -> bool:
        return self._lhs[0] == "select" and list(self._lhs[2:]) == arms

    def _convert(self, op: str, type: Type, value: Value) -> Value:
        if value.type is None or value.type == type:
            return typed(value, type, self.model)
        e, target = value.expr, self.model.of(type)
        if op == "satcast":
            return Value(call("satcast", saturating_cast(type, e), e), type, value.constant)
        if e.type.kind == "real" or (e.type.is_float and target.kind == "real"):
            raise unsupported(("opaque", f"a cast from {value.type} to {type}"))
        if target == INT and not (type.lowest <= value.type.lowest and value.type.highest <= type.highest):
            e = cast(type, e)
        if target.kind == "real":
            e = cast(INT, e)
        e = cast(target, e)
        return Value(e if e.has_vectors else fold(e), type, value.constant)

    def type(self, term: Term) -> Type:
        return type_value(term, self._type_of)

    def _type_of(self, term: Term) -> Type:
        type = self._typing.get(term) or self.value(term).type
        if type is None:
            raise unsupported(("opaque", f"the type of {terms.show(term)}"))
        return type

    def _question(self, term: Term) -> Value:
        match term:
            case ("is", kinds, type):
                return _answer(self.type(type).kind in kinds.split())
            case ("bits", type):
                return number(self.type(type).bits)
            case ("lanes", type) if self._lanes or not self._vectors:
                return Value(lanes_expr(self._count(term) if self._lanes else ONE_LANE), None, True)
            case ("scalar", type):
                if not self._lanes:
                    return _answer(not self._vectors)
                return self._scalar(self._count(("lanes", type)))
            case ("holds", type, ("typeof" | "type" | "with", *_) as other):
                outer, inner = self.type(type), self.type(other)
                return _answer(
                    not inner.is_float and outer.lowest <= inner.lowest and inner.highest <= outer.highest
                )
            case ("holds", type, x):
                outer, inner, value = self.type(type), self._type_of(x), self.value(x)
                low, high = max(outer.lowest, inner.lowest), min(outer.highest, inner.highest)
                return Value(between(low, value.expr, high), BOOL, value.constant)
            case ("equal", a, b):
                return self._equal(self.value(a), self.value(b))
            case ("at limit", which, x):
                value = self.value(x)
                if value.expr.type.kind == "real":
                    return _answer(False)
                return operate("eq", [value, limit(which, self._type_of(x), self.model)], self.model)
            case ("overflows", x):
                return Value(self.overflows(x), BOOL, True)
            case ("analysis", field, x) if not self._type_of(x).is_float:
                return Value(self.analyses.field(field, as_number(self.value(x)).expr), None, False)
            case ("common divisor", a, b):
                return Value(
                    self.analyses.common_divisor(self.value(a).expr, self.value(b).expr), None, False
                )
            case ("proves", condition) if not (holds := self.truth(condition).expr).type.lanes:
                return Value(self.analyses.proof_of(holds), BOOL, False)
        raise unsupported(term)

    def _scalar(self, lanes: Lanes) -> Value:
        assert self._lanes
        if lanes.factor > 1 or any(lanes.over(count) for count in self._lanes.repeats()):
            return _answer(False)
        return Value(fold(apply("eq", lanes_expr(lanes), lanes_expr(ONE_LANE))), BOOL, True)

    def _equal(self, a: Value, b: Value) -> Value:
        type = a.type or b.type
        if type and (
            b.type not in (None, type) or not (is_exact_literal(a, type) and is_exact_literal(b, type))
        ):
            return _answer(False)
        return operate("eq", [a, b], self.model)

    def overflows(self, term: Term) -> Expr:
        """Whether folding the constants of `term` overflows a type that is assumed not to."""
        exact = Builder(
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


def _without_overflow(e: Expr) -> Expr:
    wide = Type("i", 2 * e.type.bits)
    exact = Expr(e.op, wide.with_lanes(e.type.lanes), tuple([cast(wide, arg) for arg in e.args]))
    return call("no_overflow", apply("require", apply("eq", exact, cast(wide, e)), e), e)


def _plural(lanes: Lanes | None) -> Lanes | None:
    return None if lanes == ONE_LANE else lanes


def _answer(truth: bool) -> Value:
    return Value(TRUE if truth else FALSE, BOOL, True)
