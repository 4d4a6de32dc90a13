"""`ruleproof.validate` on what the installed TVM and NVRTC make of scheduled modules."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import ruleproof
from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.support.toolchains import NVRTC


@pytest.mark.slow
def test_scheduled_modules(toolchain):
    for each in (TVM, NVRTC):
        toolchain(each.find(), each.package)
    run = subprocess.run(
        [sys.executable, Path(__file__).with_name("scheduled.py")], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    found = json.loads(run.stdout)
    assert "no CUDA kernel" in found.pop("unbound")
    assert "the target `opencl`" in found.pop("opencl")
    assert not any(report["passed"] for report in found.values())

    kernels = {record["id"].replace("_kernel", ""): record for record in found.pop("whole")["rules"]}
    assert {name: record["verdict"] for name, record in kernels.items()} == {
        **dict.fromkeys(["transpose", "pad", "vector", "two", "two_1", "sum", "divide", "next"], "proved"),
        **dict.fromkeys(["carry", "overrun", "deep", "next_column", "loose_clamp"], "refuted"),
        "gather": "proved",
        **dict.fromkeys(["exp", "racing", "thread_divides", "diagonal"], "unsupported"),
    }
    assert "exp" in kernels["exp"]["reason"] and "share an element of `C`" in kernels["racing"]["reason"]
    assert "outside `C`" in kernels["overrun"]["reason"]
    assert kernels["overrun"]["counterexample"]["values"] == {"threadIdx.x": 31}
    for start, names in (("contraction to fma", ["vector"]), ("no overflow", ["next"])):
        proved = [name for name, record in kernels.items() if record["verdict"] == "proved"]
        assert [name for name in proved if start in " ".join(kernels[name]["assumes"])] == names

    carry = kernels["carry"]["counterexample"]
    place = 64 * carry["values"]["blockIdx.x"] + carry["values"]["threadIdx.x"]
    assert carry["values"][f"A[{place}]"] + carry["values"][f"B[{place}]"] > 255
    assert (carry["lhs"], carry["rhs"]) == (1, 0) and f"C[{place}]" in kernels["carry"]["reason"]

    assert found.pop("no code")["rules"][0]["verdict"] == "unsupported"
    spoiled = {name: report["rules"][0] for name, report in found.items()}
    assert {name: record["verdict"] for name, record in spoiled.items()} == dict.fromkeys(found, "refuted")
    assert "which its source does not" in spoiled["clobbered input"]["reason"]
    assert "does not write C[299, " in spoiled["last threads idle"]["reason"]


def test_anything_but_a_module_is_refused():
    with pytest.raises(ruleproof.InputError, match="cannot validate a str"):
        ruleproof.validate("kernel.ptx")
