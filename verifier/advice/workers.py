"""Gives each rule's search a process, so that a solver that hangs or crashes costs one answer."""

from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from typing import Any, TypeVar

from ..report.progress import progress_bar
from ..support.processes import ProcessPool, core_count

Answer = TypeVar("Answer")


def each(
    work: Callable[..., Answer], tasks: Sequence[tuple[Any, ...]], jobs: int | None, seconds: float
) -> list[Answer | None]:
    """`work(*task)` for each task, in order. None where it died, or took more than `seconds`."""
    if not tasks:
        return []
    with closing(ProcessPool(min(jobs or core_count(), len(tasks)))) as pool:
        futures = [pool.submit(work, task, seconds) for task in tasks]
        with progress_bar(len(tasks)) as advance:
            for _ in as_completed(futures):
                advance(1)
        lost = (*pool.losses, MemoryError)
        return [None if isinstance(future.exception(), lost) else future.result() for future in futures]
