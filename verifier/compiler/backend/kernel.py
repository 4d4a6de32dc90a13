"""A compiled kernel, and how values travel to and from it.

Every target has one calling convention: `entry(input..., output, u32 count)`. Each buffer is an array of
`count` rows, and row i of the output is computed from row i of the inputs. On the GPU targets thread i of a
one-dimensional grid does that, and threads from `count` up do nothing. On Xtensa one call loops over them.
The grid may have more than 2^32 threads, so the GPU targets compute `i` and addresses in 64 bits.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...ir.printer import show_value
from ...ir.source import InputError
from ...ir.types import Type
from ...semantics.evaluate import lanes_of
from ...semantics.floats import format_of

# Stands for the entry's name in `Kernel.code`, so that many kernels can share one build.
ENTRY = "@entry@"


class CannotCompile(InputError):
    """The expression is well formed, and no kernel can be made of it."""


class TargetLacks(CannotCompile):
    """The target lacks one of its types or operators."""


class Buffer(NamedTuple):
    """A row is the lanes of one value, in order, each a little-endian `stored`."""

    name: str
    type: Type
    # 8, 16, 32, 64 or 128 bits. A narrower value is extended as its type says, and a bool is 0 or 1.
    stored: Type
    # The lowest and highest value that the kernel was compiled for.
    range: tuple[Any, Any] | None = None

    @property
    def row_bytes(self) -> int:
        return self.type.lane_count.factor * self.stored.bits // 8

    def pack(self, values: Sequence[Any]) -> bytes:
        return b"".join(self._bytes(lane) for value in values for lane in lanes_of(value))

    def _bytes(self, lane: Any) -> bytes:
        if self.range and not self.range[0] <= lane <= self.range[1]:
            raise InputError(
                f"{self.name} = {show_value(lane)} is outside its range {show_value(self.range)}"
            )
        bits = format_of(self.stored).to_bits(lane) if self.stored.is_float else int(lane)
        return bits.to_bytes(self.stored.bits // 8, "little", signed=self.stored.kind == "i")

    def unpack(self, data: bytes) -> list[Any]:
        size, count = self.stored.bits // 8, self.type.lane_count.factor
        lanes = [self._lane(data[k : k + size]) for k in range(0, len(data), size)]
        return (
            [tuple(lanes[k : k + count]) for k in range(0, len(lanes), count)] if self.type.lanes else lanes
        )

    def _lane(self, data: bytes) -> Any:
        # Nothing is wrapped or masked here: that would hide a kernel's wrong high bits.
        bits = int.from_bytes(data, "little", signed=self.stored.kind == "i")
        if self.stored.is_float:
            return format_of(self.stored).from_bits(bits)
        return bool(bits) if self.type.kind == "bool" and bits < 2 else bits


class Kernel(NamedTuple):
    target: str
    inputs: tuple[Buffer, ...]
    output: Buffer
    # What the code needs before it. Kernels in one file share equal pieces.
    prelude: tuple[str, ...]
    code: str
    # The rules that simplified, lowered and selected it, in the order in which they first fired.
    rules: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        """A complete file, whose entry is called `compute`."""
        return module_source({"compute": self})

    def pack(self, rows: Sequence[Mapping[str, Any]]) -> list[bytes]:
        return [buffer.pack([row[buffer.name] for row in rows]) for buffer in self.inputs]


def module_source(kernels: Mapping[str, Kernel]) -> str:
    """One file with each kernel under its name. They must have one target."""
    prelude = dict.fromkeys(piece for kernel in kernels.values() for piece in kernel.prelude)
    # PTX takes one header, and the newest serves every kernel.
    headers = sorted(piece for piece in prelude if piece.startswith(".version"))
    pieces = [*headers[-1:], *(piece for piece in prelude if piece not in headers)]
    return "\n\n".join([*pieces, *(k.code.replace(ENTRY, name) for name, k in kernels.items())]) + "\n"
