"""Runs PTX or a cubin through NVIDIA's driver."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

from ..support.processes import ExecutionError, call_as_program
from .interface import DEFAULT_SECONDS, Executor, Launch

_BLOCK_THREADS = 128


def launch_shape(launch: Launch) -> tuple[int, int]:
    """The blocks, and the threads in each."""
    threads = max(1, min(launch.threads, _BLOCK_THREADS))
    return max(1, -(-launch.threads // threads)), threads


class Gpu:
    name = "gpu"

    def execute(self, source: str | bytes, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        # A kernel that faults spoils its whole process, and only the end of the process stops one that hangs.
        return call_as_program(_execute, (source, launches), 2 * seconds)


def first_that_loads(choices: Sequence[Executor], source: str) -> Executor | None:
    """A GPU or its driver may be too old for our code. That is no fault of any kernel."""
    refusals = []
    for executor in choices:
        try:
            executor.execute(source, [], DEFAULT_SECONDS)
        except ExecutionError as error:
            refusals.append(error)
        else:
            return executor
    reason = " ".join(str(refusals[0]).split())
    print(f"note: the GPU cannot load our code, so the PTX interpreter runs it: {reason}", file=sys.stderr)
    return None


def capability() -> int:
    """The first GPU's, such as 75."""
    return call_as_program(_capability, (), DEFAULT_SECONDS)


def _capability() -> int:
    from cuda.bindings import driver

    _checked(driver.cuInit(0))
    device, names = _checked(driver.cuDeviceGet(0)), driver.CUdevice_attribute
    major = _checked(driver.cuDeviceGetAttribute(names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))
    minor = _checked(driver.cuDeviceGetAttribute(names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))
    return int(10 * major + minor)


def _checked(returned: tuple[Any, ...]) -> Any:
    status, *results = returned
    if status:
        raise ExecutionError(f"the CUDA driver reports {status.name}")
    return results[0] if results else None


def _execute(source: str | bytes, launches: Sequence[Launch]) -> list[bytes]:
    from cuda.bindings import driver

    _checked(driver.cuInit(0))
    context = _checked(driver.cuDevicePrimaryCtxRetain(_checked(driver.cuDeviceGet(0))))
    _checked(driver.cuCtxSetCurrent(context))
    module = _checked(driver.cuModuleLoadData(source.encode() + b"\0" if isinstance(source, str) else source))
    return [_run(driver, module, launch) for launch in launches]


def _run(driver: Any, module: Any, launch: Launch) -> bytes:
    function = _checked(driver.cuModuleGetFunction(module, launch.entry.encode()))
    buffers = {k: data for k, data in enumerate(launch.arguments) if isinstance(data, bytes)}
    pointers = {k: int(_checked(driver.cuMemAlloc(len(data) or 1))) for k, data in buffers.items()}
    for k, data in buffers.items():
        _checked(driver.cuMemcpyHtoD(pointers[k], data, len(data)))
    values = tuple(pointers.get(k, argument) for k, argument in enumerate(launch.arguments))
    types = tuple(ctypes.c_void_p if k in pointers else ctypes.c_uint32 for k in range(len(values)))
    blocks, threads = launch_shape(launch)
    _checked(driver.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, 0, (values, types), 0))
    _checked(driver.cuCtxSynchronize())
    result = bytearray(buffers[launch.result])
    _checked(driver.cuMemcpyDtoH(result, pointers[launch.result], len(result)))
    for pointer in pointers.values():
        _checked(driver.cuMemFree(pointer))
    return bytes(result)
