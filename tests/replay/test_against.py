"""`replay` on other compilers."""

import json
import shlex
import shutil
import sys

import pytest

from ruleproof.adapters.halide import TOOLCHAIN as HALIDE
from ruleproof.adapters.llvm.programs import LLC
from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.support.toolchains import NVRTC, OPENCL_DEVICE, QEMU_XTENSA, XTENSA_GCC
from tests.support.command_line import ruleproof, run_program
from tests.support.files import REPOSITORY, write_files

CORPUS = REPOSITORY / "corpus"
EXAMPLE = REPOSITORY / "examples/compiler.py"
BYTES = CORPUS / "stories/v4i8_whole_registers.case"
HALVE = "version 1\nvar x: i8\nexpr truncdiv(x, 2)\ninput x = -1\nright 0\nfires no_such_rule\nsimplified x\n"
CARRY = "version 1\nvar a: u8, b: u8\nexpr cast(i32, a + b < a)\ninput a = 200\ninput b = 100\nright 1\n"

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder")]


def python(script):
    return shlex.join([sys.executable, str(script)])


def replayed(*arguments, status):
    run = ruleproof("replay", "--format", "json", *arguments, status=status)
    return {(case["id"], case["target"]): case for case in json.loads(run.stdout)["cases"]}


def scripted(folder, body):
    """A compiler that runs `body` at the second question of all, and else changes nothing."""
    script = f"""
import json, os, sys, time
for line in sys.stdin:
    open("starts", "a").write(f"{{os.getpid()}}\\n")
    if json.loads(line)["id"] == 2:
        {body}
    else:
        print(json.dumps({{"expression": json.loads(line)["expression"]}}))
    sys.stdout.flush()
"""
    write_files(folder, {"my cc.py": script, **{f"cases/{name}.case": HALVE for name in "abc"}})
    return "cases", "--compiler", python(folder / "my cc.py")


def test_the_example_passes_the_corpus_and_a_spoiled_copy_fails(tmp_path):
    run = ruleproof("replay", CORPUS, "--compiler", python(EXAMPLE), status=0)
    assert "example 1.0, ptx (evaluator): " in run.output
    spoiled = EXAMPLE.read_text().replace('SHIFTS = ("floordiv",', 'SHIFTS = ("truncdiv", "floordiv",')
    (tmp_path / "spoiled.py").write_text(spoiled)
    output = ruleproof("replay", CORPUS, "--compiler", python("spoiled.py"), status=1).output
    assert "failed counterexamples/truncdiv_power_of_two on ptx: it gives -1, the known wrong value" in output


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sys.exit('out of cheese')", "(status 1): out of cheese"),
        ("os.abort()", "Abort"),
        ("time.sleep(600)", "did not answer in 3 s"),
        ("print('hello')", "its answer is not JSON: hello"),
        ("print('[' * 100000)", "its answer is not JSON"),
        ("print('[1]')", "its answer needs one text"),
        ("print(json.dumps({'expression': 3}))", "its answer needs one text"),
        ("print(json.dumps({'expression': 'x', 'id': 1}))", "it answers another question"),
        ("print(json.dumps({'expression': 'y +'}))", "its answer `y +` is no i8"),
        ("print(json.dumps({'expression': 'x < 0'}))", "is no i8"),
        ("print(json.dumps({'expression': 'floordiv(x, x - x)'}))", "it gives undefined"),
        ("print(json.dumps({'source': 'hello'}))", "no kernel called compute"),
        ("print(json.dumps({'source': '.entry compute(a, out, count) { ?? }'}))", "PTX"),
        ("print('x' * 2**25)", "wrote a line of over"),
    ],
)
def test_a_compiler_that_misbehaves_fails_one_case(tmp_path, body, message):
    cases = replayed(*scripted(tmp_path, body), "--timeout", 3, status=1)
    assert [case["status"] for case in cases.values()] == ["passed", "failed", "passed"]
    assert message in cases["b", "ptx"]["message"]


def test_one_process_serves_every_case_and_may_skip_one(tmp_path):
    cases = replayed(*scripted(tmp_path, "print(json.dumps({'skip': 'not today'}))"), status=0)
    assert (cases["b", "ptx"]["status"], cases["b", "ptx"]["message"]) == ("skipped", "not today")
    assert len(set((tmp_path / "starts").read_text().split())) == 1


