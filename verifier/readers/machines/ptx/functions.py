"""The value that a PTX function returns."""

from collections.abc import Sequence
from typing import NamedTuple

from ....ir.expr import Expr
from ....ir.rule import Unsupported
from ..words import extract, join, word
from .syntax import PtxFunction, read_module, split_module
from .thread import ADDRESS_BITS, Thread


class Function(NamedTuple):
    name: str
    # A module that holds this function alone, without comments. It is parsed when it is run.
    text: str

    def parsed(self) -> PtxFunction:
        return read_module(self.text).functions[self.name]

    def parameter_bits(self) -> list[int]:
        return [8 * parameter.size for parameter in self.parsed().parameters]


def read_functions(text: str) -> dict[str, Function]:
    return {name: Function(name, own) for name, own in split_module(text).items()}


def pass_arguments(thread: Thread, function: PtxFunction, arguments: Sequence[Expr]) -> None:
    """Each is the unsigned value of a parameter's low bits. Its other bits are arbitrary."""
    if len(arguments) != len(function.parameters):
        raise Unsupported(f"PTX that takes {len(function.parameters)} parameters, for {len(arguments)}")
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        if argument.type.bits > 8 * parameter.size:
            raise Unsupported(f"{argument.type.bits} bits for `{parameter.name}`, of {parameter.size} bytes")
        if odd := -argument.type.bits % 8:
            argument = join([argument, thread.start.execution.arbitrary(odd)])
        thread.region(parameter).fill(thread.start, argument)


def returned(function: Function, arguments: Sequence[Expr], bits: int) -> Expr:
    """The low `bits` bits of its result, unsigned. It is undefined where the function traps or faults."""
    parsed = function.parsed()
    if len(parsed.results) != 1 or bits > 8 * parsed.results[0].size:
        raise Unsupported(f"PTX that does not return {bits} bits")
    thread = Thread(parsed)
    pass_arguments(thread, parsed, arguments)
    end, result = thread.run(), thread.region(parsed.results[0])
    return end.execution.checked(extract(result.load(end, word(0, ADDRESS_BITS), -(-bits // 8)), 0, bits))
