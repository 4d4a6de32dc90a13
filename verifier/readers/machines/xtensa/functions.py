"""The value that an Xtensa function returns.

Arguments are 32-bit words, which go to a2 to a7 and then on the stack. A result is undefined where the
function traps, faults, or does not restore what its caller relies on.
"""

from collections.abc import Sequence

from ....ir.expr import Expr
from ....ir.rule import Unsupported
from ..memory import Region
from ..state import Execution
from ..words import extract, join, word
from .processor import A, Processor
from .syntax import XtensaFunction

RESULT_REGISTERS = 4


def returned(
    function: XtensaFunction, arguments: Sequence[Expr], bits: int, run: Execution | None = None
) -> Expr:
    """The low `bits` bits of a2 to a5, unsigned."""
    words = -(-bits // 32)
    if words > RESULT_REGISTERS:
        raise Unsupported(f"a result of {bits} bits in registers")
    end = Processor(function, run).run(arguments)
    return end.execution.checked(extract(join([end.read(each) for each in A[2 : 2 + words]]), 0, bits))


def stored(
    function: XtensaFunction,
    arguments: Sequence[Expr],
    bits: int,
    alignment: int = 4,
    run: Execution | None = None,
) -> Expr:
    """A result that is too large for the registers. Its address is passed before the arguments."""
    processor, size = Processor(function, run), -(-bits // 8)
    result = Region("the result", size + -size % alignment, alignment, address_bits=32)
    end = processor.run([processor.memory.add(result), *arguments])
    return end.execution.checked(extract(result.load(end, word(0, 32), size), 0, bits))
