"""Our PTX definitions give what a GPU computes, now or in a recording.

RULEPROOF_RECORD=tests/conformance/recordings/NAME.json.gz keeps a GPU's results, and later runs check them.
"""

import ctypes
import gzip
import json
import os
from pathlib import Path

import pytest

from ruleproof.readers.machines.ptx.instructions import all_instructions, instruction
from ruleproof.support.toolchains import GPU, PTXAS
from tests.conformance.ptx_cases import body, mismatches, operand_types, rows_for, table_of
from tests.conformance.ptxas import assemble, rejected

RECORDINGS = sorted(Path(__file__).parent.glob("recordings/*.json.gz"))
# A thread has this many 64-bit words. It reads its operands from them and writes its results over them.
WORDS = 4
LOP3_TABLE = 0xB2


def kernel(number, known):
    """On one line, so that an error of ptxas names its kernel."""
    sources = [f"%s{k}" for k in range(len(operand_types(known)))]
    loads = "".join(f"ld.global.b64 {name}, [%p+{8 * k}];" for k, name in enumerate(sources))
    text = f""".visible .entry k{number}(.param .u64 p) {{
        .reg .b64 %p, %out, %s<{WORDS}>; .reg .b32 %flag, %thread;
        ld.param.u64 %p, [p]; cvta.to.global.u64 %p, %p;
        mov.u32 %thread, %tid.x; mad.wide.u32 %p, %thread, {8 * WORDS}, %p;
        {loads} {body(known, sources, str(LOP3_TABLE))}
        st.global.b64 [%p], %out; cvt.u64.u32 %out, %flag; st.global.b64 [%p+8], %out; ret; }}"""
    return " ".join(text.split()) + "\n"


def build(ptxas, folder, architecture):
    """The instructions that the architecture has, and a cubin with a kernel for each."""
    chosen = all_instructions()
    while True:
        run = assemble(ptxas, folder, "".join(kernel(*each) for each in enumerate(chosen)), architecture)
        if run.returncode == 0:
            return chosen, (folder / "cases.cubin").read_bytes()
        missing = rejected(run)
        assert missing, run.stderr[:2000]
        chosen = [known for number, known in enumerate(chosen) if number not in missing]


def gpu_rows(known):
    rows = rows_for(known, 16 if known.name == "set" else 128)
    return [[*row[:3], LOP3_TABLE] if table_of(known, row) else row for row in rows]


def checked(result):
    error, *values = result
    assert not error, error
    return values[0] if values else None


def measure(ptxas, folder):
    """For each opcode, rows of its operands followed by its two results."""
    from cuda.bindings import driver

    checked(driver.cuInit(0))
    device = checked(driver.cuDeviceGet(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(device))))
    attributes = [
        getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}")
        for part in ("MAJOR", "MINOR")
    ]
    major, minor = (checked(driver.cuDeviceGetAttribute(attribute, device)) for attribute in attributes)
    chosen, cubin = build(ptxas, folder, f"sm_{major}{minor}")
    module = checked(driver.cuModuleLoadData(cubin))
    measured = {}
    for number, known in enumerate(chosen):
        rows = gpu_rows(known)
        words = (ctypes.c_uint64 * (WORDS * len(rows)))(
            *(w for row in rows for w in [*row, *[0] * WORDS][:WORDS])
        )
        address, size = ctypes.addressof(words), ctypes.sizeof(words)
        memory = checked(driver.cuMemAlloc(size))
        checked(driver.cuMemcpyHtoD(memory, address, size))
        function = checked(driver.cuModuleGetFunction(module, f"k{number}".encode()))
        arguments = ((int(memory),), (ctypes.c_void_p,))
        checked(driver.cuLaunchKernel(function, 1, 1, 1, len(rows), 1, 1, 0, 0, arguments, 0))
        checked(driver.cuMemcpyDtoH(address, memory, size))
        checked(driver.cuMemFree(memory))
        measured[known.opcode] = [[*row, *words[k * WORDS : k * WORDS + 2]] for k, row in enumerate(rows)]
    return measured


@pytest.fixture
def ptxas(toolchain):
    return toolchain(PTXAS.find(), PTXAS.package)


@pytest.mark.slow
def test_ptxas_accepts_a_kernel_for_every_opcode(ptxas, tmp_path):
    chosen, _ = build(ptxas, tmp_path, "sm_100")
    assert chosen == all_instructions()


@pytest.mark.parametrize("recording", [None, *RECORDINGS], ids=lambda path: path.name if path else "live")
def test_gpu_results(request, tmp_path, recording):
    if recording:
        measured = json.loads(gzip.decompress(recording.read_bytes()))["results"]
    elif device := GPU.find():
        measured = measure(request.getfixturevalue("ptxas"), tmp_path)
        if path := os.environ.get("RULEPROOF_RECORD"):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(
                gzip.compress(json.dumps({"device": device, "results": measured}).encode(), mtime=0)
            )
    else:
        pytest.skip(f"needs {GPU.name}")
    wrong = []
    for opcode, rows in measured.items():
        compared, found = mismatches(
            instruction(opcode), [row[:-2] for row in rows], [row[-2:] for row in rows]
        )
        wrong += found[:3] if compared else [f"{opcode}: nothing was compared"]
    assert measured
    assert wrong == []
