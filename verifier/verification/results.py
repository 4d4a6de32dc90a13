"""Gets each rule's result from the cache, or has it proved."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from ..ir.rule import Meaning
from ..prover.outcome import DEFAULT_TIMEOUT, Verdict
from ..prover.result import Result
from ..prover.workers import Pool, Task, local_pool, prove_all
from ..report.progress import progress_bar
from ..support.processes import core_count
from ..support.store import Store, digest
from ..support.toolchains import CVC5


class ProofOptions(NamedTuple):
    timeout: float = DEFAULT_TIMEOUT
    jobs: int | None = None
    scheduler: str | None = None
    # Results are then neither read from the cache nor written to it.
    cross_check: bool = False


def results_of(
    rules: Sequence[tuple[str, Meaning]], options: ProofOptions, store: Store
) -> tuple[list[Result], int]:
    """The results of named meanings, in order, and how many of them the cache did not have."""
    tasks = [Task(digest("rule", meaning.key()), name, meaning) for name, meaning in rules]
    results = {}
    if options.cross_check:
        CVC5.require()
        store = Store(enabled=False)
    for key, (timeout, fields) in store.get([task.key for task in tasks]).items():
        result = Result(*fields)
        # A larger budget may prove it at every lane count, or settle a second cause.
        if not (result.lanes or result.causes[1:]) or timeout == options.timeout:
            results[key] = result
    missing = [task for task in tasks if task.key not in results]
    if distinct := list({task.key: task for task in missing}.values()):
        with open_pool(options, len(distinct)) as pool, progress_bar(len(distinct)) as advance:
            for found in prove_all(distinct, options.timeout, pool, options.cross_check):
                results |= found
                store.put({k: (options.timeout, r) for k, r in found.items() if r.verdict != Verdict.UNKNOWN})
                advance(len(found))
    return [results[task.key] for task in tasks], len(missing)


def open_pool(options: ProofOptions, task_count: int) -> AbstractContextManager[Pool]:
    if options.scheduler is None:
        return local_pool(options.jobs or core_count(), task_count)
    from ..prover.cluster import cluster_pool

    return cluster_pool(options.scheduler, task_count)
