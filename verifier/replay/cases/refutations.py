"""Turns a refuted rule, from any front end, into a case."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ...compiler import admission
from ...compiler.bounds import Analysis
from ...compiler.errors import StepLimit
from ...compiler.index import RuleIndex, by_root
from ...compiler.matching import substitute
from ...compiler.program import Program, Range
from ...compiler.simplifier import Rewriter
from ...compiler.terms import is_nan_choice, value_at
from ...ir.expr import Expr, conjuncts, nodes, rebuilder, variables
from ...ir.rule import Kind, Rule
from ...ir.types import Type
from ...prover.result import Result
from ...semantics.arithmetic import same_value
from ...semantics.evaluate import evaluate
from ...semantics.floats import format_of
from ..trials.analyses import claims
from ..trials.counterexamples import Counterexample, counterexamples
from ..trials.operands import as_given, trials
from ..trials.trial import Trial
from .case import UNDEFINED, Case, CaseOrigin
from .instances import case_at, has_one_value, literals
from .ranges import program_around, wide_ranges

_TRIES = 12
_FORCED_STEPS = 50


def origin_of(rule: Rule) -> CaseOrigin:
    if admission.is_loadable(rule):
        return CaseOrigin("rules", f"{rule.id} in {Path(rule.file).name}")
    return CaseOrigin(rule.origin, rule.id)


def refutation_case(rule: Rule, result: Result) -> Case | None:
    """If it can, a case that fails when the rule is forced in. None if no values suit a machine."""
    if rule.kind == Kind.ANALYSIS:
        return _analysis_case(rule, result)
    fallback = None
    for counterexample in islice(counterexamples(rule, result), _TRIES):
        instance, values = counterexample
        loadable = admission.is_loadable(rule)
        case = case_at(rule, instance, values) if loadable else _imported(rule, counterexample)
        if case:
            wrong = _in_type(evaluate(instance.rhs, values), case.program.expr.type)
            case = case._replace(wrong=wrong, origin=origin_of(rule))
            if not loadable or _catches(case, rule):
                return case
            fallback = fallback or case
    return fallback


def _analysis_case(rule: Rule, result: Result) -> Case | None:
    """A truth that the wrong fact denies. For a fault inside the analysis, an expression that leads to it."""
    for instance, claim in claims(rule, result):
        broken = None if instance.fault else claim.broken_at()
        trial = claim._replace(trial=broken).test() if broken else claim.trial
        if (broken or instance.fault) and trial.right is not None:
            wrong = False if broken and not trial.expr.type.lanes else None
            return trial_case(trial)._replace(wrong=wrong, origin=origin_of(rule))
    return None


def trial_case(trial: Trial) -> Case:
    ranges = {v: trial.ranges[v.value] for v in trial.variables if v.value in trial.ranges}
    program = Program(_with_eucdiv(trial.expr, trial.inputs), tuple(trial.variables), ranges)
    return Case(program, {v.value: trial.inputs[v.value] for v in trial.variables}, trial.right)


def _catches(case: Case, rule: Rule) -> bool:
    index = RuleIndex(by_root(admission.rewrites(rule, None)))
    rewriter = Rewriter(Analysis(case.program.ranges), _FORCED_STEPS)
    try:
        rewritten = rewriter.settle(case.program.expr, index, outermost_first=rule.target is not None)
    except StepLimit:
        return True
    return not same_value(case.right, case.program._replace(expr=rewritten).value(case.inputs))


def _in_type(value: Any, type: Type) -> Any:
    """An imported rule may have been judged over the integers or the reals."""
    if isinstance(value, tuple):
        return tuple(_in_type(lane, type) for lane in value)
    if value is None:
        return UNDEFINED
    return format_of(type).round(value) if type.is_float else type.wrap(value) if type.wraps else value


def _imported(rule: Rule, counterexample: Counterexample) -> Case | None:
    instance, values = counterexample
    constants = rule.constants_in(instance) - {v.value for v in variables(instance.lhs) if is_nan_choice(v)}
    trial = next(trials(counterexample, constants), None)
    if trial is None or not has_one_value(trial.expr, trial.inputs):
        return None
    trial = as_given(rule, trial, values)
    program = program_around(_with_eucdiv(trial.expr, trial.inputs), trial.inputs)
    ranges, by_name = dict(program.ranges), {v.value: v for v in program.variables}
    for subject, (low, high) in _asked_ranges(counterexample, constants).items():
        name = subject.value
        if name not in by_name and (step := values.get(f"coeff({name})")):
            # The operand is `NAME_multiple * coeff + base`.
            base, name = values[f"base({name})"], f"{name}_multiple"
            low, high = -((base - low) // step), (high - base) // step
        if (v := by_name.get(name)) and v.type.wraps:
            ranges[v] = max(low, v.type.lowest), min(high, v.type.highest)
    ranges |= {by_name[name]: ends for name, ends in trial.ranges.items() if name in by_name}
    return Case(program._replace(ranges=ranges), {name: trial.inputs[name] for name in by_name}, trial.right)


def _with_eucdiv(expr: Expr, inputs: Mapping[str, Any]) -> Expr:
    """A total division is the Euclidean one wherever that is defined."""

    def step(e: Expr) -> Expr:
        partial = Expr(e.op.replace("total", "euc"), e.type, e.args, e.value)
        return e if partial is e or value_at(partial, inputs) is None else partial

    return rebuilder(step, {})(expr)


def _asked_ranges(counterexample: Counterexample, constants: frozenset[str]) -> dict[Expr, Range]:
    """Ranges from which the rule's own compiler can find what its guard asks of the operands."""
    instance, values = counterexample
    shape = {name: values[name] for name in instance.lane_symbols}
    operands = {v for v in variables(instance.lhs) if v.value not in constants and v.value not in shape}
    guards = [
        guard
        for condition in instance.when
        for guard in conjuncts(condition)
        # An equation states a congruence, which the form of an operand shows already.
        if guard.op != "eq" and all(e.type.kind != "real" for e in nodes(guard))
    ]
    known = literals([v for v in variables(*guards) if v not in operands], values, shape)
    guards = [substitute(guard, known, shape) for guard in guards]
    return wide_ranges(variables(*guards), values, guards)
