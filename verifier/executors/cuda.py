"""Compiles CUDA C with NVRTC, which needs no GPU: to a cubin for the GPU, or to PTX for the interpreter."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ..compiler.backend.emitters.architectures import stated_in
from ..support.processes import call_as_program
from ..support.toolchains import GPU, NVRTC
from . import ptx
from .gpu import Gpu, capability, first_that_loads
from .interface import BuildFailed, Executor, Launch

_EMPTY = 'extern "C" __global__ void empty() {}'
_MAX_LOG = 2000
_ERROR = re.compile(r"kernel\.cu\((\d+)\): error: (.*)")


class Cuda(NamedTuple):
    runner: Executor

    @property
    def name(self) -> str:
        return self.runner.name

    def execute(self, source: str, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        return self.runner.execute(compile_cuda(source, seconds), launches, seconds)


class Cubin:
    """A driver refuses the PTX of an NVRTC that is newer than itself, but takes its machine code."""

    name = Gpu.name

    @cached_property
    def _architecture(self) -> str:
        return f"sm_{capability()}"

    def execute(self, source: str, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        cubin = call_as_program(_compile, (source, self._architecture), seconds)
        return Gpu().execute(cubin, launches, seconds)


def compile_cuda(source: str, seconds: float) -> str:
    return _text(call_as_program(_compile, (source, f"compute_{stated_in(source)}"), seconds))


def default_ptx(source: str, architecture: str, seconds: float) -> str:
    """What NVRTC makes of it when it is given no options, for an architecture such as `sm_80`."""
    return _text(call_as_program(_compile, (source, architecture.replace("sm_", "compute_"), True), seconds))


def _text(output: bytes) -> str:
    return output.rstrip(b"\0").decode(errors="replace")


def _include_options() -> list[bytes]:
    from cuda.pathfinder import find_nvidia_header_directory

    folders = filter(None, map(find_nvidia_header_directory, ("cudart", "cccl")))
    return [b"--include-path=" + os.fsencode(folder) for folder in folders]


def _compile(source: str, architecture: str, contracts: bool = False) -> bytes:
    """Unless it `contracts`, it makes no fused multiply-add, which rounds differently from the source."""
    from cuda.bindings import nvrtc

    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernel.cu", 0, [], [])
    options = [f"--gpu-architecture={architecture}".encode(), b"--device-int128"]
    options += () if contracts else [b"--fmad=false"]
    options += _include_options() if "#include" in source else ()
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    size, read = (
        (nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
        if status
        else (nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
        if architecture.startswith("sm_")
        else (nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
    )
    output = bytearray(size(program)[1])
    read(program, output)
    nvrtc.nvrtcDestroyProgram(program)
    if status:
        log = _text(bytes(output))
        errors = {int(line): f"NVRTC reports: {text}" for line, text in _ERROR.findall(log)}
        raise BuildFailed(f"NVRTC reports {status.name}: {log[:_MAX_LOG].strip()}", errors)
    return bytes(output)


def without_gpu() -> Executor:
    return Cuda(ptx.Interpreter())


def open_executor() -> Executor:
    NVRTC.require()
    # A GPU that is newer than NVRTC has a driver that takes its PTX.
    return (GPU.find() and first_that_loads([Cubin(), Cuda(Gpu())], _EMPTY)) or without_gpu()
