"""Makes cases for a proved rule, at the edges of its precondition. Each must reach the rule."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...compiler.backend.compiling import compile_program
from ...compiler.backend.kernel import CannotCompile
from ...compiler.errors import StepLimit
from ...compiler.loader import RuleSet
from ...compiler.simplifier import simplify
from ...ir.expr import Expr, all_of, any_of, apply, between, conjuncts, literal
from ...ir.rule import Instance, Rule
from ...prover.problem import Problem
from ...prover.sampling import guided_samples
from ...prover.search import search
from ...prover.shapes import small_shapes
from ...prover.solver import Budget
from ...prover.strategies import Decider
from .case import Case, Firing
from .instances import case_at
from .refutations import origin_of

_SAMPLES, _TRIES = 120, 6
_SOLVER_SECONDS = 1.0
# Products of a few such numbers still fit a machine's integers.
_LARGEST_INT = 4096


def edge_cases(rule: Rule, rules: RuleSet) -> Iterator[Case]:
    """At its first and last instance, one case for each edge that an expression can reach with `rules`."""
    instances = rule.meaning.instances()
    for instance in dict.fromkeys((instances[0], instances[-1])):
        yield from instance_cases(rule, instance, rules)


def instance_cases(rule: Rule, instance: Instance, rules: RuleSet) -> Iterator[Case]:
    decider = Decider(Budget(_SOLVER_SECONDS))
    problem = Problem(instance.when, instance.lhs, None, instance.lane_symbols)
    integers = [v for v in problem.unknowns() if v.type.kind == "int"]
    problem = problem.given(*(between(-_LARGEST_INT, v, _LARGEST_INT) for v in integers))
    reached = False
    for edge in _edges(instance) or _type_edges(rule, problem):
        if case := _reaching(rule, instance, problem.given(edge), rules, decider):
            reached = True
            yield case
    # With no edge in reach, any case still shows that the rule fires.
    if not reached and (case := _reaching(rule, instance, problem, rules, decider)):
        yield case


def _edges(instance: Instance) -> list[Expr]:
    """Conditions under which a step of one would break a comparison in the precondition."""
    return [edge for condition in instance.when for part in conjuncts(condition) for edge in _tight(part)]


def _tight(condition: Expr) -> list[Expr]:
    if condition.op in ("and", "or"):
        return [edge for arg in condition.args for edge in _tight(arg)]
    if condition.op not in ("lt", "le", "gt", "ge", "ne") or condition.args[0].type.kind == "bool":
        return []
    a, b = condition.args[::-1] if condition.op in ("gt", "ge") else condition.args
    if condition.op in ("le", "ge"):
        return [apply("eq", a, b)]
    if not a.type.is_integer:
        return []
    one = literal(a.type.wrap(1) if a.type.wraps else 1, a.type)
    sides = [(a, b), (b, a)] if condition.op == "ne" else [(a, b)]
    return [apply("eq", apply("add", low, one), high) for low, high in sides]


def _type_edges(rule: Rule, problem: Problem) -> list[Expr]:
    """A rule that always holds ends where its types do."""
    free = [v for v in problem.unknowns() if v.type.wraps and not v.type.lanes]
    free = [v for v in free if v.value not in rule.constants]
    extreme = (
        any_of(apply("eq", v, literal(n, v.type)) for n in (v.type.lowest, v.type.highest)) for v in free
    )
    return [all_of(extreme)] if free else []


def _reaching(rule: Rule, instance: Instance, edge: Problem, rules: RuleSet, decider: Decider) -> Case | None:
    for values in islice(_solutions(edge, decider), _TRIES):
        if (case := case_at(rule, instance, values)) and _fires(rule, case, rules):
            return case._replace(origin=origin_of(rule), fires=(Firing(rule.id, rule.target),))
    return None


def _solutions(problem: Problem, decider: Decider) -> Iterator[dict[str, Any]]:
    """The wildest samples first: simpler rules take an expression whose constants are 0 or 1."""
    sampled = [*filter(problem.solved_by, guided_samples(problem, small_shapes(problem), _SAMPLES))]
    yield from reversed(sampled)
    if not sampled and not decider.budget.spent and (values := search(problem, decider, effort=1).values):
        yield values


def _fires(rule: Rule, case: Case, rules: RuleSet) -> bool:
    try:
        if rule.target is None:
            return any(step.rule == rule.id for step in simplify(case.program, rules).steps)
        return rule.id in compile_program(case.program, rules, rule.target).rules
    except (CannotCompile, StepLimit):
        return False
