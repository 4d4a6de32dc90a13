"""Runs kernels, many to a build."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..compiler.backend.kernel import Kernel, module_source
from ..support.processes import ExecutionError
from ..support.targets import TARGETS
from .interface import DEFAULT_SECONDS, Executor, Launch

KERNELS_PER_BUILD = 100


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


def run_jobs(executor: Executor, jobs: Sequence[Job], seconds: float = DEFAULT_SECONDS) -> list[JobResult]:
    """An outcome for each job. One kernel that fails to build or run does not spoil the others."""
    batches = [jobs[k : k + KERNELS_PER_BUILD] for k in range(0, len(jobs), KERNELS_PER_BUILD)]
    return [outcome for batch in batches for outcome in _run_batch(executor, batch, seconds)]


def _run_batch(executor: Executor, jobs: Sequence[Job], seconds: float) -> list[JobResult]:
    kernels = dict.fromkeys(job.kernel for job in jobs)
    names = {kernel: f"compute_{number}" for number, kernel in enumerate(kernels)}
    source = module_source({name: kernel for kernel, name in names.items()})
    try:
        outputs = executor.execute(source, [_launch(names[job.kernel], job) for job in jobs], seconds)
    except ExecutionError as error:
        if len(jobs) == 1:
            return [JobResult(executor.name, error=str(error))]
        halves = jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]
        return [outcome for half in halves for outcome in _run_batch(executor, half, seconds)]
    return [
        JobResult(executor.name, tuple(job.kernel.output.unpack(output)))
        for job, output in zip(jobs, outputs, strict=True)
    ]


def _launch(entry: str, job: Job) -> Launch:
    inputs, count = job.kernel.pack(job.rows), len(job.rows)
    # Not zeros, so that a result that was never stored does not look right by chance.
    output = b"\xa5" * (count * job.kernel.output.row_bytes)
    return Launch(entry, (*inputs, output, count), count, len(inputs))
