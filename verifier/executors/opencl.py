"""Runs OpenCL C through pyopencl."""

import os
import re
from collections.abc import Sequence

from ..support.processes import call_as_program
from ..support.toolchains import OPENCL_DEVICE, PYOPENCL
from .arena import Arena
from .interface import BuildFailed, Executor, Launch

# PoCL links each kernel that is launched by itself, which is slow. So one kernel calls all the others.
_DISPATCHER = """
#define BUFFER(address) ((__global void *)(address))
__kernel void ruleproof_dispatch(__global uchar *data, uint launch) {{
    switch (launch) {{
{cases}
    }}
}}
"""
_SHOWN_CHARACTERS = 2000
_ERROR = re.compile(r"error: .*?\.cl:(\d+):\d+(?: <.*?>)?: (.*)")


class OpenCL:
    def __init__(self, device: str) -> None:
        self.name = f"pyopencl on {device}"

    def execute(self, source: str, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        arena = Arena(launches)
        cases = "\n".join(f"    case {number}: {call} break;" for number, call in enumerate(arena.calls))
        arguments = (
            source + _DISPATCHER.format(cases=cases),
            arena.data,
            [each.threads for each in launches],
        )
        return arena.results(call_as_program(_execute, arguments, seconds))


def _execute(source: str, data: bytearray, threads: list[int]) -> bytes:
    # Each batch is built once, so the caches would only grow.
    os.environ.setdefault("POCL_KERNEL_CACHE", "0")
    os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
    import pyopencl as cl

    try:
        # The first device, which is the one that OPENCL_DEVICE names.
        device = next(d for platform in cl.get_platforms() for d in platform.get_devices())
        can_round = device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        options = ["-w", *["-cl-fp32-correctly-rounded-divide-sqrt"] * bool(can_round)]
        context = cl.Context([device])
        queue = cl.CommandQueue(context)
        dispatch = cl.Kernel(cl.Program(context, source).build(options), "ruleproof_dispatch")
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
        for number, count in enumerate(threads):
            if count:
                dispatch(queue, (count,), (1,), buffer, memoryview(number.to_bytes(4, "little")))
        cl.enqueue_copy(queue, data, buffer)
    except cl.Error as error:
        errors = {int(line): f"OpenCL reports: {text}" for line, text in _ERROR.findall(str(error))}
        raise BuildFailed(f"OpenCL reports {str(error)[:_SHOWN_CHARACTERS].strip()}", errors) from None
    return bytes(data)


def open_executor() -> Executor:
    PYOPENCL.require()
    return OpenCL(OPENCL_DEVICE.require())
