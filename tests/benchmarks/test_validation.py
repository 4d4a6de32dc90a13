"""A small run of the validation benchmark, and that it can fail."""

import shutil

import pytest

from benchmarks import validation
from benchmarks.ir_functions import functions
from benchmarks.ir_running import Runner, defined_rows
from ruleproof.support.toolchains import QEMU_XTENSA, XTENSA_GCC

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("target", ["ptx", "xtensa"])]


@pytest.fixture
def runner(target, toolchain):
    for tool in (XTENSA_GCC, QEMU_XTENSA) if target == "xtensa" else ():
        toolchain(tool.find(), tool.package)
    return Runner(toolchain(shutil.which("llc-22"), "llvm-22"), target)


def test_our_reading_of_the_ir_agrees_with_its_code_and_with_lli(runner, target):
    some = functions(8, 1, with_vectors=target == "ptx")
    runs = [(each, row, value) for each in some for row, value in defined_rows(each, 3).items()]
    assert len(runs) > 10
    assert runner.results(runner.code(some), [run[:2] for run in runs]) == [run[2] for run in runs]
    assert runner.on_lli(*runs[-1][:2]) == runs[-1][2]


def test_spoiled_code_that_is_proved_is_noticed(runner, target, monkeypatch, capsys):
    some = functions(8, 1, with_vectors=target == "ptx")
    trusting = validation.Run(1, 1, 1, {"rules": [{"id": each.name, "verdict": "proved"} for each in some]})
    monkeypatch.setattr(validation, "validate", lambda *_, **__: trusting)
    assert not validation.measure_spoiling(runner, target, some, 1, "1")
    assert "it gives" in capsys.readouterr().out
