"""Tries the refutations of imported rules on the compilers that they come from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from ..ir.expr import nodes
from ..ir.printer import show, show_value
from ..ir.rule import Instance, Kind, Rule, Unsupported
from ..ir.source import InputError
from ..prover.culprits import Culprit
from ..prover.diagnosis import shows
from ..prover.outcome import Cause, to_json
from ..prover.result import Result
from ..report.progress import progress_bar
from ..report.record import Record, Site
from ..semantics.arithmetic import same_value
from ..semantics.evaluate import evaluate, lanes_of
from ..support.processes import ExecutionError
from ..support.registry import adapter_named, names_with
from .cases.case import NOT_REPRODUCED, REPRODUCED
from .trials.compiler import Answer, Compiler, Task, open_compiler
from .trials.counterexamples import Counterexample, counterexamples, problem_of
from .trials.operands import as_given, trials
from .trials.trial import Trial, agree
from .wrong_facts import wrong_fact

# After a crash the compiler has to start again, which is slow.
_MAX_ERRORS = 24


class Reproduction(NamedTuple):
    # For the report.
    entry: dict[str, Any]
    # The trials that went wrong, the best first. Unless it is reproduced, other code is to blame.
    failing: Sequence[Trial] = ()


class _Fault(NamedTuple):
    """A trial to which the compiler gave the wrong value that the rule predicts."""

    rule: Rule
    instance: Instance
    constants: frozenset[str]
    trial: Trial
    answer: Answer


class Reproducer:
    """Opens each compiler once, and tries each record once. The records must have their rules."""

    def __init__(
        self, programs: Mapping[str, str] = {}, with_runs: bool = True, by_cause: bool = False
    ) -> None:
        """`with_runs` also runs the code that is generated for a fault, which takes longest.

        `by_cause` tries only counterexamples that show the first cause of the record's diagnosis.
        """
        self._programs, self._with_runs, self._by_cause = programs, with_runs, by_cause
        self._compilers: dict[str, Compiler] = {}
        self._found: dict[Site, Reproduction] = {}
        self._earlier: list[_Fault] = []

    def compiler(self, adapter: str) -> Compiler:
        if adapter not in self._compilers:
            self._compilers[adapter] = open_compiler(adapter, self._programs.get(adapter))
        return self._compilers[adapter]

    def attempt(self, record: Record) -> Reproduction:
        """Raises InputError if its compiler is missing."""
        if record.site not in self._found:
            assert record.rule
            causes = record.diagnosis.causes if self._by_cause and record.diagnosis else ()
            self._found[record.site] = self._attempt(record.rule, record.result, causes[:1])
        return self._found[record.site]

    def _attempt(self, rule: Rule, result: Result, causes: Sequence[str]) -> Reproduction:
        if rule.origin not in names_with("driver"):
            return Reproduction(not_reproduced(None, 0, adapter_named(rule.origin).why_no_driver))
        if rule.kind == Kind.ANALYSIS:
            return _attempt_analysis(self.compiler(rule.origin), rule, result)
        found = (
            c for c in counterexamples(rule, result) if all(shows(Culprit(name), rule, *c) for name in causes)
        )
        return _attempt(self.compiler(rule.origin), rule, result, found, self._earlier, self._with_runs)

    def entries(self, records: Sequence[Record]) -> dict[Site, dict[str, Any]]:
        """One for each refuted rule that is imported. A function's counterexample is of real code already."""
        rules = [r for r in records if r.site.kind != Kind.FUNCTION]
        refuted = [r for r in rules if r.result.refuted and r.rule and r.rule.origin]
        found = {}
        with progress_bar(len(refuted), "Reproducing") as advance:
            for record in refuted:
                found[record.site] = self.attempt(record).entry
                advance(1)
        return found

    def close(self) -> None:
        for compiler in self._compilers.values():
            compiler.close()


def _candidates(
    compiler: Compiler, rule: Rule, found: Iterable[Counterexample]
) -> Iterator[tuple[Counterexample, Trial]]:
    seen: list[Trial] = []
    for counterexample in found:
        for plain in trials(counterexample, rule.constants_in(counterexample.instance)):
            for trial in compiler.variants(as_given(rule, plain, counterexample.values)):
                if trial not in seen:
                    seen.append(trial)
                    yield counterexample, trial


