"""A value is a row of lanes, each a scalar expression that may be poison."""

from collections.abc import Callable, Sequence

from ....ir.expr import Expr, any_of, apply, cast, literal
from ....ir.rule import Unsupported
from ....ir.types import Type
from ....semantics.evaluate import fold
from ....semantics.poison import has_poison, is_poison, poison_if
from .integers import joined
from .syntax import Aggregate, Instruction, IrType, type_text

Value = Sequence[Expr]


def ill_typed(instruction: Instruction) -> Unsupported:
    types = ", ".join(type_text(operand.type) for operand in instruction.operands)
    return Unsupported(f"`{instruction.opcode}` from ({types}) to {type_text(instruction.type)}")


def has_kind(type: IrType, is_float: bool) -> bool:
    """Whether it is a scalar or a vector of floats, or else of integers."""
    return not isinstance(type, Aggregate) and (type.is_float if is_float else type.wraps)


def strictly(function: Callable[..., Expr], *operands: Expr) -> Expr:
    """Poison if an operand is, even where the function would not look at it."""
    result, doubtful = function(*operands), [x for x in operands if has_poison(x)]
    return poison_if(any_of(map(is_poison, doubtful)), result) if doubtful else result


def regrouped(parts: Value, bits: int) -> list[Expr]:
    """The same bits, lowest first, in lanes of this width. Poison reaches only the lanes that it overlaps."""
    type, pieces = Type("u", bits), list[list[Expr]]()
    start = 0
    for part in parts:
        for number in range(start // bits, (start + part.type.bits - 1) // bits + 1):
            offset = start - number * bits
            piece = fold(apply("shr", part, literal(-offset, part.type))) if offset < 0 else part
            piece = fold(cast(type, piece))
            pieces += [[]] if number == len(pieces) else []
            pieces[number].append(fold(apply("shl", piece, literal(offset, type))) if offset > 0 else piece)
        start += part.type.bits
    return [fold(joined("bitor", lane)) for lane in pieces]
