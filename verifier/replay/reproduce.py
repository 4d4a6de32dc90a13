"""Tries the refutations of imported rules on the compilers that they come from."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from itertools import islice
from typing import Any, NamedTuple

from ..ir.expr import apply, literal, nodes, variable
from ..ir.printer import show, show_value
from ..ir.rule import Instance, Kind, Rule, Unsupported
from ..ir.source import InputError
from ..ir.types import Type
from ..prover.outcome import Cause, to_json
from ..prover.result import Result
from ..report.progress import progress_bar
from ..report.record import Report, Site
from ..semantics.arithmetic import same_value
from ..semantics.evaluate import evaluate, lanes_of
from ..support.processes import ExecutionError
from ..support.registry import adapter_named, names_with
from .trials.counterexamples import Counterexample, counterexamples, problem_of
from .trials.operands import trials
from .trials.trial import Answer, Compiler, Run, Trial, agree
from .wrong_facts import wrong_fact

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"
MAX_TRIALS = 24
_I32 = Type("i", 32)
_PROBE = Trial(apply("add", variable("x", _I32), literal(1, _I32)), {"x": 2}, {})


class _Fault(NamedTuple):
    """A trial to which the compiler gave the wrong value that the rule predicts."""

    rule: Rule
    instance: Instance
    constants: frozenset[str]
    trial: Trial
    answer: Answer


def open_compiler(name: str, program: str | None = None) -> Compiler:
    """Raises InputError if the compiler is missing or cannot add two numbers."""
    compiler: Compiler = adapter_named(name).part("driver")(*filter(None, [program]))
    try:
        if (value := compiler.answer(_PROBE).value) != _PROBE.right:
            raise ExecutionError(f"it makes 2 + 1 {show_value(value)}")
    except (ExecutionError, Unsupported) as error:
        compiler.close()
        raise InputError(f"{compiler.version} does not work: {error}") from None
    return compiler


def reproduce(report: Report, programs: Mapping[str, str] = {}) -> dict[Site, dict[str, Any]]:
    """An entry for each refuted rule that is imported. The records must have their rules."""
    refuted = [(r, r.rule) for r in report.records if r.result.refuted and r.rule and r.rule.origin]
    found: dict[Site, dict[str, Any]] = {}
    with ExitStack() as stack:
        compilers = {
            name: stack.enter_context(closing(open_compiler(name, programs.get(name))))
            for name in names_with("driver")
            if any(rule.origin == name for _, rule in refuted)
        }
        advance = stack.enter_context(progress_bar(len(refuted), "Reproducing"))
        earlier: list[_Fault] = []
        for record, rule in refuted:
            if not (compiler := compilers.get(rule.origin)):
                found[record.site] = _not_reproduced(None, 0, adapter_named(rule.origin).why_no_driver)
            elif rule.kind == Kind.ANALYSIS:
                found[record.site] = _attempt_analysis(compiler, rule, record.result)
            else:
                found[record.site] = _attempt(compiler, rule, record.result, earlier)
            advance(1)
    return found


def _candidates(compiler: Compiler, rule: Rule, result: Result) -> Iterator[tuple[Counterexample, Trial]]:
    seen: list[Trial] = []
    for counterexample in counterexamples(rule, result):
        for plain in trials(counterexample, rule.constants_in(counterexample.instance)):
            for trial in compiler.variants(plain):
                if trial not in seen:
                    seen.append(trial)
                    yield counterexample, trial


def _attempt(compiler: Compiler, rule: Rule, result: Result, earlier: list[_Fault]) -> dict[str, Any]:
    """A wrong value counts only if it is the one that this rule gives, and no earlier rule explains it."""
    tried, asked, remark = 0, 0, ""
    faults: list[_Fault] = []
    # The sign of a zero does not count where the rule was judged over the reals.
    same = same_value if compiler.keeps_zero_sign or result.cause == Cause.FLOAT else agree
    for counterexample, trial in islice(_candidates(compiler, rule, result), MAX_TRIALS):
        asked += 1
        try:
            answer = compiler.answer(trial)
        except Unsupported as error:
            remark = f"it cannot be given {error}"
            continue
        except ExecutionError as error:
            remark = f"it failed on {show(trial.expr)}: {' '.join(str(error).split())}"
            continue
        tried += 1
        if same(answer.value, trial.right):
            continue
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
        return _not_reproduced(compiler.version, tried, remark)
    earlier.append(faults[-1] if compiler.generates(faults[-1].trial) else faults[0])
    trial, answer = earlier[-1].trial, earlier[-1].answer
    return _reproduced(compiler, trial, answer, tried, _difference(trial, answer), compiler.runs(trial))


def _attempt_analysis(compiler: Compiler, rule: Rule, result: Result) -> dict[str, Any]:
    found, tried, remark = wrong_fact(compiler, rule, result)
    if not found:
        return _not_reproduced(compiler.version, tried, remark)
    trial, answer, text = found
    if answer:
        text = "; ".join(filter(None, [_difference(trial, answer), text]))
    else:
        text = f"{text} {_where(trial)}"
    return _reproduced(compiler, trial, answer or Answer(None), tried, text, [])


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


def _not_reproduced(version: str | None, tried: int, remark: str) -> dict[str, Any]:
    text = f"{NOT_REPRODUCED} on {version}" if version else NOT_REPRODUCED
    text += f" in {tried} {'try' if tried == 1 else 'tries'}" if tried else ""
    text += f"; {remark}" if remark else ""
    return {"status": NOT_REPRODUCED, "compiler": version, "tried": tried, "text": text}


def _reproduced(
    compiler: Compiler, trial: Trial, answer: Answer, tried: int, text: str, runs: list[Run]
) -> dict[str, Any]:
    wrong_on = [run.target for run in runs if run.error is None and not agree(run.value, trial.right)]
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
        "runs": [run._replace(value=to_json(run.value))._asdict() for run in runs],
    }
