"""The value that an Xtensa function returns.

Arguments are 32-bit words, which go to a2 to a7 and then on the stack. A result is undefined where the
function traps, faults, or does not restore what its caller relies on.
"""

from collections.abc import Sequence

from ....ir.expr import Expr
from ....ir.rule import Unsupported
from ..memory import Region
from ..words import extract, join, word
from .processor import A, Processor
from .syntax import XtensaFunction

RESULT_REGISTERS = 4


def returned(function: XtensaFunction, arguments: Sequence[Expr], bits: int) -> Expr:
    """The low `bits` bits of a2 to a5, unsigned."""
    words = -(-bits // 32)
    if words > RESULT_REGISTERS:
        raise Unsupported(f"a result of {bits} bits in registers")
    end = Processor(function).run(arguments)
    return end.execution.checked(extract(join([end.read(each) for each in A[2 : 2 + words]]), 0, bits))


def stored(function: XtensaFunction, arguments: Sequence[Expr], bits: int) -> Expr:
    """A result that is too large for the registers. Its address is passed before the arguments."""
    processor, size = Processor(function), -(-bits // 8)
    room = 1 << (size - 1).bit_length()
    result = Region("the result", room, alignment=max(room, 4), address_bits=32)
    end = processor.run([processor.memory.add(result), *arguments])
    return end.execution.checked(extract(result.load(end, word(0, 32), size), 0, bits))
