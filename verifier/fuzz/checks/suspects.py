"""Tells whether a rule that is known to be wrong explains a fault. Other compilers give no trace."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...compiler.bounds import Analysis
from ...compiler.matching import Rewrite, match
from ...compiler.program import Program
from ...compiler.terms import value_at
from ...ir.expr import conjuncts, nodes, variables
from ...ir.rule import Kind, Rule, Unsupported
from ...replay.trials.trial import agree, on_machine
from ..editing import edited
from ..probe import Row


class Suspects(NamedTuple):
    rewrites: tuple[Rewrite, ...] = ()

    def guilty(self, program: Program, row: Row, wrong: Any) -> str | None:
        """The first rule that fits a part, and gives the same wrong value there."""
        analysis = Analysis(program.ranges)
        for part in nodes(program.expr) if wrong is not None else ():
            for rewrite in self.rewrites:
                found = rewrite.lhs.op == part.op and match(rewrite, part, analysis)
                if found and agree(value_at(edited(program.expr, {part: found.result}), row), wrong):
                    return rewrite.rule
        return None


def suspects(rules: Iterable[Rule]) -> Suspects:
    return Suspects(
        tuple(
            rewrite
            for rule in rules
            if rule.kind != Kind.ANALYSIS and not rule.has_poison
            for rewrite in rewrites_of(rule)
        )
    )


def rewrites_of(rule: Rule) -> Iterator[Rewrite]:
    """With the conditions on constants alone: we cannot tell what the compiler's analyses found."""
    try:
        instances = rule.meaning.instances()
    except Unsupported:
        return
    for instance in instances:
        constants = rule.constants_in(instance)
        matched = {v.value for v in variables(instance.lhs)} | set(instance.lane_symbols)
        if not {v.value for v in variables(instance.rhs)} <= matched:
            continue
        guards = [
            g
            for c in instance.when
            for g in conjuncts(c)
            if {v.value for v in variables(g)} <= constants & matched
        ]
        for type in {type for e, type in instance.machine_values if e.type.kind == "int"} or [None]:
            lhs, rhs, *when = (
                on_machine(e, {"int": type} if type else {}, None)
                for e in (instance.lhs, instance.rhs, *guards)
            )
            yield Rewrite(rule.id, lhs, rhs, tuple(when), constants, instance.lane_symbols, None)
