"""The patterns of a small Xtensa target of our own."""

import re
import shutil
from pathlib import Path

import pytest

from ruleproof.adapters.llvm.programs import TBLGEN
from ruleproof.ir.rule import ReadOptions
from ruleproof.readers.discovery import discover
from ruleproof.support.toolchains import QEMU_XTENSA, XTENSA_GCC
from tests.support.command_line import report

HERE = Path(__file__).parent
LINES = dict(enumerate((HERE / "xtensa/Xtensa.td").read_text().split("\n"), 1))
EXPECTED = {
    number: match.groups("")
    for number, line in LINES.items()
    if (match := re.search(r"// (proved|refuted|unsupported)(?:: (.*))?$", line))
}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def checkout(toolchain, tmp_path_factory):
    toolchain(TBLGEN.find(), TBLGEN.package)
    root = tmp_path_factory.mktemp("llvm")
    shutil.copytree(HERE / "checkout/llvm/include", root / "llvm/include")
    shutil.copytree(HERE / "xtensa", root / "llvm/lib/Target/Xtensa")
    return root


def test_every_pattern_has_its_verdict_or_is_counted(checkout):
    found = report(checkout, "--jobs", 1, status=1)
    assert {rule["line"]: rule["verdict"] for rule in found["rules"]} == {
        line: verdict for line, (verdict, _) in EXPECTED.items()
    }
    assert all(EXPECTED[rule["line"]][1] in (rule["reason"] or "") for rule in found["rules"])
    (unit,) = discover(checkout)
    assert sorted(unit.read(ReadOptions()).notes) == [
        "Xtensa patterns out of scope, memory, addresses and control flow: 1",
        "Xtensa patterns out of scope, textures, warps and machine state: 1",
    ]


def test_a_refutation_is_reproduced_on_an_llc_that_has_the_fault(checkout, toolchain, tmp_path):
    llc, assembler = (toolchain(shutil.which(f"{name}-22"), "llvm-22") for name in ("llc", "llvm-mc"))
    for tool in XTENSA_GCC, QEMU_XTENSA:
        toolchain(tool.find(), tool.package)
    spoiled = tmp_path / "llc"
    spoiled.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exec {llc} "$@"\ncase "$1" in *nvptx*) exec {llc} "$@";; esac\n'
        f"{llc} \"$@\" -filetype=asm | sed 's/\\bmin\\b/minu/' |"
        f" {assembler} -triple=xtensa -mcpu=esp32 -filetype=obj -o -\n"
    )
    spoiled.chmod(0o755)
    line = next(number for number, text in LINES.items() if '"minu"' in text)
    options = "--only", f"Xtensa.td:{line}", "--jobs", 1, "--reproduce", "--llc", spoiled
    (rule,) = report(checkout, *options, status=1)["rules"]
    assert rule["reproduction"]["status"] == "reproduced"
    assert [(run["target"], run["executor"]) for run in rule["reproduction"]["runs"]] == [("xtensa", "qemu")]
