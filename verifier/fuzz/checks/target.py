"""Compares the code that we generate for a target with the evaluator."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ... import executors
from ...compiler.backend.compiling import compile_program, simplify_for
from ...compiler.backend.kernel import Buffer, CannotCompile, Kernel, TargetLacks
from ...compiler.backend.program import row_words, word_type
from ...compiler.loader import RuleSet
from ...compiler.program import Program
from ...compiler.simplifier import Step
from ...ir.expr import Expr, nodes
from ...ir.types import Lanes
from ...semantics.arithmetic import same_value
from ...semantics.division import OPERATORS as DIVISIONS
from ..probe import Fault, Outcome, Probe, Row, defined_rows, head
from .blame import blamed, failure, without_numbers

_SECONDS = 60
_OPERATIONS_PER_PROBE = 10


class _Compiled(NamedTuple):
    program: Program
    rows: list[tuple[Row, Any]]
    kernel: Kernel
    steps: list[Step]


class TargetCheck:
    batch = executors.KERNELS_PER_BUILD

    def __init__(self, rules: RuleSet, target: str) -> None:
        self._rules, self.where = rules, target
        self._executor = executors.executor_for(target)

    def cost(self, probe: Probe) -> int:
        return 1 + sum(map(_operations, nodes(probe.program.expr))) // _OPERATIONS_PER_PROBE

    def examine(self, probes: Sequence[Probe]) -> list[Outcome]:
        built = [self._compile(probe) for probe in probes]
        jobs = [
            executors.Job(b.kernel, [row for row, _ in b.rows]) for b in built if isinstance(b, _Compiled)
        ]
        runs = iter(executors.run_jobs(self._executor, jobs, _SECONDS))
        return [
            Outcome(True, self._fault(b, next(runs)), [step.rule for step in b.steps])
            if isinstance(b, _Compiled)
            else b
            for b in built
        ]

    def _compile(self, probe: Probe) -> _Compiled | Outcome:
        program, steps = probe.program, list[Step]()
        if not (rows := defined_rows(program.expr, probe.rows)):
            return Outcome()
        try:
            simplified = simplify_for(program, self._rules, self.where).program
            kernel = compile_program(simplified, self._rules, self.where, simplified=True, trace=steps)
        except Exception as error:
            # Only an `int` gives the compiler the right to ask for bounds.
            has_int = any(e.type.kind == "int" and e.op != "lit" for e in nodes(program.expr))
            if isinstance(error, TargetLacks) or (has_int and isinstance(error, CannotCompile)):
                return Outcome()
            return Outcome(True, failure(self.where, error, program, rows))
        return _Compiled(program, rows, kernel, steps)

    def _fault(self, compiled: _Compiled, run: executors.JobResult) -> Fault | None:
        program = compiled.program
        if run.error:
            cause = without_numbers(run.error)
            return Fault(self.where, cause, cause, program, *compiled.rows[0], error=run.error)
        for (row, right), wrong in zip(compiled.rows, run.values, strict=True):
            if not same_value(right, wrong):
                cause = f"the code for `{head(program.expr)}`"
                fault = Fault(self.where, cause, "code", program, row, right, wrong)
                return blamed(fault, compiled.steps, _words(compiled.kernel, row))
        return None


def _operations(e: Expr) -> int:
    """Each lane gets code of its own, and a division of over 64 bits is unrolled bit by bit."""
    each = 1 if e.op not in DIVISIONS else 2000 if e.type.bits > 64 else 8
    return each * e.type.lane_count.factor if e.args else 0


def _words(kernel: Kernel, row: Row) -> Row:
    """The late steps of a trace read the words in which the inputs are stored."""
    words: dict[str, Any] = {}
    for buffer in kernel.inputs:
        word = word_type(buffer)
        as_words = Buffer(buffer.name, word.with_lanes(Lanes(row_words(buffer))), word)
        (values,) = as_words.unpack(buffer.pack([row[buffer.name]]))
        words |= {f"{buffer.name}[{k}]": value for k, value in enumerate(values)}
    return words