def test_a_compiler_may_answer_with_a_kernel(tmp_path, target, shared_cache):
    script = """
import json, sys, ruleproof
for line in sys.stdin:
    asked = json.loads(line)
    spoiled = asked["expression"].replace("trunc", "floor")
    kernel = ruleproof.compile(spoiled, asked["variables"], target=asked["target"])
    print(json.dumps({"source": kernel.source}), flush=True)
"""
    unread = CARRY.replace("a + b < a", "a * 0 + b < 101")
    write_files(
        tmp_path, {"cc.py": script, "cases/a.case": HALVE, "cases/b.case": CARRY, "cases/c.case": unread}
    )
    cases = replayed("cases", "--compiler", python("cc.py"), "--target", target, "--timeout", 200, status=1)
    assert [(case["status"], case["value"]) for case in cases.values()] == [
        ("failed", -1),
        *[("passed", 1)] * 2,
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--compiler", "no-such-compiler"], "no such program"),
        (["--compiler", "'open"], "no closing quotation"),
        (["--compiler", "cat", "--against", "tvm"], "name different compilers"),
        (["--against", "tvm", "--rules", "a.rules"], "--rules are for ruleproof's own compiler"),
        (["--record"], "need the project's baseline"),
    ],
)
def test_bad_choices(arguments, message):
    assert message in ruleproof("replay", BYTES, *arguments, status=2).stderr


def test_the_byte_comparison_fails_on_llc_18_alone(llc_18, toolchain):
    for needed in (XTENSA_GCC, QEMU_XTENSA):
        toolchain(needed.find(), needed.package)
    (old,) = replayed(BYTES, "--llc", llc_18, status=1).values()
    assert (old["compiler"], old["value"]) == ("llc 18", 256)
    llc = toolchain(shutil.which("llc-22"), "Debian's llvm-22")
    new = replayed(BYTES, "--llc", llc, "--target", "ptx", "--target", "xtensa", status=0)
    assert [(case["target"], case["status"]) for case in new.values()] == [
        ("ptx", "passed"),
        ("xtensa", "passed"),
    ]


def test_a_case_gives_llc_no_options_of_its_own(tmp_path, toolchain):
    toolchain(LLC.find(), LLC.package)
    write_files(tmp_path, {"a.case": f"{HALVE}origin llvm x\npass ptx --stats-json=written\n"})
    assert "cannot be given the options" in ruleproof("replay", "a.case", "--against", "llc", status=2).output


def test_tvm_and_its_code(tmp_path, toolchain):
    for needed in (TVM, NVRTC, OPENCL_DEVICE):
        toolchain(needed.find(), needed.package)
    index = (
        "version 1\norigin tvm x\nvar x: i32\nexpr floordiv(floordiv(x, 2) * -1, 3)\ninput x = 1\nright 0\n"
    )
    head = "version 1\norigin tvm x\n"
    files = {
        "carry": CARRY,
        "halve": HALVE,
        "crash": f"{head}status reproduced\nvar x: i64\n"
        "expr truncmod(x * -9223372036854775808, -1)\ninput x = 0\nright 0\n",
        "canonical": f"{index}pass canonical_simplify\n",
        "rewrite": f"{index}pass rewrite_simplify\n",
        "bound": f"{head}pass const_int_bound\nvar x: u8\nexpr x + 200\ninput x = 56\nright 0\n",
        "overflow": "version 1\nvar x: i32\nexpr x + 1 > x\ninput x = 2147483647\nright false\n",
        "select": "version 1\nvar x: i8, y: i8\nexpr floormod(x, y)\ninput x = 1\ninput y = 2\nright 1\n",
    }
    write_files(tmp_path, {f"cases/{name}.case": text for name, text in files.items()})
    cases = replayed("cases", "--against", "tvm", status=1)
    assert {id: case["status"] for (id, _), case in cases.items() if case["status"] != "passed"} == {
        "bound": "failed",
        "canonical": "failed",
        "crash": "failed",
        "overflow": "skipped",
    }
    assert cases["bound", None]["message"] == "const_int_bound says [200, 455], and the value is 0"
    assert cases["carry", None]["compiler"] == "apache-tvm 0.26.0"

    cases = replayed("cases", "--against", "tvm", "--target", "cuda", "--target", "opencl", status=1)
    assert (cases["carry", "cuda"]["status"], cases["carry", "cuda"]["value"]) == ("failed", 0)
    assert "is ambiguous" in cases["select", "opencl"]["message"]
    assert [cases["halve", target]["status"] for target in ("cuda", "opencl")] == ["passed"] * 2

    (tmp_path / "test_all.py").write_text(ruleproof("export", "cases", status=0).stdout)
    output = run_program(sys.executable, "-m", "pytest", "-q", "-k", "not overflow", status=1).stdout
    assert "3 failed, 4 passed" in output
    assert "::test_bound" in output and "::test_canonical" in output


def test_halide(toolchain):
    toolchain(HALIDE.find(), HALIDE.package)
    (case,) = replayed(
        CORPUS / "upstream/halide_max_of_rounded_down.case", "--against", "halide", status=1
    ).values()
    assert (case["compiler"].split()[0], case["executor"], case["value"]) == ("halide", "JIT", -127)


def test_a_build_on_the_path_comes_before_the_wheel(tmp_path, monkeypatch):
    write_files(tmp_path, {"build/tvm/__init__.py": "raise ImportError('my own build')"})
    monkeypatch.syspath_prepend(tmp_path / "build")
    said = ruleproof("replay", BYTES, "--against", "tvm", status=2).stderr
    assert f"tvm from {tmp_path / 'build/tvm'} does not load" in said and "my own build" in said
