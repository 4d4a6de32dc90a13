"""Runs PTX on the GPU where there is one, and otherwise in the interpreter."""

import time
from collections.abc import Sequence

from ..compiler.backend.emitters.architectures import ptx_header
from ..ir.rule import Unsupported
from ..support.processes import ExecutionError
from ..support.toolchains import GPU
from .gpu import Gpu, first_that_loads, launch_shape
from .interface import CannotRun, Executor, Launch
from .interpreter.interpreter import LoadedModule
from .interpreter.memory import KernelFault


class Interpreter:
    name = "interpreter"

    def execute(self, source: str, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        try:
            program = LoadedModule(source, deadline=time.monotonic() + seconds)
            return [_run(program, launch) for launch in launches]
        except Unsupported as error:
            raise CannotRun(f"the PTX interpreter cannot run {error}") from None
        except KernelFault as error:
            raise ExecutionError(f"the PTX interpreter met {error}") from None


def _run(program: LoadedModule, launch: Launch) -> bytes:
    arguments = [each if isinstance(each, int) else bytearray(each) for each in launch.arguments]
    program.launch(launch.entry, arguments, *launch_shape(launch))
    return bytes(arguments[launch.result])


def without_gpu() -> Executor:
    return Interpreter()


def open_executor() -> Executor:
    return (GPU.find() and first_that_loads([Gpu()], f"{ptx_header()}\n")) or without_gpu()
