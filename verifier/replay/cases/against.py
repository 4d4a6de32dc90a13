"""Puts cases through another compiler. Their `fires` and `simplified` lines are about our rules alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...executors import executor_for
from ...ir.printer import show_value
from ...ir.rule import Unsupported
from ...semantics.evaluate import Evaluator
from ..trials.compiler import Answer, Compiler, Task, failure
from ..trials.plain import trial_of
from ..trials.trial import Trial
from ..trials.wrapping import Wrapping
from .case import REPRODUCED, Case
from .run import FAILED, PASSED, SKIPPED, Replayed, difference


def case_trial(case: Case, adapter: str) -> Trial:
    """Raises Unsupported."""
    stage, *options = case.stage_in(adapter) or ("",)
    source = case.source if case.adapter == adapter else ""
    return trial_of(case.program, case.inputs)._replace(stage=stage, options=tuple(options), source=source)


def replay_against(
    cases: Mapping[str, Case], targets: Sequence[str], adapter: str, compiler: Compiler
) -> list[Replayed]:
    """A record for each case and target covers the compiler's passes too."""
    for target in targets:
        executor_for(target)
    plans = {id: _plan(case, targets, adapter, compiler) for id, case in cases.items()}
    prepared = {id: _prepared(case, adapter, compiler) for id, case in cases.items()}
    tasks: dict[str, dict[str, Task]] = defaultdict(dict)
    for id, trial in prepared.items():
        for stage in (stage for stages in plans[id].values() for stage in stages):
            if isinstance(trial, Trial):
                tasks[stage][id] = Task(trial, [trial.inputs])
    answers = {
        (id, stage): answer
        for stage, some in tasks.items()
        for id, answer in zip(some, compiler.answers(list(some.values()), stage), strict=True)
    }
    results = []
    for id, trial in prepared.items():
        for place, stages in plans[id].items():
            given = {stage: trial if isinstance(trial, Answer) else answers[id, stage] for stage in stages}
            result = _judged(id, cases[id], place, given, compiler)
            results.append(result._replace(against=adapter, compiler=compiler.version))
    return results


def _plan(
    case: Case, targets: Sequence[str], adapter: str, compiler: Compiler
) -> dict[str | None, list[str]]:
    """The stages for each record. A case always meets the stage that it names."""
    own = case.stage_in(adapter)[:1]
    passes = own if own and own[0] not in compiler.targets else compiler.passes
    wanted = dict.fromkeys([*targets, *(stage for stage in own if stage in compiler.targets)])
    places = wanted or (compiler.targets[:1] if not passes else ())
    return {target: [*passes, target] for target in places} or {None: list(passes)}


def _prepared(case: Case, adapter: str, compiler: Compiler) -> Trial | Answer:
    if case.program.value(case.inputs) is None:
        return Answer(error="the expression is undefined at its inputs")
    try:
        trial = compiler.restated(case_trial(case, adapter))
    except Unsupported as error:
        return failure(error)
    if trial.stage and trial.stage not in compiler.stages:
        return Answer(error=f"it has no pass {trial.stage}, only {', '.join(compiler.stages)}")
    # A project may hold its compiler to more than that promises, as `--strict-overflow` does.
    is_demanded = case.adapter == adapter and case.status.startswith(REPRODUCED)
    why = not is_demanded and Wrapping(trial.expr).unpromised(compiler, Evaluator(trial.inputs))
    return Answer(skipped=f"{why}, so it promises no value") if why else trial


def _judged(
    id: str, case: Case, target: str | None, answers: Mapping[str, Answer], compiler: Compiler
) -> Replayed:
    for stage, answer in answers.items():
        if fault := _fault(case, stage, answer, compiler):
            return Replayed(
                id, target, answer.executor, FAILED, fault, answer.value, is_error=bool(answer.error)
            )
    # A pass whose result cannot be read leaves the case untested, however the others did.
    if skipped := next((answer for answer in answers.values() if answer.skipped), None):
        return Replayed(id, target, None, SKIPPED, skipped.skipped)
    last = list(answers.values())[-1]
    return Replayed(id, target, last.executor, PASSED, None, last.value)


def _fault(case: Case, stage: str, answer: Answer, compiler: Compiler) -> str | None:
    if answer.error:
        return answer.error if stage in compiler.targets else f"{stage}: {answer.error}"
    if answer.skipped or compiler.agrees(answer.value, case.right):
        return None
    if stage in compiler.analyses:
        return f"{stage} says {answer.form}, and the value is {show_value(case.right)}"
    maker = "it" if stage in compiler.targets else stage
    return difference(case, answer.value) + (f"; {maker} makes it {answer.form}" if answer.form else "")
