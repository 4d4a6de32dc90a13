"""Builds Xtensa code with GCC, and runs it under QEMU."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ..support.processes import ExecutionError, ProgramFailed, run_program
from ..support.toolchains import QEMU_XTENSA, XTENSA_GCC
from .arena import Arena
from .interface import CannotRun, Executor, Launch

# A call or a literal reaches only so far, so calls are long and each function has its literals beside it.
_FLAGS = ["-O1", "-mabi=call0", "-mlongcalls", "-mauto-litpools", "-ffreestanding", "-nostdlib", "-static"]

# What GCC calls, and Debian's libgcc lacks.
_RUNTIME = """
typedef unsigned long long u64;

void *memcpy(void *to, const void *from, unsigned size) {
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, unsigned size) {
    while (size--) ((volatile char *)to)[size] = byte;
    return to;
}

u64 __muldi3(u64 a, u64 b) {
    u64 product = 0;
    for (; b; a <<= 1, b >>= 1)
        if (b & 1) product += a;
    return product;
}

u64 __udivdi3(u64 a, u64 b) {
    u64 quotient = 0;
    for (int bit = 63; bit >= 0; bit--)
        if (a >> bit >= b) a -= b << bit, quotient |= 1ull << bit;
    return quotient;
}

static u64 negated_if(int negative, u64 a) { return negative ? -a : a; }

long long __divdi3(long long a, long long b) {
    return negated_if((a < 0) != (b < 0), __udivdi3(negated_if(a < 0, a), negated_if(b < 0, b)));
}

u64 __umoddi3(u64 a, u64 b) { return a - __udivdi3(a, b) * b; }
long long __moddi3(long long a, long long b) { return a - (u64)__divdi3(a, b) * b; }
"""

_START = r"""
#define BUFFER(address) ((void *)(address))
enum { WRITE = 13, EXIT = 118 };

asm(".pushsection .data; .balign 128; data: .incbin \"data.bin\"; data_end: .popsection");
extern char data[], data_end[];
static void launch_all(void);

static int system_call(int number, int first, void *second, int third) {
    register int a2 asm("a2") = number, a6 asm("a6") = first, a4 asm("a4") = third;
    register void *a3 asm("a3") = second;
    asm volatile("syscall" : "+r"(a2) : "r"(a6), "r"(a3), "r"(a4) : "memory");
    return a2;
}

void _start(void) {
    launch_all();
    int written = 1;
    for (char *next = data; next < data_end && written > 0; next += written)
        written = system_call(WRITE, 1, next, data_end - next);
    system_call(EXIT, 0, 0, 0);
}
"""


class Qemu:
    name = "qemu"

    def __init__(self, gcc: str, qemu: str) -> None:
        self._build = [gcc, *_FLAGS, "-o", "program", "driver.c"]
        self._run = [qemu, "-xtensa-abi-call0", "-cpu", "de233_fpu", "./program"]

    def execute(self, source: str | bytes, launches: Sequence[Launch], seconds: float) -> list[bytes]:
        arena = Arena(launches)
        entries = [f"void {entry}();" for entry in dict.fromkeys(launch.entry for launch in launches)]
        driver = [_RUNTIME, _START, *entries, "static void launch_all(void) {", *arena.calls, "}"]
        with TemporaryDirectory(prefix="ruleproof-") as name:
            folder = Path(name)
            kernels, code = (
                ("kernels.c", source.encode()) if isinstance(source, str) else ("kernels.o", source)
            )
            (folder / kernels).write_bytes(code)
            (folder / "driver.c").write_text("\n".join(driver), encoding="utf-8")
            (folder / "data.bin").write_bytes(arena.data)
            try:
                run_program([*self._build, kernels, "-lgcc"], seconds, folder)
            except ProgramFailed as error:
                if missing := re.search(r"undefined reference to `(__\w+)'", error.said):
                    raise CannotRun(f"the Xtensa runtime lacks {missing[1]}") from None
                raise
            data = run_program(self._run, seconds, folder)
        if len(data) != len(arena.data):
            raise ExecutionError("the Xtensa program stopped before it wrote its results")
        return arena.results(data)


def open_executor() -> Executor:
    return Qemu(XTENSA_GCC.require(), QEMU_XTENSA.require())
