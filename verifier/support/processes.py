"""Child processes, in which a hang or a crash costs only their result."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Thread
from typing import IO, Any, TypeVar

from .limits import lift_limits

T = TypeVar("T")
_SHOWN_CHARACTERS = 2000
MAX_LINE = 2**24
_PARTING_SECONDS, _CLOSING_SECONDS = 1, 15


class ExecutionError(Exception):
    """A build or a run failed, crashed or ran out of time."""


class TimedOut(ExecutionError):
    pass


class ProgramFailed(ExecutionError):
    def __init__(self, name: str, status: int, said: str) -> None:
        super().__init__(name, status, said)
        self.name, self.status, self.said = name, status, said

    @property
    def fate(self) -> str | None:
        return signal.strsignal(-self.status) if self.status < 0 else f"status {self.status}"

    def __str__(self) -> str:
        return f"{self.name} failed ({self.fate}){self.said and ': '}{self.said[-_SHOWN_CHARACTERS:]}"


def _start(command: Sequence[str], name: str, has_session: bool, **options: Any) -> "subprocess.Popen[bytes]":
    """A session of its own lets the passes of a compiler end with it."""
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=has_session, **options)
    except OSError as error:
        raise ExecutionError(f"cannot start {name}: {error.strerror}") from None


def _kill(child: "subprocess.Popen[bytes]", with_session: bool) -> None:
    if with_session and sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()


def run_program(
    command: Sequence[str],
    seconds: float | None = None,
    folder: Path | None = None,
    given: bytes = b"",
    environment: Mapping[str, str] | None = None,
    name: str = "",
) -> bytes:
    """What the program writes to stdout."""
    # Without a time limit it keeps the terminal, as git must.
    name, has_session = name or Path(command[0]).name, seconds is not None
    child = _start(command, name, has_session, cwd=folder, env=environment, stderr=subprocess.PIPE)
    with child:
        try:
            output, errors = child.communicate(given, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise TimedOut(f"{name} did not finish in {seconds:g} s") from None
        finally:
            _kill(child, has_session and child.returncode is None)
    if child.returncode:
        raise ProgramFailed(name, child.returncode, errors.decode(errors="replace").strip())
    return output


class Conversation:
    """A program that answers each line with a line. After a failure it is started again."""

    def __init__(self, command: Sequence[str], seconds: float) -> None:
        self._command, self._seconds = command, seconds
        self._name = Path(command[0]).name
        self._running: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None

    def ask(self, line: bytes) -> bytes:
        if not self._running:
            # A pipe that nobody reads would fill, and stop the program.
            log = TemporaryFile()  # noqa: SIM115
            self._running = _start(self._command, self._name, True, stderr=log), log
        child, errors = self._running
        with ThreadPoolExecutor(1) as thread:
            try:
                answer = thread.submit(_exchange, child, line).result(self._seconds)
                if answer and len(answer) < MAX_LINE:
                    return answer
                if answer:
                    raise ExecutionError(f"{self._name} wrote a line of over {MAX_LINE:,} bytes")
                status = child.wait(self._seconds)
                errors.seek(max(0, errors.seek(0, os.SEEK_END) - _SHOWN_CHARACTERS))
                raise ProgramFailed(self._name, status, errors.read().decode(errors="replace").strip())
            except BaseException as error:
                # This also ends the thread's wait.
                _kill(child, True)
                thread.shutdown()
                self.close()
                if isinstance(error, TimeoutError | subprocess.TimeoutExpired):
                    raise TimedOut(f"{self._name} did not answer in {self._seconds:g} s") from None
                raise

    def close(self) -> None:
        if self._running:
            (child, errors), self._running = self._running, None
            with suppress(OSError), errors, child:
                with suppress(OSError, subprocess.TimeoutExpired):
                    assert child.stdin
                    child.stdin.close()
                    child.wait(_PARTING_SECONDS)
                _kill(child, True)


def _exchange(child: "subprocess.Popen[bytes]", line: bytes) -> bytes:
    assert child.stdin and child.stdout
    with suppress(OSError):
        child.stdin.write(line + b"\n")
        child.stdin.flush()
    return child.stdout.readline(MAX_LINE)


def python_command(code: str) -> list[str]:
    """With our path, so that it imports what we would, and nothing from the current folder."""
    return [sys.executable, "-c", f"import sys; sys.path[:] = sys.argv[1:]\n{code}", *sys.path]


def call_as_program(function: Callable[..., T], arguments: Sequence[Any], seconds: float) -> T:
    """One call in a fresh Python, which unlike a pool may be the child of a daemon such as Dask's worker."""
    command = python_command(f"from {__name__} import _answer; _answer()")
    name = f"the {function.__module__.rpartition('.')[2]} process"
    given = pickle.dumps((function, arguments))
    if not (output := run_program(command, seconds, given=given, name=name)):
        raise ExecutionError(f"{name} ended without an answer")
    answer: T | ExecutionError = pickle.loads(output)
    if isinstance(answer, ExecutionError):
        raise answer
    return answer


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end a child in another session."""
    while os.getppid() == parent:
        time.sleep(_PARTING_SECONDS)
    os._exit(1)


def _answer() -> None:
    Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    lift_limits()
    with os.fdopen(os.dup(1), "wb") as answers:
        # Drivers print to stdout.
        os.dup2(2, 1)
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(function(*arguments), answers)
        except ExecutionError as error:
            pickle.dump(error, answers)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ProcessPool:
    """Runs many calls. A process that crashes or runs past its time is replaced."""

    def __init__(self, size: int, hosts_compiler: bool = False) -> None:
        # Most runs find every verdict in the cache, and start no pool.
        import multiprocessing

        import pebble

        # A fork is fast, but would bring the solver's state and threads to another compiler.
        method = "fork" if sys.platform == "linux" and not hosts_compiler else "spawn"
        context: Any = multiprocessing.get_context(method)
        self._pool: Any = pebble.ProcessPool(size, 0, _prepare, [hosts_compiler], context)
        # What a future raises when its process has died or hung.
        self.losses = (pebble.ProcessExpired, TimeoutError)

    def submit(self, function: Callable[..., T], arguments: Sequence[Any], seconds: float) -> Future[T]:
        future: Future[T] = self._pool.schedule(function, arguments, timeout=seconds)
        return future

    def close(self) -> None:
        self._pool.stop()
        # After Ctrl-C a thread of the pool may never wake. Its processes end before that wait.
        ending = Thread(target=self._pool.join, daemon=True)
        ending.start()
        ending.join(_CLOSING_SECONDS)


def _prepare(is_silent: bool) -> None:
    lift_limits()
    if is_silent:
        # A compiler's warnings would end up inside our report.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
