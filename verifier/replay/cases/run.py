"""Compiles cases with our own compiler, runs them, and compares."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from ...compiler.backend.compiling import compile_program, simplify_for
from ...compiler.backend.kernel import CannotCompile, Kernel, TargetLacks
from ...compiler.errors import StepLimit
from ...compiler.loader import RuleSet
from ...compiler.simplifier import Simplified
from ...compiler.text import same_form
from ...executors import Job, JobResult, executor_for, run_jobs
from ...executors.interface import Executor
from ...ir.printer import show, show_value
from ...prover.outcome import to_json
from ...semantics.arithmetic import same_value
from ...support.registry import OURS
from .case import Case

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
# The baseline expects these to fail. The first do, and the second pass.
KNOWN, FIXED = "known", "fixed"
OUR_VERSION = f"{OURS} {version(OURS)}"


class Replayed(NamedTuple):
    id: str
    # None if only another compiler's own passes ran.
    target: str | None
    executor: str | None
    status: str
    # Why it failed or was skipped.
    message: str | None = None
    # What the code gave, if it ran.
    value: Any = None
    # The rules that the case says must fire, and that did not.
    unfired: tuple[str, ...] = ()
    # The adapter that drove it, and the compiler's name and version.
    against: str = OURS
    compiler: str = OUR_VERSION
    # Whether it failed with an error, and not with a wrong value.
    is_error: bool = False

    def as_json(self) -> dict[str, Any]:
        fields = {k: v for k, v in self._asdict().items() if k not in ("unfired", "against", "is_error")}
        return fields | {"value": to_json(self.value)}


class _Stopped(NamedTuple):
    status: str
    message: str


def replay(cases: Mapping[str, Case], targets: Sequence[str], rules: RuleSet) -> list[Replayed]:
    """Raises InputError if a target cannot run here, before any case runs."""
    executors = {target: executor_for(target) for target in targets}
    return [
        result
        for target, executor in executors.items()
        for result in _replay_on(target, executor, cases, rules)
    ]


def _replay_on(target: str, executor: Executor, cases: Mapping[str, Case], rules: RuleSet) -> list[Replayed]:
    prepared = {id: _simplified(case, rules, target) for id, case in cases.items()}
    built = {id: _kernel(prepared[id], rules, target) for id in cases}
    jobs = {id: Job(k, [cases[id].inputs]) for id, k in built.items() if isinstance(k, Kernel)}
    outcomes = dict(zip(jobs, run_jobs(executor, list(jobs.values())), strict=True))
    results = []
    for id, kernel in built.items():
        if isinstance(kernel, _Stopped):
            results.append(Replayed(id, target, executor.name, *kernel))
            continue
        outcome, simplified = outcomes[id], prepared[id]
        assert isinstance(simplified, Simplified)
        unfired = _unfired(cases[id], simplified, kernel)
        faults = [*_wrong_value(cases[id], outcome), *_wrong_path(cases[id], simplified, unfired)]
        status, value = FAILED if faults else PASSED, next(iter(outcome.values), None)
        results.append(
            Replayed(id, target, outcome.executor, status, "; ".join(faults) or None, value, unfired)
        )
    return results


def _simplified(case: Case, rules: RuleSet, target: str) -> Simplified | _Stopped:
    # The code of an expression may trap where it is undefined, or give the right value by chance.
    if case.program.value(case.inputs) is None:
        return _Stopped(FAILED, "the expression is undefined at its inputs")
    try:
        simplified = simplify_for(case.program, rules, target)
    except StepLimit as limit:
        return _Stopped(FAILED, limit.summary)
    if simplified.program.value(case.inputs) is None:
        return _Stopped(FAILED, f"the rules made it undefined: {show(simplified.program.expr)}")
    return simplified


def _kernel(prepared: Simplified | _Stopped, rules: RuleSet, target: str) -> Kernel | _Stopped:
    if isinstance(prepared, _Stopped):
        return prepared
    try:
        return compile_program(prepared.program, rules, target, simplified=True)
    except CannotCompile as error:
        return _Stopped(SKIPPED if isinstance(error, TargetLacks) else FAILED, error.message)
    except StepLimit as limit:
        return _Stopped(FAILED, limit.summary)


def _wrong_value(case: Case, outcome: JobResult) -> list[str]:
    if outcome.error is not None:
        return [outcome.error]
    (value,) = outcome.values
    return [] if same_value(value, case.right) else [difference(case, value)]


def difference(case: Case, value: Any) -> str:
    known = ", the known wrong value" if show_value(value) == show_value(case.wrong) else ""
    return f"it gives {show_value(value)}{known}, and the right value is {show_value(case.right)}"


def _unfired(case: Case, simplified: Simplified, kernel: Kernel) -> tuple[str, ...]:
    fired = {*(step.rule for step in simplified.steps), *kernel.rules}
    return tuple(rule for rule, target in case.fires if target in (None, kernel.target) and rule not in fired)


def _wrong_path(case: Case, simplified: Simplified, unfired: Sequence[str]) -> list[str]:
    faults = [f"rule {rule} did not fire" for rule in unfired]
    if case.simplified and not same_form(case.simplified, simplified.program.expr):
        faults.append(f"it simplifies to {show(simplified.program.expr)}, not to {show(case.simplified)}")
    return faults
