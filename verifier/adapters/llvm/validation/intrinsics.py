"""The calls of `llvm.*` that only compute a value."""

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce

from ....ir.expr import Expr, apply, cast
from ....ir.rule import Unsupported
from ....ir.types import Type
from ....readers.definitions import instruction_set
from ....readers.machines.ptx.values import Bits
from ....semantics.derived import saturating_cast
from ....semantics.poison import freeze
from ..intrinsics import spelled_instruction
from . import floats, integers
from .syntax import BIT, Aggregate, Instruction, lane_types
from .values import Value, has_kind, ill_typed, strictly

_OVERLOADS = re.compile(r"(\.(v\d+)?(i\d+|b?f\d+|p\d+))*$")
_REDUCTIONS = {"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}
_WHOLE_ROUNDINGS = {"lrint": "rint", "llrint": "rint", "lround": "round", "llround": "round"}


def intrinsic_name(opcode: str) -> str:
    return _OVERLOADS.sub("", opcode.removeprefix("@llvm.").removeprefix("experimental."))


def called(call: Instruction, operands: Sequence[Value]) -> Value:
    name, types = intrinsic_name(call.opcode), [operand.type for operand in call.operands]
    if name in integers.INTRINSICS or name in floats.INTRINSICS:
        count, constants, function = {**integers.INTRINSICS, **floats.INTRINSICS}[name]
        if types != [call.type] * count + [BIT] * constants or not has_kind(
            call.type, name in floats.INTRINSICS
        ):
            raise ill_typed(call)
        modes = [_constant(call, operand) for operand in operands[count:]]
        return [
            strictly(lambda *xs: function(*xs, *modes), *xs) for xs in zip(*operands[:count], strict=True)
        ]
    if name.startswith("vector."):
        return _across_lanes(call, name.removeprefix("vector."), operands)
    if name.startswith("nvvm.") and all(
        isinstance(t, Type) and t.wraps and not t.lanes for t in (*types, call.type)
    ):
        return [strictly(partial(_of_nvvm, call), *(lanes[0] for lanes in operands))]
    if re.fullmatch(r"[su](add|sub|mul)\.with\.overflow", name):
        return _with_overflow(call, name[1:4], name[0], operands)
    function, count = _changing_type(call, name, operands)
    if any(len(lanes) != len(lane_types(call.type)) for lanes in operands[:count]):
        raise ill_typed(call)
    return [strictly(function, *xs) for xs in zip(*operands[:count], strict=True)]


def _of_nvvm(call: Instruction, *operands: Expr) -> Expr:
    """As where patterns are read: its `def`, or else the instruction that its name spells."""
    name = "int_" + intrinsic_name(call.opcode).replace(".", "_")
    if name in instruction_set("llvm").definitions:
        return integers.defined_as("llvm", name, *operands)
    if not operands or not (result := spelled_instruction(name, [*operands], Bits())[1]).type.wraps:
        raise Unsupported(f"the intrinsic {call.opcode}")
    return integers.unsigned(result)


def _constant(call: Instruction, operand: Value) -> int:
    if operand[0].op != "lit" or not operand[0].type.wraps:
        raise Unsupported(f"`{call.opcode}` with a mode that is no constant")
    return int(operand[0].value)


def _with_overflow(call: Instruction, op: str, sign: str, operands: Sequence[Value]) -> Value:
    match [operand.type for operand in call.operands]:
        case [Type(kind="u") as type, other] if (other, call.type) == (
            type,
            Aggregate((type, BIT.with_lanes(type.lanes))),
        ):
            pairs = list(zip(*operands, strict=True))
            flags = [cast(BIT, integers.overflows(op, sign, a, b)) for a, b in pairs]
            return [*(apply(op, a, b) for a, b in pairs), *flags]
    raise ill_typed(call)


def _changing_type(
    call: Instruction, name: str, operands: Sequence[Value]
) -> tuple[Callable[..., Expr], int]:
    """A function of lanes to an integer, and how many operands it takes."""
    types = [operand.type for operand in call.operands]
    type = lane_types(call.type)[0] if has_kind(call.type, is_float=False) else None
    match name, types:
        case "scmp" | "ucmp", [Type(kind="u") as first, second] if type and first == second:
            return partial(integers.three_way, name[0], type), 2
        case "fptosi.sat" | "fptoui.sat", [Type(is_float=True)] if type:
            whole = Type("i" if name == "fptosi.sat" else "u", type.bits)
            return lambda x: integers.unsigned(saturating_cast(whole, x)), 1
        case "is.fpclass", [Type(is_float=True), _] if type == BIT:
            mask = _constant(call, operands[1])
            return lambda x: cast(BIT, floats.is_in_classes(x, mask, f"%{call.name}")), 1
        case _, [Type(is_float=True)] if type and name in _WHOLE_ROUNDINGS:
            rounded = floats.INTRINSICS[_WHOLE_ROUNDINGS[name]][2]
            return lambda x: freeze(floats.converted("fptosi", (), type, rounded(x)), f"%{call.name}"), 1
    raise Unsupported(f"the intrinsic {call.opcode}")


def _across_lanes(call: Instruction, name: str, operands: Sequence[Value]) -> Value:
    match name.split("."), operands:
        case ["reduce", op], [*_, _]:
            return [_reduced(call, op, [lane for operand in operands for lane in operand])]
        case ["reverse"], [x]:
            return x[::-1]
        case ["extract"], [x, index]:
            return x[_constant(call, index) :][: len(lane_types(call.type))]
        case ["insert"], [x, part, index]:
            start = _constant(call, index)
            return [*x[:start], *part, *x[start + len(part) :]]
        case ["interleave2"], [a, b] if len(a) == len(b):
            return [lane for pair in zip(a, b, strict=True) for lane in pair]
        case ["deinterleave2"], [x]:
            return [*x[::2], *x[1::2]]
    raise Unsupported(f"the intrinsic {call.opcode}")


def _reduced(call: Instruction, op: str, lanes: Value) -> Expr:
    """In order, after the start that a float sum or product has."""
    step: Callable[[Expr, Expr], Expr]
    if op in ("add", "mul", "and", "or", "xor"):
        step = partial(integers.binary, op, ())
    elif op in ("smin", "smax", "umin", "umax"):
        step = integers.INTRINSICS[op][2]
    elif op in ("fadd", "fmul"):
        step = partial(floats.binary, op)
    elif op in _REDUCTIONS:
        step = floats.INTRINSICS[_REDUCTIONS[op]][2]
    else:
        raise Unsupported(f"the intrinsic {call.opcode}")
    if any(lane.type != call.type for lane in lanes) or not has_kind(call.type, op[0] == "f"):
        raise ill_typed(call)
    return strictly(lambda *xs: reduce(step, xs), *lanes)
