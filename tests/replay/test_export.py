"""`ruleproof export`: each exported test runs, passes where the compiler is right, and fails where not."""

import os
import re
import shutil
import sys
from importlib import metadata
from itertools import product
from pathlib import Path

import pytest

from ruleproof.adapters.halide import CXX
from ruleproof.adapters.halide import TOOLCHAIN as HALIDE
from ruleproof.adapters.llvm.driver import Llc
from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.compiler.program import parse_inputs, parse_program
from ruleproof.executors import executor_for
from ruleproof.executors.interface import Launch
from ruleproof.ir.expr import nodes
from ruleproof.replay.cases.case import Case, CaseOrigin
from ruleproof.replay.cases.writer import case_text
from ruleproof.replay.trials.plain import plain, trial_of
from ruleproof.semantics.evaluate import evaluate
from ruleproof.support.toolchains import NVRTC, PTXAS
from tests.support.command_line import ruleproof, run_program

pytestmark = pytest.mark.slow

# Text that would end a comment, or be a command to lit, if it were copied as it is.
ODD_ORIGIN = 'é "RUN: false" \\'


def plain_trial(case, roundings):
    return plain(trial_of(case.program, case.inputs), roundings)


def case_of(expression, variables, origin="rules"):
    """`variables` maps a declaration to its input."""
    program = parse_program(expression, variables)
    inputs = parse_inputs(program, [f"{name.partition(':')[0]}={value}" for name, value in variables.items()])
    return Case(program, inputs, program.value(inputs), origin=CaseOrigin(origin, ODD_ORIGIN))


TVM_FAULT = case_of("truncdiv(ramp(x, 2, 4), broadcast(2, 4))", {"x: int in [-65, 63]": -1}, "tvm")
HALIDE_FAULT = case_of("x - min(x - y, 0)", {"x: i8": 64, "y: i8": -127}, "halide")
LLVM_FAULT = case_of(
    "select(cast(i8, p + q) > cast(i8, p ^ q), p + q, p ^ q)", {"p: u32": 128, "q: u32": 128}, "llvm"
)
INTEGERS = case_of(
    "select(class < broadcast(k, 4) && !(class == 3),"
    " floordiv(class, -3) ^ abs(class), ceildiv(~class, 5) << 2)"
    " + cast(i16[4], satcast(u8[4], eucmod(ramp(np, 3000000000, 4), 1000)))"
    " + broadcast(reduce_add(class) + truncmod(lane(class, 2), k), 4) * [k, 1, k >> 1, -2]",
    {"class: i16[4]": [-32767, 3, -7, 200], "k: i16 in [-9, 9]": -5, "np: int in [-9, 9]": -4},
)
FLOATS = case_of("[a / b, floor(a) * 0.1, a - a, max(a, -inf)]", {"a: f32": 2.5, "b: f32": 0.0})
WIDE = case_of("x * 3 > 18446744073709551000", {"x: u64": 2**64 - 2})


@pytest.fixture
def exported(tmp_path):
    def export(case, name, *options):
        (source := tmp_path / "a case.case").write_text(case_text(case), encoding="utf-8")
        run = ruleproof("export", source, *options)
        assert run.exit_code == 0, run.output
        (path := tmp_path / name).write_text(run.stdout, encoding="utf-8")
        return path

    return export


def test_pytest_for_tvm(exported, toolchain, tmp_path):
    toolchain(TVM.find(), TVM.package)
    exported(TVM_FAULT, "test_fault.py")
    for number, case in enumerate((INTEGERS, FLOATS, WIDE, HALIDE_FAULT, LLVM_FAULT)):
        exported(case, f"test_{number}.py", "--as", "tvm")
    output = run_program(sys.executable, "-m", "pytest", "-q", cwd=tmp_path, status=None).stdout
    assert "1 failed, 5 passed" in output, output
    assert "FAILED test_fault.py" in output
    assert "ACTUAL: array([0, 1, 2, 3]" in output


