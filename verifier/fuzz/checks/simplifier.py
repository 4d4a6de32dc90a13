"""Compares our simplifier's result with the expression: at some inputs, and if it is small, at all."""

from collections.abc import Sequence
from typing import Any

from ...compiler.errors import StepLimit
from ...compiler.loader import RuleSet
from ...compiler.program import Program
from ...compiler.simplifier import simplify
from ...compiler.terms import value_at
from ...semantics.arithmetic import same_value
from ..probe import Fault, Outcome, Probe, Row, defined_rows
from ..solving import difference
from .blame import blamed, failure

SIMPLIFIER = "simplifier"
# Far more than a generated expression needs, and few enough that a loop is cheap to shrink.
_MAX_STEPS = 2000
_FOLDING = "constant folding"


class SimplifierCheck:
    where = SIMPLIFIER
    batch = 1

    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules

    def cost(self, probe: Probe) -> int:
        return 1

    def examine(self, probes: Sequence[Probe]) -> list[Outcome]:
        return [self._outcome(probe) for probe in probes]

    def _outcome(self, probe: Probe) -> Outcome:
        rows = defined_rows(probe.program.expr, probe.rows)
        if not rows:
            return Outcome()
        try:
            return self._compare(probe.program, rows)
        except Exception as error:
            fired = {step.rule for step in error.steps} if isinstance(error, StepLimit) else ()
            return Outcome(True, failure(self.where, error, probe.program, rows), sorted(fired))

    def _compare(self, program: Program, rows: list[tuple[Row, Any]]) -> Outcome:
        simplified, steps = simplify(program, self._rules, _MAX_STEPS)
        result = simplified.expr
        outcome = Outcome(True, fired=[step.rule for step in steps])
        if result is program.expr:
            return outcome
        inputs = next((row for row, right in rows if not same_value(right, value_at(result, row))), None)
        if inputs is None:
            found = difference(program, result)
            if found.values is None:
                return outcome._replace(solved=found.impossible)
            inputs = found.values
        right, wrong = program.value(inputs), value_at(result, inputs)
        fault = Fault(self.where, _FOLDING, _FOLDING, program, inputs, right, wrong)
        return outcome._replace(fault=blamed(fault, steps))
