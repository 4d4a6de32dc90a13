"""Proves rules in other processes, so that a solver that hangs or crashes costs one verdict."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, Protocol

from ..ir.rule import Meaning
from ..support.processes import ProcessPool
from .outcome import InternalError, Verdict, clock_limit
from .result import Result, decide

# For starting a process and building the instances.
_GRACE_SECONDS = 10


class Work(Protocol):
    """What a pool runs. It must pickle."""

    @property
    def time_limit(self) -> float: ...

    def run(self) -> Any: ...


class Task(NamedTuple):
    key: str
    name: str
    meaning: Meaning


class Batch(NamedTuple):
    tasks: Sequence[Task]
    timeout: float
    # A worker starts no rule after this long. It hands the rest back, to be shared out again.
    turn_seconds: float
    cross_check: bool = False

    @property
    def time_limit(self) -> float:
        return self.turn_seconds + clock_limit(self.timeout) * (1 + self.cross_check) + _GRACE_SECONDS

    def run(self) -> list[Result]:
        return prove_batch(self)


class Pool(NamedTuple):
    submit: Callable[[Work], Future[Any]]
    # What a future raises when its process has hung or died.
    losses: tuple[type[BaseException], ...]
    batch_size: int
    turn_seconds: float
    # How many pieces of work run at once.
    width: int


def prove_batch(batch: Batch) -> list[Result]:
    """The results of the first few tasks, at least one."""
    judge = decide
    if batch.cross_check:
        from .cross_check import decide_twice as judge
    results: list[Result] = []
    end = time.monotonic() + batch.turn_seconds
    for task in batch.tasks:
        try:
            results.append(judge(task.meaning, batch.timeout))
        except (MemoryError, RecursionError):
            results.append(Result(Verdict.UNKNOWN, reason="the proof ran out of memory"))
        except InternalError as error:
            raise InternalError(f"in rule {task.name}: {error}") from error
        except Exception as error:
            raise InternalError(f"in rule {task.name}: {error!r}") from error
        if time.monotonic() > end:
            break
    return results


@contextmanager
def local_pool(jobs: int, task_count: int) -> Iterator[Pool]:
    with closing(ProcessPool(min(jobs, task_count))) as pool:
        batch_size = min(48, task_count // (4 * jobs) + 1)
        yield Pool(
            lambda work: pool.submit(work.run, (), work.time_limit), pool.losses, batch_size, 1.0, jobs
        )


def prove_all(
    tasks: Sequence[Task], timeout: float, pool: Pool, cross_check: bool = False
) -> Iterator[dict[str, Result]]:
    """Results by key, a few at a time as they arrive."""
    running: dict[Future[list[Result]], Sequence[Task]] = {}

    def start(waiting: Sequence[Task], size: int) -> None:
        for first in range(0, len(waiting), size):
            some = waiting[first : first + size]
            running[pool.submit(Batch(some, timeout, pool.turn_seconds, cross_check))] = some

    start(tasks, pool.batch_size)
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            sent = running.pop(future)
            try:
                results = future.result()
            except pool.losses as loss:
                if len(sent) > 1:
                    start(sent, 1)
                    continue
                fate = "did not stop in time" if isinstance(loss, TimeoutError) else "crashed"
                results = [Result(Verdict.UNKNOWN, reason=f"the solver's process {fate}")]
            start(sent[len(results) :], (len(sent) - len(results)) // 2 + 1)
            yield {task.key: result for task, result in zip(sent, results, strict=False)}
