"""What an executor is."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from ..support.processes import ExecutionError

DEFAULT_SECONDS = 120.0


class CannotRun(ExecutionError):
    """The executor lacks something that the code needs, which is no fault of the code."""


class BuildFailed(ExecutionError):
    def __init__(self, summary: str, errors: dict[int, str]) -> None:
        super().__init__(summary, errors)
        # By line of the source.
        self.summary, self.errors = summary, errors

    def __str__(self) -> str:
        return self.summary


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

    def execute(self, source: Any, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        """Builds `source` once, and gives each launch's result. Building and running get `seconds` each.

        It is text. For Xtensa it may be the bytes of an object file.
        """
