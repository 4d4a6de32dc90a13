"""Proves rules on a Dask cluster.

A Dask worker runs tasks in threads, which can be neither stopped nor shared with Z3. So each task
runs this module as a process of its own.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from verifier.ir.source import InputError
from verifier.prover.outcome import InternalError
from verifier.prover.workers import Pool, Work
from verifier.store import build_digest

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60


@contextmanager
def cluster_pool(address: str, task_count: int) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask", hint="install ruleproof with its `dask` extra") from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client, client.get_executor(pure=False) as executor:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None

        def submit(work: Work) -> Future[Any]:
            future: Future[Any] = executor.submit(
                _run_apart, pickle.dumps(work), work.time_limit, build_digest()
            )
            return future

        threads = sum(client.nthreads().values())
        try:
            yield Pool(
                submit,
                (dask.KilledWorker, ChildProcessError, TimeoutError),
                task_count // (4 * threads) + 1,
                10,
                threads,
            )
        finally:
            executor.shutdown(wait=False)


def _run_apart(work: bytes, time_limit: float, build: str) -> Any:
    if build != build_digest():
        hint = "install the same versions of ruleproof and z3-solver on every worker"
        raise InputError("a Dask worker has another build of the prover", hint=hint)
    try:
        run = subprocess.run(
            [sys.executable, "-m", __name__], input=work, capture_output=True, timeout=time_limit
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if run.returncode:
        raise ChildProcessError
    results = pickle.loads(run.stdout)
    if isinstance(results, InputError | InternalError):
        raise results
    return results


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer).run()))
    except (InputError, InternalError) as error:
        sys.stdout.buffer.write(pickle.dumps(error))
