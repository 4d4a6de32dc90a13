"""Runs kernels, many to a build."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import compress
from operator import not_
from typing import Any, NamedTuple, TypeVar

from ..compiler.backend.emitters.architectures import OLDEST, stated_in
from ..compiler.backend.kernel import Kernel, module_source
from ..support.processes import ExecutionError
from ..support.targets import TARGETS
from .gpu import Gpu, capability
from .interface import DEFAULT_SECONDS, Executor, Launch

KERNELS_PER_BUILD = 100
# `count` is a u32.
MAX_ROWS = 2**32 - 1
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Job(NamedTuple):
    kernel: Kernel
    # Each has a value for every input. The expression must be defined there, or the code may trap.
    rows: Sequence[Mapping[str, Any]]


class JobResult(NamedTuple):
    executor: str
    # One for each row, or none if there is an error.
    values: tuple[Any, ...] = ()
    error: str | None = None


@cache
def executor_for(target: str) -> Executor:
    """Raises InputError, naming what to install, if the target cannot run here."""
    executor: Executor = TARGETS[target].module_in(__name__).open_executor()
    return executor


def in_batches(
    run: Callable[[Sequence[Item]], list[Outcome]],
    items: Sequence[Item],
    size: int,
    losses: tuple[type[Exception], ...],
    lost: Callable[[Exception], Outcome],
) -> list[Outcome]:
    """An outcome for each item. A batch that fails is halved, so that one item does not spoil the others."""
    outcomes = []
    for first in range(0, len(items), size):
        batch = items[first : first + size]
        try:
            outcomes += run(batch)
        except losses as error:
            outcomes += (
                in_batches(run, batch, -(-len(batch) // 2), losses, lost) if batch[1:] else [lost(error)]
            )
    return outcomes


def run_jobs(executor: Executor, jobs: Sequence[Job], seconds: float = DEFAULT_SECONDS) -> list[JobResult]:
    """The interpreter stands in for a GPU that is older than a kernel needs."""
    too_new = _too_new(executor, jobs)
    if not any(too_new):
        return _run_all(executor, jobs, seconds)
    stand_in = TARGETS[jobs[0].kernel.target].module_in(__name__).without_gpu()
    interpreted = iter(_run_all(stand_in, list(compress(jobs, too_new)), seconds))
    others = iter(_run_all(executor, list(compress(jobs, map(not_, too_new))), seconds))
    return [next(interpreted if is_too_new else others) for is_too_new in too_new]


def _too_new(executor: Executor, jobs: Sequence[Job]) -> list[bool]:
    needed = [stated_in("\n".join(job.kernel.prelude)) for job in jobs]
    if executor.name != Gpu.name or max(needed, default=OLDEST) == OLDEST:
        return []
    present = capability()
    return [architecture > present for architecture in needed]


def _run_all(executor: Executor, jobs: Sequence[Job], seconds: float) -> list[JobResult]:
    def lost(error: Exception) -> JobResult:
        return JobResult(executor.name, error=str(error))

    return in_batches(
        partial(_run_batch, executor, seconds), jobs, KERNELS_PER_BUILD, (ExecutionError,), lost
    )


def _run_batch(executor: Executor, seconds: float, jobs: Sequence[Job]) -> list[JobResult]:
    kernels = dict.fromkeys(job.kernel for job in jobs)
    names = {kernel: f"compute_{number}" for number, kernel in enumerate(kernels)}
    source = module_source({name: kernel for kernel, name in names.items()})
    outputs = executor.execute(source, [_launch(names[job.kernel], job) for job in jobs], seconds)
    return [
        JobResult(executor.name, tuple(job.kernel.output.unpack(output)))
        for job, output in zip(jobs, outputs, strict=True)
    ]


def _launch(entry: str, job: Job) -> Launch:
    count = len(job.rows)
    if count > MAX_ROWS:
        raise ExecutionError(f"a kernel takes at most {MAX_ROWS:,} rows at once, and is given {count:,}")
    inputs = job.kernel.pack(job.rows)
    # Not zeros, so that a result that was never stored does not look right by chance.
    output = b"\xa5" * (count * job.kernel.output.row_bytes)
    return Launch(entry, (*inputs, output, count), count, len(inputs))
