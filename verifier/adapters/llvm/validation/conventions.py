"""Where each target's calling convention puts the lanes of arguments and results."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ....ir.expr import Expr, variable
from ....ir.rule import Unsupported
from ....ir.types import Type
from ....readers.machines import ptx, xtensa
from ....readers.machines.state import Execution
from ....readers.machines.words import extract, join
from .syntax import Aggregate, IrType, lane_types, type_text
from .values import Value

WORD = 32
_ARGUMENT_REGISTERS, _RESULT_REGISTERS = 6, 4
# No integer is aligned to more bits.
_PTX_ALIGNMENT, _XTENSA_ALIGNMENT = 128, 64


# The type of each argument, and the bits of its lanes.
Arguments = Sequence[tuple[IrType, Value]]


class Convention(NamedTuple):
    read_functions: Callable[[str], Mapping[str, Any]]
    # The width to which `signext` and `zeroext` bring an integer.
    extended: Callable[[int], int]
    # Runs a function whose result has this type. Gives its bits, and where each lane starts in them.
    call: Callable[[Any, Arguments, IrType, Execution], tuple[Expr, list[int]]]


def _rounded_up(number: int, unit: int) -> int:
    return number + -number % unit


def _power_of_two(bits: int) -> int:
    return max(8, 1 << (bits - 1).bit_length())


def _padding(bits: int, place: object) -> Expr:
    """The convention does not say what these bits hold."""
    return variable(f"padding {place}", Type("u", bits))


def _in_memory(type: IrType, widest: int = _PTX_ALIGNMENT) -> tuple[list[int], int, int]:
    """The positions of its lanes, its size and its alignment, in bits."""
    if not isinstance(type, Aggregate):
        if type.lanes and type.bits != _power_of_two(type.bits):
            raise Unsupported(f"passing {type_text(type)}, whose layout differs between releases")
        bits = type.bits * type.lane_count.factor
        alignment = _power_of_two(bits if type.lanes else min(bits, widest))
        return list(range(0, bits, type.bits)), _rounded_up(bits, alignment), alignment
    positions, end, strictest = [], 0, 8
    for inner, size, alignment in (_in_memory(field, widest) for field in type.fields):
        start = _rounded_up(end, alignment)
        positions += [start + position for position in inner]
        end, strictest = start + size, max(strictest, alignment)
    return positions, _rounded_up(end, strictest), strictest


def _as_parameters(arguments: Arguments) -> list[Expr]:
    parameters = []
    for number, (type, lanes) in enumerate(arguments):
        parts, end = [], 0
        for position, lane in zip(_in_memory(type)[0], lanes, strict=True):
            parts += [_padding(position - end, f"{number}.{end}"), lane] if position > end else [lane]
            end = position + lane.type.bits
        if not parts:
            raise Unsupported("an empty argument")
        parameters.append(join(parts))
    return parameters


def _fields(type: IrType) -> list[Type]:
    """Xtensa passes each by itself, and each of its lanes in words of its own."""
    if isinstance(type, Aggregate):
        return [inner for field in type.fields for inner in _fields(field)]
    if (type.is_float and type.bits < WORD) or (type.lanes and type.bits > 2 * WORD):
        raise Unsupported(f"passing {type_text(type)} on Xtensa")
    return [type]


def _first_word(taken: int, field: Type) -> int:
    """A field that is aligned to two words starts in an even register, and one to four in the first."""
    words = _power_of_two(field.bits * field.lane_count.factor) // WORD
    alignment = max(1, words if field.lanes else min(words, 2))
    start = {2: _rounded_up(taken, 2), 4: taken and max(taken, _ARGUMENT_REGISTERS)}.get(alignment, taken)
    on_stack = start - _ARGUMENT_REGISTERS
    return start if on_stack < 0 else _ARGUMENT_REGISTERS + _rounded_up(on_stack, alignment)


def _as_words(arguments: Arguments, taken: int) -> list[Expr]:
    words = [_padding(WORD, k) for k in range(taken)]
    for type, lanes in arguments:
        waiting = iter(lanes)
        for field in _fields(type):
            words += [_padding(WORD, k) for k in range(len(words), _first_word(len(words), field))]
            for lane in (next(waiting) for _ in lane_types(field)):
                for low in range(0, lane.type.bits, WORD):
                    bits = min(WORD, lane.type.bits - low)
                    part = extract(lane, low, bits)
                    words.append(join([part, _padding(WORD - bits, len(words))]) if bits < WORD else part)
    return words[taken:]


def _end(type: IrType, positions: Sequence[int]) -> int:
    return positions[-1] + lane_types(type)[-1].bits


def _parameter_bits(type: IrType) -> int:
    is_integer = isinstance(type, Type) and type.wraps and not type.lanes
    return max(_in_memory(type)[1], WORD * is_integer)


def _call_ptx(code: Any, arguments: Arguments, result: IrType, run: Execution) -> tuple[Expr, list[int]]:
    positions, parameters = _in_memory(result)[0], _as_parameters(arguments)
    code.check_sizes([_parameter_bits(type) for type in (result, *(type for type, _ in arguments))])
    return ptx.returned(code, parameters, _end(result, positions), run), positions


def _call_xtensa(code: Any, arguments: Arguments, result: IrType, run: Execution) -> tuple[Expr, list[int]]:
    sizes = [_rounded_up(lane.bits, WORD) for field in _fields(result) for lane in lane_types(field)]
    if sum(sizes) <= _RESULT_REGISTERS * WORD:
        positions = [sum(sizes[:k]) for k in range(len(sizes))]
        return xtensa.returned(code, _as_words(arguments, 0), _end(result, positions), run), positions
    if isinstance(result, Aggregate):
        raise Unsupported(f"a result of {type_text(result)}, which Xtensa returns through memory")
    # The first word is the address of the result.
    positions, _, alignment = _in_memory(result, _XTENSA_ALIGNMENT)
    words = _as_words(arguments, 1)
    return xtensa.stored(code, words, _end(result, positions), alignment // 8, run), positions


CONVENTIONS = {
    "ptx": Convention(ptx.read_functions, lambda bits: max(WORD, _power_of_two(bits)), _call_ptx),
    "xtensa": Convention(xtensa.read_functions, lambda bits: _rounded_up(bits, WORD), _call_xtensa),
}
