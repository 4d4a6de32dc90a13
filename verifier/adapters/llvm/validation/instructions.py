"""The value of each instruction that only computes one."""

from collections.abc import Iterator, Sequence
from functools import partial

from ....ir.expr import Expr, apply, literal, nodes, rebuilder
from ....ir.types import Type
from ....semantics.evaluate import fold
from ....semantics.poison import freeze, has_poison, poison
from . import floats, integers
from .intrinsics import called
from .parser import BINARY, CASTS, FAST_MATH, FLOAT_TESTS
from .syntax import BIT, Aggregate, Instruction, lane_types
from .values import Value, has_kind, ill_typed, regrouped, strictly


class Computer:
    """It notes what the verdict has to say of the floats."""

    def __init__(self) -> None:
        self.approximations: dict[str, None] = {}
        # The factors of each product that may be fused into a sum.
        self._factors: dict[Expr, Sequence[Expr]] = {}
        # Equal expressions are one, so a product may not be fused once it was also made without `contract`.
        self._strict: set[Expr] = set()

    def value(self, instruction: Instruction, operands: Sequence[Value]) -> Value:
        flags, opcode = instruction.flags, instruction.opcode
        # Elsewhere, the sign of a zero operand can change no more than that of a zero result.
        is_loose = "nsz" in flags and opcode.startswith(("fdiv", "@llvm.copysign"))
        taken = [[*map(floats.either_zero, lanes)] for lanes in operands] if is_loose else operands
        lanes = self._plain(instruction, taken)
        if [lane.type for lane in lanes] != lane_types(instruction.type):
            raise ill_typed(instruction)
        if flags.intersection(FAST_MATH) or opcode.startswith("@"):
            given = {x: x for x in nodes(*(x for operand in operands for x in operand))}
            lanes = [
                rebuilder(partial(_as_own, f"%{instruction.name}[{k}]"), given)(lane)
                for k, lane in enumerate(_under_flags(instruction, lanes, operands))
            ]
        self.approximations |= dict.fromkeys(flag for flag in floats.APPROXIMATIONS if flag in flags)
        if opcode == "fmul" and "contract" in flags:
            self._factors |= zip(lanes, zip(*operands, strict=True), strict=True)
        else:
            self._strict |= set(lanes).difference(*operands)
        return lanes

    def _fusable(self, x: Expr) -> Sequence[Expr]:
        return () if x in self._strict else self._factors.get(x, ())

    def _plain(self, instruction: Instruction, operands: Sequence[Value]) -> Value:
        opcode = instruction.opcode
        if opcode.startswith("@"):
            return called(instruction, operands)
        if opcode in CASTS:
            return _cast(instruction, operands[0])
        if opcode not in (*BINARY, "icmp", "fcmp", "fneg"):
            return _moved(instruction, operands)
        if not has_kind(instruction.operands[0].type, is_float=opcode[0] == "f"):
            raise ill_typed(instruction)
        return [self._lane(opcode, instruction.flags, *lanes) for lanes in zip(*operands, strict=True)]

    def _lane(self, opcode: str, flags: frozenset[str], *operands: Expr) -> Expr:
        match opcode:
            case "icmp":
                return integers.compared(flags, *operands)
            case "fcmp":
                (test,) = flags.intersection(FLOAT_TESTS)
                return strictly(partial(floats.compared, test), *operands)
            case "fneg":
                return apply("neg", *operands)
            case "fadd" | "fsub" if "contract" in flags:
                return floats.contracted(opcode, operands[0], operands[1], self._fusable)
        return (
            floats.binary(opcode, *operands)
            if opcode[0] == "f"
            else integers.binary(opcode, flags, *operands)
        )


def _under_flags(instruction: Instruction, lanes: Value, operands: Sequence[Value]) -> Iterator[Expr]:
    # The flags of a `select` are about the arm that it takes.
    inputs = [] if instruction.opcode == "select" else operands
    is_lane_wise = all(len(operand) == len(lanes) for operand in inputs)
    for k, lane in enumerate(lanes):
        own = [x for operand in inputs for x in (operand[k : k + 1] if is_lane_wise else operand)]
        yield floats.under_flags(instruction.flags, lane, own)


