"""Makes the instances of one case: one for each choice of types, lanes and arithmetic."""

from collections.abc import Iterator

from ...ir.expr import (
    FALSE,
    TRUE,
    Expr,
    all_of,
    apply,
    between,
    broadcast,
    conjuncts,
    lanes_expr,
    literal,
    negation,
    nodes,
)
from ...ir.rule import FINITE_FLOATS, Assumption, Basis, Instance, MachineValue, ReadOptions, Unsupported
from ...ir.types import BOOL, ONE_LANE, Type
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.evaluate import fold
from . import terms
from .arithmetic import IllTyped, NotReal, NumberModel
from .bit_vectors import on_bit_vectors
from .builder import ExprBuilder
from .case import RuleCase
from .conditions import certain, known_of_all
from .dialect import Dialect
from .elements import Typing, Typings, unsupported
from .lanes import LaneCounts, LaneMismatch, NoMatch
from .terms import NO_WRAP, ROOT, Op, Term, make

MAX_INSTANCES = 4096
NO_OVERFLOW = "no overflow: signed 32- and 64-bit arithmetic on the left side is exact"
NO_UNSIGNED_OVERFLOW = "no overflow: the rule's guard says that unsigned arithmetic does not wrap"
FLOATS_AS_REALS = "floats as reals: no rounding, infinity or NaN"
_CAST_FITS = make("holds", make("typeof", ROOT), Term("operand"))
_MAX_LANE_REPAIRS = 6
# How many values an `int` has.
_INTS = literal(1 << 32)


