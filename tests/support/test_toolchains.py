"""How programs are found."""

import sys

from ruleproof.adapters.llvm.programs import TBLGEN
from ruleproof.support.toolchains import OPENCL_DEVICE
from tests.support.files import fake_program


def test_the_newest_tblgen_is_chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    fake_program(tmp_path, "llvm-tblgen", "Debian LLVM version 14.0.6")
    assert TBLGEN.find() is None
    fake_program(tmp_path, "llvm-tblgen-19", "LLVM version 19.1.7")
    fake_program(tmp_path, "llvm-tblgen-backup", "LLVM version 99.0.0")
    (tmp_path / "llvm-tblgen-30").touch()
    newest = fake_program(tmp_path, "llvm-tblgen-22", "LLVM version 22.1.0")
    assert TBLGEN.find() == newest


def test_a_probe_imports_from_our_path_and_not_from_the_current_folder(tmp_path, monkeypatch):
    fake = "from types import SimpleNamespace as S\n"
    fake += "get_platforms = lambda: [S(get_devices=lambda: [S(name={!r})])]"
    for folder in ("on path", "current"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "pyopencl.py").write_text(fake.format(folder))
    monkeypatch.chdir(tmp_path / "current")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "on path"), *filter(None, sys.path)])
    assert OPENCL_DEVICE.find() == "on path"
