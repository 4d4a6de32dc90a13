"""One rule in full: as it was understood, what was assumed, and every value of its counterexample."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.text import Text

from ..ir.expr import Expr, any_of, conjuncts, variables
from ..ir.printer import show, show_value, shown_nodes, shown_operands
from ..ir.rule import Instance
from ..prover.machine import range_facts
from ..prover.outcome import Cause
from ..prover.poisoned import written_values
from ..prover.problem import FixedLanes, Problem, any_lanes_query
from ..prover.result import as_judged, evaluator_at, show_assignment
from ..prover.shapes import small_shapes
from ..prover.wrapping import on_machine
from ..semantics.scalarize import NotLaneWise
from ..semantics.smtlib import script
from .record import Record
from .terminal import in_full, row


def explanation_lines(record: Record, instances: Sequence[Instance]) -> Iterator[Text | str]:
    result = record.result
    yield from in_full(record)
    if result.refuted:
        yield from (row("assumes", text) for text in result.assumes)
    if not instances:
        return
    instance = as_judged(instances[result.refuted[0]], result) if result.refuted else instances[0]
    instance = instance.as_written()
    yield from (Text(), Text("As understood", "bold"), *_understood(instance))
    if len(choices := dict.fromkeys(show_assignment(dict(i.bindings)) for i in instances)) > 1:
        yield row("checked", "; ".join(choices))
    if (found := result.counterexample) and not instance.lines:
        value = written_values(instance, evaluator_at(instance, found["with"] | found["values"]))
        yield from ("", Text("Intermediate values", "bold"))
        conditions = [part for condition in instance.when for part in conjuncts(condition)]
        for label, roots in (("when", conditions), ("left", [instance.lhs]), ("right", [instance.rhs])):
            for number, text in enumerate(_steps(roots, value)):
                yield row("" if number else label, text)
    yield ""


def _understood(instance: Instance) -> Iterator[Text]:
    if instance.bindings:
        yield row("with", show_assignment(dict(instance.bindings)))
    names = variables(instance.lhs, instance.rhs, *instance.when)
    yield row("for all", ", ".join(f"{v.value}: {v.type}" for v in names))
    if instance.lines:
        # What the code computes is far too long to read. `--smt` has it.
        yield row("claim", "if each operand lies in its abstract value, the result lies in the one given")
        return
    yield from (row("let", f"{name} = {show(e)}") for name, e in instance.aliases)
    yield from (row("when", show(condition)) for condition in instance.when)
    yield from (row("context", f"{show(fact.condition)} ({fact.text})") for fact in instance.context)
    yield row("rule", f"{show(instance.lhs)} => {show(instance.rhs)}")


def _steps(roots: Sequence[Expr], value: Callable[[Expr], Any]) -> list[str]:
    steps = [e for e in shown_nodes(*roots) if shown_operands(e)]
    return [f"{show(e)} = {show_value(value(e))}" for e in steps]


def smtlib_lines(instances: Sequence[Instance]) -> Iterator[str]:
    """The direct encoding, before any pass. The rule holds if every check is unsat."""
    on_machines = [on_machine(i, cause) for i in instances for cause in Cause if not i.fault]
    for instance in dict.fromkeys([*instances, *on_machines]):
        facts = [fact.condition for fact in (*instance.context, *range_facts(instance))]
        problem = Problem(
            (*instance.when, *facts),
            instance.lhs,
            None if instance.fault else instance.rhs,
            instance.lane_symbols,
        )
        chosen = dict(instance.bindings)
        try:
            queries = [(chosen, any_lanes_query(problem))]
        except NotLaneWise:
            fixed = [FixedLanes(problem, shape) for shape in small_shapes(problem)]
            queries = [({**chosen, **f.shape}, f.query(any_of(f.goals()))) for f in fixed]
        for choice, query in queries:
            text, unknowns = script(query)
            yield f"; with {show_assignment(choice)}" if choice else "; the only instance"
            yield from (f"; v{number} is {v.value}" for number, v in enumerate(unknowns))
            yield f"(push)\n{text}(check-sat)\n(pop)"
