"""Turns terms into expressions, at one typing of a rule's left side."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from verifier.frontends.patterns import terms
from verifier.frontends.patterns.analyses import Analyses
from verifier.frontends.patterns.arithmetic import (
    IllTyped,
    Model,
    Value,
    aligned,
    are_scalars,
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
from verifier.frontends.patterns.folding import folded, narrowed
from verifier.frontends.patterns.lanes import LaneCounts, LaneMismatch
from verifier.frontends.patterns.numbers import MAX_LANES_IN_A_TYPE, Numbers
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
    literal,
    negation,
    nodes,
    ramp,
    rebuilder,
    variable,
)
from verifier.ir.rule import MachineValue
from verifier.ir.types import BOOL, INT, ONE_LANE, REAL, Lanes, Type
from verifier.semantics.derived import saturating_cast
from verifier.semantics.evaluate import fold
from verifier.semantics.table import OPERATORS

_LANE_WISE = ARITHMETIC | COMPARISONS | {"div"}
# Where bool is a number, a conversion to it keeps the lowest bit.
_BIT = Type("u", 1)
_OVERFLOW: Term = ("overflow",)
_AT_MOST_ONE_BIT = (0, *(1 << k for k in range(63)), -(1 << 63))
_CAN_OVERFLOW = frozenset(
    {"add", "sub", "mul", "neg", "abs", "shl", "ramp", "reduce", "totaldiv", "truncdiv", "floordiv"}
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
        self.numbers = Numbers(model.wraps_numbers)
        self.numbers.ranges.update(
            {variable(name, INT): (1, MAX_LANES_IN_A_TYPE) for name in (lanes.symbols() if lanes else ())}
        )
        self.analyses = Analyses(self.numbers.ranges)
        # Whether constants are computed as Halide folds them, and whether operands must agree in type.
        self._folds = self._checks = False
        # The operands of the left side that may be undefined, and that the compiler may evaluate anyway.
        self.evaluated: dict[Expr, None] = {}
        self._in_left, self._is_lazy = False, False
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
        return self._noted(op, value)

    def _noted(self, op: str, value: Value) -> Value:
        kind = value.expr.type.kind
        if (
            self.trap_overflow
            and op in ("add", "sub", "mul", "ramp")
            and assumes_no_overflow(value.expr.type)
        ):
            return value._replace(expr=_without_overflow(value.expr))
        if value.type and kind == "int" and op in terms.VARIABLES:
            self.numbers.ranges[value.expr] = (value.type.lowest, value.type.highest)
        if value.type and kind in ("int", "real") and (op in _CAN_OVERFLOW or op in terms.VARIABLES):
            self.unchecked.append((MachineValue(value.expr, value.type), value.constant))
        return value

    @contextmanager
    def _set(self, name: str, value: bool) -> Iterator[None]:
        outer = getattr(self, name)
        setattr(self, name, value)
        try:
            yield
        finally:
            setattr(self, name, outer)

    def folding(self, folds: bool) -> AbstractContextManager[None]:
        return self._set("_folds", folds)

    def left(self) -> Expr:
        with self._set("_in_left", True):
            return self._side(self._lhs)

    def right(self, term: Term) -> Expr:
        """Raises IllTyped or LaneMismatch if it cannot be built, or cannot take the place of the left side."""
        with self._set("_checks", True):
            return self._side(term)

    def _side(self, term: Term) -> Expr:
        root = self._typing[ROOT]
        value = given = self.value(_OVERFLOW if self._is_overflow(term) else term)
        if (value := typed(value, root, self.model)).type != root:
            raise IllTyped(f"it is {value.type}, and replaces {root}")
        lanes = self._lanes_of(ROOT)
        if self._checks and self._vectors and value.is_scalar:
            raise IllTyped("it is a scalar, and replaces a vector")
        if self._has_own_lanes(given) and (value.expr.type.lanes or None) != lanes:
            raise LaneMismatch(lanes or ONE_LANE, value.expr.type.lane_count)
        return stretched(value, lanes)

    def _has_own_lanes(self, value: Value) -> bool:
        """False for a constant that takes the lanes of what it meets."""
        return value.type is not None and not (value.constant and self._dialect.untyped_constants)

    def _agreeing(self, operands: list[Term], is_loose: bool = False) -> list[Value]:
        values = [self.value(operand) for operand in operands]
        if is_loose:
            return self._promoted(values)
        if not self._checks or self._folds:
            return values
        if len(types := {v.type for v in values if v.type}) > 1 and not (
            self._dialect.untyped_constants and all(v.constant for v in values)
        ):
            raise IllTyped(f"operands have different types, {' and '.join(sorted(map(str, types)))}")
        sized = [] if self._dialect.broadcasts else [v for v in values if self._has_own_lanes(v)]
        if self._vectors and len({v.is_scalar for v in sized}) > 1:
            raise IllTyped("one operand is a scalar, and another a vector")
        if len(counts := list(dict.fromkeys(v.expr.type.lane_count for v in sized))) > 1:
            raise LaneMismatch(*counts[:2])
        return values

    def _promoted(self, values: list[Value]) -> list[Value]:
        """An operator function widens the narrower of two operands."""
        types = {v.type for v in values if v.type}
        if len(types) < 2:
            return values
        widest = max(types, key=lambda type: (type.is_float, type.bits))
        if not all(type.kind == widest.kind or (widest.is_float and type.wraps) for type in types):
            raise unsupported(("opaque", f"an operator on {' and '.join(sorted(map(str, types)))}"))
        return [self._convert("cast", widest, v) for v in values]

    def _is_overflow(self, term: Term) -> bool:
        """Whatever has Halide's mark of an overflow in it has that one value."""
        if not self._marks_overflow:
            return False
        operands = {("operand", k): part for k, part in enumerate(terms.parts(self._lhs))}
        return terms.contains(terms.replaced(term, operands), "overflow")

    def truth(self, term: Term) -> Value:
        value = self.value(term)
        if value.expr.op == "lit" and not (self._checks and value.type not in (None, BOOL)):
            return _answer(bool(value.expr.value))._replace(is_scalar=value.is_scalar)
        if value.type not in (None, BOOL):
            raise IllTyped(f"{terms.show(term)} is {value.type}, and is used as a condition")
        return typed(value, BOOL, self.model)

    def claim(self, term: Term) -> Expr:
        """What an analysis has proved. It does not evaluate anything."""
        with self._set("_is_lazy", True), self._set("_checks", False):
            return self.truth(term).expr

    def is_literal(self, term: Term) -> bool:
        if term[0] == "operand":
            term = self._operand(term[1])
        return term[0] in ("const", "lit")

    def _operand(self, position: int) -> Term:
        return terms.parts(self._lhs)[position + (self._lhs[0] == "cast")]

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

    def _lane_wise(self, term: Term, is_loose: bool = False) -> Value:
        match terms.as_written(term) if term[0] == "eq" and term[1][0] == "bitand" else term:
            case ("eq", ("bitand", x, ("sub", y, ("lit", 1))), ("lit", 0)) if (
                x == y == term[1][1] and self.value(x).type is None
            ):
                # The test for a power of two, which as a list needs no bits.
                tested = self.value(x)
                listed = any_of(apply("eq", tested.expr, number(power).expr) for power in _AT_MOST_ONE_BIT)
                return Value(call("at_most_one_bit", listed, tested.expr), BOOL, tested.constant)
        operands = self._agreeing(list(term[1:]), is_loose)
        if self._folds and (wide := folded(term[0], operands)):
            return wide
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
            if e.type.lanes and not self._dialect.nested_vectors:
                raise IllTyped("a vector is broadcast")
            return first if count == ONE_LANE else first._replace(expr=broadcast(e, count))
        if op == "ramp":
            values, type = unified(self._agreeing(list(term[1:3])), self.model)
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
                with self._set("_checks", False), self.folding(False):
                    return self.value(self._lhs)
            case ("operand", position):
                with self._set("_checks", False), self.folding(False):
                    return typed(self.value(self._operand(position)), self._typing[term], self.model)
            case ("as", _, x) | ("marked", _, x):
                return self.value(x)
            case ("host", x):
                with self.folding(False):
                    return self.value(x)
            case ("fold", x):
                with self.folding(True):
                    return narrowed(self.value(x))
            case ("loosely", (op, *operands)) if op in _LANE_WISE:
                return self._noted(op, self._lane_wise(term[1], is_loose=True))
            case ("loosely", x):
                return self._logic(x[0], x[1:], True) if x[0] in ("and", "or") else self.value(x)
            case ("number", x):
                with self._set("_checks", False):
                    return as_number(self.value(x))
            case ("wrapped", kind, bits, x):
                return self._as_type(Type(kind, bits), self.value(x))
            case ("like", x, model_of):
                return self._made(("typeof", model_of), x)
            case ("made", type, x):
                return self._made(type, x)
            case ("and" | "or" | "not" as op, *operands):
                return self._logic(op, operands)
            case ("select" | "choice" | "if_then_else" as op, condition, *arms):
                return self._select(op, condition, arms)
            case ("anything", name, x):
                value = self.value(x)
                return value._replace(expr=variable(name, value.expr.type), constant=False)
            case ("any number", name, lowest, highest):
                return Value(self.analyses.within(name, lowest, highest), None, False)
            case ("maybe", name):
                return Value(variable(name, BOOL), BOOL, False)
            case ("undefined",):
                raise IllTyped("it is an undefined expression")
            case ("cast" | "satcast" as op, type, x):
                value = narrowed(self.value(x))
                if type[:2] == ("with", "lanes") and self._lanes and value.expr.type.lanes:
                    stretched(value, _plural(self._lanes.of_type(type)))
                return self._convert(op, self.type(type), value)
            case ("intrinsic", name, *operands) if self._dialect.intrinsics:
                values = [narrowed(self.value(operand)) for operand in operands]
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

    def _logic(self, op: str, parts: Sequence[Term], is_loose: bool = False) -> Value:
        operands = [self.truth(part) for part in parts]
        if self._checks and not (is_loose or self._folds or self._dialect.broadcasts):
            self._agreeing(list(parts))
        first, *rest = aligned(operands)
        e = apply("not", first) if op == "not" else first
        for operand in rest:
            e = self._strictly(apply(op, e, operand), [operand])
        return Value(e, BOOL, all(operand.constant for operand in operands), are_scalars(operands))

    def _select(self, op: str, test: Term, arms: list[Term]) -> Value:
        with self._set("_checks", self._checks and op != "choice"):
            condition = self.truth(test)
        is_strict = op == "select" and self._dialect.is_strict
        if condition.expr.op == "lit" and not is_strict and not self._in_pattern(arms):
            return self.value(arms[0 if condition.expr.value else 1])
        with self._set("_is_lazy", self._is_lazy or op != "select"):
            values = self._agreeing(arms, op == "if_then_else")
        values, type = unified(values, self.model)
        exprs = aligned([condition, *values])
        e = self._strictly(apply("select", *exprs), exprs[1:]) if is_strict else apply("select", *exprs)
        return Value(e, type, all(v.constant for v in (condition, *values)), are_scalars(values))

    def _strictly(self, e: Expr, skippable: list[Expr]) -> Expr:
        """It is undefined if an operand is, although the IR's operator would skip that one."""
        if not self._dialect.is_strict or not (self._in_left or self._checks):
            return e
        partial = [p for p in nodes(*skippable) if _may_be_undefined(p) and p not in self.evaluated]
        if self._in_left:
            self.evaluated.update(dict.fromkeys([] if self._is_lazy else partial))
            return e
        for operand in (operand for operand in skippable if not set(partial).isdisjoint(nodes(operand))):
            e = apply("require", apply("same" if operand.type.is_float else "eq", operand, operand), e)
        return e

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
            number = number._replace(expr=cast(_BIT, number.expr))
        value = typed(number, element, self.model)
        lanes, is_scalar = self._lanes_of_type(type)
        e = broadcast(value.expr, lanes) if lanes and not value.expr.type.lanes else value.expr
        return Value(e, element, value.constant and not self._dialect.untyped_constants, is_scalar)

    def _lanes_of_type(self, type: Term) -> tuple[Lanes | None, bool]:
        """With whether it is scalar even where scalars stand for vectors."""
        match type:
            case (
                ("with", "lanes", _, ("lanes", other))
                | ("with", "kind" | "bits", other, _)
                | ("choice", _, other, _)
            ):
                return self._lanes_of_type(other)
            case ("type", *_) | ("with", "lanes", _, ("lit", 1)):
                return None, True
            case ("with", "lanes", _, count):
                return _plural(self._count(count)), False
        if type[1] in self._typing:
            return self._lanes_of(type[1]), False
        with self._set("_checks", False):
            value = self.value(type[1])
        return value.expr.type.lanes, value.is_scalar

    def _as_type(self, type: Type, value: Value) -> Value:
        """A C++ number, converted to a C++ type."""
        e = value.expr
        if type.is_float:
            if self.model.exact_floats:
                return Value(e if e.type.kind == "real" else _as_real(e), None, value.constant)
            return Value(cast(type, e), type, value.constant)
        if e.type.kind == "real" or e.type.is_float:
            e = self.analyses.whole_part(e) if e.type.kind == "real" else cast(INT, cast(type, e))
            return Value(e, None, value.constant)
        return Value(self.numbers.as_type(as_number(value).expr, type), None, value.constant)

    def _in_pattern(self, arms: list[Term]) -> bool:
        return self._lhs[0] == "select" and list(self._lhs[2:]) == arms

    def _convert(self, op: str, type: Type, value: Value) -> Value:
        if value.type is None or value.type == type:
            return typed(value, type, self.model)
        return self._converted(op, type, value)._replace(is_scalar=value.is_scalar)

    def _converted(self, op: str, type: Type, value: Value) -> Value:
        assert value.type
        e, target = value.expr, self.model.of(type)
        if op == "satcast":
            return Value(call("satcast", saturating_cast(type, e), e), type, value.constant)
        if e.type.kind == target.kind == "real":
            return Value(e, type, value.constant)
        if e.type.kind == "real" or (e.type.is_float and target.kind == "real"):
            raise unsupported(("opaque", f"a cast from {value.type} to {type}"))
        if target == INT and not (type.lowest <= value.type.lowest and value.type.highest <= type.highest):
            e = cast(type, e)
        if target == BOOL and self._dialect.untyped_constants and not e.type.is_float:
            e = cast(_BIT, e)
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
            case ("code", type, table):
                kind = self.type(type).kind
                return number(
                    next(k for k, kinds in terms.kinds_of_code(table).items() if kind in kinds.split())
                )
            case ("same type", a, b):
                return self._same_type(a, b) if self.type(a) == self.type(b) else _answer(False)
            case ("same", a, b):
                x, y = self.value(a), self.value(b)
                if x.type != y.type or x.expr.type != y.expr.type:
                    return _answer(x.type == y.type)
                return Value(apply("same" if x.expr.type.is_float else "eq", x.expr, y.expr), BOOL, False)
            case ("is constant", x, *_):
                return (
                    _answer(True)
                    if self.is_literal(x)
                    else Value(variable(f"is_const({terms.show(x)})", BOOL), BOOL, False)
                )
            case ("bits", type):
                return number(self.type(type).bits)
            case ("lanes", type) if self._lanes or not self._vectors:
                return Value(lanes_expr(self._count(term) if self._lanes else ONE_LANE), None, True)
            case ("scalar", type):
                lanes, is_scalar = self._lanes_of_type(type)
                return (
                    self._scalar(lanes or ONE_LANE)
                    if self._lanes
                    else _answer(is_scalar or not self._vectors)
                )
            case ("holds", type, ("typeof" | "type" | "with", *_) as other):
                outer, inner = self.type(type), self.type(other)
                return _answer(_can_represent(outer, inner))
            case ("holds", type, x):
                outer, value = self.type(type), self.value(x)
                inner = value.type or outer
                if outer.is_float or inner.is_float:
                    raise unsupported(term)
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
                with self._set("_checks", False):
                    subject = as_number(self.value(x)).expr
                return Value(self.analyses.field(field, subject, self._type_of(x)), None, False)
            case ("common divisor", a, b):
                return Value(
                    self.analyses.common_divisor(self.value(a).expr, self.value(b).expr), None, False
                )
            case ("proves", condition) if not (holds := self.claim(condition)).type.lanes:
                return Value(self.analyses.proof_of(holds), BOOL, False)
        raise unsupported(term)

    def _same_type(self, a: Term, b: Term) -> Value:
        (first, is_scalar), (second, is_other_scalar) = map(self._lanes_of_type, (a, b))
        if not self._lanes:
            return _answer(not self._vectors or is_scalar == is_other_scalar)
        counts = [lanes_expr(lanes or ONE_LANE) for lanes in (first, second)]
        return _answer(True) if first == second else Value(fold(apply("eq", *counts)), BOOL, True)

    def _scalar(self, lanes: Lanes) -> Value:
        assert self._lanes
        if lanes.factor > 1 or any(lanes.over(count) for count in self._lanes.repeats()):
            return _answer(False)
        return Value(fold(apply("eq", lanes_expr(lanes), lanes_expr(ONE_LANE))), BOOL, True)

    def _equal(self, a: Value, b: Value) -> Value:
        type = a.type or b.type
        if type and (
            b.type not in (None, type)
            or (type.is_float and not self._dialect.untyped_constants and None in (a.type, b.type))
            or not (is_exact_literal(a, type) and is_exact_literal(b, type))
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


def _may_be_undefined(e: Expr) -> bool:
    operator = OPERATORS.get(e.op)
    is_safe = (
        len(e.args) == 2 and e.args[1].op == "lit" and 0 < e.args[1].value and e.op not in ("shl", "shr")
    )
    return e.op == "require" or bool(operator and operator.domain and not is_safe and not e.type.is_float)


def _can_represent(outer: Type, inner: Type) -> bool:
    if outer.is_float:
        return inner == outer or inner.bits <= outer.bits // 2 and (outer.kind == "f")
    return not inner.is_float and outer.lowest <= inner.lowest and inner.highest <= outer.highest


def _as_real(e: Expr) -> Expr:
    return literal(e.value, REAL) if e.op == "lit" else cast(REAL, e)


def _plural(lanes: Lanes | None) -> Lanes | None:
    return None if lanes == ONE_LANE else lanes


def _answer(truth: bool) -> Value:
    return Value(TRUE if truth else FALSE, BOOL, True)
