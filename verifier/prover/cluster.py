"""Proves rules on a Dask cluster.

A Dask worker runs tasks in threads, which can be neither stopped nor shared with Z3. So each task
starts a process of its own.
"""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from ..ir.source import InputError
from ..support.processes import ProgramFailed, TimedOut, call_as_program
from ..support.store import build_digest
from .outcome import InternalError
from .workers import Pool, Work

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60
_BUILD = build_digest.__module__, build_digest.__name__
_HINT = "install the same versions of ruleproof and its solvers on the scheduler and on every worker"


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

        call = _remote_call()
        try:
            builds = {"the Dask scheduler": client.run_on_scheduler(call, *_BUILD)}
            builds |= {f"the Dask worker {name}": b for name, b in client.run(call, *_BUILD).items()}
        except (ImportError, OSError) as error:
            raise InputError(
                f"the Dask cluster at {address} cannot run ruleproof: {error}", hint=_HINT
            ) from None
        for place, build in builds.items():
            if isinstance(build, ImportError):
                raise InputError(f"{place} lacks ruleproof: {build}", hint=_HINT)

        def submit(work: Work) -> Future[Any]:
            arguments = pickle.dumps(work), work.time_limit, build_digest()
            return _checked(executor.submit(call, __name__, _run_apart.__name__, *arguments), address)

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


def _remote_call() -> Callable[..., Any]:
    """A local function travels as code. Dask hangs on a task that names a module which a worker lacks."""

    def call(module: str, name: str, *arguments: Any) -> Any:
        from importlib import import_module

        try:
            return getattr(import_module(module), name)(*arguments)
        except ImportError as error:
            return error

    return call


def _checked(sent: Future[Any], address: str) -> Future[Any]:
    """A worker may join after the cluster was checked, and the scheduler may go."""
    checked: Future[Any] = Future()

    def finish(done: Future[Any]) -> None:
        try:
            if isinstance(result := done.result(), ImportError):
                raise InputError(f"a Dask worker lacks ruleproof: {result}", hint=_HINT)
            if isinstance(result := pickle.loads(result), InputError | InternalError):
                raise result
            checked.set_result(result)
        except CancelledError:
            checked.set_exception(InputError(f"lost the Dask scheduler at {address}"))
        except Exception as error:
            checked.set_exception(error)

    sent.add_done_callback(finish)
    return checked


def _run_apart(work: bytes, time_limit: float, build: str) -> bytes:
    """Work and results pass through Dask as bytes, since they may be too deep for it to pickle."""
    if build != build_digest():
        raise InputError("a Dask worker has another build of the prover", hint=_HINT)
    try:
        return call_as_program(_run_pickled, [work], time_limit)
    except TimedOut:
        raise TimeoutError from None
    except ProgramFailed as error:
        said = error.said.rpartition("\n")[2]
        lacks_module = said.startswith(("ImportError", "ModuleNotFoundError"))
        raise (ImportError(said) if lacks_module else ChildProcessError()) from None


def _run_pickled(work: bytes) -> bytes:
    try:
        return pickle.dumps(pickle.loads(work).run())
    except (InputError, InternalError) as error:
        return pickle.dumps(error)
