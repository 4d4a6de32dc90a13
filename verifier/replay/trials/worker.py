"""A process that keeps a compiler loaded, and that is replaced if it crashes or hangs."""

import multiprocessing
import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

from pebble import ProcessExpired, ProcessPool

from ...executors.interface import DEFAULT_SECONDS, ExecutionError
from ...ir.rule import Unsupported

_MAX_MESSAGE = 300


class Worker:
    """Only its process imports `module`."""

    def __init__(self, module: str, seconds: float = DEFAULT_SECONDS) -> None:
        self._module, self._seconds = module, seconds
        # Not a fork, which would bring the solver's state and threads with it.
        context: Any = multiprocessing.get_context("spawn")
        self._pool: Any = ProcessPool(max_workers=1, initializer=_silence, context=context)

    def call(self, function: str, *arguments: Any) -> Any:
        try:
            return self._pool.schedule(
                _call, [self._module, function, arguments], timeout=self._seconds
            ).result()
        except TimeoutError:
            raise ExecutionError(f"it ran past the limit of {self._seconds:g} s") from None
        except ProcessExpired as error:
            raise ExecutionError(f"it crashed with status {error.exitcode}") from None

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()


def _silence() -> None:
    """A compiler's warnings would end up inside our report."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)


def _call(module: str, name: str, arguments: tuple[Any, ...]) -> Any:
    try:
        function: Callable[..., Any] = getattr(import_module(module), name)
        return function(*arguments)
    except Unsupported:
        raise
    except Exception as error:
        # The compiler's own exceptions cannot be unpickled where it is not loaded.
        raise ExecutionError(
            f"{type(error).__name__}: {' '.join(str(error).split())[:_MAX_MESSAGE]}"
        ) from None
