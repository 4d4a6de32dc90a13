"""Single threads far out in a grid find their own row, or do nothing."""

import pytest

from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.program import parse_program
from ruleproof.executors import MAX_ROWS, Job, executor_for, run_jobs
from ruleproof.executors.cuda import compile_cuda
from ruleproof.executors.interpreter.interpreter import LoadedModule
from ruleproof.executors.interpreter.memory import DeviceMemory
from ruleproof.support.toolchains import NVRTC

pytestmark = pytest.mark.slow

# The largest one-dimensional grid.
BLOCKS, THREADS = 2**31 - 1, 1024
INPUT, OUTPUT = 1 << 44, 1 << 48
# The expression, its variable, and the bytes in a row of the input and of the output.
KERNELS = {
    "lanes": ("cast(u64[3], v)", "v: u16[3]", 6, 24),
    "whole row": ("bitcast(u32, v) + 1", "v: u8[4]", 4, 4),
}


@pytest.fixture(params=[(t, k) for t in ("ptx", "cuda") for k in KERNELS], ids=" ".join)
def kernel(request, rules, toolchain):
    target, name = request.param
    text, variable, *row_bytes = KERNELS[name]
    source = compile_program(parse_program(text, [variable]), rules, target).source
    if target == "cuda":
        toolchain(NVRTC.find(), NVRTC.package)
        source = compile_cuda(source, 120)
    return LoadedModule(source), *row_bytes


@pytest.fixture
def touched(monkeypatch):
    """The bytes of global memory that are read or written. None of it needs to exist."""
    found, load = set(), DeviceMemory.load

    def note(memory, space, address, size, value=None):
        if space == "param":
            return load(memory, space, address, size)
        found.update(range(address, address + size))
        return 0

    monkeypatch.setattr(DeviceMemory, "load", note)
    monkeypatch.setattr(DeviceMemory, "store", note)
    return found


@pytest.mark.parametrize("row", [0, 2**30 + 5, 2**31, MAX_ROWS - 1])
def test_a_far_thread_touches_just_its_row(kernel, touched, row):
    module, read, written = kernel
    module.launch("compute", [INPUT, OUTPUT, MAX_ROWS], BLOCKS, THREADS, only=[row])
    assert touched == {
        *range(INPUT + row * read, INPUT + (row + 1) * read),
        *range(OUTPUT + row * written, OUTPUT + (row + 1) * written),
    }


@pytest.mark.parametrize("count", [8, MAX_ROWS])
def test_a_thread_past_the_count_does_not_wrap_around(kernel, touched, count):
    beyond = [count, 2**32, 2**32 + 3, 2**40, BLOCKS * THREADS - 1]
    kernel[0].launch("compute", [INPUT, OUTPUT, count], BLOCKS, THREADS, only=beyond)
    assert touched == set()


def test_more_rows_than_count_holds_are_refused(rules, target):
    kernel = compile_program(parse_program("x + 1", ["x: u8"]), rules, target)
    (outcome,) = run_jobs(executor_for(target), [Job(kernel, range(2**32))])
    assert outcome.error == "a kernel takes at most 4,294,967,295 rows at once, and is given 4,294,967,296"
