"""The accesses that one thread makes to arrays, in order, whether it runs the source or the compiled code."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from ....ir.expr import TRUE, Expr, all_of, literal, variable
from ....ir.rule import Unsupported
from ....ir.types import BOOL
from ..memory import Region
from ..state import State
from ..words import build, convert, extract, from_bits, join, simplifier, to_bits, unsigned, word
from .source import (
    MAX_STATEMENTS,
    Array,
    Assume,
    Index,
    KernelSource,
    Loop,
    Read,
    Statement,
    Write,
    axis_variable,
    counter,
)

OFFSET = unsigned(64)


class Access(NamedTuple):
    """Of one whole element, `offset` bytes into its array."""

    is_store: bool
    condition: Expr
    array: Array
    offset: Expr
    # The bits that are stored, or a variable that stands for those that are loaded.
    bits: Expr


class Trace:
    def __init__(self, name: str) -> None:
        self._name = name
        self.accesses: list[Access] = []
        # What the source takes for granted, or what compiled code needs if it is not to fault.
        self.conditions: dict[Expr, str] = {}
        self.assumes: list[str] = []
        self.indices: list[Index] = []

    def load(self, condition: Expr, array: Array, offset: Expr) -> Expr:
        bits = variable(f"load {len(self.accesses)} of {self._name}", unsigned(8 * array.element_size))
        self.accesses.append(Access(False, condition, array, offset, bits))
        return bits

    def store(self, condition: Expr, array: Array, offset: Expr, bits: Expr) -> None:
        self.accesses.append(Access(True, condition, array, offset, bits))


def element_bits(x: Expr, name: str) -> Expr:
    """A bool is held as a byte."""
    return convert(unsigned(8), x) if x.type == BOOL else to_bits(x, name)


def size_of(array: Array) -> int:
    return prod(array.shape) * array.element_size


class ArrayRegion(Region):
    """Memory that is too large to list, so its accesses go to a trace."""

    def __init__(self, array: Array, position: int, trace: Trace) -> None:
        super().__init__(array.name, size_of(array), array.alignment, OFFSET.bits)
        self.address = variable(f"address of argument {position}", OFFSET)
        self._array, self._trace = array, trace

    def _elements(self, offset: Expr, size: int) -> list[Expr]:
        return [build("add", offset, literal(k, OFFSET)) for k in range(0, size, self._array.element_size)]

    def load(self, state: State, offset: Expr, size: int) -> Expr:
        here, unit = all_of(state.path), self._array.element_size
        if size >= unit:
            return join([self._trace.load(here, self._array, each) for each in self._elements(offset, size)])
        whole = self._trace.load(here, self._array, build("bitand", offset, word(-unit, OFFSET.bits)))
        within = convert(whole.type, build("bitand", offset, literal(unit - 1, OFFSET)))
        return extract(build("shr", whole, build("mul", within, literal(8, whole.type))), 0, 8 * size)

    def store(self, state: State, offset: Expr, value: Expr, condition: Expr = TRUE) -> None:
        here, bits = all_of([*state.path, condition]), 8 * self._array.element_size
        if value.type.bits < bits:
            raise Unsupported(f"a store to part of an element of `{self.name}`")
        for k, each in enumerate(self._elements(offset, value.type.bits // 8)):
            self._trace.store(here, self._array, each, extract(value, k * bits, bits))


def trace_of(source: KernelSource) -> Trace:
    """With every loop unrolled."""
    trace, left = Trace("the source"), MAX_STATEMENTS

    def run(body: Sequence[Statement], known: dict[Expr, Expr]) -> None:
        nonlocal left
        value = simplifier(known)
        for statement in body:
            left -= isinstance(statement, Read | Write | Loop)
            match statement:
                case _ if left < 0 or (isinstance(statement, Loop) and _trips(statement) > left):
                    raise Unsupported(f"loops in which a thread runs over {MAX_STATEMENTS} statements")
                case Loop(_, _, inner) if statement.is_parallel:
                    run(inner, dict(known))
                case Loop(index, extent, inner):
                    for trip in range(extent):
                        run(inner, known | {index: literal(trip, index.type)})
                case Read(condition, array, index, name):
                    bits = trace.load(value(condition), array, value(byte_offset(array, index)))
                    known[name] = from_bits(array.type, bits)
                case Write(condition, array, index, stored):
                    bits = element_bits(value(stored), f"store {len(trace.accesses)}")
                    trace.store(value(condition), array, value(byte_offset(array, index)), bits)
                case Assume(condition, text):
                    trace.conditions[value(condition)] = text
                case Index(condition, index, extent):
                    trace.indices.append(Index(value(condition), value(index), extent))

    run(source.body, {axis_variable(axis): counter(axis, size).value for axis, size in source.launch.items()})
    return trace


def _trips(loop: Loop) -> int:
    return 1 if loop.is_parallel else loop.extent


def byte_offset(array: Array, index: Expr) -> Expr:
    return build("mul", convert(OFFSET, index), literal(array.element_size, OFFSET))
