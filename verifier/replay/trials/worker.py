"""A process that keeps a compiler loaded, and that is replaced if it crashes or hangs."""

from importlib import import_module
from typing import Any

from pebble import ProcessExpired

from ...executors.interface import DEFAULT_SECONDS
from ...ir.rule import Unsupported
from ...ir.source import InputError
from ...support.processes import ExecutionError, ProcessPool
from ...support.toolchains import OWN_BUILD, Toolchain
from .compiler import Compiler

_MAX_MESSAGE = 300


class Worker:
    """Only its process imports `module`."""

    def __init__(self, module: str, seconds: float = DEFAULT_SECONDS) -> None:
        self._module, self._seconds = module, seconds
        self._pool = ProcessPool(1, hosts_compiler=True)

    def call(self, function: str, *arguments: Any) -> Any:
        try:
            return self._pool.submit(_call, (self._module, function, arguments), self._seconds).result()
        except TimeoutError:
            raise ExecutionError(f"it ran past the limit of {self._seconds:g} s") from None
        except ProcessExpired as error:
            raise ExecutionError(f"it crashed with status {error.exitcode}") from None

    def close(self) -> None:
        self._pool.close()


class HostedCompiler(Compiler):
    """A compiler that is a Python package. `module` has `identity()`, which gives its version."""

    def __init__(self, toolchain: Toolchain, module: str, seconds: float) -> None:
        super().__init__(None, seconds)
        self.version = toolchain.require()
        self.worker = Worker(module, seconds)

    def check(self) -> None:
        try:
            release = self.worker.call("identity")
        except ExecutionError as error:
            raise InputError(f"{self.version} does not load: {error}") from None
        self.version = self.version.replace(OWN_BUILD, f" {release}{OWN_BUILD}", 1)
        super().check()

    def close(self) -> None:
        self.worker.close()


def _call(module: str, name: str, arguments: tuple[Any, ...]) -> Any:
    try:
        return getattr(import_module(module), name)(*arguments)
    except Unsupported:
        raise
    except Exception as error:
        # The compiler's own exceptions cannot be unpickled where it is not loaded.
        raise ExecutionError(
            f"{type(error).__name__}: {' '.join(str(error).split())[:_MAX_MESSAGE]}"
        ) from None