@pytest.mark.parametrize(
    ("case", "status", "said"),
    [(HALIDE_FAULT, 1, "lane 0 is 64 instead of -127"), (INTEGERS, 0, "Success!"), (FLOATS, 0, "Success!")],
    ids=["fault", "integers", "floats"],
)
def test_cpp_for_halide(exported, toolchain, case, status, said):
    compiler, _ = (toolchain(needed.find(), needed.package) for needed in (CXX, HALIDE))
    wheel = metadata.distribution("halide").locate_file("halide")
    library, source = next(wheel.glob("lib*/libHalide.so")), exported(case, "test.cpp", "--as", "halide")
    program = source.with_suffix("")
    run_program(compiler, "-std=c++17", source, f"-I{wheel}/include", library, "-o", program)
    done = run_program(program, env={**os.environ, "LD_LIBRARY_PATH": str(library.parent)}, status=None)
    assert done.returncode == status, done.stderr
    assert said in done.stdout + done.stderr


@pytest.fixture
def lit(toolchain):
    """Runs every RUN line of a test, as lit would."""
    check = toolchain(shutil.which("FileCheck-19"), "Debian's llvm-19-tools")

    def passes(path, llc):
        (command,) = re.findall(r"RUN:(.*)", path.read_text(encoding="utf-8"))
        command = command.replace("llc", '"$1"').replace("FileCheck", '"$2"').replace("%s", '"$3"')
        done = run_program("bash", "-o", "pipefail", "-c", command, "lit", llc, check, path, status=None)
        return done.returncode == 0

    return passes


def test_the_lit_test_of_the_byte_comparison_fails_on_llc_18_and_passes_on_19(exported, lit, llc_18, llc_19):
    path = exported(LLVM_FAULT, "test.ll", "--llc", llc_18)
    assert "llc 18 selects these instructions, which give 256." in path.read_text(encoding="utf-8")
    assert (lit(path, llc_18), lit(path, llc_19)) == (False, True)
    path = exported(LLVM_FAULT, "test.ll", "--llc", llc_19)
    assert "llc 19 gives the right value" in path.read_text(encoding="utf-8")
    assert lit(path, llc_19)


@pytest.mark.parametrize("case", [INTEGERS, WIDE, TVM_FAULT], ids=["integers", "wide", "ramp"])
def test_lit_for_llvm(exported, lit, llc_19, case):
    assert lit(exported(case, "test.ll", "--as", "llvm"), llc_19)
    assert Llc(llc_19).answer(plain_trial(case, ("trunc",))).value == case.right


# Lets a host compiler run the whole file, where there is no GPU.
HOST_RUNTIME = """
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <cmath>
#define __global__
struct { unsigned x; } blockIdx{0}, blockDim{1}, threadIdx{0};
enum cudaError_t { cudaSuccess };
const char *cudaGetErrorString(cudaError_t) { return ""; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaMalloc(void **memory, size_t size) { *memory = malloc(size); return cudaSuccess; }
enum Direction { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
cudaError_t cudaMemcpy(void *to, const void *from, size_t n, Direction) { memcpy(to, from, n); return {}; }
float __fdiv_rn(float a, float b) { return a / b; }
"""
HALF = case_of("bitcast(f16, a)", {"a: u16": 0xBC00})
NOT_A_NUMBER = case_of("a / b", {"a: f32": 0.0, "b: f32": 0.0})


@pytest.mark.parametrize(
    ("case", "status", "said"),
    [
        (LLVM_FAULT, 0, "passed"),
        (LLVM_FAULT._replace(right=256), 1, "element 0 is 0, not 256"),
        (NOT_A_NUMBER, 0, "passed"),
        (NOT_A_NUMBER._replace(right=float("inf")), 1, "FAILED"),
        (HALF, 0, "passed"),
        (HALF._replace(right=-2.0), 1, "element 0 is 0xbc00, not 0xc000"),
    ],
    ids=["right", "wrong", "nan", "nan for inf", "half", "negative halves"],
)
def test_the_cuda_program_checks_itself(exported, toolchain, shared_cache, case, status, said):
    source = exported(case, "test.cpp", "--as", "cuda")
    text = source.read_text(encoding="utf-8").replace("<<<1, 1>>>", "")
    source.write_text(HOST_RUNTIME + text, encoding="utf-8")
    run_program(toolchain(CXX.find(), CXX.package), source, "-o", source.with_suffix(""))
    done = run_program(source.with_suffix(""), status=None)
    assert done.returncode == status
    assert said in done.stdout


