"""Names the cause of a fault."""

import re
import traceback
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...compiler.errors import StepLimit
from ...compiler.program import Program
from ...compiler.simplifier import Step
from ...compiler.terms import is_nan_choice, value_at
from ...ir.expr import variables
from ...ir.printer import show
from ...semantics.arithmetic import same_value
from ..probe import Fault, Row, defined_rows

_CAUSE_LENGTH = 80
# Rules that loop repeat themselves, on ever larger expressions.
_STEPS_OF_A_LOOP = 12


def _first_bad_step(steps: Iterable[Step], values: Row) -> Step | None:
    for step in steps:
        if all(v.value in values or is_nan_choice(v) for v in variables(step.before, step.after)):
            for _, before in defined_rows(step.before, [values]):
                if not same_value(before, value_at(step.after, values)):
                    return step
    return None


def _of_step(fault: Fault, step: Step) -> Fault:
    cause, detail = f"rule {step.rule}", f"{show(step.before)} => {show(step.after)}"
    return fault._replace(cause=cause, family=cause, rule=step.rule, detail=detail)


def blamed(fault: Fault, steps: Iterable[Step], words: Row | None = None) -> Fault:
    """`fault` as it is, unless one of the steps goes wrong at its inputs."""
    step = _first_bad_step(steps, {**fault.inputs, **(words or {})})
    return _of_step(fault, step) if step else fault


def failure(where: str, error: Exception, program: Program, rows: Sequence[tuple[Row, Any]]) -> Fault:
    """Our compiler gave no result. Crashes at one place have one cause."""
    if not isinstance(error, StepLimit):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {frame.name} of {Path(frame.filename).name}"
        return Fault(where, cause, cause, program, *rows[0], error=" ".join(str(error).split()) or cause)
    looping = sorted({step.rule for step in error.steps[-_STEPS_OF_A_LOOP:]})
    cause = f"a loop of {', '.join(looping) or 'rules'}"
    faults = [Fault(where, cause, "a loop", program, *row, error=error.summary) for row in rows]
    for fault in faults:
        if step := _first_bad_step(error.steps[:_STEPS_OF_A_LOOP], fault.inputs):
            return _of_step(fault, step)
    return faults[0]


def without_numbers(message: str) -> str:
    """Without numbers and paths, an error message is the same wherever one check fails."""
    words = [word for word in message.split() if not word.startswith("/")]
    return re.sub(r"-?\w*\d\w*", "N", " ".join(words))[:_CAUSE_LENGTH].strip()
