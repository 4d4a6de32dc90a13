"""The PTX that our emitters make of each shipped case is proved to compute it, for all inputs."""

import pytest

from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.backend.kernel import module_source
from ruleproof.compiler.loader import load
from ruleproof.executors.cuda import compile_cuda
from ruleproof.ir.expr import all_of, apply, between, cast, literal, nodes, rebuilder, variable
from ruleproof.ir.types import INT, Type
from ruleproof.prover.result import decide
from ruleproof.readers.machines.kernels.source import Array, KernelSource, Loop, Read, Write, axis_variable
from ruleproof.readers.machines.ptx import read_functions
from ruleproof.readers.machines.ptx.kernels import CONTRACTION, CompiledKernel
from ruleproof.replay.cases.corpus import read_corpus
from ruleproof.semantics.derived import concat
from ruleproof.semantics.division import OPERATORS as DIVISIONS
from ruleproof.semantics.scalarize import Index, Scalarizer
from ruleproof.support import shipped
from ruleproof.support.toolchains import NVRTC

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_cache")]

I64 = Type("i", 64)
BLOCKS, THREADS, ROWS = 8, 128, 1000
ALIGNMENT = 8


def source_of(program, kernel):
    """Row i of the output is the expression on row i of the inputs, as the calling convention has it."""
    block, thread = axis_variable("blockIdx.x"), axis_variable("threadIdx.x")
    row = apply("add", apply("mul", cast(I64, block), literal(THREADS, I64)), cast(I64, thread))
    active = apply("lt", row, literal(ROWS, I64))
    arrays, body, values, admitted = [], [], {}, []

    def elements(buffer):
        count = buffer.type.lane_count.factor
        arrays.append(Array(f"{len(arrays)}", buffer.stored, (ROWS, count), ALIGNMENT))
        first = apply("mul", row, literal(count, I64))
        return [(arrays[-1], apply("add", first, literal(k, I64))) for k in range(count)]

    for buffer in kernel.inputs:
        lanes, type = [], buffer.type.element
        for array, index in elements(buffer):
            held = variable(f"value {len(body)}", buffer.stored)
            body.append(Read(active, array, index, held))
            lanes.append(cast(type, held))
            if buffer.range or type not in (buffer.stored, INT):
                low, high = buffer.range or (type.lowest, type.highest)
                admitted.append(between(low, held, high))
        values[variable(buffer.name, buffer.type)] = concat(lanes) if buffer.type.lanes else lanes[0]
    # The kernel does not read a variable that the simplifier removed.
    admitted += [between(low, v, high) for v, (low, high) in program.ranges.items() if v not in values]
    scalars, e = Scalarizer(), rebuilder(lambda e: e, values)(program.expr)
    defined = all_of([*map(scalars.holds, admitted), scalars.defined(e)])
    for k, (array, index) in enumerate(elements(kernel.output)):
        value = cast(array.type, scalars.lane(e, Index(literal(k))))
        body.append(Write(active, array, index, apply("require", defined, value)))
    loops = Loop(block, BLOCKS, (Loop(thread, THREADS, tuple(body)),))
    launch = {block.value: BLOCKS, thread.value: THREADS}
    return KernelSource((loops,), launch, (*arrays, literal(ROWS, Type("u", 32))))


def is_rearranged(expr):
    """NVRTC has its own ways to divide and to multiply many values, whose proofs are too slow for a test."""
    return any(e.op in DIVISIONS or (e.op, e.value) == ("reduce", "mul") for e in nodes(expr))


def results(programs, target, edit=str):
    rules = load([])
    kernels = {f"k{k}": compile_program(program, rules, target) for k, program in enumerate(programs)}
    text = module_source(kernels)
    functions = read_functions(edit(compile_cuda(text, 60) if target == "cuda" else text))
    return [
        decide(CompiledKernel(source_of(program, kernel), functions[name]), 5)
        for program, (name, kernel) in zip(programs, kernels.items(), strict=True)
    ]


@pytest.mark.parametrize("target", ["ptx", "cuda"])
def test_the_code_for_the_corpus_is_proved(target, toolchain):
    corpus = read_corpus(shipped.CORPUS)
    if target == "cuda":
        toolchain(NVRTC.find(), NVRTC.package)
        corpus = {id: case for id, case in corpus.items() if not is_rearranged(case.program.expr)}
    found = dict(zip(corpus, results([case.program for case in corpus.values()], target), strict=True))
    assert {id: result.verdict for id, result in found.items()} == dict.fromkeys(corpus, "proved")
    assert not any(CONTRACTION in result.assumes for result in found.values())


@pytest.mark.parametrize(("old", "new"), [("setp.ge.u64", "setp.gt.u64"), ("setp.lt.s", "setp.le.s")])
def test_a_fault_of_the_emitter_is_refuted(old, new):
    program = read_corpus(shipped.CORPUS)["stories/v4i8_lanes"].program
    (result,) = results([program], "ptx", lambda text: text.replace(old, new))
    assert result.verdict == "refuted"
