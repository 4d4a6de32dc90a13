"""Runs compilers and drivers in other processes, where a hang or a crash costs only their result."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .interface import ExecutionError

Result = TypeVar("Result")
_SHOWN_CHARACTERS = 2000
# The path is ours, so that the child runs this copy of the code and nothing from the current folder.
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def run_program(
    command: Sequence[str], seconds: float, folder: Path | None = None, given: bytes = b"", name: str = ""
) -> bytes:
    """What the program writes to stdout."""
    name, pipe = name or Path(command[0]).name, subprocess.PIPE
    try:
        # In a session of its own, so that the passes of a compiler end with it.
        child = subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except OSError as error:
        raise ExecutionError(f"cannot start {name}: {error.strerror}") from None
    with child:
        try:
            output, errors = child.communicate(given, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise ExecutionError(f"{name} did not finish in {seconds:g} s") from None
        finally:
            if child.returncode is None:
                _stop(child)
    if child.returncode:
        fate = signal.strsignal(-child.returncode) if child.returncode < 0 else f"status {child.returncode}"
        said = errors.decode(errors="replace").strip()[-_SHOWN_CHARACTERS:]
        raise ExecutionError(f"{name} failed ({fate}){said and ': '}{said}")
    return output


def _stop(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        child.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


def in_subprocess(function: Callable[..., Result], arguments: Sequence[Any], seconds: float) -> Result:
    """Calls a module's function in a fresh Python. A fork would inherit drivers without their threads."""
    command = [sys.executable, "-c", _CHILD, *sys.path]
    name = f"the {function.__module__.rpartition('.')[2]} process"
    answer: Result | ExecutionError = pickle.loads(
        run_program(command, seconds, given=pickle.dumps((function, arguments)), name=name)
    )
    if isinstance(answer, ExecutionError):
        raise answer
    return answer


def serve() -> None:
    """The other end of `in_subprocess`."""
    with os.fdopen(os.dup(1), "wb") as answers:
        # Drivers print to stdout.
        os.dup2(2, 1)
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(function(*arguments), answers)
        except ExecutionError as error:
            pickle.dump(error, answers)
