"""Compares another compiler's simplifier with the evaluator, in a process that may crash or hang."""

from collections.abc import Callable, Sequence
from typing import Any

from ...compiler.program import Program
from ...ir.expr import Expr
from ...ir.rule import Unsupported
from ...ir.source import InputError
from ...replay.trials.trial import Trial
from ...replay.trials.worker import Worker
from ...support.processes import ExecutionError
from ...support.registry import adapter_named
from ..probe import Fault, Outcome, Probe, Row, head
from .blame import without_numbers
from .wrapping import promised_rows

_SECONDS = 60
# A compiler may keep a bound in an int64_t, whose ends stand for the infinities.
_LARGEST_BOUND = 2**62
_MESSAGE_LENGTH = 300
# Each with the right value, and whether something wraps there.
Rows = list[tuple[Row, Any, bool]]


class UpstreamCheck:
    """The comparison itself is the function `examine` of the adapter's module for fuzzing."""

    batch = 24

    def __init__(self, compiler: str) -> None:
        adapter = adapter_named(compiler)
        for toolchain in adapter.toolchains[:1]:
            toolchain.require()
        self.where = compiler
        self._worker = Worker(adapter.parts["fuzzing"], _SECONDS)
        try:
            self._worker.call("examine", [])
        except ExecutionError as error:
            self.close()
            raise InputError(f"the installed {compiler} does not load: {error}") from None

    def close(self) -> None:
        self._worker.close()

    def cost(self, probe: Probe) -> int:
        return 1

    def examine(self, probes: Sequence[Probe]) -> list[Outcome]:
        try:
            return list(self._worker.call("examine", probes))
        except ExecutionError as error:
            if len(probes) > 1:
                return [outcome for probe in probes for outcome in self.examine([probe])]
            rows = promised_rows(probes[0])
            return [_failed(self.where, str(error), probes[0].program, rows) if rows else Outcome()]


def outcome_of(where: str, probe: Probe, compare: Callable[[Program, Rows], Fault | None]) -> Outcome:
    if not (rows := promised_rows(probe)):
        return Outcome()
    try:
        return Outcome(True, compare(probe.program, rows))
    except Unsupported:
        return Outcome()
    except Exception as error:
        message = f"{type(error).__name__}: {' '.join(str(error).split())[:_MESSAGE_LENGTH]}"
        return _failed(where, message, probe.program, rows)


def _failed(where: str, message: str, program: Program, rows: Rows) -> Outcome:
    cause = without_numbers(message)
    return Outcome(True, Fault(where, cause, cause, program, *rows[0][:2], error=message))


def trial_of(program: Program) -> Trial:
    told = {
        v.value: ends
        for v, ends in program.ranges.items()
        if not v.type.lanes and max(map(abs, ends)) < _LARGEST_BOUND
    }
    return Trial(program.expr, {}, told)


def cause_at(stage: str, e: Expr, wraps: bool) -> str:
    return f"{stage} of `{head(e)}`{', where a value wraps' if wraps else ''}"
