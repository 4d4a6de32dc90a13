"""`ruleproof doctor`, and how programs are found."""

import json
import sys

from click.testing import CliRunner

from ruleproof.adapters.llvm.programs import TBLGEN
from ruleproof.commands.doctor import doctor
from ruleproof.support.toolchains import OPENCL_DEVICE, TOOLCHAINS


def program(folder, name, output):
    path = folder / name
    path.write_text(f"#!/bin/sh\necho '{output}'\n")
    path.chmod(0o755)
    return str(path)


def test_the_newest_tblgen_is_chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    program(tmp_path, "llvm-tblgen", "Debian LLVM version 14.0.6")
    assert TBLGEN.find() is None
    program(tmp_path, "llvm-tblgen-19", "LLVM version 19.1.7")
    program(tmp_path, "llvm-tblgen-backup", "LLVM version 99.0.0")
    (tmp_path / "llvm-tblgen-30").touch()
    newest = program(tmp_path, "llvm-tblgen-22", "LLVM version 22.1.0")
    assert TBLGEN.find() == newest


def test_doctor_names_what_is_found_and_the_package_of_what_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    qemu = program(tmp_path, "qemu-xtensa", "")
    result = CliRunner().invoke(doctor)
    assert result.exit_code == 0
    assert f"found    qemu-xtensa: {qemu}\n" in result.output
    assert (
        "missing  xtensa-lx106-elf-gcc: for compiling for Xtensa, install Debian's gcc-xtensa-lx106\n"
        in result.output
    )
    records = json.loads(CliRunner().invoke(doctor, ["--format", "json"]).output)["toolchains"]
    assert {t.name for t in TOOLCHAINS} | {"TVM", "Halide", "llc", TBLGEN.name} < {r["name"] for r in records}
    assert {record["name"]: record["found"] for record in records}["qemu-xtensa"] == qemu


def test_a_probe_imports_from_our_path_and_not_from_the_current_folder(tmp_path, monkeypatch):
    fake = "from types import SimpleNamespace as S\n"
    fake += "get_platforms = lambda: [S(get_devices=lambda: [S(name={!r})])]"
    for folder in ("on path", "current"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "pyopencl.py").write_text(fake.format(folder))
    monkeypatch.chdir(tmp_path / "current")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "on path"), *filter(None, sys.path)])
    assert OPENCL_DEVICE.find() == "on path"