class InstanceMaker:
    def __init__(self, case: RuleCase, dialect: Dialect, options: ReadOptions) -> None:
        self._case, self._dialect, self._options = case, dialect, options
        own = _operators(case.whole)
        self._has_lanes = bool(own & terms.VECTOR_OPS) or "lanes" in own
        # Intrinsics are defined on bits.
        self._on_bits = dialect.intrinsics is not None
        asks = not own.isdisjoint({"scalar", "same type", "made"}) or any(
            terms.contains(fact.condition, "scalar") for fact in case.excluded
        )
        has_scalar = not dialect.nested_vectors and any(
            p.op in ("const", "fconst", "lit") for p in terms.subterms(case.lhs)
        )
        self._as_vectors = (False, True) if asks and not self._has_lanes and not has_scalar else (False,)
        self._excluded = [
            f for f in case.excluded if not (options.strict_context and f.basis is Basis.SIMPLIFIED_OPERANDS)
        ]
        self._may_wrap = False
        # To bring its literal into range is the job of a fold, where the compiler will not.
        self._only_folds = (
            dialect.is_by_hand
            and not dialect.checks_folds
            and all(part.op == "const" for part in case.lhs.args)
            and bool(case.lhs.args)
        )
        # The mark of an overflow is right just if it never replaces a value, so it need not be able to.
        self._gives_up_on_overflow = (
            dialect.is_by_hand and case.rhs.op == "overflow" and not terms.contains(case.lhs, "overflow")
        )

    def every_instance(self, typings: Typings) -> Iterator[tuple[bool, Instance]]:
        """Raises Unsupported after those that can be made."""
        case, failure = self._case, None
        if terms.contains(make("and", case.lhs, case.rhs), "opaque"):
            raise unsupported(make("and", case.rhs, case.lhs))
        if self._is_trivial():
            yield True, Instance(TRUE, TRUE, assumes=case.assumes)
            return
        if self._gives_up_on_overflow:
            yield True, Instance(TRUE, TRUE, assumes=case.assumes)
        for number, typing in enumerate(typings.of(case.lhs)):
            if number == MAX_INSTANCES:
                raise Unsupported(f"it matches at more than the limit of {MAX_INSTANCES} choices of types")
            try:
                yield from self._instances(typing)
            except Unsupported as error:
                failure = failure or error
        if failure:
            raise failure

    def _is_trivial(self) -> bool:
        """Whether the code only builds the node again, which needs no meaning for the node."""
        lhs, rhs = self._case.lhs, self._case.rhs
        if rhs.op != "loosely" or self._case.fault:
            return False
        return terms.replaced(rhs.args[0], terms.by_operand(lhs.operands)) == lhs

    def _instances(self, typing: Typing) -> Iterator[tuple[bool, Instance]]:
        """Each with whether control can reach it."""
        is_by_hand = self._dialect.is_by_hand
        model = NumberModel(
            exact_signed=not self._on_bits,
            exact_unsigned=NO_WRAP in self._case.guards,
            exact_floats=not (self._options.strict_float or (self._on_bits and not is_by_hand)),
            has_bits=self._on_bits and is_by_hand,
        )
        try:
            yield from self._under(model, typing)
        except NotReal:
            if not is_by_hand:
                raise
            yield from self._under(NumberModel(False, False, False, has_bits=True), typing)

    def _under(self, model: NumberModel, typing: Typing) -> Iterator[tuple[bool, Instance]]:
        options = self._options
        models = [model]
        if options.strict_overflow and model.exact_signed:
            models.append(model._replace(exact_signed=False, exact_unsigned=False))
        for model in models:
            for vectors in self._as_vectors:
                self._may_wrap = False
                yield from self._with_lanes(typing, vectors, model)
                # Apart, since it is far easier to prove a rule where no number of C++ wraps.
                if self._may_wrap:
                    for reached, instance in self._with_lanes(
                        typing, vectors, model._replace(wraps_numbers=True)
                    ):
                        yield from ((reached, each) for each in _with_likely_values(instance))

    def _with_lanes(
        self, typing: Typing, vectors: bool, model: NumberModel
    ) -> Iterator[tuple[bool, Instance]]:
        """Lane counts at which the right side is ill-formed get an instance of their own."""
        case = self._case
        needs: list[LaneMismatch] = []
        try:
            while len(needs) < _MAX_LANE_REPAIRS:
                lanes = (
                    LaneCounts(case.lhs, case.guards, self._dialect.nested_vectors)
                    if self._has_lanes
                    else None
                )
                for need in needs:
                    assert lanes
                    lanes.require(need)
                builder = ExprBuilder(case.lhs, typing, lanes, vectors, self._dialect, model)
                reached, instance, mismatch = self._instance(builder, typing, lanes)
                if not self._dialect.fast_maths and any(v.type.is_float for v in instance.machine_values):
                    ieee = ExprBuilder(
                        case.lhs, typing, lanes, vectors, self._dialect, model._replace(exact_floats=False)
                    )
                    instance = instance._replace(on_floats=self._instance(ieee, typing, lanes)[1])
                yield reached, instance
                if mismatch is None:
                    return
                needs.append(mismatch)
        except NoMatch:
            return
        except LaneMismatch:
            pass
        raise Unsupported("its lane counts do not agree")

    def _instance(
        self, builder: ExprBuilder, typing: Typing, lanes: LaneCounts | None
    ) -> tuple[bool, Instance, LaneMismatch | None]:
        case, strict = self._case, self._options.strict_overflow
        when = [apply("ge", lanes_expr(count), literal(2)) for count in lanes.repeats()] if lanes else []
        if lanes and self._dialect.intrinsics and self._dialect.intrinsics.in_vectors:
            when.append(apply("ge", lanes_expr(lanes.of(ROOT) or ONE_LANE), literal(2)))
        when = [fold(fact) for fact in when] + known_of_all(builder, case.guards)
        if self._gives_up_on_overflow and case.lhs.op == "cast" and typing[ROOT].is_wide_signed:
            when += known_of_all(builder, [_CAST_FITS])
        if FALSE in when:
            raise NoMatch
        # An analysis reasons without overflow, but the constants of a condition are computed.
        builder.unchecked = [entry for entry in builder.unchecked if entry[1]]
        in_guard = len(builder.unchecked)
        builder.trap_overflow = (self._on_bits or builder.model.has_bits) and not strict
        lhs = builder.left()
        builder.trap_overflow = False
        machine = tuple(dict.fromkeys(value for value, _ in builder.unchecked))
        on_left = {value for value, _ in builder.unchecked[in_guard:]}
        builder.unchecked = [] if self._dialect.checks_folds else builder.unchecked[:in_guard]
        mismatch, rhs, fault = None, lhs, case.fault
        try:
            rhs = lhs if fault else builder.right(case.rhs)
        except IllTyped as error:
            fault = f"its right side is ill-typed: {error}"
        except LaneMismatch as error:
            mismatch, relation = error, "are no multiple of" if error.multiple else "meet"
            fault = f"its right side is ill-typed: {error.a} lanes {relation} {error.b}"
            a, b = lanes_expr(error.a), lanes_expr(error.b)
            when.append(
                apply("ne", apply("floormod", a, b), literal(0)) if error.multiple else apply("ne", a, b)
            )
        new = {
            v: constant
            for v, constant in builder.unchecked
            if v.type.wraps and v.expr.args and v not in on_left
        }
        computed = tuple(
            value
            for value, constant in new.items()
            if value.type.is_wide_signed and not strict and not (constant and self._dialect.checks_folds)
        )
        folds = tuple(v for v, constant in new.items() if constant and v not in (*machine, *computed))
        # The compiler that checks its folds wraps a literal, and the other stops at one that does not fit.
        if self._only_folds:
            # Every bit pattern of an `int64_t` is a literal of 64 bits.
            rhs = _requiring(tuple(value for value in builder.literals if value.type.bits < 64), rhs)
        elif not self._dialect.checks_folds:
            folds += tuple(builder.literals)
        elif not strict:
            computed += tuple(value for value in builder.literals if value.type.is_wide_signed)
        when += [*builder.analyses.facts, *self._constants_fit(typing, builder)]
        when += [apply("eq", e, e) for e in builder.evaluated]
        numbers = builder.numbers
        at_risk = tuple(numbers.at_risk)
        if at_risk or fault:
            when += builder.analyses.limits()
        if numbers.wraps and at_risk and (wraps := numbers.some_wrap()):
            when.append(wraps)
        self._may_wrap = self._may_wrap or bool(at_risk)
        if strict and folds:
            rhs, folds = _requiring(folds, rhs), ()
        unwrapped = () if numbers.wraps else at_risk
        numbers.wraps = True
        reached, context = self._context(builder)
        symbols = lanes.symbols() if lanes else ()
        counts = [(v.name, lanes_expr(count)) for v, count in lanes.counts().items()] if lanes else []
        instance = Instance(
            lhs,
            rhs,
            tuple(
                dict.fromkeys(
                    part for fact in when for part in ([fact] if fact.type.lanes else conjuncts(fact))
                )
            ),
            bindings=_bindings(typing),
            lane_symbols=symbols,
            aliases=tuple((name, count) for name, count in counts if name not in symbols),
            assumes=(*self._assumes(machine, lhs), *case.assumes),
            context=context,
            machine_values=(*machine, *unwrapped),
            folds=() if fault else folds,
            computed=() if fault else computed,
            doubt=case.doubt or self._doubt_of_floats(typing),
            fault=fault,
            is_corner=builder.model.wraps_numbers or case.is_borrowed or self._gives_up_on_overflow,
        )
        return reached, _on_bit_vectors(instance) if builder.model.has_bits else instance, mismatch

    def _doubt_of_floats(self, typing: Typing) -> str:
        """On bits a float is exact, which is more than fast maths asks."""
        is_stricter = self._on_bits and self._dialect.fast_maths and not self._options.strict_float
        has_floats = any(type.is_float for type in typing.values()) and not self._dialect.is_by_hand
        return "cannot judge an intrinsic on floats under fast maths" if is_stricter and has_floats else ""

    def _constants_fit(self, typing: Typing, builder: ExprBuilder) -> Iterator[Expr]:
        """Where constants are kept as int64_t, no literal has the top bit of a u64 set."""
        for name, type in typing.items() if not self._dialect.untyped_constants else ():
            if name.op == "const" and type == Type("u", 64):
                e = builder.value(name).expr
                yield apply("lt", e, literal(1 << 63, e.type))

    def _context(self, builder: ExprBuilder) -> tuple[bool, tuple[Assumption, ...]]:
        facts: dict[Expr, Assumption] = {}
        reached = True
        for basis, text, condition, pattern in self._excluded:
            fact = negation(certain(builder, condition))
            reached = reached and not (basis is Basis.EARLIER_RULE and not pattern and fact is FALSE)
            if fact is not TRUE:
                facts.setdefault(fact, Assumption(basis, text, fact, pattern))
        return reached, tuple(facts.values())

    def _assumes(self, machine: tuple[MachineValue, ...], lhs: Expr) -> tuple[str, ...]:
        texts = [
            (FLOATS_AS_REALS if self._dialect.fast_maths else FINITE_FLOATS)
            if type.is_float
            else NO_OVERFLOW
            if type.is_wide_signed
            else NO_UNSIGNED_OVERFLOW
            for _, type in machine
        ]
        if self._on_bits and any(e.op == "call" and e.value == "no_overflow" for e in nodes(lhs)):
            texts.append(NO_OVERFLOW)
        return tuple(dict.fromkeys(texts))


