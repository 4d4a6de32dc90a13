"""`verify --reproduce`, on rules of our own that make the same mistakes as the installed compilers."""

import json
import shutil
from pathlib import Path

import pytest

from ruleproof.adapters.halide import TOOLCHAIN as HALIDE
from ruleproof.adapters.llvm.programs import TBLGEN
from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.adapters.tvm import driver as tvm
from ruleproof.support.toolchains import NVRTC, OPENCL_DEVICE
from tests.support.command_line import ruleproof

pytestmark = pytest.mark.slow

TVM_RULES = """
PrimExpr RewriteSimplifier::Impl::VisitExpr_(const DivNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  op = ret.as<DivNode>();
  PVar<PrimExpr> x, lanes;
  PVar<IntImm> c1, c2;
  TVM_TRY_REWRITE_IF(div(ramp(x, c1, lanes), broadcast(c2, lanes)), ramp(div(x, c2), div(c1, c2), lanes),
                     c2.Eval()->value > 0 && c1.Eval()->value % c2.Eval()->value == 0);
  TVM_TRY_REWRITE(div(x + c1, c2), div(x, c2));
  TVM_TRY_REWRITE(div(x, 1), x);
  return ret;
}
"""
HALIDE_RULES = """
rewrite((int8)x - min((int8)x - (int8)y, 0), max(x, y))
rewrite((int8)x - (int8)y, y - x)
"""
BYTE_COMPARISON = """def SETULT : CondCode;
def BELOW : Inst<(outs Int1Regs:$d), (ins Int32Regs:$a, Int32Regs:$b), "setp.lt.u32 $d, $a, $b;">;
def : Pat<(i1 (setcc (i16 (and (i16 (trunc i32:$a)), 255)), (i16 (and (i16 (trunc i32:$b)), 255)), SETULT)),
          (BELOW $a, $b)>;
"""


def reproductions(*arguments):
    run = ruleproof("verify", *arguments, "--reproduce", "--format", "json", "--jobs", 1)
    assert run.exit_code == 1, run.output
    return [rule.get("reproduction") for rule in json.loads(run.stdout)["rules"]]


@pytest.fixture
def tvm_rules(tmp_path):
    (path := tmp_path / "rewrite_simplify.cc").write_text(TVM_RULES)
    return path


def test_tvm_introduces_the_overflow_that_makes_a_rule_conditional(toolchain, tvm_rules):
    toolchain(TVM.find(), TVM.package)
    head = TVM_RULES.partition("  TVM_TRY")[0].replace("DivNode", "AddNode").replace("x, lanes", "x, y, z")
    tvm_rules.write_text(f"{head}TVM_TRY_REWRITE(min(x - y, z) + y, min(x, z + y));\nreturn ret;\n}}")
    [found] = reproductions(tvm_rules, "--types", "i32")
    x, y, z = (found["inputs"][name] for name in "xyz")
    assert (found["status"], found["right"]) == ("reproduced", min(x - y, z) + y)
    assert found["wrong"] == min(x, (z + y + 2**31) % 2**32 - 2**31) != found["right"]


def test_tvm_and_the_code_that_it_generates(toolchain, tvm_rules):
    for needed in TVM, NVRTC, OPENCL_DEVICE:
        toolchain(needed.find(), needed.package)
    shared, ours_alone, proved = reproductions(tvm_rules, "--types", "i32")
    assert (shared["status"], shared["compiler"]) == ("reproduced", TVM.find())
    assert shared["right"] != shared["wrong"]
    assert {run["target"]: run["value"] for run in shared["runs"]} == dict.fromkeys(
        ("cuda", "opencl"), shared["wrong"]
    )
    assert ours_alone["status"] == "not reproduced"
    assert ours_alone["tried"] > 3
    assert proved is None


def test_halide(toolchain, tmp_path):
    toolchain(HALIDE.find(), HALIDE.package)
    (path := tmp_path / "rules.txt").write_text(HALIDE_RULES)
    shared, ours_alone = reproductions(path, "--types", "i8")
    x, y = shared["inputs"]["x"], shared["inputs"]["y"]
    assert (shared["status"], shared["wrong"], shared["right"]) == ("reproduced", max(x, y), min(x, y))
    assert ours_alone["status"] == "not reproduced"
    assert ours_alone["tried"] > 3


@pytest.fixture
def byte_comparison(toolchain, tmp_path):
    """The arguments that verify just that pattern."""
    toolchain(TBLGEN.find(), TBLGEN.package)
    checkout = shutil.copytree(Path(__file__).parents[1] / "adapters/llvm/checkout", tmp_path / "checkout")
    path = checkout / "llvm/lib/Target/NVPTX/NVPTXInstrInfo.td"
    text = path.read_text()
    path.write_text(text + BYTE_COMPARISON)
    return checkout, "--only", f"{path.name}:{text.count(chr(10)) + 3}"


def test_the_byte_comparison_is_wrong_on_llc_18_and_right_on_19(byte_comparison, llc_18, llc_19):
    (old,) = reproductions(*byte_comparison, "--llc", llc_18)
    assert (old["status"], old["compiler"]) == ("reproduced", "llc 18")
    assert old["right"] == (old["inputs"]["a"] % 256 < old["inputs"]["b"] % 256) != old["wrong"]
    assert [run["value"] for run in old["runs"]] == [old["wrong"]]
    (new,) = reproductions(*byte_comparison, "--llc", llc_19)
    assert (new["status"], new["compiler"]) == ("not reproduced", "llc 19")
    assert new["tried"] > 3


def test_a_program_that_is_no_llc_is_refused(byte_comparison, tmp_path):
    run = ruleproof("verify", *byte_comparison, "--reproduce", "--llc", tmp_path / "llc", "--jobs", 1)
    assert run.exit_code == 2
    assert "not an llc that runs" in run.stderr


def test_a_missing_compiler_is_named(tvm_rules, monkeypatch):
    monkeypatch.setattr(tvm, "TOOLCHAIN", TVM._replace(find=lambda: None))
    run = ruleproof("verify", tvm_rules, "--types", "i32", "--reproduce", "--jobs", 1)
    assert run.exit_code == 2
    assert "install apache-tvm" in run.stderr


def test_our_own_rules_have_no_compiler_to_try(tmp_path):
    (path := tmp_path / "a.rules").write_text("rule wrong\n  var x: i8\n  x + 1 => x\n")
    assert reproductions(path) == [None]
