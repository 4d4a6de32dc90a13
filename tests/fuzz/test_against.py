"""`fuzz` on other compilers."""

import json
import shlex
import sys
from contextlib import closing

import pytest

from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.compiler.program import parse_program
from ruleproof.fuzz.checks.suspects import Suspects
from ruleproof.fuzz.checks.upstream import UpstreamCheck
from ruleproof.fuzz.probe import Probe
from ruleproof.replay.trials.compiler import open_compiler
from ruleproof.support.toolchains import NVRTC
from tests.support.command_line import ruleproof

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder", "shared_cache")]
REPLACING = """
import json, sys
for line in sys.stdin:
    text = json.loads(line)["expression"]
    answer = json.dumps({"expression": text.replace(*sys.argv[1:])})
    print("?" if "popcount" in text else answer, flush=True)
"""


def replacing(folder, old, new):
    (folder / "cc.py").write_text(REPLACING)
    return shlex.join([sys.executable, "cc.py", old, new])


def fuzz(*options, status):
    limits = "--seed", 1, "--rounds", 1, "--jobs", 1
    return json.loads(ruleproof("fuzz", *limits, "--format", "json", *options, status=status).stdout)


def test_a_second_run_knows_what_the_first_found(tmp_path):
    options = "--compiler", replacing(tmp_path, "truncdiv", "floordiv"), "--types", "i8", "--wrong-only"
    first = fuzz(*options, status=1)
    assert first["findings"] and not any(finding["error"] for finding in first["findings"])
    assert {declared.split()[1][:2] for f in first["findings"] for declared in f["vars"]} <= {"i8", "bo"}
    second = fuzz(*options, status=0)
    assert {known["cause"] for known in second["known"]} == {f["cause"] for f in first["findings"]}
    ruleproof("replay", "findings", *options[:2], status=1)


def test_an_expression_is_proved_equal_and_not_only_sampled(tmp_path):
    program = parse_program("x < 123456", ["x: i32"])
    with closing(open_compiler("command", replacing(tmp_path, "<", "<="))) as compiler:
        check = UpstreamCheck("command", compiler, ["ptx"], Suspects())
        wrong, right = check.examine(
            [Probe(p, [{"x": 0}]) for p in (program, parse_program("x + 1", ["x: i32"]))]
        )
    assert wrong.fault.inputs == {"x": 123456}
    assert right.solved


def test_faults_of_tvms_cuda_that_come_from_promotion_have_one_cause(toolchain):
    for needed in (TVM, NVRTC):
        toolchain(needed.find(), needed.package)
    texts = "a + b < a", "(a + b) >> 1", "a + b"
    probes = [Probe(parse_program(text, ["a: u8, b: u8"]), [{"a": 200, "b": 100}]) for text in texts]
    with closing(open_compiler("tvm")) as compiler:
        outcomes = UpstreamCheck("tvm cuda", compiler, ["cuda"], Suspects()).examine(probes)
    assert [o.fault and o.fault.cause for o in outcomes] == [
        *["the code does not wrap a narrow value"] * 2,
        None,
    ]


def test_passes_can_be_chosen(toolchain):
    toolchain(TVM.find(), TVM.package)
    found = fuzz("--against", "tvm", "--pass", "iter-map", "--pass", "int-set", status=None)
    assert found["compared"]["tvm"] > 50
    assert {finding["pass"] for finding in found["findings"]} <= {"iter_map_simplify", "int_set"}
    assert "its passes are" in ruleproof("fuzz", "--against", "tvm", "--pass", "i", status=2).stderr
