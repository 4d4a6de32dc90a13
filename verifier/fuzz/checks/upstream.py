"""Compares the installed TVM's and Halide's simplifiers with the evaluator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from verifier.compiler.bounds import Bounds
from verifier.compiler.program import Program
from verifier.fuzz.checks.blame import without_numbers
from verifier.fuzz.checks.wrapping import Wrapping, promised_rows
from verifier.fuzz.probe import Fault, Outcome, Probe, Row, head
from verifier.ir.expr import Expr, nodes
from verifier.ir.rule import Unsupported
from verifier.replay.executors.interface import ExecutionError
from verifier.replay.upstream.trial import Trial, agree
from verifier.replay.upstream.worker import Worker
from verifier.semantics.evaluate import Evaluator, lanes_of
from verifier.toolchains import HALIDE, TVM, Toolchain

_SECONDS = 60
# TVM keeps a bound in an int64_t, whose ends stand for the infinities.
_LARGEST_BOUND = 2**62
Rows = list[tuple[Row, Any, bool]]


class _Upstream(ABC):
    where: str
    _toolchain: Toolchain
    batch = 1

    def __init__(self) -> None:
        self._toolchain.require()
        self._worker = Worker(f"verifier.replay.upstream.{self.where}_process", _SECONDS)

    def close(self) -> None:
        self._worker.close()

    def cost(self, probe: Probe) -> int:
        return 1

    def examine(self, probes: Sequence[Probe]) -> list[Outcome]:
        return [self._outcome(probe) for probe in probes]

    def _outcome(self, probe: Probe) -> Outcome:
        if not (rows := promised_rows(probe)):
            return Outcome()
        try:
            return Outcome(True, self._fault(probe.program, rows))
        except Unsupported:
            return Outcome()
        except ExecutionError as error:
            cause = without_numbers(str(error))
            return Outcome(
                True, Fault(self.where, cause, cause, probe.program, *rows[0][:2], error=str(error))
            )

    @abstractmethod
    def _fault(self, program: Program, rows: Rows) -> Fault | None: ...


def _trial(program: Program, inputs: Row) -> Trial:
    told = {
        v.value: ends
        for v, ends in program.ranges.items()
        if not v.type.lanes and max(map(abs, ends)) < _LARGEST_BOUND
    }
    return Trial(program.expr, inputs, told)


def _cause(stage: str, e: Expr, wraps: bool) -> str:
    return f"{stage} of {head(e)}{', where a value wraps' if wraps else ''}"


class TvmCheck(_Upstream):
    """TVM has no trace. A fault is blamed on the first pass that shows it, or on an analysis under that."""

    where, _toolchain = "tvm", TVM

    def _fault(self, program: Program, rows: Rows) -> Fault | None:
        tried = {program.expr}
        for method, result, text in self._worker.call("simplify_all", _trial(program, {})):
            if result in tried:
                continue
            tried.add(result)
            wrapping = Wrapping(result)
            for row, right, wraps in rows:
                evaluator = Evaluator(row)
                if not agree(wrong := evaluator.value(result), right) and not wrapping.overflows(evaluator):
                    cause = self._false_fact(program, row) or _cause(method, program.expr, wraps)
                    family = f"{method} {wraps}"
                    detail = f"{method} gives {text}"
                    return Fault(self.where, cause, family, program, row, right, wrong, detail=detail)
        return None

    def _false_fact(self, program: Program, row: Row) -> str | None:
        """The innermost part whose value is not where one of TVM's analyses says that it is."""
        evaluator = Evaluator(row)
        integers = [e for e in nodes(program.expr) if e.args and e.type.wraps]
        wrapped = Wrapping(program.expr).wrapped(evaluator)
        for e, facts in zip(integers, self._worker.call("facts", _trial(program, {}), integers), strict=True):
            for analysis, bounds in facts.items():
                if not all(map(Bounds(*bounds).contains, lanes_of(evaluator.value(e)))):
                    kind = "a cast" if e.op == "cast" else "arithmetic"
                    return f"{analysis} of {kind} that wraps" if e in wrapped else f"{analysis} of {head(e)}"
        return None


class HalideCheck(_Upstream):
    """Halide's Python bindings show no simplified form, so its JIT compiler runs the expression."""

    where, _toolchain = "halide", HALIDE

    def _fault(self, program: Program, rows: Rows) -> Fault | None:
        trial = _trial(program, rows[0][0])
        values = self._worker.call("run_rows", trial, [row for row, _, _ in rows])
        for (row, right, wraps), wrong in zip(rows, values, strict=True):
            if agree(wrong, right):
                continue
            # Node by node no rule can fire. If that differs too, Halide means something else by it.
            if not agree(self._worker.call("run", _trial(program, row), True), right):
                raise Unsupported("an expression whose value, node by node, is not the same in Halide")
            cause = _cause("compilation", program.expr, wraps)
            return Fault(self.where, cause, f"wrong value {wraps}", program, row, right, wrong)
        return None
