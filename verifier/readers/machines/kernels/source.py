"""A kernel's source: what one thread reads and writes, in loops of constant length."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ....ir.expr import TRUE, Expr, literal, variable
from ....ir.types import BOOL, Type
from ..words import build, convert, unsigned

AXES = tuple(f"{level}Idx.{axis}" for level in ("block", "thread") for axis in "xyz")
# How many statements one thread may run, and so how many trips its compiled loops may take.
MAX_STATEMENTS = 1024


class Array(NamedTuple):
    name: str
    type: Type
    shape: tuple[int, ...]
    alignment: int

    @property
    def element_size(self) -> int:
        return 1 if self.type == BOOL else self.type.bits // 8


class Read(NamedTuple):
    """Later statements name the value as `variable`. `position` counts elements, as an i64."""

    condition: Expr
    array: Array
    position: Expr
    variable: Expr


class Write(NamedTuple):
    condition: Expr
    array: Array
    position: Expr
    value: Expr


class Assume(NamedTuple):
    """What the source's language lets a compiler take for granted."""

    condition: Expr
    text: str


class Index(NamedTuple):
    """Into a dimension of an array."""

    condition: Expr
    value: Expr
    extent: int


class Coordinate(NamedTuple):
    value: Expr
    extent: int


class Visit(NamedTuple):
    """The launch must get here with every choice of the coordinates, if it is to fill `arrays`."""

    condition: Expr
    arrays: tuple[Array, ...]
    coordinates: tuple[Coordinate, ...]


class Loop(NamedTuple):
    """`variable` counts from 0. One that is named after an axis takes one value in each thread."""

    variable: Expr
    extent: int
    body: tuple[Statement, ...]

    @property
    def is_parallel(self) -> bool:
        return self.variable.value in AXES


Statement = Read | Write | Assume | Index | Visit | Loop


class KernelSource(NamedTuple):
    body: tuple[Statement, ...]
    # The extent of each axis of the launch that has one.
    launch: Mapping[str, int]
    # In order: arrays, which do not overlap, and scalars.
    arguments: tuple[Array | Expr, ...]
    # The arrays that outlive the kernel, and that the compiler did not think it needs.
    unpassed: tuple[Array, ...] = ()

    def is_shared(self, array: Array) -> bool:
        """Each thread has its own copy of any other."""
        return array in self.arguments or array in self.unpassed


class Counter(NamedTuple):
    """An arbitrary u32 below some extent, if `in_range` holds."""

    value: Expr
    in_range: Expr


def counter(name: str, extent: int) -> Counter:
    """Its variable is no wider than it need be, which settles many bounds without a solver."""
    if extent == 1:
        return Counter(literal(0, unsigned(32)), TRUE)
    narrow = variable(name, unsigned((extent - 1).bit_length()))
    in_range = build("lt", narrow, literal(extent, narrow.type)) if extent <= narrow.type.highest else TRUE
    return Counter(convert(unsigned(32), narrow), in_range)


def axis_variable(axis: str) -> Expr:
    return variable(axis, unsigned(32))


def nested(
    body: Sequence[Statement], loops: tuple[Loop, ...] = ()
) -> Iterator[tuple[Statement, tuple[Loop, ...]]]:
    """Each statement that is no loop, with the loops around it."""
    for statement in body:
        if isinstance(statement, Loop):
            yield from nested(statement.body, (*loops, statement))
        else:
            yield statement, loops
