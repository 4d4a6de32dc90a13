"""`ruleproof compile` and `ruleproof run`."""

import json

import pytest

from ruleproof.executors import executor_for
from tests.support.command_line import ruleproof
from tests.support.files import rule_file

pytestmark = pytest.mark.usefixtures("shared_cache")
HALVE = "rule halve;var x: i32;truncdiv(x, 2) => x >> 1"
HALVING = ["truncdiv(x, 2)", "--var", "x: i32"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("cuda", 'extern "C" __global__ void compute(const int *in_x, int *out, unsigned count)'),
        ("ptx", ".visible .entry compute(.param .u64 in_x, .param .u64 out, .param .u32 count)"),
        ("opencl", "__kernel void compute(__global const int *in_x, __global int *out, uint count)"),
        ("xtensa", "void compute(const int *in_x, int *out, unsigned count)"),
    ],
)
def test_compile_prints_a_kernel_with_no_toolchain(name, head, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = ruleproof("compile", "-x", "--var", "x: int in [0, 9]", "--target", name, "--trace")
    assert result.exit_code == 0
    assert head in result.stdout
    assert "int_negate" in result.stderr.split()


@pytest.mark.slow
def test_run_names_the_executor(target):
    arguments = ["--var", "v: i8[4]", "--input", "v=[-3,-1,1,3]", "--target", target, "--format", "json"]
    result = ruleproof("run", "floordiv(v, 2)", *arguments)
    results = [{"target": target, "executor": executor_for(target).name, "value": [-2, -1, 0, 1]}]
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"version": 1, "results": results})


@pytest.mark.parametrize(
    ("text", "shown"),
    [("x > 0", "false"), ("x / x", "nan"), ("bitcast(u32, x / x) > 0", "true"), ("3 + 4", "7")],
)
def test_run_prints_a_value(text, shown):
    result = ruleproof("run", text, "--var", "x: f32", "--input", "x=0")
    assert (result.exit_code, result.stdout) == (0, f"ptx ({executor_for('ptx').name}): {shown}\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "floordiv(1, x)", "--var", "x: i32", "--input", "x=0"], "undefined at these inputs"),
        (["run", "x", "--var", "x: i32"], "`x` has no value"),
        (["run", "x", "--var", "x: u8 in [0, 9]", "--input", "x=10"], "outside"),
        (["run", "x + 1", "--var", "x: int", "--input", "x=1"], "give it a range"),
        (["compile", "x + 1", "--var", "x: f32", "--target", "xtensa"], "it has only integers"),
        (["compile", "x + 1", "--var", "x: i32", "--target", "metal"], "metal"),
    ],
)
def test_bad_input_is_exit_2(arguments, message):
    result = ruleproof(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_target_that_cannot_run_is_exit_2(monkeypatch):
    monkeypatch.setenv("PATH", "")
    executor_for.cache_clear()
    result = ruleproof("run", *HALVING, "--input", "x=1", "--target", "ptx", "--target", "xtensa")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "gcc-xtensa-lx106" in result.stderr


@pytest.mark.parametrize("command", [["compile", "--target", "ptx"], ["run", "--input", "x=-1"]])
def test_a_wrong_rule_is_refused(tmp_path, command):
    result = ruleproof(*command, *HALVING, "--rules", rule_file(tmp_path, HALVE))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "refuted" in result.stderr


def test_a_wrong_rule_that_is_forced_in_shows_its_wrong_value(tmp_path):
    result = ruleproof(
        "run", *HALVING, "--input", "x=-1", "--rules", rule_file(tmp_path, HALVE), "--load-unproved"
    )
    assert (result.exit_code, result.stdout.split()[-1]) == (0, "-1")
    assert "ptx differs from the evaluator's 0" in result.stderr


@pytest.mark.parametrize(
    ("fault", "message"), [("sub.s32", "error: ptx differs"), ("mystery.s32", "error: ptx: ")]
)
def test_a_kernel_that_goes_wrong_is_exit_1(monkeypatch, fault, message):
    monkeypatch.setattr("ruleproof.compiler.backend.emitters.ptx.prints", lambda call: True)
    monkeypatch.setattr("ruleproof.compiler.backend.emitters.ptx.opcode", lambda e: fault)
    result = ruleproof("run", "x + 5", "--var", "x: i32", "--input", "x=1")
    assert result.exit_code == 1
    assert message in result.stderr
