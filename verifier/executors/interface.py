"""What an executor is."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

DEFAULT_SECONDS = 120.0


class Launch(NamedTuple):
    entry: str
    # The entry's arguments in order: the contents of a buffer, or a u32.
    arguments: tuple[bytes | int, ...]
    # Threads in a one-dimensional grid. An executor may round it up to whole blocks.
    threads: int
    # The position among the arguments of the buffer to read back.
    result: int


class Executor(Protocol):
    @property
    def name(self) -> str:
        """What results give as their executor."""

    def execute(self, source: str, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        """Builds `source` once, and gives each launch's result. Building and running get `seconds` each."""
