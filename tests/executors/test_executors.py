"""Batches, time limits, and what the PTX interpreter runs and refuses."""

import struct

import pytest

from ruleproof.adapters.llvm.programs import LLC
from ruleproof.executors import Job, executor_for, run_jobs
from ruleproof.executors.cuda import compile_cuda
from ruleproof.executors.interface import Launch
from ruleproof.executors.ptx import Interpreter
from ruleproof.support.processes import ExecutionError
from ruleproof.support.toolchains import NVRTC
from tests.support.command_line import run_program
from tests.support.kernels import kernel_of

PAIRS = [(1071, 462), (17, 5), (0, 9), (2**31, 2**20)]
GREATEST_DIVISORS = (21, 1, 9, 2**20)


@pytest.mark.slow
def test_a_kernel_that_does_not_build_spoils_no_other(rules, target):
    good = kernel_of(rules, "x + 1", "x: i32", target)
    bad = good._replace(code=good.code.replace("in_x", "in_y", 1))
    first, second = run_jobs(executor_for(target), [Job(good, [{"x": 1}, {"x": 5}]), Job(bad, [{"x": 1}])])
    assert (first.values, first.error) == ((2, 6), None)
    assert second.values == ()
    assert "in_x" in second.error


def test_kernels_share_a_build(rules):
    class Counting(Interpreter):
        builds = 0

        def execute(self, *arguments):
            self.builds += 1
            return super().execute(*arguments)

    executor = Counting()
    jobs = [Job(kernel_of(rules, f"x ^ {n}", "x: u32"), [{"x": 0}]) for n in range(150)]
    assert [outcome.values for outcome in run_jobs(executor, jobs)] == [(n,) for n in range(150)]
    assert executor.builds == 2


@pytest.mark.slow
def test_a_kernel_that_never_ends_is_stopped(rules, target):
    kernel = kernel_of(rules, "x + 1", "x: i32", target)
    loop = "again: bra again;" if target == "ptx" else "for (volatile int k = 1; k;);"
    code = kernel.code.replace("done:", loop + "\ndone:").replace("out[i] =", loop + " out[i] =")
    (outcome,) = run_jobs(executor_for(target), [Job(kernel._replace(code=code), [{"x": 1}])], seconds=1)
    assert "limit" in outcome.error or "did not finish in" in outcome.error


def greatest_divisors(ptx):
    data = struct.pack("8I", *(n for pair in PAIRS for n in pair))
    (out,) = Interpreter().execute(ptx, [Launch("gcd", (data, bytes(16)), 4, 1)], 60)
    return struct.unpack("4I", out)


def test_the_interpreter_runs_loops_calls_and_vector_loads_from_nvrtc(toolchain):
    toolchain(NVRTC.find(), NVRTC.package)
    source = """
    __device__ __noinline__ unsigned euclid(unsigned a, unsigned b) {
        while (b) { unsigned rest = a % b; a = b; b = rest; }
        return a;
    }
    extern "C" __global__ void gcd(const uint2 *pairs, unsigned *out) {
        uint2 pair = pairs[threadIdx.x];
        out[threadIdx.x] = euclid(pair.x, pair.y);
    }"""
    assert greatest_divisors(compile_cuda(source, 60)) == GREATEST_DIVISORS


def test_the_interpreter_runs_the_same_from_llc(toolchain):
    source = """
    declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
    define i32 @euclid(i32 %a, i32 %b) noinline {
      %done = icmp eq i32 %b, 0
      br i1 %done, label %end, label %more
    more:
      %rest = urem i32 %a, %b
      %found = call i32 @euclid(i32 %b, i32 %rest)
      ret i32 %found
    end:
      ret i32 %a
    }
    define ptx_kernel void @gcd(ptr %pairs, ptr %out) {
      %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %from = getelementptr <2 x i32>, ptr %pairs, i32 %i
      %pair = load <2 x i32>, ptr %from
      %a = extractelement <2 x i32> %pair, i32 0
      %b = extractelement <2 x i32> %pair, i32 1
      %found = call i32 @euclid(i32 %a, i32 %b)
      %to = getelementptr i32, ptr %out, i32 %i
      store i32 %found, ptr %to
      ret void
    }"""
    command = [toolchain(LLC.find(), LLC.package), "-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_75"]
    ptx = run_program(*command, input=source).stdout
    assert greatest_divisors(ptx) == GREATEST_DIVISORS


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("st.global.u32 [%a+4], 1;", "at offset 4 of `out`, which has 4"),
        ("st.global.u16 [%a+1], 1;", "misaligned"),
        ("st.global.u32 [%a], %r;", "depends on an unwritten register"),
        ("div.u32 %r, 1, 0; st.global.u32 [%a], %r;", "an undefined operation"),
        ("trap;", "a trap"),
        ("sin.approx.f32 %r, %r;", "cannot run"),
    ],
)
def test_the_interpreter_gives_no_value_for_a_kernel_that_goes_wrong(body, message):
    start = ".reg .b64 %a; .reg .b32 %r; ld.param.u64 %a, [out];"
    with pytest.raises(ExecutionError, match=message):
        Interpreter().execute(
            f".entry k(.param .u64 out) {{ {start} {body} }}", [Launch("k", (bytes(4),), 1, 0)], 60
        )
