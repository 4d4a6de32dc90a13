"""The value of a Halide expression, with each intrinsic as its definition computes it."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from ...ir.expr import FALSE, Expr, apply, broadcast, call, cast, literal, negation, rebuilder, variable
from ...ir.paths import Choices, NoFit
from ...ir.rule import Assumption, Basis, Instance, ReadOptions, Unsupported
from ...ir.types import Lanes, Type
from ...readers.cpp import scalars
from ...readers.cpp.values import Choice
from ...readers.definitions import assumptions, call_definition
from ...semantics import derived
from . import halide_ir as ir
from .generator import Generator
from .halide_ir import HalideNode
from .matching import CONCAT, SLICE, PatternMatch
from .registers import VectorRegister
from .runtime import UndefinedUse
from .vision import C_INT, MODEL, Vision, part, reinterpret

NO_OVERFLOW = "signed values of 32 bits or more do not overflow, in a narrowing cast either"
_NOT_ONE = "operands are already simplified, so nothing is divided by the constant 1"
_SIGNS = {("i", "u"), ("u", "i")}


class XtensaTarget(NamedTuple):
    vision: Vision
    generator: Generator
    options: ReadOptions
    # For a call of an intermediate, the match that gives it its meaning. None for any other call.
    producer: Callable[[HalideNode], PatternMatch | None]


def _halide(name: str, *operands: Expr) -> Expr:
    return call_definition("halide", name, *operands)


def _spread(scalar: Expr, type: Type) -> Expr:
    return broadcast(scalar, type.lanes) if type.lanes else scalar


def _is_packed(type: Type) -> bool:
    """Four bytes are held in a scalar register."""
    return type.bits == 8 and type.lanes == Lanes(4)


class Translation:
    """One rewrite at one choice of types, on one path through the definitions that it calls."""

    def __init__(self, target: XtensaTarget, choices: Choices) -> None:
        self._target, self._choices = target, choices
        # The conditions of the branches that it took.
        self._when: list[Expr] = []
        self._faults: list[UndefinedUse] = []
        self._on_left = False
        self._facts: list[Assumption] = []
        self._assumes: list[str] = []

    def instance(
        self, before: HalideNode, after: HalideNode, assumes: Iterable[str], shadowed_by: str = ""
    ) -> Instance:
        if before.type != after.type:
            raise Unsupported(f"it replaces {before.type} with {after.type}")
        rhs = self._value(after)
        fault = self._choices.pick([None, *self._hidden_faults(rhs)])
        self._on_left = True
        lhs = self._value(before)
        self._when += [negation(each.condition) for each in self._hidden_faults(lhs)]
        self._when += [fault.condition] if fault else []
        earlier = [Assumption(Basis.EARLIER_RULE, shadowed_by, FALSE)] if shadowed_by else []
        facts = sorted(dict.fromkeys(self._facts), key=lambda fact: list(Basis).index(fact.basis))
        return Instance(
            lhs,
            rhs,
            tuple(dict.fromkeys(self._when)),
            bindings=(("vision", str(self._target.vision)), ("type", str(lhs.type))),
            assumes=tuple(dict.fromkeys((*assumptions(MODEL, lhs, rhs), *assumes, *self._assumes))),
            context=(*earlier, *facts),
            fault=fault.why if fault else "",
        )

    def _hidden_faults(self, side: Expr) -> list[UndefinedUse]:
        """Those of a side that has just been built, but for the ones that already leave it undefined."""
        faults, self._faults = self._faults, []
        shown = _bad_shifts(side) if faults else set()
        return [fault for fault in dict.fromkeys(faults) if shown.isdisjoint(fault.guards)]

    def _fits(self, result: Expr, exact: Callable[[], tuple[Expr, Expr]]) -> Expr:
        """Notes that `result` did not overflow, which is so if the two values of `exact` are equal."""
        if self._on_left and result.type.is_wide_signed and not self._target.options.strict_overflow:
            self._facts.append(Assumption(Basis.NO_OVERFLOW, NO_OVERFLOW, apply("eq", *exact())))
        return result

    def _value(self, node: HalideNode) -> Expr:
        if node.kind == "extern":
            return self._extern(node)
        if node.kind == "div" and (exponent := self._exponent(node.args[1])):
            # Division rounds down, so this is a shift, which the solver finds far easier.
            dividend = self._value(node.args[0])
            return call("div", apply("shr", dividend, exponent), dividend, self._value(node.args[1]))
        args = [self._value(arg) for arg in node.args]
        match node.kind:
            case "var":
                return variable(node.value, node.type)
            case "const":
                return literal(node.value, node.type)
            case "power":
                power = apply("shl", literal(1, args[0].type), self._power_exponent(node))
                return _spread(call("two_to_the", power, *args), node.type)
            case "broadcast":
                return broadcast(args[0], node.type.lane_count)
            case "cast" | "widened":
                return self._cast(node.type, args[0])
            case "add" | "sub" | "mul" if node.type.wraps:
                return self._arithmetic(node.kind, args)
            case "min" | "max" if node.type.wraps:
                return apply(node.kind, *args)
            case "select" if args[0].type == Type("bool", 1, node.type.lanes):
                return apply("select", *args)
            case "div" if node.type.wraps:
                return _halide("divide", *args)
            case "reduce" if node.type.wraps:
                return Expr("reduce", node.type, (args[0],), node.value)
            case "shuffle":
                return _shuffled(args, node.value)
            case "intrinsic":
                return self._intrinsic(node, args)
        raise Unsupported(f"cannot read `{node.kind}` on {node.type.element}")

    def _power_exponent(self, power: HalideNode) -> Expr:
        exponent = self._value(power.args[0])
        limit = literal(power.type.highest.bit_length(), exponent.type)
        return apply("require", apply("lt", exponent, limit), exponent)

    def _exponent(self, divisor: HalideNode) -> Expr | None:
        """Its logarithm, in its own type, if it is known to be a power of two."""
        type, scalar = divisor.type, divisor.args[0] if divisor.kind == "broadcast" else divisor
        if scalar.kind == "const" and scalar.value > 0 and scalar.value.bit_count() == 1:
            return literal(scalar.value.bit_length() - 1, type)
        if scalar.kind == "cast" and type.wraps and type.highest >= scalar.args[0].type.highest:
            scalar = scalar.args[0]
        if scalar.kind != "power":
            return None
        if not self._target.options.strict_context:
            exponent = self._value(scalar.args[0])
            not_one = apply("ne", exponent, literal(0, exponent.type))
            self._facts.append(Assumption(Basis.SIMPLIFIED_OPERANDS, _NOT_ONE, not_one))
        return _spread(cast(type.element, self._power_exponent(scalar)), type)

    def _cast(self, type: Type, x: Expr) -> Expr:
        if type.kind == "bool" or x.type.is_float:
            raise Unsupported(f"cannot read a cast from {x.type.element} to {type.element}")
        result = cast(type.element, x)
        narrows = x.type.wraps and x.type.bits > type.bits
        return self._fits(result, lambda: (cast(x.type.element, result), x)) if narrows else result

    def _arithmetic(self, op: str, args: list[Expr]) -> Expr:
        result = apply(op, *args)
        return self._fits(
            result, lambda: (_halide("widened", result), apply(op, *(_halide("widened", x) for x in args)))
        )

    def _intrinsic(self, node: HalideNode, args: list[Expr]) -> Expr:
        name = node.value
        if name == "abs" and node.type.is_float:
            return apply("abs", *args)
        if not all(x.type.wraps for x in (node, *node.args)):
            raise Unsupported(f"cannot read `{name}` on {args[0].type.element}")
        if name == "saturating_cast":
            return call("satcast", derived.saturating_cast(node.type.element, args[0]), *args)
        if name == "widening_mul" and (args[0].type.kind, args[1].type.kind) in _SIGNS:
            name = "mixed_widening_mul"
        result = _halide("unsigned_abs" if name == "abs" else name, *args)
        if name not in ("shift_left", "widening_shift_left"):
            return result
        count = apply("max", args[1], literal(0, args[1].type))
        shifted = _halide(name, args[0], count)
        return self._fits(
            result, lambda: (_halide("shift_right", shifted, count), cast(result.type.element, args[0]))
        )

    def _extern(self, node: HalideNode) -> Expr:
        if (
            node.value == SLICE
            and len(node.args) == 4
            and (index := ir.constant_value(node.args[1])) is not None
        ):
            sliced = part(self._value(node.args[0]), index, node.type.lane_count.factor)
        elif node.value == CONCAT and node.args:
            sliced = derived.concat([self._value(arg) for arg in node.args])
        elif producer := self._target.producer(node):
            return self._intermediate(node, producer)
        else:
            return self._defined(node)
        if sliced.type != node.type:
            raise Unsupported(f"`{node.value}` makes {node.type} of {sliced.type}")
        return sliced

    def _intermediate(self, node: HalideNode, producer: PatternMatch) -> Expr:
        self._assumes.append(
            f"{node.value} has no definition: it means what its first pattern matches, "
            "and is checked where it is consumed"
        )
        operands = [self._value(arg) for arg in node.args]
        # What is known of the producer's operands is not a fact about these.
        known = len(self._facts)
        parameters = [self._value(arg) for arg in producer.call.args]
        body = cast(node.type.element, self._value(producer.matched))
        del self._facts[known:]
        return call(
            node.value, rebuilder(lambda e: e, dict(zip(parameters, operands, strict=True)))(body), *operands
        )

    def _defined(self, node: HalideNode) -> Expr:
        try:
            return self._printed(node)
        except NoFit:
            lanes = node.type.lane_count.factor
            whole = {arg.type.lanes for arg in node.args} <= {None, node.type.lanes}
            if not (
                self._on_left and whole and lanes > self._target.vision.lanes(node.type) and lanes % 2 == 0
            ):
                raise
        # A later pass cuts a call that is too wide for its definition into slices.
        halves = [range(lanes // 2), range(lanes // 2, lanes)]
        narrower = node.type.with_lanes(Lanes(lanes // 2))
        pieces = [
            node._replace(
                type=narrower, args=tuple(ir.shuffle([a], half) if a.type.lanes else a for a in node.args)
            )
            for half in halves
        ]
        return derived.concat([self._defined(piece) for piece in pieces])

    def _printed(self, node: HalideNode) -> Expr:
        text, operands = self._target.generator.print_call(node)
        values = [self._value(operand) for operand in operands]
        packed = tuple(reinterpret(C_INT, x) if _is_packed(x.type) else x for x in values)
        value, faults = self._target.generator.runtime.compute(text, packed)
        while isinstance(value, Choice):
            taken = self._choices.pick((True, False))
            self._when.append(value.condition if taken else negation(value.condition))
            value = value.then if taken else value.otherwise
        self._faults += faults
        result = value.lanes if isinstance(value, VectorRegister) else value
        if _is_packed(node.type):
            return reinterpret(node.type, self._target.vision.convert(result, C_INT))
        if result.type.lanes != node.type.lanes:
            raise NoFit(f"`{node.value}` gives {result.type} where {node.type} is needed")
        return self._target.vision.convert(result, node.type)


def _bad_shifts(side: Expr) -> set[Expr]:
    """The conditions under which a C++ shift that is always computed has no value."""
    found, seen, waiting = set(), {side}, [side]
    while waiting:
        e = waiting.pop()
        if e.op in ("shl", "shr") and scalars.is_scalar(e) and e.type.bits in (32, 64):
            x, count = e.args
            written = [c for c in count.args if count.op == "cast" and c.type.bits == count.type.bits]
            found |= {fault[0] for c in (count, *written) if (fault := scalars.fault("<<", x, c))}
        is_lazy = e.op == "call" or (e.op in ("select", "and", "or") and not e.type.lanes)
        new = set(e.args[:1] if is_lazy else e.args) - seen
        seen |= new
        waiting += new
    return found


def _shuffled(vectors: list[Expr], indices: tuple[int, ...]) -> Expr:
    joined = derived.concat(vectors) if len(vectors) > 1 or not vectors[0].type.lanes else vectors[0]
    if indices == tuple(range(joined.type.lane_count.factor)):
        return joined if len(indices) > 1 else vectors[0]
    if len(indices) == 1:
        return derived.lane(joined, literal(indices[0]))
    if (stride := ir.stride_of(indices)) is not None:
        return derived.slice_of(joined, literal(indices[0]), literal(stride), Lanes(len(indices)))
    runs = [(index, len(list(run))) for index, run in groupby(indices)]
    return derived.concat([broadcast(derived.lane(joined, literal(index)), Lanes(n)) for index, n in runs])
