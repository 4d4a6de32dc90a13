"""The value that a PTX function returns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ....ir.expr import Expr
from ....ir.rule import Unsupported
from ..state import Execution
from ..words import extract, join, word
from .syntax import PtxFunction, read_module, split_module
from .thread import ADDRESS_BITS, Thread

_last_module = lru_cache(maxsize=1)(read_module)


class Function(NamedTuple):
    name: str
    # A module that holds this function alone, without comments. It is parsed when it is run.
    text: str

    def parsed(self) -> PtxFunction:
        return _last_module(self.text).functions[self.name]

    def parameter_bits(self) -> list[int]:
        return [8 * parameter.size for parameter in self.parsed().parameters]

    def check_sizes(self, wanted: list[int]) -> None:
        """Raises Unsupported unless its result, and then its parameters, have these numbers of bits."""
        parsed = self.parsed()
        if (found := [8 * each.size for each in (*parsed.results, *parsed.parameters)]) != wanted:
            raise Unsupported(
                f"PTX whose result and parameters have {found} bits, where callers use {wanted}"
            )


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


def returned(function: Function, arguments: Sequence[Expr], bits: int, run: Execution | None = None) -> Expr:
    """The low `bits` bits of its result, unsigned. It is undefined where the function traps or faults."""
    parsed = function.parsed()
    if len(parsed.results) != 1 or bits > 8 * parsed.results[0].size:
        raise Unsupported(f"PTX that does not return {bits} bits")
    thread = Thread(parsed, run=run)
    pass_arguments(thread, parsed, arguments)
    end, result = thread.run(), thread.region(parsed.results[0])
    return end.execution.checked(extract(result.load(end, word(0, ADDRESS_BITS), -(-bits // 8)), 0, bits))
