"""Gives each rule's search a process, so that a solver that hangs or crashes costs one answer."""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from typing import Any, TypeVar

from ..report.progress import progress_bar

Answer = TypeVar("Answer")


def each(
    work: Callable[..., Answer], tasks: Sequence[tuple[Any, ...]], jobs: int | None, seconds: float
) -> list[Answer | None]:
    """`work(*task)` for each task, in order. None where it died, or took more than `seconds`."""
    if not tasks:
        return []
    from pebble import ProcessExpired, ProcessPool

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool: Any = ProcessPool(min(jobs or multiprocessing.cpu_count(), len(tasks)), context=context)
    try:
        futures = [pool.schedule(work, task, timeout=seconds) for task in tasks]
        with progress_bar(len(tasks)) as advance:
            for _ in as_completed(futures):
                advance(1)
        lost = (ProcessExpired, TimeoutError, MemoryError)
        return [None if isinstance(future.exception(), lost) else future.result() for future in futures]
    finally:
        pool.stop()
        pool.join()
