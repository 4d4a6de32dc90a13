"""Finds the programs and libraries that only some commands need, and names the package of each."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ..ir.source import InputError
from .processes import ExecutionError, python_command, run_program

_PROBE_SECONDS = 60
OWN_BUILD = " from "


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


def output_of(*command: str) -> str:
    """What a program prints if it runs and succeeds."""
    try:
        return run_program(command, _PROBE_SECONDS).decode(errors="replace").strip()
    except ExecutionError:
        return ""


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
    return output_of(*python_command(probe)) or None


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


def from_extra(name: str, purpose: str, extra: str, wheel: str) -> Toolchain:
    return Toolchain(name, purpose, _extra(extra, wheel), partial(_library, wheel))


def _importable(package: str, wheel: str) -> str | None:
    """A developer's own build comes before the wheel on Python's path, or is there without one."""
    spec = find_spec(package)
    if not (spec and spec.origin):
        return None
    with suppress(metadata.PackageNotFoundError):
        if Path(str(metadata.distribution(wheel).locate_file(package))) == Path(spec.origin).parent:
            return _library(wheel)
    return f"{package}{OWN_BUILD}{Path(spec.origin).parent}"


def python_compiler(name: str, package: str, wheel: str) -> Toolchain:
    hint = f"{_extra(package, wheel)}, or put your own build on PYTHONPATH"
    return Toolchain(name, f"testing {name}", hint, partial(_importable, package, wheel))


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
PYOPENCL = from_extra("pyopencl", "running OpenCL", "opencl", "pyopencl")
OPENCL_DEVICE = Toolchain(
    "an OpenCL device",
    "running OpenCL",
    "pyopencl, and Debian's pocl-opencl-icd or PyPI's pocl-binary-distribution",
    partial(_device, _OPENCL_PROBE),
)
DASK = from_extra("dask", "proving on a cluster", "dask", "distributed")
Z3 = Toolchain("Z3", "proving", "z3-solver from PyPI", partial(_library, "z3-solver"))
BITWUZLA = Toolchain(
    "Bitwuzla", "hard proofs about floats and bits", "bitwuzla from PyPI", partial(_library, "bitwuzla")
)
CVC5 = from_extra("cvc5", "--cross-check", "cross-check", "cvc5")


def solver_versions() -> str:
    """Of those that a stored verdict can rest on."""
    return ", ".join(filter(None, (solver.find() for solver in (Z3, BITWUZLA))))


# Each adapter lists its own.
TOOLCHAINS = (
    Z3,
    BITWUZLA,
    CVC5,
    PTXAS,
    NVDISASM,
    NVRTC,
    GPU,
    XTENSA_GCC,
    QEMU_XTENSA,
    PYOPENCL,
    OPENCL_DEVICE,
    DASK,
)
