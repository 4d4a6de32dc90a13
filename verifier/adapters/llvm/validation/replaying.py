"""Answers a trial that brings its own IR."""

from dataclasses import replace

from ....ir.expr import Expr
from ....ir.printer import show_value
from ....ir.rule import Unsupported
from ....prover.outcome import DEFAULT_TIMEOUT, Verdict, from_json, to_json
from ....prover.result import decide
from ....replay.trials.compiler import Answer
from ....replay.trials.trial import Trial
from ....semantics.evaluate import lanes_of
from ..programs import llc_options
from .compiling import check_stage, compiled
from .module import one_function

_EXECUTOR = "evaluator"


def answer_at(trial: Trial, program: str, stage: tuple[str, ...], seconds: float) -> Answer:
    """The code must be right at the inputs whatever the bits hold that the convention leaves open."""
    llc_options(stage)
    check_stage(program, stage)
    (validation,) = compiled(one_function(trial.source), program, stage, seconds)
    if validation.crash:
        return Answer(error=validation.crash)
    if any(v.value in trial.inputs and not _fits(v, trial) for v in validation.arguments()):
        raise Unsupported("inputs that are not of the types of its `source`")
    result = decide(replace(validation, inputs=tuple(trial.inputs.items())), DEFAULT_TIMEOUT)
    if result.verdict == Verdict.PROVED:
        return Answer((trial.right,), _EXECUTOR)
    if not result.counterexample:
        raise Unsupported(result.reason)
    right, wrong = result.counterexample["lhs"], result.counterexample["rhs"]
    if right != to_json(trial.right) and "poison" not in show_value(right):
        # The case was made for a crash, or is older than its source.
        return Answer(error=f"its code gives {show_value(wrong)}, and its `source` {show_value(right)}")
    return Answer((None if wrong is None else from_json(wrong, trial.expr.type),), _EXECUTOR)


def _fits(argument: Expr, trial: Trial) -> bool:
    value, type = trial.inputs[argument.value], argument.type
    if isinstance(value, tuple) != bool(type.lanes) or len(lanes_of(value)) != type.lane_count.factor:
        return False
    return all(isinstance(x, float) if type.is_float else 0 <= x <= type.highest for x in lanes_of(value))
