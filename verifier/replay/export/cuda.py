"""A CUDA program that runs the compiled kernels of cases, and checks their results."""

import math
from collections.abc import Mapping
from string import Template
from typing import Any

from ...compiler.backend.compiling import compile_program
from ...compiler.backend.emitters.c_syntax import c_type, integer_literal
from ...compiler.backend.kernel import Buffer, Kernel, module_source
from ...compiler.backend.program import word_type
from ...compiler.loader import RuleSet
from ...ir.types import Type
from ..cases.case import Case
from .text import heading, named

_FILE = Template("""\
// A self-checking CUDA test. Build it with nvcc. It exits with 0 if each result is right, with 1 if one is
// wrong, and with 2 if a kernel cannot run.

$kernels
// NVRTC compiles device code only.
#ifndef __CUDACC_RTC__
#include <cstdio>
#include <cstdlib>
#include <cstring>

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "CUDA reports: %s\\n", cudaGetErrorString(status));
    std::exit(2);
}

template <typename T, typename Word, size_t N>
static T *on_device(const Word (&words)[N]) {
    void *memory;
    check(cudaMalloc(&memory, sizeof words));
    check(cudaMemcpy(memory, words, sizeof words, cudaMemcpyHostToDevice));
    return (T *)memory;
}

$tests
int main() {
    int failures = 0;
$calls
    if (failures) return 1;
    std::printf("passed\\n");
    return 0;
}
#endif
""")
_TEST = Template("""\
$heading
static int $name() {
$arrays
    const $word expected[] = {$expected};
    $word actual[$count];
    std::memset(actual, 0xa5, sizeof actual);
    $result *out = on_device<$result>(actual);
    $entry<<<1, 1>>>($arguments);
    check(cudaGetLastError());
    check(cudaMemcpy(actual, out, sizeof actual, cudaMemcpyDeviceToHost));
    for (int k = 0; k < $count; k++) {
        if ($differs) {
            std::printf("FAILED: element %d is $format, not $format, in $name\\n", k,
                        ($shown)actual[k], ($shown)expected[k]);
            return 1;
        }
    }
    return 0;
}
""")


def write_tests(cases: Mapping[str, Case], rules: RuleSet) -> str:
    kernels: dict[str, Kernel] = {}
    tests = {}
    for name, case in named(cases).items():
        entry = f"compute{len(kernels) or ''}"
        kernels[entry] = compile_program(case.program, rules, "cuda")
        tests[name] = _test(name, case, entry, kernels[entry])
    calls = "\n".join(f"    failures += {name}();" for name in tests)
    return _FILE.substitute(kernels=module_source(kernels), tests="\n".join(tests.values()), calls=calls)


def _test(name: str, case: Case, entry: str, kernel: Kernel) -> str:
    arrays, arguments = [], []
    for k, buffer in enumerate(kernel.inputs):
        words = ", ".join(_words(buffer, case.inputs[buffer.name]))
        arrays.append(f"    const {c_type(_integer(buffer))} input{k}[] = {{{words}}};  // {buffer.name}")
        arguments.append(f"on_device<{c_type(word_type(buffer))}>(input{k})")
    output, expected = kernel.output, _words(kernel.output, case.right)
    signed = _integer(output).kind == "i"
    differs = "actual[k] != expected[k]"
    if output.type.is_float:
        # Every NaN is as good as another, and only a NaN is above infinity once the sign is cleared.
        infinity = _words(Buffer("", output.stored, output.stored), math.inf)[0]
        unsigned = integer_literal(_integer(output).highest >> 1, _integer(output))
        differs += f" && !((actual[k] & {unsigned}) > {infinity} && (expected[k] & {unsigned}) > {infinity})"
    return _TEST.substitute(
        heading=heading(case, "//"),
        name=name,
        entry=entry,
        arrays="\n".join(arrays),
        word=c_type(_integer(output)),
        expected=", ".join(expected),
        count=len(expected),
        result=c_type(word_type(output)),
        arguments=", ".join([*arguments, "out", "1"]),
        differs=differs,
        format="%lld" if signed else "%#llx" if output.type.is_float else "%llu",
        shown=c_type(Type("i" if signed else "u", 64)),
    )


def _integer(buffer: Buffer) -> Type:
    """Floats are written and compared as their bits."""
    type = word_type(buffer)
    return Type("u", type.bits) if type.is_float else type


def _words(buffer: Buffer, value: Any) -> list[str]:
    type = _integer(buffer)
    return [integer_literal(word, type) for word in Buffer("", type, type).unpack(buffer.pack([value]))]
