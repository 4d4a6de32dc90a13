"""Runs in the process that holds TVM.

TVM has no trace. A fault is blamed on the first pass that shows it, or on an analysis under that pass.
"""

from collections.abc import Sequence

from ...compiler.bounds import Bounds
from ...compiler.program import Program
from ...fuzz.checks.upstream import Rows, cause_at, outcome_of, trial_of
from ...fuzz.checks.wrapping import Wrapping
from ...fuzz.probe import Fault, Outcome, Probe, Row
from ...ir.expr import nodes
from ...semantics.evaluate import Evaluator, lanes_of
from . import in_process as tvm_process

# The last runs the others in turn, as TVM's pipeline does.
_PASSES = ("rewrite_simplify", "canonical_simplify", "simplify")


def examine(probes: Sequence[Probe]) -> list[Outcome]:
    return [outcome_of("tvm", probe, _fault) for probe in probes]


def _fault(program: Program, rows: Rows) -> Fault | None:
    tried = {program.expr}
    for name in _PASSES:
        result, text = tvm_process.simplify(trial_of(program), name)
        if result in tried:
            continue
        tried.add(result)
        wrapping = Wrapping(result)
        for row, right, wraps in rows:
            evaluator = Evaluator(row)
            if (wrong := evaluator.value(result)) != right and not wrapping.overflows(evaluator):
                cause = _false_fact(program, row) or cause_at(name, program.expr, wraps)
                detail = f"{name} gives {text}"
                return Fault("tvm", cause, f"{name} {wraps}", program, row, right, wrong, detail=detail)
    return None


def _false_fact(program: Program, row: Row) -> str | None:
    """Names the innermost part whose value is not where one of TVM's analyses says that it is."""
    evaluator = Evaluator(row)
    integers = [e for e in nodes(program.expr) if e.args and e.type.wraps]
    wrapped = Wrapping(program.expr).wrapped(evaluator)
    for e, facts in zip(integers, tvm_process.facts(trial_of(program), integers), strict=True):
        for analysis, bounds in facts.items():
            if not all(map(Bounds(*bounds).contains, lanes_of(evaluator.value(e)))):
                kind = "a cast" if e.op == "cast" else "arithmetic"
                return f"{analysis} of {kind} that wraps" if e in wrapped else cause_at(analysis, e, False)
    return None
