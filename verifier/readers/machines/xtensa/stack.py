"""The stack of one call: a frame below the first stack pointer, and the arguments above it."""

from ....ir.expr import FALSE, Expr
from ....ir.rule import Unsupported
from ..memory import Region
from ..state import State
from ..words import build, possible_bits, word

# The offset of the first stack pointer. No frame may be larger.
TOP = 1 << 20
_MAX_CHOICES = 256


class Stack(Region):
    def __init__(self, argument_bytes: int) -> None:
        super().__init__("the stack", TOP + argument_bytes, alignment=16, address_bits=32)
        # The lowest offset that the stack pointer has had.
        self.lowest = TOP

    def pointer(self, offset: int) -> Expr:
        return build("add", self.address, word(offset, 32))

    def move(self, state: State, old: int, new: int) -> None:
        """Of the stack pointer. A callee or an interrupt may have overwritten what was below it."""
        if new % self.alignment:
            state.demand(FALSE, f"its stack pointer is not a multiple of {self.alignment}")
        for offset in range(max(new, self.lowest), old):
            self.store(state, word(offset, 32), state.execution.arbitrary(8))
        self.lowest = min(self.lowest, new)

    def check(self, state: State, offset: Expr, reached: Expr, floor: int) -> None:
        """An interrupt may overwrite what lies below the stack pointer, which is at `floor`."""
        if offset.op == "lit" and offset.value < floor:
            raise Unsupported("an access below the stack pointer")
        is_above = build("le", word(floor, 32), offset)
        state.demand(build("or", build("not", reached), is_above), "an access is below the stack pointer")

    def starts(self, offset: Expr, size: int) -> list[tuple[int, Expr]]:
        if offset.op == "lit":
            return super().starts(offset, size)
        low, high = _bounds(offset)
        low, high = max(low, self.lowest), min(high, self.size - size)
        starts = range(low + -low % size, high + 1, size)
        if len(starts) > _MAX_CHOICES:
            raise Unsupported(f"a computed address in a frame of {TOP - self.lowest} bytes")
        return [(start, build("eq", offset, word(start, 32))) for start in starts]


def _bounds(x: Expr) -> tuple[int, int]:
    if x.op == "lit":
        return x.value, x.value
    if x.op in ("add", "sub"):
        (a, b), (c, d) = map(_bounds, x.args)
        low, high = (a + c, b + d) if x.op == "add" else (a - d, b - c)
        if low >> 32 == high >> 32:
            return x.type.wrap(low), x.type.wrap(high)
    return 0, possible_bits(x)
