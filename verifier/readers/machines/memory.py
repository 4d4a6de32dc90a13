"""Memory as separate regions of bytes, little-endian, at addresses that are never guessed.

A region's address is a variable. An address is understood only as a region's plus an offset, or as a choice
among such. An access outside its region, or a misaligned one, makes the run undefined.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...ir.expr import TRUE, Expr, all_of, literal, negation, variable, variables
from ...ir.rule import Unsupported
from .state import State
from .words import build, extract, join, unsigned, word

# An access at a computed offset is a choice among all those that it may have.
_MAX_CHOICES = 1024


class Region:
    """`address` is a multiple of `alignment`. What was never written is arbitrary."""

    def __init__(self, name: str, size: int, alignment: int, address_bits: int) -> None:
        self.name, self.size, self.alignment = name, size, alignment
        self.address = variable(f"address of {name}", unsigned(address_bits))

    def fill(self, state: State, contents: Expr, offset: int = 0) -> None:
        """Says what it holds at the start: the whole bytes of an unsigned value."""
        for k in range(contents.type.bits // 8):
            state.execution.first[_Byte(self, offset + k)] = extract(contents, 8 * k, 8)

    def load(self, state: State, offset: Expr, size: int) -> Expr:
        """`Memory` has demanded that the access is inside and aligned."""
        result = None
        for start, is_here in self.starts(offset, size):
            value = join([state.read(_Byte(self, start + k)) for k in range(size)])
            result = build("select", is_here, value, result) if result else value
        return result or word(0, 8 * size)

    def store(self, state: State, offset: Expr, value: Expr, condition: Expr = TRUE) -> None:
        size = value.type.bits // 8
        for start, is_here in self.starts(offset, size):
            for k in range(size):
                byte, new, chosen = (
                    _Byte(self, start + k),
                    extract(value, 8 * k, 8),
                    all_of([condition, is_here]),
                )
                state.write(byte, new if chosen is TRUE else build("select", chosen, new, state.read(byte)))

    def starts(self, offset: Expr, size: int) -> list[tuple[int, Expr]]:
        if offset.op == "lit":
            return [(offset.value, TRUE)]
        if self.size // size > _MAX_CHOICES:
            raise Unsupported(f"a computed address in `{self.name}`, which has {self.size} bytes")
        starts = range(0, self.size - size + 1, size)
        return [(start, build("eq", offset, literal(start, offset.type))) for start in starts]


class _Byte(NamedTuple):
    region: Region
    offset: int
    bits: int = 8


class Pointer(NamedTuple):
    """Where an address points, if `condition` holds."""

    condition: Expr
    region: Region
    offset: Expr
    # The variable that the address was computed from.
    base: Expr


class Memory:
    def __init__(self) -> None:
        self._regions: dict[Expr, Region] = {}

    def add(self, region: Region, address: Expr | None = None) -> Expr:
        """Gives its address. A region may be added again under another variable."""
        address = address or region.address
        if self._regions.setdefault(address, region) is not region:
            raise Unsupported(f"two pieces of memory that are named `{region.name}`")
        return address

    def pointers(self, state: State, address: Expr) -> list[Pointer]:
        """Exactly one of their conditions holds."""
        if address in self._regions:
            return [Pointer(TRUE, self._regions[address], literal(0, address.type), address)]
        if address.op == "select":
            condition, *arms = address.args
            return [
                pointer._replace(condition=all_of([taken, pointer.condition]))
                for taken, arm in zip((condition, negation(condition)), arms, strict=True)
                for pointer in self.pointers(state, arm)
            ]
        if address.op in ("add", "sub", "bitor"):
            for base, step in [address.args] if address.op == "sub" else [address.args, address.args[::-1]]:
                if self._regions.keys().isdisjoint(variables(step)):
                    return [_moved(state, each, address.op, step) for each in self.pointers(state, base)]
        raise Unsupported("an address that is not that of a known piece of memory plus an offset")

    def load(self, state: State, address: Expr, size: int) -> Expr:
        return load_from(state, self.pointers(state, address), size)

    def store(self, state: State, address: Expr, value: Expr) -> None:
        store_to(state, self.pointers(state, address), value)


def _moved(state: State, pointer: Pointer, op: str, step: Expr) -> Pointer:
    if op == "bitor":
        # Only the bits below a region's alignment are known to be clear in its address.
        is_low = build("lt", step, literal(pointer.region.alignment, step.type))
        failure = f"an address depends on where `{pointer.region.name}` lies"
        state.demand(build("or", negation(pointer.condition), is_low), failure)
    return pointer._replace(offset=build(op, pointer.offset, step))


def _check(state: State, pointer: Pointer, size: int, verb: str) -> None:
    region, offset = pointer.region, pointer.offset
    inside = build("lt", offset, literal(max(region.size - size + 1, 0), offset.type))
    excess = build("bitand", offset, literal(size - 1, offset.type))
    aligned = build("eq", excess, literal(int(region.alignment < size) * size, offset.type))
    for holds, fault in ((inside, "outside"), (aligned, "misaligned in")):
        failure = f"a {verb} of {size} bytes is {fault} `{region.name}`"
        state.demand(build("or", negation(pointer.condition), holds), failure)


def load_from(state: State, pointers: Sequence[Pointer], size: int) -> Expr:
    """`size` is a power of two."""
    result = None
    for pointer in reversed(pointers):
        _check(state, pointer, size, "load")
        value = pointer.region.load(state, pointer.offset, size)
        result = build("select", pointer.condition, value, result) if result else value
    assert result
    return result


def store_to(state: State, pointers: Sequence[Pointer], value: Expr) -> None:
    for pointer in pointers:
        _check(state, pointer, value.type.bits // 8, "store")
        pointer.region.store(state, pointer.offset, value, pointer.condition)