def _on_bit_vectors(instance: Instance) -> Instance:
    return instance._replace(
        lhs=on_bit_vectors(instance.lhs),
        rhs=on_bit_vectors(instance.rhs),
        when=tuple(map(on_bit_vectors, instance.when)),
        context=tuple(fact._replace(condition=on_bit_vectors(fact.condition)) for fact in instance.context),
    )


def _with_likely_values(instance: Instance) -> list[Instance]:
    """A wrap is hard for the solver, unless a factor is known, or a variable that is cut to an `int` is."""
    wraps = [e.args for e in nodes(*instance.when) if e.op == "floormod" and e.args[1].op == "lit"]
    products = [
        e
        for e in nodes(*(value for value, _ in wraps))
        if e.op == "mul" and all(a.op == "var" for a in e.args)
    ]
    pins = [[_pin(factor, 4)] for e in products[:1] for factor in e.args]
    parts = list(nodes(instance.rhs, *instance.when))
    cut = [
        e.args[0].args[0]
        for e in parts
        if e.op == "floormod"
        and e.args[1] is _INTS
        and e.args[0].op == "sub"
        and e.args[0].args[0].op == "var"
    ]
    divisors = [e.args[1] for e in parts if e.op in DIVISIONS and e.args[1].op == "var"]
    pins += [
        [_pin(v, value), *(_pin(d, 3) for d in divisors if d is not v)]
        for value in (_INTS.value, _INTS.value - 3)
        for v in cut[:2]
    ]
    return [*(instance._replace(when=(*each, *instance.when)) for each in pins), instance]


