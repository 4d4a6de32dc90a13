"""Finds the programs and libraries that only some commands need, and names the package of each."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from ..ir.source import InputError
from .processes import ExecutionError, python_command, run_program

# Older releases do not say in their JSON where a record is defined.
OLDEST_TBLGEN = 19
_PROBE_SECONDS = 60


class Toolchain(NamedTuple):
    name: str
    purpose: str
    package: str
    # A program's path or a library's description, or None if it is missing.
    find: Callable[[], str | None]

    def require(self) -> str:
        found = self.find()
        if found is None:
            raise InputError(f"{self.purpose} needs {self.name}", hint=f"install {self.package}")
        return found


def _output(*command: str) -> str:
    """What a program prints if it runs and succeeds."""
    try:
        return run_program(command, _PROBE_SECONDS).decode(errors="replace").strip()
    except ExecutionError:
        return ""


def llvm_release(program: str) -> int | None:
    match = re.search(r"LLVM version (\d+)", _output(program, "--version"))
    return int(match[1]) if match else None


def llvm_program(name: str, oldest: int) -> str | None:
    """The newest `name` or `name-NN` on PATH."""
    paths = [path for folder in os.get_exec_path() for path in sorted(Path(folder).glob(f"{name}*"))]
    named = [str(path) for path in paths if re.fullmatch(rf"{re.escape(name)}(-\d+|\.exe)?", path.name)]
    releases = {path: llvm_release(path) or 0 for path in named}
    return max((path for path in named if releases[path] >= oldest), key=releases.__getitem__, default=None)


def _nvidia_program(name: str, wheel: str) -> str | None:
    """NVIDIA's wheels keep their programs off PATH."""
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files(wheel) or ():
            if file.stem == name and file.parent.name == "bin":
                return str(file.locate())
    return shutil.which(name)


def _library(*distributions: str) -> str | None:
    try:
        return ", ".join(f"{name} {metadata.version(name)}" for name in distributions)
    except metadata.PackageNotFoundError:
        return None


def _device(probe: str) -> str | None:
    """Asked in another process, since a broken driver can crash the one that loads it."""
    return _output(*python_command(probe)) or None


_OPENCL_PROBE = (
    "import pyopencl as cl; print([d.name for p in cl.get_platforms() for d in p.get_devices()][0])"
)
_GPU_PROBE = """
from cuda.bindings import driver
assert not driver.cuInit(0)[0]
print(driver.cuDeviceGetName(128, driver.cuDeviceGet(0)[1])[1].split(b"\\0")[0].decode())
"""


def _extra(name: str, wheel: str) -> str:
    return f"{wheel} from PyPI (part of ruleproof's `{name}` extra)"


TBLGEN = Toolchain(
    f"llvm-tblgen {OLDEST_TBLGEN} or later",
    "reading LLVM's patterns",
    f"Debian's llvm-{OLDEST_TBLGEN} or a later one, or conda-forge's llvmdev",
    partial(llvm_program, "llvm-tblgen", OLDEST_TBLGEN),
)
PTXAS = Toolchain(
    "ptxas",
    "assembling PTX",
    _extra("cuda", "nvidia-cuda-nvcc"),
    partial(_nvidia_program, "ptxas", "nvidia-cuda-nvcc"),
)
NVDISASM = Toolchain(
    "nvdisasm",
    "reading what ptxas computed",
    _extra("cuda", "nvidia-cuda-nvdisasm"),
    partial(_nvidia_program, "nvdisasm", "nvidia-cuda-nvdisasm"),
)
NVRTC = Toolchain(
    "NVRTC",
    "compiling CUDA C",
    _extra("cuda", "nvidia-cuda-nvrtc and cuda-bindings"),
    partial(_library, "nvidia-cuda-nvrtc", "cuda-bindings"),
)
GPU = Toolchain(
    "an NVIDIA GPU",
    "running PTX on hardware",
    f"NVIDIA's driver, and {_extra('cuda', 'cuda-bindings')}",
    partial(_device, _GPU_PROBE),
)
XTENSA_GCC = Toolchain(
    "xtensa-lx106-elf-gcc",
    "compiling for Xtensa",
    "Debian's gcc-xtensa-lx106",
    partial(shutil.which, "xtensa-lx106-elf-gcc"),
)
QEMU_XTENSA = Toolchain(
    "qemu-xtensa", "running Xtensa code", "Debian's qemu-user", partial(shutil.which, "qemu-xtensa")
)
PYOPENCL = Toolchain(
    "pyopencl", "running OpenCL", _extra("opencl", "pyopencl"), partial(_library, "pyopencl")
)
OPENCL_DEVICE = Toolchain(
    "an OpenCL device",
    "running OpenCL",
    "pyopencl, and Debian's pocl-opencl-icd or PyPI's pocl-binary-distribution",
    partial(_device, _OPENCL_PROBE),
)
DASK = Toolchain(
    "dask", "proving on a cluster", _extra("dask", "distributed"), partial(_library, "distributed")
)

TVM = Toolchain(
    "TVM", "reproducing TVM's faults", _extra("tvm", "apache-tvm"), partial(_library, "apache-tvm")
)
HALIDE = Toolchain(
    "Halide", "reproducing Halide's faults", _extra("halide", "halide"), partial(_library, "halide")
)
LLC = Toolchain(
    "llc",
    "reproducing LLVM's faults",
    "Debian's llvm-19 or conda-forge's llvm-tools",
    partial(llvm_program, "llc", 14),
)
CXX = Toolchain(
    "a C++ compiler",
    "building exported Halide tests",
    "Debian's g++",
    lambda: shutil.which("g++") or shutil.which("c++"),
)

TOOLCHAINS = (
    TBLGEN,
    PTXAS,
    NVDISASM,
    NVRTC,
    GPU,
    XTENSA_GCC,
    QEMU_XTENSA,
    PYOPENCL,
    OPENCL_DEVICE,
    DASK,
    TVM,
    HALIDE,
    LLC,
    CXX,
)