def _as_own(place: str, e: Expr) -> Expr:
    """Equal expressions are one, so a choice needs a name that no other lane or instruction has."""
    return Expr(e.op, e.type, e.args, f"{e.value} in {place}") if e.op in ("either", "freeze") else e


def _cast(instruction: Instruction, lanes: Value) -> Value:
    opcode, source, target = instruction.opcode, instruction.operands[0].type, instruction.type
    if isinstance(source, Aggregate) or isinstance(target, Aggregate) or not (source.bits and target.bits):
        raise ill_typed(instruction)
    if opcode == "bitcast":
        if source.bits * len(lanes) != target.bits * target.lane_count.factor:
            raise ill_typed(instruction)
        bits = [floats.to_bits(x, f"%{instruction.name}[{k}]") for k, x in enumerate(lanes)]
        return [floats.from_bits(target.element, x) for x in regrouped(bits, target.bits)]
    if (source.is_float, target.is_float) != (
        opcode.startswith("fp"),
        opcode.endswith(("fp", "fpext", "fptrunc")),
    ):
        raise ill_typed(instruction)
    convert = floats.converted if source.is_float or target.is_float else integers.resized
    return [convert(opcode, instruction.flags, target.element, x) for x in lanes]


def _is_lane(index: Expr, number: int) -> Expr:
    return fold(apply("eq", index, literal(number, index.type)))


def _reachable(index: Expr, lanes: Value) -> range:
    return range(min(len(lanes), index.type.highest + 1))


def _picked(index: Expr, lanes: Value) -> Expr:
    """Poison if there is no such lane."""
    if index.op == "lit":
        return lanes[index.value] if index.value < len(lanes) else poison(lanes[0].type)
    result = poison(lanes[0].type)
    for number in reversed(_reachable(index, lanes)):
        result = apply("select", _is_lane(index, number), lanes[number], result)
    return result


def _inserted(lanes: Value, new: Expr, index: Expr) -> Value:
    reached = _reachable(index, lanes)
    is_inside = fold(apply("le", index, literal(reached[-1], index.type)))
    changed = [
        fold(apply("select", _is_lane(index, k), new, x)) if k in reached else x for k, x in enumerate(lanes)
    ]
    return [fold(apply("select", is_inside, x, poison(x.type))) for x in changed]


def _moved(instruction: Instruction, operands: Sequence[Value]) -> Value:
    types = [operand.type for operand in instruction.operands]
    match instruction.opcode, operands, types:
        case "freeze", [lanes], _:
            names = [f"%{instruction.name}" + f"[{k}]" * bool(lanes[1:]) for k in range(len(lanes))]
            return [freeze(x, name) if has_poison(x) else x for x, name in zip(lanes, names, strict=True)]
        case "select", [tests, a, b], [Type() as test, first, second] if (
            test.element == BIT and first == second and len(tests) in (1, len(a))
        ):
            triples = zip([*tests] * (len(a) // len(tests)), a, b, strict=True)
            return [fold(apply("select", integers.is_set(c), x, y)) for c, x, y in triples]
        case "extractelement", [lanes, [index]], [_, Type(kind="u")]:
            return [_picked(index, lanes)]
        case "insertelement", [lanes, [new], [index]], [Type() as vector, element, Type(kind="u")] if (
            vector.element == element
        ):
            return _inserted(lanes, new, index)
        case "shufflevector", [a, b, _], [first, second, Type(kind="u")] if first == second:
            mask = instruction.operands[2].value
            if not isinstance(mask, str):
                indices = [k if isinstance(k, int) else 2 * len(a) for k in mask]
                return [_picked(literal(k), [*a, *b]) for k in indices]
        case "extractvalue", [lanes], _:
            return lanes[instruction.indices[0] :][: len(lane_types(instruction.type))]
        case "insertvalue", [lanes, new], _:
            start = instruction.indices[0]
            return [*lanes[:start], *new, *lanes[start + len(new) :]]
    raise ill_typed(instruction)
