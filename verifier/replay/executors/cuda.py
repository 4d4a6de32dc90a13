"""Compiles CUDA C to PTX with NVRTC, which needs no GPU, and hands that to a PTX executor."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from verifier.replay.executors import ptx
from verifier.replay.executors.interface import ExecutionError, Executor, Launch
from verifier.replay.executors.process import in_subprocess
from verifier.toolchains import NVRTC

# The oldest architecture that NVRTC 13 knows. A fused multiply-add would round differently from the source.
_OPTIONS = [b"--gpu-architecture=compute_75", b"--fmad=false", b"--device-int128"]
_MAX_LOG = 2000


class Cuda(NamedTuple):
    runner: Executor

    @property
    def name(self) -> str:
        return self.runner.name

    def execute(self, source: str, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        return self.runner.execute(compile_cuda(source, seconds), launches, seconds)


def compile_cuda(source: str, seconds: float) -> str:
    return in_subprocess(_compile, (source,), seconds)


def _include_options() -> list[bytes]:
    from cuda.pathfinder import find_nvidia_header_directory

    folders = filter(None, map(find_nvidia_header_directory, ("cudart", "cccl")))
    return [b"--include-path=" + os.fsencode(folder) for folder in folders]


def _compile(source: str) -> str:
    from cuda.bindings import nvrtc

    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernel.cu", 0, [], [])
    options = [*_OPTIONS, *(_include_options() if "#include" in source else ())]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    size, read = (
        (nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
        if status
        else (nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
    )
    output = bytearray(size(program)[1])
    read(program, output)
    nvrtc.nvrtcDestroyProgram(program)
    text = output.rstrip(b"\0").decode(errors="replace")
    if status:
        raise ExecutionError(f"NVRTC reports {status.name}: {text[:_MAX_LOG].strip()}")
    return text


def open_executor() -> Executor:
    NVRTC.require()
    return Cuda(ptx.open_executor())