def test_nvcc_builds_the_cuda_program(exported, toolchain, shared_cache):
    tools = Path(toolchain(PTXAS.find(), PTXAS.package)).parent
    source = exported(INTEGERS, "test.cu")
    run_program(tools / "nvcc", source, f"-L{tools.parent}/lib", "-o", source.with_suffix(""))
    done = run_program(source.with_suffix(""), status=None)
    assert (done.returncode, done.stdout) == (0, "passed\n") or "CUDA reports" in done.stderr


def test_the_kernel_of_the_cuda_program_runs(exported, toolchain, shared_cache):
    toolchain(NVRTC.find(), NVRTC.package)
    source = exported(LLVM_FAULT, "test.cu", "--as", "cuda").read_text(encoding="utf-8")
    launch = Launch("compute", (*[(128).to_bytes(4, "little")] * 2, b"\xa5" * 4, 1), 1, 2)
    assert executor_for("cuda").execute(source, [launch], 120) == [bytes(4)]


@pytest.mark.parametrize("base", ["trunc", "floor", "euc"])
@pytest.mark.parametrize("type", ["i4", "u4"])
def test_every_rounding_is_restated_with_any_other(base, type):
    for name in "truncdiv", "truncmod", "floordiv", "floormod", "eucdiv", "eucmod", "ceildiv":
        case = case_of(f"{name}(a, b)", {f"a: {type}": 1, f"b: {type}": 1})
        restated, values = plain_trial(case, (base,)).expr, case.program.expr.type
        assert {e.op[:-3] for e in nodes(restated) if e.op[-3:] in ("div", "mod")} == {base}
        for a, b in product(range(values.lowest, values.highest + 1), repeat=2):
            assert evaluate(restated, {"a": a, "b": b}) == case.program.value({"a": a, "b": b}), (name, a, b)


@pytest.mark.parametrize(
    "expression",
    [
        "slice(concat(v, v), 1, 2, 3)",
        "interleave(v, v + 1)",
        "broadcast(v, 2)",
        "ramp(v, v, 3)",
        "reduce_max(v, 2)",
        "bitcast(u32, v)",
        "bitcast(u4[8], v)",
    ],
)
def test_shuffles_are_restated_lane_by_lane(expression):
    case = case_of(expression, {"v: u8[4]": [1, 20, 3, 250]})
    trial = plain_trial(case, ("trunc",))
    assert trial.right == case.right
    assert not {"slice", "transpose", "reduce", "call"} & {e.op for e in nodes(trial.expr)}


@pytest.mark.parametrize(
    ("case", "options", "said"),
    [
        (case_of("x + 1", {"x: i24": 1}), ["--as", "tvm"], "cannot have the type i24"),
        (case_of("popcount(x)", {"x: u8": 1}), ["--as", "halide"], "cannot have `popcount` of u8"),
        (case_of("x * x", {"x: int": 2**40}), ["--as", "llvm"], "an `int` beyond 64 bits"),
        (TVM_FAULT, ["--llc", "llc"], "--llc needs --as llvm"),
        (TVM_FAULT, ["--load-unproved"], "need --as cuda"),
    ],
)
def test_what_cannot_be_exported(tmp_path, case, options, said):
    (path := tmp_path / "a.case").write_text(case_text(case), encoding="utf-8")
    done = ruleproof("export", path, *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert said in done.stderr


def test_rules_are_printed_unless_refused(tmp_path):
    path = tmp_path / "a.rules"
    path.write_text("rule wrong\n var x: int\n x + 1 => x\nrule cancel\n var x, y: int\n x + y - y => x\n")
    done = ruleproof("export", path, "--as", "tvm")
    assert done.exit_code == 1
    assert "TVM_TRY_REWRITE" in done.stdout
    assert f"{path}:1: refused wrong" in done.stderr
    assert ruleproof("export", path).exit_code == 2
