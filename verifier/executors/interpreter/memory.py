"""One address space for every state space, with each access checked."""

from typing import NamedTuple

# Blocks lie this far apart, so an address tells its block, and small ones fit a 32-bit register.
_SPACING = 1 << 22
_MAX_BYTES = 1 << 26


class KernelFault(Exception):
    """The kernel did what PTX forbids, or never ended."""


class _Block(NamedTuple):
    name: str
    space: str
    data: bytearray
    # 1 for each byte that has been given a value.
    written: bytearray


class DeviceMemory:
    """What PTX leaves unspecified reads as bytes of `filler`."""

    def __init__(self, filler: int) -> None:
        self._filler = filler
        self._blocks: list[_Block] = []
        self._total = 0
        self.met_unspecified = False

    def unspecified(self, bits: int) -> int:
        self.met_unspecified = True
        return int.from_bytes(bytes([self._filler]) * (bits // 8 + 1), "little") % (1 << bits)

    def allocate(self, name: str, space: str, size: int, initial: bytes | None) -> int:
        self._total += size
        if size >= _SPACING or self._total > _MAX_BYTES:
            raise KernelFault(f"`{name}` takes more memory than the interpreter's limit")
        data = bytes([self._filler]) * size if initial is None else initial[:size].ljust(size, b"\0")
        self._blocks.append(_Block(name, space, bytearray(data), bytearray([initial is not None]) * size))
        return len(self._blocks) * _SPACING

    def contents(self, address: int) -> bytes:
        return bytes(self._blocks[address // _SPACING - 1].data)

    def load(self, space: str | None, address: int, size: int) -> int:
        block, span = self._find(space, address, size)
        if 0 in block.written[span]:
            self.met_unspecified = True
        return int.from_bytes(block.data[span], "little")

    def store(self, space: str | None, address: int, size: int, value: int) -> None:
        block, span = self._find(space, address, size)
        block.data[span], block.written[span] = value.to_bytes(size, "little"), b"\1" * size

    def _find(self, space: str | None, address: int, size: int) -> tuple[_Block, slice]:
        number, offset = divmod(address, _SPACING)
        if not 1 <= number <= len(self._blocks):
            raise KernelFault(f"an access at {address:#x}, outside all memory")
        block = self._blocks[number - 1]
        access = f"an access of {size} bytes at offset {offset} of `{block.name}`"
        if offset + size > len(block.data):
            raise KernelFault(f"{access}, which has {len(block.data)}")
        if offset % size:
            raise KernelFault(f"{access}, which is misaligned")
        if space not in (None, block.space):
            raise KernelFault(f"{access} as .{space}, though it is .{block.space}")
        return block, slice(offset, offset + size)
