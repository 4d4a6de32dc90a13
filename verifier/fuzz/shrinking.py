"""Makes a fault small: first its expression, then its ranges and inputs.

It works on the expression and not on Hypothesis's draws, since a mutant's parent is a single draw.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import Any

from ..compiler.program import Program
from ..compiler.terms import constant, value_at
from ..ir.expr import Expr, variable
from ..ir.printer import shown_nodes, shown_operands
from ..ir.types import Type
from ..prover.shrinking import simpler_values
from ..semantics.evaluate import lanes_of
from .editing import edited, size
from .generators.builder import variable_name
from .probe import Check, Fault, Probe, Row, program_of, row_size, sample_rows

# In the units of `Check.cost`.
_BUDGET = 1000
_FRESH_ROWS = 6


class Shrinker:
    def __init__(self, check: Check, fault: Fault, out_of_time: Callable[[], bool]) -> None:
        self._check, self._out_of_time = check, out_of_time
        self._left = _BUDGET
        self.fault = fault

    def localize(self) -> Fault:
        """Goes to the smallest part that has the fault by itself."""
        program, inputs = self.fault.program, self.fault.inputs
        inner = sorted((e for e in shown_nodes(program.expr)[:-1] if e.args), key=size)
        self._take_first(_probe(program_of(e, program.ranges), inputs) for e in inner)
        return self.fault

    def shrink(self) -> Fault:
        moves = (_simpler_expressions, _without_ranges, _simpler_inputs, _simpler_literals)
        while any(self._take_first(move(self.fault.program, self.fault.inputs)) for move in moves):
            pass
        self._take_first([_renamed(self.fault.program, self.fault.inputs)], last=True)
        return self.fault

    def _take_first(self, candidates: Iterable[Probe], last: bool = False) -> bool:
        # An early candidate often does, so the batches start small.
        waiting, count = iter(candidates), -(-self._check.batch // 8)
        while (self._left > 0 or last) and not self._out_of_time():
            if not (probes := list(itertools.islice(waiting, count))):
                break
            self._left -= sum(map(self._check.cost, probes))
            count = min(4 * count, self._check.batch)
            for outcome in self._check.examine(probes):
                found = outcome.fault
                if found and found.family == self.fault.family and (last or _rank(found) < _rank(self.fault)):
                    self.fault = found
                    return True
        return False


def _rank(fault: Fault) -> tuple[float, ...]:
    program = fault.program
    literals = {str(k): e.value for k, e in enumerate(shown_nodes(program.expr)) if e.op == "lit"}
    shape = size(program.expr), len(program.variables), len(program.ranges)
    return *shape, row_size(literals), row_size(fault.inputs)


def _probe(program: Program, inputs: Row) -> Probe:
    """The inputs that failed, and a few more in case a change moves the fault."""
    kept = {v.value: inputs[v.value] for v in program.variables}
    return Probe(program, [kept, *sample_rows(program, Random(0), True, _FRESH_ROWS)])


def _replacing(program: Program, old: Expr, new: Expr, inputs: Row) -> Probe:
    return _probe(program_of(edited(program.expr, {old: new}), program.ranges), inputs)


def _simpler_expressions(program: Program, inputs: Row) -> Iterator[Probe]:
    fresh = next(name for name in map(variable_name, itertools.count()) if name not in inputs)
    for e in reversed(shown_nodes(program.expr)):
        is_root, value = e is program.expr, value_at(e, inputs)
        for operand in shown_operands(e):
            for inner in (operand, *shown_operands(operand)):
                if is_root or inner.type == e.type:
                    yield _replacing(program, e, inner, inputs)
        if is_root or value is None or e.op == "lit":
            continue
        yield _replacing(program, e, constant(value, e.type), inputs)
        if e.args:
            v, lanes = variable(fresh, e.type), lanes_of(value)
            yield _replacing(program, e, v, {**inputs, fresh: value})
            if e.type.is_integer:
                bounded = program._replace(ranges={**program.ranges, v: (min(lanes), max(lanes))})
                yield _replacing(bounded, e, v, {**inputs, fresh: value})


def _without_ranges(program: Program, inputs: Row) -> Iterator[Probe]:
    for v in program.ranges:
        yield _probe(program._replace(ranges={w: r for w, r in program.ranges.items() if w is not v}), inputs)


def _nearer_zero(value: Any, type: Type) -> list[Any]:
    return list(dict.fromkeys(simpler_values(value, type.element)))


def _simpler_inputs(program: Program, inputs: Row) -> Iterator[Probe]:
    """One probe for them all, since a check reports the smallest row that fails."""
    rows = []
    for v in program.variables:
        lanes = lanes_of(inputs[v.value])
        values = [
            (*lanes[:k], new, *lanes[k + 1 :])
            for k, lane in enumerate(lanes)
            for new in _nearer_zero(lane, v.type)[: 3 if v.type.lanes else None]
        ]
        rows += [
            {**inputs, v.value: value if v.type.lanes else value[0]}
            for value in values
            if program.admits(v, value)
        ]
    if rows:
        yield Probe(program, rows)


def _simpler_literals(program: Program, inputs: Row) -> Iterator[Probe]:
    for e in shown_nodes(program.expr):
        for value in _nearer_zero(e.value, e.type) if e.op == "lit" else ():
            yield _replacing(program, e, constant(value, e.type), inputs)


def _renamed(program: Program, inputs: Row) -> Probe:
    names = {v: variable(variable_name(k), v.type) for k, v in enumerate(program.variables)}
    ranges = {names[v]: ends for v, ends in program.ranges.items()}
    row = {new.value: inputs[old.value] for old, new in names.items()}
    return Probe(program_of(edited(program.expr, names), ranges), [row])
