"""The nodes that a visitor is given, and their values. A vector stands for any one of its lanes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ....ir.expr import FALSE, TRUE, Expr, all_of, apply, between, cast, literal, negation, variable
from ....ir.types import BOOL, INT
from ....readers.analyses.domains import whole
from ....readers.cpp.scalars import I32, I64, U64
from ....readers.cpp.values import CType, Items, Value
from .operators import ON_BITS, computed
from .promises import on_bits_by_name
from .types import ONE_LANE, OpenType, fixed

T, U = OpenType.named("T"), OpenType.named("U")
_TRUTH = fixed(BOOL, T.lanes)
_ZERO, _ONE = literal(0), literal(1)
_BINARY = {"Add": "add", "Sub": "sub", "Mul": "mul", "Div": "totaldiv", "Mod": "totalmod"}
_BINARY |= {"Min": "min", "Max": "max"}
_COMPARISONS = {name: name.lower() for name in ("EQ", "NE", "LT", "LE", "GT", "GE")}
_LOGIC = {"And": "and", "Or": "or", "Not": "not"}
_OTHERS = ("Select", "Cast", "Reinterpret", "Broadcast", "Ramp", "Variable", "Load", "Call")
OPERATORS = _BINARY | _COMPARISONS | _LOGIC | {name: name.lower() for name in _OTHERS}
OPERATORS |= {"IntImm": "literal", "UIntImm": "literal", "VectorReduce": "reduce"}
# In the order of Halide's enumeration.
REDUCTIONS = ("Add", "SaturatingAdd", "Mul", "Min", "Max", "And", "Or")
REDUCED_LANES = (1, 2, 3)
_SHIFTS = {"shift_left": "shl", "shift_right": "shr"}
CALLS = {f"bitwise_{name}": f"bit{name}" for name in ("and", "or", "xor", "not")} | _SHIFTS
CALLS |= {
    name: name for name in ("abs", "absd", "likely", "require", "promise_clamped", "unsafe_promise_clamped")
}
CALLS |= {"if_then_else": "select", "likely_if_innermost": "likely", "strict_float": "likely"}


@dataclass(frozen=True)
class Operand:
    """An expression. `values` are `int`s: more than one if its lanes are told apart."""

    name: str
    values: tuple[Expr, ...]
    type: OpenType | None = None

    @property
    def value(self) -> Expr:
        return self.values[0]


@dataclass
class Shape:
    """A node that is visited."""

    root: Operand
    members: Mapping[str, Value] = field(default_factory=dict)
    # Where it is defined.
    when: Expr = TRUE
    # Other numbers that its value is made from.
    hints: tuple[Expr, ...] = ()
    # For a reduction, the most lanes that are checked.
    most_lanes: int = 0
    # Makes it in the rule language, from its type and its operands.
    build: Callable[..., Expr] | None = None

    @property
    def operands(self) -> list[Operand]:
        listed = [m.items if isinstance(m, Items) else (m,) for m in self.members.values()]
        return [each for items in listed for each in items if isinstance(each, Operand)]


def _operand(name: str, type: OpenType = T) -> Operand:
    return Operand(name, (variable(name, INT),), type)


def _number(truth: Expr) -> Expr:
    return apply("select", truth, _ONE, _ZERO)


def _is_true(e: Operand) -> Expr:
    return apply("ne", e.value, _ZERO)


def _stored(text: str, exact: Expr, members: Mapping[str, Value], when: Expr = TRUE) -> Shape:
    is_defined, value = T.stored(exact)
    return Shape(Operand(text, (value,), T), members, all_of([when, is_defined]))


def _applying(op: str) -> Callable[..., Expr]:
    return lambda _, *operands: apply(op, *operands)


def shape_of(kind: str, symbol: str) -> Shape:
    found = _shape_of(kind, symbol)
    if kind in _BINARY or kind == "Select":
        found.build = _applying(OPERATORS[kind])
    elif kind == "Cast":
        found.build = cast
    return found


def _shape_of(kind: str, symbol: str) -> Shape:
    a, b = _operand("a"), _operand("b")
    text = f"{symbol}(a, b)" if symbol.isidentifier() else f"a {symbol} b"
    if kind in ("Mod", "Min", "Max"):
        return Shape(Operand(text, (apply(_BINARY[kind], a.value, b.value),), T), {"a": a, "b": b})
    if kind in _BINARY:
        return _stored(text, apply(_BINARY[kind], a.value, b.value), {"a": a, "b": b})
    if kind in _COMPARISONS:
        truth = apply(_COMPARISONS[kind], a.value, b.value)
        return Shape(Operand(text, (_number(truth),), _TRUTH), {"a": a, "b": b})
    if kind in _LOGIC:
        a, b = _operand("a", _TRUTH), _operand("b", _TRUTH)
        if kind == "Not":
            return Shape(Operand("!a", (apply("sub", _ONE, a.value),), _TRUTH), {"a": a})
        truth = apply(_LOGIC[kind], _is_true(a), _is_true(b))
        return Shape(Operand(text, (_number(truth),), _TRUTH), {"a": a, "b": b})
    if kind == "Select":
        c = _operand("c", fixed(BOOL, variable("lanes of c", I32)))
        root = Operand("select(c, a, b)", (apply("select", _is_true(c), a.value, b.value),), T)
        return Shape(root, {"condition": c, "true_value": a, "false_value": b})
    if kind in ("IntImm", "UIntImm"):
        number = variable("n", I64 if kind == "IntImm" else U64)
        root = Operand("n", (whole(number),), OpenType(T.is_signed, T.bits))
        is_of_kind = T.is_signed if kind == "IntImm" else negation(T.is_signed)
        return Shape(root, {"value": number}, all_of([is_of_kind, T.holds(root.value)]))
    return _other(kind)


def _other(kind: str) -> Shape:
    lanes, part = variable("lanes", I32), OpenType(T.is_signed, T.bits, variable("lanes of a", I32))
    a, b, e = _operand("a", part), _operand("b", part), _operand("e")
    if kind == "Cast":
        a = _operand("a", OpenType(U.is_signed, U.bits, T.lanes))
        return _stored("T(a)", a.value, {"value": a})
    if kind == "Reinterpret":
        a = _operand("a", U)
        value = apply("select", apply("eq", T.bits, U.bits), T.wrapped(a.value), e.value)
        sizes = (apply("mul", whole(type.bits), whole(type.lanes)) for type in (T, U))
        return Shape(
            Operand("reinterpret(a)", (value,), T),
            {"value": a},
            all_of([T.holds(e.value), apply("eq", *sizes)]),
        )
    if kind == "Broadcast":
        return Shape(Operand("broadcast(a)", a.values, T), {"value": a, "lanes": lanes})
    if kind == "Ramp":
        lane = variable("lane", INT)
        within = [between(2, lanes, 2**16 - 1), apply("le", _ZERO, lane), apply("lt", lane, whole(lanes))]
        exact = apply("add", a.value, apply("mul", b.value, lane))
        found = _stored("a + b * lane", exact, {"base": a, "stride": b, "lanes": lanes}, all_of(within))
        found.hints = (lane,)
        return found
    return Shape(e, when=T.holds(e.value))


def reduction(name: str, lanes: int) -> Shape:
    xs = [variable(f"a[{k}]", INT) for k in range(lanes)]
    type = OpenType(T.is_signed, T.bits, ONE_LANE)
    members = {
        "value": Operand("a", tuple(xs), OpenType(T.is_signed, T.bits, literal(lanes, I32))),
        "op": literal(REDUCTIONS.index(name), I32),
    }
    op = {"SaturatingAdd": "add", "And": "min", "Or": "max"}.get(name, name.lower())
    value, when = xs[0], apply("eq", T.bits, literal(1, I32)) if name in ("And", "Or") else TRUE
    for x in xs[1:]:
        value = apply(op, value, x)
        value = T.clamped(value) if name == "SaturatingAdd" else value
    if name in ("Add", "Mul"):
        when, value = T.stored(value)
    return Shape(
        Operand(f"{name.lower()} of the lanes of a", (value,), type),
        members,
        when,
        most_lanes=REDUCED_LANES[-1],
    )


def call_of(name: str, is_sketch: bool) -> Shape:
    """A call of an intrinsic that has no meaning here may have any value."""
    op, a, b, c = CALLS.get(name, ""), _operand("a"), _operand("b"), _operand("c", _TRUTH)
    root, args, when = _operand("e"), [a, b], TRUE
    if op in ON_BITS.values():
        value = on_bits_by_name(op, [a.value, b.value]) if is_sketch else computed(op, [a.value, b.value])[1]
    elif op == "bitnot":
        args, value = [a], T.stored(apply("sub", literal(-1), a.value))[1]
    elif op in _SHIFTS.values():
        args = [a, b := _operand("b", OpenType(variable("b is signed", BOOL), T.bits, T.lanes))]
        is_defined, value = T.stored(computed(op, [a.value, b.value])[1])
        when = all_of([apply("lt", apply("abs", b.value), whole(T.bits)), is_defined])
    elif op in ("abs", "absd"):
        args, value = ([a], a.value) if op == "abs" else ([a, b], apply("sub", a.value, b.value))
        unsigned = OpenType(FALSE, T.bits, T.lanes)
        return Shape(
            Operand(f"{op}({', '.join(e.name for e in args)})", (apply("abs", value),), unsigned),
            {"args": _listed(args)},
        )
    elif op == "select":
        args, value = [c, a, b], apply("select", _is_true(c), a.value, b.value)
    elif op == "require":
        args, value, when = [c, a, b], a.value, _is_true(c)
    elif op:
        args, value = [a] if op == "likely" else [a, b, _operand("c")], a.value
    else:
        return Shape(root, when=T.holds(root.value))
    text = f"{name}({', '.join(each.name for each in args)})"
    found = Shape(Operand(text, (value,), T), {"args": _listed(args)}, all_of([when, T.holds(value)]))
    found.build = _applying(op) if op.startswith("bit") else None
    return found


def made(op: str, operands: Sequence[Value]) -> Operand | None:
    """An expression that a visitor builds, if it is of the few whose value may matter to an info."""
    known = [e for e in operands if isinstance(e, Operand) and e.type and len(e.values) == 1]
    if len(known) != len(operands) or len(known) != 2 - (op == "not") or not (type := known[0].type):
        return None
    values, name = [e.value for e in known], f"{op}({', '.join(e.name for e in known)})"
    if op in ("add", "sub"):
        return Operand(name, (type.stored(apply(op, *values))[1],), type)
    if op == "not":
        return Operand(name, (apply("sub", _ONE, *values),), type)
    return Operand(name, (_number(apply(op, *values)),), _TRUTH) if op in _COMPARISONS.values() else None


def _listed(operands: list[Operand]) -> Items:
    return Items(CType("vector", arguments=(CType("Expr"),)), tuple(operands))