def _pin(variable: Expr, value: int) -> Expr:
    return apply("eq", variable, literal(value, variable.type))


def _operators(term: Term) -> set[Op]:
    """But for the lanes that one type takes from another, which need not be counted."""
    found, waiting = set(), [term]
    while waiting:
        term = waiting.pop()
        found.add(term.op)
        if term.op == "as":
            waiting.append(term.args[1])
        elif term.op == "with lanes" and term.args[1].op == "lanes":
            waiting += [term.args[0], *term.args[1].args]
        else:
            waiting += term.args
    return found


def _requiring(folds: tuple[MachineValue, ...], rhs: Expr) -> Expr:
    fit = all_of(between(type.lowest, e, type.highest) for e, type in folds if not e.type.lanes)
    if fit is TRUE:
        return rhs
    return apply("require", broadcast(fit, rhs.type.lanes) if rhs.type.lanes else fit, rhs)


def _bindings(typing: Typing) -> tuple[tuple[str, str | int], ...]:
    chosen = [type for key, type in typing.items() if key.op == "chosen"] or [typing[ROOT]]
    bindings = [(f"T{number + 1}" if number else "T", str(type)) for number, type in enumerate(chosen)]
    # Casts and intrinsics give variables types of their own.
    own = [
        (f"type of {key.name}", str(type))
        for key, type in typing.items()
        if key.op in terms.VARIABLES and type not in (*chosen, BOOL)
    ]
    return (*bindings, *own)
