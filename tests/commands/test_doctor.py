"""`ruleproof doctor`."""

import json

import pytest

from ruleproof.adapters.llvm.programs import TBLGEN
from ruleproof.support.toolchains import TOOLCHAINS
from tests.support.command_line import ruleproof
from tests.support.files import fake_program


@pytest.mark.slow
def test_doctor_names_what_is_found_and_the_package_of_what_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    qemu = fake_program(tmp_path, "qemu-xtensa", "")
    result = ruleproof("doctor")
    assert result.exit_code == 0
    assert f"found    qemu-xtensa: {qemu}\n" in result.output
    assert (
        "missing  xtensa-lx106-elf-gcc: for compiling for Xtensa, install Debian's gcc-xtensa-lx106\n"
        in result.output
    )
    records = json.loads(ruleproof("doctor", "--format", "json").output)["toolchains"]
    assert {t.name for t in TOOLCHAINS} | {"TVM", "Halide", "llc", TBLGEN.name} < {r["name"] for r in records}
    assert {record["name"]: record["found"] for record in records}["qemu-xtensa"] == qemu