def _attempt(
    compiler: Compiler,
    rule: Rule,
    result: Result,
    found: Iterable[Counterexample],
    earlier: list[_Fault],
    with_runs: bool,
) -> Reproduction:
    """A wrong value counts only if it is the one that this rule gives, and no earlier rule explains it."""
    tried, asked, remark = 0, 0, ""
    faults: list[_Fault] = []
    failing: list[Trial] = []
    crashing: list[Trial] = []
    # The sign of a zero does not count where the rule was judged over the reals.
    same = same_value if compiler.keeps_floats or result.cause == Cause.FLOAT else agree
    for counterexample, trial in islice(_candidates(compiler, rule, found), compiler.tries):
        asked += 1
        try:
            answer = compiler.answer(trial)
        except Unsupported as error:
            remark = f"it cannot be given {error}"
            continue
        except ExecutionError as error:
            remark = f"it failed on {show(trial.expr)}: {' '.join(str(error).split())}"
            crashing.append(trial)
            if len(crashing) == _MAX_ERRORS:
                break
            continue
        tried += 1
        if same(answer.value, trial.right):
            continue
        failing.append(trial)
        fault = _Fault(
            rule, counterexample.instance, rule.constants_in(counterexample.instance), trial, answer
        )
        predicted = evaluate(counterexample.instance.rhs, counterexample.values)
        if predicted is not None and not same(answer.value, predicted):
            remark = f"{_difference(trial, answer)}, which is not this rule's doing"
        elif other := next((f.rule for f in earlier if _explains(f, fault, counterexample.values)), None):
            remark = f"{other.id} comes first, and explains the wrong values"
        else:
            faults.append(fault)
            if compiler.generates(trial):
                break
    if not faults:
        remark = remark if asked else "no operands were found that fit the machine types"
        return Reproduction(not_reproduced(compiler.version, tried, remark), [*failing[:3], *crashing])
    earlier.append(faults[-1] if compiler.generates(faults[-1].trial) else faults[0])
    trial, answer = earlier[-1].trial, earlier[-1].answer
    runs = _runs(compiler, trial) if with_runs else {}
    entry = _reproduced(compiler, trial, answer, tried, _difference(trial, answer), runs)
    return Reproduction(entry, [trial, *failing])


def _runs(compiler: Compiler, trial: Trial) -> dict[str, Answer]:
    runs = {}
    own = (trial.stage,) if trial.stage else compiler.usual_stages
    for target in compiler.targets if compiler.passes else own:
        try:
            (runs[target],) = compiler.answers([Task(trial, [trial.inputs])], target)
        except InputError as error:
            runs[target] = Answer(error=f"{error.message}; {error.hint}")
    return runs


def _attempt_analysis(compiler: Compiler, rule: Rule, result: Result) -> Reproduction:
    found, tried, remark = wrong_fact(compiler, rule, result)
    if not found:
        return Reproduction(not_reproduced(compiler.version, tried, remark))
    trial, answer, text = found
    if answer:
        text = "; ".join(filter(None, [_difference(trial, answer), text]))
    else:
        text = f"{text} {_where(trial)}"
    return Reproduction(_reproduced(compiler, trial, answer or Answer(), tried, text, {}), [trial])


def _explains(earlier: _Fault, fault: _Fault, values: dict[str, Any]) -> bool:
    if earlier.instance.lhs is not fault.instance.lhs or not earlier.constants <= fault.constants:
        return False
    # The earlier rule may ask an analysis of which these values say nothing.
    with suppress(KeyError):
        if problem_of(earlier.instance).solved_by(values):
            return agree(evaluate(earlier.instance.rhs, values), fault.answer.value)
    return False


def _where(trial: Trial) -> str:
    given = ", ".join(f"{v.value}: {v.type} = {_brief(trial.inputs[v.value])}" for v in trial.variables)
    where = f"at {given}" if given else f"in {nodes(trial.expr)[0].type}"
    ranges = "".join(f", with {name} in {show_value(ends)}" for name, ends in trial.ranges.items())
    return where + ranges


def _difference(trial: Trial, answer: Answer) -> str:
    return f"{show(trial.expr)} {_where(trial)} gives {_brief(answer.value)}, not {_brief(trial.right)}"


def _brief(value: Any) -> str:
    lanes = [show_value(lane) for lane in lanes_of(value)]
    return f"[{lanes[0]}, ...]" if len(lanes) > 4 and len(set(lanes)) == 1 else show_value(value)


def not_reproduced(version: str | None, tried: int, remark: str) -> dict[str, Any]:
    text = f"{NOT_REPRODUCED} on {version}" if version else NOT_REPRODUCED
    text += f" in {tried} {'try' if tried == 1 else 'tries'}" if tried else ""
    text += f"; {remark}" if remark else ""
    return {"status": NOT_REPRODUCED, "compiler": version, "tried": tried, "text": text}


def _reproduced(
    compiler: Compiler, trial: Trial, answer: Answer, tried: int, text: str, runs: Mapping[str, Answer]
) -> dict[str, Any]:
    wrong_on = [target for target, run in runs.items() if run.values and not agree(run.value, trial.right)]
    also = f"; its code for {' and '.join(wrong_on)} is wrong too" if wrong_on and answer.form else ""
    options = f" ({' '.join(trial.options)})" if trial.options else ""
    return {
        "status": REPRODUCED,
        "compiler": compiler.version,
        "tried": tried,
        "text": f"{REPRODUCED} on {compiler.version}{options}: {text}{also}",
        "expression": show(trial.expr),
        "types": {v.value: str(v.type) for v in trial.variables},
        "inputs": {name: to_json(value) for name, value in trial.inputs.items()},
        "ranges": {name: list(ends) for name, ends in trial.ranges.items()},
        "options": list(trial.options),
        "right": to_json(trial.right),
        "wrong": to_json(answer.value),
        "rewritten": answer.form,
        "runs": [
            {
                "target": target,
                "executor": run.executor,
                "value": to_json(run.value),
                "error": run.error or run.skipped,
            }
            for target, run in runs.items()
        ],
    }
