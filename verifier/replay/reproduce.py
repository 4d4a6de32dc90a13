"""Tries the refutations of imported rules on the compilers that they come from."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import islice
from typing import Any, NamedTuple

from verifier.frontends.llvm.meaning import Patterns
from verifier.ir.expr import apply, literal, variable
from verifier.ir.printer import show, show_value
from verifier.ir.rule import Instance, Rule, Unsupported
from verifier.ir.source import InputError
from verifier.ir.types import Type
from verifier.prover.outcome import to_json
from verifier.prover.result import Result, show_assignment
from verifier.replay.executors.interface import ExecutionError
from verifier.replay.upstream.counterexamples import Counterexample, counterexamples, problem_of
from verifier.replay.upstream.halide import Halide
from verifier.replay.upstream.llc import Llc, immediates
from verifier.replay.upstream.operands import trials
from verifier.replay.upstream.trial import Answer, Compiler, Trial, agree
from verifier.replay.upstream.tvm import Tvm
from verifier.report.progress import progress_bar
from verifier.report.record import Report, Site
from verifier.semantics.evaluate import evaluate

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"
MAX_TRIALS = 24
_I32 = Type("i", 32)
_PROBE = Trial(apply("add", variable("x", _I32), literal(1, _I32)), {"x": 2}, {})


class _Reproduced(NamedTuple):
    rule: Rule
    instance: Instance


def open_compiler(name: str, llc: str | None = None) -> Compiler:
    """`name` is tvm, halide or llvm. Raises InputError if the compiler is missing or cannot add two numbers."""
    compiler: Compiler = Llc(llc) if name == "llvm" else Tvm() if name == "tvm" else Halide()
    try:
        if (value := compiler.answer(_PROBE).value) != _PROBE.right:
            raise ExecutionError(f"it makes 2 + 1 {show_value(value)}")
    except (ExecutionError, Unsupported) as error:
        compiler.close()
        raise InputError(f"{compiler.version} does not work: {error}") from None
    return compiler


def reproduce(report: Report, llc: str | None = None) -> dict[Site, dict[str, Any]]:
    """An entry for each refuted rule of TVM, Halide or LLVM. The records must have their rules."""
    refuted = [(r, r.rule) for r in report.records if r.result.refuted and r.rule and _origin(r.rule)]
    found: dict[Site, dict[str, Any]] = {}
    with ExitStack() as stack:
        names = dict.fromkeys(_origin(rule) for _, rule in refuted)
        compilers = {name: stack.enter_context(closing(open_compiler(name, llc))) for name in names}
        advance = stack.enter_context(progress_bar(len(refuted)))
        earlier: list[_Reproduced] = []
        for record, rule in refuted:
            found[record.site] = _attempt(compilers[_origin(rule)], rule, record.result, earlier)
            advance(1)
    return found


def _origin(rule: Rule) -> str:
    return (
        "llvm"
        if isinstance(rule.meaning, Patterns)
        else rule.origin
        if rule.origin in ("tvm", "halide")
        else ""
    )


def _candidates(compiler: Compiler, rule: Rule, result: Result) -> Iterator[tuple[Counterexample, Trial]]:
    seen: list[Trial] = []
    for counterexample in counterexamples(rule, result):
        constants = rule.constants
        if isinstance(rule.meaning, Patterns):
            constants = immediates(rule.meaning, counterexample.instance)
        for trial in (
            each for plain in trials(counterexample, constants) for each in compiler.variants(plain)
        ):
            if trial not in seen:
                seen.append(trial)
                yield counterexample, trial


def _attempt(compiler: Compiler, rule: Rule, result: Result, earlier: list[_Reproduced]) -> dict[str, Any]:
    """A wrong value counts only if it is the one that this rule gives, and no earlier rule explains it."""
    tried, asked, remark = 0, 0, ""
    for counterexample, trial in islice(_candidates(compiler, rule, result), MAX_TRIALS):
        asked += 1
        try:
            answer = compiler.answer(trial)
        except Unsupported as error:
            remark = f"it cannot be given {error}"
            if not tried:
                break
            continue
        except ExecutionError as error:
            remark = f"it failed on {show(trial.expr)}: {' '.join(str(error).split())}"
            continue
        tried += 1
        if agree(answer.value, trial.right):
            continue
        predicted = evaluate(counterexample.instance.rhs, counterexample.values)
        if predicted is not None and not agree(answer.value, predicted):
            remark = f"{_difference(trial, answer)}, which is not this rule's doing"
        elif other := next((r for r, i in earlier if _explains(i, counterexample, answer)), None):
            remark = f"{other.id} comes first, and explains the wrong values"
        else:
            earlier.append(_Reproduced(rule, counterexample.instance))
            return _reproduced(compiler, trial, answer, tried)
    text = f"not reproduced on {compiler.version}"
    text += f" in {tried} {'try' if tried == 1 else 'tries'}" if tried else ""
    remark = remark if asked else "no operands were found that fit the machine types"
    text += f"; {remark}" if remark else ""
    return {"status": NOT_REPRODUCED, "compiler": compiler.version, "tried": tried, "text": text}


def _explains(earlier: Instance, counterexample: Counterexample, answer: Answer) -> bool:
    instance, values = counterexample
    with suppress(KeyError):
        if earlier.lhs is instance.lhs and problem_of(earlier).solved_by(values):
            return agree(evaluate(earlier.rhs, values), answer.value)
    return False


def _difference(trial: Trial, answer: Answer) -> str:
    at = f" at {show_assignment(dict(trial.inputs))}" if trial.inputs else ""
    return f"{show(trial.expr)}{at} gives {show_value(answer.value)} for {show_value(trial.right)}"


def _reproduced(compiler: Compiler, trial: Trial, answer: Answer, tried: int) -> dict[str, Any]:
    runs = compiler.runs(trial)
    wrong_on = [run.target for run in runs if run.error is None and not agree(run.value, trial.right)]
    also = f"; so does its code for {' and '.join(wrong_on)}" if wrong_on and answer.form else ""
    return {
        "status": REPRODUCED,
        "compiler": compiler.version,
        "tried": tried,
        "text": f"reproduced on {compiler.version}: {_difference(trial, answer)}{also}",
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
