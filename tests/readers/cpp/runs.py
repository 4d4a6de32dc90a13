"""Runs one C++ function by the executor and by g++. An outcome is a number, FAULTS, STOPS or UNDECIDED."""

from ruleproof.ir.expr import Expr, literal, variable
from ruleproof.readers.cpp.checkout import Checkout
from ruleproof.readers.cpp.executor import Executor
from ruleproof.readers.cpp.flow import FAULT, Gone
from ruleproof.readers.cpp.library import Library
from ruleproof.readers.cpp.scalars import I64
from ruleproof.semantics.evaluate import Evaluator
from tests.support.command_line import run_program

FAULTS, STOPS, UNDECIDED = "faults", "stops", "undecided"
HEADERS = (
    "algorithm array cmath cstdint cstdlib functional limits memory optional string tuple utility vector"
)
_FLAGS = [
    *(
        "-std=c++17",
        "-w",
        "-fwrapv",
        "-fsigned-char",
        "-ffp-contract=off",
        "-fsanitize-undefined-trap-on-error",
    ),
    # With -fwrapv, the only overflow that is still checked is that of a division.
    "-fsanitize=integer-divide-by-zero,signed-integer-overflow,shift-exponent,float-cast-overflow,bounds",
]
_DRIVER = """
#include <csetjmp>
#include <csignal>
#include <cstdio>
static sigjmp_buf trapped;
static int64_t (*const functions[])(int64_t, int64_t) = {%s};
int main() {
  for (int signal : {SIGILL, SIGTRAP, SIGFPE}) std::signal(signal, [](int) { siglongjmp(trapped, 1); });
  long long which, x, y;
  while (std::scanf("%%lld %%lld %%lld", &which, &x, &y) == 3) {
    if (sigsetjmp(trapped, 1)) { std::puts("faults"); continue; }
    try { std::printf("%%lld\\n", (long long)functions[which](x, y)); } catch (...) { std::puts("stops"); }
  }
}
"""


def by_compiler(compiler, folder, text, calls):
    """The outcome of each (name, x, y), for functions of two `int64_t`."""
    names = list(dict.fromkeys(name for name, _, _ in calls))
    headers = "".join(f"#include <{header}>\n" for header in HEADERS.split())
    (folder / "driver.cc").write_text(headers + text + _DRIVER % ", ".join(names))
    run_program(compiler, *_FLAGS, "driver.cc", "-o", "driver", cwd=folder)
    given = "".join(f"{names.index(name)} {x} {y}\n" for name, x, y in calls)
    printed = run_program(folder / "driver", input=given).stdout
    return [line if line in (FAULTS, STOPS) else int(line) for line in printed.split()]


def program_of(folder, text):
    (folder / "main.cc").write_text(text)
    checkout = Checkout(sorted(path for path in folder.rglob("*") if path.is_file()))
    return checkout.program(checkout.source(folder / "main.cc"))


class _Evaluator(Evaluator):
    """What is not known is undefined."""

    def value(self, e):
        if not isinstance(e, Expr) or e.op in ("unknown", "circumstance", "either"):
            return None
        return super().value(e)

    def all_hold(self, conditions):
        values = [self.value(each) for each in conditions]
        return False if False in values else None if None in values else True


class _Unrolling(Library):
    unrolled = 5


class Run:
    """One run of the executor: on these arguments, or else on symbolic ones."""

    def __init__(self, program, name, *given):
        *scope, own = name.split("::")
        executor = Executor(program, _Unrolling())
        operands = [literal(each, I64) for each in given] or [variable("x", I64), variable("y", I64)]
        try:
            self.result = executor.result(program.lookup((*scope, own), ())[0], operands)
        except Gone:
            self.result = None
        self.jumps = executor.flow.jumps

    def outcome(self, x, y):
        """A path that may stop on an unknown condition still promises its result, if it does not."""
        evaluator, may_stop = _Evaluator({"x": x, "y": y}), False
        for jump in self.jumps:
            if is_taken := evaluator.all_hold(jump.guards):
                return UNDECIDED if may_stop else FAULTS if jump.target is FAULT else STOPS
            may_stop = may_stop or is_taken is None
        value = evaluator.value(self.result)
        return UNDECIDED if value is None else value
