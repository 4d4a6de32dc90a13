"""The GPU executor, through the real cuda-bindings and a mock of the driver."""

from pathlib import Path

import pytest

from ruleproof.adapters.halide import CXX
from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.program import parse_program
from ruleproof.executors import Job, cuda, ptx, run_jobs
from ruleproof.executors.gpu import Gpu
from ruleproof.support.toolchains import NVRTC
from tests.support.command_line import run_program

pytestmark = pytest.mark.slow

# More than one block, and not a whole number of them.
ROWS = [{"x": k - 150, "y": k * k} for k in range(300)]


@pytest.fixture(scope="module")
def driver_folder(toolchain, tmp_path_factory):
    toolchain(NVRTC.find(), NVRTC.package)
    folder, source = tmp_path_factory.mktemp("driver"), Path(__file__).with_name("mock_driver.c")
    compiler = toolchain(CXX.find(), CXX.package)
    run_program(compiler, "-xc", "-shared", "-fPIC", source, "-o", folder / "libcuda.so.1")
    return folder


@pytest.fixture
def job(driver_folder, rules, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver_folder))
    program = parse_program("3 * x - y", ["x: i32", "y: i32"])
    return lambda target: Job(compile_program(program, rules, target), ROWS)


@pytest.mark.parametrize(("target", "module"), [("ptx", ptx), ("cuda", cuda)])
def test_a_gpu_is_used_where_there_is_one(job, target, module):
    (outcome,) = run_jobs(module.open_executor(), [job(target)])
    assert outcome == ("gpu", tuple(3 * row["x"] - row["y"] for row in ROWS), None)


def test_a_fault_is_an_error(job, monkeypatch):
    monkeypatch.setenv("MOCK_GPU", "fault")
    (outcome,) = run_jobs(Gpu(), [job("ptx")])
    assert outcome == ("gpu", (), "the CUDA driver reports CUDA_ERROR_ILLEGAL_ADDRESS")


def test_a_hang_is_stopped(job, monkeypatch):
    monkeypatch.setenv("MOCK_GPU", "hang")
    (outcome,) = run_jobs(Gpu(), [job("ptx")], seconds=1)
    assert outcome.error == "the gpu process did not finish in 2 s"


@pytest.mark.parametrize(
    ("module", "capability", "newest_ptx", "executor"),
    [
        (cuda, 86, 78, "gpu"),
        (cuda, 120, 78, "gpu"),
        # Newer than NVRTC.
        (cuda, 250, 999, "gpu"),
        (cuda, 61, 999, "interpreter"),
        (ptx, 61, 90, "interpreter"),
        (ptx, 80, 70, "interpreter"),
    ],
)
def test_any_age_of_gpu_and_driver_gives_the_values(
    job, monkeypatch, capsys, module, capability, newest_ptx, executor
):
    monkeypatch.setenv("MOCK_SM", str(capability))
    monkeypatch.setenv("MOCK_PTX", str(newest_ptx))
    (outcome,) = run_jobs(module.open_executor(), [job("cuda" if module is cuda else "ptx")])
    assert outcome == (executor, tuple(3 * row["x"] - row["y"] for row in ROWS), None)
    assert ("the GPU cannot load our code" in capsys.readouterr().err) == (executor == "interpreter")


def test_the_mock_refuses_ptx_that_is_newer_than_the_driver(job, monkeypatch):
    monkeypatch.setenv("MOCK_PTX", "78")
    (outcome,) = run_jobs(cuda.Cuda(Gpu()), [job("cuda")])
    assert outcome.error == "the CUDA driver reports CUDA_ERROR_UNSUPPORTED_PTX_VERSION"


@pytest.mark.parametrize(("target", "module"), [("ptx", ptx), ("cuda", cuda)])
def test_the_interpreter_runs_only_the_kernels_that_are_too_new(job, rules, monkeypatch, target, module):
    monkeypatch.setenv("MOCK_SM", "75")
    halves = Job(compile_program(parse_program("x * x", ["x: bf16"]), rules, target), [{"x": 1.5}])
    first, second = run_jobs(module.open_executor(), [halves, job(target)])
    assert first == ("interpreter", (2.25,), None)
    assert (second.executor, second.error) == ("gpu", None)
