"""The extras ask only for wheels that exist."""

import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support.files import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
CUDA = {"cuda-bindings", "nvidia-cuda-nvcc", "nvidia-cuda-nvdisasm", "nvidia-cuda-nvrtc"}
POCL = "pocl-binary-distribution"


@pytest.mark.parametrize(
    ("system", "machine", "python", "missing"),
    [
        ("linux", "x86_64", "3.13", set()),
        ("linux", "x86_64", "3.14", {"halide"}),
        ("linux", "aarch64", "3.11", {"halide", POCL}),
        ("darwin", "arm64", "3.13", {*CUDA, POCL}),
        ("darwin", "x86_64", "3.13", {*CUDA, POCL, "apache-tvm"}),
        ("win32", "AMD64", "3.13", {POCL}),
    ],
)
def test_what_each_platform_goes_without(system, machine, python, missing):
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    needs = [Requirement(text) for extra in PROJECT["optional-dependencies"].values() for text in extra]
    assert {need.name for need in needs if need.marker and not need.marker.evaluate(platform)} == missing
