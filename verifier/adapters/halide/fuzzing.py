"""Runs in the process that holds Halide. Its bindings show no simplified form, so its JIT runs the code."""

from collections.abc import Sequence

from ...compiler.program import Program
from ...fuzz.checks.upstream import Rows, cause_at, outcome_of, trial_of
from ...fuzz.probe import Fault, Outcome, Probe
from ...ir.rule import Unsupported
from .in_process import run_rows


def examine(probes: Sequence[Probe]) -> list[Outcome]:
    return [outcome_of("halide", probe, _fault) for probe in probes]


def _fault(program: Program, rows: Rows) -> Fault | None:
    trial = trial_of(program)
    for (row, right, wraps), wrong in zip(rows, run_rows(trial, [row for row, _, _ in rows]), strict=True):
        if wrong != right:
            # Node by node no rule can fire. If that differs too, Halide means something else by it.
            if run_rows(trial, [row], stepwise=True) != [right]:
                raise Unsupported("an expression whose value, node by node, is not the same in Halide")
            cause = cause_at("compilation", program.expr, wraps)
            return Fault("halide", cause, f"a wrong value {wraps}", program, row, right, wrong)
    return None
